/* Whether the model fits: its leave-one-out predictions, their PIT values, and each statistic. */
#include <math.h>

#include "report/criticism.h"
#include "report/page/page.h"

/* The normal quantile at which all the bins lie within their band 95% of the time. */
static const double BAND = 3.02;

static void add_pit(const tk_criticism *found, tk_panel *panel, tk_arena *arena)
{
    const double half = BAND * sqrt((TK_PIT_BINS - 1) / (double)found->cells);
    tk_point *band = tk_mark_add(arena, panel, (tk_mark){TK_MARK_BAND, 0, "expected", .count = 2});
    for (size_t end = 0; band && end < 2; end++)
        band[end] = (tk_point){(double)end, 1, fmax(0, 1 - half), 1 + half};
    tk_point *bars = tk_mark_add(
        arena, panel, (tk_mark){TK_MARK_BARS, TK_STYLE_DATA, "data", .count = TK_PIT_BINS});
    for (size_t b = 0; bars && b < TK_PIT_BINS; b++)
        bars[b] = tk_point_of(((double)b + 0.5) / TK_PIT_BINS, found->pit_density[b], NAN);
    tk_rule_add(arena, panel, TK_MARK_HORIZONTAL, 1, NULL);
}

/* Of the first response, in an even sample of the rows. */
static void add_predictions(const tk_criticism *found, tk_panel *panel, tk_arena *arena)
{
    const size_t every =
        (found->prediction_count / (found->is_full ? found->response_count : 1) - 1) /
            TK_SHOWN_PREDICTIONS +
        1;
    tk_point *intervals = tk_mark_add(
        arena, panel, (tk_mark){TK_MARK_DOTS, 0, "prediction", .count = TK_SHOWN_PREDICTIONS});
    tk_point *inside = tk_mark_add(
        arena, panel,
        (tk_mark){TK_MARK_DOTS, TK_STYLE_DATA, "observed", .count = TK_SHOWN_PREDICTIONS});
    tk_point *outside = tk_mark_add(
        arena, panel,
        (tk_mark){TK_MARK_POINTS, 1, "outside its interval", .count = TK_SHOWN_PREDICTIONS});
    for (size_t p = 0, seen = 0; intervals && inside && outside && p < found->prediction_count;
         p++) {
        const tk_loo_prediction *own = &found->predictions[p];
        const size_t at = seen / every;
        if (own->response != 0 || seen++ % every != 0 || at >= TK_SHOWN_PREDICTIONS)
            continue;
        const double row = (double)own->row + 1, low = own->lower.value, high = own->upper.value;
        intervals[at] =
            (tk_point){row, isnan(own->mean.value) ? (low + high) / 2 : own->mean.value, low, high};
        tk_point *observed = own->observed < low || own->observed > high ? outside : inside;
        observed[at] = tk_point_of(row, own->observed, NAN);
    }
}

static void add_statistics(const tk_criticism *found, const char *label, tk_gallery *gallery)
{
    static const char *const TITLES[TK_ASPECTS][2] = {
        {"PIT", "Neyman's statistic"},
        {"Spread", "sd of the normal scores"},
        {"Zeros", "number of zeros"},
        {"Tails", "kurtosis of the residuals"},
        {"Serial dependence", "correlation of neighbours"}};
    tk_arena *arena = gallery->arena;
    tk_figure *figure = tk_figure_add(
        gallery, "checks", TK_OWN_SCALES, "The data beside replicates of them",
        tk_arena_printf(
            arena,
            "Each statistic of the data is a line, and its values in %zu data sets drawn "
            "from %s are the bars. A line far outside the bars is a misfit.",
            found->draws, label));
    for (tk_aspect a = TK_SPREAD; a < TK_ASPECTS; a++) {
        const tk_fit_check *check = &found->checks[a];
        if (check->reason)
            continue;
        tk_panel *panel = tk_panel_add(
            figure,
            tk_arena_printf(arena, "%s%s", TITLES[a][0], check->is_misfit ? ": a misfit" : ""),
            (tk_axis_spec){TITLES[a][1], .is_whole = a == TK_ZEROS},
            (tk_axis_spec){.title = "density"});
        tk_point *bars = tk_mark_add(
            arena, panel, (tk_mark){TK_MARK_BARS, 0, "replicates", .count = TK_STATISTIC_BINS});
        for (size_t b = 0; bars && b < TK_STATISTIC_BINS; b++)
            bars[b] = tk_point_of(check->centres[b], check->density[b], NAN);
        tk_rule_add(arena, panel, TK_MARK_VERTICAL, check->observed, "data");
    }
}

void tk_criticism_figures(const tokui_result *result, const tk_labels *labels, tk_gallery *gallery)
{
    tk_arena *arena = gallery->arena;
    const tk_model_result *best = result->best_prediction;
    const tk_criticism *of_best = best ? tk_checks_of(best) : NULL;
    if (!of_best || of_best->cells < TK_PIT_BINS)
        return;
    const char *label = result->model_count > 1 ? labels->of[best - result->models] : "the model";
    if (of_best->prediction_count > 0 && !of_best->accuracy->is_category) {
        tk_figure *figure = tk_figure_add(
            gallery, "loo-predictions", TK_OWN_SCALES, "Each row as the others predict it",
            tk_arena_printf(
                arena,
                "The means and %g%% intervals of %s, without the row itself, for up to %d rows.",
                100 * result->level, label, TK_SHOWN_PREDICTIONS));
        add_predictions(of_best,
                        tk_panel_add(figure, NULL, (tk_axis_spec){"row", .is_whole = true},
                                     (tk_axis_spec){.title = of_best->accuracy->response}),
                        arena);
    }
    size_t models[TK_MAX_FEATURED];
    const size_t count = tk_featured_models(result, models);
    tk_figure *figure = tk_figure_add(
        gallery, "pit", TK_OWN_SCALES, "Where each response falls in its predictive distribution",
        "These PIT values are uniform if the model is right, and the bars then stay in the band. "
        "High "
        "ends mean that the responses vary more than it predicts, and a hump that most vary less.");
    for (size_t at = 0; at < count; at++) {
        const tk_criticism *found = tk_checks_of(&result->models[models[at]]);
        if (found && found->cells > 0)
            add_pit(found,
                    tk_panel_add(figure, result->model_count > 1 ? labels->of[models[at]] : NULL,
                                 (tk_axis_spec){.title = "PIT"},
                                 (tk_axis_spec){.title = "density"}),
                    arena);
    }
    add_statistics(of_best, label, gallery);
}
