/* Let x be a row with 0 in its m missing cells, Q the part of the precision P that belongs to them,
 * and h their part of P (means - x). They are N(Q^-1 h, Q^-1) given the rest, and their integral
 * adds
 *   (m log(2 pi) - log |Q| + h' Q^-1 h) / 2
 * to the log density at x. A row costs O(m p + m^3). */
#include <string.h>

#include "base/linalg.h"
#include "model/families/factor/factor.h"

double tk_factor_integrate(const tk_factors *self, const tk_incomplete_row *row,
                           bool with_covariance, tk_factor_work *work)
{
    const size_t m = row->count;
    double *y = work->y, *root = work->covariance + m * m, sum = 0;
    for (size_t a = 0; a < m; a++) {
        const double *precision = work->precision + row->missing[a] * self->stride;
        y[a] = work->weighted_means[row->missing[a]] - tk_long_dot(precision, row->x, self->p);
        sum -= self->log_units[row->missing[a]];
        for (size_t b = 0; b <= a; b++)
            root[a * m + b] = precision[row->missing[b]];
    }
    if (m == 1) {
        const double h = *y;
        *work->covariance = 1 / *root;
        *y *= *work->covariance;
        return sum + (h * *y - log(*root)) / 2;
    }
    if (!tk_cholesky(root, m))
        return NAN;
    tk_solve_lower(root, m, y);
    for (size_t a = 0; a < m; a++)
        sum += y[a] * y[a] / 2 - log(root[a * m + a]);
    tk_solve_lower_transposed(root, m, y);
    if (with_covariance)
        tk_cholesky_invert(root, m, work->covariance);
    return sum;
}

double tk_factor_integrate_rows(const tk_factors *self, bool with_moments, tk_factor_work *work)
{
    const size_t p = self->p, stride = self->stride;
    const double share = 1 / (double)self->base.n;
    double *first = work->expected.first, *second = work->expected.second, sum = 0;
    if (with_moments) {
        memcpy(first, self->moments.first, p * sizeof *first);
        memset(second, 0, p * stride * sizeof *second);
    }
    /* `second` gathers half of what the missing cells add, and its transpose is the other half. */
    for (size_t r = 0; r < self->incomplete_count; r++) {
        const tk_incomplete_row *row = &self->incomplete[r];
        sum += tk_factor_integrate(self, row, with_moments, work);
        for (size_t a = 0; with_moments && a < row->count; a++) {
            double *own = second + row->missing[a] * stride;
            first[row->missing[a]] += share * work->y[a];
            tk_add_scaled(own, work->y[a], row->x, p);
            for (size_t b = 0; b < row->count; b++)
                own[row->missing[b]] +=
                    (work->y[a] * work->y[b] + work->covariance[a * row->count + b]) / 2;
        }
    }
    for (size_t i = 0; with_moments && i < p; i++)
        for (size_t j = 0; j <= i; j++)
            second[i * stride + j] = second[j * stride + i] =
                self->moments.second[i * stride + j] +
                share * (second[i * stride + j] + second[j * stride + i]);
    return sum;
}
