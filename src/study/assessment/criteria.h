/* Every criterion of one model, from what its route found. */
#ifndef TK_STUDY_ASSESSMENT_CRITERIA_H
#define TK_STUDY_ASSESSMENT_CRITERIA_H

#include "result/result.h"
#include "route/route.h"

/* What tk_infer gave, with the predictive criteria and checks of the model. After a stop those rest
 * on a few of the draws, and the inference is marked as unfinished. */
tokui_status tk_assess(const tk_model *model, const tk_plan *plan, tk_inference *inference,
                       tk_pool *pool, tk_model_result *result, tokui_error *err);

/* Makes null each criterion in `wanted` that has no entry yet. */
void tk_record_absence(unsigned wanted, const char *reason, tk_model_result *result);

#endif
