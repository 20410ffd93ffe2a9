/* A group's integral is L = the integral of p(its rows | z) N(z; 0, I) dz over its d local effects.
 * With the joint log density h at their mode m and the curvature A = R R' there,
 *   log L = h - log det R                                              for normal rows,
 *   L    ~= mean over k of p(rows | z_k) N(z_k; 0, I) |dx / du| / det R     for others,
 * at the nodes z_k = m + R'^-1 x_k of a lattice with a shift of its own in each group. That is
 * adaptive quadrature (Liu and Pierce 1994) with a rule that is unbiased, so that the groups'
 * errors add up like the root of their number. It takes one pass over the rows a node. */
#include "effects/quadrature.h"

#include <float.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

tk_quadrature tk_quadrature_new(tk_integration *of, const tk_lattice *lattice, size_t max_nodes,
                                tk_arena *arena)
{
    const tk_group_layout *layout = of->layout;
    tk_quadrature self = {of, lattice, .log_integrals = TK_NEW(arena, double, layout->group_count)};
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
        const tk_span span = tk_chunk(layout, chunk);
        self.effect_stride = tk_max_size(self.effect_stride, span.end_effect - span.first_effect);
        self.group_stride = tk_max_size(self.group_stride, span.end_group - span.first_group);
    }
    const size_t effects = self.effect_stride = tk_padded(self.effect_stride);
    const size_t groups = self.group_stride = tk_padded(self.group_stride);
    self.points = TK_NEW(arena, double, max_nodes *effects);
    self.weights = TK_NEW(arena, double, max_nodes *groups);
    self.shifts = TK_NEW(arena, double, effects);
    self.steps = TK_NEW(arena, double, effects);
    self.u = TK_NEW(arena, double, effects);
    self.log_jacobians = TK_NEW(arena, double, effects);
    self.totals = TK_NEW(arena, double, groups);
    self.max_log_weights = TK_NEW(arena, double, groups);
    for (size_t e = 0; self.u && e < effects; e++)
        self.u[e] = 0.5;
    return self;
}

static void draw_shifts(tk_quadrature *self, tk_random *random)
{
    const tk_group_layout *layout = self->of->layout;
    for (size_t g = self->span.first_group, e = 0; g < self->span.end_group; g++)
        for (size_t a = 0; a < tk_local_dim(layout, g); a++, e++) {
            self->shifts[e] = tk_random_uniform(random);
            self->steps[e] = self->lattice->steps[a];
        }
}

/* Sets the node's points, and its log weights but for the rows' densities. Moves the shifts on. */
static void place_node(tk_quadrature *self, size_t node, const double *centres)
{
    static const double EDGE = 0x1p-53;
    const tk_integration *of = self->of;
    const tk_group_layout *layout = of->layout;
    const size_t effects = self->span.end_effect - self->span.first_effect;
    const size_t groups = self->span.end_group - self->span.first_group;
    double *restrict x = self->points + node * self->effect_stride;
    double *restrict log_weights = self->weights + node * self->group_stride;
    for (size_t e = 0; e < effects; e++) {
        const double u = self->shifts[e], next = u + self->steps[e];
        self->u[e] = u > EDGE ? u : EDGE;
        self->shifts[e] = next - (next >= 1 ? 1.0 : 0.0);
    }
    of->kernels->logistic_quantiles(self->u, effects, self->lattice->scale, x, self->log_jacobians);
    const double *log_jacobians = self->log_jacobians;
    const double *root = of->inverse_roots + layout->group_blocks[self->span.first_group];
    centres += self->span.first_effect;
    if (layout->local_count == layout->group_count && layout->max_local == 1) {
        for (size_t g = 0; g < groups; g++) {
            x[g] = centres[g] + root[g] * x[g];
            log_weights[g] = log_jacobians[g] - x[g] * x[g] / 2;
        }
        return;
    }
    for (size_t g = 0, e = 0; g < groups; g++) {
        const size_t dim = tk_local_dim(layout, self->span.first_group + g);
        tk_colour(root, dim, x + e);
        root += dim * dim;
        log_weights[g] = 0;
        for (const size_t end = e + dim; e < end; e++) {
            x[e] += centres[e];
            log_weights[g] += log_jacobians[e] - x[e] * x[e] / 2;
        }
    }
}

void tk_quadrature_eta(const tk_quadrature *self, size_t node)
{
    tk_integration *of = self->of;
    const tk_span *span = &self->span;
    memcpy(of->step + span->first_effect, self->points + node * self->effect_stride,
           (span->end_effect - span->first_effect) * sizeof *of->step);
    tk_add_local_terms(of, *span, of->step, of->base, of->eta);
}

static void normalise(tk_quadrature *self, size_t groups)
{
    const tk_segment_kernels *kernels = self->of->kernels;
    double *restrict totals = memset(self->totals, 0, groups * sizeof *totals);
    for (size_t k = 0; k < self->lattice->nodes; k++) {
        double *restrict weights = self->weights + k * self->group_stride;
        for (size_t g = 0; g < groups; g++)
            weights[g] -= self->max_log_weights[g];
        kernels->exp(weights, groups, weights);
        for (size_t g = 0; g < groups; g++)
            totals[g] += weights[g];
    }
    for (size_t k = 0; k < self->lattice->nodes; k++)
        for (size_t g = 0; g < groups; g++)
            self->weights[k * self->group_stride + g] /= totals[g];
}

/* Leaves each group's largest log weight in `max_log_weights`, and the sum of its weights over that
 * in `totals`. */
static void weigh_nodes(tk_quadrature *self, const double *centres, tk_random *random)
{
    tk_integration *of = self->of;
    const tk_span span = self->span;
    const size_t groups = span.end_group - span.first_group;
    draw_shifts(self, random);
    for (size_t g = 0; g < groups; g++)
        self->max_log_weights[g] = -DBL_MAX;
    for (size_t k = 0; k < self->lattice->nodes; k++) {
        double *restrict log_weights = self->weights + k * self->group_stride;
        place_node(self, k, centres);
        tk_quadrature_eta(self, k);
        tk_row_densities(of, of->eta, span.first_row, span.end_row, of->log_lik, NULL);
        of->kernels->sum(tk_groups_of(of->layout, span), of->log_lik, NULL, self->totals);
        for (size_t g = 0; g < groups; g++) {
            const double sum = log_weights[g] + self->totals[g];
            log_weights[g] = sum < INFINITY ? sum : -INFINITY;
            self->max_log_weights[g] = log_weights[g] > self->max_log_weights[g]
                                           ? log_weights[g]
                                           : self->max_log_weights[g];
        }
    }
    normalise(self, groups);
}

double tk_integrate(tk_quadrature *self, tk_span span, const double *centres, tk_random *random)
{
    const tk_integration *of = self->of;
    const bool is_normal = of->integrand->is_normal;
    const size_t groups = span.end_group - span.first_group;
    self->span = span;
    if (!is_normal)
        weigh_nodes(self, centres, random);
    for (size_t g = 0; g < groups; g++)
        self->totals[g] = tk_local_volume(of, span.first_group + g) *
                          (is_normal ? 1 : self->totals[g] / (double)self->lattice->nodes);
    for (size_t g = groups; g < tk_padded(groups); g++)
        self->totals[g] = 1;
    of->kernels->log(self->totals, groups, self->totals);
    double sum = 0;
    for (size_t g = 0, whole = span.first_group; g < groups; g++, whole++) {
        const double dim = (double)tk_local_dim(of->layout, whole);
        const double level =
            is_normal ? of->log_joints[whole] : self->max_log_weights[g] - dim * TK_LOG_2PI / 2;
        self->log_integrals[whole] = level + self->totals[g];
        sum += self->log_integrals[whole];
    }
    return sum;
}

void tk_quadrature_draw(const tk_quadrature *self, tk_random *random, double *z)
{
    const tk_integration *of = self->of;
    const tk_group_layout *layout = of->layout;
    for (size_t g = self->span.first_group; g < self->span.end_group; g++) {
        const size_t dim = tk_local_dim(layout, g), first = layout->group_effects[g];
        if (of->integrand->is_normal) {
            for (size_t a = 0; a < dim; a++)
                z[first + a] = tk_random_normal(random);
            tk_colour(of->inverse_roots + layout->group_blocks[g], dim, z + first);
            continue;
        }
        const double *weights = self->weights + g - self->span.first_group;
        double left = tk_random_uniform(random);
        size_t k = 0;
        while (k + 1 < self->lattice->nodes && (left -= weights[k * self->group_stride]) > 0)
            k++;
        memcpy(z + first, self->points + k * self->effect_stride + first - self->span.first_effect,
               dim * sizeof *z);
    }
}

void tk_quadrature_row_weights(const tk_quadrature *self, size_t node, double *weights)
{
    self->of->kernels->fill(tk_groups_of(self->of->layout, self->span),
                            self->weights + node * self->group_stride, NULL, weights);
}
