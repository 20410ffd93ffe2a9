/* By moments, a normal from N draws in d dimensions is off by a divergence of d^2 / (4 N), even if
 * the posterior is normal. Score matching (Hyvarinen 2005) is then exact. With x = L^-1 (w - mean)
 * whitened by the draws' own covariance L L', and g = L' grad log p, least squares on
 *   g = -A (x - m)   gives   A = -(cov(x, g) + cov(g, x)) / 2,   m = A^-1 mean(g),
 * and so the mean + L m and the covariance L A^-1 L' of w. */
#include "sample/bridge/normal.h"

#include <string.h>

#include "base/linalg.h"
#include "simd/dense.h"

/* Sets the means of `values`, and returns its centred columns over sqrt(count); or NULL. */
static double *centred_columns(const double *values, size_t count, size_t dim, double *mean,
                               tk_arena *arena)
{
    double *columns = TK_NEW(arena, double, count *dim);
    const double root = sqrt((double)count);
    if (arena->failed)
        return NULL;
    for (size_t s = 0; s < count; s++)
        tk_add_scaled(mean, 1 / (double)count, values + s * dim, dim);
    for (size_t s = 0; s < count; s++)
        for (size_t j = 0; j < dim; j++)
            columns[j * count + s] = (values[s * dim + j] - mean[j]) / root;
    return columns;
}

/* a' b, where each has `dim` columns; or NULL. */
static double *product_of(const double *a, const double *b, size_t dim, size_t rows,
                          tk_arena *arena)
{
    double *product = TK_NEW(arena, double, dim *dim);
    arena->failed |=
        arena->failed ||
        !tk_dense_kernels_for(tk_isa_best())->cross_product(a, dim, b, dim, rows, product);
    return arena->failed ? NULL : product;
}

static void transpose(double *a, size_t dim)
{
    for (size_t j = 0; j < dim; j++)
        for (size_t k = 0; k < j; k++) {
            const double held = a[j * dim + k];
            a[j * dim + k] = a[k * dim + j];
            a[k * dim + j] = held;
        }
}

/* Overwrites a symmetric matrix with its Cholesky factor, by rows. */
static bool factor(double *a, size_t dim, tk_arena *scratch)
{
    const tk_factoring outcome = tk_dense_kernels_for(tk_isa_best())->cholesky(a, dim, dim);
    scratch->failed |= outcome == TK_OUT_OF_MEMORY;
    transpose(a, dim);
    for (size_t j = 0; j < dim; j++)
        memset(a + j * dim + j + 1, 0, (dim - j - 1) * sizeof *a);
    return outcome == TK_FACTORED;
}

/* Frees the scratch space, in which the mean and the covariance, or NULL, may live. */
static tokui_status finish(const double *mean, double *covariance, size_t dim, tk_arena *scratch,
                           tk_arena *arena, tk_reference *normal, tokui_error *err)
{
    *normal = (tk_reference){0};
    if (covariance && factor(covariance, dim, scratch))
        *normal = (tk_reference){dim, tk_arena_copy(arena, mean, dim, sizeof *mean),
                                 tk_arena_copy(arena, covariance, dim * dim, sizeof *covariance),
                                 .diagonal = TK_NEW(arena, double, dim)};
    for (size_t j = 0; j < normal->dim && !arena->failed; j++)
        normal->diagonal[j] = normal->lower[j * dim + j];
    const bool failed = scratch->failed || arena->failed;
    tk_arena_free(scratch);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_normal_by_moments(const tk_weighted_draws *draws, tk_arena *arena,
                                  tk_reference *normal, tokui_error *err)
{
    const size_t dim = draws->dim, count = draws->count;
    tk_arena scratch = {0};
    double *mean = TK_NEW(&scratch, double, dim);
    const double *columns = centred_columns(draws->w, count, dim, mean, &scratch);
    return finish(mean, product_of(columns, columns, dim, count, &scratch), dim, &scratch, arena,
                  normal, err);
}

/* A, from cov(w, grad log p) by columns, which it destroys; or NULL. */
static double *whitened_precision(double *covariance, const tk_reference *moments,
                                  tk_arena *scratch)
{
    const size_t dim = moments->dim;
    double *lower = tk_arena_copy(scratch, moments->lower, dim * dim, sizeof *lower);
    if (scratch->failed)
        return NULL;
    for (size_t j = 0; j < dim; j++)
        tk_solve_lower(moments->lower, dim, covariance + j * dim);
    transpose(covariance, dim);
    transpose(lower, dim);
    double *a = product_of(covariance, lower, dim, dim, scratch);
    for (size_t j = 0; a && j < dim; j++)
        for (size_t k = 0; k <= j; k++)
            a[j * dim + k] = a[k * dim + j] = -(a[j * dim + k] + a[k * dim + j]) / 2;
    return a;
}

tokui_status tk_normal_by_scores(const tk_weighted_draws *draws, const double *gradients,
                                 const tk_reference *moments, tk_arena *arena, tk_reference *normal,
                                 tokui_error *err)
{
    const size_t dim = draws->dim, count = draws->count;
    tk_arena scratch = {0};
    double *mean = TK_NEW(&scratch, double, dim), *mean_gradient = TK_NEW(&scratch, double, dim);
    double *root = tk_arena_copy(&scratch, moments->lower, dim * dim, sizeof *root);
    const double *of_w = centred_columns(draws->w, count, dim, mean, &scratch);
    const double *of_gradients = centred_columns(gradients, count, dim, mean_gradient, &scratch);
    double *precision =
        whitened_precision(product_of(of_w, of_gradients, dim, count, &scratch), moments, &scratch);
    if (!precision || !factor(precision, dim, &scratch))
        return finish(mean, NULL, dim, &scratch, arena, normal, err);
    for (size_t j = 0; j < dim; j++)
        tk_solve_lower(precision, dim, root + j * dim);
    double *covariance = product_of(root, root, dim, dim, &scratch);
    for (size_t j = 0; covariance && j < dim; j++)
        mean[j] += tk_long_dot(covariance + j * dim, mean_gradient, dim);
    return finish(mean, covariance, dim, &scratch, arena, normal, err);
}
