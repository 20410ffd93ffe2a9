/* Observations' densities over a run's draws, a block at a time. */
#ifndef TK_STUDY_DENSITIES_H
#define TK_STUDY_DENSITIES_H

#include "sample/run.h"
#include "study/result.h"

/* The losses and elpd values. Unless `known` is NULL, an observation whose entry there is not NaN
 * has that log-likelihood at every draw. */
tokui_status tk_predictive_of_run(const tk_run *run, const double *known, tk_model_result *result,
                                  tokui_error *err);

/* Log predictive densities, in the caller's arrays. */
typedef struct tk_log_predictive {
    double *value, *mcse; /* one a row; `mcse` may be NULL */
    double mcse_of_sum;
} tk_log_predictive;

/* Of the rows of `rebound` under the posterior of `model`: from `run`, or exactly if it is NULL. */
tokui_status tk_predict_densities(const tk_model *model, const tk_run *run, const tk_model *rebound,
                                  tk_log_predictive *densities, tokui_error *err);

#endif
