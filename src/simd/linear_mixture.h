/* Mixtures whose components' log densities are linear in some features of a row. */
#ifndef TK_SIMD_LINEAR_MIXTURE_H
#define TK_SIMD_LINEAR_MIXTURE_H

#include "simd/isa.h"

enum { TK_MAX_COMPONENTS = 100 };

/* Row i's features are values[f * tk_padded(n) + i], and are 0 past the last row. The
 * first is 1. */
typedef struct tk_features {
    size_t n, count;
    const double *values;
    const double *weight; /* of each row in a sum; 0 past the last */
} tk_features;

/* Rows `first` (a multiple of TK_MAX_LANES) to first + count - 1, and a number for each of them and
 * each component, at shares[j * stride + i]. `stride` is at least tk_padded(count). */
typedef struct tk_shares {
    size_t components, first, count, stride;
    double *values;
    const double *offsets; /* to add to the log densities, laid out alike; or NULL */
} tk_shares;

/* `theta` and `sums` hold one run of features.count for each component. */
typedef struct tk_linear_mixture_kernels {
    /* Sets the shares to each component's part of the density, and `log_density` to its log. */
    void (*split)(const double *theta, const tk_features *rows, const tk_shares *shares,
                  double *log_density);

    /* The same where every row's weight is 1, returning only the sum of the logs, which is cheaper.
     * At most 128 rows. */
    double (*split_and_sum)(const double *theta, const tk_features *rows, const tk_shares *shares);

    /* Adds each row's features, times its weight and share, to the component's sums. */
    void (*gather)(const tk_features *rows, const tk_shares *shares, double *sums);
} tk_linear_mixture_kernels;

TK_DECLARE_KERNELS(tk_linear_mixture_kernels)

#endif
