/* With Q(b) = sum_g log L_g(b) - |b|^2 / 2 at its maximum over the shared effects b,
 *   log L = Q - log det S / 2.
 * By Fisher's identity, Q's gradient in theta is the mean of the rows' gradients over the local
 * effects. A row's offset has the adjoint E[l'], and the coefficient of its effect z has E[l' z]:
 * sums over the nodes, or for normal rows l' and l' z - W cov(eta, z) at the mode. The engine takes
 * those back to theta. That costs about two more passes a node.
 *
 * The determinant's gradient is a forward difference with eta held, at one factorisation for each
 * element of theta that moves it. For normal rows that leaves nothing out. Far from the mode, S's
 * diagonal can stand in for it and save those. */
#include "effects/score.h"

#include <string.h>

#include "base/linalg.h"

enum { MAX_SHIFTS = 6 };

/* In nats, of Q; and the difference's step in an unconstrained parameter. */
static const double SHIFT_TOLERANCE = 1e-3, DIFFERENCE = 1e-6;

/* Runs a program on some rows, and adds its roots to `gradient`. `variables` are whole arrays. */
static void add_gradient(tk_integration *of, tk_row_program which, double *const *variables,
                         size_t count, size_t first, size_t end, double *gradient)
{
    const tk_program *program = &of->integrand->rows.programs[which];
    const double *from_first[TK_MAX_EFFECT_TERMS + 1];
    for (size_t k = 0; k < count; k++)
        from_first[k] = variables[k] + first;
    tk_program_run_rows(program, of->memory[which], of->theta,
                        &(tk_row_range){first, end - first, from_first, NULL});
    for (size_t i = 0; gradient && i < program->dim; i++)
        gradient[i] += of->memory[which][program->root_slots[i]];
}

static void add_density_gradient(tk_integration *of, tk_span span, double *eta, double *weights,
                                 double *gradient)
{
    add_gradient(of, TK_ROWS_DENSITY_GRADIENT, (double *[]){eta, weights}, 2, span.first_row,
                 span.end_row, gradient);
}

/* The rows' density is quadratic in eta, so its mean is that of its values one deviation each way.
 */
static void normal_adjoints(tk_likelihood *self, tk_span span, double *gradient)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    const size_t first = span.first_row, end = span.end_row;
    double *derivative = self->adjoints[0], *variance = of->spare[2];
    tk_add_local_terms(of, span, self->centres, of->base, of->eta);
    tk_row_densities(of, of->eta, first, end, NULL, derivative);
    tk_local_variances(of, span, false, variance, self->adjoints + 1);
    for (size_t t = 0; t < layout->local_terms; t++) {
        double *adjoint = self->adjoints[1 + t], *z = of->spare[0];
        of->kernels->fill(tk_cells_of(layout, span), self->centres,
                          layout->effect_of[t] + span.first_cell, z);
        for (size_t i = first; i < end; i++)
            adjoint[i] = derivative[i] * z[i] - of->curvature[i] * adjoint[i];
    }
    for (int side = -1; side <= 1 && of->integrand->rows.density_has_theta; side += 2) {
        for (size_t i = first; i < end; i++) {
            of->spare[0][i] = of->eta[i] + side * sqrt(fabs(variance[i]));
            of->spare[1][i] = 0.5;
        }
        add_density_gradient(of, span, of->spare[0], of->spare[1], gradient);
    }
}

/* Without a `gradient`, only the offset's. */
static void quadrature_adjoints(tk_likelihood *self, tk_span span, double *gradient)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    const size_t first = span.first_row, count = span.end_row - first;
    const size_t terms = gradient ? layout->local_terms : 0;
    double *restrict weights = of->spare[1], *restrict weighted = of->spare[2];
    for (size_t k = 0; k <= terms; k++)
        memset(self->adjoints[k] + first, 0, count * sizeof(double));
    for (size_t node = 0; node < self->rule->lattice.nodes; node++) {
        tk_quadrature_eta(&self->quadrature, node);
        tk_quadrature_row_weights(&self->quadrature, node, weights);
        tk_row_densities(of, of->eta, first, span.end_row, NULL, weighted);
        for (size_t i = first; i < span.end_row; i++)
            weighted[i] = weights[i] > 0 ? weights[i] * weighted[i] : 0;
        of->kernels->add_scaled(self->adjoints[0] + first, 1, weighted + first, count);
        for (size_t t = 0; t < terms; t++) {
            double *adjoint = self->adjoints[1 + t] + first;
            of->kernels->fill(tk_cells_of(layout, span), of->step,
                              layout->effect_of[t] + span.first_cell, of->spare[0]);
            of->kernels->multiply_add(weighted + first, of->spare[0] + first, adjoint, count,
                                      adjoint);
        }
        if (gradient && of->integrand->rows.density_has_theta)
            add_density_gradient(of, span, of->eta, weights, gradient);
    }
}

/* Q at the likelihood's shift, with the adjoints of the offset and the local terms. */
static double integrate_groups(tk_likelihood *self, const tk_random *random, double *gradient)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    const double *shared = self->centres + layout->local_count;
    tk_random own = *random;
    tk_likelihood_move(self, self->shift);
    double sum = -tk_dot(shared, shared, layout->shared_count) / 2;
    if (gradient)
        memset(gradient, 0, of->integrand->effects->population_dim * sizeof *gradient);
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
        const tk_span span = tk_chunk(layout, chunk);
        if (of->integrand->is_normal) {
            normal_adjoints(self, span, gradient);
            continue;
        }
        sum += tk_integrate(&self->quadrature, span, self->centres, &own);
        if (gradient || layout->shared_count > 0)
            quadrature_adjoints(self, span, gradient);
    }
    return sum;
}

static double maximise_over_shared(tk_likelihood *self, const tk_random *random, double *gradient)
{
    const tk_integration *of = &self->integration;
    const size_t shared = of->layout->shared_count;
    for (int iteration = 1;; iteration++) {
        const double log_joint = integrate_groups(self, random, gradient);
        if (shared == 0)
            return log_joint;
        tk_shared_gradient(of, self->adjoints[0], self->centres, self->normal);
        tk_factor_solve(self->schur.factor,
                        memcpy(self->change, self->normal, shared * sizeof(double)));
        const double gain = tk_dot(self->normal, self->change, shared) / 2;
        if (!(gain > SHIFT_TOLERANCE) || iteration == MAX_SHIFTS)
            return log_joint + (gain > SHIFT_TOLERANCE ? 0 : gain);
        tk_add_scaled(self->shift, 1, self->change, shared);
    }
}

/* With the integration's `eta` held. */
static double log_determinant_at(tk_likelihood *self, const double *theta)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    tk_set_theta(of, theta, 0, layout->n);
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
        const tk_span span = tk_chunk(layout, chunk);
        if (!of->integrand->is_normal && of->integrand->rows.density_has_theta) {
            tk_row_densities(of, of->eta, span.first_row, span.end_row, NULL, of->derivative);
            tk_set_curvature(of, span.first_row, span.end_row);
        }
        tk_local_factor(of, span);
    }
    if (self->rule->takes_diagonal)
        return tk_schur_log_diagonal(&self->schur);
    return tk_schur_factor(&self->schur) ? tk_factor_log_determinant(self->schur.factor) : NAN;
}

static void add_determinant_gradient(tk_likelihood *self, double here, double *gradient)
{
    /* A curvature that is itself a difference has fewer digits. */
    static const double COARSER = 1000;
    tk_integration *of = &self->integration;
    const tk_effects *effects = of->integrand->effects;
    const double *theta = of->theta;
    const bool is_redone = !of->integrand->is_normal && of->integrand->rows.density_has_theta;
    const double step = is_redone ? COARSER * DIFFERENCE : DIFFERENCE;
    if (is_redone)
        tk_add_local_terms(of, tk_span_of(of->layout, 0, of->layout->group_count), self->centres,
                           of->base, of->eta);
    here = is_redone ? log_determinant_at(self, theta) : here;
    for (size_t i = 0; i < effects->population_dim; i++) {
        if (!effects->moves_covariance[i])
            continue;
        memcpy(self->moved_theta, theta, effects->population_dim * sizeof *theta);
        self->moved_theta[i] += step;
        gradient[i] -= (log_determinant_at(self, self->moved_theta) - here) / (2 * step);
    }
}

double tk_smooth_log_likelihood(tk_likelihood *self, const tk_random *random, double *gradient)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    double value = 0;
    if (of->integrand->is_normal) {
        value = tk_likelihood_estimate(self, random);
        if (gradient)
            integrate_groups(self, random, gradient);
    } else {
        value = maximise_over_shared(self, random, gradient);
        value -= layout->shared_count > 0 ? tk_factor_log_determinant(self->schur.factor) / 2 : 0;
    }
    double log_determinant =
        layout->shared_count > 0 ? tk_factor_log_determinant(self->schur.factor) : 0;
    if (self->rule->takes_diagonal) {
        const double rough = tk_schur_log_diagonal(&self->schur);
        value += (log_determinant - rough) / 2;
        log_determinant = rough;
    }
    if (!gradient)
        return value;
    for (size_t t = layout->local_terms; t < layout->term_count; t++)
        for (size_t i = 0; i < layout->n; i++)
            self->adjoints[1 + t][i] =
                self->adjoints[0][i] * self->centres[layout->effect_of[t][i]];
    add_gradient(of, TK_ROWS_DESIGN_GRADIENT, self->adjoints, layout->term_count + 1, 0, layout->n,
                 gradient);
    if (layout->shared_count > 0)
        add_determinant_gradient(self, log_determinant, gradient);
    return value;
}
