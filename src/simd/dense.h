/* Dense algebra past the tiny sizes, by Eigen. Matrices are by columns, `stride` apart. */
#ifndef TK_SIMD_DENSE_H
#define TK_SIMD_DENSE_H

#include <stdbool.h>

#include "simd/isa.h"

typedef enum tk_factoring { TK_FACTORED, TK_NOT_POSITIVE, TK_OUT_OF_MEMORY } tk_factoring;

typedef struct tk_dense_kernels {
    /* Overwrites the lower triangle of symmetric `a` with the L of a = L L'. Zeros that stay in L
     * save time. */
    tk_factoring (*cholesky)(double *a, size_t dim, size_t stride);

    /* Overwrites x with L^-1 x, or with L'^-1 x. */
    void (*solve_lower)(const double *lower, size_t dim, size_t stride, bool transposed, double *x);

    /* out = a' b, where both have `rows`. False for lack of memory. */
    bool (*cross_product)(const double *a, size_t a_columns, const double *b, size_t b_columns,
                          size_t rows, double *out);

    /* Subtracts a a' from the lower triangle of `out`. False for lack of memory. */
    bool (*subtract_square)(const double *a, size_t rows, size_t columns, double *out);
} tk_dense_kernels;

TK_DECLARE_KERNELS(tk_dense_kernels)

#endif
