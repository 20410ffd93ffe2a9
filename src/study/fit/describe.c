#include "study/fit/describe.h"

#include "study/criticism/criticism.h"
#include "study/fit/structure.h"
#include "study/plot_data/plot_data.h"

tokui_status tk_describe_fit(const tk_fitted *fitted, const tk_settings *settings, tk_pool *pool,
                             tokui_result *result, tokui_posterior **posterior, tokui_error *err)
{
    const bool has_figures = settings->options.figures;
    tk_model_result *model = result->models;
    TK_TRY(tk_posterior_of(fitted, result, posterior, err));
    const tk_draws *draws = &(*posterior)->aligned;
    model->chains = draws->chains;
    model->draws = draws->length;
    TK_TRY(tk_summarise_posterior(*posterior, pool, result, err));
    TK_TRY(tk_summarise_structure(*posterior, has_figures, pool, model, err));
    if (has_figures)
        TK_TRY(tk_plot_data_of_draws(fitted, draws, true, model, err));
    return tk_criticise(fitted, settings, pool, model, err);
}
