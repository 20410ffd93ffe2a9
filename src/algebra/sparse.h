/* The Cholesky factorisation P S P' = L L' of sparse positive definite matrices of one pattern. */
#ifndef TK_ALGEBRA_SPARSE_H
#define TK_ALGEBRA_SPARSE_H

#include "base/arena.h"
#include "simd/dense.h"

/* The lower triangle with its diagonal, by columns, whose rows ascend. */
typedef struct tk_pattern {
    size_t size;
    int *starts, *rows;

    /* From tk_pattern_analyse. */
    bool is_dense; /* L fills in so much that dense algebra is quicker */
    double cost;   /* of a factorisation, in rough nanoseconds */
    int *places;   /* of each row and column, under P */
} tk_pattern;

/* False for lack of memory. */
bool tk_pattern_analyse(tk_pattern *pattern, tk_arena *arena);

/* One thread's factor. NULL if the arena fails. */
typedef struct tk_factor tk_factor;
tk_factor *tk_factor_new(const tk_pattern *pattern, tk_arena *arena);

/* `values` follow the pattern's rows. */
tk_factoring tk_factor_compute(tk_factor *factor, const double *values);
double tk_factor_log_determinant(const tk_factor *factor);

/* Overwrite x with S^-1 x, and with P' L'^-1 x, which from a standard normal x has covariance S^-1.
 */
void tk_factor_solve(tk_factor *factor, double *x);
void tk_factor_correlate(tk_factor *factor, double *x);

#endif
