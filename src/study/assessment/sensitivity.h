/* How the free energy depends on the prior's width. */
#ifndef TK_STUDY_ASSESSMENT_SENSITIVITY_H
#define TK_STUDY_ASSESSMENT_SENSITIVITY_H

#include "base/pool.h"
#include "result/result.h"

/* Sets F under priors half and twice as wide, if the result has F and the prior has a width. */
tokui_status tk_assess_sensitivity(const tk_inference *inference, tk_pool *pool,
                                   tk_model_result *result, tokui_error *err);

#endif
