/* Faults of a model that a run's own diagnostics cannot see. */
#ifndef TK_STUDY_ASSESSMENT_MODEL_CHECKS_H
#define TK_STUDY_ASSESSMENT_MODEL_CHECKS_H

#include "base/pool.h"
#include "result/result.h"

/* Warns of a posterior far out in the prior's tail, and of a likelihood that rounding makes rough.
 */
tokui_status tk_check_model(const tk_draws *draws, const tk_random *random, tk_pool *pool,
                            tk_model_result *result, tokui_error *err);

/* Warns of a prior that keeps a closed form's posterior from the data. */
void tk_check_closed_form(const tk_model *model, const tk_closed_form *exact,
                          tk_model_result *result);

#endif
