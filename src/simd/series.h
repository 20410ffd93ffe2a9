/* Sums over series of values, of any length and alignment. */
#ifndef TK_SIMD_SERIES_H
#define TK_SIMD_SERIES_H

#include "simd/isa.h"

enum { TK_LAGS_AT_ONCE = 8, TK_LAG_PADDING = 3 * TK_LAGS_AT_ONCE };

typedef struct tk_extent {
    double low, high;
    double mean;   /* not finite if any value is not */
    double spread; /* a standard deviation from one pass: good for guesses only */
} tk_extent;

typedef struct tk_series_kernels {
    /* `count` is at least 1. */
    tk_extent (*extent)(const double *x, size_t count);
    void (*subtract)(const double *x, size_t count, double amount, double *out);
    double (*dot)(const double *x, const double *y, size_t count);
    /* Adds the sum of x[i] x[i + first_lag + t] to sums[t], for t below TK_LAGS_AT_ONCE.
     * TK_LAG_PADDING zeros follow x, and `first_lag` is below `count`. */
    void (*lag_products)(const double *x, size_t count, size_t first_lag, double *sums);
    /* columns[c * column_stride + r] = rows[r * row_stride + c] */
    void (*transpose)(const double *rows, size_t row_count, size_t row_stride, size_t column_count,
                      double *columns, size_t column_stride);
} tk_series_kernels;

TK_DECLARE_KERNELS(tk_series_kernels)

#endif
