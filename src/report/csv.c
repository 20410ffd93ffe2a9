/* A result's main table as CSV. A missing value is an empty cell. */
#include <math.h>

#include "data/quoting.h"
#include "report/export.h"
#include "report/marginals.h"
#include "result/doubtful.h"

#define MARGINAL_KEYS "mean,mcse_mean,sd,mcse_sd,lower,mcse_lower,q50,mcse_q50,upper,mcse_upper"

static void write_number(double value, tk_text *text)
{
    tk_text_printf(text, isfinite(value) ? ",%.17g" : ",", value);
}

static void write_estimate(tk_estimate estimate, tk_text *text)
{
    write_number(estimate.value, text);
    write_number(estimate.mcse, text);
}

static void write_marginal(const tk_marginal *marginal, tk_text *text)
{
    const tk_estimate values[] = {marginal->mean, marginal->sd, marginal->lower, marginal->q50,
                                  marginal->upper};
    tk_write_quoted(marginal->name, text);
    for (size_t k = 0; k < sizeof values / sizeof *values; k++)
        write_estimate(values[k], text);
}

static void write_predictions(const tk_model_result *model, tk_text *text)
{
    tk_text_printf(text, "row,name," MARGINAL_KEYS ",log_density,mcse_log_density\n");
    for (size_t p = 0; p < model->prediction_count; p++) {
        tk_text_printf(text, "%zu,", model->predictions[p].row + 1);
        write_marginal(&model->predictions[p].response, text);
        write_estimate(model->predictions[p].log_density, text);
        tk_text_printf(text, "\n");
    }
}

static void write_parameters(const tk_model_result *model, tk_text *text)
{
    tk_text_printf(text, "name," MARGINAL_KEYS ",rhat,ess_bulk,ess_tail,role\n");
    for (size_t p = 0; p < model->parameter_count; p++) {
        const tk_marginal *parameter = &model->parameters[p];
        write_marginal(parameter, text);
        write_number(parameter->convergence.rhat, text);
        write_number(parameter->convergence.ess_bulk, text);
        write_number(parameter->convergence.ess_tail, text);
        tk_text_printf(text, ",%s\n", tk_role_keys[parameter->role]);
    }
}

/* Which of a quantity's columns some model fills. */
typedef struct filled {
    bool value, mcse, se;
} filled;

static void write_model(const tk_model_result *model, const filled *columns, tk_text *text)
{
    tk_write_quoted(model->name, text);
    for (tk_quantity q = 0; q < TK_QUANTITY_COUNT; q++) {
        const double value = tk_result_value(model, q);
        if (columns[q].value)
            write_number(value, text);
        if (columns[q].mcse)
            write_number(isnan(value) ? NAN : model->entries[q].estimate.mcse, text);
        if (columns[q].se)
            write_number(isnan(value) ? NAN : model->entries[q].estimate.se, text);
    }
    const char *separator = "";
    tk_text_printf(text, ",");
    for (tk_quantity q = 0; q < TK_QUANTITY_COUNT; q++)
        if (tk_is_doubtful(model, q)) {
            tk_text_printf(text, "%s%s", separator, tk_quantity_keys[q]);
            separator = " ";
        }
    tk_text_printf(text, "\n");
}

static void write_models(const tokui_result *result, tk_text *text)
{
    filled columns[TK_QUANTITY_COUNT] = {{0}};
    tk_text_printf(text, "name");
    for (tk_quantity q = 0; q < TK_QUANTITY_COUNT; q++) {
        for (const tk_model_result *own = result->models;
             own < result->models + result->model_count; own++) {
            const tk_entry *entry = &own->entries[q];
            columns[q].value |= entry->applies;
            columns[q].mcse |= entry->applies && !isnan(entry->estimate.mcse);
            columns[q].se |= entry->applies && !isnan(entry->estimate.se);
        }
        const bool has[] = {columns[q].value, columns[q].mcse, columns[q].se};
        for (size_t k = 0; k < sizeof has / sizeof *has; k++)
            if (has[k])
                tk_text_printf(text, ",%s%s", (const char *[]){"", "mcse_", "se_"}[k],
                               tk_quantity_keys[q]);
    }
    tk_text_printf(text, ",doubtful\n");
    for (size_t m = 0; m < result->model_count; m++)
        write_model(&result->models[m], columns, text);
}

void tk_write_csv(const tokui_result *result, tk_text *text)
{
    if (tk_predictor_of(result)->prediction_count > 0 || result->command == TK_PREDICT)
        write_predictions(tk_predictor_of(result), text);
    else if (result->models->parameter_count > 0)
        write_parameters(result->models, text);
    else
        write_models(result, text);
}
