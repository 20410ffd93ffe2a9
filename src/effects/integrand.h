/* The joint density of the rows and the standardised effects z at one theta,
 *   sum_i log p(y_i | eta_i) - |z|^2 / 2,
 * and the passes over the rows that everything else here is made of. */
#ifndef TK_EFFECTS_INTEGRAND_H
#define TK_EFFECTS_INTEGRAND_H

#include "effects/layout.h"
#include "model/language/effects/rows.h"
#include "simd/segments.h"

/* Threads share it. */
typedef struct tk_integrand {
    const tk_effects *effects;
    tk_group_layout layout;
    tk_effect_rows rows;
    const tk_segment_kernels *kernels;
    bool is_normal; /* the rows' density is, in eta */
} tk_integrand;

/* Completes an integrand whose layout is set. */
tokui_status tk_integrand_make(const tk_model *model, const tk_effects *effects, tk_arena *arena,
                               tk_integrand *integrand, tokui_error *err);

/* A run of groups, with the cells, the rows and the local effects that it spans. */
typedef struct tk_span {
    size_t first_group, end_group, first_cell, end_cell, first_row, end_row, first_effect,
        end_effect;
} tk_span;

tk_span tk_span_of(const tk_group_layout *layout, size_t first_group, size_t end_group);

static inline tk_span tk_chunk(const tk_group_layout *layout, size_t chunk)
{
    return tk_span_of(layout, layout->chunk_groups[chunk], layout->chunk_groups[chunk + 1]);
}

#define TK_NO_ROW SIZE_MAX

/* One thread's state. Arrays of rows are in the layout's order, and padded. */
typedef struct tk_integration {
    const tk_integrand *integrand;
    const tk_group_layout *layout;
    const tk_segment_kernels *kernels;
    double *memory[TK_ROW_PROGRAMS];
    const double *theta;
    size_t left_out; /* a row that counts for nothing, or TK_NO_ROW */

    /* By row. */
    double *offset, *coefficients[TK_MAX_EFFECT_TERMS];
    double *base, *eta;                       /* the offset with the shared effects, and with all */
    double *log_lik, *derivative, *curvature; /* the last is minus the second derivative, or 0 */
    double *spare[3];

    double *sums; /* by cell or by group */

    /* By effect. */
    double *z, *step, *gradient;

    /* By group, at the mode of its local effects: the joint log density; and with the curvature
     * A = R R', the matrix R^-1 by rows. */
    double *log_joints, *inverse_roots;
} tk_integration;

/* Check the arena. */
tk_integration tk_integration_new(const tk_integrand *integrand, tk_arena *arena);
double *tk_row_array(const tk_group_layout *layout, tk_arena *arena);

/* Each of these is for the rows from `first` up to `end`. */

/* Sets theta, the offset and the coefficients, and for normal rows the curvature. */
void tk_set_theta(tk_integration *self, const double *theta, size_t first, size_t end);

/* Sets the base, from the shared effects in `z`. */
void tk_set_base(tk_integration *self, const double *z, size_t first, size_t end);

/* Sets the log-likelihoods, or their derivatives, or both, at `eta`. Either output may be NULL. */
void tk_row_densities(tk_integration *self, const double *eta, size_t first, size_t end,
                      double *log_lik, double *derivative);

/* out = base + the local terms at the effects `z`. Uses spare[0]. `base` may be NULL. */
void tk_add_local_terms(tk_integration *self, tk_span span, const double *z, const double *base,
                        double *out);

static inline tk_segments tk_cells_of(const tk_group_layout *layout, tk_span span)
{
    return (tk_segments){layout->cell_rows + span.first_cell, span.end_cell - span.first_cell};
}

static inline tk_segments tk_groups_of(const tk_group_layout *layout, tk_span span)
{
    return (tk_segments){layout->group_rows + span.first_group, span.end_group - span.first_group};
}

/* Of one pass over the rows' densities, in rough nanoseconds. */
double tk_pass_cost(const tk_integrand *integrand);

#endif
