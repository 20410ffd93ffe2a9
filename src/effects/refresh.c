/* Two Metropolis-Hastings steps under the normal approximation at the mode m. Each proposes, in
 * coordinates x that are standard normal under it,
 *   x' = rho x + sqrt(1 - rho^2) e,   e ~ N(0, I)
 * (Cotter, Roberts, Stuart and White 2013), and accepts by the ratio of the posterior to that
 * normal. The first moves the shared effects, and takes the local ones along as their mode would
 * move. The second moves each group's local effects on their own. They take three passes over the
 * rows. */
#include "effects/refresh.h"

#include <string.h>

#include "base/linalg.h"

/* For the shared effects rho is the root of 1 - SHARED_REACH / their number, or 0. */
static const double SHARED_REACH = 40, LOCAL_RHO = 0.2;

/* Sets each group's joint log density at `z`, and returns the whole. */
static double set_log_joints(tk_integration *of, const double *z, double *log_joints)
{
    const tk_group_layout *layout = of->layout;
    const double *shared = z + layout->local_count;
    double sum = -tk_dot(shared, shared, layout->shared_count) / 2;
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
        const tk_span span = tk_chunk(layout, chunk);
        tk_set_base(of, z, span.first_row, span.end_row);
        tk_add_local_terms(of, span, z, of->base, of->eta);
        tk_row_densities(of, of->eta, span.first_row, span.end_row, of->log_lik, NULL);
        of->kernels->sum(tk_groups_of(layout, span), of->log_lik, NULL,
                         log_joints + span.first_group);
    }
    for (size_t g = 0; g < layout->group_count; g++) {
        const double *own = z + layout->group_effects[g];
        log_joints[g] -= tk_dot(own, own, tk_local_dim(layout, g)) / 2;
        sum += log_joints[g];
    }
    return sum;
}

/* x' S x, from S's lower triangle. */
static double quadratic_form(const tk_schur *schur, const double *x)
{
    const tk_pattern *pattern = &schur->coupling->pattern;
    double sum = 0;
    for (size_t j = 0; j < pattern->size; j++) {
        double column = -schur->values[pattern->starts[j]] * x[j] / 2;
        for (int at = pattern->starts[j]; at < pattern->starts[j + 1]; at++)
            column += schur->values[at] * x[pattern->rows[at]];
        sum += 2 * column * x[j];
    }
    return sum;
}

/* Leaves `change` as the shared effects' distance from their mode. */
static void move_shared(tk_likelihood *self, tk_random *random, double log_joint, double *z)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    const size_t count = layout->shared_count, bytes = layout->effect_count * sizeof *z;
    const double reach = fmin(1, SHARED_REACH / (double)count), rho = sqrt(1 - reach);
    double *from = self->change, *to = self->normal, *tried = memcpy(self->drawn, z, bytes);
    for (size_t j = 0; j < count; j++) {
        from[j] = z[layout->local_count + j] - of->z[layout->local_count + j] - self->shift[j];
        to[j] = sqrt(reach) * tk_random_normal(random);
    }
    tk_factor_correlate(self->schur.factor, to);
    tk_add_scaled(to, rho, from, count);
    const double correction =
        (quadratic_form(&self->schur, to) - quadratic_form(&self->schur, from)) / 2;
    tk_add_scaled(to, -1, from, count);
    tk_schur_move(&self->schur, to, tried);
    if (log(tk_random_uniform(random)) <
        set_log_joints(of, tried, of->sums) - log_joint + correction) {
        memcpy(z, tried, bytes);
        memcpy(of->log_joints, of->sums, layout->group_count * sizeof *z);
        tk_add_scaled(from, 1, to, count);
    }
    tk_add_scaled(from, 1, self->shift, count);
}

/* Overwrites d with R' d, the inverse of tk_colour. */
static void standardise(const double *inverse_root, size_t dim, double *d)
{
    for (size_t a = dim; a-- > 0;) {
        for (size_t b = a + 1; b < dim; b++)
            d[a] -= inverse_root[b * dim + a] * d[b];
        d[a] /= inverse_root[a * dim + a];
    }
}

static void move_groups(tk_likelihood *self, tk_random *random, double *z)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    double *tried = memcpy(self->drawn, z, layout->effect_count * sizeof *z);
    for (size_t g = 0; g < layout->group_count; g++) {
        const size_t dim = tk_local_dim(layout, g), first = layout->group_effects[g];
        const double *root = of->inverse_roots + layout->group_blocks[g];
        double *x = tried + first;
        tk_add_scaled(x, -1, self->centres + first, dim);
        standardise(root, dim, x);
        of->log_joints[g] += tk_dot(x, x, dim) / 2;
        for (size_t a = 0; a < dim; a++)
            x[a] = LOCAL_RHO * x[a] + sqrt(1 - LOCAL_RHO * LOCAL_RHO) * tk_random_normal(random);
        of->log_joints[g] -= tk_dot(x, x, dim) / 2;
        tk_colour(root, dim, x);
        tk_add_scaled(x, 1, self->centres + first, dim);
    }
    set_log_joints(of, tried, of->sums);
    for (size_t g = 0; g < layout->group_count; g++)
        if (log(tk_random_uniform(random)) < of->sums[g] - of->log_joints[g])
            memcpy(z + layout->group_effects[g], tried + layout->group_effects[g],
                   tk_local_dim(layout, g) * sizeof *z);
}

void tk_refresh_effects(tk_likelihood *self, tk_random *random, double *z)
{
    const tk_group_layout *layout = self->integration.layout;
    const double log_joint = set_log_joints(&self->integration, z, self->integration.log_joints);
    if (layout->shared_count > 0)
        move_shared(self, random, log_joint, z);
    tk_likelihood_move(self, self->change);
    move_groups(self, random, z);
    for (size_t e = layout->local_count + layout->shared_count; e < layout->effect_count; e++)
        z[e] = tk_random_normal(random);
}
