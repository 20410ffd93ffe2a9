#include "study/plot_data/plot_data.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/special.h"
#include "study/plot_data/histogram.h"

void tk_set_plot_name(char name[TK_PLOT_NAME], const char *prefix, const char *text)
{
    if (snprintf(name, TK_PLOT_NAME, "%s%s", prefix, text) < TK_PLOT_NAME)
        return;
    size_t end = TK_PLOT_NAME - sizeof "…";
    while (end > 0 && (name[end] & 0xC0) == 0x80)
        end--;
    memcpy(name + end, "…", sizeof "…");
}

/* Destroys the values. A constant gets no trace. */
static void add_trace(const tk_draws *draws, const char *name, double *values, tk_plot_data *plot)
{
    const size_t count = tk_draws_count(draws), outer = count / 200;
    tk_chain_trace *trace = &plot->traces[plot->trace_count];
    for (size_t c = 0; c < plot->chains; c++)
        for (size_t s = 0; s < plot->steps; s++)
            trace->values[c][s] = values[c * draws->length + s * plot->stride];
    tk_sort_numbers(values, count);
    const double low = values[outer], span = values[count - 1 - outer] - low;
    if (!isnormal(span))
        return;
    tk_set_plot_name(trace->name, "", name);
    tk_histogram((tk_bins){low, span / TK_PLOT_BINS, TK_PLOT_BINS}, values, count, trace->centres,
                 trace->density);
    plot->trace_count++;
}

static tokui_status add_traces(const tk_draws *draws, tk_arena *arena, tk_plot_data *plot,
                               tokui_error *err)
{
    const tk_model *model = draws->model;
    const size_t chains = draws->chains, count = chains * draws->length;
    const size_t outputs = tk_min_size(model->output_count, TK_PLOT_TRACES - 1);
    double *values = TK_NEW(arena, double, (1 + outputs) * count);
    double *row = TK_NEW(arena, double, model->output_count);
    void *work = model->type->work_new(model, arena);
    if (arena->failed)
        return tk_no_memory(err);
    plot->chains = tk_min_size(chains, TK_PLOT_CHAINS);
    plot->stride = (draws->length - 1) / TK_PLOT_STEPS + 1;
    plot->steps = draws->length / plot->stride;
    for (size_t s = 0; s < count; s++) {
        model->type->outputs(model, work, tk_draws_at(draws, s), row);
        for (size_t t = 0; t <= outputs; t++)
            values[t * count + s] = t == 0 ? draws->records[s].density.log_lik : row[t - 1];
    }
    for (size_t t = 0; t <= outputs; t++)
        add_trace(draws, t == 0 ? "log-likelihood" : model->output_names[t - 1], values + t * count,
                  plot);
    return TOKUI_OK;
}

/* A figure that cannot be made is left out; the numbers stand without it. */
static tokui_status ignore_failure(tokui_status status, const tokui_error *failure,
                                   tokui_error *err)
{
    return status == TOKUI_ENOMEM || status == TOKUI_ECANCELLED
               ? tk_fail(err, status, "%s", failure->message)
               : TOKUI_OK;
}

tokui_status tk_plot_data_of_draws(const tk_fitted *fitted, const tk_draws *draws, bool has_traces,
                                   tk_model_result *result, tokui_error *err)
{
    const tk_frame *frame = &fitted->store->frame;
    tk_arena_release(&result->arena, result->plot);
    if (!(result->plot = TK_NEW(&result->arena, tk_plot_data, 1)))
        return tk_no_memory(err);
    tk_arena arena = {0};
    tokui_error failure = {0};
    tokui_status status = has_traces ? add_traces(draws, &arena, result->plot, &failure) : TOKUI_OK;
    if (status == TOKUI_OK && frame->table && !result->entries[TK_LOCAL_LAMBDA].applies)
        status = tk_plot_data_of_prediction(draws, &fitted->random, frame, &fitted->columns,
                                            result->plot, &failure);
    tk_arena_free(&arena);
    return ignore_failure(status, &failure, err);
}

static tokui_status plot_without_draws(tk_assessment *of, tk_inference *own, tokui_error *err)
{
    const tk_fitted *fitted = tk_fitted_of(of);
    tk_plan plan = tk_plan_for(&of->study->settings, of->model, "", false);
    plan.random = of->plan.random;
    plan.wanted = TK_WANT_DRAWS;
    tk_pool part;
    tk_pool_part(&of->pool, 0, &part);
    TK_TRY(tk_fitted_has_draws(fitted)
               ? tk_fitted_draws(fitted, SIZE_MAX, &own->arena, &own->draws, err)
               : tk_infer(of->model, &plan, &part, own, err));
    return tk_plot_data_of_draws(fitted, &own->draws, false, of->result, err);
}

tokui_status tk_plot_data_of_model(tk_assessment *of, tokui_error *err)
{
    const tk_fitted *fitted = tk_fitted_of(of);
    const tk_draws *draws = &of->inference.draws;
    if (!of->study->settings.options.figures)
        return TOKUI_OK;
    if (draws->length > 0 && of->model->type->latent.align)
        TK_TRY(of->model->type->latent.align(fitted->model, draws->w, tk_draws_count(draws), err));
    if (draws->length > 0)
        return tk_plot_data_of_draws(fitted, draws, true, of->result, err);
    tk_inference own = {0};
    tokui_error failure = {0};
    const tokui_status status = plot_without_draws(of, &own, &failure);
    tk_arena_free(&own.arena);
    return ignore_failure(status, &failure, err);
}
