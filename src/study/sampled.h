/* What a sampler's run says about a model. */
#ifndef TK_STUDY_SAMPLED_H
#define TK_STUDY_SAMPLED_H

#include "sample/run.h"
#include "study/result.h"

/* The method, the counts, convergence and their warnings; `with_evidence`, F, WBIC and lambda. */
tokui_status tk_describe_run(const tk_run *run, bool with_evidence, tk_model_result *result,
                             tokui_error *err);

/* Why WBIC and the estimate of lambda do not exist for this model; NULL if they do. */
const char *tk_why_no_wbic(const tk_model *model);

#endif
