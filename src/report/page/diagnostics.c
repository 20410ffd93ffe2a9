/* Whether to trust the numbers: Pareto k, the chains, and the ladder. */
#include <math.h>

#include "base/special.h"
#include "criteria/pareto.h"
#include "report/page/page.h"
#include "study/setup/settings.h"

enum { MAX_DOTS = 1000 };

/* Of each run of observations, the one with the highest k. */
static void add_pareto(const tokui_result *result, const tk_model_result *model, tk_panel *panel,
                       tk_arena *arena)
{
    const double *k = model->pointwise[TK_POINTWISE_PARETO_K];
    const double given = tk_result_value(model, TK_K_THRESHOLD);
    const double threshold =
        isnan(given) ? tk_pareto_threshold(model->chains * model->draws) : given;
    const size_t count = tk_min_size(result->n, MAX_DOTS);
    tk_rule_add(arena, panel, TK_MARK_HORIZONTAL, threshold, "limit of reliability");
    tk_point *good =
        tk_mark_add(arena, panel, (tk_mark){TK_MARK_DOTS, 0, "reliable", .count = count});
    tk_point *bad =
        tk_mark_add(arena, panel, (tk_mark){TK_MARK_POINTS, 1, "unreliable", .count = count});
    for (size_t i = 0; good && bad && i < result->n; i++) {
        tk_point *point = (k[i] > threshold ? bad : good) + i * count / result->n;
        if (isfinite(k[i]) && !(k[i] <= point->y))
            *point = tk_point_of((double)i + 1, k[i], NAN);
    }
}

static void add_pareto_figure(const tokui_result *result, const tk_labels *labels,
                              tk_gallery *gallery)
{
    size_t models[TK_MAX_FEATURED];
    const size_t count = tk_featured_models(result, models);
    tk_figure *figure = tk_figure_add(
        gallery, "pareto-k", TK_ONE_SCALE, "Pareto k by observation",
        "Above the dashed line an observation sways the posterior too much for its leave-one-out "
        "estimate to be trusted. Past 1000 observations, each dot is the highest of a run. One "
        "whose tail cannot be fitted has no dot.");
    for (size_t at = 0; at < count; at++)
        if (result->models[models[at]].pointwise[TK_POINTWISE_PARETO_K])
            add_pareto(
                result, &result->models[models[at]],
                tk_panel_add(figure, result->model_count > 1 ? labels->of[models[at]] : NULL,
                             (tk_axis_spec){result->grouped_observations ? "group" : "observation",
                                            .is_whole = true},
                             (tk_axis_spec){.title = "Pareto k"}),
                gallery->arena);
}

static void add_trace(const tk_plot_data *plot, const tk_chain_trace *trace, tk_figure *figure,
                      tk_arena *arena)
{
    static const char *const CHAINS[TK_PLOT_CHAINS] = {"chain 1", "chain 2", "chain 3", "chain 4"};
    tk_panel *panel =
        tk_panel_add(figure, trace->name, (tk_axis_spec){.is_whole = true}, (tk_axis_spec){0});
    for (size_t c = 0; c < plot->chains; c++) {
        tk_point *points = tk_mark_add(
            arena, panel, (tk_mark){TK_MARK_TRACE, (int)c, CHAINS[c], .count = plot->steps});
        for (size_t s = 0; points && s < plot->steps; s++)
            points[s] = tk_point_of((double)(s * plot->stride + 1), trace->values[c][s], NAN);
    }
    panel = tk_panel_add(figure, trace->name, (tk_axis_spec){0}, (tk_axis_spec){0});
    tk_point *bars = tk_mark_add(
        arena, panel,
        (tk_mark){TK_MARK_BARS, TK_STYLE_DATA, "posterior density", .count = TK_PLOT_BINS});
    for (size_t b = 0; bars && b < TK_PLOT_BINS; b++)
        bars[b] = tk_point_of(trace->centres[b], trace->density[b], NAN);
}

static void add_trace_figure(const tokui_result *result, const tk_labels *labels,
                             tk_gallery *gallery)
{
    const tk_model_result *model =
        result->best_prediction ? result->best_prediction : result->models;
    if (!model->plot)
        return;
    tk_figure *figure = tk_figure_add(
        gallery, "traces", TK_STRIPS,
        result->model_count == 1
            ? "Traces and posterior densities"
            : tk_arena_printf(gallery->arena, "Traces and posterior densities of %s",
                              labels->of[model - result->models]),
        "The log-likelihood and the first parameters, by draw on the left and pooled on the right. "
        "Chains that have mixed overlap and show no trend. Each histogram leaves out the outer "
        "0.5% on both sides.");
    for (size_t t = 0; t < model->plot->trace_count; t++)
        add_trace(model->plot, &model->plot->traces[t], figure, gallery->arena);
}

static void add_ladder(const tk_model_result *model, tk_mark mark, tk_panel *of_loss,
                       tk_panel *of_lambda, tk_arena *arena)
{
    const tk_rung_summary *rungs = model->sampling.rungs, *top = rungs + mark.count - 1;
    /* Without a maximum, the theory puts the least loss lambda below the posterior's mean. */
    const double maximum = tk_result_value(model, TK_MAX_LOG_LIK);
    const double least = isnan(maximum) ? top->mean_loss.value - top->lambda_hat.value : -maximum;
    tk_point *losses = tk_mark_add(arena, of_loss, mark),
             *lambdas = tk_mark_add(arena, of_lambda, mark);
    for (size_t k = 0; losses && lambdas && k < mark.count; k++) {
        losses[k] =
            tk_point_of(rungs[k].beta, rungs[k].mean_loss.value - least, rungs[k].mean_loss.mcse);
        lambdas[k] =
            tk_point_of(rungs[k].beta, rungs[k].lambda_hat.value, rungs[k].lambda_hat.mcse);
    }
}

static void add_ladder_figure(const tokui_result *result, const tk_labels *labels,
                              tk_gallery *gallery)
{
    const tk_axis_spec beta = {"inverse temperature β", .is_log = true};
    size_t models[TK_MAX_FEATURED];
    const size_t count = tk_featured_models(result, models);
    tk_figure *figure = tk_figure_add(
        gallery, "ladder", TK_OWN_SCALES, "Along the ladder of temperatures",
        "The loss is minus the log-likelihood. Where the theory holds, its mean lies λ / β above "
        "its least value and the estimate of λ, β² times its variance, is level. A peak is a phase "
        "transition, where the posterior changes its shape. Bars reach two Monte Carlo errors.");
    tk_panel *panels[] = {tk_panel_add(figure, "Mean loss, above the least", beta,
                                       (tk_axis_spec){"nats", .is_log = true}),
                          tk_panel_add(figure, "Estimate of λ", beta, (tk_axis_spec){0})};
    for (size_t at = 0; at < count; at++) {
        const tk_model_result *model = &result->models[models[at]];
        if (model->sampling.rung_count > 0)
            add_ladder(model,
                       (tk_mark){TK_MARK_SERIES, (int)at,
                                 result->model_count > 1 ? labels->of[models[at]] : NULL,
                                 .count = model->sampling.rung_count},
                       panels[0], panels[1], gallery->arena);
    }
    for (size_t p = 0; p < 2; p++)
        tk_rule_add(gallery->arena, panels[p], TK_MARK_VERTICAL, tk_wbic_beta(result->n),
                    "WBIC's β, 1 / log n");
}

void tk_diagnostic_figures(const tokui_result *result, const tk_labels *labels, tk_gallery *gallery)
{
    if (result->command == TK_EVIDENCE)
        return;
    add_pareto_figure(result, labels, gallery);
    add_trace_figure(result, labels, gallery);
    add_ladder_figure(result, labels, gallery);
}
