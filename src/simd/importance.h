/* The passes of importance sampling over one observation's log-likelihoods l, one a draw.
 * Its densities are exp(l - max l) and its ratios exp(min l - l). */
#ifndef TK_SIMD_IMPORTANCE_H
#define TK_SIMD_IMPORTANCE_H

#include "simd/series.h"

typedef struct tk_draw_sums {
    double density, ratio;
    double squares; /* of l about its mean */
} tk_draw_sums;

typedef struct tk_power_sums {
    double first, second;
} tk_power_sums;

typedef struct tk_importance_kernels {
    tk_draw_sums (*exponentiate)(const double *log_lik, size_t count, const tk_extent *extent,
                                 double *densities, double *ratios);
    /* Sums of d and d^2, for d = (min(x, cap) - cap) scale. */
    tk_power_sums (*shortfalls)(const double *x, size_t count, double cap, double scale);
    /* out[g] = the sum over m of log(1 + slopes[g] x[m]), to an absolute error near count 2^-53.
     * No factor is above `widest` or below its inverse. `slopes` and `out` are padded. */
    void (*log_products)(const double *x, size_t count, const double *slopes, size_t slope_count,
                         double widest, double *out);
    /* out = min(1, base + scale expm1(shape (origin - x))) */
    void (*pareto_quantiles)(const double *x, size_t count, double origin, double shape,
                             double scale, double base, double *out);
    /* sums += scale min(x, cap) - 1 */
    void (*add_relative)(const double *x, size_t count, double cap, double scale, double *sums);
    /* sums += (x - mean)^2 - variance */
    void (*add_squares)(const double *x, size_t count, double mean, double variance, double *sums);
} tk_importance_kernels;

TK_DECLARE_KERNELS(tk_importance_kernels)

#endif
