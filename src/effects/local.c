/* Newton's method in all of a span's groups at once. With Z a group's coefficients, l' the rows'
 * derivatives and W their curvatures,
 *   g = Z' l' - z,   A = I + Z' W Z = R R',   step = A^-1 g,   gain = g . step / 2.
 * A group whose density fell halves its step. For normal rows one step is exact. For others W is a
 * difference of l', which need only be near the truth, as it only places the nodes of a quadrature.
 * An iteration takes two passes over the rows, and O(terms^2) a row. */
#include "effects/local.h"

#include <string.h>

#include "base/linalg.h"

enum { MAX_ITERATIONS = 100 };

/* The difference's step in eta: in prior standard deviations, and in proportion. */
static const double DIFFERENCE = 1e-5, RELATIVE_DIFFERENCE = 1e-10;

void tk_set_curvature(tk_integration *self, size_t first, size_t end)
{
    if (self->integrand->is_normal)
        return;
    const tk_segment_kernels *kernels = self->kernels;
    const size_t count = end - first;
    double *step = self->spare[0] + first, *curvature = self->curvature + first;
    kernels->add_absolute(NULL, RELATIVE_DIFFERENCE, self->eta + first, count, step);
    for (size_t t = 0; t < self->layout->term_count; t++)
        kernels->add_absolute(step, DIFFERENCE, self->coefficients[t] + first, count, step);
    kernels->add_absolute(self->eta + first, 1, step, count, self->spare[1] + first);
    tk_row_densities(self, self->spare[1], first, end, NULL, self->curvature);
    kernels->positive_slopes(self->derivative + first, curvature, step, count, curvature);
}

/* Adds each cell's sum to the entries of its group's matrix that terms s and t meet at. */
static void add_to_blocks(tk_integration *self, tk_span span, size_t s, size_t t)
{
    const tk_group_layout *layout = self->layout;
    for (size_t g = span.first_group; g < span.end_group; g++) {
        const size_t dim = tk_local_dim(layout, g), first = layout->group_effects[g];
        double *block = self->inverse_roots + layout->group_blocks[g];
        for (size_t c = layout->group_cells[g]; c < layout->group_cells[g + 1]; c++) {
            const size_t a = layout->effect_of[s][c] - first, b = layout->effect_of[t][c] - first;
            block[a * dim + b] += self->sums[c];
            if (s != t)
                block[b * dim + a] += self->sums[c];
        }
    }
}

/* Overwrites Z' W Z with R^-1, or where that cannot be had with the prior's I. */
static void invert_root(double *block, size_t dim)
{
    if (dim == 1) {
        *block = *block < INFINITY ? 1 / sqrt(1 + *block) : 1;
        return;
    }
    if (dim == 2 && block[0] + block[3] < INFINITY) {
        const double first = 1 / sqrt(1 + block[0]), below = block[2] * first;
        const double rest = 1 + block[3] - below * below, second = 1 / sqrt(rest > 1 ? rest : 1);
        memcpy(block, (double[]){first, 0, -below * first * second, second}, 4 * sizeof *block);
        return;
    }
    for (size_t a = 0; a < dim; a++)
        block[a * dim + a] += 1;
    const bool is_factored = tk_cholesky(block, dim);
    for (size_t at = 0; at < dim * dim && !is_factored; at++)
        block[at] = at % (dim + 1) == 0;
    for (size_t a = 0; a < dim; a++) {
        double *row = block + a * dim;
        row[a] = 1 / row[a];
        for (size_t b = 0; b < a; b++) {
            double sum = 0;
            for (size_t k = b; k < a; k++)
                sum += row[k] * block[k * dim + b];
            row[b] = -sum * row[a];
        }
    }
}

void tk_local_factor(tk_integration *self, tk_span span)
{
    const tk_group_layout *layout = self->layout;
    const size_t first = span.first_row, *blocks = layout->group_blocks;
    memset(self->inverse_roots + blocks[span.first_group], 0,
           (blocks[span.end_group] - blocks[span.first_group]) * sizeof(double));
    for (size_t s = 0; s < layout->local_terms; s++) {
        self->kernels->multiply_add(self->curvature + first, self->coefficients[s] + first, NULL,
                                    span.end_row - first, self->spare[0] + first);
        for (size_t t = 0; t <= s; t++) {
            self->kernels->sum(tk_cells_of(layout, span), self->spare[0], self->coefficients[t],
                               self->sums + span.first_cell);
            add_to_blocks(self, span, s, t);
        }
    }
    for (size_t g = span.first_group; g < span.end_group; g++)
        invert_root(self->inverse_roots + blocks[g], tk_local_dim(layout, g));
}

/* `gradient` has a place for every effect. */
static void set_gradient(tk_integration *self, tk_span span, double *gradient)
{
    const tk_group_layout *layout = self->layout;
    for (size_t e = span.first_effect; e < span.end_effect; e++)
        gradient[e] = -self->z[e];
    for (size_t t = 0; t < layout->local_terms; t++) {
        self->kernels->sum(tk_cells_of(layout, span), self->derivative, self->coefficients[t],
                           self->sums + span.first_cell);
        for (size_t c = span.first_cell; c < span.end_cell; c++)
            gradient[layout->effect_of[t][c]] += self->sums[c];
    }
}

/* Sets the group's next step, and returns the gain that it promises; infinity if it goes back. */
static double choose_step(tk_integration *self, size_t g, double log_lik, bool is_first)
{
    const size_t dim = tk_local_dim(self->layout, g), first = self->layout->group_effects[g];
    const double *root = self->inverse_roots + self->layout->group_blocks[g];
    double *step = self->step + first, *gradient = self->gradient + first;
    const double log_joint = log_lik - tk_dot(self->z + first, self->z + first, dim) / 2;
    const double before = self->log_joints[g];
    if (!is_first && isfinite(before) &&
        !(log_joint >= before - TK_DENSITY_ROUNDING * (1 + fabs(before)))) {
        for (size_t a = 0; a < dim; a++) {
            step[a] /= 2;
            gradient[a] = -step[a];
        }
        return INFINITY;
    }
    tk_whiten(root, dim, gradient);
    const double gain = tk_dot(gradient, gradient, dim) / 2;
    tk_colour(root, dim, gradient);
    const bool is_sound = isfinite(log_joint + gain);
    for (size_t a = 0; a < dim; a++)
        step[a] = gradient[a] = is_sound ? gradient[a] : 0;
    self->log_joints[g] = isfinite(log_joint) ? log_joint : -INFINITY;
    return is_sound ? gain : 0;
}

void tk_local_modes(tk_integration *self, tk_span span, double tolerance)
{
    const size_t first = span.first_row, end = span.end_row;
    double *change = self->gradient, *gains = self->sums;
    tolerance = self->integrand->is_normal ? TK_LARGE_NEWTON_GAIN : tolerance;
    for (int iteration = 0, is_moving = true; is_moving && iteration < MAX_ITERATIONS;
         iteration++) {
        tk_add_local_terms(self, span, self->z, self->base, self->eta);
        tk_row_densities(self, self->eta, first, end, self->log_lik, self->derivative);
        tk_set_curvature(self, first, end);
        tk_local_factor(self, span);
        set_gradient(self, span, self->gradient);
        self->kernels->sum(tk_groups_of(self->layout, span), self->log_lik, NULL,
                           gains + span.first_group);
        is_moving = false;
        for (size_t g = span.first_group; g < span.end_group; g++) {
            gains[g] = choose_step(self, g, gains[g], iteration == 0);
            is_moving |= gains[g] > tolerance;
        }
        for (size_t e = span.first_effect; e < span.end_effect; e++)
            self->z[e] += change[e];
    }
    for (size_t g = span.first_group; g < span.end_group; g++)
        self->log_joints[g] += gains[g] <= tolerance ? gains[g] : 0;
    double *shift = self->spare[1] + first;
    tk_add_local_terms(self, span, change, NULL, self->spare[1]);
    self->kernels->add_scaled(self->eta + first, 1, shift, end - first);
    self->kernels->multiply_add(self->curvature + first, shift, NULL, end - first, shift);
    self->kernels->add_scaled(self->derivative + first, -1, shift, end - first);
}

/* Sets each cell's sum to the covariance of the effects of terms s and t. */
static void cell_covariances(tk_integration *self, tk_span span, bool of_prior, size_t s, size_t t)
{
    const tk_group_layout *layout = self->layout;
    for (size_t g = span.first_group; g < span.end_group; g++) {
        const size_t dim = tk_local_dim(layout, g), first = layout->group_effects[g];
        const double *root = self->inverse_roots + layout->group_blocks[g];
        for (size_t c = layout->group_cells[g]; c < layout->group_cells[g + 1]; c++) {
            const size_t a = layout->effect_of[s][c] - first, b = layout->effect_of[t][c] - first;
            double sum = 0;
            for (size_t k = a > b ? a : b; k < dim; k++)
                sum += root[k * dim + a] * root[k * dim + b];
            self->sums[c] = of_prior ? a == b : sum;
        }
    }
}

void tk_local_variances(tk_integration *self, tk_span span, bool of_prior, double *variances,
                        double *const *covariances)
{
    const tk_group_layout *layout = self->layout;
    const tk_segment_kernels *kernels = self->kernels;
    const size_t first = span.first_row, count = span.end_row - first;
    memset(variances + first, 0, count * sizeof *variances);
    for (size_t s = 0; s < layout->local_terms; s++) {
        double *covariance = (covariances ? covariances[s] : self->spare[1]) + first;
        for (size_t t = 0; t < layout->local_terms; t++) {
            cell_covariances(self, span, of_prior, s, t);
            kernels->fill(tk_cells_of(layout, span), self->sums + span.first_cell, NULL,
                          self->spare[0]);
            kernels->multiply_add(self->coefficients[t] + first, self->spare[0] + first,
                                  t > 0 ? covariance : NULL, count, covariance);
        }
        kernels->multiply_add(self->coefficients[s] + first, covariance, variances + first, count,
                              variances + first);
    }
}

double tk_local_volume(const tk_integration *self, size_t group)
{
    const size_t dim = tk_local_dim(self->layout, group);
    const double *root = self->inverse_roots + self->layout->group_blocks[group];
    double volume = 1;
    for (size_t a = 0; a < dim; a++)
        volume *= root[a * dim + a];
    return volume;
}
