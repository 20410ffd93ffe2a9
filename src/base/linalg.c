/* Cholesky's factorisation A = L L' and its inverse cost O(dim^3), and a solve or an update of rank
 * one O(dim^2). The cyclic Jacobi method rotates each pair (p, q) by the angle t with
 *   cot(2 t) = (a_pp - a_qq) / (2 a_pq),
 *
 * which makes a_pq zero. A sweep over all the pairs costs O(dim^3). */
#include "base/linalg.h"

#include <math.h>

/* Convergence is quadratic, so the limit is only a guard. */
enum { MAX_JACOBI_SWEEPS = 60 };
static const double JACOBI_TOLERANCE = 1e-15; /* of a_pq, relative to sqrt(a_pp a_qq) */

/* By columns, whose entries do not wait for one another. */
bool tk_cholesky(double *a, size_t dim)
{
    for (size_t j = 0; j < dim; j++) {
        double *row = a + j * dim;
        const double pivot = row[j] - tk_long_dot(row, row, j);
        if (!(pivot > 0 && isfinite(pivot)))
            return false;
        row[j] = sqrt(pivot);
        for (size_t i = j + 1; i < dim; i++) {
            a[i * dim + j] = (a[i * dim + j] - tk_long_dot(a + i * dim, row, j)) / row[j];
            row[i] = 0;
        }
    }
    return true;
}

void tk_solve_lower(const double *lower, size_t dim, double *x)
{
    for (size_t i = 0; i < dim; i++)
        x[i] = (x[i] - tk_long_dot(lower + i * dim, x, i)) / lower[i * dim + i];
}

void tk_solve_lower_transposed(const double *lower, size_t dim, double *x)
{
    for (size_t i = dim; i-- > 0;) {
        x[i] /= lower[i * dim + i];
        tk_add_scaled(x, -x[i], lower + i * dim, i);
    }
}

void tk_cholesky_solve(const double *lower, size_t dim, double *x)
{
    tk_solve_lower(lower, dim, x);
    tk_solve_lower_transposed(lower, dim, x);
}

static void rotate(double *a, double *b, double cosine, double sine)
{
    const double first = *a;
    *a = cosine * first + sine * *b;
    *b = cosine * *b - sine * first;
}

void tk_cholesky_invert(const double *lower, size_t dim, double *inverse)
{
    /* From the last row up, as L' inverse = L^-1 is known above its diagonal. */
    for (size_t i = dim; i-- > 0;) {
        const double pivot = 1 / lower[i * dim + i];
        double *row = inverse + i * dim, diagonal = pivot;
        for (size_t j = i + 1; j < dim; j++)
            row[j] = 0;
        for (size_t k = i + 1; k < dim; k++)
            tk_add_scaled(row + i + 1, -pivot * lower[k * dim + i], inverse + k * dim + i + 1,
                          dim - i - 1);
        for (size_t k = i + 1; k < dim; k++) {
            inverse[k * dim + i] = row[k];
            diagonal -= lower[k * dim + i] * row[k];
        }
        row[i] = diagonal * pivot;
    }
}

void tk_cholesky_update(double *lower, size_t dim, double *x)
{
    for (size_t j = 0; j < dim; j++) {
        if (x[j] == 0)
            continue;
        const double radius = hypot(lower[j * dim + j], x[j]);
        const double cosine = lower[j * dim + j] / radius, sine = x[j] / radius;
        for (size_t i = j; i < dim; i++)
            rotate(&lower[i * dim + j], &x[i], cosine, sine);
    }
}

void tk_symmetric_eigen(double *a, size_t dim, double *vectors)
{
    for (size_t i = 0; i < dim * dim; i++)
        vectors[i] = i % (dim + 1) == 0;
    bool rotated = true;
    for (int sweep = 0; sweep < MAX_JACOBI_SWEEPS && rotated; sweep++) {
        rotated = false;
        for (size_t p = 0; p < dim; p++)
            for (size_t q = p + 1; q < dim; q++) {
                const double off = a[p * dim + q], app = a[p * dim + p], aqq = a[q * dim + q];
                if (!(fabs(off) > JACOBI_TOLERANCE * sqrt(fabs(app * aqq))))
                    continue;
                const double half = (app - aqq) / (2 * off);
                const double tangent = copysign(1, half) / (fabs(half) + hypot(half, 1));
                const double cosine = 1 / hypot(tangent, 1), sine = tangent * cosine;
                for (size_t k = 0; k < dim; k++) {
                    rotate(&a[p * dim + k], &a[q * dim + k], cosine, sine);
                    rotate(&vectors[p * dim + k], &vectors[q * dim + k], cosine, sine);
                }
                for (size_t k = 0; k < dim; k++)
                    rotate(&a[k * dim + p], &a[k * dim + q], cosine, sine);
                a[p * dim + q] = a[q * dim + p] = 0;
                rotated = true;
            }
    }
}
