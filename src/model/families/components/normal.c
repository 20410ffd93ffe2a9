/* A normal component in p dimensions, under the normal-Wishart prior. On the standardised data w is
 * the mean, then the free entries of the precision's Cholesky factor L, row by row, with the
 * diagonal's as logs. The features after the first are x, then x_i x_j for L's entries. */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/components/component.h"
#include "model/families/parts/pilot.h"

enum { MAX_FULL = 30, MAX_DIAGONAL = 200 };

typedef struct normal {
    tk_component base;
    size_t p;
    bool full, known;
    tk_scaling *scalings;
    double kappa, shape, log_constant, log_unit;
    double *scatter; /* the diagonal of Wishart's inverse scale; the variances, if they are known */
} normal;

/* The first column of row i that can be nonzero. */
static size_t row_start(const normal *self, size_t i)
{
    return self->full ? 0 : i;
}

/* Of the chi-square behind L_ii (Bartlett 1933). Each variance is InvGamma(shape, scatter / 2). */
static double freedom(const normal *self, size_t i)
{
    return 2 * self->shape + (self->full ? (double)(self->p - 1 - i) : 0);
}

static tokui_status read(const tk_component *base, const tk_frame *frame, tk_arena *arena,
                         tk_observations *rows, tokui_error *err)
{
    const normal *self = (const normal *)base;
    const size_t stride = tk_padded(frame->n);
    for (size_t i = 0, f = 1 + self->p; rows->values && i < self->p; i++) {
        double *column = NULL, *x = rows->values + stride;
        TK_TRY(tk_frame_named(frame, base->columns[i], arena, &column, err));
        tk_scaling_apply(self->scalings[i], column, frame->n);
        memcpy(x + i * stride, column, frame->n * sizeof *column);
        for (size_t j = row_start(self, i); j <= i; j++, f++)
            for (size_t row = 0; row < frame->n; row++)
                rows->values[f * stride + row] = column[row] * x[j * stride + row];
        tk_arena_release(arena, column);
    }
    return TOKUI_OK;
}

/* Returns the log prior of L and of L's part in the mean's. */
static double unpack(const normal *self, const double *w, double *lower, double *log_determinant)
{
    const size_t p = self->p;
    double log_prior = self->log_constant;
    *log_determinant = 0;
    w += p;
    for (size_t i = 0; i < p; i++) {
        double *row = lower + i * p;
        memset(row, 0, p * sizeof *row);
        for (size_t j = row_start(self, i); j < i; j++)
            row[j] = *w++;
        const double log_diagonal = self->known ? -log(self->scatter[i]) / 2 : *w++;
        row[i] = exp(log_diagonal);
        *log_determinant += log_diagonal;
        if (!self->known)
            log_prior +=
                freedom(self, i) * log_diagonal - self->scatter[i] * tk_dot(row, row, i + 1) / 2;
    }
    return log_prior + *log_determinant;
}

/* Overwrites x with L L' x, and returns x' L L' x. */
static double times_precision(const normal *self, const double *lower, double *x)
{
    const size_t p = self->p;
    for (size_t j = 0; j < p; j++) {
        x[j] *= lower[j * p + j];
        for (size_t i = j + 1; self->full && i < p; i++)
            x[j] += lower[i * p + j] * x[i];
    }
    const double squares = tk_dot(x, x, p);
    for (size_t i = p; i-- > 0;) {
        const size_t from = row_start(self, i);
        x[i] = tk_dot(lower + i * p + from, x + from, i + 1 - from);
    }
    return squares;
}

static double expand(const tk_component *base, const double *w, double *lower, double *theta)
{
    const normal *self = (const normal *)base;
    const size_t p = self->p;
    double log_determinant = 0, *quadratic = theta + 1 + p;
    const double log_prior = unpack(self, w, lower, &log_determinant);
    const double squares = times_precision(self, lower, memcpy(theta + 1, w, p * sizeof *w));
    theta[0] = self->log_unit + log_determinant - squares / 2;
    for (size_t i = 0; i < p; i++)
        for (size_t from = row_start(self, i), j = from; j <= i; j++)
            *quadratic++ = -tk_dot(lower + i * p + from, lower + j * p + from, j + 1 - from) *
                           (i == j ? 0.5 : 1);
    return log_prior - self->kappa * squares / 2;
}

static double widen_prior(const tk_component *base, const double *w, double *lower, double factor)
{
    const normal *self = (const normal *)base;
    double log_determinant = 0, *mean = memcpy(lower + self->p * self->p, w, self->p * sizeof *w);
    unpack(self, w, lower, &log_determinant);
    return tk_widen_normal(self->p, self->kappa * times_precision(self, lower, mean), factor);
}

/* The rows' scatter about `mean`, with `prior_power` times the prior's. */
static void scatter_about(const normal *self, const double *mean, const double *sums,
                          double prior_power, double *scatter)
{
    const size_t p = self->p;
    const double *first = sums + 1, *second = first + p,
                 count = sums[0] + prior_power * self->kappa;
    memset(scatter, 0, p * p * sizeof *scatter);
    for (size_t i = 0; i < p; i++) {
        for (size_t j = row_start(self, i); j <= i; j++)
            scatter[i * p + j] = scatter[j * p + i] =
                *second++ - first[i] * mean[j] - mean[i] * first[j] + count * mean[i] * mean[j];
        scatter[i * p + i] += prior_power * self->scatter[i];
    }
}

static void gradient_of(const tk_component *base, const double *w, double *lower,
                        const double *sums, double prior_power, double *gradient)
{
    const normal *self = (const normal *)base;
    const size_t p = self->p;
    double *scatter = lower + p * p;
    for (size_t i = 0; i < p; i++)
        gradient[i] = sums[1 + i] - (sums[0] + prior_power * self->kappa) * w[i];
    times_precision(self, lower, gradient);
    if (self->known)
        return;
    scatter_about(self, w, sums, prior_power, scatter);
    gradient += p;
    for (size_t i = 0; i < p; i++)
        for (size_t j = row_start(self, i); j <= i; j++) {
            double slope = 0;
            for (size_t k = j; k < (self->full ? p : j + 1); k++)
                slope -= scatter[i * p + k] * lower[k * p + j];
            *gradient++ =
                j < i ? slope
                      : slope * lower[i * p + i] + sums[0] + prior_power * (1 + freedom(self, i));
        }
}

/* Wishart's factor is that of the inverse scatter, times Bartlett's triangle. */
static void draw_factor(const normal *self, const double *sums, double *scratch, tk_random *random,
                        double *w)
{
    const size_t p = self->p;
    double *triangle = scratch, *root = scratch + p * p;
    scatter_about(self, w, sums, 1, triangle);
    tk_cholesky(triangle, p);
    tk_cholesky_invert(triangle, p, root);
    tk_cholesky(root, p);
    w += p;
    for (size_t i = 0; i < p; i++) {
        const double log_chi =
            (log(2) + tk_random_log_gamma(random, (freedom(self, i) + sums[0]) / 2)) / 2;
        triangle[i * p + i] = exp(log_chi);
        for (size_t j = row_start(self, i); j < i; j++) {
            triangle[i * p + j] = tk_random_normal(random);
            *w = 0;
            for (size_t k = j; k <= i; k++)
                *w += root[i * p + k] * triangle[k * p + j];
            w++;
        }
        *w++ = log(root[i * p + i]) + log_chi;
    }
}

static void draw_deviation(const normal *self, const double *lower, tk_random *random, double *x)
{
    for (size_t i = 0; i < self->p; i++)
        x[i] = tk_random_normal(random);
    tk_solve_lower_transposed(lower, self->p, x);
}

static void draw(const tk_component *base, const double *sums, double *scratch, tk_random *random,
                 double *w)
{
    const normal *self = (const normal *)base;
    const size_t p = self->p;
    const double count = self->kappa + sums[0];
    double log_determinant = 0, *deviation = scratch + p * p;
    for (size_t i = 0; i < p; i++)
        w[i] = sums[1 + i] / count;
    if (!self->known)
        draw_factor(self, sums, scratch, random, w);
    unpack(self, w, scratch, &log_determinant);
    draw_deviation(self, scratch, random, deviation);
    for (size_t i = 0; i < p; i++)
        w[i] += deviation[i] / sqrt(count);
}

static void outputs(const tk_component *base, const double *w, double *lower, double *values)
{
    const normal *self = (const normal *)base;
    const size_t p = self->p;
    double log_determinant = 0, *covariance = lower + p * p, *correlation = values + 2 * p;
    unpack(self, w, lower, &log_determinant);
    tk_cholesky_invert(lower, p, covariance);
    for (size_t i = 0; i < p; i++) {
        const double sd = sqrt(covariance[i * p + i]);
        values[i] = self->scalings[i].centre + self->scalings[i].spread * w[i];
        if (!self->known)
            values[p + i] = self->scalings[i].spread * sd;
        for (size_t j = row_start(self, i); j < i; j++)
            *correlation++ = covariance[i * p + j] / (sd * sqrt(covariance[j * p + j]));
    }
}

static void respond(const tk_component *base, const double *w, double *lower, double trials,
                    tk_random *random, double *responses, double *means)
{
    (void)trials;
    const normal *self = (const normal *)base;
    draw_deviation(self, lower, random, responses);
    for (size_t i = 0; i < self->p; i++) {
        means[i] = self->scalings[i].centre + self->scalings[i].spread * w[i];
        responses[i] = means[i] + self->scalings[i].spread * responses[i];
    }
}

/* Too few rows to fix a covariance, or one that is singular up to the features' rounding. */
static bool is_degenerate(const tk_component *base, const double *w, double *lower,
                          const double *sums)
{
    (void)w;
    const normal *self = (const normal *)base;
    const double fewest = self->full ? (double)self->p + 0.5 : 1.5;
    for (size_t i = 0; i < self->p && !self->known && sums[0] > 0.5; i++) {
        const double precision = tk_dot(lower + i * self->p, lower + i * self->p, i + 1);
        if (precision * self->scatter[i] > (sums[0] < fewest ? 1e3 : 1e6))
            return true;
    }
    return false;
}

/* Leaves the scaled column as run i of `kept`, unless that is NULL. */
static tokui_status scale_column(const tk_component_request *request, size_t i, double sd,
                                 normal *self, double *kept, tokui_error *err)
{
    const size_t n = request->frame->n;
    double *x = NULL;
    TK_TRY(tk_frame_named(request->frame, self->base.columns[i], request->arena, &x, err));
    tk_scaling *scaling = &self->scalings[i];
    *scaling = tk_scaling_of(x, n);
    scaling->spread = fmax(scaling->spread, sd);
    TK_TRY(tk_scaling_check(*scaling, self->base.columns[i],
                            self->p > 1 && n > 1 ? "; leave it out" : "; give sd=", err));
    tk_scaling_apply(*scaling, x, n);
    if (kept)
        memcpy(kept + i * n, x, n * sizeof *x);
    const double typical =
        sd > 0 ? pow(sd / scaling->spread, 2) : tk_component_variance(x, n, request->arena);
    if (typical < 1e-11 && !request->arena->failed)
        return tk_fail(err, TOKUI_EDATA,
                       "'%s' has groups or outliers over 300,000 of their own spreads apart, which "
                       "is past this family's precision; check it for errors, or transform it",
                       self->base.columns[i]);
    if (sd == 0 && !self->base.ties)
        self->base.ties = tk_ties_doubt(x, n, self->base.columns[i], request->arena);
    tk_arena_release(request->arena, x);
    self->scatter[i] = sd > 0 ? typical : 2 * typical;
    self->kappa = fmin(self->kappa, typical / 25);
    self->log_unit -= TK_LOG_2PI / 2 + log(scaling->spread);
    return TOKUI_OK;
}

static const char *collinear_doubt(const normal *self, const double *x, size_t n, tk_arena *arena)
{
    double mean[MAX_FULL], covariance[MAX_FULL * MAX_FULL];
    tk_mean_and_covariance(x, n, self->p, mean, covariance);
    return tk_collinear_doubt(covariance, self->p, n, self->base.columns, arena);
}

static void complete(normal *self, double sd, tk_arena *arena)
{
    tk_component *base = &self->base;
    const size_t p = self->p, entries = self->full ? p * (p + 1) / 2 : p;
    base->dim = p + (self->known ? 0 : entries);
    base->feature_count = 1 + p + entries;
    base->scratch_size = 2 * p * p;
    base->strongly_identifiable_up_to = self->known ? SIZE_MAX : 0;
    self->log_constant = (double)p * (log(self->kappa) - TK_LOG_2PI) / 2;
    for (size_t i = 0; i < p && !self->known; i++) {
        const double half = freedom(self, i) / 2, off_diagonal = (double)(i - row_start(self, i));
        self->log_constant += half * log(self->scatter[i] / 2) + log(2) - tk_lgamma(half) +
                              off_diagonal * (log(self->scatter[i]) - TK_LOG_2PI) / 2;
    }
    for (size_t at = 0; at < (self->known ? p : 2 * p); at++)
        tk_component_name(base, at < p ? "mean" : "sd", p > 1 ? base->columns[at % p] : NULL,
                          arena);
    for (size_t i = 0; i < p; i++)
        for (size_t j = row_start(self, i); j < i; j++)
            tk_component_name(base, "correlation",
                              tk_arena_printf(arena, "%s:%s", base->columns[j], base->columns[i]),
                              arena);
    tk_text scales = {0};
    for (size_t i = 0; i < p; i++)
        tk_text_printf(&scales, "%s%.4g", i ? ", " : "",
                       self->scatter[i] / 2 * pow(self->scalings[i].spread, 2));
    base->prior =
        self->known
            ? tk_arena_printf(arena, "means ~ N(the data's mean, %g^2 / %.4g)", sd, self->kappa)
            : tk_arena_printf(arena,
                              "%svariances ~ InvGamma with shape %g and scale %s, means ~ N(the "
                              "data's mean, %svariance / %.4g)",
                              self->full ? "inverse Wishart covariances with " : "", self->shape,
                              tk_text_string(&scales), self->full ? "co" : "", self->kappa);
    arena->failed |= scales.failed;
    tk_text_free(&scales);
}

tokui_status tk_normal_component(const tk_component_request *request,
                                 const tk_component **component, tokui_error *err)
{
    static const tk_component_type TYPE = {read,    expand,      gradient_of, draw,         outputs,
                                           respond, widen_prior, true,        is_degenerate};
    const tk_spec *spec = request->spec;
    void *made = NULL;
    TK_TRY(tk_component_start(request, (const char *[]){"covariance", "sd", "kappa", "shape", NULL},
                              &TYPE, sizeof(normal), &made, err));
    normal *self = made;
    size_t diagonal = 0;
    double sd = 0;
    self->p = self->base.response_count;
    self->shape = self->kappa = 1;
    TK_TRY(tk_spec_choice(spec, "covariance", (const char *[]){"full", "diagonal", NULL}, &diagonal,
                          err));
    TK_TRY(tk_spec_positive(spec, "sd", &sd, err));
    TK_TRY(tk_spec_positive(spec, "shape", &self->shape, err));
    if (sd > 0 && (tk_spec_option(spec, "shape") || tk_spec_option(spec, "covariance")))
        return tk_fail(err, TOKUI_EINVAL,
                       "sd fixes the spread, so shape and covariance do not apply");
    self->known = sd > 0;
    self->full = !self->known && !diagonal && self->p > 1;
    if (self->p > (self->full ? MAX_FULL : MAX_DIAGONAL))
        return tk_fail(err, TOKUI_EINVAL,
                       "%zu columns are past the limit: %d, or %d with covariance=diagonal",
                       self->p, MAX_FULL, MAX_DIAGONAL);
    self->scalings = TK_NEW(request->arena, tk_scaling, self->p);
    self->scatter = TK_NEW(request->arena, double, self->p);
    const size_t n = request->frame->n;
    double *scaled =
        self->full ? tk_arena_alloc(request->arena, n * self->p, sizeof *scaled) : NULL;
    if (request->arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < self->p; i++)
        TK_TRY(scale_column(request, i, sd, self, scaled, err));
    self->base.collinear = scaled ? collinear_doubt(self, scaled, n, request->arena) : NULL;
    tk_arena_release(request->arena, scaled);
    TK_TRY(tk_spec_positive(spec, "kappa", &self->kappa, err));
    complete(self, sd, request->arena);
    *component = &self->base;
    return TOKUI_OK;
}
