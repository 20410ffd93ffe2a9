/* A posterior's draws, as users see them. */
#ifndef TK_STUDY_FIT_POSTERIOR_H
#define TK_STUDY_FIT_POSTERIOR_H

#include "base/pool.h"
#include "study/store/fitted.h"
#include "tokui/fit.h"

struct tokui_posterior {
    tk_arena arena; /* a user of the store */
    const tk_fitted *fitted;
    const tk_model *model;
    const char *name;
    uint64_t seed;
    tk_draws sampled;
    tk_draws aligned; /* the same, with each class or factor alike in all of them */
    double *values;   /* by output, then draw */
};

enum { TK_STATISTIC_COUNT = 7 };
extern const char *const tk_statistic_names[TK_STATISTIC_COUNT];
double tk_statistic(const tokui_posterior *posterior, size_t statistic, size_t draw);

/* Free it after a failure too. */
tokui_status tk_posterior_of(const tk_fitted *fitted, const tokui_result *result,
                             tokui_posterior **posterior, tokui_error *err);

/* Sets the parameters of the result's one model, and warns of any that have not mixed. */
tokui_status tk_summarise_posterior(const tokui_posterior *posterior, tk_pool *pool,
                                    tokui_result *fit, tokui_error *err);

#endif
