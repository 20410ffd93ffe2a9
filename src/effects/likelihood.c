/* With b the shared effects and L_g(b) the groups' integrals,
 *   L(theta) = the integral of N(b; 0, I) prod_g L_g(b) db.
 * For normal rows, with the joint log density h at the mode, that is exactly
 *   log L = h - sum_g log det R_g - log det S / 2.
 * For others it is estimated by importance sampling, from antithetic draws of
 *   b = the mode + shift + T(x),   x ~ N(0, S^-1),
 * where T gives each effect the skew of its third derivative k: T(x) is about x + k x^2 / (6 S_jj).
 * As the L_g are unbiased too, a sampler that takes the estimate for L is exact (Andrieu and
 * Roberts 2009). An estimate costs the mode, and one quadrature of every group for each draw of b.
 */
#include "effects/likelihood.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

/* The step in eta for third derivatives, in prior standard deviations of the shared terms. */
static const double DIFFERENCE = 1e-3, MIN_DIFFERENCE = 1e-100;

/* T's derivative stays within 1 +- 1 / BEND. */
static const double BEND = 1.5;

tk_likelihood *tk_likelihood_new(const tk_integrand *integrand, const tk_coupling *coupling,
                                 const tk_rule *rule, size_t max_nodes, tk_arena *arena)
{
    const tk_group_layout *layout = &integrand->layout;
    tk_likelihood *self = TK_NEW(arena, tk_likelihood, 1);
    if (!self)
        return NULL;
    self->rule = rule;
    self->integration = tk_integration_new(integrand, arena);
    self->quadrature = tk_quadrature_new(&self->integration, &rule->lattice, max_nodes, arena);
    self->schur = tk_schur_new(&self->integration, coupling, arena);
    double **by_effect[] = {&self->centres, &self->change, &self->normal,
                            &self->drawn,   &self->shift,  &self->skew};
    for (size_t a = 0; a < sizeof by_effect / sizeof *by_effect; a++)
        *by_effect[a] = TK_NEW(arena, double, layout->effect_count);
    for (size_t k = 0; k <= layout->term_count; k++)
        self->adjoints[k] = tk_row_array(layout, arena);
    self->moved_theta = TK_NEW(arena, double, integrand->effects->population_dim);
    return arena->failed ? NULL : self;
}

/* Sets `skew` to k / (6 S_jj), where k is that of the rows given the other effects. The local
 * effects take up a part of any change in b_j, which leaves the rest of it to the rows. */
static void measure_skew(tk_likelihood *self)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    double *third = of->spare[2], *step = self->adjoints[0], *moved = self->adjoints[1];
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++)
        tk_local_variances(of, tk_chunk(layout, chunk), false, of->log_lik, NULL);
    memset(step, 0, layout->n * sizeof *step);
    for (size_t t = layout->local_terms; t < layout->term_count; t++)
        for (size_t i = 0; i < layout->n; i++)
            step[i] += DIFFERENCE * fabs(of->coefficients[t][i]) + MIN_DIFFERENCE;
    memset(third, 0, layout->n * sizeof *third);
    for (int side = -1; side <= 1; side++) {
        for (size_t i = 0; i < layout->n; i++)
            moved[i] = of->eta[i] + side * step[i];
        tk_row_densities(of, moved, 0, layout->n, NULL, moved);
        tk_add_scaled(third, side == 0 ? -2 : 1, moved, layout->n);
    }
    for (size_t t = layout->local_terms; t < layout->term_count; t++)
        for (size_t i = 0; i < layout->n; i++) {
            const double left = of->coefficients[t][i] * (1 - of->curvature[i] * of->log_lik[i]);
            self->skew[layout->effect_of[t][i] - layout->local_count] +=
                third[i] / (step[i] * step[i]) * left * left * left;
        }
    for (size_t j = 0; j < layout->shared_count; j++) {
        const double skew =
            self->skew[j] / (6 * self->schur.values[self->schur.coupling->pattern.starts[j]]);
        self->skew[j] = isfinite(skew) ? skew : 0;
    }
}

/* The typical mode, moved along its derivatives by no more than MAX_MOVE in any effect. */
static void guess_mode(tk_likelihood *self, const double *theta)
{
    static const double MAX_MOVE = 3;
    tk_integration *of = &self->integration;
    const tk_rule *rule = self->rule;
    const size_t count = of->layout->effect_count;
    double *move = memset(self->drawn, 0, count * sizeof *move), largest = MAX_MOVE;
    for (size_t i = 0; rule->mode_derivatives && i < of->integrand->effects->population_dim; i++)
        of->kernels->add_scaled(move, theta[i] - rule->theta[i], rule->mode_derivatives + i * count,
                                count);
    for (size_t e = 0; e < count; e++)
        largest = fabs(move[e]) > largest ? fabs(move[e]) : largest;
    of->kernels->add_scaled(memcpy(of->z, rule->mode, count * sizeof *move), MAX_MOVE / largest,
                            move, count);
}

bool tk_likelihood_at(tk_likelihood *self, const double *theta)
{
    tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    const size_t bytes = layout->effect_count * sizeof *of->z;
    tk_set_theta(of, theta, 0, layout->n);
    self->log_joint = -INFINITY;
    if (self->rule->mode) {
        guess_mode(self, theta);
        self->log_joint = tk_joint_mode(&self->schur, self->rule->tolerance);
    }
    if (!isfinite(self->log_joint)) {
        memset(of->z, 0, bytes);
        self->log_joint = tk_joint_mode(&self->schur, self->rule->tolerance);
    }
    for (size_t j = 0; j < layout->shared_count; j++)
        self->shift[j] = self->rule->shift ? self->rule->shift[j] : 0;
    memset(self->skew, 0, layout->shared_count * sizeof *self->skew);
    if (isfinite(self->log_joint) && self->rule->corrects_skew)
        measure_skew(self);
    return isfinite(self->log_joint);
}

void tk_likelihood_move(tk_likelihood *self, const double *change)
{
    tk_integration *of = &self->integration;
    memcpy(self->centres, of->z, of->layout->effect_count * sizeof *of->z);
    if (of->layout->shared_count == 0)
        return;
    tk_schur_move(&self->schur, change, self->centres);
    tk_set_base(of, self->centres, 0, of->layout->n);
}

static double half_log_determinant(const tk_likelihood *self)
{
    return self->schur.factor ? tk_factor_log_determinant(self->schur.factor) / 2 : 0;
}

static double exact_log_likelihood(tk_likelihood *self)
{
    const tk_integration *of = &self->integration;
    double sum = self->log_joint - half_log_determinant(self);
    for (size_t chunk = 0; chunk < of->layout->chunk_count; chunk++)
        sum += tk_integrate(&self->quadrature, tk_chunk(of->layout, chunk), NULL, NULL);
    for (size_t g = 0; g < of->layout->group_count; g++)
        sum -= of->log_joints[g];
    return sum;
}

/* Sets `change` for draw number `index` of b, and returns minus the log of its density, but for the
 * determinant and the constant. An odd draw mirrors the one before. */
static double draw_change(tk_likelihood *self, size_t index, tk_random *random)
{
    const size_t shared = self->integration.layout->shared_count;
    if (self->rule->shared_draws == 0 || shared == 0) {
        memcpy(self->change, self->shift, shared * sizeof *self->shift);
        return 0;
    }
    double *x = self->change, log_weight = 0;
    for (size_t j = 0; j < shared; j++) {
        x[j] = self->normal[j] = index % 2 ? -self->normal[j] : tk_random_normal(random);
        log_weight += x[j] * x[j] / 2;
    }
    tk_factor_correlate(self->schur.factor, x);
    for (size_t j = 0; j < shared; j++) {
        const double bend = 2 * BEND * self->skew[j] * x[j], root = sqrt(1 + bend * bend);
        log_weight += log1p(bend / (BEND * root));
        x[j] += self->shift[j] + 2 * self->skew[j] * x[j] * x[j] / (1 + root);
    }
    return log_weight;
}

/* With a `chooser` it draws the effects into `z` too. */
static double estimate(tk_likelihood *self, const tk_random *random, tk_random *chooser, double *z)
{
    const tk_group_layout *layout = self->integration.layout;
    const size_t draws = layout->shared_count > 0 ? tk_max_size(self->rule->shared_draws, 1) : 1;
    const double *shared = self->centres + layout->local_count;
    double log_total = -INFINITY;
    for (size_t index = 0; index < draws; index++) {
        tk_random own = tk_random_child(random, index);
        double log_weight = draw_change(self, index, &own);
        tk_likelihood_move(self, self->change);
        log_weight -= tk_dot(shared, shared, layout->shared_count) / 2;
        for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
            log_weight +=
                tk_integrate(&self->quadrature, tk_chunk(layout, chunk), self->centres, &own);
            if (chooser)
                tk_quadrature_draw(&self->quadrature, chooser, self->drawn);
        }
        if (!(log_weight > -INFINITY))
            continue;
        log_total = tk_log_sum_exp((double[]){log_total, log_weight}, 2);
        if (chooser && tk_random_uniform(chooser) < exp(log_weight - log_total)) {
            memcpy(z, self->drawn, layout->local_count * sizeof *z);
            memcpy(z + layout->local_count, shared, layout->shared_count * sizeof *z);
        }
    }
    return log_total - log((double)draws) - half_log_determinant(self);
}

double tk_likelihood_estimate(tk_likelihood *self, const tk_random *random)
{
    return self->integration.integrand->is_normal ? exact_log_likelihood(self)
                                                  : estimate(self, random, NULL, NULL);
}

static void draw_exactly(tk_likelihood *self, tk_random *random, double *z)
{
    const tk_integration *of = &self->integration;
    const tk_group_layout *layout = of->layout;
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
        self->quadrature.span = tk_chunk(layout, chunk);
        tk_quadrature_draw(&self->quadrature, random, z);
    }
    memset(z + layout->local_count, 0, layout->shared_count * sizeof *z);
    tk_add_scaled(z, 1, of->z, layout->local_count + layout->shared_count);
    if (layout->shared_count == 0)
        return;
    for (size_t j = 0; j < layout->shared_count; j++)
        self->change[j] = tk_random_normal(random);
    tk_factor_correlate(self->schur.factor, self->change);
    tk_schur_move(&self->schur, self->change, z);
}

void tk_likelihood_draw(tk_likelihood *self, const tk_random *random, tk_random *chooser, double *z)
{
    const tk_group_layout *layout = self->integration.layout;
    if (self->integration.integrand->is_normal)
        draw_exactly(self, chooser, z);
    else
        estimate(self, random, chooser, z);
    for (size_t e = layout->local_count + layout->shared_count; e < layout->effect_count; e++)
        z[e] = tk_random_normal(chooser);
}
