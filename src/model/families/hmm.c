/* hmm(y, states=): a hidden Markov model of the rows in their order, with the states summed out.
 * w is each row of the transition matrix as log-ratios, then each state's parameters. */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/components/bank.h"
#include "model/families/markov.h"
#include "model/families/parts/simplex.h"

#define EXAMPLE "hmm(count, states=1:4, family=poisson)"

typedef struct hmm {
    tk_model base;
    const tk_linear_mixture_kernels *kernels;
    const tk_component *component;
    size_t k;
    bool stationary; /* else the first state is uniform */
    tk_simplex row;
    tk_observations rows;
} hmm;

typedef struct work {
    tk_markov chain;
    double counts[TK_MAX_STATES * TK_MAX_STATES];
    tk_bank bank;
    double *log_unit; /* of each time's emissions */
    double *laws;     /* of each time's state, given the earlier emissions */
} work;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const hmm *self = (const hmm *)model;
    const size_t k = self->k, stride = tk_padded(model->n);
    work *at = TK_NEW(arena, work, 1);
    if (!at)
        return NULL;
    at->chain = (tk_markov){.k = k, .emission = TK_NEW(arena, double, k *stride), .stride = stride};
    at->bank = tk_bank_new(self->component, k, arena);
    at->log_unit = TK_NEW(arena, double, stride);
    at->laws = TK_NEW(arena, double, k * model->n);
    return arena->failed ? NULL : at;
}

/* Where the states' parameters start in w. */
static size_t start_of(const hmm *self)
{
    return self->k * (self->k - 1);
}

static double expand(const hmm *self, work *at, const double *w)
{
    const size_t k = self->k;
    double log_prior = 0, logs[TK_MAX_STATES];
    for (size_t j = 0; j < k; j++) {
        log_prior +=
            tk_simplex_expand(&self->row, w + j * (k - 1), at->chain.transition + j * k, logs);
        at->chain.initial[j] = 1 / (double)k;
    }
    if (self->stationary)
        tk_markov_settle(&at->chain);
    return tk_bank_expand(&at->bank, w + start_of(self), log_prior);
}

/* The emissions from `from`, a multiple of TK_MAX_LANES, up to `to`. */
static tk_shares emit(const hmm *self, work *at, size_t from, size_t to)
{
    const tk_shares shares = {self->k, from, to - from, at->chain.stride,
                              at->chain.emission + from};
    self->kernels->split(at->bank.theta, &self->rows.features, &shares, at->log_unit + from);
    return shares;
}

static double filter(const hmm *self, work *at)
{
    double units = 0;
    for (size_t t = 0; t < self->base.n; t++)
        units += at->log_unit[t] + self->rows.base[t];
    return units + tk_markov_filter(&at->chain, self->base.n, at->laws);
}

/* After `filter`: sets the sums and the expected counts of transitions, each times `power`. */
static void smooth(const hmm *self, work *at, const tk_shares *shares, double power)
{
    double slopes[TK_MAX_STATES];
    tk_markov_smooth(&at->chain, self->base.n, at->laws, power, at->counts, slopes);
    if (self->stationary)
        tk_markov_settle_slopes(&at->chain, slopes, at->counts);
    self->kernels->gather(&self->rows.features, shares, at->bank.sums);
}

static bool evaluate(const tk_model *model, void *scratch, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const hmm *self = (const hmm *)model;
    const size_t k = self->k;
    work *at = scratch;
    density->log_prior = expand(self, at, w);
    const tk_shares shares = emit(self, at, 0, model->n);
    density->log_lik = filter(self, at);
    if (!gradient)
        return true;
    smooth(self, at, &shares, powers.likelihood);
    for (size_t j = 0; j < k; j++)
        tk_simplex_gradient(&self->row, at->chain.transition + j * k, at->counts + j * k,
                            powers.prior, gradient + j * (k - 1));
    tk_bank_gradient(&at->bank, w + start_of(self), powers.prior, gradient + start_of(self));
    return true;
}

/* Runs a recursion over `from` to `to` - 1: from `start`, or if that is NULL from each single state
 * in turn. True if the outcomes agree, so that nothing further out can matter. */
static bool run_over(const tk_markov *chain, size_t from, size_t to, bool forward,
                     const double *start, double *out)
{
    for (size_t state = 0; state < (start ? 1 : chain->k); state++) {
        double x[TK_MAX_STATES];
        for (size_t j = 0; j < chain->k; j++)
            x[j] = start ? start[j] : j == state;
        for (size_t step = 0; step < to - from; step++)
            forward ? tk_markov_forward(chain, from + step, x)
                    : tk_markov_backward(chain, to - 1 - step, x);
        for (size_t j = 0; j < chain->k; j++) {
            if (state > 0 && !(fabs(x[j] - out[j]) <= 1e-12 * out[j]))
                return false;
            out[j] = x[j];
        }
    }
    return true;
}

/* The density of each row given all the others. The chain forgets, so a block of rows needs only
 * a margin on each side, and all blocks together take time linear in n. */
static bool pointwise(const tk_model *model, void *scratch, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    const hmm *self = (const hmm *)model;
    const size_t k = self->k, end = first + count;
    work *at = scratch;
    tk_markov *chain = &at->chain;
    double law[TK_MAX_STATES] = {0}, future[TK_MAX_STATES] = {0}, ones[TK_MAX_STATES] = {0};
    for (size_t j = 0; j < k; j++)
        ones[j] = 1;
    expand(self, at, w);
    for (size_t margin = 32;; margin *= 4) {
        const size_t from = first - tk_min_size(first, margin);
        const size_t to = tk_min_size(model->n, end + margin);
        emit(self, at, from, to);
        if (run_over(chain, from, first, true, from == 0 ? chain->initial : NULL, law) &&
            run_over(chain, end, to, false, to == model->n ? ones : NULL, future))
            break;
    }
    for (size_t t = first; t < end; t++) {
        memcpy(at->laws + t * k, law, k * sizeof *law);
        tk_markov_forward(chain, t, law);
    }
    for (size_t t = end; t-- > first;) {
        double with = 0, without = 0;
        for (size_t j = 0; j < k; j++) {
            without += at->laws[t * k + j] * future[j];
            with += at->laws[t * k + j] * future[j] * chain->emission[j * chain->stride + t];
        }
        log_lik[t - first] = at->log_unit[t] + self->rows.base[t] + log(with / without);
        tk_markov_backward(chain, t, future);
    }
    return true;
}

static void outputs(const tk_model *model, void *scratch, const double *w, double *values)
{
    const hmm *self = (const hmm *)model;
    const size_t k = self->k;
    work *at = scratch;
    size_t place[TK_MAX_STATES];
    expand(self, at, w);
    tk_bank_outputs(&at->bank, w + start_of(self), place, values);
    values += k * self->component->name_count;
    for (size_t entry = 0; entry < k * k; entry++)
        values[place[entry / k] * k + place[entry % k]] = at->chain.transition[entry];
}

static void draw_prior(const tk_model *model, void *scratch, tk_random *random, double *w)
{
    const hmm *self = (const hmm *)model;
    const work *at = scratch;
    for (size_t j = 0; j < self->k; j++)
        tk_simplex_draw(&self->row, NULL, random, w + j * (self->k - 1));
    tk_bank_clear_sums(&at->bank);
    tk_bank_draw(&at->bank, random, w + start_of(self));
}

static void draw_responses(const tk_model *model, void *scratch, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const hmm *self = (const hmm *)model;
    work *at = scratch;
    expand(self, at, w);
    for (size_t t = 0, j = 0; t < model->n; t++) {
        j = tk_draw_category(t == 0 ? at->chain.initial : at->chain.transition + j * self->k,
                             self->k, random);
        tk_bank_respond(&at->bank, w + start_of(self), j, &self->rows, t, random, responses, means);
    }
}

static bool is_degenerate(const tk_model *model, void *scratch, const double *w)
{
    const hmm *self = (const hmm *)model;
    work *at = scratch;
    expand(self, at, w);
    const tk_shares shares = emit(self, at, 0, model->n);
    filter(self, at);
    smooth(self, at, &shares, 1);
    return tk_bank_is_degenerate(&at->bank, w + start_of(self));
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    hmm *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(
        &self->base,
        tk_observe(self->component, frame, with_responses, &self->base.arena, &self->rows, err),
        rebound, err);
}

static double widen_prior(const tk_model *model, void *scratch, const double *w, double factor)
{
    return tk_bank_widen_prior(&((work *)scratch)->bank, w + start_of((const hmm *)model), factor);
}

static const tk_model_type TYPE = {.widen_prior = widen_prior,
                                   .work_new = work_new,
                                   .evaluate = evaluate,
                                   .pointwise = pointwise,
                                   .outputs = outputs,
                                   .draw_prior = draw_prior,
                                   .draw_responses = draw_responses,
                                   .rebind = rebind,
                                   .theory.is_degenerate = is_degenerate};

static tokui_status fill(hmm *self, const tk_component_request *request, tokui_error *err)
{
    tk_model *base = &self->base;
    const tk_spec *spec = request->spec;
    tk_component_maker maker = NULL;
    size_t uniform = 0;
    double alpha = 1;
    TK_TRY(tk_component_choose(spec, &maker, err));
    TK_TRY(maker(request, &self->component, err));
    TK_TRY(tk_spec_size(spec, "states", 1, TK_MAX_STATES, &self->k, err));
    TK_TRY(tk_spec_positive(spec, "alpha", &alpha, err));
    TK_TRY(tk_spec_choice(spec, "initial", (const char *[]){"stationary", "uniform", NULL},
                          &uniform, err));
    if (base->arena.failed)
        return tk_no_memory(err);
    self->stationary = !uniform;
    self->kernels = tk_linear_mixture_kernels_for(tk_isa_best());
    self->row = tk_simplex_new(self->k, alpha, &base->arena);
    base->type = &TYPE;
    base->n = request->frame->n;
    base->dim = start_of(self) + self->k * self->component->dim;
    TK_TRY(tk_check_dim(base->dim, err));
    base->nesting = (tk_nesting){"states", 1, self->k};
    base->geometry = tk_geometry_of_parts(self->k);
    tk_model_warn(base, "heavy_ties", self->k > 1 ? self->component->ties : NULL);
    tk_model_warn(base, "collinear_responses", self->component->collinear);
    base->is_series = true;
    base->response_count = self->component->response_count;
    base->response_names = self->component->columns;
    base->prior = tk_arena_printf(
        &base->arena,
        "rows of transitions ~ Dirichlet(%g), a %s first state, %s. The losses and elpd judge each "
        "row given all others, later ones too: they measure filling a gap, not forecasting",
        alpha, uniform ? "uniform" : "stationary", self->component->prior);
    base->discrete_responses = self->component->type->is_continuous ? 0 : base->response_count;
    tk_name_components(base, self->component, self->k);
    for (size_t entry = 0; entry < self->k * self->k; entry++)
        tk_name_output(base, "transition[%zu,%zu]", entry / self->k + 1, entry % self->k + 1);
    return tk_observe(self->component, request->frame, true, &base->arena, &self->rows, err);
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    hmm *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    const tk_component_request request = {
        spec, (const char *[]){"states", "family", "alpha", "initial", NULL}, columns, frame,
        &self->base.arena};
    return tk_model_finish(&self->base, fill(self, &request, err), model, err);
}

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    return tk_component_columns(spec, table, EXAMPLE, arena, columns, err);
}

const tk_family tk_hmm_family = {"hmm", columns_of, build};
