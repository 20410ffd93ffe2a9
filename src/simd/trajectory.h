/* The arithmetic of a Hamiltonian trajectory, on vectors padded with zeros to tk_padded(dim). */
#ifndef TK_SIMD_TRAJECTORY_H
#define TK_SIMD_TRAJECTORY_H

#include <stdbool.h>

#include "simd/isa.h"

/* Momenta along a stretch of trajectory. */
typedef struct tk_stretch {
    const double *first, *last;
    double *sum;
} tk_stretch;

/* Where a matrix may be other than zero. */
typedef enum tk_filling { TK_SQUARE, TK_LOWER, TK_UPPER } tk_filling;

typedef struct tk_trajectory_kernels {
    /* out = base + factor * M x, where `base` may be `out`. Returns |out|^2. `matrix` is M's
     * diagonal, or its `dim` padded columns. */
    double (*add_diagonal)(const double *matrix, const double *x, size_t dim, double factor,
                           const double *base, double *out);
    double (*add_dense)(const double *matrix, tk_filling filling, const double *x, size_t dim,
                        double factor, const double *base, double *out);

    /* Adds the later stretch's sum to the earlier one's. False if the whole makes a U-turn, or
     * either part does when extended by one point of the other. */
    bool (*join)(const tk_stretch *earlier, const tk_stretch *later, size_t dim);
} tk_trajectory_kernels;

TK_DECLARE_KERNELS(tk_trajectory_kernels)

#endif
