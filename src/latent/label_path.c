/* The path over a mixture's labels z. An anchor is a product of chances r_i(z_i), one for each row,
 * and the target p(y, z) = M(sums of z) is in closed form. Rows depend on each other only through
 * the parameters, so the divergence between the two, and with it the path's length, does not grow
 * with the rows. It is 0 where the clusters are apart. */
#include <string.h>

#include "base/special.h"
#include "latent/collapsed.h"
#include "latent/path.h"

/* No chance r is below this over n k, so that an anchor does not shut out a labelling near it. */
static const double STRAY_ROWS = 0.3;

/* A sweep visits a row with so many times the chance that anchors put it in its lesser classes, but
 * not less often than the second. */
static const double VISITS_PER_UNCERTAINTY = 20, MIN_VISIT_CHANCE = 0.25;

/* The reallocations in a move: at t = 1, and below it. */
static const double TOP_REALLOCATIONS = 1, LOWER_REALLOCATIONS = 0.1;

typedef struct label_path {
    tk_anchored_path base;
    tk_arena *arena;
    size_t k, width;   /* the second is k for each anchor */
    double *r, *log_r; /* a run of that width for each row */
    double *visits;
} label_path;

typedef struct work {
    tk_collapsed collapsed;
    tk_classes_work *of_model;
    tk_anchored_state *proposal;
    tk_fit_to_anchors fit;
    size_t turns[TK_MAX_COMPONENTS];
} work;

/* After its sums, a state holds for each class the sum of its rows' runs of log r; and then the
 * labels. */
static double *totals_of(const label_path *self, const tk_anchored_state *state)
{
    return (double *)state->sums + self->base.model->components->size;
}

static tk_label *labels_of(const label_path *self, const tk_anchored_state *state)
{
    return (tk_label *)(totals_of(self, state) + self->k * self->k * TK_MAX_ANCHORS);
}

bool tk_is_collapsible(const tk_classes *model)
{
    bool is_so = !model->base.is_series && !model->rows.is_incomplete;
    for (size_t e = 0; e < model->components->emission_count; e++)
        is_so &= model->components->emissions[e]->predictive_size > 0;
    return is_so;
}

static void *work_new(const tk_anchored_path *path, tk_arena *arena)
{
    const tk_model *model = &path->model->base;
    const size_t k = model->class_count;
    work *own = TK_NEW(arena, work, 1);
    if (own)
        *own = (work){tk_collapsed_new(path->model, arena), model->type->work_new(model, arena),
                      tk_arena_alloc(arena, 1, path->state_size),
                      .fit = {k, .scores = TK_NEW(arena, double, TK_MAX_ANCHORS *k *k)}};
    return own;
}

static tokui_status prepare(tk_anchored_path *path, void *scratch, tokui_error *err)
{
    label_path *self = (label_path *)path;
    const size_t n = path->model->base.n, k = self->k, width = k * path->anchors->count;
    const double least = STRAY_ROWS / (double)(n * k);
    tk_arena_release(self->arena, self->r);
    double *chances = TK_NEW(self->arena, double, k *tk_padded(n));
    if (!(self->r = TK_NEW(self->arena, double, 2 * n * width)) || !chances)
        return tk_no_memory(err);
    self->log_r = self->r + n * width;
    self->width = width;
    memset(self->visits, 0, n * sizeof *self->visits);
    for (size_t m = 0; m < path->anchors->count; m++) {
        const tk_anchor *anchor = &path->anchors->items[m];
        path->model->classify(path->model, ((work *)scratch)->of_model, anchor->theta, chances);
        for (size_t i = 0; i < n; i++) {
            double top = 0;
            for (size_t j = 0, at = i * width + m * k; j < k; j++, at++) {
                self->r[at] = (chances[j * tk_padded(n) + i] + least) / (1 + (double)k * least);
                self->log_r[at] = log(self->r[at]);
                top = fmax(top, self->r[at]);
            }
            self->visits[i] =
                fmax(self->visits[i], fmax(VISITS_PER_UNCERTAINTY * (1 - top), MIN_VISIT_CHANCE));
        }
    }
    tk_arena_release(self->arena, chances);
    return TOKUI_OK;
}

static void add_up_totals(const label_path *self, tk_anchored_state *state)
{
    const tk_label *labels = labels_of(self, state);
    double *totals = memset(totals_of(self, state), 0, self->k * self->width * sizeof *totals);
    for (size_t i = 0; i < self->base.model->base.n; i++)
        tk_add_scaled(totals + labels[i] * self->width, 1, self->log_r + i * self->width,
                      self->width);
}

/* The state's classes choose among an anchor's: the largest first, and among equals the one whose
 * first row comes first. */
static void fit_to_anchors(const label_path *self, work *own, const tk_anchored_state *state)
{
    const tk_anchors *anchors = self->base.anchors;
    const size_t k = self->k, n = self->base.model->base.n, width = anchors->components->width;
    const tk_label *labels = labels_of(self, state);
    const double *totals = totals_of(self, state);
    double keys[TK_MAX_COMPONENTS];
    size_t partners[TK_MAX_COMPONENTS];
    for (size_t j = 0; j < k; j++) {
        const tk_label *first = state->sums[j * width] > 0 ? memchr(labels, (int)j, n) : labels;
        keys[j] = (double)(first - labels) / (double)n - state->sums[j * width];
    }
    for (size_t j = 0; j < k; j++)
        own->turns[tk_place_among(keys, 1, k, j)] = j;
    own->fit.count = anchors->count;
    for (size_t m = 0; m < anchors->count; m++) {
        for (size_t j = 0; j < k; j++)
            memcpy(own->fit.scores + (m * k + j) * k, totals + j * self->width + m * k,
                   k * sizeof *totals);
        own->fit.turns[m] = own->turns;
        own->fit.log_chances[m] =
            anchors->items[m].log_weight + tk_pair_greedily(&own->fit, m, partners);
    }
}

static void set_log_lik(const label_path *self, const work *own, tk_anchored_state *state)
{
    const tk_classes *model = self->base.model;
    state->log_lik =
        model->rows.total_base +
        tk_components_log_marginal(model->components, state->sums, own->collapsed.scratch);
}

static void set_log_ratio(const label_path *self, work *own, tk_anchored_state *state)
{
    const tk_anchors *anchors = self->base.anchors;
    fit_to_anchors(self, own, state);
    state->log_chance = tk_log_chance_of_labels(&own->fit, state->anchor);
    state->log_ratio = state->log_lik + anchors->log_labellings + state->log_chance -
                       anchors->items[state->anchor].log_weight;
    for (size_t j = 0; j < self->k; j++)
        state->log_ratio -= totals_of(self, state)[j * self->width + state->anchor * self->k + j];
}

static void draw(const tk_anchored_path *path, void *scratch, tk_random *random,
                 tk_anchored_state *state)
{
    const label_path *self = (const label_path *)path;
    work *own = scratch;
    state->anchor = tk_anchors_draw(path->anchors, random);
    tk_collapsed_draw(&own->collapsed, self->r + state->anchor * self->k, self->width, 1, random,
                      labels_of(self, state));
    memcpy(state->sums, own->collapsed.sums, path->model->components->size * sizeof *state->sums);
    add_up_totals(self, state);
    set_log_lik(self, own, state);
    set_log_ratio(self, own, state);
}

/* The state's totals must be up to date. */
static void draw_labelling(const label_path *self, work *own, tk_random *random,
                           tk_anchored_state *state)
{
    const size_t width = self->base.model->components->width;
    size_t partners[TK_MAX_COMPONENTS];
    bool differs = false;
    fit_to_anchors(self, own, state);
    state->anchor = tk_draw_labels(&own->fit, random, partners, &differs);
    if (differs) {
        const tk_anchored_state *old = memcpy(own->proposal, state, self->base.state_size);
        tk_label *labels = labels_of(self, state);
        for (size_t j = 0; j < self->k; j++) {
            memcpy(state->sums + partners[j] * width, old->sums + j * width,
                   width * sizeof(double));
            memcpy(totals_of(self, state) + partners[j] * self->width,
                   totals_of(self, old) + j * self->width, self->width * sizeof(double));
        }
        for (size_t i = 0; i < self->base.model->base.n; i++)
            labels[i] = (tk_label)partners[labels[i]];
    }
    set_log_ratio(self, own, state);
}

static void relabel(const tk_anchored_path *path, void *own, tk_random *random,
                    tk_anchored_state *state)
{
    add_up_totals((const label_path *)path, state);
    draw_labelling((const label_path *)path, own, random, state);
}

/* The collapsed moves leave out the factor c^t, so a Metropolis test puts it back. At t = 1 they
 * are free, and the labels are drawn anew. */
static size_t move(const tk_anchored_path *path, void *scratch, double t,
                   tk_anchored_tuning *tuning, tk_random *random, tk_anchored_state *state)
{
    (void)tuning;
    const label_path *self = (const label_path *)path;
    work *own = scratch;
    tk_collapsed *collapsed = &own->collapsed;
    tk_anchored_state *next = memcpy(own->proposal, state, path->state_size);
    const tk_label *before = labels_of(self, state), *after = labels_of(self, next);
    const size_t reallocations =
        (size_t)((t == 1 ? TOP_REALLOCATIONS : LOWER_REALLOCATIONS) + tk_random_uniform(random));
    if (self->k == 1)
        return 0;
    collapsed->t = t;
    collapsed->log_r = self->log_r + state->anchor * self->k;
    collapsed->stride = self->width;
    collapsed->visits = self->visits;
    tk_collapsed_move(collapsed, state->sums, reallocations, random, labels_of(self, next));
    memcpy(next->sums, collapsed->sums, path->model->components->size * sizeof *next->sums);
    for (size_t i = 0; i < path->model->base.n; i++)
        if (before[i] != after[i]) {
            const double *log_r = self->log_r + i * self->width;
            tk_add_scaled(totals_of(self, next) + before[i] * self->width, -1, log_r, self->width);
            tk_add_scaled(totals_of(self, next) + after[i] * self->width, 1, log_r, self->width);
        }
    set_log_lik(self, own, next);
    if (t < 1)
        set_log_ratio(self, own, next);
    if (isfinite(next->log_lik) &&
        (t == 1 || log(tk_random_uniform(random)) < t * (next->log_chance - state->log_chance)))
        memcpy(state, next, path->state_size);
    if (t == 1)
        draw_labelling(self, own, random, state);
    return 1 + reallocations;
}

static void parameters(const tk_anchored_path *path, void *scratch, const tk_anchored_state *state,
                       tk_random *random, double *w, tk_density *density)
{
    const work *own = scratch;
    tk_components_draw(path->model->components, state->sums, own->collapsed.scratch, random, w);
    tk_classes_evaluate(&path->model->base, own->of_model, w, (tk_powers){1, 1}, density, NULL);
}

tk_anchored_path *tk_label_path_new(const tk_classes *model, tk_arena *arena)
{
    static const tk_anchored_path_type TYPE = {work_new, prepare, draw, move, relabel, parameters};
    const size_t k = model->components->k, n = model->base.n;
    const size_t size = sizeof(tk_anchored_state) + n +
                        (model->components->size + k * k * TK_MAX_ANCHORS) * sizeof(double);
    label_path *self = TK_NEW(arena, label_path, 1);
    if (self)
        *self = (label_path){
            {&TYPE, "collapsed", model, 1, tk_anchors_new(model->components, arena), size},
            arena,
            k,
            .visits = TK_NEW(arena, double, n)};
    return arena->failed ? NULL : &self->base;
}
