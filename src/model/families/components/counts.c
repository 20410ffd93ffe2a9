/* Poisson and binomial components, independent over their columns. */
#include <math.h>

#include "base/special.h"
#include "model/families/components/component.h"

/* Poisson: w is each column's log rate, under Gamma(shape, shape / mean).
 * Binomial: w is each column's log odds, under Beta(shape, shape). */
typedef struct counts {
    tk_component base;
    double shape, log_constant;
    double *rates; /* of the gamma priors */
    double trials; /* NaN where a column gives them */
} counts;

static tokui_status read_poisson(const tk_component *self, const tk_frame *frame, tk_arena *arena,
                                 tk_observations *rows, tokui_error *err)
{
    for (size_t c = 0; rows->values && c < self->response_count; c++) {
        double *y = NULL;
        TK_TRY(tk_frame_counts(frame, self->columns[c], NULL, arena, &y, err));
        for (size_t i = 0; i < frame->n; i++) {
            rows->values[(1 + c) * tk_padded(frame->n) + i] = y[i];
            rows->base[i] -= tk_lgamma(y[i] + 1);
        }
        tk_arena_release(arena, y);
    }
    return TOKUI_OK;
}

static double expand_poisson(const tk_component *base, const double *w, double *rate, double *theta)
{
    const counts *self = (const counts *)base;
    double log_prior = self->log_constant;
    theta[0] = 0;
    for (size_t c = 0; c < base->dim; c++) {
        theta[0] -= rate[c] = exp(theta[1 + c] = w[c]);
        log_prior += self->shape * w[c] - self->rates[c] * rate[c];
    }
    return log_prior;
}

static void poisson_gradient(const tk_component *base, const double *w, double *rate,
                             const double *sums, double prior_power, double *gradient)
{
    (void)w;
    const counts *self = (const counts *)base;
    for (size_t c = 0; c < base->dim; c++)
        gradient[c] = sums[1 + c] + prior_power * self->shape -
                      rate[c] * (sums[0] + prior_power * self->rates[c]);
}

static void draw_poisson(const tk_component *base, const double *sums, double *scratch,
                         tk_random *random, double *w)
{
    (void)scratch;
    const counts *self = (const counts *)base;
    for (size_t c = 0; c < base->dim; c++)
        w[c] =
            tk_random_log_gamma(random, self->shape + sums[1 + c]) - log(self->rates[c] + sums[0]);
}

static double widen_gamma(const tk_component *base, const double *w, double *scratch, double factor)
{
    (void)scratch;
    const counts *self = (const counts *)base;
    double ratio = 0;
    for (size_t c = 0; c < base->dim; c++)
        ratio += self->rates[c] * exp(w[c]) * (1 - 1 / factor) - self->shape * log(factor);
    return ratio;
}

static void poisson_outputs(const tk_component *self, const double *w, double *scratch,
                            double *values)
{
    (void)scratch;
    for (size_t c = 0; c < self->dim; c++)
        values[c] = exp(w[c]);
}

static void respond_poisson(const tk_component *self, const double *w, double *rate, double trials,
                            tk_random *random, double *responses, double *means)
{
    (void)w, (void)trials;
    for (size_t c = 0; c < self->dim; c++)
        responses[c] = tk_random_poisson(random, means[c] = rate[c]);
}

static void name_columns(tk_component *self, const char *stem, tk_arena *arena)
{
    self->dim = self->scratch_size = self->response_count;
    for (size_t c = 0; c < self->dim; c++)
        tk_component_name(self, stem, self->dim > 1 ? self->columns[c] : NULL, arena);
}

tokui_status tk_poisson_component(const tk_component_request *request,
                                  const tk_component **component, tokui_error *err)
{
    static const tk_component_type TYPE = {
        read_poisson,    expand_poisson,  poisson_gradient,          draw_poisson,
        poisson_outputs, respond_poisson, .widen_prior = widen_gamma};
    tk_arena *arena = request->arena;
    void *made = NULL;
    TK_TRY(tk_component_start(request, (const char *[]){"shape", "mean", NULL}, &TYPE,
                              sizeof(counts), &made, err));
    counts *self = made;
    tk_component *base = &self->base;
    name_columns(base, "rate", arena);
    base->feature_count = 1 + base->dim;
    base->strongly_identifiable_up_to = SIZE_MAX;
    self->shape = 1;
    TK_TRY(tk_spec_positive(request->spec, "shape", &self->shape, err));
    if (!(self->rates = TK_NEW(arena, double, base->dim)))
        return tk_no_memory(err);
    tk_text means = {0};
    tokui_status status = TOKUI_OK;
    for (size_t c = 0; c < base->dim && status == TOKUI_OK; c++) {
        double *y = NULL, mean = 1 / (double)request->frame->n;
        status = tk_frame_counts(request->frame, base->columns[c], NULL, arena, &y, err);
        if (status == TOKUI_OK) {
            mean = fmax(mean, tk_scaling_of(y, request->frame->n).centre);
            status = tk_spec_positive(request->spec, "mean", &mean, err);
        }
        tk_arena_release(arena, y);
        self->rates[c] = self->shape / mean;
        self->log_constant += self->shape * log(self->rates[c]) - tk_lgamma(self->shape);
        tk_text_printf(&means, "%s%.4g", c ? ", " : "", mean);
    }
    base->prior = tk_arena_printf(arena, "rates ~ Gamma with shape %g and mean %s", self->shape,
                                  tk_text_string(&means));
    arena->failed |= means.failed;
    tk_text_free(&means);
    *component = base;
    return status;
}

static tokui_status read_binomial(const tk_component *base, const tk_frame *frame, tk_arena *arena,
                                  tk_observations *rows, tokui_error *err)
{
    const counts *self = (const counts *)base;
    const size_t stride = tk_padded(frame->n);
    if (isnan(self->trials))
        TK_TRY(tk_frame_counts(frame, base->columns[base->dim], NULL, arena, &rows->trials, err));
    else if (!(rows->trials = TK_NEW(arena, double, frame->n)))
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n && !isnan(self->trials); i++)
        rows->trials[i] = self->trials;
    for (size_t c = 0; rows->values && c < base->dim; c++) {
        double *y = NULL;
        TK_TRY(tk_frame_counts(frame, base->columns[c], rows->trials, arena, &y, err));
        for (size_t i = 0; i < frame->n; i++) {
            const double failures = rows->trials[i] - y[i];
            rows->values[(1 + 2 * c) * stride + i] = y[i];
            rows->values[(2 + 2 * c) * stride + i] = failures;
            rows->base[i] +=
                tk_lgamma(rows->trials[i] + 1) - tk_lgamma(y[i] + 1) - tk_lgamma(failures + 1);
        }
        tk_arena_release(arena, y);
    }
    return TOKUI_OK;
}

static double expand_binomial(const tk_component *base, const double *w, double *chance,
                              double *theta)
{
    const counts *self = (const counts *)base;
    double log_prior = self->log_constant;
    theta[0] = 0;
    for (size_t c = 0; c < base->dim; c++) {
        const double shared = log1p(exp(-fabs(w[c])));
        theta[1 + 2 * c] = fmin(w[c], 0) - shared;
        theta[2 + 2 * c] = fmin(-w[c], 0) - shared;
        chance[c] = exp(theta[1 + 2 * c]);
        log_prior += self->shape * (theta[1 + 2 * c] + theta[2 + 2 * c]);
    }
    return log_prior;
}

static void binomial_gradient(const tk_component *base, const double *w, double *chance,
                              const double *sums, double prior_power, double *gradient)
{
    (void)w;
    const double extra = prior_power * ((const counts *)base)->shape;
    for (size_t c = 0; c < base->dim; c++)
        gradient[c] =
            (sums[1 + 2 * c] + extra) * (1 - chance[c]) - (sums[2 + 2 * c] + extra) * chance[c];
}

static void draw_binomial(const tk_component *base, const double *sums, double *scratch,
                          tk_random *random, double *w)
{
    (void)scratch;
    const double shape = ((const counts *)base)->shape;
    for (size_t c = 0; c < base->dim; c++) {
        w[c] = tk_random_log_gamma(random, shape + sums[1 + 2 * c]);
        w[c] -= tk_random_log_gamma(random, shape + sums[2 + 2 * c]);
    }
}

static void binomial_outputs(const tk_component *self, const double *w, double *scratch,
                             double *values)
{
    (void)scratch;
    for (size_t c = 0; c < self->dim; c++)
        values[c] = 1 / (1 + exp(-w[c]));
}

static void respond_binomial(const tk_component *self, const double *w, double *chance,
                             double trials, tk_random *random, double *responses, double *means)
{
    (void)w;
    for (size_t c = 0; c < self->dim; c++) {
        means[c] = trials * chance[c];
        responses[c] = tk_random_binomial(random, trials, chance[c]);
    }
}

tokui_status tk_binomial_component(const tk_component_request *request,
                                   const tk_component **component, tokui_error *err)
{
    static const tk_component_type TYPE = {read_binomial,     expand_binomial,
                                           binomial_gradient, draw_binomial,
                                           binomial_outputs,  .respond = respond_binomial};
    tk_arena *arena = request->arena;
    void *made = NULL;
    TK_TRY(tk_component_start(request, (const char *[]){"trials", "shape", NULL}, &TYPE,
                              sizeof(counts), &made, err));
    counts *self = made;
    tk_component *base = &self->base;
    name_columns(base, "chance", arena);
    base->feature_count = 1 + 2 * base->dim;
    const tk_option *trials = tk_spec_option(request->spec, "trials");
    size_t most = 0;
    if (!trials)
        return tk_fail(err, TOKUI_EINVAL,
                       "a binomial needs its number of trials: trials=10, or trials=COLUMN");
    if (!isnan(trials->number))
        TK_TRY(tk_spec_size(request->spec, "trials", 1, 1000000000, &most, err));
    self->trials = trials->number;
    self->shape = 1;
    TK_TRY(tk_spec_positive(request->spec, "shape", &self->shape, err));
    tk_observations rows = {0};
    TK_TRY(read_binomial(base, request->frame, arena, &rows, err));
    for (size_t i = 0; i < request->frame->n; i++)
        most = tk_max_size(most, (size_t)rows.trials[i]);
    base->strongly_identifiable_up_to = most / 2;
    self->log_constant =
        (double)base->dim * (tk_lgamma(2 * self->shape) - 2 * tk_lgamma(self->shape));
    base->prior = tk_arena_printf(arena, "chances ~ Beta(%g, %g)", self->shape, self->shape);
    *component = base;
    return TOKUI_OK;
}
