/* The conjugate regression's criteria, from its normal-gamma posterior (Gelman et al. 2013,
 * chapter 14). For the prior of conjugate.h and the inverse temperature beta,
 *   P = L L' = beta X'X + tau I,     mean = beta P^-1 X'y,
 *   shape' = shape + beta n / 2,     rate' = rate + (beta y'y - mean' P mean) / 2.
 * On the scaled response and at beta = 1, the free energy is
 *   F = n log(2 pi) / 2 + log |L| - m log(tau) / 2
 *       + shape' log(rate') - shape log(rate) - lgamma(shape') + lgamma(shape).
 * A row with the residual e and the leverage h = x' P^-1 x is predicted by Student's t with
 * 2 shape' degrees of freedom and the squared scale (1 + h) rate' / shape'. To leave it out, take
 *   shape' - 1/2,   rate' - e^2 / (2 (1 - h)),   1 / (1 - h) for 1 + h,   e / (1 - h) for e.
 * WBIC is the mean of minus the log-likelihood at its beta (Watanabe 2013), and the estimate of
 * lambda is beta^2 times the variance (Imai 2019). O(n m^2 + m^3). */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/conjugate.h"

/* A row is left out by a refit where 1 - h, or the share of the rate that is left, is below
 * this. */
static const double MIN_DOWNDATE = 1e-4;

/* Shares of a column's length: the ridge of the maximum likelihood, and the least pivot of one
 * that is not collinear. The last is of the response's sum of squares. */
static const double RIDGE = 1e-12, MIN_PIVOT = 1e-10, PERFECT_FIT = 1e-22;

/* s ~ Gamma(shape, rate), and a given s ~ N(mean, (s L L')^-1). */
typedef struct posterior {
    double shape, rate;
    double *lower, *mean;
    double *augmented, *row; /* scratch */
} posterior;

/* From the factor in `augmented`, which holds the prior and this weight of rows. */
static void solve(const tk_conjugate *self, posterior *fit, double rows)
{
    const size_t m = self->m, side = m + 1;
    for (size_t i = 0; i < m; i++)
        memcpy(fit->lower + i * m, fit->augmented + i * side, m * sizeof *fit->lower);
    memcpy(fit->mean, fit->augmented + m * side, m * sizeof *fit->mean);
    tk_solve_lower_transposed(fit->lower, m, fit->mean);
    fit->shape = self->shape + rows / 2;
    fit->rate = self->rate + pow(fit->augmented[side * side - 1], 2) / 2;
}

static void add_row(const tk_conjugate *self, posterior *fit, size_t i)
{
    memcpy(fit->row, self->design + i * self->m, self->m * sizeof *fit->row);
    fit->row[self->m] = self->y[i];
    tk_cholesky_update(fit->augmented, self->m + 1, fit->row);
}

static void absorb(const tk_conjugate *self, posterior *fit, const double *factor, double beta,
                   size_t n)
{
    const size_t m = self->m, side = m + 1;
    for (size_t i = 0; i < side * side; i++)
        fit->augmented[i] = sqrt(beta) * factor[i];
    for (size_t i = 0; i < m; i++) {
        memset(fit->row, 0, side * sizeof *fit->row);
        fit->row[i] = sqrt(self->tau);
        tk_cholesky_update(fit->augmented, side, fit->row);
    }
    solve(self, fit, beta * (double)n);
}

static double leverage_of(const tk_conjugate *self, posterior *fit, size_t i, double *residual)
{
    const size_t m = self->m;
    *residual = self->y[i] - tk_dot(self->design + i * m, fit->mean, m);
    tk_solve_lower(fit->lower, m, memcpy(fit->row, self->design + i * m, m * sizeof *fit->row));
    return tk_dot(fit->row, fit->row, m);
}

/* Student's t, less the terms that depend on the shape alone. */
static double log_student(double shape, double rate, double inflation, double residual)
{
    return -log(rate * inflation) / 2 -
           (shape + 0.5) * log1p(residual * residual / (2 * rate * inflation));
}

static double student_constant(const tk_conjugate *self, double shape)
{
    return tk_lgamma(shape + 0.5) - tk_lgamma(shape) - TK_LOG_2PI / 2 - log(self->scaling.sd);
}

/* For a row that all but determines the fit, where taking it out by formula would cancel. */
static double refit_without(const tk_conjugate *self, posterior *fit, size_t left_out)
{
    const size_t side = self->m + 1;
    memset(fit->augmented, 0, side * side * sizeof *fit->augmented);
    for (size_t i = 0; i < self->base.n; i++)
        if (i != left_out)
            add_row(self, fit, i);
    absorb(self, fit, fit->augmented, 1, self->base.n - 1);
    double residual = 0;
    const double leverage = leverage_of(self, fit, left_out, &residual);
    return log_student(fit->shape, fit->rate, 1 + leverage, residual);
}

static void fill_pointwise(const tk_conjugate *self, posterior *fit, posterior *spare,
                           tk_closed_form *exact)
{
    const double shape = fit->shape, rate = fit->rate, trigamma = tk_trigamma(shape);
    const double with = student_constant(self, shape),
                 without = student_constant(self, shape - 0.5);
    for (size_t i = 0; i < self->base.n; i++) {
        double residual = 0;
        const double h = leverage_of(self, fit, i, &residual), z = residual * residual / rate;
        const double rest = rate - residual * residual / (2 * (1 - h));
        exact->log_predictive[i] = with + log_student(shape, rate, 1 + h, residual);
        exact->log_leave_one_out[i] =
            without + (1 - h < MIN_DOWNDATE || rest < MIN_DOWNDATE * rate
                           ? refit_without(self, spare, i)
                           : log_student(shape - 0.5, rest, 1 / (1 - h), residual / (1 - h)));
        exact->log_predictive[i] += tk_conjugate_jacobian(self, i);
        exact->log_leave_one_out[i] += tk_conjugate_jacobian(self, i);
        exact->variance[i] = (trigamma + z * z * shape - 2 * z) / 4 + z * h * shape + h * h / 2;
    }
}

/* The mean and variance of the log-likelihood under the posterior at beta. With P = L L',
 * X'X = (P - tau) / beta, and X' residuals = tau mean / beta. */
static void fill_tempered(const tk_conjugate *self, posterior *fit, double beta,
                          tk_closed_form *exact)
{
    const size_t m = self->m;
    const double n = (double)self->base.n, tau = self->tau;
    absorb(self, fit, self->factor, beta, self->base.n);
    if (!(fit->shape > 0))
        return;
    double squares = 0, trace = 0, trace_of_square = 0;
    for (size_t i = 0; i < self->base.n; i++)
        squares += pow(self->y[i] - tk_dot(self->design + i * m, fit->mean, m), 2);
    for (size_t i = 0; i < m; i++) {
        memset(fit->row, 0, m * sizeof *fit->row);
        fit->row[i] = -tau;
        tk_cholesky_solve(fit->lower, m, fit->row);
        fit->row[i] += 1;
        trace += fit->row[i] / beta;
        trace_of_square += tk_dot(fit->row, fit->row, m) / (beta * beta);
    }
    tk_solve_lower(fit->lower, m, memcpy(fit->row, fit->mean, m * sizeof *fit->row));
    const double pull = tk_dot(fit->row, fit->row, m) * pow(tau / beta, 2);
    const double ratio = squares / fit->rate;
    exact->wbic =
        n * ((TK_LOG_2PI - tk_digamma(fit->shape) + log(fit->rate)) / 2 + log(self->scaling.sd)) +
        (fit->shape * ratio + trace) / 2 - self->total_log_jacobian;
    exact->lambda_hat = beta * beta *
                        ((n * n * tk_trigamma(fit->shape) + ratio * ratio * fit->shape) / 4 -
                         n * ratio / 2 + pull * fit->shape / fit->rate + trace_of_square / 2);
}

static double free_energy(const tk_conjugate *self, const posterior *fit)
{
    double energy = (double)self->base.n * (TK_LOG_2PI / 2 + log(self->scaling.sd)) +
                    fit->shape * log(fit->rate) - tk_lgamma(fit->shape) -
                    self->shape * log(self->rate) + tk_lgamma(self->shape) -
                    self->total_log_jacobian;
    for (size_t i = 0; i < self->m; i++)
        energy += log(fit->lower[i * self->m + i]) - log(self->tau) / 2;
    return energy;
}

static double widened_energy(const tk_conjugate *self, posterior *spare, double factor)
{
    tk_conjugate widened = *self;
    widened.tau /= factor * factor;
    absorb(&widened, spare, self->factor, 1, self->base.n);
    return self->base.improper ? NAN : free_energy(&widened, spare);
}

/* NaN where the fit is perfect up to rounding, and the likelihood so has no maximum. A ridge far
 * below the data's digits keeps a duplicated column from fitting rounding errors. */
static double max_log_lik(const tk_conjugate *self, posterior *spare)
{
    const size_t m = self->m, side = m + 1;
    const double n = (double)self->base.n, *last = self->factor + m * side;
    memcpy(spare->augmented, self->factor, side * side * sizeof *last);
    for (size_t i = 0; i < m; i++) {
        memset(spare->row, 0, side * sizeof *spare->row);
        spare->row[i] =
            RIDGE * sqrt(tk_dot(self->factor + i * side, self->factor + i * side, side));
        tk_cholesky_update(spare->augmented, side, spare->row);
    }
    const double squares = pow(spare->augmented[side * side - 1], 2);
    if (self->base.n <= m || squares <= PERFECT_FIT * tk_dot(last, last, side))
        return NAN;
    return self->total_log_jacobian -
           n * ((TK_LOG_2PI + 1 + log(squares / n)) / 2 + log(self->scaling.sd));
}

static bool has_collinear_columns(const tk_conjugate *self)
{
    const size_t side = self->m + 1;
    for (size_t i = 0; i < self->m; i++) {
        const double *row = self->factor + i * side;
        if (!(row[i] > MIN_PIVOT * sqrt(tk_dot(row, row, side))))
            return true;
    }
    return false;
}

/* Check the arena. */
static posterior new_posterior(size_t m, tk_arena *arena)
{
    return (posterior){.lower = TK_NEW(arena, double, m *m),
                       .mean = TK_NEW(arena, double, m),
                       .augmented = TK_NEW(arena, double, (m + 1) * (m + 1)),
                       .row = TK_NEW(arena, double, m + 1)};
}

static tokui_status check_proper(const tk_conjugate *self, size_t rows, tokui_error *err)
{
    if (self->shape + (double)rows / 2 > 0)
        return TOKUI_OK;
    return tk_fail(err, TOKUI_EDATA,
                   "under this improper prior %zu coefficients need more rows than %zu", self->m,
                   rows + (rows + 1 == self->base.n));
}

tokui_status tk_conjugate_closed_form(const tk_model *model, double wbic_beta,
                                      tk_closed_form *exact, tokui_error *err)
{
    const tk_conjugate *self = (const tk_conjugate *)model;
    TK_TRY(check_proper(self, model->n - 1, err));
    tk_arena arena = {0};
    posterior fit = new_posterior(self->m, &arena), spare = new_posterior(self->m, &arena);
    const bool failed = arena.failed;
    if (!failed) {
        absorb(self, &fit, self->factor, 1, model->n);
        fill_pointwise(self, &fit, &spare, exact);
        exact->free_energy = model->improper ? NAN : free_energy(self, &fit);
        exact->max_log_lik = max_log_lik(self, &spare);
        if (!self->to_raw && model->n > self->m && has_collinear_columns(self)) {
            exact->max_log_lik = NAN;
            exact->why_no_maximum = "the raw powers are collinear to within rounding; centre the "
                                    "predictor, or use the default prior";
        }
        exact->narrower_energy = widened_energy(self, &spare, 0.5);
        exact->wider_energy = widened_energy(self, &spare, 2);
        exact->wbic = NAN;
        fill_tempered(self, &fit, 1, exact);
        exact->mean_log_lik = -exact->wbic;
        exact->wbic = exact->lambda_hat = NAN;
        if (!isnan(wbic_beta))
            fill_tempered(self, &fit, wbic_beta, exact);
    }
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

/* Of row i of `rows`, which the fit has not seen. */
static double log_predictive(const tk_conjugate *rows, posterior *fit, size_t i)
{
    double residual = 0;
    const double leverage = leverage_of(rows, fit, i, &residual);
    return tk_conjugate_jacobian(rows, i) + student_constant(rows, fit->shape) +
           log_student(fit->shape, fit->rate, 1 + leverage, residual);
}

tokui_status tk_conjugate_predict(const tk_model *model, const tk_model *rebound,
                                  double *log_density, tokui_error *err)
{
    const tk_conjugate *self = (const tk_conjugate *)model;
    TK_TRY(check_proper(self, model->n, err));
    tk_arena arena = {0};
    posterior fit = new_posterior(self->m, &arena);
    const bool failed = arena.failed;
    if (!failed)
        absorb(self, &fit, self->factor, 1, model->n);
    for (size_t i = 0; !failed && i < rebound->n; i++)
        log_density[i] = log_predictive((const tk_conjugate *)rebound, &fit, i);
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_conjugate_predict_in_order(const tk_model *model, size_t first, double *log_density,
                                           tokui_error *err)
{
    const tk_conjugate *self = (const tk_conjugate *)model;
    TK_TRY(check_proper(self, first, err));
    tk_arena arena = {0};
    posterior fit = new_posterior(self->m, &arena);
    const bool failed = arena.failed;
    if (!failed)
        absorb(self, &fit, fit.augmented, 1, 0);
    for (size_t i = 0; !failed && i < model->n; i++) {
        if (i >= first) {
            solve(self, &fit, (double)i);
            log_density[i] = log_predictive(self, &fit, i);
        }
        add_row(self, &fit, i);
    }
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_conjugate_draw(const tk_model *model, size_t count, tk_random *random, double *w,
                               tokui_error *err)
{
    const tk_conjugate *self = (const tk_conjugate *)model;
    const size_t m = self->m;
    TK_TRY(check_proper(self, model->n, err));
    tk_arena arena = {0};
    posterior fit = new_posterior(m, &arena);
    const bool failed = arena.failed;
    if (!failed)
        absorb(self, &fit, self->factor, 1, model->n);
    for (size_t s = 0; !failed && s < count; s++, w += m + 1) {
        w[m] = tk_random_log_gamma(random, fit.shape) - log(fit.rate);
        const double sd = exp(-w[m] / 2);
        for (size_t j = 0; j < m; j++)
            w[j] = sd * tk_random_normal(random);
        tk_solve_lower_transposed(fit.lower, m, w);
        tk_add_scaled(w, 1, fit.mean, m);
    }
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}
