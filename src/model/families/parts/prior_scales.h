/* Estimates from the data that set the scale of default priors. */
#ifndef TK_MODEL_FAMILIES_PARTS_PRIOR_SCALES_H
#define TK_MODEL_FAMILIES_PARTS_PRIOR_SCALES_H

#include "base/arena.h"

/* A residual variance needs so many degrees of freedom. */
enum { TK_MIN_RESIDUAL_FREEDOM = 3 };

/* The share of the response's variance that stands for the residuals of a perfect fit. */
#define TK_MIN_RESIDUAL_SHARE 1e-16

/* The residual variance of column `response` on the first `predictors`, from the Cholesky factor of
 * the cross-products of `side` columns of n rows; its mean square where too few rows are left. */
double tk_residual_variance(const double *factor, size_t side, size_t predictors, size_t response,
                            size_t n);

/* A guess at the variance of one component of a mixture: twice what is left within four groups
 * split off greedily, but at most a quarter of the whole variance. Unlike a fixed share of that, it
 * is not inflated by a far cluster or an outlier. Check the arena. */
double tk_component_variance(const double *y, size_t n, tk_arena *arena);

#endif
