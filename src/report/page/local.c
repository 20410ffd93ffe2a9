/* The figures of a local learning coefficient. */
#include "report/local.h"

#include <math.h>

#include "report/page/page.h"

static void add_trace(const tk_local *local, tk_gallery *gallery)
{
    tk_arena *arena = gallery->arena;
    const double lambda = local->lambda.estimate.value;
    tk_figure *figure = tk_figure_add(
        gallery, "trace", TK_OWN_SCALES,
        local->label
            ? tk_arena_printf(arena, "The loss along the chains, at checkpoint %s", local->label)
            : "The loss along the chains",
        "n beta times the rise of the loss above that of the point, after warm-up. The chains "
        "should be level, and overlap. Their mean, less the step's bias, is the estimate.");
    tk_panel *panel = tk_panel_add(figure, NULL, (tk_axis_spec){.title = "iteration"},
                                   (tk_axis_spec){.title = "n beta x rise of the loss"});
    for (size_t c = 0; c < local->chains && c < TK_STYLES; c++) {
        const tk_mark mark = {TK_MARK_TRACE, (int)c, tk_arena_printf(arena, "chain %zu", c + 1),
                              local->points, NULL};
        tk_point *points = tk_mark_add(arena, panel, mark);
        for (size_t k = 0; points && k < local->points; k++)
            points[k] = tk_point_of(((double)k + 0.5) * local->iterations_a_point,
                                    local->trace[c * local->points + k], NAN);
    }
    if (isfinite(lambda))
        tk_rule_add(arena, panel, TK_MARK_HORIZONTAL, lambda, "estimate");
}

static double varied_value(const tk_local_setting *setting, tk_variation variation)
{
    return variation == TK_SMALLER_STEP    ? setting->step
           : variation == TK_STIFFER_PRIOR ? setting->localization
                                           : setting->beta;
}

static void add_dependence(const tk_local *local, tk_gallery *gallery)
{
    tk_arena *arena = gallery->arena;
    tk_figure *figure = tk_figure_add(
        gallery, "dependence", TK_ONE_SCALE, "How the estimate depends on its settings",
        "Each panel changes one setting by a factor of four. Bars span two Monte Carlo errors each "
        "way. The step should make no difference.");
    for (tk_variation v = TK_SMALLER_STEP; v < TK_VARIATIONS; v++) {
        const tk_local_run *runs[] = {local->runs, &local->runs[v]};
        double *places = TK_NEW(arena, double, 2);
        const char **labels = TK_NEW(arena, const char *, 2);
        if (!runs[1]->was_made || arena->failed)
            continue;
        const tk_axis_spec x = {tk_variation_keys[v], true, false, 2, places, labels};
        tk_panel *panel = tk_panel_add(figure, NULL, x, (tk_axis_spec){.title = "local lambda"});
        tk_point *points = tk_mark_add(arena, panel, (tk_mark){TK_MARK_SERIES, .count = 2});
        for (size_t k = 0; points && k < 2; k++) {
            const size_t which = v == TK_STIFFER_PRIOR ? k : 1 - k;
            places[k] = varied_value(&runs[which]->setting, v);
            labels[k] = which == 0 ? "as used" : k == 0 ? "/ 4" : "x 4";
            points[k] = tk_point_of(places[k], runs[which]->lambda.value, runs[which]->lambda.mcse);
        }
    }
}

void tk_local_figures(const tk_local *local, tk_gallery *gallery)
{
    if (!local)
        return;
    add_trace(local, gallery);
    add_dependence(local, gallery);
}
