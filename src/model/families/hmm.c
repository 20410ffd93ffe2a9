/* hmm(y, states=): the labels are the states of a Markov chain (Zucchini and MacDonald 2009). After
 * the classes' runs, theta holds the logs of the transitions by rows, and with initial=free those
 * of the first state's chances. A gradient is O(n k (k + width)). */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/families/classes.h"
#include "model/families/components/choice.h"
#include "model/families/markov.h"
#include "model/families/sequences.h"
#include "simd/elementwise.h"

extern const tk_family tk_hmm_family;

enum { FIRST_MARGIN = 64, MARGIN_GROWTH = 4, EMISSION_BLOCK = 128 };

/* Rough nanoseconds of the two recursions, for each time and pair of states. */
static const double RECURSION_COST = 1;

typedef enum initial { STATIONARY, UNIFORM, FREE } initial;

/* Its rows are in time's order. */
typedef struct hmm {
    tk_classes classes;
    size_t k;
    initial initial;
    const tk_elementwise_kernels *kernels;
    const char *sequence_column; /* or NULL */
    tk_sequences sequences;

    /* Where these rows come after a fitted model's: that, and the series that each goes on from. */
    const struct hmm *history;
    const size_t *continues;
} hmm;

typedef struct work {
    tk_classes_work base;
    tk_markov chain;
    double *log_unit;  /* of each time's emissions */
    double *predicted; /* the chances of each time's states, given the earlier emissions */
    struct work *history;
} work;

static work *work_alone(const hmm *self, tk_arena *arena)
{
    const size_t k = self->k, stride = tk_padded(self->classes.base.n);
    work *at = TK_NEW(arena, work, 1);
    if (!at)
        return NULL;
    at->base = tk_classes_work_new(&self->classes, arena);
    at->chain = (tk_markov){.k = k, .emission = TK_NEW(arena, double, k *stride), .stride = stride};
    at->log_unit = TK_NEW(arena, double, stride);
    at->predicted = TK_NEW(arena, double, k *stride);
    return at;
}

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const hmm *self = (const hmm *)model;
    work *at = work_alone(self, arena);
    if (at && self->history)
        at->history = work_alone(self->history, arena);
    return arena->failed ? NULL : at;
}

static size_t transitions_at(const hmm *self)
{
    return self->k * self->classes.components->width;
}

static void set_chain(const hmm *self, const double *theta, tk_markov *chain)
{
    const size_t k = self->k;
    const double *logs = theta + transitions_at(self);
    for (size_t entry = 0; entry < k * k; entry++)
        chain->transition[entry] = exp(logs[entry]);
    for (size_t j = 0; j < k; j++)
        chain->initial[j] = self->initial == FREE ? exp(logs[k * k + j]) : 1 / (double)k;
    if (self->initial == STATIONARY)
        tk_markov_stationary(chain);
}

static const double *expand(const hmm *self, work *at, const double *w)
{
    tk_components_expand(self->classes.components, w, &at->base.at);
    set_chain(self, at->base.at.theta, &at->chain);
    return at->base.at.theta;
}

static tk_shares shares_of(const hmm *self, const work *at, size_t from, size_t to)
{
    return (tk_shares){self->k, from, to - from, at->chain.stride,
                       .values = at->chain.emission + from};
}

/* Sets the emissions of the times from `from` up to `to`, at least, with their units. */
static void emit(const hmm *self, work *at, const double *theta, size_t from, size_t to)
{
    const tk_shares shares = shares_of(self, at, from - from % TK_MAX_LANES, to);
    tk_observations_split(&self->classes.rows, theta, &shares, at->base.at.scratch,
                          at->log_unit + shares.first);
}

/* With `smooths`, leaves each time's chances of the states as its emissions. */
static double forward_backward(const hmm *self, work *at, const double *theta, bool smooths,
                               double *counts, double *derivatives)
{
    const size_t n = self->classes.base.n, *starts = self->sequences.starts;
    double log_lik = self->classes.rows.total_base;
    set_chain(self, theta, &at->chain);
    for (size_t first = 0; first < n; first += EMISSION_BLOCK) {
        const tk_shares shares = shares_of(self, at, first, tk_min_size(n, first + EMISSION_BLOCK));
        log_lik +=
            tk_observations_split(&self->classes.rows, theta, &shares, at->base.at.scratch, NULL);
    }
    for (size_t s = 0; s < self->sequences.count; s++) {
        log_lik += tk_markov_filter(&at->chain, starts[s], starts[s + 1], at->predicted);
        if (smooths)
            tk_markov_smooth(&at->chain, starts[s], starts[s + 1], at->predicted, counts,
                             derivatives);
    }
    return log_lik;
}

static double expect(const tk_classes *classes, void *scratch, const double *theta,
                     bool for_gradient, double *sums)
{
    const hmm *self = (const hmm *)classes;
    const size_t k = self->k, n = classes->base.n;
    work *at = scratch;
    if (!sums)
        return forward_backward(self, at, theta, false, NULL, NULL);
    double derivatives[TK_MAX_STATES] = {0}, *counts = sums + transitions_at(self);
    memset(sums, 0, classes->components->size * sizeof *sums);
    const double log_lik = forward_backward(self, at, theta, true, counts, derivatives);
    for (size_t entry = 0; entry < k * k; entry++)
        counts[entry] *= at->chain.transition[entry];
    for (size_t j = 0; self->initial == FREE && j < k; j++)
        counts[k * k + j] = derivatives[j] * at->chain.initial[j];
    if (self->initial == STATIONARY && for_gradient)
        tk_markov_stationary_derivatives(&at->chain, derivatives, counts);
    for (size_t first = 0; first < n; first += EMISSION_BLOCK) {
        const tk_shares shares = shares_of(self, at, first, tk_min_size(n, first + EMISSION_BLOCK));
        tk_observations_gather(&classes->rows, theta, &shares, NULL, at->base.at.scratch, sums);
    }
    return log_lik;
}

static void smooth_states(const hmm *self, work *at, const double *theta)
{
    double counts[TK_MAX_STATES * TK_MAX_STATES] = {0}, derivatives[TK_MAX_STATES] = {0};
    forward_backward(self, at, theta, true, counts, derivatives);
}

static void classify(const tk_classes *classes, void *scratch, const double *theta, double *chances)
{
    work *at = scratch;
    smooth_states((const hmm *)classes, at, theta);
    memcpy(chances, at->chain.emission, at->chain.k * at->chain.stride * sizeof *chances);
}

static void of_rows(const tk_model *model, void *scratch, const double *w, double *means,
                    double *variances)
{
    (void)variances;
    const hmm *self = (const hmm *)model;
    work *at = scratch;
    smooth_states(self, at, expand(self, at, w));
    for (size_t j = 0, first = 0; j < self->k; j++, first += at->chain.stride)
        for (size_t t = 0; t < model->n; t++)
            means[first + self->sequences.row_at[t]] = at->chain.emission[first + t];
}

/* At the mean of theta over the draws, that path has the highest mean log density. */
static tokui_status likeliest_path(const tk_model *model, const double *w, size_t count,
                                   size_t *labels, tokui_error *err)
{
    const hmm *self = (const hmm *)model;
    const size_t size = self->classes.components->size, *starts = self->sequences.starts;
    tk_arena arena = {0};
    work *at = work_new(model, &arena);
    double *theta = TK_NEW(&arena, double, size);
    unsigned char *back = TK_NEW(&arena, unsigned char, self->k * model->n);
    size_t *path = TK_NEW(&arena, size_t, model->n);
    const bool failed = arena.failed;
    if (!failed) {
        for (size_t s = 0; s < count; s++)
            tk_add_scaled(theta, 1 / (double)count, expand(self, at, w + s * model->dim), size);
        set_chain(self, theta, &at->chain);
        emit(self, at, theta, 0, model->n);
        for (size_t s = 0; s < self->sequences.count; s++)
            tk_markov_decode(&at->chain, starts[s], starts[s + 1], back, path);
        for (size_t t = 0; t < model->n; t++)
            labels[self->sequences.row_at[t]] = path[t];
    }
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

/* Sets the emissions from `from` up to `to`, within one series; the state's distribution at `from`
 * given the times before; and the likelihood of those from `to` on. The chain forgets, so a margin
 * on each side is enough, and all the stretches of a series take time linear in its length. */
static void surround(const hmm *self, work *at, const double *theta, size_t from, size_t to,
                     double *chances, double *future)
{
    const size_t *bounds = self->sequences.starts + self->sequences.of_time[from];
    double ones[TK_MAX_STATES] = {0};
    for (size_t j = 0; j < self->k; j++)
        ones[j] = 1;
    for (size_t margin = FIRST_MARGIN;; margin *= MARGIN_GROWTH) {
        const size_t low = from - tk_min_size(from - bounds[0], margin);
        const size_t high = tk_min_size(bounds[1], to + margin);
        emit(self, at, theta, low, high);
        if (tk_markov_run(&at->chain, low, from, true, low == bounds[0] ? at->chain.initial : NULL,
                          chances) &&
            tk_markov_run(&at->chain, to, high, false, high == bounds[1] ? ones : NULL, future))
            return;
    }
}

/* The state's distribution at the first time of a series, given any history. */
static void starting_chances(const hmm *self, work *at, size_t series, double *chances)
{
    const size_t earlier = self->history ? self->continues[series] : SIZE_MAX;
    double future[TK_MAX_STATES];
    memcpy(chances, at->chain.initial, self->k * sizeof *chances);
    if (earlier == SIZE_MAX)
        return;
    const size_t last = self->history->sequences.starts[earlier + 1] - 1;
    set_chain(self, at->base.at.theta, &at->history->chain);
    surround(self->history, at->history, at->base.at.theta, last, last + 1, chances, future);
    tk_markov_forward(&at->history->chain, last, chances);
}

static void set_density(const hmm *self, work *at, size_t t, const double *chances)
{
    at->predicted[t * self->k] = 0;
    for (size_t j = 0; j < self->k; j++)
        at->predicted[t * self->k] += chances[j] * at->chain.emission[j * at->chain.stride + t];
}

/* Leaves in `predicted` each time's density over its unit, given what the name says. */
typedef void (*conditioning)(const hmm *self, work *at, size_t from, size_t to);

static void given_others(const hmm *self, work *at, size_t from, size_t to)
{
    double chances[TK_MAX_STATES] = {0}, future[TK_MAX_STATES] = {0};
    surround(self, at, at->base.at.theta, from, to, chances, future);
    tk_markov_leave_out(&at->chain, from, to, chances, future, at->predicted);
}

static void given_earlier(const hmm *self, work *at, size_t from, size_t to)
{
    double chances[TK_MAX_STATES] = {0}, future[TK_MAX_STATES] = {0};
    surround(self, at, at->base.at.theta, from, to, chances, future);
    for (size_t t = from; t < to; t++) {
        set_density(self, at, t, chances);
        tk_markov_forward(&at->chain, t, chances);
    }
}

static void given_history(const hmm *self, work *at, size_t from, size_t to)
{
    double chances[TK_MAX_STATES] = {0};
    const size_t series = self->sequences.of_time[from];
    emit(self, at, at->base.at.theta, from, to);
    starting_chances(self, at, series, chances);
    for (size_t t = self->sequences.starts[series]; t < to; t++) {
        set_density(self, at, t, chances);
        tk_markov_step(&at->chain, chances);
    }
}

/* The rows fall into stretches of time, each within one series. */
static void conditional_log_lik(const hmm *self, work *at, const double *w, conditioning given,
                                size_t first, size_t count, double *log_lik)
{
    const tk_sequences *sequences = &self->sequences;
    expand(self, at, w);
    for (size_t i = first; i < first + count; i++) {
        const size_t from = sequences->time_of[i];
        const size_t *bounds = sequences->starts + sequences->of_time[from];
        if (from > bounds[0] && sequences->row_at[from - 1] >= first)
            continue;
        size_t to = from + 1;
        while (to < bounds[1] && sequences->row_at[to] < first + count)
            to++;
        given(self, at, from, to);
        double *logs = at->predicted + from * self->k;
        for (size_t t = from; t < to; t++)
            logs[t - from] = at->predicted[t * self->k];
        self->kernels->log(logs, to - from, logs);
        for (size_t t = from; t < to; t++)
            log_lik[sequences->row_at[t] - first] =
                at->log_unit[t] + self->classes.rows.base[t] + logs[t - from];
    }
}

static bool pointwise(const tk_model *model, void *scratch, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    const hmm *self = (const hmm *)model;
    conditional_log_lik(self, scratch, w, self->history ? given_history : given_others, first,
                        count, log_lik);
    return true;
}

static bool pointwise_in_order(const tk_model *model, void *scratch, const double *w, size_t first,
                               size_t count, double *log_lik)
{
    conditional_log_lik((const hmm *)model, scratch, w, given_earlier, first, count, log_lik);
    return true;
}

static void outputs(const tk_model *model, void *scratch, const double *w, double *values)
{
    const hmm *self = (const hmm *)model;
    const size_t k = self->k;
    work *at = scratch;
    expand(self, at, w);
    tk_classes_outputs(&self->classes, &at->base, w, values);
    values += k * self->classes.components->name_count;
    memcpy(values, at->chain.transition, k * k * sizeof *values);
    if (self->initial == FREE)
        memcpy(values + k * k, at->chain.initial, k * sizeof *values);
}

static void draw_responses(const tk_model *model, void *scratch, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const hmm *self = (const hmm *)model;
    const tk_sequences *sequences = &self->sequences;
    work *at = scratch;
    expand(self, at, w);
    for (size_t s = 0; s < sequences->count; s++) {
        double first_chances[TK_MAX_STATES];
        const double *chances = first_chances;
        starting_chances(self, at, s, first_chances);
        for (size_t t = sequences->starts[s]; t < sequences->starts[s + 1]; t++) {
            const size_t j = tk_draw_category(chances, self->k, random), row = sequences->row_at[t];
            tk_classes_respond(&self->classes, &at->base, w, j, t, random, responses + row,
                               means + row);
            chances = at->chain.transition + j * self->k;
        }
    }
}

static tokui_status bind(hmm *self, const tk_frame *frame, bool with_responses, tokui_error *err)
{
    tk_model *base = &self->classes.base;
    tk_frame by_time;
    TK_TRY(tk_sequences_of(frame, self->sequence_column, &base->arena, &self->sequences, &by_time,
                           err));
    TK_TRY(tk_classes_bind(&self->classes, &by_time, with_responses, err));
    base->cost += RECURSION_COST * (double)(frame->n * self->k * self->k);
    if (self->history)
        self->continues =
            tk_sequences_match(&self->sequences, &self->history->sequences, &base->arena);
    return TOKUI_OK;
}

static tokui_status bind_copy(const tk_model *model, const hmm *history, const tk_frame *frame,
                              bool with_responses, tk_model **rebound, tokui_error *err)
{
    hmm *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    self->history = history;
    return tk_model_finish(&self->classes.base, bind(self, frame, with_responses, err), rebound,
                           err);
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    return bind_copy(model, NULL, frame, with_responses, rebound, err);
}

static tokui_status extend(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    return bind_copy(model, (const hmm *)model, frame, with_responses, rebound, err);
}

static const tk_model_type TYPE = {
    .work_new = work_new,
    .evaluate = tk_classes_evaluate,
    .pointwise = pointwise,
    .pointwise_in_order = pointwise_in_order,
    .outputs = outputs,
    .draw_prior = tk_classes_draw_prior,
    .widen_prior = tk_classes_widen_prior,
    .draw_responses = draw_responses,
    .rebind = rebind,
    .extend = extend,
    .latent = {.align = tk_classes_relabel, .of_rows = of_rows, .likeliest_path = likeliest_path},
    .theory.is_degenerate = tk_classes_is_spurious};

static void describe(hmm *self, double alpha)
{
    tk_model *base = &self->classes.base;
    const size_t k = self->k;
    tk_classes_describe(
        &self->classes,
        tk_arena_printf(&base->arena, "rows of transitions ~ Dirichlet(%g), %s", alpha,
                        (const char *[]){"a stationary first state", "a uniform first state",
                                         "the first state's chances likewise"}[self->initial]));
    if (!base->arena.failed)
        base->prior = tk_arena_printf(&base->arena,
                                      "%s. The losses and elpd judge each row given all others, "
                                      "later ones too: they measure filling a gap, not forecasting",
                                      base->prior);
    for (size_t entry = 0; entry < k * k; entry++)
        tk_name_output(base, "transition[%zu,%zu]", entry / k + 1, entry % k + 1);
    for (size_t j = 0; self->initial == FREE && j < k; j++)
        tk_name_output(base, "initial[%zu]", j + 1);
}

static tokui_status fill(hmm *self, tk_emission_request *request, tokui_error *err)
{
    tk_model *base = &self->classes.base;
    const tk_spec *spec = request->spec;
    const tk_option *sequence = tk_spec_option(spec, "sequence");
    tk_components *components = NULL;
    tk_simplex *prior = TK_NEW(&base->arena, tk_simplex, 1);
    size_t chosen = STATIONARY;
    double alpha = 1;
    TK_TRY(tk_spec_size(spec, "states", 1, TK_MAX_STATES, &request->k, err));
    TK_TRY(tk_spec_positive(spec, "alpha", &alpha, err));
    TK_TRY(tk_spec_choice(spec, "initial", (const char *[]){"stationary", "uniform", "free", NULL},
                          &chosen, err));
    TK_TRY(prior
               ? tk_classes_start(&self->classes, request, false, &tk_hmm_family, &components, err)
               : tk_no_memory(err));
    self->k = request->k;
    self->initial = (initial)chosen;
    self->kernels = tk_elementwise_kernels_for(tk_isa_best());
    self->sequence_column = tk_arena_strdup(&base->arena, sequence ? sequence->text : NULL);
    *prior = tk_simplex_new(self->k, alpha, &base->arena);
    for (size_t j = 0; j < self->k + (self->initial == FREE); j++)
        tk_components_add_label_part(components, prior, j < self->k ? j : TK_SHARED,
                                     components->size);
    self->classes.expect = expect;
    self->classes.classify = classify;
    base->type = &TYPE;
    base->nesting = (tk_nesting){"states", 1, self->k};
    base->is_series = true;
    describe(self, alpha);
    return bind(self, request->frame, true, err);
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    hmm *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_model *base = &self->classes.base;
    tk_emission_request request = {spec, 0, *columns, frame, .arena = &base->arena};
    return tk_model_finish(base, fill(self, &request, err), model, err);
}

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    TK_TRY(tk_choose_columns(spec, table, &tk_hmm_family, arena, columns, err));
    columns->is_series = true;
    return TOKUI_OK;
}

static const tk_family_option OPTIONS[] = {
    {"states", "the number of hidden states", 0},
    {"alpha", "of the Dirichlet prior on the transitions", 0},
    {"initial", "the first state's distribution: stationary, uniform or free", 0},
    {"sequence", "a column that names separate series", TK_NAMES_COLUMN},
    {"weights", "a column that says how often each row occurs", TK_NAMES_COLUMN},
    TK_COMPONENT_OPTIONS,
    {0}};

const tk_family tk_hmm_family = {.name = "hmm",
                                 .usage = "y",
                                 .example = "hmm(count, states=1:4, family=poisson)",
                                 .summary = "A hidden Markov model of rows in time order.",
                                 .options = OPTIONS,
                                 .columns = columns_of,
                                 .build = build};
