/* Given theta and the shared effects, a row's leave-one-out density is L_g / L_g', its group's
 * integral with it over that without it. With l its log-likelihood, v the variance of its eta
 * under the normal approximation, W its curvature and h = W v its leverage, the log of that is
 *   l + log(1 - h) / 2 - l'^2 v / (2 (1 - h))     for a normal row, at the mode,
 *   -log sum over the nodes of weight exp(-l)     for any other.
 * The nodes are placed for the whole group, so a row of high leverage, whose absence would move
 * the effects beyond them, gets a quadrature of its own. A draw costs about as much as an
 * evaluation of the marginal likelihood without its factorisation. */
#include "effects/pointwise.h"

#include <string.h>

#include "base/special.h"

enum { MAX_INTEGRATED_ROWS = 4000, MIN_BLOCK_ROWS = 256, PROBES = 2 };

/* Where integrating every group takes more than CHEAP nanoseconds, only those are integrated that
 * have a row past these: its leverage, and the variance that its effects give its log-likelihood.
 */
static const double CHEAP = 1e8, SMALL_LEVERAGE = 0.12, SMALL_VARIANCE = 0.5;

/* Past these a row gets its own quadrature: h, and the shift of the mode in standard deviations. */
static const double MAX_LEVERAGE = 0.6, MAX_SHIFT = 3;

static const double MIN_COMPLEMENT = 1e-15;

typedef struct tk_row_integrator {
    tk_integration integration;
    tk_quadrature quadrature;
    double *theta;
    double *variances, *log_leave_one_out; /* by row */
    bool *is_influential;
    tk_random random;
} integrator;

const double *tk_standardised_draws(const tk_effects *effects, const tk_draws *draws,
                                    tk_arena *arena)
{
    if (effects->prior_nodes.count == 0)
        return draws->w;
    const size_t dim = draws->model->dim;
    double *standard =
        tk_arena_copy(arena, draws->w, tk_draws_count(draws) * dim, sizeof *standard);
    double *values = TK_NEW(arena, double, effects->model->graph.count);
    for (size_t s = 0; standard && values && s < tk_draws_count(draws); s++)
        tk_effects_to_standard(effects, values, standard + s * dim);
    return values ? standard : NULL;
}

/* Of the run that `place` lies in, among `count` with these starts. */
static size_t run_at(const uint32_t *starts, size_t count, size_t place)
{
    size_t low = 0, high = count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (starts[middle] <= place)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static tk_span span_around(const tk_group_layout *layout, size_t first, size_t end)
{
    return tk_span_of(layout, run_at(layout->group_rows, layout->group_count, first),
                      run_at(layout->group_rows, layout->group_count, end - 1) + 1);
}

static double effect_in(const tk_group_layout *layout, const double *standard, size_t effect)
{
    return layout->coordinates[effect] == TK_NO_COORDINATE ? 0
                                                           : standard[layout->coordinates[effect]];
}

void tk_set_draw(tk_integration *of, const double *standard, size_t first, size_t end,
                 double *theta)
{
    const tk_group_layout *layout = of->layout;
    const tk_effects *effects = of->integrand->effects;
    const tk_span span = span_around(layout, first, end);
    for (size_t i = 0; i < effects->population_dim; i++)
        theta[i] = standard[effects->population[i]];
    for (size_t e = span.first_effect; e < span.end_effect; e++)
        of->z[e] = effect_in(layout, standard, e);
    for (size_t t = layout->local_terms; t < layout->term_count; t++)
        for (size_t i = first; i < end; i++)
            of->z[layout->effect_of[t][i]] = effect_in(layout, standard, layout->effect_of[t][i]);
    tk_set_theta(of, theta, first, end);
    tk_set_base(of, of->z, first, end);
}

static void leave_out_normal_rows(integrator *self, tk_span span)
{
    tk_integration *of = &self->integration;
    const size_t first = span.first_row, end = span.end_row;
    double *restrict complement = of->spare[0], *restrict logs = of->spare[1];
    tk_row_densities(of, of->eta, first, end, of->log_lik, NULL);
    for (size_t i = first; i < end; i++) {
        const double left = 1 - of->curvature[i] * self->variances[i];
        complement[i] = left > MIN_COMPLEMENT ? left : MIN_COMPLEMENT;
    }
    for (size_t i = end; i < end + TK_MAX_LANES; i++)
        complement[i] = 1;
    of->kernels->log(complement + first, end - first, logs + first);
    for (size_t i = first; i < end; i++)
        self->log_leave_one_out[i] =
            of->log_lik[i] +
            (logs[i] - of->derivative[i] * of->derivative[i] * self->variances[i] / complement[i]) /
                2;
}

static void leave_out_by_nodes(integrator *self, tk_span span)
{
    tk_integration *of = &self->integration;
    const size_t first = span.first_row, end = span.end_row;
    double *restrict at_mode = self->log_leave_one_out, *restrict sums = of->derivative;
    double *restrict ratios = of->spare[1], *restrict weights = of->spare[2];
    memcpy(at_mode + first, of->log_lik + first, (end - first) * sizeof *at_mode);
    memset(sums + first, 0, (end - first) * sizeof *sums);
    tk_integrate(&self->quadrature, span, of->z, &self->random);
    for (size_t node = 0; node < self->quadrature.lattice->nodes; node++) {
        tk_quadrature_eta(&self->quadrature, node);
        tk_quadrature_row_weights(&self->quadrature, node, weights);
        tk_row_densities(of, of->eta, first, end, ratios, NULL);
        for (size_t i = first; i < end; i++)
            ratios[i] = weights[i] > 0 ? at_mode[i] - ratios[i] : 0;
        of->kernels->exp(ratios + first, end - first, ratios + first);
        of->kernels->multiply_add(weights + first, ratios + first, sums + first, end - first,
                                  sums + first);
    }
    of->kernels->log(sums + first, end - first, ratios + first);
    of->kernels->add_scaled(at_mode + first, -1, ratios + first, end - first);
}

static void leave_out_singly(integrator *self, size_t g, double tolerance)
{
    tk_integration *of = &self->integration;
    const tk_span span = tk_span_of(of->layout, g, g + 1);
    const double with_all = self->quadrature.log_integrals[g];
    for (size_t i = span.first_row; i < span.end_row; i++) {
        if (span.end_row - span.first_row == 1) {
            self->log_leave_one_out[i] = with_all;
        } else if (self->is_influential[i]) {
            of->left_out = i;
            tk_local_modes(of, span, tolerance);
            self->log_leave_one_out[i] =
                with_all - tk_integrate(&self->quadrature, span, of->z, &self->random);
            of->left_out = TK_NO_ROW;
        }
    }
}

static void leave_out(integrator *self, tk_span span, double tolerance)
{
    tk_integration *of = &self->integration;
    tk_local_modes(of, span, tolerance);
    tk_local_variances(of, span, false, self->variances, NULL);
    if (of->integrand->is_normal) {
        leave_out_normal_rows(self, span);
        return;
    }
    for (size_t i = span.first_row; i < span.end_row; i++) {
        const double leverage = of->curvature[i] * self->variances[i];
        const double shift = MAX_SHIFT * (1 - leverage);
        self->is_influential[i] =
            leverage > MAX_LEVERAGE ||
            of->derivative[i] * of->derivative[i] * self->variances[i] > shift * shift;
    }
    leave_out_by_nodes(self, span);
    for (size_t g = span.first_group; g < span.end_group; g++)
        leave_out_singly(self, g, tolerance);
}

/* Marks the groups that have an influential row under one draw. */
static void mark_influential(const tk_integrated_rows *self, size_t draw)
{
    integrator *own = self->integrators;
    tk_integration *of = &own->integration;
    const tk_group_layout *layout = of->layout;
    tk_set_draw(of, self->standard + draw * self->draws->model->dim, 0, layout->n, own->theta);
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
        tk_local_modes(of, tk_chunk(layout, chunk), self->marginal->unbiased.rule.tolerance);
        tk_local_variances(of, tk_chunk(layout, chunk), false, own->variances, NULL);
    }
    for (size_t g = 0; g < layout->group_count; g++)
        for (size_t i = layout->group_rows[g]; i < layout->group_rows[g + 1]; i++)
            self->is_integrated[g] |=
                of->curvature[i] * own->variances[i] > SMALL_LEVERAGE ||
                pow(of->derivative[i], 2) * own->variances[i] > SMALL_VARIANCE;
}

static bool can_be_integrated(const tk_group_layout *layout, size_t g)
{
    return tk_local_dim(layout, g) > 0 &&
           layout->group_rows[g + 1] - layout->group_rows[g] <= MAX_INTEGRATED_ROWS;
}

bool tk_integrate_also(const tk_integrated_rows *self, const double *values, double limit)
{
    const tk_group_layout *layout = &self->marginal->integrand.layout;
    bool has_new = false;
    for (size_t g = 0; g < layout->group_count; g++)
        for (size_t i = layout->group_rows[g]; i < layout->group_rows[g + 1]; i++)
            if (values[layout->rows[i]] > limit && !self->is_integrated[g] &&
                can_be_integrated(layout, g))
                has_new = self->is_integrated[g] = true;
    return has_new;
}

static void choose_groups(const tk_integrated_rows *self)
{
    const tk_integrand *integrand = &self->marginal->integrand;
    const tk_group_layout *layout = &integrand->layout;
    const double passes = 3 + 2 * (double)self->marginal->unbiased.rule.lattice.nodes;
    const bool is_cheap =
        passes * tk_pass_cost(integrand) * (double)tk_draws_count(self->draws) < CHEAP;
    for (size_t c = 0; c < PROBES && !is_cheap; c++)
        mark_influential(self, c * tk_draws_count(self->draws) / PROBES);
    for (size_t g = 0; g < layout->group_count; g++)
        self->is_integrated[g] =
            (is_cheap || self->is_integrated[g]) && can_be_integrated(layout, g);
}

tk_integrated_rows tk_integrated_rows_new(const tk_marginal_model *marginal, const tk_draws *draws,
                                          size_t threads, tk_arena *arena)
{
    const tk_integrand *integrand = &marginal->integrand;
    const tk_group_layout *layout = &integrand->layout;
    const tk_lattice *lattice = &marginal->unbiased.rule.lattice;
    const tk_integrated_rows self = {
        marginal, draws, tk_standardised_draws(integrand->effects, draws, arena),
        TK_NEW(arena, bool, layout->group_count), TK_NEW(arena, integrator, threads)};
    for (integrator *own = self.integrators; own && own < self.integrators + threads; own++) {
        own->integration = tk_integration_new(integrand, arena);
        own->quadrature = tk_quadrature_new(&own->integration, lattice, lattice->nodes, arena);
        own->theta = TK_NEW(arena, double, integrand->effects->population_dim);
        own->variances = tk_row_array(layout, arena);
        own->log_leave_one_out = tk_row_array(layout, arena);
        own->is_influential = TK_NEW(arena, bool, layout->n);
    }
    if (self.integrators && !arena->failed)
        choose_groups(&self);
    return self;
}

size_t tk_integrated_block_rows(const tk_integrated_rows *self)
{
    const tk_group_layout *layout = &self->marginal->integrand.layout;
    double squares = 0;
    for (size_t g = 0; g < layout->group_count; g++)
        squares +=
            self->is_integrated[g] ? pow(layout->group_rows[g + 1] - layout->group_rows[g], 2) : 0;
    return tk_max_size(MIN_BLOCK_ROWS, (size_t)(3 * squares / (double)layout->n));
}

/* For the rows from `first` up to `end`, which may be a part of a cell. */
static void set_eta(tk_integration *of, size_t first, size_t end)
{
    const tk_group_layout *layout = of->layout;
    memcpy(of->eta + first, of->base + first, (end - first) * sizeof *of->eta);
    for (size_t c = run_at(layout->cell_rows, layout->cell_count, first);
         layout->cell_rows[c] < end; c++) {
        const size_t from = tk_max_size(first, layout->cell_rows[c]);
        const size_t count = tk_min_size(end, layout->cell_rows[c + 1]) - from;
        for (size_t t = 0; t < layout->local_terms; t++)
            of->kernels->add_scaled(of->eta + from, of->z[layout->effect_of[t][c]],
                                    of->coefficients[t] + from, count);
    }
}

/* Each run of integrated groups within one chunk at a time. */
static void leave_out_groups(integrator *self, const bool *is_integrated, tk_span span,
                             double tolerance)
{
    const tk_group_layout *layout = self->integration.layout;
    size_t chunk = run_at(layout->chunk_groups, layout->chunk_count, span.first_group);
    for (size_t g = span.first_group; g < span.end_group;) {
        chunk += g == layout->chunk_groups[chunk + 1];
        const size_t first = g,
                     limit = tk_min_size(span.end_group, layout->chunk_groups[chunk + 1]);
        while (g < limit && is_integrated[g])
            g++;
        if (g > first)
            leave_out(self, tk_span_of(layout, first, g), tolerance);
        else
            g++;
    }
}

void tk_integrated_rows_fetch(const tk_integrated_rows *self, size_t thread, size_t first,
                              size_t count, double *log_lik, double *log_leave_one_out)
{
    integrator *own = &self->integrators[thread];
    tk_integration *of = &own->integration;
    const tk_group_layout *layout = of->layout;
    const size_t end = first + count, bytes = count * sizeof *log_lik;
    const tk_span span = span_around(layout, first, end);
    const size_t from = self->is_integrated[span.first_group] ? span.first_row : first;
    const size_t to = self->is_integrated[span.end_group - 1] ? span.end_row : end;
    own->random = tk_random_for(&self->marginal->random, TK_STREAM_LEAVE_ONE_OUT, first);
    for (size_t s = 0; s < tk_draws_count(self->draws); s++) {
        tk_set_draw(of, self->standard + s * self->draws->model->dim, from, to, own->theta);
        set_eta(of, first, end);
        tk_row_densities(of, of->eta, first, end, own->log_leave_one_out, NULL);
        memcpy(log_lik + s * count, own->log_leave_one_out + first, bytes);
        leave_out_groups(own, self->is_integrated, span, self->marginal->unbiased.rule.tolerance);
        memcpy(log_leave_one_out + s * count, own->log_leave_one_out + first, bytes);
    }
}
