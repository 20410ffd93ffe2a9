/* Every criterion of one model, by closed form or by sampling. */
#ifndef TK_STUDY_ASSESS_H
#define TK_STUDY_ASSESS_H

#include "sample/run.h"
#include "study/result.h"

/* For a model with the closed_form slot. */
tokui_status tk_assess_exactly(const tk_model *model, tk_model_result *result, tokui_error *err);

/* The maximum likelihood from starts among the run's draws, with AIC and BIC. */
tokui_status tk_assess_maximum(const tk_run *run, tk_model_result *result, tokui_error *err);

#endif
