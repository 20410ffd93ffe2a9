/* The maximum likelihood, for AIC, BIC and sBIC. */
#ifndef TK_ROUTE_MAXIMUM_H
#define TK_ROUTE_MAXIMUM_H

#include "route/inference.h"
#include "sample/optimize/maximize.h"

/* Sets the maximum and the count of parameters. `why_not` may be NULL. */
void tk_set_maximum(const tk_model *model, tk_estimate max_log_lik, const char *why_not,
                    tk_inference *inference);

/* Climbs the likelihood of `model` from among draws of its parameters. A `tolerance` above 0, as a
 * search takes it, has it climb only once. `maximum->w` must have room. */
tokui_status tk_find_maximum(const tk_model *model, const tk_draws *draws, double tolerance,
                             tk_pool *pool, tk_maximum *maximum, tokui_error *err);

/* Both, from the inference's own draws, or by EM where the model has hidden classes. `random` is
 * the plan's. After a stop the maximum is null. `point` is where it lies, or NULL. */
tokui_status tk_infer_maximum(const tk_random *random, tk_pool *pool, tk_inference *inference,
                              const double **point, tokui_error *err);

#endif
