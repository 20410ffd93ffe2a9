/* The predictive distribution over the data. */
#include <math.h>

#include "report/page/page.h"

static void add_prediction(const tk_plot_data *plot, tk_panel *panel, tk_mark mark, tk_arena *arena)
{
    mark.count = plot->count;
    tk_point *points = tk_mark_add(arena, panel, mark);
    for (size_t i = 0; points && i < plot->count; i++)
        points[i] = (tk_point){plot->x[i], plot->middle[i], plot->low[i], plot->high[i]};
}

static void add_data(const tk_plot_data *plot, tk_panel *panel, tk_arena *arena)
{
    const tk_mark_kind kind = plot->form == TK_PLOT_CURVE ? TK_MARK_DOTS : TK_MARK_BARS;
    tk_point *points = tk_mark_add(
        arena, panel, (tk_mark){kind, TK_STYLE_DATA, "data", .count = plot->data_count});
    for (size_t i = 0; points && i < plot->data_count; i++)
        points[i] = tk_point_of(plot->data_x[i], plot->data_y[i], NAN);
}

static const char *caption_of(const tk_plot_data *plot, bool all_shown, tk_arena *arena)
{
    return tk_arena_printf(
        arena, "%s%s%s",
        plot->form == TK_PLOT_DENSITY ? "The band holds the densities of 90% of the draws."
        : plot->form == TK_PLOT_REPLICATES
            ? "The band holds the bars of 90% of the data sets that the model draws."
            : "The band should hold about 90% of the data.",
        plot->is_thinned ? " An even sample of the rows is shown." : "",
        all_shown ? "" : " These are the six best models.");
}

void tk_predictive_figure(const tokui_result *result, const tk_labels *labels, tk_gallery *gallery)
{
    tk_arena *arena = gallery->arena;
    size_t models[TK_MAX_FEATURED];
    const size_t count = tk_featured_models(result, models);
    tk_figure *figure =
        tk_figure_add(gallery, "predictive", TK_ONE_SCALE,
                      result->models->is_prior ? "What the prior predicts, over the data"
                                               : "What the posterior predicts, over the data",
                      NULL);
    for (size_t at = 0; at < count; at++) {
        const tk_plot_data *plot = result->models[models[at]].plot;
        if (!plot || plot->form == TK_NO_PLOT)
            continue;
        tk_panel *panel = tk_panel_add(
            figure, result->model_count > 1 ? labels->of[models[at]] : NULL,
            (tk_axis_spec){.title = plot->x_name}, (tk_axis_spec){.title = plot->y_name});
        if (figure)
            figure->caption = caption_of(plot, count == result->model_count, arena);
        add_prediction(plot, panel, (tk_mark){TK_MARK_BAND, 0, .label = "90% band"}, arena);
        add_data(plot, panel, arena);
        add_prediction(plot, panel, (tk_mark){TK_MARK_LINE, 0, .label = "predictive mean"}, arena);
    }
}
