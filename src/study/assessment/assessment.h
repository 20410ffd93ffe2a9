/* The work on one of a study's models. */
#ifndef TK_STUDY_ASSESSMENT_ASSESSMENT_H
#define TK_STUDY_ASSESSMENT_ASSESSMENT_H

#include "study/study.h"

/* The caller sets the first five. It must stay where it is. */
typedef struct tk_assessment {
    const tk_study *study;
    const tk_model *model;
    tk_model_result *result;
    tk_plan plan;
    tk_pool pool; /* its part of the study's */
    tk_inference inference;
} tk_assessment;

/* Takes a route, and sets the criteria that it gives. */
tokui_status tk_assessment_run(tk_assessment *self, tokui_error *err);

/* Whether its leave-one-out rests on some of the rows, and so is left to tk_validate. */
static inline bool tk_is_subsampled(const tk_assessment *self)
{
    const size_t rows = self->study->settings.options.subsample;
    return rows > 0 && rows < self->model->n && !self->inference.exact;
}

/* Its place in the study's store, and copying up to `most` of its draws there. */
tk_fitted *tk_fitted_of(const tk_assessment *self);
tokui_status tk_assessment_keep(const tk_assessment *self, size_t most, tokui_error *err);

/* Frees the inference. Takes a stop as the end of the work, and says so in the result. */
tokui_status tk_assessment_close(tk_assessment *self, tokui_status status, tokui_error *err);

/* The draws to predict with; NULL where closed forms serve. */
static inline const tk_draws *tk_predictive_draws(const tk_inference *inference)
{
    return inference->exact ? NULL : &inference->draws;
}

#endif
