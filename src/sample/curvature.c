#include "sample/curvature.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"

enum { MOST_PASSES = 12 };

/* On the change of an axis's length in one pass. */
static const double MOST_CHANGE = 1000;

typedef struct probe {
    tk_axes *axes;
    const tk_model *model;
    tk_powers powers;
    const double *w;
    void *work;
    double *point, *gradient, *hessian, *vectors, *turned;
} probe;

tk_axes tk_axes_of(const tk_metric *metric, tk_arena *arena)
{
    const size_t dim = metric->dim;
    const tk_axes axes = {dim, tk_arena_alloc(arena, dim * dim, sizeof(double)),
                          tk_arena_alloc(arena, dim * dim, sizeof(double)), 0, false};
    for (size_t j = 0; j < dim && axes.forward && axes.backward; j++) {
        axes.backward[j * dim + j] = 1;
        if (metric->is_dense)
            memcpy(axes.forward + j * dim, metric->columns + j * tk_padded(dim),
                   dim * sizeof(double));
        else
            axes.forward[j * dim + j] = metric->scale[j];
    }
    return axes;
}

void tk_axes_to_metric(const tk_axes *axes, tk_metric *metric)
{
    const size_t dim = axes->dim, stride = tk_padded(dim);
    metric->is_dense = metric->columns != NULL;
    for (size_t i = 0; i < dim; i++) {
        metric->scale[i] = 0;
        for (size_t j = 0; j < dim; j++) {
            const double entry = axes->forward[j * dim + i];
            metric->scale[i] = hypot(metric->scale[i], entry);
            if (metric->is_dense)
                metric->columns[j * stride + i] = metric->rows[i * stride + j] = entry;
        }
    }
}

/* Row j of minus the Hessian in u. */
static bool measure(const probe *self, size_t j)
{
    const size_t dim = self->axes->dim;
    double *row = memset(self->hessian + j * dim, 0, dim * sizeof *row);
    for (int side = -1; side <= 1; side += 2) {
        tk_density density;
        tk_add_scaled(memcpy(self->point, self->w, dim * sizeof *row), side,
                      self->axes->forward + j * dim, dim);
        if (!self->model->type->evaluate(self->model, self->work, self->point, self->powers,
                                         &density, self->gradient))
            return false;
        for (size_t i = 0; i < dim; i++)
            row[i] -= isfinite(density.log_lik)
                          ? side * tk_dot(self->gradient, self->axes->forward + i * dim, dim) / 2
                          : NAN;
    }
    return true;
}

/* An axis that leaves the support counts as steep, and as free of the others. */
static void symmetrise(double *hessian, size_t dim)
{
    for (size_t j = 0; j < dim; j++) {
        const bool is_lost = !isfinite(tk_dot(hessian + j * dim, hessian + j * dim, dim));
        for (size_t i = 0; i < dim && is_lost; i++)
            hessian[j * dim + i] = hessian[i * dim + j] = i == j ? MOST_CHANGE * MOST_CHANGE : 0;
    }
    for (size_t j = 0; j < dim; j++)
        for (size_t i = 0; i < j; i++)
            hessian[j * dim + i] = hessian[i * dim + j] =
                (hessian[j * dim + i] + hessian[i * dim + j]) / 2;
}

static double change_of(const probe *self, size_t j)
{
    const double curvature = fabs(self->hessian[j * self->axes->dim + j]);
    return fmin(fmax(1 / sqrt(curvature), 1 / MOST_CHANGE), MOST_CHANGE);
}

static void turn(const probe *self, double *map, double power)
{
    const size_t dim = self->axes->dim;
    memset(self->turned, 0, dim * dim * sizeof *map);
    for (size_t j = 0; j < dim; j++) {
        const double change = pow(change_of(self, j), power);
        for (size_t i = 0; i < dim; i++)
            tk_add_scaled(self->turned + j * dim, change * self->vectors[j * dim + i],
                          map + i * dim, dim);
    }
    memcpy(map, self->turned, dim * dim * sizeof *map);
}

static tokui_status fit(const probe *self, tk_pool *pool, tokui_error *err)
{
    tk_axes *axes = self->axes;
    axes->is_settled = false;
    for (int pass = 0; pass < MOST_PASSES && !axes->is_settled; pass++) {
        for (size_t j = 0; j < axes->dim; j++)
            TK_TRY(measure(self, j) ? tk_pool_poll(pool, err) : tk_model_failed(err));
        symmetrise(self->hessian, axes->dim);
        tk_symmetric_eigen(self->hessian, axes->dim, self->vectors);
        turn(self, axes->forward, 1);
        turn(self, axes->backward, -1);
        axes->is_settled = true;
        for (size_t j = 0; j < axes->dim; j++) {
            axes->log_volume += log(change_of(self, j));
            axes->is_settled &= fabs(log(change_of(self, j))) < 0.4;
        }
    }
    return TOKUI_OK;
}

tokui_status tk_axes_fit(tk_axes *axes, const tk_model *model, tk_powers powers, const double *w,
                         tk_pool *pool, tokui_error *err)
{
    const size_t size = tk_padded(axes->dim), square = axes->dim * axes->dim;
    tk_arena arena = {0};
    const probe self = {.axes = axes,
                        .model = model,
                        .powers = powers,
                        .w = w,
                        .work = model->type->work_new(model, &arena),
                        .point = TK_NEW(&arena, double, size),
                        .gradient = TK_NEW(&arena, double, size),
                        .hessian = TK_NEW(&arena, double, square),
                        .vectors = TK_NEW(&arena, double, square),
                        .turned = TK_NEW(&arena, double, square)};
    const tokui_status status = arena.failed ? tk_no_memory(err) : fit(&self, pool, err);
    tk_arena_free(&arena);
    return status;
}

double tk_axes_squared_distance(const tk_axes *axes, const double *from, const double *to)
{
    double squares = 0;
    for (size_t j = 0; j < axes->dim; j++) {
        double u = 0;
        for (size_t i = 0; i < axes->dim; i++)
            u += axes->backward[j * axes->dim + i] * (to[i] - from[i]);
        squares += u * u;
    }
    return squares;
}
