/* The Hessian by central differences of the gradient g, one step along each axis a_j:
 *   H_ij = -a_i . (g(w + a_j) - g(w - a_j)) / 2 = V D V',   and then A becomes A V |D|^(-1/2).
 * Each pass works in the last one's axes, so together they resolve scales that differ by far more
 * than one Hessian's digits, and the last takes the curvature over one standard deviation. A pass
 * costs 2 dim gradients and O(dim^3). */
#include "sample/optimize/curvature.h"

#include <string.h>

#include "algebra/dense.h"
#include "base/linalg.h"

/* On the factor by which an axis's length changes in one pass, and its log once settled. */
static const double MAX_CHANGE = 1000, SETTLED_LOG_CHANGE = 0.4;

typedef struct differences {
    tk_axes *axes;
    const tk_model *model;
    tk_powers powers;
    const double *w;
    tk_pool *pool;
    void **works;
    double *points; /* a point and a gradient for each thread */
    double *hessian, *vectors, *turned;
} differences;

tk_axes tk_axes_of(const tk_metric *metric, tk_arena *arena)
{
    const size_t dim = metric->dim;
    const tk_axes axes = {dim, tk_arena_alloc(arena, dim * dim, sizeof(double)), false};
    for (size_t j = 0; j < dim && axes.forward; j++)
        if (metric->is_dense)
            memcpy(axes.forward + j * dim, metric->columns + j * tk_padded(dim),
                   dim * sizeof(double));
        else
            axes.forward[j * dim + j] = metric->scale[j];
    return axes;
}

void tk_axes_cholesky(const tk_axes *axes, double *scratch, double *lower)
{
    for (size_t j = 0; j < axes->dim; j++) {
        memcpy(scratch, axes->forward + j * axes->dim, axes->dim * sizeof *scratch);
        tk_cholesky_update(lower, axes->dim, scratch);
    }
}

/* Givens rotations make a dense A triangular, and leave A A' as it is. */
void tk_axes_to_metric(const tk_axes *axes, tk_metric *metric)
{
    const size_t dim = axes->dim, stride = tk_padded(dim);
    double *columns = metric->columns, *x = metric->scale;
    metric->is_dense = metric->is_lower = columns != NULL;
    if (columns)
        memset(columns, 0, dim * stride * sizeof *columns);
    for (size_t axis = 0; columns && axis < dim; axis++) {
        memcpy(x, axes->forward + axis * dim, dim * sizeof *x);
        for (size_t j = 0; j < dim; j++) {
            double *own = columns + j * stride;
            const double radius = hypot(own[j], x[j]), cosine = own[j] / radius,
                         sine = x[j] / radius;
            for (size_t i = j; i < dim && radius > 0; i++) {
                const double first = own[i];
                own[i] = cosine * first + sine * x[i];
                x[i] = cosine * x[i] - sine * first;
            }
        }
    }
    for (size_t i = 0; i < dim; i++) {
        metric->scale[i] = 0;
        for (size_t j = 0; j < dim; j++) {
            metric->scale[i] = hypot(metric->scale[i], axes->forward[j * dim + i]);
            if (columns)
                metric->rows[i * stride + j] = columns[j * stride + i];
        }
    }
}

static tokui_status measure_row(void *context, size_t j, size_t thread, tokui_error *err)
{
    const differences *self = context;
    const tk_model *model = self->model;
    const size_t dim = model->dim;
    const double *forward = self->axes->forward;
    double *point = self->points + 2 * thread * tk_padded(dim), *gradient = point + tk_padded(dim);
    double *row = memset(self->hessian + j * dim, 0, dim * sizeof *row);
    for (int side = -1; side <= 1; side += 2) {
        tk_density density;
        tk_add_scaled(memcpy(point, self->w, dim * sizeof *row), side, forward + j * dim, dim);
        if (!model->type->evaluate(model, self->works[thread], point, self->powers, &density,
                                   gradient))
            return tk_model_failed(model, err);
        for (size_t i = 0; i < dim; i++)
            row[i] -= isfinite(density.log_lik)
                          ? side * tk_long_dot(gradient, forward + i * dim, dim) / 2
                          : NAN;
        TK_TRY(tk_pool_step(self->pool, err));
    }
    return TOKUI_OK;
}

/* An axis that leaves the support counts as steep, and as free of the others. */
static void symmetrise(double *hessian, size_t dim)
{
    for (size_t j = 0; j < dim; j++) {
        const bool is_lost = !isfinite(tk_dot(hessian + j * dim, hessian + j * dim, dim));
        for (size_t i = 0; i < dim && is_lost; i++)
            hessian[j * dim + i] = hessian[i * dim + j] = i == j ? MAX_CHANGE * MAX_CHANGE : 0;
    }
    for (size_t j = 0; j < dim; j++)
        for (size_t i = 0; i < j; i++)
            hessian[j * dim + i] = hessian[i * dim + j] =
                (hessian[j * dim + i] + hessian[i * dim + j]) / 2;
}

static void turn(const differences *self)
{
    tk_axes *axes = self->axes;
    const size_t dim = axes->dim;
    memset(self->turned, 0, dim * dim * sizeof *self->turned);
    axes->is_settled = true;
    for (size_t j = 0; j < dim; j++) {
        const double curvature = fabs(self->hessian[j * dim + j]);
        const double change = fmin(fmax(1 / sqrt(curvature), 1 / MAX_CHANGE), MAX_CHANGE);
        axes->is_settled &= fabs(log(change)) < SETTLED_LOG_CHANGE;
        for (size_t i = 0; i < dim; i++)
            tk_add_scaled(self->turned + j * dim, change * self->vectors[j * dim + i],
                          axes->forward + i * dim, dim);
    }
    memcpy(axes->forward, self->turned, dim * dim * sizeof *self->turned);
}

static tokui_status fit(differences *self, size_t passes, tokui_error *err)
{
    tk_axes *axes = self->axes;
    axes->is_settled = false;
    for (size_t pass = 0; pass < passes && !axes->is_settled; pass++) {
        TK_TRY(tk_pool_for(self->pool, axes->dim, measure_row, self, err));
        symmetrise(self->hessian, axes->dim);
        if (!tk_eigen_decompose(self->hessian, axes->dim, self->vectors))
            return tk_no_memory(err);
        turn(self);
    }
    return TOKUI_OK;
}

tokui_status tk_axes_fit(tk_axes *axes, const tk_model *model, tk_powers powers, const double *w,
                         size_t passes, tk_pool *pool, tokui_error *err)
{
    const size_t square = axes->dim * axes->dim, threads = tk_pool_threads(pool);
    tk_arena arena = {0};
    differences self = {.axes = axes,
                        .model = model,
                        .powers = powers,
                        .w = w,
                        .pool = pool,
                        .works = tk_works_new(model, threads, &arena),
                        .points = TK_NEW(&arena, double, 2 * threads * tk_padded(axes->dim)),
                        .hessian = TK_NEW(&arena, double, square),
                        .vectors = TK_NEW(&arena, double, square),
                        .turned = TK_NEW(&arena, double, square)};
    const tokui_status status = arena.failed ? tk_no_memory(err) : fit(&self, passes, err);
    tk_arena_free(&arena);
    return status;
}
