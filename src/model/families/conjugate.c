/* The conjugate regression as a model that samplers can run on. With R R' = [X y]' [X y], the sum
 * of squared residuals is |R' (-a, 1)|^2, so a gradient is O(m^2) after O(n m^2) for R. */
#include "model/families/conjugate.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/parts/prior_scales.h"

static void *work_new(const tk_model *model, tk_arena *arena)
{
    return TK_NEW(arena, double, model->dim);
}

static double log_prior_constant(const tk_conjugate *self)
{
    if (self->base.improper)
        return 0;
    return self->shape * log(self->rate) - tk_lgamma(self->shape) +
           (double)self->m * (log(self->tau) - TK_LOG_2PI) / 2;
}

static double log_unit(const tk_conjugate *self, double log_precision)
{
    return (log_precision - TK_LOG_2PI) / 2 - log(self->scaling.sd);
}

/* The residuals enter through the factor alone, so a step does not depend on n. */
static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const tk_conjugate *self = (const tk_conjugate *)model;
    const size_t m = self->m, side = m + 1;
    const double n = (double)model->n, precision = exp(w[m]), power = self->shape + (double)m / 2;
    double *rotated = memcpy(work, self->factor + m * side, side * sizeof *rotated);
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j <= i; j++)
            rotated[j] -= self->factor[i * side + j] * w[i];
    const double misfit = precision * tk_dot(rotated, rotated, side) / 2;
    const double penalty = precision * (self->rate + self->tau * tk_dot(w, w, m) / 2);
    density->log_lik = n * log_unit(self, w[m]) - misfit + self->total_log_jacobian;
    density->log_prior = log_prior_constant(self) + power * w[m] - penalty;
    if (!gradient)
        return true;
    for (size_t i = 0; i < m; i++)
        gradient[i] =
            precision * (powers.likelihood * tk_dot(self->factor + i * side, rotated, i + 1) -
                         powers.prior * self->tau * w[i]);
    gradient[m] = powers.likelihood * (n / 2 - misfit) + powers.prior * (power - penalty);
    return true;
}

static bool pointwise(const tk_model *model, void *work, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    (void)work;
    const tk_conjugate *self = (const tk_conjugate *)model;
    const double precision = exp(w[self->m]), unit = log_unit(self, w[self->m]);
    for (size_t i = first; i < first + count; i++) {
        const double residual = self->y[i] - tk_dot(self->design + i * self->m, w, self->m);
        log_lik[i - first] =
            unit - precision * residual * residual / 2 + tk_conjugate_jacobian(self, i);
    }
    return true;
}

static void outputs(const tk_model *model, void *work, const double *w, double *values)
{
    (void)work;
    const tk_conjugate *self = (const tk_conjugate *)model;
    const size_t m = self->m;
    for (size_t i = 0; i < m; i++)
        values[i] = self->scaling.sd * (self->to_raw ? tk_dot(self->to_raw + i * m, w, m) : w[i]);
    if (self->raw_centre)
        tk_add_scaled(values, 1, self->raw_centre, m);
    else
        values[0] += self->scaling.centre;
    values[m] = self->scaling.sd * exp(-w[m] / 2);
}

static void draw_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    (void)work;
    const tk_conjugate *self = (const tk_conjugate *)model;
    w[self->m] = tk_random_log_gamma(random, self->shape) - log(self->rate);
    for (size_t i = 0; i < self->m; i++)
        w[i] = tk_random_normal(random) * exp(-w[self->m] / 2) / sqrt(self->tau);
}

static double noise_sd(const tk_conjugate *self, const double *w)
{
    return self->scaling.sd * exp(-w[self->m] / 2);
}

static double tail_index(const tk_conjugate *self, const double *w)
{
    return self->restore ? self->tail_index(self, noise_sd(self, w)) : INFINITY;
}

static void lower_to_tail_indices(const tk_model *model, void *work, const double *w,
                                  double *indices)
{
    (void)work;
    const double index = tail_index((const tk_conjugate *)model, w);
    for (size_t i = 0; i < model->n && isfinite(index); i++)
        indices[i] = fmin(indices[i], index);
}

static void draw_responses(const tk_model *model, void *work, const double *w, tk_random *random,
                           double *responses, double *means)
{
    (void)work;
    const tk_conjugate *self = (const tk_conjugate *)model;
    const double sd = noise_sd(self, w);
    const bool has_mean = tail_index(self, w) > 1;
    for (size_t i = 0; i < model->n; i++) {
        means[i] = self->scaling.centre +
                   self->scaling.sd * tk_dot(self->design + i * self->m, w, self->m);
        means[i] += self->offset ? self->offset[i] : 0;
        responses[i] = means[i] + sd * tk_random_normal(random);
        /* Averaged over a posterior, the draw stands for a mean that has no formula. */
        if (self->restore) {
            responses[i] = self->restore(self, responses[i]);
            means[i] = has_mean ? responses[i] : NAN;
        }
    }
}

/* Where there is a response, scales it and factors it with the design. */
static tokui_status factorise(tk_conjugate *self, const tk_frame *frame, tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    const size_t m = self->m;
    if (!self->y)
        return TOKUI_OK;
    self->total_log_jacobian = 0;
    for (size_t i = 0; i < frame->n; i++) {
        self->y[i] -= self->offset ? self->offset[i] : 0;
        self->total_log_jacobian += tk_conjugate_jacobian(self, i);
    }
    tk_scaling_apply(self->scaling, self->y, frame->n);
    self->factor = TK_NEW(arena, double, (m + 1) * (m + 1));
    double *row = TK_NEW(arena, double, m + 1);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++) {
        memcpy(row, self->design + i * m, m * sizeof *row);
        row[m] = self->y[i];
        tk_cholesky_update(self->factor, m + 1, row);
    }
    if (!isfinite(tk_dot(self->factor, self->factor, (m + 1) * (m + 1))))
        return tk_fail(err, TOKUI_EDATA, "the predictors' powers overflow; change their unit");
    return TOKUI_OK;
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    tk_conjugate *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    self->y = NULL;
    tokui_status status = self->read(self, frame, with_responses, err);
    if (status == TOKUI_OK)
        status = factorise(self, frame, err);
    return tk_model_finish(&self->base, status, rebound, err);
}

static double widen_prior(const tk_model *model, void *work, const double *w, double factor)
{
    (void)work;
    const tk_conjugate *self = (const tk_conjugate *)model;
    return tk_widen_normal(self->m, self->tau * exp(w[self->m]) * tk_dot(w, w, self->m), factor);
}

static void adopt_pilot(tk_model *model)
{
    tk_conjugate *self = (tk_conjugate *)model;
    const double noise = model->pilot_variances[0];
    self->shape = 1;
    self->rate = self->tau = noise / pow(self->scaling.sd, 2);
    model->prior = tk_arena_printf(
        &model->arena,
        "noise variance v ~ InvGamma(1, %.4g), coefficients of %s ~ N(0, %.4g v) around %.6g",
        noise, self->basis_words, 1 / self->tau, self->scaling.centre);
}

static const tk_model_type TYPE = {.widen_prior = widen_prior,
                                   .adopt_pilot = adopt_pilot,
                                   .work_new = work_new,
                                   .evaluate = evaluate,
                                   .pointwise = pointwise,
                                   .outputs = outputs,
                                   .draw_prior = draw_prior,
                                   .draw_responses = draw_responses,
                                   .lower_to_tail_indices = lower_to_tail_indices,
                                   .rebind = rebind,
                                   .conjugacy = {tk_conjugate_closed_form, tk_conjugate_predict,
                                                 tk_conjugate_predict_in_order, tk_conjugate_draw},
                                   .theory.learning_coefficient = tk_regular_coefficient};

const tk_conjugate *tk_conjugate_of(const tk_model *model)
{
    return model->type == &TYPE ? (const tk_conjugate *)model : NULL;
}

tokui_status tk_conjugate_start(const tk_columns *columns, const tk_frame *frame,
                                tk_conjugate **self, tokui_error *err)
{
    if (!(*self = tk_arena_owner(sizeof **self)))
        return tk_no_memory(err);
    return tk_model_start(&(*self)->base, &TYPE, columns, frame, err);
}

void tk_conjugate_default_prior(tk_conjugate *self, double pilot_variance, const char *basis)
{
    self->pilot_variance = fmax(pilot_variance, TK_MIN_RESIDUAL_SHARE) * pow(self->scaling.sd, 2);
    self->basis_words = basis;
    self->base.pilot_variances = &self->pilot_variance;
    adopt_pilot(&self->base);
}

tokui_status tk_conjugate_complete(tk_conjugate *self, const tk_frame *frame, tokui_error *err)
{
    self->base.dim = self->m + 1;
    self->base.coefficient_outputs = self->m;
    self->base.geometry = TK_GEOMETRY_UNIMODAL;
    tk_name_output(&self->base, "sigma");
    if (!self->design)
        TK_TRY(self->read(self, frame, true, err));
    return factorise(self, frame, err);
}
