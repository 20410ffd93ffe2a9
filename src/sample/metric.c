/* With X the second moments of a chain's jumps in position and G those of its jumps in gradient,
 * Fisher's divergence of the target from a standard normal, under the map w = A u, is
 *   tr(A^-1 X A^-T) + tr(A' G A),   which is least where   A A' G A A' = X.
 * nutpie adapts its metric likewise. It is exact for a normal target. A diagonal A is
 * (X_ii / G_ii)^(1/4), in O(jumps dim); a dense one takes O(jumps dim^2 + dim^3). */
#include "sample/metric.h"

#include <math.h>
#include <string.h>

#include "algebra/dense.h"
#include "base/linalg.h"

/* Past this, a dense product costs more than it tends to save. */
enum { AUTO_DENSE_DIM = 128 };

/* A dense metric needs dim jumps and so many more; to be chosen unasked, this multiple of dim. */
enum { SPARE_JUMPS = 10, AUTO_JUMPS_PER_DIM = 3 };

/* A flat direction shows no curvature, so its scale is at most this many typical jumps. */
static const double MAX_WIDENING = 100;

/* Added to the moments' diagonal, in proportion: with ample jumps, and with few. */
static const double SMALL_RIDGE = 1e-10, LARGE_RIDGE = 0.01;

/* A dense metric must leave this factor less divergence, beyond what noise explains. */
static const double MIN_DENSE_GAIN = 1.02;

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
    to->is_lower = from->is_lower;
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
        double position_cov = 0, gradient_cov = 0;
        for (const double *jump = jumps; jump < jumps + 2 * dim * count; jump += 2 * dim) {
            position_cov += jump[i] * jump[i];
            gradient_cov += jump[dim + i] * jump[dim + i];
        }
        const double scale = sqrt(sqrt(position_cov) / sqrt(gradient_cov));
        if (!isnormal(scale))
            continue;
        metric->scale[i] = fmin(scale, MAX_WIDENING * sqrt(position_cov / (double)count));
        divergence += sqrt(position_cov) * sqrt(gradient_cov);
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
        moments[i * dim + i] *= 1 + (count > 2 * dim ? SMALL_RIDGE : LARGE_RIDGE);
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
static double fit_dense(tk_metric *metric, const double *jumps, size_t count, double *scratch,
                        tk_arena *arena)
{
    const size_t dim = metric->dim, stride = tk_padded(dim);
    double *position_cov = scratch, *gradient_cov = position_cov + dim * dim,
           *vectors = gradient_cov + dim * dim;
    second_moments(metric, jumps, count, false, vectors, position_cov);
    second_moments(metric, jumps, count, true, vectors, gradient_cov);
    if (!tk_cholesky(gradient_cov, dim))
        return NAN;
    congruence(position_cov, gradient_cov, dim);
    arena->failed |= !tk_eigen_decompose(position_cov, dim, vectors);
    double divergence = 0;
    for (size_t j = 0; j < dim; j++) {
        const double root = sqrt(position_cov[j * dim + j]);
        double *column = vectors + j * dim;
        divergence += root > 0 ? root : NAN;
        tk_solve_lower_transposed(gradient_cov, dim, column);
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
    metric->is_dense = metric->is_lower = false;
    if (metric->form == TK_METRIC_DIAGONAL ||
        count < (metric->form == TK_METRIC_DENSE ? dim : AUTO_JUMPS_PER_DIM * dim) + SPARE_JUMPS)
        return TOKUI_OK;
    tk_arena arena = {0};
    double *scratch = TK_NEW(&arena, double, 3 * dim * dim);
    if (!scratch)
        return tk_no_memory(err);
    const double dense = fit_dense(metric, jumps, count, scratch, &arena);
    const bool failed = arena.failed;
    tk_arena_free(&arena);
    if (failed)
        return tk_no_memory(err);
    /* Noise alone lets the dense fit look better by about dim / count. */
    const double margin = MIN_DENSE_GAIN + (double)dim / (double)(2 * count);
    metric->is_dense =
        metric->form == TK_METRIC_DENSE ? isfinite(dense) : dense * margin < diagonal;
    return TOKUI_OK;
}
