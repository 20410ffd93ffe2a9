#include "sample/metric.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"

/* Past this, a dense product costs more than it tends to save. */
enum { AUTO_DENSE_DIM = 128 };

tk_metric tk_metric_new(size_t dim, tk_metric_form form, tk_arena *arena)
{
    if (dim < 2 || (form == TK_METRIC_AUTO && dim > AUTO_DENSE_DIM))
        form = TK_METRIC_DIAGONAL;
    tk_metric metric = {.dim = dim,
                        .form = form,
                        .scale = TK_NEW(arena, double, tk_padded(dim)),
                        .kernels = tk_trajectory_kernels_for(tk_isa_best())};
    for (size_t i = 0; metric.scale && i < dim; i++)
        metric.scale[i] = 1;
    if (form != TK_METRIC_DIAGONAL) {
        metric.columns = TK_NEW(arena, double, tk_padded(dim) * dim);
        metric.rows = TK_NEW(arena, double, tk_padded(dim) * dim);
    }
    return metric;
}

void tk_metric_copy(tk_metric *to, const tk_metric *from)
{
    const size_t bytes = tk_padded(from->dim) * sizeof(double);
    to->is_dense = from->is_dense;
    memcpy(to->scale, from->scale, bytes);
    if (from->is_dense) {
        memcpy(to->columns, from->columns, from->dim * bytes);
        memcpy(to->rows, from->rows, from->dim * bytes);
    }
}

/* Returns the divergence that remains, up to a constant factor, and 0 if nothing moved. */
static double fit_diagonal(tk_metric *metric, const double *jumps, size_t count)
{
    const size_t dim = metric->dim;
    double divergence = 0;
    for (size_t i = 0; i < dim; i++) {
        double moved = 0, bent = 0;
        for (const double *jump = jumps; jump < jumps + 2 * dim * count; jump += 2 * dim) {
            moved += jump[i] * jump[i];
            bent += jump[dim + i] * jump[dim + i];
        }
        const double scale = sqrt(sqrt(moved) / sqrt(bent));
        if (!isnormal(scale))
            continue;
        /* A flat direction shows no curvature; widen it no faster than the chain explores it. */
        metric->scale[i] = fmin(scale, 100 * sqrt(moved / (double)count));
        divergence += sqrt(moved) * sqrt(bent);
    }
    return divergence;
}

/* The second moments of one half of the jumps, under the diagonal fit, with a little ridge. */
static void second_moments(const tk_metric *metric, const double *jumps, size_t count,
                           bool of_gradient, double *x, double *moments)
{
    const size_t dim = metric->dim;
    for (const double *jump = jumps; jump < jumps + 2 * dim * count; jump += 2 * dim)
        for (size_t i = 0; i < dim; i++) {
            x[i] = of_gradient ? jump[dim + i] * metric->scale[i] : jump[i] / metric->scale[i];
            for (size_t j = 0; j <= i; j++)
                moments[i * dim + j] += x[i] * x[j];
        }
    for (size_t i = 0; i < dim; i++) {
        moments[i * dim + i] *= count > 2 * dim ? 1 + 1e-10 : 1.01;
        for (size_t j = 0; j < i; j++)
            moments[j * dim + i] = moments[i * dim + j];
    }
}

/* Overwrites symmetric `a` with L' a L. */
static void congruence(double *a, const double *lower, size_t dim)
{
    for (size_t i = 0; i < dim; i++)
        for (size_t j = 0; j < dim; j++) {
            double sum = 0;
            for (size_t k = j; k < dim; k++)
                sum += a[i * dim + k] * lower[k * dim + j];
            a[i * dim + j] = sum;
        }
    for (size_t i = 0; i < dim; i++)
        for (size_t j = 0; j < dim; j++) {
            double sum = 0;
            for (size_t k = i; k < dim; k++)
                sum += lower[k * dim + i] * a[k * dim + j];
            a[i * dim + j] = sum;
        }
}

/* With gradient moments L L' and L' (position moments) L = U D U', A is L'^-1 U D^(1/4).
 * Returns the divergence that remains, or NaN. */
static double fit_dense(tk_metric *metric, const double *jumps, size_t count, double *scratch)
{
    const size_t dim = metric->dim, stride = tk_padded(dim);
    double *moved = scratch, *bent = moved + dim * dim, *vectors = bent + dim * dim;
    second_moments(metric, jumps, count, false, vectors, moved);
    second_moments(metric, jumps, count, true, vectors, bent);
    if (!tk_cholesky(bent, dim))
        return NAN;
    congruence(moved, bent, dim);
    tk_symmetric_eigen(moved, dim, vectors);
    double divergence = 0;
    for (size_t j = 0; j < dim; j++) {
        const double root = sqrt(moved[j * dim + j]);
        double *column = vectors + j * dim;
        divergence += root > 0 ? root : NAN;
        tk_solve_lower_transposed(bent, dim, column);
        for (size_t i = 0; i < dim; i++)
            metric->columns[j * stride + i] = metric->rows[i * stride + j] =
                metric->scale[i] * column[i] * sqrt(root);
    }
    return divergence;
}

tokui_status tk_metric_fit(tk_metric *metric, const double *jumps, size_t count, tokui_error *err)
{
    const size_t dim = metric->dim;
    const double diagonal = fit_diagonal(metric, jumps, count);
    if (!(diagonal > 0))
        return TOKUI_OK;
    metric->is_dense = false;
    if (metric->form == TK_METRIC_DIAGONAL ||
        count < (metric->form == TK_METRIC_DENSE ? dim : 3 * dim) + 10)
        return TOKUI_OK;
    tk_arena arena = {0};
    double *scratch = TK_NEW(&arena, double, 3 * dim * dim);
    if (!scratch)
        return tk_no_memory(err);
    const double dense = fit_dense(metric, jumps, count, scratch);
    tk_arena_free(&arena);
    /* Noise alone lets the dense fit look better by about dim / count. */
    const double margin = 1.02 + (double)dim / (double)(2 * count);
    metric->is_dense =
        metric->form == TK_METRIC_DENSE ? isfinite(dense) : dense * margin < diagonal;
    return TOKUI_OK;
}
