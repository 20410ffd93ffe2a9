#include "report/figure/figure.h"

#include <math.h>

tk_figure *tk_figure_add(tk_gallery *gallery, const char *name, tk_figure_layout layout,
                         const char *title, const char *caption)
{
    tk_figure *figure =
        gallery->count < TK_MAX_FIGURES ? TK_NEW(gallery->arena, tk_figure, 1) : NULL;
    if (figure) {
        figure->name = name;
        figure->layout = layout;
        figure->title = title;
        figure->caption = caption;
        gallery->figures[gallery->count++] = figure;
    }
    return figure;
}

tk_panel *tk_panel_add(tk_figure *figure, const char *title, tk_axis_spec x, tk_axis_spec y)
{
    if (!figure || figure->count == TK_MAX_PANELS)
        return NULL;
    figure->panels[figure->count] = (tk_panel){title, x, y, .count = 0};
    return &figure->panels[figure->count++];
}

tk_point *tk_mark_add(tk_arena *arena, tk_panel *panel, tk_mark mark)
{
    if (!panel || panel->count == TK_MAX_MARKS ||
        !(mark.points = TK_NEW(arena, tk_point, mark.count)))
        return NULL;
    for (size_t i = 0; i < mark.count; i++)
        mark.points[i] = (tk_point){NAN, NAN, NAN, NAN};
    panel->marks[panel->count++] = mark;
    return mark.points;
}

void tk_rule_add(tk_arena *arena, tk_panel *panel, tk_mark_kind kind, double at, const char *label)
{
    tk_point *point = tk_mark_add(arena, panel, (tk_mark){kind, TK_STYLE_GUIDE, label, .count = 1});
    if (point && kind == TK_MARK_HORIZONTAL)
        point->y = at;
    else if (point)
        point->x = at;
}

static bool is_rule(const tk_mark *mark)
{
    return mark->kind == TK_MARK_HORIZONTAL || mark->kind == TK_MARK_VERTICAL;
}

bool tk_point_shows(const tk_panel *panel, const tk_mark *mark, const tk_point *point)
{
    const bool has_x = isfinite(point->x) && (!panel->x.is_log || point->x > 0);
    const bool has_y = isfinite(point->y) && (!panel->y.is_log || point->y > 0);
    return is_rule(mark) ? has_x || has_y : has_x && has_y;
}

static bool shows(const tk_panel *panel, const tk_mark *mark)
{
    for (size_t i = 0; i < mark->count; i++)
        if (tk_point_shows(panel, mark, &mark->points[i]))
            return true;
    return false;
}

static bool prune_panel(tk_panel *panel)
{
    size_t kept = 0;
    bool has_data = false;
    for (size_t m = 0; m < panel->count; m++)
        if (shows(panel, &panel->marks[m])) {
            has_data |= !is_rule(&panel->marks[m]) && panel->marks[m].style != TK_STYLE_GUIDE;
            panel->marks[kept++] = panel->marks[m];
        }
    panel->count = kept;
    return has_data;
}

bool tk_figure_prune(tk_figure *figure)
{
    size_t kept = 0;
    for (size_t p = 0; p < figure->count; p++)
        if (prune_panel(&figure->panels[p]))
            figure->panels[kept++] = figure->panels[p];
    figure->count = kept;
    return kept > 0;
}
