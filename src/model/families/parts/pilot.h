/* Guesses from the data that set the scale of default priors, and doubts about its shape. */
#ifndef TK_MODEL_FAMILIES_PARTS_PILOT_H
#define TK_MODEL_FAMILIES_PARTS_PILOT_H

#include "base/arena.h"

/* The residual variance of column `response` on the first `predictors`, from the Cholesky factor of
 * the cross-products of `side` columns of n rows; its mean square where too few rows are left. */
double tk_residual_variance(const double *factor, size_t side, size_t predictors, size_t response,
                            size_t n);

/* A guess at the variance of one component of a mixture: twice what is left within four groups
 * split off greedily, but at most a quarter of the whole variance. Unlike a fixed share of that, it
 * is not inflated by a far cluster or an outlier. Check the arena. */
double tk_component_variance(const double *y, size_t n, tk_arena *arena);

/* A warning if so many of a column's values are equal that a normal component does better as a
 * spike on them than as a cluster; else NULL. Check the arena. */
const char *tk_ties_warning(const double *y, size_t n, const char *column, tk_arena *arena);

/* A warning if one of p columns of n rows, with this covariance, is a linear function of the
 * others; else NULL. Check the arena. */
const char *tk_collinearity_warning(const double *covariance, size_t p, size_t n,
                                    const char *const *columns, tk_arena *arena);

#endif
