/* Each row's class probabilities or factor scores, averaged over the draws. */
#ifndef TK_STUDY_FIT_LATENT_H
#define TK_STUDY_FIT_LATENT_H

#include "study/fit/posterior.h"

/* Arrays have a run of `stride` for each class or factor. */
typedef struct tk_latent_rows {
    size_t count, stride;
    double *means, *sds; /* the second only for factors */
    double *errors;      /* of each row: the largest Monte Carlo error among its means */

    /* Only for classes. In a series the labels are the likeliest path. */
    size_t *labels;
    tk_class_summary *classes;
    tk_estimate entropy;
} tk_latent_rows;

static inline tokui_status tk_check_latent(const tk_model *model, tokui_error *err)
{
    return model->class_count + model->factor_count > 0
               ? TOKUI_OK
               : tk_fail(err, TOKUI_EINVAL,
                         "the model has no hidden classes or factors; mixture, latent_class, hmm "
                         "and factor have them");
}

/* `model` is the posterior's, on any rows. `pool` may be NULL. The result lives in `arena`. */
tokui_status tk_latent_rows_of(const tokui_posterior *posterior, const tk_model *model,
                               tk_pool *pool, tk_arena *arena, tk_latent_rows *rows,
                               tokui_error *err);

#endif
