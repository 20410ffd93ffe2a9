/* The tables of parameters and of predictions. Check the arena after each. */
#ifndef TK_REPORT_MARGINALS_H
#define TK_REPORT_MARGINALS_H

#include "report/tables.h"

/* What holds a result's predictions. */
static inline const tk_model_result *tk_predictor_of(const tokui_result *result)
{
    return result->averaged ? result->averaged : result->models;
}

size_t tk_count_effects(const tk_model_result *model);

/* Of the population's parameters, or of the groups'. These stop after `most` rows. */
tk_titled_grid tk_parameter_grid(const tokui_result *result, bool of_groups, size_t most,
                                 bool has_details, tk_arena *arena);
tk_titled_grid tk_prediction_grid(const tokui_result *result, size_t most, tk_arena *arena);

#endif
