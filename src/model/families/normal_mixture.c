/* A mixture of normals in one dimension, with the labels summed out. On the standardised data,
 * w is the weights' log-ratios, the means, and unless the spread is known the log variances. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/families/condense.h"
#include "model/families/mixture.h"
#include "model/families/parts/columns.h"
#include "model/families/parts/pilot.h"
#include "model/families/parts/simplex.h"

enum { LABEL_BLOCK = 256 };

typedef struct mixture {
    tk_model base;
    const tk_normal_mixture_kernels *kernels;
    size_t k;
    tk_simplex weights;
    tk_scaling scaling;
    double mean, kappa, shape, scale, known_variance; /* standardised; the last is 0 if it is not */
    double log_constant, log_unit; /* of a component's prior; of a standardised normal density */
    double *y;
    tk_weighted_points points;
} mixture;

typedef struct work {
    double weight[TK_MAX_COMPONENTS], height[TK_MAX_COMPONENTS], curvature[TK_MAX_COMPONENTS];
    double moments[3 * TK_MAX_COMPONENTS];
    tk_normal_components components;
} work;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    (void)model;
    return TK_NEW(arena, work, 1);
}

/* Sets the components, and returns the log prior. */
static double expand(const mixture *self, work *at, const double *w)
{
    const size_t k = self->k;
    const double *mean = w + k - 1, *log_variance = mean + k;
    const bool known = self->known_variance > 0;
    double log_prior = tk_simplex_expand(&self->weights, w, at->weight, at->height);
    for (size_t j = 0; j < k; j++) {
        const double log_v = known ? log(self->known_variance) : log_variance[j];
        const double precision = exp(-log_v), away = mean[j] - self->mean;
        at->curvature[j] = precision / 2;
        at->height[j] += self->log_unit - log_v / 2;
        log_prior += self->log_constant - log_v / 2 - self->kappa * away * away * at->curvature[j];
        log_prior -= known ? 0 : self->shape * log_v + self->scale * precision;
    }
    at->components = (tk_normal_components){k, at->height, mean, at->curvature};
    return log_prior;
}

static bool evaluate(const tk_model *model, void *scratch, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    const size_t k = self->k;
    density->log_prior = expand(self, at, w);
    density->log_lik =
        self->kernels->total(&at->components, &self->points, gradient ? at->moments : NULL);
    if (!gradient)
        return true;
    double *count = at->moments, *first = count + k, *second = first + k;
    const double beta = powers.likelihood, pull = powers.prior * self->kappa;
    for (size_t j = 0; j < k; j++) {
        const double away = at->components.mean[j] - self->mean;
        count[j] *= beta;
        gradient[k - 1 + j] = 2 * at->curvature[j] * (beta * first[j] - pull * away);
        if (self->known_variance == 0)
            gradient[2 * k - 1 + j] = at->curvature[j] * (beta * second[j] + pull * away * away +
                                                          2 * powers.prior * self->scale) -
                                      count[j] / 2 - powers.prior * (self->shape + 0.5);
    }
    tk_simplex_gradient(&self->weights, at->weight, count, powers.prior, gradient);
    return true;
}

static bool pointwise(const tk_model *model, void *scratch, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    expand(self, at, w);
    self->kernels->pointwise(&at->components, self->y + first, count, log_lik);
    return true;
}

static double sd_of(const work *at, size_t j)
{
    return sqrt(0.5 / at->curvature[j]);
}

/* In order of their means, which makes the summaries of separated components meaningful. */
static void outputs(const tk_model *model, void *scratch, const double *w, double *values)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    const size_t k = self->k;
    expand(self, at, w);
    const double *mean = at->components.mean;
    for (size_t j = 0; j < k; j++) {
        const size_t rank = tk_place_among(mean, 1, k, j);
        values[rank] = at->weight[j];
        values[k + rank] = self->scaling.centre + self->scaling.spread * mean[j];
        if (self->known_variance == 0)
            values[2 * k + rank] = self->scaling.spread * sd_of(at, j);
    }
}

/* From the conjugate posterior, given each component's count, and sum of d and of d^2, where d is
 * the distance from its mean in `w`. */
static void draw_given(const mixture *self, const double *moments, tk_random *random, double *w)
{
    const size_t k = self->k;
    tk_simplex_draw(&self->weights, moments, random, w);
    for (size_t j = 0; j < k; j++) {
        const double away = self->mean - w[k - 1 + j], count = self->kappa + moments[j];
        const double sum = self->kappa * away + moments[k + j];
        const double squares = self->kappa * away * away + moments[2 * k + j] - sum * sum / count;
        double variance = self->known_variance;
        if (variance == 0) {
            w[2 * k - 1 + j] = log(self->scale + fmax(0, squares) / 2) -
                               tk_random_log_gamma(random, self->shape + moments[j] / 2);
            variance = exp(w[2 * k - 1 + j]);
        }
        w[k - 1 + j] += sum / count + sqrt(variance / count) * tk_random_normal(random);
    }
}

static void draw_prior(const tk_model *model, void *scratch, tk_random *random, double *w)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    memset(at->moments, 0, 3 * self->k * sizeof *at->moments);
    for (size_t j = 0; j < self->k; j++)
        w[self->k - 1 + j] = self->mean;
    draw_given(self, at->moments, random, w);
}

static void gibbs(const tk_model *model, void *scratch, double beta, tk_random *random, double *w)
{
    (void)beta;
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    double uniforms[LABEL_BLOCK] = {0};
    for (int turn = 0; turn < TK_MIXTURE_SWEEPS; turn++) {
        expand(self, at, w);
        memset(at->moments, 0, 3 * self->k * sizeof *at->moments);
        for (size_t first = 0; first < model->n; first += LABEL_BLOCK) {
            const size_t count = tk_min_size(LABEL_BLOCK, model->n - first);
            for (size_t i = 0; i < count; i++)
                uniforms[i] = tk_random_uniform(random);
            self->kernels->label(&at->components, self->y + first, uniforms, count, at->moments);
        }
        draw_given(self, at->moments, random, w);
    }
}

static tk_coefficient learning_coefficient(const tk_model *model, size_t true_size)
{
    const mixture *self = (const mixture *)model;
    const bool fixed = self->known_variance > 0;
    return tk_known_mixture((tk_mixture_shape){fixed ? 1 : 2, self->weights.alpha, fixed}, self->k,
                            true_size);
}

static void draw_responses(const tk_model *model, void *scratch, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    expand(self, at, w);
    double overall = 0;
    for (size_t j = 0; j < self->k; j++)
        overall += at->weight[j] * at->components.mean[j];
    for (size_t i = 0; i < model->n; i++) {
        const size_t j = tk_draw_category(at->weight, self->k, random);
        const double y = at->components.mean[j] + sd_of(at, j) * tk_random_normal(random);
        responses[i] = self->scaling.centre + self->scaling.spread * y;
        means[i] = self->scaling.centre + self->scaling.spread * overall;
    }
}

/* A component that shrinks onto a point or two, or onto ties, makes the likelihood unbounded. */
static bool is_degenerate(const tk_model *model, void *scratch, const double *w)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    expand(self, at, w);
    self->kernels->total(&at->components, &self->points, at->moments);
    for (size_t j = 0; j < self->k && self->known_variance == 0; j++) {
        const double count = at->moments[j], sd = sd_of(at, j);
        const bool collapsing = at->moments[2 * self->k + j] < 0.5 * count * sd * sd;
        if (count > 0.5 && (collapsing || sd < 1e-9 || (count < 1.5 && sd < 1e-2)))
            return true;
    }
    return false;
}

static tokui_status read_data(mixture *self, const tk_frame *frame, tokui_error *err)
{
    return tk_frame_named(frame, self->base.response_names[0], &self->base.arena, &self->y, err);
}

static const tk_model *copy_on(mixture *self, tk_weighted_points points)
{
    mixture *copy = points.n > 0 ? tk_arena_copy(&self->base.arena, self, 1, sizeof *self) : NULL;
    if (!copy)
        return NULL;
    copy->points = points;
    return &copy->base;
}

static tokui_status prepare_data(mixture *self, tokui_error *err)
{
    tk_condensed points;
    tk_scaling_apply(self->scaling, self->y, self->base.n);
    TK_TRY(tk_condense(self->y, self->base.n, &self->base.arena, &points, err));
    self->points = points.exact;
    self->base.proposal_surrogate = copy_on(self, points.rough);
    self->base.approximation = copy_on(self, points.fine);
    return TOKUI_OK;
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    mixture *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    tokui_status status = with_responses ? read_data(self, frame, err) : TOKUI_OK;
    if (with_responses && status == TOKUI_OK)
        status = prepare_data(self, err);
    return tk_model_finish(&self->base, status, rebound, err);
}

/* A scan reads every row, where a trajectory on the surrogate does not. */
static bool prefers_gibbs(const tk_model *model)
{
    return !model->proposal_surrogate;
}

static double widen_prior(const tk_model *model, void *scratch, const double *w, double factor)
{
    const mixture *self = (const mixture *)model;
    work *at = scratch;
    double squares = 0;
    expand(self, at, w);
    for (size_t j = 0; j < self->k; j++)
        squares += 2 * self->kappa * at->curvature[j] * pow(at->components.mean[j] - self->mean, 2);
    return tk_widen_normal(self->k, squares, factor);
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
                                   .theory.learning_coefficient = learning_coefficient};

/* By default a component's variance is near a guess from the data, with a heavy tail, and at that
 * variance its mean has five times the data's spread. */
static tokui_status read_prior(mixture *self, const tk_spec *spec, tokui_error *err)
{
    tk_scaling data = tk_scaling_of(self->y, self->base.n);
    double alpha = 1, sd = 0, mean = data.centre, shape = 1;
    double scale = tk_component_variance(self->y, self->base.n, &self->base.arena);
    TK_TRY(tk_spec_positive(spec, "alpha", &alpha, err));
    TK_TRY(tk_spec_positive(spec, "sd", &sd, err));
    if (sd > 0 && (tk_spec_option(spec, "shape") || tk_spec_option(spec, "scale")))
        return tk_fail(err, TOKUI_EINVAL, "sd fixes the spread, so shape and scale do not apply");
    TK_TRY(tk_spec_number(spec, "mean", &mean, err));
    TK_TRY(tk_spec_positive(spec, "shape", &shape, err));
    TK_TRY(tk_spec_positive(spec, "scale", &scale, err));
    const double typical = sd > 0 ? sd * sd : scale;
    double kappa = typical / (25 * fmax(typical, data.spread * data.spread));
    TK_TRY(tk_spec_positive(spec, "kappa", &kappa, err));
    if (data.spread == 0)
        data.spread = sd > 0 ? sd : sqrt(scale);
    TK_TRY(tk_scaling_check(data, self->base.response_names[0], "; give scale= or sd=", err));

    tk_arena *arena = &self->base.arena;
    self->scaling = data;
    self->weights = tk_simplex_new(self->k, alpha, arena);
    self->mean = (mean - data.centre) / data.spread;
    self->kappa = kappa;
    self->shape = shape;
    self->scale = scale / data.spread / data.spread;
    self->known_variance = pow(sd / data.spread, 2);
    self->log_unit = -TK_LOG_2PI / 2 - log(data.spread);
    self->log_constant =
        (log(kappa) - TK_LOG_2PI) / 2 + (sd > 0 ? 0 : shape * log(self->scale) - tk_lgamma(shape));
    self->base.prior =
        sd > 0 ? tk_arena_printf(arena, "weights ~ Dirichlet(%g), means ~ N(%.6g, %g^2 / %.4g)",
                                 alpha, mean, sd, kappa)
               : tk_arena_printf(arena,
                                 "weights ~ Dirichlet(%g), variances v ~ InvGamma(%g, %.4g), "
                                 "means ~ N(%.6g, v / %.4g)",
                                 alpha, shape, scale, mean, kappa);
    return TOKUI_OK;
}

static tokui_status fill(mixture *self, const tk_spec *spec, const tk_columns *columns,
                         const tk_frame *frame, tokui_error *err)
{
    static const char *const OPTIONS[] = {"k",     "alpha", "mean",   "kappa", "shape",
                                          "scale", "sd",    "family", NULL};
    tk_model *base = &self->base;
    TK_TRY(tk_spec_allow(spec, OPTIONS, err));
    TK_TRY(tk_spec_size(spec, "k", 1, TK_MAX_COMPONENTS, &self->k, err));
    base->geometry = tk_geometry_of_parts(self->k);
    self->kernels = tk_normal_mixture_kernels_for(tk_isa_best());
    base->nesting = (tk_nesting){"k", 1, self->k};
    TK_TRY(tk_model_start(base, &TYPE, columns, frame, err));
    TK_TRY(read_data(self, frame, err));
    TK_TRY(read_prior(self, spec, err));
    if (self->k > 1 && self->known_variance == 0)
        tk_model_warn(base, "heavy_ties",
                      tk_ties_doubt(self->y, base->n, base->response_names[0], &base->arena));
    const size_t groups = self->known_variance > 0 ? 2 : 3;
    base->dim = groups * self->k - 1;
    for (size_t at = 0; at <= base->dim; at++)
        tk_name_output(base, "%s[%zu]", (const char *[]){"weight", "mean", "sd"}[at / self->k],
                       at % self->k + 1);
    return prepare_data(self, err);
}

tokui_status tk_normal_mixture_build(const tk_spec *spec, const tk_columns *columns,
                                     const tk_frame *frame, tk_model **model, tokui_error *err)
{
    mixture *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->base, fill(self, spec, columns, frame, err), model, err);
}
