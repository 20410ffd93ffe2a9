/* factor(., k=): x ~ N(mean, W W' + diag(uniquenesses)), on sufficient statistics. On the scaled
 * columns w is W by rows, the log uniquenesses, and unless intercept=false the means. */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/parts/columns.h"
#include "model/families/parts/pilot.h"

#define EXAMPLE "factor(., k=0:3)"

enum { MAX_VARIABLES = 200, BLOCK = 64 };

/* A uniqueness is InvGamma(1, this): most of a column's variance, or little, but seldom none. */
static const double UNIQUENESS_SCALE = 0.1;

typedef struct factor {
    tk_model base;
    size_t p, k;
    bool has_means;
    tk_scaling *scalings;
    double prior_sd, log_prior_constant, log_unit;
    double *x;                /* by column */
    double *centre, *scatter; /* the rows' mean, and their mean square about it */
} factor;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const size_t p = ((const factor *)model)->p;
    return TK_NEW(arena, double, 3 * p * p + (BLOCK + 3) * p);
}

static double mean_of(const factor *self, const double *w, size_t i)
{
    return self->has_means ? w[self->p * (self->k + 1) + i] : 0;
}

/* Sets the covariance's factor and the uniquenesses; returns the log density at the mean, or NaN.
 */
static double expand(const factor *self, const double *w, double *lower, double *unique)
{
    const size_t p = self->p, k = self->k;
    for (size_t i = 0; i < p; i++) {
        for (size_t j = 0; j <= i; j++)
            lower[i * p + j] = tk_dot(w + i * k, w + j * k, k);
        lower[i * p + i] += unique[i] = exp(w[p * k + i]);
    }
    if (!tk_cholesky(lower, p))
        return NAN;
    double height = self->log_unit;
    for (size_t i = 0; i < p; i++)
        height -= log(lower[i * p + i]);
    return height;
}

/* With P the precision and C the mean square about the mean, the slope of a row's density in the
 * covariance is (P C P - P) / 2. `product` holds P C. */
static void fill_gradient(const factor *self, const double *w, const double *precision,
                          double *product, const double *unique, double *row, tk_powers powers,
                          double *gradient)
{
    const size_t p = self->p, k = self->k;
    const double weight = powers.likelihood * (double)self->base.n;
    for (size_t i = 0; i < p; i++) {
        product[i * p + i] -= 1;
        memset(row, 0, p * sizeof *row);
        for (size_t j = 0; j < p; j++)
            tk_add_scaled(row, weight * product[i * p + j], precision + j * p, p);
        for (size_t h = 0; h < k; h++)
            gradient[i * k + h] = -powers.prior * w[i * k + h] / (self->prior_sd * self->prior_sd);
        for (size_t j = 0; j < p; j++)
            tk_add_scaled(gradient + i * k, row[j], w + j * k, k);
        gradient[p * k + i] =
            row[i] * unique[i] / 2 + powers.prior * (UNIQUENESS_SCALE / unique[i] - 1);
    }
}

static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const factor *self = (const factor *)model;
    const size_t p = self->p, k = self->k;
    double *lower = work, *precision = lower + p * p, *product = precision + p * p;
    double *unique = product + p * p, *away = unique + p, *row = away + p, misfit = 0;
    const double height = expand(self, w, lower, unique);
    density->log_prior =
        self->log_prior_constant - tk_dot(w, w, p * k) / (2 * self->prior_sd * self->prior_sd);
    for (size_t i = 0; i < p; i++) {
        const double mean = mean_of(self, w, i);
        density->log_prior -= w[p * k + i] + UNIQUENESS_SCALE / unique[i] + mean * mean / 2;
        away[i] = self->centre[i] - mean;
    }
    density->log_lik = -INFINITY;
    if (isnan(height))
        return true;
    tk_cholesky_invert(lower, p, precision);
    for (size_t i = 0; i < p; i++) {
        const double pull = tk_dot(precision + i * p, away, p);
        misfit += pull * away[i] + tk_dot(precision + i * p, self->scatter + i * p, p);
        if (!gradient)
            continue;
        for (size_t j = 0; j < p; j++)
            product[i * p + j] = pull * away[j];
        for (size_t j = 0; j < p; j++)
            tk_add_scaled(product + i * p, precision[i * p + j], self->scatter + j * p, p);
        if (self->has_means)
            gradient[p * (k + 1) + i] =
                powers.likelihood * (double)model->n * pull - powers.prior * mean_of(self, w, i);
    }
    density->log_lik = (double)model->n * (height - misfit / 2);
    if (gradient)
        fill_gradient(self, w, precision, product, unique, row, powers, gradient);
    return true;
}

static bool pointwise(const tk_model *model, void *work, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    const factor *self = (const factor *)model;
    const size_t p = self->p;
    double *lower = work, *unique = lower + p * p, *white = unique + p;
    const double height = expand(self, w, lower, unique);
    for (size_t done = 0; done < count; done += BLOCK) {
        const size_t size = tk_min_size(BLOCK, count - done);
        for (size_t r = 0; r < size; r++)
            log_lik[done + r] = height;
        for (size_t i = 0; i < p; i++) {
            double *own = white + i * BLOCK;
            const double mean = mean_of(self, w, i), inverse = 1 / lower[i * p + i];
            for (size_t r = 0; r < size; r++)
                own[r] = self->x[i * model->n + first + done + r] - mean;
            for (size_t j = 0; j < i; j++)
                tk_add_scaled(own, -lower[i * p + j], white + j * BLOCK, size);
            for (size_t r = 0; r < size; r++) {
                own[r] *= inverse;
                log_lik[done + r] -= own[r] * own[r] / 2;
            }
        }
    }
    return true;
}

/* What rotations of the factors leave alone: the loadings on their principal axes, each with a
 * positive sum, the unique sds, and the means. */
static void outputs(const tk_model *model, void *work, const double *w, double *values)
{
    const factor *self = (const factor *)model;
    const size_t p = self->p, k = self->k;
    double *square = work, *axes = square + k * k, *sizes = axes + k * k;
    memset(square, 0, k * k * sizeof *square);
    for (size_t at = 0; at < p * k; at++)
        tk_add_scaled(square + at % k * k, w[at], w + at / k * k, k);
    tk_symmetric_eigen(square, k, axes);
    for (size_t h = 0; h < k; h++)
        sizes[h] = -square[h * k + h];
    for (size_t h = 0; h < k; h++) {
        const size_t place = tk_place_among(sizes, 1, k, h);
        double sum = 0;
        for (size_t i = 0; i < p; i++)
            sum += values[i * k + place] = tk_dot(w + i * k, axes + h * k, k);
        for (size_t i = 0; i < p; i++)
            values[i * k + place] *= copysign(self->scalings[i].spread, sum);
    }
    for (size_t i = 0; i < p; i++) {
        values[p * k + i] = self->scalings[i].spread * exp(w[p * k + i] / 2);
        if (self->has_means)
            values[p * (k + 1) + i] =
                self->scalings[i].centre + self->scalings[i].spread * mean_of(self, w, i);
    }
}

static void draw_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    (void)work;
    const factor *self = (const factor *)model;
    const size_t loadings = self->p * self->k;
    for (size_t i = 0; i < model->dim; i++)
        if (i >= loadings && i < loadings + self->p)
            w[i] = log(UNIQUENESS_SCALE) - tk_random_log_gamma(random, 1);
        else
            w[i] = (i < loadings ? self->prior_sd : 1) * tk_random_normal(random);
}

static void draw_responses(const tk_model *model, void *work, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const factor *self = (const factor *)model;
    const size_t p = self->p, n = model->n;
    double *lower = work, *noise = lower + p * p;
    expand(self, w, lower, noise);
    for (size_t r = 0; r < n; r++)
        for (size_t i = 0; i < p; i++) {
            const tk_scaling scaling = self->scalings[i];
            noise[i] = tk_random_normal(random);
            means[i * n + r] = scaling.centre + scaling.spread * mean_of(self, w, i);
            responses[i * n + r] =
                means[i * n + r] + scaling.spread * tk_dot(lower + i * p, noise, i + 1);
        }
}

/* The least share of a column's variance that those before it leave over; 0 if there is none. */
static double least_pivot(double *matrix, size_t p, bool is_factored)
{
    double least = is_factored || tk_cholesky(matrix, p) ? INFINITY : 0;
    for (size_t i = 0; i < p && least > 0; i++)
        least = fmin(least, matrix[i * p + i] * matrix[i * p + i]);
    return least;
}

/* A vanishing uniqueness is a true maximum on the boundary (a Heywood case), unless the data's own
 * covariance is singular and the model's is following it. */
static bool is_degenerate(const tk_model *model, void *work, const double *w)
{
    const factor *self = (const factor *)model;
    const size_t p = self->p;
    double *matrix = work;
    if (isnan(expand(self, w, matrix, matrix + p * p)))
        return true;
    if (least_pivot(matrix, p, true) > 1e-4)
        return false;
    for (size_t at = 0; at < p * p; at++)
        matrix[at] =
            self->scatter[at] + (self->has_means ? 0 : self->centre[at / p] * self->centre[at % p]);
    return least_pivot(matrix, p, false) < 1e-12;
}

static tk_coefficient learning_coefficient(const tk_model *model, size_t true_size)
{
    const factor *self = (const factor *)model;
    return tk_known_plus_regular(tk_known_factor(self->p, self->k, true_size),
                                 self->has_means ? self->p : 0);
}

static tokui_status bind(factor *self, const tk_frame *frame, const tk_rescale *rescale,
                         tokui_error *err)
{
    const size_t p = self->p, n = frame->n;
    TK_TRY(tk_read_responses(&self->base, frame, rescale, self->scalings, &self->x, err));
    self->centre = TK_NEW(&self->base.arena, double, p);
    self->scatter = TK_NEW(&self->base.arena, double, p *p);
    if (self->base.arena.failed)
        return tk_no_memory(err);
    tk_mean_and_covariance(self->x, n, p, self->centre, self->scatter);
    return TOKUI_OK;
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    factor *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->base, with_responses ? bind(self, frame, NULL, err) : TOKUI_OK,
                           rebound, err);
}

static double widen_prior(const tk_model *model, void *work, const double *w, double times)
{
    (void)work;
    const factor *self = (const factor *)model;
    const size_t count = self->p * self->k;
    return tk_widen_normal(count, tk_dot(w, w, count) / pow(self->prior_sd, 2), times);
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
                                   .theory.learning_coefficient = learning_coefficient};

static void describe(factor *self)
{
    tk_model *base = &self->base;
    const size_t p = self->p, k = self->k, means = self->has_means ? p : 0;
    base->dim = p * (k + 1) + means;
    base->nesting = (tk_nesting){"k", 0, k};
    if (k > 0) {
        base->geometry = TK_GEOMETRY_SYMMETRIC;
        tk_model_warn(
            base, "collinear_responses",
            tk_collinear_doubt(self->scatter, p, base->n, base->response_names, &base->arena));
    }
    self->log_prior_constant = (double)p * log(UNIQUENESS_SCALE) -
                               (double)(p * k) * log(self->prior_sd) -
                               (double)(p * k + means) * TK_LOG_2PI / 2;
    for (size_t at = 0; at < p * k; at++)
        tk_name_output(base, "loading[%s,%zu]", base->response_names[at / k], at % k + 1);
    for (size_t i = 0; i < p; i++)
        tk_name_output(base, "unique_sd[%s]", base->response_names[i]);
    for (size_t i = 0; i < means; i++)
        tk_name_output(base, "mean[%s]", base->response_names[i]);
    for (size_t i = 0; i < p; i++)
        self->log_unit -= TK_LOG_2PI / 2 + log(self->scalings[i].spread);
    base->prior = tk_arena_printf(
        &base->arena,
        "on the scaled columns, loadings ~ N(0, %g^2), uniquenesses ~ InvGamma(1, %g)%s",
        self->prior_sd, UNIQUENESS_SCALE, self->has_means ? ", means ~ N(0, 1)" : "");
}

static tokui_status fill(factor *self, const tk_spec *spec, const tk_columns *columns,
                         const tk_frame *frame, tokui_error *err)
{
    self->p = columns->responses;
    self->prior_sd = 0.7;
    self->has_means = true;
    TK_TRY(tk_spec_allow(spec, (const char *[]){"k", "loading_sd", "intercept", NULL}, err));
    TK_TRY(tk_spec_size(spec, "k", 0, self->p, &self->k, err));
    TK_TRY(tk_spec_positive(spec, "loading_sd", &self->prior_sd, err));
    TK_TRY(tk_spec_flag(spec, "intercept", &self->has_means, err));
    self->scalings = TK_NEW(&self->base.arena, tk_scaling, self->p);
    TK_TRY(tk_model_start(&self->base, &TYPE, columns, frame, err));
    TK_TRY(bind(self, frame, &(tk_rescale){self->has_means ? TK_STANDARDISED : TK_DIVIDED}, err));
    describe(self);
    return TOKUI_OK;
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    factor *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->base, fill(self, spec, columns, frame, err), model, err);
}

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    return tk_formula_columns(spec, table, &(tk_formula_shape){MAX_VARIABLES, 0, 0, EXAMPLE}, arena,
                              columns, err);
}

const tk_family tk_factor_family = {"factor", columns_of, build};
