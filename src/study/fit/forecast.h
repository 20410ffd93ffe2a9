/* The predictive distribution of rows' responses, under one model or an average of several. */
#ifndef TK_STUDY_FIT_FORECAST_H
#define TK_STUDY_FIT_FORECAST_H

#include "study/setup/settings.h"
#include "study/store/fitted.h"

/* Fails early on a table that the model cannot read. Adds that table's warnings. */
tokui_status tk_check_forecast(const tk_model *model, const tokui_table *table,
                               tk_model_result *result, tokui_error *err);

/* Sets the predictions of `into`, from the ranked `result`, whose models are `fits`. Without a
 * table they are of the fitted rows. */
tokui_status tk_forecast(const tokui_result *result, const tk_fitted *fits,
                         const tokui_table *table, const tk_settings *settings, tk_pool *pool,
                         tk_model_result *into, tokui_error *err);

/* Gives a result the model that holds its averaged predictions. */
tokui_status tk_result_add_average(tokui_result *result, const tk_settings *settings,
                                   tokui_error *err);

#endif
