/* Every criterion of one model, by closed form or by sampling. */
#ifndef TK_STUDY_ASSESS_H
#define TK_STUDY_ASSESS_H

#include "sample/run.h"
#include "study/result.h"

/* The table's name and size, with a warning of any rows that were left out. */
void tk_describe_data(const tk_frame *frame, uint64_t seed, tokui_result *result);

/* The name, prior and size. */
void tk_describe_model(const tk_model *model, const char *name, tk_model_result *result);

/* For a model with the closed_form slot. */
tokui_status tk_assess_exactly(const tk_model *model, tk_model_result *result, tokui_error *err);

/* The maximum likelihood from starts among the run's draws, with AIC and BIC. */
tokui_status tk_assess_maximum(const tk_run *run, tk_model_result *result, tokui_error *err);

#endif
