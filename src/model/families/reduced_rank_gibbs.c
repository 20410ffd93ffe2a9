/* Given B, A is normal, and the other way round, at any temperature. With W the diagonal matrix of
 * beta s_j, the precisions are
 *   of A u, for an eigenvector u of x'x with the eigenvalue l:   l B'WB + I / sd_a^2;
 *   of row j of B:                                               W_jj A x'x A' + I / sd_b^2.
 * Those two steps alone creep along the ridge (A, B) -> (RA, B R^-1) where the likelihood is
 * constant, so each sweep also moves along it (Liu and Sabatti 2000). A sweep is
 * O((inputs + outputs) (rank^3 + rank inputs)) for any n. */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "model/families/reduced_rank.h"

/* A random-walk step is best at about 2.4 sds of its target, which the curvature at the mode gives.
 * The second keeps the step finite where that vanishes. */
static const double STEP_IN_SDS = 2.4, MIN_CURVATURE = 0.3;
enum { STRETCH_STEPS = 2 };

size_t tk_reduced_rank_scratch(const tk_reduced_rank *self)
{
    const size_t size = self->rank + 1;
    return self->outputs + 2 * self->width + size * (2 * size + 2 * self->width + 1);
}

/* Overwrites x with a draw from N(P^-1 x, P^-1), where P = L L'. */
static void draw_normal(const double *lower, size_t size, tk_random *random, double *x)
{
    tk_solve_lower(lower, size, x);
    for (size_t i = 0; i < size; i++)
        x[i] += tk_random_normal(random);
    tk_solve_lower_transposed(lower, size, x);
}

/* The factor of scale x `square` + I / sd^2. Rounding can hide the prior's part. */
static bool factor_precision(const double *square, double scale, double sd, size_t size,
                             double *lower)
{
    for (size_t i = 0; i < size * size; i++)
        lower[i] = scale * square[i];
    for (size_t i = 0; i < size; i++)
        lower[i * size + i] += 1 / (sd * sd);
    return tk_cholesky(lower, size);
}

/* Along the eigenvectors of x' x the columns of A are independent. */
static void draw_a(const tk_reduced_rank *self, const double *weight, double *scratch,
                   tk_random *random, const tk_rank_parts *at)
{
    const size_t rank = self->rank, inputs = self->inputs, width = self->width;
    double *square = scratch, *lower = square + rank * rank, *linear_term = lower + rank * rank;
    double *column = linear_term + rank * inputs;
    memset(square, 0, rank * rank * sizeof *square);
    memset(linear_term, 0, rank * inputs * sizeof *linear_term);
    for (size_t j = 0; j < self->outputs; j++)
        for (size_t h = 0; h < rank; h++) {
            const double part = weight[j] * at->b[j * rank + h];
            tk_add_scaled(square + h * rank, part, at->b + j * rank, rank);
            tk_add_scaled(linear_term + h * inputs, part, self->gram + (width + j) * width, inputs);
            if (width > inputs)
                tk_add_scaled(linear_term + h * inputs, -part * at->c[j],
                              self->gram + inputs * width, inputs);
        }
    for (size_t m = 0; m < inputs; m++) {
        const double *axis = self->axes + m * inputs;
        if (!factor_precision(square, self->lengths[m], self->sd_a, rank, lower))
            continue;
        for (size_t h = 0; h < rank; h++)
            column[h] = tk_dot(linear_term + h * inputs, axis, inputs);
        draw_normal(lower, rank, random, column);
        for (size_t h = 0; h < rank; h++) {
            double *row = at->a + h * inputs;
            tk_add_scaled(row, column[h] - tk_dot(row, axis, inputs), axis, inputs);
        }
    }
}

/* Each response is a regression on Ax and the intercept's 1. */
static void draw_b(const tk_reduced_rank *self, const double *weight, double *scratch,
                   tk_random *random, const tk_rank_parts *at)
{
    const size_t rank = self->rank, inputs = self->inputs, width = self->width;
    const size_t size = rank + width - inputs;
    double *square = scratch, *lower = square + size * size, *map = lower + size * size;
    double *mapped = map + size * width, *row = mapped + width;
    memset(map, 0, size * width * sizeof *map);
    for (size_t h = 0; h < size; h++)
        if (h < rank)
            memcpy(map + h * width, at->a + h * inputs, inputs * sizeof *map);
        else
            map[h * width + inputs] = 1;
    for (size_t h = 0; h < size; h++) {
        for (size_t m = 0; m < width; m++)
            mapped[m] = tk_dot(self->gram + m * width, map + h * width, width);
        for (size_t g = 0; g <= h; g++)
            square[h * size + g] = square[g * size + h] = tk_dot(mapped, map + g * width, width);
    }
    bool usable = false;
    for (size_t j = 0; j < self->outputs; j++) {
        if (j == 0 || weight[j] != weight[j - 1])
            usable = factor_precision(square, weight[j], self->sd_b, size, lower);
        if (!usable)
            continue;
        for (size_t h = 0; h < size; h++)
            row[h] = weight[j] * tk_dot(map + h * width, self->gram + (width + j) * width, width);
        draw_normal(lower, size, random, row);
        memcpy(at->b + j * rank, row, rank * sizeof *row);
        if (size > rank)
            at->c[j] = row[rank];
    }
}

static double column_dot(const tk_reduced_rank *self, const double *b, size_t h, size_t g)
{
    double sum = 0;
    for (size_t j = 0; j < self->outputs; j++)
        sum += b[j * self->rank + h] * b[j * self->rank + g];
    return sum / (self->sd_b * self->sd_b);
}

static double row_dot(const tk_reduced_rank *self, const double *a, size_t h, size_t g)
{
    return tk_dot(a + h * self->inputs, a + g * self->inputs, self->inputs) /
           (self->sd_a * self->sd_a);
}

/* Row h of A gains t times row g, and column g of B loses t times column h; t is normal. */
static void shear(const tk_reduced_rank *self, size_t h, size_t g, tk_random *random,
                  const tk_rank_parts *at)
{
    const double precision = row_dot(self, at->a, g, g) + column_dot(self, at->b, h, h);
    const double linear_term = column_dot(self, at->b, h, g) - row_dot(self, at->a, h, g);
    const double t = (linear_term + sqrt(precision) * tk_random_normal(random)) / precision;
    tk_add_scaled(at->a + h * self->inputs, t, at->a + g * self->inputs, self->inputs);
    for (size_t j = 0; j < self->outputs; j++)
        at->b[j * self->rank + g] -= t * at->b[j * self->rank + h];
}

/* Row h of A grows by e^s and column h of B shrinks by it: Metropolis steps in s, whose width
 * depends only on what they leave unchanged. */
static void stretch(const tk_reduced_rank *self, size_t h, tk_random *random,
                    const tk_rank_parts *at)
{
    const double excess = (double)self->inputs - (double)self->outputs;
    double in_a = row_dot(self, at->a, h, h), in_b = column_dot(self, at->b, h, h), factor = 1;
    const double width =
        STEP_IN_SDS / sqrt(MIN_CURVATURE + 2 * sqrt(4 * in_a * in_b + excess * excess));
    for (int attempt = 0; attempt < STRETCH_STEPS; attempt++) {
        const double s = width * tk_random_normal(random), grown = exp(2 * s);
        const double gain = excess * s - (in_a * (grown - 1) + in_b * (1 / grown - 1)) / 2;
        if (gain < 0 && log(tk_random_uniform(random)) > gain)
            continue;
        in_a *= grown;
        in_b /= grown;
        factor *= sqrt(grown);
    }
    for (size_t m = 0; m < self->inputs; m++)
        at->a[h * self->inputs + m] *= factor;
    for (size_t j = 0; j < self->outputs; j++)
        at->b[j * self->rank + h] /= factor;
}

void tk_reduced_rank_gibbs(const tk_model *model, void *work, double beta, tk_random *random,
                           double *w)
{
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    const tk_rank_parts at = tk_rank_parts_of(self, w);
    double *weight = work, *scratch = weight + self->outputs;
    for (size_t j = 0; j < self->outputs; j++) {
        if (!self->known_noise)
            at.log_precision[j] =
                tk_random_log_gamma(random, 1 + beta * (double)model->n / 2) -
                log(self->noise[j] + beta * tk_reduced_rank_misfit(self, w, j, scratch) / 2);
        weight[j] = self->known_noise ? beta / self->noise[j] : beta * exp(at.log_precision[j]);
    }
    for (size_t h = 0; h < self->rank; h++) {
        stretch(self, h, random, &at);
        for (size_t g = 0; g < self->rank; g++)
            if (g != h)
                shear(self, h, g, random, &at);
    }
    draw_a(self, weight, scratch, random, &at);
    draw_b(self, weight, scratch, random, &at);
}
