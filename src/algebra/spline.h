/* A penalised cubic spline in the form of a mixed model (Wood 2017, sections 5.3 and 5.8).
 *
 * On u in [0, 1], the natural cubic splines with knots t_1..t_k are
 *   f(u) = a + b u + sum_j d_j |u - t_j|^3 / 12,   where sum d_j = sum d_j t_j = 0,
 * and their roughness, the integral of f''^2, is d'E d with E_ij = |t_i - t_j|^3 / 12. The basis
 * here has k - 2 functions whose roughness is a multiple of the coefficients' sum of squares, so
 * independent normal coefficients are that penalty. Over the data they are orthogonal to 1, u and
 * each other (Demmler and Reinsch 1975), and their mean squares add up to 1. O(n k^2 + k^3). */
#ifndef TK_ALGEBRA_SPLINE_H
#define TK_ALGEBRA_SPLINE_H

#include "base/arena.h"

/* `k` knots at evenly spaced quantiles of `count` distinct ascending values, where 3 <= k <= count.
 */
void tk_spline_knots(const double *distinct, size_t count, size_t k, double *knots);

/* k - 2 rows, the smoothest first, of k + 2 weights: of 1, u and each |u - t_j|^3. NULL if the
 * arena fails, or the knots are too close to tell apart. */
double *tk_spline_basis(const double *u, size_t n, const double *knots, size_t k, tk_arena *arena);

#endif
