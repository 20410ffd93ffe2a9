/* A mixture of any kind of component, with the labels summed out. w is the weights' log-ratios,
 * then each component's parameters. */
#include <math.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/components/bank.h"
#include "model/families/components/distinct.h"
#include "model/families/mixture.h"
#include "model/families/parts/simplex.h"

enum { BLOCK = 128 };

typedef struct mixture {
    tk_model base;
    const tk_linear_mixture_kernels *kernels;
    const tk_component *component;
    size_t k;
    tk_simplex weights;
    double phi; /* the Dirichlet parameter that sBIC assumes */
    tk_observations rows;
    tk_features distinct;
    double total_base;
    bool prefers_gibbs;
} mixture;

typedef struct work {
    double weight[TK_MAX_COMPONENTS], log_weight[TK_MAX_COMPONENTS], counts[TK_MAX_COMPONENTS];
    double log_density[BLOCK];
    double *shares;
    tk_bank bank;
} work;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const mixture *self = (const mixture *)model;
    work *at = TK_NEW(arena, work, 1);
    if (!at)
        return NULL;
    at->bank = tk_bank_new(self->component, self->k, arena);
    at->shares = tk_arena_alloc(arena, self->k * BLOCK, sizeof(double));
    return arena->failed ? NULL : at;
}

/* Where the components' parameters start in w. */
static size_t start_of(const mixture *self)
{
    return self->k - 1;
}

/* Sets theta, with the weights in it, and clears the sums. Returns the log prior. */
static double expand(const mixture *self, work *at, const double *w)
{
    const double log_prior =
        tk_bank_expand(&at->bank, w + start_of(self),
                       tk_simplex_expand(&self->weights, w, at->weight, at->log_weight));
    for (size_t j = 0; j < self->k; j++)
        at->bank.theta[j * self->component->feature_count] += at->log_weight[j];
    return log_prior;
}

/* Without a branch on the label, which no processor could predict. */
static void draw_label(double *shares, size_t k, tk_random *random)
{
    double left = tk_random_uniform(random), before = 0;
    for (size_t j = 0; j + 1 < k; j++) {
        left -= shares[j * BLOCK];
        const double reached = 0.5 - copysign(0.5, left);
        shares[j * BLOCK] = reached - before;
        before = reached;
    }
    shares[(k - 1) * BLOCK] = 1 - before;
}

static void divide_copies(double *shares, size_t k, double copies, tk_random *random)
{
    double left = copies, rest = 1;
    for (size_t j = 0; j < k; j++) {
        const double share = shares[j * BLOCK];
        const double drawn = j + 1 < k && left > 0 && share < rest
                                 ? tk_random_binomial(random, left, share / rest)
                                 : left;
        rest -= share;
        left -= drawn;
        shares[j * BLOCK] = drawn / copies;
    }
}

/* Replaces each row's shares with those of labels drawn for its copies. */
static void draw_labels(const mixture *self, const tk_shares *shares, tk_random *random)
{
    for (size_t i = 0; i < shares->count; i++) {
        const double copies = self->distinct.weight[shares->first + i];
        if (copies == 1)
            draw_label(shares->values + i, self->k, random);
        else
            divide_copies(shares->values + i, self->k, copies, random);
    }
}

/* The log-likelihood. With `gather`, adds up the sums: of drawn labels if `random` is given. */
static double sweep(const mixture *self, work *at, bool gather, tk_random *random)
{
    const tk_features *rows = &self->distinct;
    double log_lik = self->total_base;
    for (size_t first = 0; first < rows->n; first += BLOCK) {
        const tk_shares shares = {self->k, first, tk_min_size(BLOCK, rows->n - first), BLOCK,
                                  at->shares};
        if (rows->n == self->base.n) {
            log_lik += self->kernels->split_and_sum(at->bank.theta, rows, &shares);
        } else {
            self->kernels->split(at->bank.theta, rows, &shares, at->log_density);
            log_lik += tk_dot(at->log_density, rows->weight + first, shares.count);
        }
        if (random)
            draw_labels(self, &shares, random);
        if (gather)
            self->kernels->gather(rows, &shares, at->bank.sums);
    }
    return log_lik;
}

static const double *counts_of(const mixture *self, work *at)
{
    for (size_t j = 0; j < self->k; j++)
        at->counts[j] = at->bank.sums[j * self->component->feature_count];
    return at->counts;
}

static bool evaluate(const tk_model *model, void *scratch, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    density->log_prior = expand(self, at, w);
    density->log_lik = sweep(self, at, gradient != NULL, NULL);
    if (!gradient)
        return true;
    for (size_t f = 0; f < self->k * self->component->feature_count; f++)
        at->bank.sums[f] *= powers.likelihood;
    tk_bank_gradient(&at->bank, w + start_of(self), powers.prior, gradient + start_of(self));
    tk_simplex_gradient(&self->weights, at->weight, counts_of(self, at), powers.prior, gradient);
    return true;
}

static bool pointwise(const tk_model *model, void *scratch, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    expand(self, at, w);
    for (size_t done = 0; done < count; done += BLOCK) {
        const tk_shares shares = {self->k, first + done, tk_min_size(BLOCK, count - done), BLOCK,
                                  at->shares};
        self->kernels->split(at->bank.theta, &self->rows.features, &shares, at->log_density);
        for (size_t i = 0; i < shares.count; i++)
            log_lik[done + i] = at->log_density[i] + self->rows.base[shares.first + i];
    }
    return true;
}

static void outputs(const tk_model *model, void *scratch, const double *w, double *values)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    size_t place[TK_MAX_COMPONENTS];
    tk_simplex_expand(&self->weights, w, at->weight, at->log_weight);
    tk_bank_outputs(&at->bank, w + start_of(self), place, values + self->k);
    for (size_t j = 0; j < self->k; j++)
        values[place[j]] = at->weight[j];
}

static void draw_given_sums(const mixture *self, work *at, tk_random *random, double *w)
{
    tk_bank_draw(&at->bank, random, w + start_of(self));
    tk_simplex_draw(&self->weights, counts_of(self, at), random, w);
}

static void draw_prior(const tk_model *model, void *scratch, tk_random *random, double *w)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    tk_bank_clear_sums(&at->bank);
    draw_given_sums(self, at, random, w);
}

static void gibbs(const tk_model *model, void *scratch, double beta, tk_random *random, double *w)
{
    (void)beta;
    const mixture *self = (const mixture *)model;
    for (int turn = 0; turn < TK_MIXTURE_SWEEPS; turn++) {
        expand(self, scratch, w);
        sweep(self, scratch, true, random);
        draw_given_sums(self, scratch, random, w);
    }
}

static void draw_responses(const tk_model *model, void *scratch, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    expand(self, at, w);
    for (size_t i = 0; i < model->n; i++)
        tk_bank_respond(&at->bank, w + start_of(self),
                        tk_draw_category(at->weight, self->k, random), &self->rows, i, random,
                        responses, means);
}

static bool is_degenerate(const tk_model *model, void *scratch, const double *w)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    expand(self, at, w);
    sweep(self, at, true, NULL);
    return tk_bank_is_degenerate(&at->bank, w + start_of(self));
}

static tk_coefficient coefficient(const tk_model *model, size_t true_size, double alpha)
{
    const mixture *self = (const mixture *)model;
    const tk_component *component = self->component;
    if (component->levels)
        return tk_known_latent_class(component->levels, model->response_count, alpha, self->k,
                                     true_size);
    return tk_known_mixture((tk_mixture_shape){component->dim, alpha,
                                               true_size <= component->strongly_identifiable_up_to},
                            self->k, true_size);
}

static tk_coefficient learning_coefficient(const tk_model *model, size_t true_size)
{
    return coefficient(model, true_size, ((const mixture *)model)->weights.alpha);
}

static tk_coefficient sbic_coefficient(const tk_model *model, size_t true_size)
{
    return coefficient(model, true_size, ((const mixture *)model)->phi);
}

static tokui_status bind(mixture *self, const tk_frame *frame, bool with_responses,
                         tokui_error *err)
{
    TK_TRY(tk_observe(self->component, frame, with_responses, &self->base.arena, &self->rows, err));
    if (with_responses) {
        self->distinct = tk_distinct_rows(&self->rows.features, &self->base.arena);
        self->total_base = tk_dot(self->rows.base, self->rows.features.weight, frame->n);
    }
    return TOKUI_OK;
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    mixture *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->base, bind(self, frame, with_responses, err), rebound, err);
}

static bool prefers_gibbs(const tk_model *model)
{
    return ((const mixture *)model)->prefers_gibbs;
}

static double widen_prior(const tk_model *model, void *scratch, const double *w, double factor)
{
    return tk_bank_widen_prior(&((work *)scratch)->bank, w + start_of((const mixture *)model),
                               factor);
}

static const tk_model_type TYPE = {.widen_prior = widen_prior,
                                   .work_new = work_new,
                                   .evaluate = evaluate,
                                   .pointwise = pointwise,
                                   .outputs = outputs,
                                   .draw_prior = draw_prior,
                                   .draw_responses = draw_responses,
                                   .rebind = rebind,
                                   .theory.is_degenerate = is_degenerate,
                                   .latent = {gibbs, .prefers_gibbs = prefers_gibbs},
                                   .theory.learning_coefficient = learning_coefficient,
                                   .theory.sbic_coefficient = sbic_coefficient};

static tokui_status fill(mixture *self, tk_component_maker maker, tk_component_request *request,
                         tokui_error *err)
{
    tk_model *base = &self->base;
    const tk_spec *spec = request->spec;
    const bool classes = maker == tk_categorical_component;
    double alpha = 1;
    request->others = (const char *[]){"k", "alpha", classes ? "phi" : "family", NULL};
    TK_TRY(maker(request, &self->component, err));
    const tk_component *component = self->component;
    TK_TRY(tk_spec_size(spec, "k", 1, TK_MAX_COMPONENTS, &self->k, err));
    TK_TRY(tk_spec_positive(spec, "alpha", &alpha, err));
    /* For latent classes, Drton and Plummer's choice. */
    self->phi = classes ? fmax(alpha, ((double)component->dim + 1) / 2) : alpha;
    TK_TRY(tk_spec_positive(spec, "phi", &self->phi, err));
    if (base->arena.failed)
        return tk_no_memory(err);
    self->kernels = tk_linear_mixture_kernels_for(tk_isa_best());
    self->weights = tk_simplex_new(self->k, alpha, &base->arena);
    base->type = &TYPE;
    base->n = request->frame->n;
    base->dim = start_of(self) + self->k * component->dim;
    TK_TRY(tk_check_dim(base->dim, err));
    self->prefers_gibbs = classes || maker == tk_normal_component;
    base->nesting = (tk_nesting){"k", 1, self->k};
    base->geometry = tk_geometry_of_parts(self->k);
    tk_model_warn(base, "heavy_ties", self->k > 1 ? component->ties : NULL);
    tk_model_warn(base, "collinear_responses", component->collinear);
    base->response_count = component->response_count;
    base->response_names = component->columns;
    base->prior =
        tk_arena_printf(&base->arena, "weights ~ Dirichlet(%g), %s", alpha, component->prior);
    for (size_t j = 0; j < self->k; j++)
        tk_name_output(base, "weight[%zu]", j + 1);
    base->discrete_responses = self->component->type->is_continuous ? 0 : base->response_count;
    tk_name_components(base, component, self->k);
    return bind(self, request->frame, true, err);
}

tokui_status tk_general_mixture_build(tk_component_maker maker, const tk_spec *spec,
                                      const tk_columns *columns, const tk_frame *frame,
                                      tk_model **model, tokui_error *err)
{
    mixture *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_component_request request = {spec, NULL, columns, frame, &self->base.arena};
    return tk_model_finish(&self->base, fill(self, maker, &request, err), model, err);
}
