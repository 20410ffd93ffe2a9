/* Warnings of data on which a default prior may decide the result. */
#ifndef TK_MODEL_FAMILIES_PARTS_DATA_CHECKS_H
#define TK_MODEL_FAMILIES_PARTS_DATA_CHECKS_H

#include "base/arena.h"

/* A warning if so many of a column's values are equal that a normal component does better as a
 * spike on them than as a cluster; else NULL. Check the arena. */
const char *tk_ties_warning(const double *y, size_t n, const char *column, tk_arena *arena);

/* A warning if one of p columns of n rows, with this covariance, is a linear function of the
 * others; else NULL. Check the arena. */
const char *tk_collinearity_warning(const double *covariance, size_t p, size_t n,
                                    const char *const *columns, tk_arena *arena);

#endif
