/* Sums over series of values, of any length and alignment. */
#ifndef TK_SIMD_SERIES_H
#define TK_SIMD_SERIES_H

#include "simd/isa.h"

enum { TK_LAG_PADDING = 4 * TK_MAX_LANES };

typedef struct tk_extent {
    double low, high;
    double mean; /* not finite if any value is not */
    double sd;   /* from one pass: good for guesses only */
} tk_extent;

typedef struct tk_series_kernels {
    /* `count` is at least 1. */
    tk_extent (*extent)(const double *x, size_t count);
    /* Writes x less its mean, and returns the mean. */
    double (*centre)(const double *x, size_t count, double *out);
    double (*dot)(const double *x, const double *y, size_t count);
    /* sums[t] = the sum of x[i] x[i + first_lag + t] within each of `runs` runs of `count` values,
     * `stride` apart and followed by TK_LAG_PADDING zeros. Returns how many lags it took: an even
     * number below TK_LAG_PADDING. */
    size_t (*lag_products)(const double *x, size_t runs, size_t count, size_t stride,
                           size_t first_lag, double *sums);
    /* columns[c * column_stride + r] = rows[r * row_stride + c] */
    void (*transpose)(const double *rows, size_t row_count, size_t row_stride, size_t column_count,
                      double *columns, size_t column_stride);
} tk_series_kernels;

TK_DECLARE_KERNELS(tk_series_kernels)

#endif
