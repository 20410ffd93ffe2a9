/* What users see of the factors, whose rotation the likelihood leaves free.
 *
 * Each draw is rotated to lie nearest the mean of the rotated draws (generalised Procrustes;
 * Assmann, Boysen-Hogrefe and Pape 2016), and that mean is put on its principal axes. Varimax
 * (Kaiser 1958) then gives one rotation of the standardised loadings S for all the draws. Promax
 * (Hendrickson and White 1964) regresses the fourth powers of the mean's varimax loadings on each
 * draw's S, and scales the coefficients U so that the factors' covariance (U' U)^-1 has a unit
 * diagonal. A draw costs O(p k^2). Loadings are k runs of p here, and run h of a rotation holds
 * factor h's weights. */
#include <float.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/factor/factor.h"

enum { SAMPLE = 200, ROUNDS = 4, VARIMAX_STEPS = 500, PROMAX_POWER = 4 };

static void rotate_by(const tk_factors *self, const double *turn, const double *from, double *to)
{
    const size_t p = self->p, k = self->k;
    memset(to, 0, p * k * sizeof *to);
    for (size_t h = 0; h < k; h++)
        for (size_t l = 0; l < k; l++)
            tk_add_scaled(to + h * p, turn[h * k + l], from + l * p, p);
}

/* Entry (h, l) is the product of a's run h with b's run l. */
static void cross(const tk_factors *self, const double *a, const double *b, double *products)
{
    const size_t p = self->p, k = self->k;
    for (size_t h = 0; h < k; h++)
        for (size_t l = 0; l < k; l++)
            products[h * k + l] = tk_long_dot(a + h * p, b + l * p, p);
}

/* sign x M M'. */
static void gram(const double *matrix, size_t k, double sign, double *square)
{
    for (size_t h = 0; h < k; h++)
        for (size_t l = 0; l < k; l++)
            square[h * k + l] = sign * tk_dot(matrix + h * k, matrix + l * k, k);
}

/* The rotation that brings `from` nearest to `target`: the orthogonal factor (M M')^(-1/2) M of
 * their products M. Takes 3 k^2 of scratch space. */
static void procrustes(const tk_factors *self, const double *from, const double *target,
                       double *scratch, double *turn)
{
    const size_t k = self->k;
    double *square = scratch, *left = square + k * k, *right = left + k * k;
    cross(self, target, from, turn);
    gram(turn, k, -1, square);
    tk_symmetric_eigen(square, k, right);
    for (size_t h = 0; h < k; h++)
        memcpy(left + tk_place_among(square, k + 1, k, h) * k, right + h * k, k * sizeof *left);
    memset(right, 0, k * k * sizeof *right);
    for (size_t h = 0; h < k; h++) {
        double *own = right + h * k;
        for (size_t l = 0; l < k; l++)
            tk_add_scaled(own, left[h * k + l], turn + l * k, k);
        for (size_t l = 0; l < 2 * h; l++) /* twice, against rounding */
            tk_add_scaled(own, -tk_dot(own, right + l % h * k, k), right + l % h * k, k);
        const double length = fmax(sqrt(tk_dot(own, own, k)), DBL_MIN);
        for (size_t l = 0; l < k; l++)
            own[l] /= length;
    }
    memset(turn, 0, k * k * sizeof *turn);
    for (size_t h = 0; h < k; h++)
        for (size_t l = 0; l < k; l++)
            tk_add_scaled(turn + l * k, left[h * k + l], right + h * k, k);
}

/* Sorts a rotation so that the factors it makes of `from` descend in their sums of squares and have
 * positive sums, and sets those. Takes k^2 + 2 k of scratch space. */
static void order_factors(const tk_factors *self, const double *from, double *scratch, double *turn,
                          double *rotated_loadings)
{
    const size_t p = self->p, k = self->k;
    double *before = memcpy(scratch, turn, k * k * sizeof *turn), *sizes = before + k * k;
    rotate_by(self, turn, from, rotated_loadings);
    for (size_t h = 0; h < k; h++)
        sizes[h] = -tk_dot(rotated_loadings + h * p, rotated_loadings + h * p, p);
    for (size_t h = 0; h < k; h++) {
        double sum = 0;
        for (size_t i = 0; i < p; i++)
            sum += rotated_loadings[h * p + i];
        for (size_t l = 0; l < k; l++)
            turn[tk_place_among(sizes, 1, k, h) * k + l] = copysign(1, sum) * before[h * k + l];
    }
    rotate_by(self, turn, from, rotated_loadings);
}

/* Takes 2 k^2 + 2 k of scratch space. */
static void to_principal_axes(const tk_factors *self, const double *from, double *scratch,
                              double *rotated_loadings)
{
    double *axes = scratch, *square = axes + self->k * self->k;
    cross(self, from, from, square);
    tk_symmetric_eigen(square, self->k, axes);
    order_factors(self, from, square, axes, rotated_loadings);
}

static double communality(const tk_factors *self, const double *loadings, size_t i)
{
    double sum = 0;
    for (size_t h = 0; h < self->k; h++)
        sum += pow(loadings[h * self->p + i], 2);
    return sum;
}

/* Divides by each column's sd under w. */
static void standardise(const tk_factors *self, const double *w, const double *loadings,
                        double *out)
{
    const size_t p = self->p, k = self->k;
    for (size_t i = 0; i < p; i++) {
        const double sd = sqrt(communality(self, loadings, i) + exp(w[p * k + i]));
        for (size_t h = 0; h < k; h++)
            out[h * p + i] = loadings[h * p + i] / sd;
    }
}

/* With Kaiser's normalisation. Each step is the rotation nearest the criterion's gradient. */
static void varimax(const tk_factors *self, const double *loadings, double *scratch)
{
    const size_t p = self->p, k = self->k;
    double *normalised = scratch, *gradient = normalised + p * k;
    for (size_t i = 0; i < p; i++)
        for (size_t h = 0; h < k; h++)
            normalised[h * p + i] =
                loadings[h * p + i] / sqrt(communality(self, loadings, i) + DBL_MIN);
    for (int step = 0; step < VARIMAX_STEPS && k > 1; step++) {
        rotate_by(self, self->turn, normalised, gradient);
        for (double *own = gradient; own < gradient + p * k; own += p) {
            const double mean_square = tk_dot(own, own, p) / (double)p;
            for (size_t i = 0; i < p; i++)
                own[i] *= own[i] * own[i] - mean_square;
        }
        procrustes(self, normalised, gradient, gradient + p * k, self->turn);
    }
}

static void choose_rotation(const tk_factors *self, const double *w, size_t count, double *mean,
                            double *scratch)
{
    const size_t k = self->k, size = self->p * k;
    memset(mean, 0, size * sizeof *mean);
    for (const double *own = w; own < w + count * self->base.dim; own += self->base.dim) {
        standardise(self, own, own, scratch);
        tk_add_scaled(mean, 1 / (double)count, scratch, size);
    }
    for (size_t entry = 0; entry < k * k; entry++)
        self->turn[entry] = entry % (k + 1) == 0;
    if (self->rotation == TK_UNROTATED)
        return;
    varimax(self, mean, scratch);
    order_factors(self, mean, scratch, self->turn, self->target);
    for (size_t at = 0; at < size; at++)
        self->target[at] *= pow(fabs(self->target[at]), PROMAX_POWER - 1);
}

static void rotate_toward(const tk_factors *self, const double *mean, double *scratch, double *w)
{
    const size_t size = self->p * self->k;
    double *turn = scratch + size;
    procrustes(self, w, mean, turn + size, turn);
    rotate_by(self, turn, memcpy(scratch, w, size * sizeof *w), w);
}

tokui_status tk_factor_align(tk_model *model, double *w, size_t count, tokui_error *err)
{
    tk_factors *self = (tk_factors *)model;
    const size_t size = self->p * self->k, sample = tk_min_size(count, SAMPLE);
    double *block = TK_NEW(&model->arena, double, 10 * size);
    if (!block)
        return tk_no_memory(err);
    self->turn = block;
    self->target = block + size;
    double *mean = block + 2 * size, *next = mean + size, *scratch = next + size;
    memcpy(mean, w, size * sizeof *w);
    for (int round = 0; round < ROUNDS; round++) {
        memset(next, 0, size * sizeof *next);
        for (size_t s = 0; s < sample; s++) {
            double *own = w + s * count / sample * model->dim;
            rotate_toward(self, mean, scratch, own);
            tk_add_scaled(next, 1 / (double)sample, own, size);
        }
        to_principal_axes(self, next, scratch, mean);
    }
    for (size_t s = 0; s < count; s++)
        rotate_toward(self, mean, scratch, w + s * model->dim);
    choose_rotation(self, w, count, mean, scratch);
    return TOKUI_OK;
}

/* One draw as users see it, in the work's scratch space. */
typedef struct rotated {
    double *loadings, *standardised; /* the first are on the principal axes */
    double *turn, *correlations;     /* U and (U' U)^-1 */
    double *rest;
} rotated;

static void promax(const tk_factors *self, const rotated *of)
{
    const size_t k = self->k;
    double *root = of->rest;
    cross(self, of->standardised, of->standardised, root);
    cross(self, self->target, of->standardised, of->turn);
    tk_cholesky(root, k);
    for (size_t h = 0; h < k; h++)
        tk_cholesky_solve(root, k, of->turn + h * k);
    gram(of->turn, k, 1, root);
    tk_cholesky(root, k);
    tk_cholesky_invert(root, k, of->correlations);
    for (size_t h = 0; h < k; h++)
        root[h] = sqrt(of->correlations[h * k + h]);
    for (size_t h = 0; h < k; h++)
        for (size_t l = 0; l < k; l++) {
            of->turn[h * k + l] *= root[h];
            of->correlations[h * k + l] /= root[h] * root[l];
        }
}

/* Before any draws are aligned, a point is put on its own principal axes, and not rotated. */
static rotated rotate(const tk_factors *self, const double *w, const tk_factor_work *work)
{
    const size_t k = self->k, size = self->p * k;
    double *at = work->scratch;
    const rotated of = {at, at + size, at + 2 * size, at + 3 * size, at + 4 * size};
    if (self->turn)
        memcpy(of.loadings, w, size * sizeof *w);
    else
        to_principal_axes(self, w, of.rest, of.loadings);
    standardise(self, w, of.loadings, of.standardised);
    for (size_t entry = 0; entry < k * k; entry++) {
        of.correlations[entry] = entry % (k + 1) == 0;
        of.turn[entry] = self->turn ? self->turn[entry] : of.correlations[entry];
    }
    if (self->turn && self->rotation == TK_PROMAX)
        promax(self, &of);
    rotate_by(self, of.turn, memcpy(of.rest, of.standardised, size * sizeof *w), of.standardised);
    return of;
}

void tk_factor_outputs(const tk_model *model, void *work, const double *w, double *values)
{
    const tk_factors *self = (const tk_factors *)model;
    const size_t p = self->p, k = self->k;
    const rotated of = rotate(self, w, work);
    for (size_t at = 0; at < p * k; at++)
        *values++ = self->scalings[at / k].sd * of.loadings[at % k * p + at / k];
    for (size_t i = 0; i < p; i++)
        *values++ = self->scalings[i].sd * exp(w[p * k + i] / 2);
    for (size_t i = 0; i < p && self->has_means; i++)
        *values++ = self->scalings[i].centre + self->scalings[i].sd * tk_factor_mean(self, w, i);
    for (size_t at = 0; at < p * k; at++)
        *values++ = of.standardised[at % k * p + at / k];
    for (size_t h = 0; h < k && self->rotation == TK_PROMAX; h++)
        for (size_t l = 0; l < h; l++)
            *values++ = of.correlations[h * k + l];
}

/* Given a whole row, the factors are N(L'^-1 A' (x - means), (L L')^-1), and the rotated ones are
 * U^-1 times those. Missing cells enter by their mean and their covariance. */
void tk_factor_scores(const tk_model *model, void *scratch, const double *w, double *means,
                      double *variances)
{
    const tk_factors *self = (const tk_factors *)model;
    const size_t p = self->p, k = self->k, rows = tk_padded(model->n);
    tk_factor_work *work = scratch;
    tk_factor_expand(self, w, work);
    const rotated of = rotate(self, w, work);
    double *weights = of.loadings, *along = of.rest;
    for (size_t h = 0; h < k; h++) {
        memset(along, 0, k * sizeof *along);
        memset(weights + h * p, 0, p * sizeof *weights);
        for (size_t l = 0; l < k; l++)
            tk_add_scaled(along, of.correlations[h * k + l], of.turn + l * k, k);
        tk_solve_lower(work->root, k, along);
        for (size_t l = 0; l < k; l++)
            tk_add_scaled(weights + h * p, along[l], work->whitened + l * self->stride, p);
        self->kernels->combine(self->x, rows, weights + h * p, p, model->n, means + h * rows);
        const double centre = tk_dot(weights + h * p, work->means, p),
                     variance = tk_dot(along, along, k);
        for (size_t at = h * rows; at < h * rows + model->n; at++) {
            means[at] -= centre;
            variances[at] = variance;
        }
    }
    for (size_t r = 0; r < self->incomplete_count; r++) {
        const tk_incomplete_row *row = &self->incomplete[r];
        tk_factor_integrate(self, row, true, work);
        for (size_t h = 0; h < k; h++) {
            for (size_t a = 0; a < row->count; a++)
                along[a] = weights[h * p + row->missing[a]];
            means[h * rows + row->row] += tk_dot(along, work->y, row->count);
            for (size_t a = 0; a < row->count; a++)
                variances[h * rows + row->row] +=
                    along[a] * tk_dot(work->covariance + a * row->count, along, row->count);
        }
    }
}
