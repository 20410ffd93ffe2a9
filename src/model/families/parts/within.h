/* A guess at the covariance within clusters, which no choice of their number affects. */
#ifndef TK_MODEL_FAMILIES_PARTS_WITHIN_H
#define TK_MODEL_FAMILIES_PARTS_WITHIN_H

#include "base/arena.h"

/* Of p columns, which are runs of n in x; it leaves out rows with a NaN. The guess follows any
 * linear map of the columns, and the rows' order does not matter. False if the rows are too few or
 * their covariance is singular. Check the arena. */
bool tk_within_covariance(const double *x, size_t n, size_t p, tk_arena *arena, double *within);

#endif
