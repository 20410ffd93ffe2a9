/* A group's density is its integral L_g. One row's is an integral in one dimension, as under the
 * prior its eta is normal about the base with the variance |Z|^2 of its local terms. */
#include "effects/new_groups.h"

#include <string.h>

#include "base/special.h"
#include "effects/pointwise.h"
#include "effects/tuning.h"
#include "model/language/model.h"

enum { MAX_LOCAL_NORMAL = 400, MIN_NODES = 8, ROW_NODES = 12 };

/* Of the groups' log integrals, on average: what is aimed at, and what is too much. */
static const double VARIANCE = 1e-4, MAX_VARIANCE = 0.02;

static const double TOLERANCE = 0.01;

typedef struct tk_group_integrator {
    tk_integration groups, rows;
    tk_quadrature of_groups, of_rows;
    double *theta;
} integrator;

static void start_integrator(const tk_new_groups *self, size_t nodes, tk_arena *arena,
                             integrator *own)
{
    own->groups = tk_integration_new(&self->groups, arena);
    own->rows = tk_integration_new(&self->rows, arena);
    own->of_groups = tk_quadrature_new(&own->groups, &self->of_groups, nodes, arena);
    own->of_rows = tk_quadrature_new(&own->rows, &self->of_rows, ROW_NODES, arena);
    own->theta = TK_NEW(arena, double, self->groups.effects->population_dim);
}

/* The mean variance of a group's log integral, or NaN if the arena fails. */
static double tune(tk_new_groups *self, const tk_draws *typical, const tk_random *random,
                   tk_arena *arena)
{
    const tk_group_layout *layout = &self->groups.layout;
    const size_t max_nodes = tk_affordable_nodes(&self->groups);
    tk_draws first = *typical;
    first.chains = first.length = 1;
    const double *standard = tk_standardised_draws(self->groups.effects, &first, arena);
    integrator own;
    start_integrator(self, max_nodes, arena, &own);
    if (arena->failed)
        return NAN;
    tk_set_draw(&own.groups, standard, 0, layout->n, own.theta);
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++)
        tk_local_modes(&own.groups, tk_chunk(layout, chunk), TOLERANCE);
    const double groups = (double)layout->group_count;
    return tk_tune_lattice(&own.of_groups, own.groups.z, VARIANCE * groups, MIN_NODES, max_nodes,
                           random, &self->of_groups) /
           groups;
}

tokui_status tk_new_groups_make(const tk_draws *typical, const size_t *labels,
                                const tk_random *random, size_t threads, tk_arena *arena,
                                tk_new_groups **made, tokui_error *err)
{
    const tk_model *model = typical->model;
    const tk_effects *effects = tk_language_model_effects(model);
    *made = NULL;
    if (!effects)
        return TOKUI_OK;
    tk_new_groups *self = TK_NEW(arena, tk_new_groups, 1);
    if (!self)
        return tk_no_memory(err);
    const tk_group_layout *layout = &self->groups.layout;
    TK_TRY(tk_layout_by(model, effects, labels, arena, &self->groups.layout, err));
    const size_t limit = effects->precision != TK_ZERO ? MAX_LOCAL_NORMAL : TK_MAX_LATTICE_DIM;
    if (layout->local_terms == 0 || layout->max_local > limit)
        return TOKUI_OK;
    TK_TRY(tk_integrand_make(model, effects, arena, &self->groups, err));
    self->rows = self->groups;
    self->rows.layout = tk_layout_of_single_rows(model->n, arena);
    self->of_rows = tk_lattice_of(1, ROW_NODES);
    const double variance =
        arena->failed || self->groups.is_normal ? 0 : tune(self, typical, random, arena);
    self->integrators = TK_NEW(arena, integrator, threads);
    for (size_t t = 0; !arena->failed && t < threads; t++)
        start_integrator(self, self->of_groups.nodes, arena, &self->integrators[t]);
    *made = variance <= MAX_VARIANCE ? self : NULL;
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

static void integrate_rows(integrator *own, tk_span span, tk_random *random)
{
    tk_integration *groups = &own->groups, *rows = &own->rows;
    tk_local_variances(groups, span, true, rows->coefficients[0], NULL);
    rows->theta = groups->theta;
    for (size_t i = span.first_row; i < span.end_row; i++) {
        rows->coefficients[0][i] = sqrt(fabs(rows->coefficients[0][i]));
        rows->base[i] = groups->base[i];
        rows->curvature[i] = groups->curvature[i];
        rows->z[i] = 0;
    }
    for (size_t first = span.first_row; first < span.end_row; first += TK_CHUNK_ROWS) {
        const tk_span some =
            tk_span_of(rows->layout, first, tk_min_size(first + TK_CHUNK_ROWS, span.end_row));
        tk_local_modes(rows, some, TOLERANCE);
        tk_integrate(&own->of_rows, some, rows->z, random);
    }
}

const double *tk_new_group_densities(const tk_new_groups *self, size_t thread,
                                     const double *standard, tk_span span, bool by_row,
                                     tk_random *random)
{
    integrator *own = &self->integrators[thread];
    tk_set_draw(&own->groups, standard, span.first_row, span.end_row, own->theta);
    if (by_row) {
        integrate_rows(own, span, random);
        return own->of_rows.log_integrals;
    }
    tk_local_modes(&own->groups, span, TOLERANCE);
    tk_integrate(&own->of_groups, span, own->groups.z, random);
    return own->of_groups.log_integrals;
}
