/* With s = grad log p(x | w0), I = E[s s'] and J = -E[grad s]. A model is regular where J is
 * positive definite and the prior is positive, and then lambda = d / 2 and nu = tr(I J^-1) / 2
 * (Takeuchi 1976; Watanabe 2009).
 *
 * A sample's J is hardly ever singular, so the test is that its log-likelihood stays quadratic over
 * several standard errors. That of a singular model bends within about one, whatever the number of
 * rows. The cost is a few times 2 d passes over the rows, and O(d^2) a row for I.
 *
 * As E[s] = 0, the scores are control variates: mean(f) - mean(s)' I^-1 mean(s f) estimates E[f]
 * without the noise of f's linear part. That is the mean of f under the weights
 * 1 - mean(s)' I^-1 s. */
#include "study/simulate/regularity.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "sample/optimize/maximize.h"

enum { MAX_PASSES = 8, BLOCK_ROWS = 256, BATCHES = 10 };

/* In standard errors; and by what share the rise in the loss there may miss the quadratic's. */
static const double REACH = 6, MAX_DEPARTURE = 0.3;

/* In nats: how far the log prior may be from quadratic there, and the accuracy of a maximum. */
static const double MAX_PRIOR_DEPARTURE = 0.2, MAXIMUM_TOLERANCE = 1e-4;

static const tk_powers LIKELIHOOD = {0, 1};

/* A model on some rows, and steps from one point. */
typedef struct probe {
    const tk_model *model;
    const double *w;
    void *work;
    double *point, *step;
} probe;

static probe probe_of(const tk_model *model, const double *w, tk_arena *arena)
{
    return (probe){model, w, model->type->work_new(model, arena),
                   TK_NEW(arena, double, tk_padded(model->dim)),
                   TK_NEW(arena, double, tk_padded(model->dim))};
}

static const double *moved(const probe *self, const double *step, double factor)
{
    memcpy(self->point, self->w, self->model->dim * sizeof *step);
    tk_add_scaled(self->point, factor, step, self->model->dim);
    return self->point;
}

/* Sets the probe's step to A u for u of unit length along `direction`, whose length it returns. */
static double set_step(const probe *self, const tk_axes *axes, const double *direction)
{
    const size_t dim = axes->dim;
    const double length = sqrt(tk_dot(direction, direction, dim));
    memset(self->step, 0, dim * sizeof *self->step);
    for (size_t j = 0; j < dim && length > 0; j++)
        tk_add_scaled(self->step, direction[j] / length, axes->forward + j * dim, dim);
    return length;
}

static tokui_status check_line(const probe *self, bool *is_quadratic, tokui_error *err)
{
    const double places[] = {-REACH, -1, 0, 1, REACH};
    tk_density at[5];
    for (size_t p = 0; p < 5; p++)
        TK_TRY(
            tk_evaluate(self->model, self->work, moved(self, self->step, places[p]), &at[p], err));
    const double derivative = (at[3].log_lik - at[1].log_lik) / 2, rise = REACH * REACH / 2;
    for (size_t p = 0; p < 5; p += 4)
        *is_quadratic &= fabs(at[2].log_lik + derivative * places[p] - at[p].log_lik - rise) <
                         MAX_DEPARTURE * rise;
    const double near = at[1].log_prior - 2 * at[2].log_prior + at[3].log_prior;
    const double far = at[0].log_prior - 2 * at[2].log_prior + at[4].log_prior;
    *is_quadratic &=
        fabs(far - REACH * REACH * near) < MAX_PRIOR_DEPARTURE + MAX_DEPARTURE * fabs(far);
    return TOKUI_OK;
}

/* Along each axis, and along the line on which each coordinate is least determined. */
static tokui_status check_lines(const probe *self, const tk_axes *axes, tk_pool *pool,
                                bool *is_quadratic, tokui_error *err)
{
    const size_t dim = axes->dim;
    double direction[TK_MAX_REGULAR_DIM];
    for (size_t line = 0; line < 2 * dim && *is_quadratic; line++) {
        for (size_t j = 0; j < dim; j++)
            direction[j] = line < dim ? axes->forward[j * dim + line] : j == line - dim;
        set_step(self, axes, direction);
        TK_TRY(tk_pool_poll(pool, err));
        TK_TRY(check_line(self, is_quadratic, err));
    }
    return TOKUI_OK;
}

/* Of up to BLOCK_ROWS rows along `step`, by central differences. */
static tokui_status derivatives_along(const probe *self, const double *step, size_t first,
                                      size_t count, double *derivatives, tokui_error *err)
{
    const tk_model *model = self->model;
    double behind[BLOCK_ROWS];
    if (!model->type->pointwise(model, self->work, moved(self, step, 1), first, count,
                                derivatives) ||
        !model->type->pointwise(model, self->work, moved(self, step, -1), first, count, behind))
        return tk_model_failed(model, err);
    for (size_t i = 0; i < count; i++)
        derivatives[i] = (derivatives[i] - behind[i]) / 2;
    return TOKUI_OK;
}

/* Sets `sum` to that of s s' over the rows, in the axes, and `nu` to half its trace. */
static tokui_status sum_scores(const probe *self, const tk_axes *axes, tk_pool *pool,
                               tk_arena *scratch, double *sum, double *nu, tokui_error *err)
{
    const size_t dim = axes->dim, rows = self->model->n;
    double *scores = TK_NEW(scratch, double, dim *BLOCK_ROWS);
    if (scratch->failed)
        return tk_no_memory(err);
    *nu = 0;
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        const size_t count = tk_min_size(BLOCK_ROWS, rows - first);
        TK_TRY(tk_pool_poll(pool, err));
        for (size_t j = 0; j < dim; j++) {
            double *own = scores + j * BLOCK_ROWS;
            TK_TRY(derivatives_along(self, axes->forward + j * dim, first, count, own, err));
            *nu += tk_long_dot(own, own, count) / 2;
            for (size_t k = 0; sum && k <= j; k++) {
                sum[j * dim + k] += tk_long_dot(own, scores + k * BLOCK_ROWS, count);
                sum[k * dim + j] = sum[j * dim + k];
            }
        }
    }
    return TOKUI_OK;
}

/* The whole estimate again, the best parameter included, on a part of the rows. */
static tokui_status nu_of_batch(const tk_fitted_point *point, const tk_axes *whole, size_t batch,
                                tk_pool *pool, tk_arena *scratch, tk_model **part, double *nu,
                                tokui_error *err)
{
    const size_t dim = whole->dim, count = point->frame->n / BATCHES;
    size_t *rows = TK_NEW(scratch, size_t, count);
    tk_axes axes = {dim, tk_arena_copy(scratch, whole->forward, dim * dim, sizeof(double)), false};
    tk_maximum top = {-INFINITY, .w = tk_arena_copy(scratch, point->w, dim, sizeof(double))};
    if (scratch->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        rows[i] = batch * count + i;
    for (size_t i = 0; i < dim * dim; i++)
        axes.forward[i] *= sqrt(BATCHES);
    const tk_frame frame = {point->frame->table, rows, count};
    TK_TRY(point->model->type->rebind(point->model, &frame, true, part, err));
    TK_TRY(tk_maximize_along(*part, LIKELIHOOD, &axes, MAXIMUM_TOLERANCE, pool, &top, err));
    TK_TRY(tk_axes_fit(&axes, *part, LIKELIHOOD, top.w, 1, pool, err));
    const probe own = probe_of(*part, top.w, scratch);
    return sum_scores(&own, &axes, pool, scratch, NULL, nu, err);
}

static tokui_status error_of_nu(const tk_fitted_point *point, const tk_axes *axes, tk_pool *pool,
                                double *se, tokui_error *err)
{
    double mean = 0, squares = 0;
    for (size_t batch = 0; batch < BATCHES; batch++) {
        tk_arena scratch = {0};
        tk_model *part = NULL;
        double nu = NAN;
        const tokui_status status =
            nu_of_batch(point, axes, batch, pool, &scratch, &part, &nu, err);
        tk_model_free(part);
        tk_arena_free(&scratch);
        TK_TRY(status);
        const double away = nu - mean;
        mean += away / (double)(batch + 1);
        squares += away * (nu - mean);
    }
    *se = sqrt(squares / (BATCHES - 1) / BATCHES);
    return TOKUI_OK;
}

static tokui_status examine(const tk_fitted_point *point, tk_pool *pool, tk_arena *arena,
                            tk_arena *scratch, tk_regularity *self, tokui_error *err)
{
    const size_t dim = point->model->dim;
    const probe own = probe_of(point->model, point->w, scratch);
    double *sum = TK_NEW(arena, double, dim *dim);
    if (scratch->failed || arena->failed)
        return tk_no_memory(err);
    TK_TRY(tk_axes_fit(&self->axes, point->model, LIKELIHOOD, point->w, MAX_PASSES, pool, err));
    bool is_quadratic = self->axes.is_settled;
    TK_TRY(check_lines(&own, &self->axes, pool, &is_quadratic, err));
    self->holds = is_quadratic;
    self->nu = (tk_mean){(double)dim / 2, 0};
    if (!self->holds || point->is_true)
        return TOKUI_OK;
    TK_TRY(sum_scores(&own, &self->axes, pool, scratch, sum, &self->nu.value, err));
    for (size_t i = 0; i < dim * dim; i++)
        sum[i] /= (double)point->model->n;
    self->lower = tk_cholesky(sum, dim) ? sum : NULL;
    return error_of_nu(point, &self->axes, pool, &self->nu.se, err);
}

tokui_status tk_regularity_at(const tk_fitted_point *point, tk_pool *pool, tk_arena *arena,
                              tk_regularity *regularity, tokui_error *err)
{
    tk_arena scratch = {0};
    const tokui_status status = examine(point, pool, arena, &scratch, regularity, err);
    tk_arena_free(&scratch);
    return status;
}

tokui_status tk_score_weights(const tk_regularity *regularity, const tk_model *model,
                              const double *w, tk_arena *arena, double **weights, tokui_error *err)
{
    *weights = NULL;
    if (!regularity->lower)
        return TOKUI_OK;
    const size_t dim = model->dim;
    const probe own = probe_of(model, w, arena);
    double *derivatives = TK_NEW(arena, double, model->n + BLOCK_ROWS), mean[TK_MAX_REGULAR_DIM];
    if (arena->failed)
        return tk_no_memory(err);
    tk_density density;
    if (!model->type->evaluate(model, own.work, w, LIKELIHOOD, &density, own.step))
        return tk_model_failed(model, err);
    for (size_t j = 0; j < dim; j++)
        mean[j] = tk_dot(own.step, regularity->axes.forward + j * dim, dim) / (double)model->n;
    tk_cholesky_solve(regularity->lower, dim, mean);
    const double length = set_step(&own, &regularity->axes, mean);
    for (size_t first = 0; first < model->n; first += BLOCK_ROWS)
        TK_TRY(derivatives_along(&own, own.step, first, tk_min_size(BLOCK_ROWS, model->n - first),
                                 derivatives + first, err));
    for (size_t i = 0; i < model->n; i++)
        derivatives[i] = 1 - length * derivatives[i];
    *weights = isfinite(tk_dot(derivatives, derivatives, model->n)) ? derivatives : NULL;
    return TOKUI_OK;
}
