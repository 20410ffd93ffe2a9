/* Filtering and sorting without branches. No value may be NaN. */
#ifndef TK_SIMD_ORDER_H
#define TK_SIMD_ORDER_H

#include "simd/isa.h"

enum { TK_MIN_SORT_LENGTH = 8 * TK_MAX_LANES };

typedef struct tk_order_kernels {
    size_t (*count_below)(const double *x, size_t count, double bound);
    /* Copies the values below `bound` and counts them. `out` has room for TK_MAX_LANES more than
     * that, and may be `x`. */
    size_t (*keep_below)(const double *x, size_t count, double bound, double *out);
    /* Sorts x, which it destroys, upwards into `out`. `count` is a power of two, from
     * TK_MIN_SORT_LENGTH up. */
    void (*sort)(double *x, size_t count, double *out);
} tk_order_kernels;

TK_DECLARE_KERNELS(tk_order_kernels)

#endif
