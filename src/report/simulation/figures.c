/* A simulation's curves over n or over the models, and its page. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "report/figure/model_axis.h"
#include "report/page/page.h"
#include "report/simulation/simulation.h"

enum { MAX_PANELS = 9 };

#define BOUND "theory's upper bound"
#define LEFT_OUT "Only the first nine panels are drawn; the JSON has the rest."

/* Curves run along n, with a panel for each model; or along the models, with a panel for each n. */
typedef struct layout {
    const tokui_simulation *result;
    tk_labels labels;
    tk_gallery *gallery;
    bool along_n;
    tk_axis_spec x;
    size_t panels;
    bool is_cut;
} layout;

typedef struct curve {
    const char *label;
    tk_measure measure;
    int style;
} curve;

/* What the theory predicts, on the scale of the curve that has the measure. */
typedef struct theory_curve {
    const char *label;
    tk_measure measure;
} theory_curve;

typedef struct figure_spec {
    const char *names[2]; /* the second for several models against their best parameters */
    const char *title, *unit;
    curve curves[5];
    theory_curve theories[3];
    tk_caption_part remarks[6];
} figure_spec;

static const figure_spec ERRORS = {
    {"errors", "errors-at-best"},
    "Loss per observation",
    "nats",
    {{"generalisation G", TK_G_ERROR, 0},
     {"cross-validation C", TK_C_ERROR, 1},
     {"WAIC W", TK_W_ERROR, 2},
     {"training T", TK_T_ERROR, 3}},
    {{"theory for G, C and W", TK_G_ERROR}, {"theory for T", TK_T_ERROR}},
    {{0}}};

static const figure_spec EVIDENCE = {
    {"evidence", "evidence-at-best"},
    "Evidence",
    "nats",
    {{"free energy", TK_F_EXCESS, 0},
     {"WBIC", TK_WBIC_EXCESS, 1},
     {"BIC", TK_BIC_EXCESS, 2},
     {"sBIC", TK_SBIC_EXCESS, 3}},
    {{"theory", TK_F_EXCESS}},
    {{"theory", "The theory is λ log n - (m - 1) log log n. It holds up to a constant, which "
                "differs from model to model and is not added here."}}};

static const figure_spec LAMBDA = {
    {"lambda"},
    "The learning coefficient λ",
    NULL,
    {{"from G + C", TK_LAMBDA_OF_ERRORS, 0}, {"at WBIC's β", TK_LAMBDA_OF_VARIANCE, 1}},
    {{"theory", TK_LAMBDA_OF_ERRORS}},
    {{"at WBIC's β", "β² times the variance of the loss at WBIC's β tends to λ."}}};

static const figure_spec NU = {
    {"nu"},
    "The singular fluctuation ν",
    NULL,
    {{"from the variance V", TK_NU, 0}},
    {{"theory", TK_NU}},
    {{"from the variance V", "ν is measured as half of β n times the functional variance."},
     {"theory", "For a regular model it tends to tr(IJ⁻¹) / 2, which is d / 2 if the model "
                "contains the truth."}}};

static bool has_mark(const tk_figure *figure, const char *label)
{
    for (const tk_panel *panel = figure->panels; panel < figure->panels + figure->count; panel++)
        for (const tk_mark *mark = panel->marks; mark < panel->marks + panel->count; mark++)
            if (mark->label && strcmp(mark->label, label) == 0)
                return true;
    return false;
}

void tk_caption_from(tk_figure *figure, const tk_caption_part *remarks, tk_arena *arena)
{
    if (!figure || !tk_figure_prune(figure))
        return;
    for (const tk_caption_part *own = remarks; own->sentence && figure->caption; own++)
        if (*own->sentence && (!own->label || has_mark(figure, own->label)))
            figure->caption = tk_arena_printf(arena, "%s%s%s", figure->caption,
                                              *figure->caption ? " " : "", own->sentence);
}

static const tk_row *row_at(const layout *self, size_t panel, size_t place)
{
    return self->along_n ? tk_row_of(self->result, panel, place)
                         : tk_row_of(self->result, place, panel);
}

static const char *panel_title(const layout *self, size_t panel)
{
    if (!self->along_n)
        return tk_arena_printf(self->gallery->arena, "n = %zu", self->result->sizes[panel]);
    return self->panels > 1 ? self->labels.of[panel] : NULL;
}

static double predict(const tokui_simulation *result, const tk_row *row, tk_measure measure,
                      double n)
{
    switch (measure) {
    case TK_G_ERROR:
        return tk_theory_g_cumulant(result, row, 1) / n;
    case TK_T_ERROR:
        return tk_theory_t_cumulant(result, row, 1) / n;
    case TK_F_EXCESS:
        return tk_theory_free_energy(&row->theory, n);
    case TK_NU:
        return row->theory.nu.value;
    default:
        return row->theory.lambda;
    }
}

/* The exact value, or the bound; NaN for the other. Against the truth, the losses of a model that
 * misses it have neither. */
static double theory_at(const layout *self, const theory_curve *shown, bool against_best,
                        bool of_bounds, size_t index, size_t place)
{
    const tk_row *row = row_at(self, index, place);
    const double n = (double)self->result->sizes[self->along_n ? place : index];
    const bool is_bound = !row->theory.exact && shown->measure != TK_NU;
    const bool is_apart =
        shown->measure < (tk_measure)TK_LOSSES && !tk_has_theory(row, against_best);
    return is_bound == of_bounds && !is_apart ? predict(self->result, row, shown->measure, n) : NAN;
}

/* A line needs neighbours, and named models have no order for it to follow: each gets a dash. */
static void add_theory(const layout *self, const theory_curve *shown, bool against_best,
                       bool of_bounds, size_t index, tk_panel *panel)
{
    static const double HALF_LEVEL = 0.3;
    const size_t count = self->x.count, each = self->x.labels ? 3 : 1;
    const int style = of_bounds ? TK_STYLE_DATA : shown->measure == TK_T_ERROR ? 6 : TK_STYLE_GUIDE;
    tk_point *points = tk_mark_add(
        self->gallery->arena, panel,
        (tk_mark){TK_MARK_LINE, style, of_bounds ? BOUND : shown->label, .count = count * each});
    bool is_joined = each > 1;
    for (size_t i = 0; points && i < count; i++) {
        const double x = self->x.places[i];
        const double y = theory_at(self, shown, against_best, of_bounds, index, i);
        if (isnan(y))
            continue;
        points[i * each] = tk_point_of(each > 1 ? x - HALF_LEVEL : x, y, NAN);
        if (each > 1)
            points[i * each + 1] = tk_point_of(x + HALF_LEVEL, y, NAN);
        is_joined |= i > 0 && !isnan(points[i - 1].y);
    }
    if (points && !is_joined)
        panel->marks[panel->count - 1].kind = count == 1 ? TK_MARK_HORIZONTAL : TK_MARK_POINTS;
}

static void add_curves(const layout *self, const figure_spec *shown, bool against_best,
                       tk_figure *figure)
{
    for (size_t index = 0; index < self->panels; index++) {
        tk_panel *panel = tk_panel_add(figure, panel_title(self, index), self->x,
                                       (tk_axis_spec){.title = shown->unit});
        bool has_data = false;
        for (const curve *own = shown->curves; own->label; own++) {
            tk_point *points =
                tk_mark_add(self->gallery->arena, panel,
                            (tk_mark){self->x.labels ? TK_MARK_GROUP : TK_MARK_SERIES, own->style,
                                      own->label, .count = self->x.count});
            for (size_t i = 0; points && i < self->x.count; i++) {
                const tk_row *row = row_at(self, index, i);
                const bool is_own = against_best && tk_shares_baseline(self->result) &&
                                    own->measure < (tk_measure)TK_LOSSES;
                const tk_mean mean = (is_own ? row->against_best : row->of)[own->measure];
                points[i] = tk_point_of(self->x.places[i], mean.value, mean.se);
                has_data |= !isnan(mean.value);
            }
        }
        for (const theory_curve *own = shown->theories; own->label && has_data; own++)
            add_theory(self, own, against_best, false, index, panel);
        if (has_data && shown != &NU)
            add_theory(self, shown->theories, against_best, true, index, panel);
    }
}

static void add_remarks(const layout *self, const figure_spec *shown, bool against_best,
                        tk_figure *figure)
{
    const tokui_simulation *result = self->result;
    const bool is_loss = shown->unit != NULL, is_plain = result->beta == 1;
    const bool leaves_out = is_loss && !against_best && tk_any_misses(result, SIZE_MAX);
    bool measures_nu = false;
    for (size_t r = 0; r < result->candidates->model_count * result->size_count; r++)
        measures_nu |= result->rows[r].theory.exact && isnan(result->rows[r].theory.nu.value);
    const tk_caption_part first[] = {
        {"theory for G, C and W",
         is_plain ? "G, C and W tend to λ / n." : "G, C and W tend to ((λ - ν) / β + ν) / n."},
        {"theory for T",
         is_plain ? "T tends to (λ - 2ν) / n." : "T tends to ((λ - ν) / β - ν) / n."},
        {"theory for T", measures_nu ? "Where the theory has no ν, that is the measured one." : ""},
        {"from G + C", is_plain ? "n (G + C) / 2 tends to λ in every data set."
                                : "β n (G + C) / 2 + (1 - β) ν tends to λ in every data set."},
        {0}};
    const tk_caption_part last[] = {
        {"theory", shown == &NU && tk_any_misses(result, SIZE_MAX)
                       ? "Outside the truth that is itself an estimate, made afresh as n grows."
                       : ""},
        {BOUND, "The bound is where only an upper bound on λ is known."},
        {shown->theories->label,
         leaves_out ? "The theory is drawn only for the models that contain the truth." : ""},
        {NULL, result->has_fixed_inputs && shown != &EVIDENCE
                   ? "The inputs are fixed, so the limits hold only as every row's leverage falls."
                   : ""},
        {NULL, result->repeats > 1 ? TK_BARS_NOTE : ""},
        {NULL, self->is_cut ? LEFT_OUT : ""},
        {0}};
    tk_caption_from(figure, first, self->gallery->arena);
    tk_caption_from(figure, shown->remarks, self->gallery->arena);
    tk_caption_from(figure, last, self->gallery->arena);
}

static void add_figure(const layout *self, const figure_spec *shown, bool against_best)
{
    tk_arena *arena = self->gallery->arena;
    const bool is_second = shown->unit && against_best && tk_shares_baseline(self->result);
    const char *title = shown->unit ? tk_arena_printf(arena, "%s, less %s", shown->title,
                                                      tk_baseline_words(self->result, against_best))
                                    : shown->title;
    tk_figure *figure =
        tk_figure_add(self->gallery, shown->names[is_second], TK_ONE_SCALE, title, "");
    add_curves(self, shown, against_best, figure);
    add_remarks(self, shown, against_best, figure);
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
        "G is the error on new data, which only a simulation knows. " TK_BARS_NOTE);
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
    tk_caption_from(figure, (tk_caption_part[]){{NULL, self->is_cut ? LEFT_OUT : ""}, {0}},
                    self->gallery->arena);
}

/* Where the inputs are fixed, C and W part ways. */
static void add_biases(const layout *self)
{
    static const char *const LABELS[] = {"cross-validation, n (C - G)", "WAIC, n (W - G)"};
    tk_arena *arena = self->gallery->arena;
    tk_figure *figure = tk_figure_add(
        self->gallery, "bias", TK_ONE_SCALE, "By how much C and W exceed the generalisation error",
        "G is the error on new responses at the same inputs. Leaving out a row also leaves out its "
        "input, so C is too high where a row has much leverage.");
    for (size_t index = 0; index < self->panels; index++) {
        tk_panel *panel = tk_panel_add(figure, panel_title(self, index), self->x,
                                       (tk_axis_spec){.title = "nats"});
        for (int c = 0; c < 2; c++) {
            tk_point *points =
                tk_mark_add(arena, panel,
                            (tk_mark){self->x.labels ? TK_MARK_GROUP : TK_MARK_SERIES, 1 + c,
                                      LABELS[c], .count = self->x.count});
            for (size_t i = 0; points && i < self->x.count; i++) {
                const tk_row *row = row_at(self, index, i);
                const tk_mean bias = c == 0 ? row->cv_bias : row->waic_bias;
                const double n = (double)self->result->sizes[self->along_n ? i : index];
                points[i] = tk_point_of(self->x.places[i], n * bias.value, n * bias.se);
            }
        }
        tk_rule_add(arena, panel, TK_MARK_HORIZONTAL, 0, "no bias");
    }
    const tk_caption_part last[] = {{NULL, self->result->repeats > 1 ? TK_BARS_NOTE : ""},
                                    {NULL, self->is_cut ? LEFT_OUT : ""},
                                    {0}};
    tk_caption_from(figure, last, arena);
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
    self.panels = tk_min_size(self.along_n ? models : sizes, MAX_PANELS);
    self.is_cut = self.panels < (self.along_n ? models : sizes);
    if (gallery->arena->failed)
        return;
    if (result->has_fixed_inputs)
        add_biases(&self);
    for (int of_evidence = 0; of_evidence < 2; of_evidence++) {
        if (models > 1)
            add_figure(&self, of_evidence ? &EVIDENCE : &ERRORS, false);
        if (models == 1 || tk_any_misses(result, SIZE_MAX))
            add_figure(&self, of_evidence ? &EVIDENCE : &ERRORS, true);
    }
    add_figure(&self, &LAMBDA, true);
    add_figure(&self, &NU, true);
    if (models > 1)
        add_picks(&self);
    tk_add_posterior_figures(result, &self.labels, gallery);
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
