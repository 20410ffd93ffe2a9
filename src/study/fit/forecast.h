/* The predictive distribution of the responses of new rows. */
#ifndef TK_STUDY_FIT_FORECAST_H
#define TK_STUDY_FIT_FORECAST_H

#include "base/pool.h"
#include "result/result.h"

/* Fails early on a table that the model cannot read. */
tokui_status tk_check_forecast(const tk_model *model, const tokui_table *table,
                               tk_model_result *result, tokui_error *err);

tokui_status tk_forecast(const tk_draws *draws, const tk_random *random, tk_pool *pool,
                         const tokui_table *table, tk_model_result *result, tokui_error *err);

#endif
