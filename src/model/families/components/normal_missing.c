/* As a function of a row's m missing responses y, theta . features is c + h' y - y' P y / 2. So y
 * is N(P^-1 h, P^-1) given the rest, and its integral adds
 *   (m log(2 pi) - log |P| + h' P^-1 h) / 2
 * to c, which is theta . features with y = 0. O(m^3 + m (q + p)). */
#include <math.h>

#include "base/special.h"
#include "model/families/components/normal.h"

typedef struct conditional {
    size_t count, places[TK_MAX_FULL_RESPONSES]; /* among the cells */
    double *root, *h;                            /* P's Cholesky factor, and root^-1 h */
} conditional;

static size_t feature_of(size_t a, size_t b)
{
    return a > b ? tk_triangle(a) + b : tk_triangle(b) + a;
}

bool tk_normal_is_incomplete(const tk_normal *self, const double *cells)
{
    size_t missing = 0;
    for (size_t c = 0; c < self->shape.p; c++)
        missing += isnan(cells[self->shape.q + c]) != 0;
    return self->shape.covariance == TK_FULL && missing > 0 && missing < self->shape.p;
}

static bool condition(const tk_normal *self, const double *theta, const double *cells,
                      double *scratch, conditional *of)
{
    const size_t side = self->shape.q + self->shape.p;
    of->count = 0;
    for (size_t c = self->shape.q; c < side; c++)
        if (isnan(cells[c]))
            of->places[of->count++] = c;
    of->h = scratch;
    of->root = scratch + of->count;
    for (size_t a = 0; a < of->count; a++) {
        double h = 0;
        for (size_t c = 0; c < side; c++)
            h += isnan(cells[c]) ? 0 : theta[feature_of(of->places[a], c)] * cells[c];
        of->h[a] = h;
        for (size_t b = 0; b <= a; b++)
            of->root[a * of->count + b] =
                theta[feature_of(of->places[a], of->places[b])] * (a == b ? -2 : -1);
    }
    if (!tk_cholesky(of->root, of->count))
        return false;
    tk_solve_lower(of->root, of->count, of->h);
    return true;
}

double tk_normal_integrate(const tk_normal *self, const double *theta, const double *cells,
                           double *scratch)
{
    conditional of;
    if (!condition(self, theta, cells, scratch, &of))
        return NAN;
    double sum = ((double)of.count * TK_LOG_2PI + tk_dot(of.h, of.h, of.count)) / 2;
    for (size_t a = 0; a < of.count; a++)
        sum -= log(of.root[a * of.count + a]);
    return sum;
}

void tk_normal_complete(const tk_normal *self, const double *theta, const double *cells,
                        double weight, tk_random *random, double *scratch, double *sums)
{
    conditional of;
    if (!condition(self, theta, cells, scratch, &of))
        return;
    double *y = of.h, *covariance = of.root + of.count * of.count;
    for (size_t a = 0; random && a < of.count; a++)
        y[a] += tk_random_normal(random);
    tk_solve_lower_transposed(of.root, of.count, y);
    tk_cholesky_invert(of.root, of.count, covariance);
    for (size_t a = 0; a < of.count; a++) {
        for (size_t c = 0; c < self->shape.q + self->shape.p; c++)
            if (!isnan(cells[c]))
                sums[feature_of(of.places[a], c)] += weight * y[a] * cells[c];
        for (size_t b = 0; b <= a; b++)
            sums[feature_of(of.places[a], of.places[b])] +=
                weight * (y[a] * y[b] + (random ? 0 : covariance[a * of.count + b]));
    }
}
