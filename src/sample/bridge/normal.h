/* Dense normal references. Each leaves `*normal` with a dim of 0 where its matrix is not positive
 * definite. O(count dim^2 + dim^3). */
#ifndef TK_SAMPLE_BRIDGE_NORMAL_H
#define TK_SAMPLE_BRIDGE_NORMAL_H

#include "sample/reference/fit.h"

/* With the mean and the covariance of draws of equal weight. */
tokui_status tk_normal_by_moments(const tk_weighted_draws *draws, tk_arena *arena,
                                  tk_reference *normal, tokui_error *err);

/* With the gradient that best fits those of the log density at the draws. `moments` is the result
 * of tk_normal_by_moments for them. */
tokui_status tk_normal_by_scores(const tk_weighted_draws *draws, const double *gradients,
                                 const tk_reference *moments, tk_arena *arena, tk_reference *normal,
                                 tokui_error *err);

#endif
