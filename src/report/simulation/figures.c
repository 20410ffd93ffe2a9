/* A simulation's figures, and its page. */
#include <math.h>

#include "base/special.h"
#include "report/figure/model_axis.h"
#include "report/page/page.h"
#include "report/simulation/simulation.h"

enum { MOST_PANELS = 9, MOST_DOTS = 2000 };

#define BARS "Bars reach two standard errors over the data sets."

/* Curves run along n, with a panel for each model; or along the models, with a panel for each n. */
typedef struct layout {
    const tokui_simulation *result;
    tk_labels labels;
    tk_gallery *gallery;
    bool along_n;
    tk_axis_spec x;
    size_t panels;
} layout;

typedef struct curve {
    const char *label;
    tk_measure measure;
    int style;
} curve;

typedef struct subject {
    const char *name, *title, *caption, *unit, *theory;
    double (*predict)(const tk_theory *theory, double n);
    curve curves[5];
} subject;

static double lambda_over_n(const tk_theory *theory, double n)
{
    return theory->lambda / n;
}

static double lambda_itself(const tk_theory *theory, double n)
{
    (void)n;
    return theory->lambda;
}

static const subject SUBJECTS[] = {
    {"errors",
     "Loss per observation, less the truth's",
     "For a model that contains the truth, G, C and W tend to λ / n, and T to (λ - 2ν) / n. " BARS,
     "nats",
     "theory, λ / n",
     lambda_over_n,
     {{"generalisation G", TK_G_ERROR, 0},
      {"cross-validation C", TK_C_ERROR, 1},
      {"WAIC W", TK_W_ERROR, 2},
      {"training T", TK_T_ERROR, 3}}},
    {"evidence",
     "Free energy and its estimates, less the truth's loss",
     "The theory is λ log n - (m - 1) log log n up to a constant. Along n, it is shifted to meet "
     "the free energy at the largest n. " BARS,
     "nats",
     "theory",
     tk_theory_free_energy,
     {{"free energy", TK_F_EXCESS, 0},
      {"WBIC", TK_WBIC_EXCESS, 1},
      {"BIC", TK_BIC_EXCESS, 2},
      {"sBIC", TK_SBIC_EXCESS, 3}}},
    {"lambda",
     "The learning coefficient λ",
     "n (G + C) / 2 tends to λ in every data set, and so does β² times the variance of the loss at "
     "WBIC's β. " BARS,
     NULL,
     "theory",
     lambda_itself,
     {{"from G + C", TK_LAMBDA_OF_ERRORS, 0}, {"at WBIC's β", TK_LAMBDA_OF_VARIANCE, 1}}}};

static size_t model_at(const layout *self, size_t panel, size_t place)
{
    return self->along_n ? panel : place;
}

static size_t size_at(const layout *self, size_t panel, size_t place)
{
    return self->along_n ? place : panel;
}

static const tk_row *row_at(const layout *self, size_t panel, size_t place)
{
    return tk_row_of(self->result, model_at(self, panel, place), size_at(self, panel, place));
}

static const char *panel_title(const layout *self, size_t panel)
{
    if (!self->along_n)
        return tk_arena_printf(self->gallery->arena, "n = %zu", self->result->sizes[panel]);
    return self->panels > 1 ? self->labels.of[panel] : NULL;
}

static void add_theory(const layout *self, const subject *shown, size_t index, tk_panel *panel)
{
    const size_t count = self->x.count;
    bool is_bound = false;
    tk_point *points = tk_mark_add(self->gallery->arena, panel,
                                   (tk_mark){TK_MARK_LINE, TK_STYLE_GUIDE, .count = count});
    for (size_t i = 0; points && i < count; i++) {
        const tk_theory *theory = &self->result->theory[model_at(self, index, i)];
        const double n = (double)self->result->sizes[size_at(self, index, i)];
        points[i] = tk_point_of(self->x.places[i], shown->predict(theory, n), NAN);
        is_bound |= !theory->exact && !isnan(theory->lambda);
    }
    if (!points)
        return;
    const double shift =
        row_at(self, index, count - 1)->of[TK_F_EXCESS].value - points[count - 1].y;
    for (size_t i = 0;
         self->along_n && shown->predict == tk_theory_free_energy && !isnan(shift) && i < count;
         i++)
        points[i].y += shift;
    tk_mark *mark = &panel->marks[panel->count - 1];
    mark->label = is_bound ? "theory's upper bound" : shown->theory;
    mark->style = is_bound ? TK_STYLE_DATA : TK_STYLE_GUIDE;
    mark->kind = count == 1 ? TK_MARK_LEVEL : TK_MARK_LINE;
}

static void add_subject(const layout *self, const subject *shown)
{
    tk_figure *figure =
        tk_figure_add(self->gallery, shown->name, TK_ONE_SCALE, shown->title, shown->caption);
    for (size_t index = 0; index < self->panels; index++) {
        tk_panel *panel = tk_panel_add(figure, panel_title(self, index), self->x,
                                       (tk_axis_spec){.title = shown->unit});
        for (const curve *own = shown->curves; own->label; own++) {
            tk_point *points =
                tk_mark_add(self->gallery->arena, panel,
                            (tk_mark){self->x.labels ? TK_MARK_GROUP : TK_MARK_SERIES, own->style,
                                      own->label, .count = self->x.count});
            for (size_t i = 0; points && i < self->x.count; i++) {
                const tk_mean mean = row_at(self, index, i)->of[own->measure];
                points[i] = tk_point_of(self->x.places[i], mean.value, mean.se);
            }
        }
        add_theory(self, shown, index, panel);
    }
}

static tk_point share_at(double x, tk_mean share)
{
    return (tk_point){x, 100 * share.value, 100 * fmax(0, share.value - 2 * share.se),
                      100 * fmin(1, share.value + 2 * share.se)};
}

/* Along n, a panel for each criterion and a curve for each model; otherwise a curve a criterion. */
static void add_picks(const layout *self)
{
    static const curve CRITERIA[] = {
        {"cross-validation", TK_C_ERROR, 1}, {"free energy", TK_F_EXCESS, 4},
        {"WBIC", TK_WBIC_EXCESS, 5},         {"sBIC", TK_SBIC_EXCESS, 3},
        {"BIC", TK_BIC_EXCESS, 2},           {"G, the ideal", TK_G_ERROR, 0}};
    const size_t criteria = sizeof CRITERIA / sizeof *CRITERIA;
    tk_figure *figure = tk_figure_add(
        self->gallery, "picks", TK_ONE_SCALE, "How often each criterion picks each model",
        "G is the error on new data, which only a simulation knows. " BARS);
    for (size_t p = 0; p < (self->along_n ? criteria : self->panels); p++) {
        tk_panel *panel =
            tk_panel_add(figure, self->along_n ? CRITERIA[p].label : panel_title(self, p), self->x,
                         (tk_axis_spec){.title = "% of the data sets"});
        for (size_t c = 0; c < (self->along_n ? self->panels : criteria); c++) {
            const curve own = self->along_n
                                  ? (curve){self->labels.of[c], CRITERIA[p].measure, (int)c}
                                  : CRITERIA[c];
            tk_point *points =
                tk_mark_add(self->gallery->arena, panel,
                            (tk_mark){self->x.labels ? TK_MARK_GROUP : TK_MARK_SERIES, own.style,
                                      own.label, .count = self->x.count});
            for (size_t i = 0; points && i < self->x.count; i++)
                points[i] = share_at(self->x.places[i],
                                     row_at(self, self->along_n ? c : p, i)->picked[own.measure]);
        }
    }
}

/* Of the largest n, and the model that generalises best there. */
static void add_scatter(const layout *self)
{
    const tokui_simulation *result = self->result;
    const size_t size = result->size_count - 1, count = tk_min_size(result->repeats, MOST_DOTS);
    tk_arena *arena = self->gallery->arena;
    size_t best = 0;
    for (size_t m = 0; m < result->candidates->model_count; m++)
        if (isnan(tk_row_of(result, best, size)->of[TK_G_ERROR].value) ||
            tk_row_of(result, m, size)->of[TK_G_ERROR].value <
                tk_row_of(result, best, size)->of[TK_G_ERROR].value)
            best = m;
    tk_figure *figure = tk_figure_add(
        self->gallery, "g-against-c", TK_OWN_SCALES, "Generalisation against cross-validation",
        "Each dot is a data set. The two errors have the same mean but are opposed: data that "
        "flatter cross-validation generalise badly.");
    const bool several = result->candidates->model_count > 1;
    tk_panel *panel =
        tk_panel_add(figure,
                     tk_arena_printf(arena, "n = %zu%s%s", result->sizes[size], several ? ", " : "",
                                     several ? self->labels.of[best] : ""),
                     (tk_axis_spec){.title = "cross-validation error C"},
                     (tk_axis_spec){.title = "generalisation error G"});
    tk_point *dots =
        tk_mark_add(arena, panel, (tk_mark){TK_MARK_DOTS, 0, "one data set", .count = count});
    tk_point *line =
        tk_mark_add(arena, panel,
                    (tk_mark){TK_MARK_LINE, TK_STYLE_GUIDE, "theory, G + C = 2λ / n", .count = 2});
    const tk_theory *theory = &result->theory[best];
    const double sum = theory->exact ? 2 * theory->lambda / (double)result->sizes[size] : NAN;
    for (size_t r = 0; dots && line && r < count; r++) {
        const double *of = tk_outcomes_of(result, size * result->repeats + r)[best].of;
        dots[r] = tk_point_of(of[TK_C_ERROR], of[TK_G_ERROR], NAN);
        const double ends[] = {fmin(line[0].x, dots[r].x), fmax(line[1].x, dots[r].x)};
        for (size_t e = 0; e < 2; e++)
            line[e] = tk_point_of(ends[e], sum - ends[e], NAN);
    }
}

static void add_figures(const tokui_simulation *result, tk_gallery *gallery)
{
    const size_t models = result->candidates->model_count, sizes = result->size_count;
    layout self = {result, tk_brief_labels(result->candidates, gallery->arena), gallery,
                   .along_n = models == 1 || (sizes > 2 && models <= TK_STYLES)};
    double *places = TK_NEW(gallery->arena, double, sizes);
    for (size_t s = 0; places && s < sizes; s++)
        places[s] = (double)result->sizes[s];
    self.x = self.along_n ? (tk_axis_spec){"n", .is_log = true, .count = sizes, .places = places}
                          : tk_model_axis(&self.labels, models, gallery->arena);
    self.panels = tk_min_size(self.along_n ? models : sizes, MOST_PANELS);
    if (gallery->arena->failed)
        return;
    for (size_t s = 0; s < sizeof SUBJECTS / sizeof *SUBJECTS; s++)
        add_subject(&self, &SUBJECTS[s]);
    if (models > 1)
        add_picks(&self);
    add_scatter(&self);
}

tokui_status tokui_simulation_report(const tokui_simulation *result, const char *command,
                                     tokui_report **report, tokui_error *err)
{
    if (!result || !report)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_arena arena = {0};
    tk_page page = {
        "Simulation", command, result->candidates, {.arena = &arena}, {.arena = &arena}};
    tk_document_simulation(result, &page.document);
    add_figures(result, &page.gallery);
    return tk_page_finish(&page, report, err);
}
