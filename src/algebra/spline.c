#include "algebra/spline.h"

#include <math.h>

#include "base/linalg.h"
#include "base/special.h"

void tk_spline_knots(const double *distinct, size_t count, size_t k, double *knots)
{
    for (size_t j = 0; j < k; j++) {
        const double place = (double)(j * (count - 1)) / (double)(k - 1);
        const size_t below = tk_min_size((size_t)place, count - 2);
        knots[j] =
            distinct[below] + (place - (double)below) * (distinct[below + 1] - distinct[below]);
    }
}

/* Rows d of second divided differences meet the two constraints, and their D E D' is tridiagonal.
 * Returns L^-1 D / 12, for its Cholesky factor L, as the last k of each row's k + 2 weights. */
static double *unit_roughness(const double *knots, size_t k, tk_arena *arena)
{
    const size_t m = k - 2, width = k + 2;
    double *weights = TK_NEW(arena, double, m *width), *lower = TK_NEW(arena, double, m *m);
    if (arena->failed)
        return NULL;
    for (size_t j = 0; j < m; j++) {
        const double left = knots[j + 1] - knots[j], right = knots[j + 2] - knots[j + 1];
        double *d = weights + j * width + 2 + j;
        d[0] = 1 / (12 * left);
        d[2] = 1 / (12 * right);
        d[1] = -d[0] - d[2];
        lower[j * m + j] = (left + right) / 3;
        if (j + 1 < m)
            lower[j * m + j + 1] = lower[(j + 1) * m + j] = right / 6;
    }
    if (!tk_cholesky(lower, m))
        return NULL;
    for (size_t j = 0; j < m; j++)
        for (size_t f = 2; f < width; f++) {
            const double before = j > 0 ? lower[j * m + j - 1] * weights[(j - 1) * width + f] : 0;
            weights[j * width + f] = (weights[j * width + f] - before) / lower[j * m + j];
        }
    return weights;
}

/* Takes each function's regression on 1 and u out of it. Returns their mean products. */
static double *remove_lines(double *weights, const double *u, size_t n, const double *knots,
                            size_t k, tk_arena *arena)
{
    const size_t m = k - 2, width = k + 2;
    double *lower = TK_NEW(arena, double, k *k), *row = TK_NEW(arena, double, k);
    double *cubes = TK_NEW(arena, double, k), *products = TK_NEW(arena, double, m *m);
    if (arena->failed)
        return NULL;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < k; j++)
            cubes[j] = fabs(u[i] - knots[j]) * (u[i] - knots[j]) * (u[i] - knots[j]);
        row[0] = 1;
        row[1] = u[i];
        for (size_t j = 0; j < m; j++)
            row[2 + j] = tk_dot(weights + j * width + 2, cubes, k);
        tk_cholesky_update(lower, k, row);
    }
    for (size_t j = 0; j < m; j++) {
        const double *own = lower + (2 + j) * k, slope = own[1] / lower[k + 1];
        weights[j * width] = (slope * lower[k] - own[0]) / lower[0];
        weights[j * width + 1] = -slope;
        for (size_t other = 0; other < m; other++)
            products[j * m + other] = tk_dot(own + 2, lower + (2 + other) * k + 2, m) / (double)n;
    }
    return products;
}

double *tk_spline_basis(const double *u, size_t n, const double *knots, size_t k, tk_arena *arena)
{
    const size_t m = k - 2, width = k + 2;
    double *weights = unit_roughness(knots, k, arena), total = 0;
    double *products = weights ? remove_lines(weights, u, n, knots, k, arena) : NULL;
    double *vectors = TK_NEW(arena, double, m *m), *basis = TK_NEW(arena, double, m *width);
    if (!products || arena->failed)
        return NULL;
    tk_symmetric_eigen(products, m, vectors);
    for (size_t j = 0; j < m; j++)
        total += products[j * m + j];
    for (size_t j = 0; j < m; j++) {
        double *row = basis + (m - 1 - tk_place_among(products, m + 1, m, j)) * width;
        for (size_t other = 0; other < m; other++)
            tk_add_scaled(row, vectors[j * m + other] / sqrt(total), weights + other * width,
                          width);
    }
    return isfinite(tk_dot(basis, basis, m * width)) ? basis : NULL;
}
