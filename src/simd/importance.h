/* The passes of importance sampling over one observation's log-likelihoods l, one a draw. */
#ifndef TK_SIMD_IMPORTANCE_H
#define TK_SIMD_IMPORTANCE_H

#include <stdint.h>

#include "simd/series.h"

typedef struct tk_draw_sums {
    double density, ratio;
    double squares; /* of l about its mean */
} tk_draw_sums;

/* The same, one a batch. */
typedef struct tk_batch_sums {
    double *density, *ratio, *squares;
} tk_batch_sums;

/* Densities are exp(l - density) and ratios exp(ratio - l). */
typedef struct tk_origins {
    double mean, density, ratio;
} tk_origins;

/* Memory to fetch during the arithmetic: a cache line for every TK_MAX_LANES draws. The addresses
 * are numbers, as they may lie past the array. */
typedef struct tk_upcoming {
    uintptr_t first, step;
} tk_upcoming;

typedef struct tk_power_sums {
    double first, second;
} tk_power_sums;

/* Of log-likelihoods: exp(2 x) is finite for any x below this. */
enum { TK_MAX_CENTRED_RANGE = 300 };

/* The mean serves as both origins, which is much quicker, unless some square would overflow. */
static inline tk_origins tk_origins_for(const tk_extent *extent)
{
    const double mean = extent->mean;
    return extent->high - extent->low < TK_MAX_CENTRED_RANGE
               ? (tk_origins){mean, mean, mean}
               : (tk_origins){mean, extent->high, extent->low};
}

typedef struct tk_importance_kernels {
    /* Writes ratios, and densities unless that is NULL, and sums them by batch: `count` / `batch`
     * batches, the last of which takes what is left over. Good to 1e-13. */
    void (*exponentiate)(const double *log_lik, size_t count, size_t batch,
                         const tk_origins *origins, tk_upcoming upcoming, double *densities,
                         double *ratios, const tk_batch_sums *sums);
    /* series += sum_scale sums + size_scale sizes */
    void (*add_influence)(const double *sums, double sum_scale, const double *sizes,
                          double size_scale, size_t count, double *series);
    /* out = exp(sign (x - origin)) */
    void (*exp_about)(const double *x, size_t count, double origin, double sign, double *out);
    /* Sums of d and d^2, for d = (min(x, cap) - origin) scale. */
    tk_power_sums (*capped_sums)(const double *x, size_t count, double cap, double origin,
                                 double scale);
    /* out[g] = the sum over m of log(1 + slopes[g] x[m]), to an absolute error near count 2^-53.
     * No factor is above `widest` or below its inverse. `slopes` and `out` are padded. */
    void (*log_products)(const double *x, size_t count, const double *slopes, size_t slope_count,
                         double widest, double *out);
    /* out = log(slopes / shapes) - shapes, over padded arrays. */
    void (*profile_scores)(const double *slopes, const double *shapes, size_t count, double *out);
    /* out = min(1, base + scale expm1(shape (origin - x))) */
    void (*pareto_quantiles)(const double *x, size_t count, double origin, double shape,
                             double scale, double base, double *out);
} tk_importance_kernels;

TK_DECLARE_KERNELS(tk_importance_kernels)

#endif
