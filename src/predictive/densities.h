/* Observations' densities over draws, a block at a time. */
#ifndef TK_PREDICTIVE_DENSITIES_H
#define TK_PREDICTIVE_DENSITIES_H

#include "effects/marginal.h"
#include "result/result.h"

/* The losses and elpd values. Unless `marginal` is NULL, leave-one-out integrates each row's own
 * effects out. */
tokui_status tk_predictive_of_draws(const tk_draws *draws, const tk_marginal_model *marginal,
                                    tk_pool *pool, tk_model_result *result, tokui_error *err);

/* Log predictive densities, in the caller's arrays. */
typedef struct tk_log_predictive {
    double *value, *mcse; /* one a row; `mcse` may be NULL */
    double mcse_of_sum;
} tk_log_predictive;

/* Of the rows of `rebound` under the posterior of `model`: exactly, if `draws` is NULL. */
tokui_status tk_predict_densities(const tk_model *model, const tk_draws *draws,
                                  const tk_model *rebound, tk_pool *pool,
                                  tk_log_predictive *densities, tokui_error *err);

#endif
