/* A posterior's draws, as users see them. */
#ifndef TK_STUDY_FIT_POSTERIOR_H
#define TK_STUDY_FIT_POSTERIOR_H

#include "study/assessment.h"
#include "tokui/fit.h"

struct tokui_posterior {
    tk_arena arena;
    tk_model *model; /* owned, once the study has handed it over */
    const char *name;
    tk_frame frame; /* of the fitted rows, without their table */
    uint64_t seed;
    size_t chains, draws, warmup, max_depth;
    double beta, step;
    double *scale;  /* the metric's diagonal */
    double *w;      /* by draw, then coordinate */
    double *values; /* by output, then draw */
    tk_draw_record *records;
};

enum { TK_STATISTIC_COUNT = 7 };
extern const char *const tk_statistic_names[TK_STATISTIC_COUNT];
double tk_statistic(const tokui_posterior *posterior, size_t statistic, size_t draw);

/* Copies the draws out of the inference. Leaves `model` NULL. Free it after a failure too. */
tokui_status tk_posterior_of(const tk_assessment *of, tokui_posterior **posterior,
                             tokui_error *err);

/* Sets the result's parameters, and warns of any that have not mixed. */
tokui_status tk_summarise_posterior(const tokui_posterior *posterior, const tk_model *model,
                                    tk_pool *pool, tk_model_result *result, tokui_error *err);

#endif
