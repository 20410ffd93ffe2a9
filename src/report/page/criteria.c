/* The criteria against the candidates. */
#include <math.h>

#include "report/figure/model_axis.h"
#include "report/page/page.h"

typedef struct curve {
    const char *label;
    tk_quantity quantity;
    int style;
    bool has_sampling_error; /* else its bars are of the Monte Carlo error */
} curve;

static tk_point *add_curve(const tokui_result *result, tk_panel *panel, tk_mark_kind kind,
                           curve shown, tk_arena *arena)
{
    tk_point *points = tk_mark_add(
        arena, panel, (tk_mark){kind, shown.style, shown.label, .count = result->model_count});
    for (size_t m = 0; points && m < result->model_count; m++) {
        const tk_estimate *estimate = &result->models[m].entries[shown.quantity].estimate;
        points[m] =
            tk_point_of(panel->x.places[m], tk_result_value(&result->models[m], shown.quantity),
                        shown.has_sampling_error ? estimate->se : estimate->mcse);
    }
    return points;
}

static void add_criteria(const tokui_result *result, tk_axis_spec models, tk_gallery *gallery)
{
    static const curve PREDICTION[] = {{"elpd_loo", TK_ELPD_LOO, 0, true},
                                       {"elpd_waic", TK_ELPD_WAIC, 5, true},
                                       {"elpd_kfold", TK_ELPD_KFOLD, 6, true},
                                       {0}};
    static const curve EVIDENCE[] = {{"free energy", TK_FREE_ENERGY, 1, false},
                                     {"WBIC", TK_WBIC, 2, false},
                                     {"sBIC", TK_SBIC, 3, false},
                                     {"BIC", TK_BIC, 4, false},
                                     {0}};
    tk_figure *figure = tk_figure_add(
        gallery, "criteria", TK_OWN_SCALES, "The criteria of each model",
        result->command == TK_EVIDENCE
            ? "Bars reach two Monte Carlo errors each way."
            : "Bars reach two errors each way: the sampling error for elpd, the Monte "
              "Carlo error for the evidence. The models share most of their sampling "
              "error, so judge their differences by the next figure.");
    tk_panel *panel = tk_panel_add(figure, "Prediction (higher is better)", models,
                                   (tk_axis_spec){.title = "elpd"});
    for (const curve *shown = PREDICTION; shown->label; shown++)
        add_curve(result, panel, models.labels ? TK_MARK_GROUP : TK_MARK_SERIES, *shown,
                  gallery->arena);
    panel =
        tk_panel_add(figure, "Evidence (lower is better)", models, (tk_axis_spec){.title = "nats"});
    for (const curve *shown = EVIDENCE; shown->label; shown++)
        add_curve(result, panel, models.labels ? TK_MARK_GROUP : TK_MARK_SERIES, *shown,
                  gallery->arena);
}

static void add_differences(const tokui_result *result, tk_axis_spec models, tk_gallery *gallery)
{
    tk_arena *arena = gallery->arena;
    tk_figure *figure = tk_figure_add(
        gallery, "differences", TK_OWN_SCALES, "How far each model is behind the best",
        result->command == TK_EVIDENCE
            ? "Bars reach two Monte Carlo errors each way. A model within about 1 of the dashed "
              "line cannot be told apart from the best."
            : "Bars reach two errors of the paired difference each way. A model whose bar touches "
              "the "
              "dashed line cannot be told apart from the best; nor can one within about 4 of it in "
              "elpd, "
              "or 1 in log Bayes factor.");
    tk_panel *panel =
        tk_panel_add(figure, "Prediction", models, (tk_axis_spec){.title = "difference in elpd"});
    tk_rule_add(arena, panel, TK_MARK_HORIZONTAL, 0, NULL);
    add_curve(result, panel, TK_MARK_GROUP, (curve){NULL, TK_ELPD_DIFF, 0, true}, arena);
    if (!result->best_evidence)
        return;
    const tk_estimate *best = &result->best_evidence->entries[TK_FREE_ENERGY].estimate;
    panel = tk_panel_add(figure, "Evidence", models, (tk_axis_spec){.title = "log Bayes factor"});
    tk_rule_add(arena, panel, TK_MARK_HORIZONTAL, 0, NULL);
    tk_point *points =
        add_curve(result, panel, TK_MARK_GROUP, (curve){NULL, TK_FREE_ENERGY, 1, false}, arena);
    for (size_t m = 0; points && m < result->model_count; m++) {
        const tk_estimate *own = &result->models[m].entries[TK_FREE_ENERGY].estimate;
        points[m] = tk_point_of(points[m].x, best->value - points[m].y,
                                own == best ? 0 : hypot(own->mcse, best->mcse));
    }
}

void tk_criteria_figures(const tokui_result *result, const tk_labels *labels, tk_gallery *gallery)
{
    const tk_axis_spec models = tk_model_axis(labels, result->model_count, gallery->arena);
    if (result->model_count < 2 || gallery->arena->failed)
        return;
    add_criteria(result, models, gallery);
    add_differences(result, models, gallery);
}
