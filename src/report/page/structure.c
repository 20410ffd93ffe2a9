/* The figures of a fit's classes or factors. */
#include "report/structure.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "report/page/page.h"

enum { MAX_PROFILES = 40 };

static size_t parts_shown(const tk_structure *self)
{
    return tk_min_size(self->count, TK_STYLES);
}

static const char *caption_of(const tk_structure *self, const char *start, bool of_rows,
                              tk_arena *arena)
{
    return tk_arena_printf(arena, "%s%s%s", start,
                           !of_rows || !self->shown->is_thinned ? ""
                           : self->is_series                    ? " The first rows are shown."
                                             : " An even sample of the rows is shown.",
                           self->count > TK_STYLES ? " Only the first eight have a colour." : "");
}

/* Without `x`, the rows' numbers stand for it. */
static void add_rows(const tk_structure *self, const double *x, const double *y, tk_panel *panel,
                     tk_arena *arena)
{
    const tk_shown_rows *shown = self->shown;
    for (size_t j = 0; j < tk_min_size(self->count, TK_STYLES + 1); j++) {
        const bool is_rest = j == TK_STYLES;
        tk_point *points = tk_mark_add(
            arena, panel,
            (tk_mark){shown->count > TK_SHOWN_ROWS / 2 ? TK_MARK_DOTS : TK_MARK_POINTS,
                      is_rest ? TK_STYLE_DATA : (int)j,
                      is_rest ? "others" : tk_part_name(self, j, arena), .count = shown->count});
        for (size_t r = 0; points && r < shown->count; r++)
            if (tk_min_size(shown->labels[r], TK_STYLES) == j)
                points[r] = tk_point_of(x ? x[r] : (double)r + 1, y[r], NAN);
    }
}

static void add_clusters(const tk_structure *self, tk_gallery *gallery)
{
    const tk_shown_rows *shown = self->shown;
    tk_arena *arena = gallery->arena;
    const bool is_regression = isnan(self->profiles->sd);
    tk_figure *figure = tk_figure_add(
        gallery, "clusters", TK_OWN_SCALES, "The classes over the data",
        caption_of(self,
                   shown->column_count == 1 ? "Each row's probability of its likeliest class."
                   : is_regression || shown->column_count < TK_SHOWN_COLUMNS
                       ? "Each row is marked by its likeliest class."
                       : "Each row is marked by its likeliest class, in the three columns that "
                         "separate the classes best.",
                   true, arena));
    for (size_t a = 0; a < (is_regression ? 1 : shown->column_count); a++)
        for (size_t b = a + 1; b < shown->column_count; b++) {
            const size_t x = is_regression ? b : a, y = is_regression ? a : b;
            add_rows(self, shown->values[x], shown->values[y],
                     tk_panel_add(figure, NULL, (tk_axis_spec){.title = shown->names[x]},
                                  (tk_axis_spec){.title = shown->names[y]}),
                     arena);
        }
    if (shown->column_count != 1)
        return;
    double probabilities[TK_SHOWN_ROWS];
    for (size_t r = 0; r < shown->count; r++)
        probabilities[r] = shown->probabilities[shown->labels[r] * shown->count + r];
    add_rows(self, shown->values[0], probabilities,
             tk_panel_add(figure, NULL, (tk_axis_spec){.title = shown->names[0]},
                          (tk_axis_spec){.title = "probability"}),
             arena);
}

static void add_along_rows(tk_mark mark, const double *y, tk_panel *panel, tk_arena *arena)
{
    tk_point *points = tk_mark_add(arena, panel, mark);
    for (size_t r = 0; points && r < mark.count; r++)
        points[r] = tk_point_of((double)r + 1, y[r], NAN);
}

static void add_states(const tk_structure *self, tk_gallery *gallery)
{
    const tk_shown_rows *shown = self->shown;
    const tk_axis_spec time = {.title = "row", .is_whole = true};
    tk_arena *arena = gallery->arena;
    tk_figure *figure = tk_figure_add(
        gallery, "states", TK_STACKED, "The states along time",
        caption_of(self,
                   shown->column_count > 0
                       ? "The data are marked by the likeliest path. The lowest panel has each "
                         "state's probability, given the whole series."
                       : "Each state's probability, given the whole series.",
                   true, arena));
    for (size_t c = 0; c < shown->column_count; c++) {
        tk_panel *panel = tk_panel_add(figure, NULL, (tk_axis_spec){.is_whole = true},
                                       (tk_axis_spec){.title = shown->names[c]});
        add_along_rows((tk_mark){TK_MARK_TRACE, TK_STYLE_DATA, .count = shown->count},
                       shown->values[c], panel, arena);
        add_rows(self, NULL, shown->values[c], panel, arena);
    }
    tk_panel *panel = tk_panel_add(figure, NULL, time, (tk_axis_spec){.title = "probability"});
    for (size_t j = 0; j < parts_shown(self); j++)
        add_along_rows((tk_mark){shown->count > TK_SHOWN_ROWS / 4 ? TK_MARK_TRACE : TK_MARK_LINE,
                                 (int)j, tk_part_name(self, j, arena), .count = shown->count},
                       shown->probabilities + j * shown->count, panel, arena);
}

/* An axis of the profiles from `first` up to `end`. */
static tk_axis_spec profile_axis(const tk_structure *self, size_t first, size_t end,
                                 tk_arena *arena)
{
    double *places = TK_NEW(arena, double, end - first);
    const char **labels = TK_NEW(arena, const char *, end - first);
    for (size_t p = first; p < end && !arena->failed; p++) {
        places[p - first] = (double)p;
        labels[p - first] =
            self->profiles[p].index ? self->profiles[p].index : self->profiles[p].stem;
    }
    return (tk_axis_spec){.count = end - first, .places = places, .labels = labels};
}

static void add_profile(const tk_model_result *model, size_t first, tk_mark mark, tk_panel *panel,
                        tk_arena *arena)
{
    tk_point *points = tk_mark_add(arena, panel, mark);
    for (size_t p = first; points && p < first + mark.count; p++) {
        const tk_profile_summary *profile = &model->structure->profiles[p];
        const tk_marginal *own = tk_profile_of(model, p, (size_t)mark.style);
        const double centre = isnan(profile->centre) ? 0 : profile->centre;
        const double sd = isnan(profile->sd) ? 1 : profile->sd;
        points[p - first] =
            (tk_point){(double)p, (own->q50.value - centre) / sd, (own->q05.value - centre) / sd,
                       (own->q95.value - centre) / sd};
    }
}

/* A panel for each run of one stem. Slopes have units of their own, so each is alone. */
static void add_profiles(const tk_model_result *model, tk_gallery *gallery)
{
    const tk_structure *self = model->structure;
    tk_arena *arena = gallery->arena;
    tk_figure *figure =
        tk_figure_add(gallery, "profiles", TK_OWN_SCALES, tk_profile_title(self, arena),
                      caption_of(self, "Posterior medians, with 90% intervals.", false, arena));
    for (size_t first = 0, end = 1; first < self->profile_count; first = end++) {
        const tk_profile_summary *own = &self->profiles[first];
        const bool is_scaled = !isnan(own->sd);
        while ((is_scaled || strcmp(own->stem, "chance") == 0) && end < self->profile_count &&
               end < first + MAX_PROFILES && strcmp(self->profiles[end].stem, own->stem) == 0)
            end++;
        const char *title =
            is_scaled ? tk_arena_printf(arena, "%s, in sds from the data's mean", own->stem)
                      : own->stem;
        tk_panel *panel = tk_panel_add(figure, NULL, profile_axis(self, first, end, arena),
                                       (tk_axis_spec){.title = title});
        for (size_t j = 0; j < parts_shown(self); j++)
            add_profile(model, first,
                        (tk_mark){TK_MARK_SERIES, (int)j, tk_part_name(self, j, arena),
                                  .count = end - first},
                        panel, arena);
    }
}

static void add_loadings(const tk_model_result *model, tk_gallery *gallery)
{
    const tk_structure *self = model->structure;
    const size_t count = tk_min_size(self->profile_count, MAX_PROFILES);
    tk_arena *arena = gallery->arena;
    tk_figure *figure =
        tk_figure_add(gallery, "loadings", TK_STACKED_ON_ONE_SCALE, tk_profile_title(self, arena),
                      count < self->profile_count
                          ? "Posterior medians, with 90% intervals, for the first 40 columns."
                          : "Posterior medians, with 90% intervals.");
    for (size_t h = 0; h < self->count; h++) {
        tk_panel *panel = tk_panel_add(figure, NULL, profile_axis(self, 0, count, arena),
                                       (tk_axis_spec){.title = tk_part_name(self, h, arena)});
        tk_rule_add(arena, panel, TK_MARK_HORIZONTAL, 0, NULL);
        add_profile(model, 0, (tk_mark){TK_MARK_POINTS, (int)h, .count = count}, panel, arena);
    }
}

void tk_structure_figures(const tk_model_result *model, tk_gallery *gallery)
{
    const tk_structure *self = model->structure;
    if (self && self->shown && self->is_series)
        add_states(self, gallery);
    else if (self && self->shown)
        add_clusters(self, gallery);
    if (self && !self->classes)
        add_loadings(model, gallery);
    else if (self && self->profile_count > 1)
        add_profiles(model, gallery);
}
