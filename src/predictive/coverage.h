/* Rows without which the posterior reaches where no draw lies. Importance sampling is wrong for
 * them, however well behaved its ratios are. Both functions need the model's `pointwise`. */
#ifndef TK_PREDICTIVE_COVERAGE_H
#define TK_PREDICTIVE_COVERAGE_H

#include "base/pool.h"
#include "route/inference.h"

/* Marks the rows that bound the support, as the largest does under uniform(0, b). */
tokui_status tk_find_binding_rows(const tk_draws *draws, const tk_random *random, tk_pool *pool,
                                  bool *is_binding, tokui_error *err);

/* Marks the rows without which a minor mode would matter, if together they would move `elpd`, their
 * leave-one-out densities, by much. */
tokui_status tk_find_pivotal_rows(const tk_inference *inference, const double *elpd, tk_pool *pool,
                                  bool *is_pivotal, tokui_error *err);

#endif
