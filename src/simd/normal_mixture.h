/* The log-likelihood of a one-dimensional normal mixture, with what its gradient needs. */
#ifndef TK_SIMD_NORMAL_MIXTURE_H
#define TK_SIMD_NORMAL_MIXTURE_H

#include "simd/isa.h"

enum { TK_MAX_COMPONENTS = 100 };

/* Component j adds exp(height[j] - curvature[j] (y - mean[j])^2) to the density. */
typedef struct tk_normal_components {
    size_t count;
    const double *height, *mean, *curvature;
} tk_normal_components;

/* Padded. */
typedef struct tk_weighted_points {
    size_t n;
    const double *y, *weight; /* `weight` may be NULL, for ones */
} tk_weighted_points;

typedef struct tk_normal_mixture_kernels {
    /* Unless `moments` is NULL it receives three runs of `count`: the sums of r, r d and r d^2,
     * where r is a point's responsibility times its weight and d = y - mean. */
    double (*total)(const tk_normal_components *mixture, const tk_weighted_points *points,
                    double *moments);
    void (*pointwise)(const tk_normal_components *mixture, const double *y, size_t n,
                      double *log_density);

    /* Adds to `moments` as above, with r = 1 for the component that each point's uniform picks. */
    void (*label)(const tk_normal_components *mixture, const double *y, const double *uniforms,
                  size_t n, double *moments);
} tk_normal_mixture_kernels;

TK_DECLARE_KERNELS(tk_normal_mixture_kernels)

#endif
