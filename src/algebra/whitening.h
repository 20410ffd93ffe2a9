/* Making columns orthonormal. For n rows X whose columns have mean square 1, and the Cholesky
 * factor L of X'X / n, the columns of Q = X L'^-1 have Q'Q / n = I. L comes from Householder's QR
 * factorisation, which does not square the condition number. O(n width^2).
 *
 * A column that the earlier ones determine has 0 on L's diagonal, and is 0 in Q. */
#ifndef TK_ALGEBRA_WHITENING_H
#define TK_ALGEBRA_WHITENING_H

#include "base/arena.h"

/* L, from `width` runs of n; NULL if the arena fails. */
double *tk_whitening_factor(const double *values, size_t n, size_t width, tk_arena *arena);

/* Overwrites X with Q. */
void tk_whitening_apply(const double *lower, size_t width, double *values, size_t n);

/* Turns coefficients of Q, `stride` apart, into those of X. */
void tk_whitening_undo(const double *lower, size_t width, double *slopes, size_t stride);

#endif
