/* A row's linear predictor is linear in the standardised effects z:
 *   eta_i = offset_i(theta) + sum over the terms t of coefficient_ti(theta) z[effect of t in i].
 * Each function here is one pass over some rows, in O(rows terms). */
#include "effects/integrand.h"

#include <string.h>

#include "model/language/model.h"

tokui_status tk_integrand_make(const tk_model *model, const tk_effects *effects, tk_arena *arena,
                               tk_integrand *integrand, tokui_error *err)
{
    const tk_group_layout *layout = &integrand->layout;
    integrand->effects = effects;
    integrand->kernels = tk_segment_kernels_for(tk_isa_best());
    integrand->is_normal = effects->precision != TK_ZERO;
    return tk_effect_rows_make(effects, tk_language_model_inputs(model), model->n, layout->rows,
                               layout->terms, arena, &integrand->rows, err);
}

tk_span tk_span_of(const tk_group_layout *layout, size_t first_group, size_t end_group)
{
    return (tk_span){first_group,
                     end_group,
                     layout->group_cells[first_group],
                     layout->group_cells[end_group],
                     layout->group_rows[first_group],
                     layout->group_rows[end_group],
                     layout->group_effects[first_group],
                     layout->group_effects[end_group]};
}

double *tk_row_array(const tk_group_layout *layout, tk_arena *arena)
{
    return TK_NEW(arena, double, layout->n + TK_MAX_LANES);
}

tk_integration tk_integration_new(const tk_integrand *integrand, tk_arena *arena)
{
    const tk_group_layout *layout = &integrand->layout;
    tk_integration self = {.integrand = integrand,
                           .layout = layout,
                           .kernels = integrand->kernels,
                           .left_out = TK_NO_ROW,
                           .sums = TK_NEW(arena, double, layout->cell_count),
                           .z = TK_NEW(arena, double, layout->effect_count),
                           .step = TK_NEW(arena, double, layout->effect_count),
                           .gradient = TK_NEW(arena, double, layout->effect_count),
                           .log_joints = TK_NEW(arena, double, layout->group_count),
                           .inverse_roots =
                               TK_NEW(arena, double, layout->group_blocks[layout->group_count])};
    double **rows[] = {&self.offset,   &self.base,       &self.eta,
                       &self.log_lik,  &self.derivative, &self.curvature,
                       &self.spare[0], &self.spare[1],   &self.spare[2]};
    for (size_t a = 0; a < sizeof rows / sizeof *rows; a++)
        *rows[a] = tk_row_array(layout, arena);
    for (size_t t = 0; t < layout->term_count; t++)
        self.coefficients[t] = tk_row_array(layout, arena);
    for (size_t p = 0; p < TK_ROW_PROGRAMS; p++)
        self.memory[p] = tk_program_memory(&integrand->rows.programs[p], arena);
    if (layout->local_terms == layout->term_count)
        self.base = self.offset;
    return self;
}

void tk_set_theta(tk_integration *self, const double *theta, size_t first, size_t end)
{
    const size_t terms = self->layout->term_count;
    double *outputs[TK_MAX_EFFECT_TERMS + 2] = {self->offset + first};
    for (size_t t = 0; t < terms; t++)
        outputs[1 + t] = self->coefficients[t] + first;
    outputs[1 + terms] = self->curvature + first;
    self->theta = theta;
    tk_program_run_rows(&self->integrand->rows.programs[TK_ROWS_DESIGN],
                        self->memory[TK_ROWS_DESIGN], theta,
                        &(tk_row_range){first, end - first, NULL, outputs});
}

void tk_set_base(tk_integration *self, const double *z, size_t first, size_t end)
{
    const tk_group_layout *layout = self->layout;
    const double *from = self->offset;
    for (size_t t = layout->local_terms; t < layout->term_count; t++) {
        const double *coefficients = self->coefficients[t];
        const uint32_t *effect_of = layout->effect_of[t];
        for (size_t i = first; i < end; i++)
            self->base[i] = from[i] + coefficients[i] * z[effect_of[i]];
        from = self->base;
    }
}

void tk_row_densities(tk_integration *self, const double *eta, size_t first, size_t end,
                      double *log_lik, double *derivative)
{
    const tk_row_program which = !derivative ? TK_ROWS_DENSITY
                                 : !log_lik  ? TK_ROWS_DERIVATIVE
                                             : TK_ROWS_BOTH;
    double *outputs[] = {(log_lik ? log_lik : derivative) + first,
                         derivative ? derivative + first : NULL};
    tk_program_run_rows(
        &self->integrand->rows.programs[which], self->memory[which], self->theta,
        &(tk_row_range){first, end - first, &(const double *){eta + first}, outputs});
    if (self->left_out != TK_NO_ROW && log_lik)
        log_lik[self->left_out] = 0;
    if (self->left_out != TK_NO_ROW && derivative)
        derivative[self->left_out] = 0;
}

void tk_add_local_terms(tk_integration *self, tk_span span, const double *z, const double *base,
                        double *out)
{
    const tk_group_layout *layout = self->layout;
    const size_t first = span.first_row, count = span.end_row - first;
    for (size_t i = first; layout->local_terms == 0 && i < span.end_row; i++)
        out[i] = base ? base[i] : 0;
    for (size_t t = 0; t < layout->local_terms; t++, base = out) {
        self->kernels->fill(tk_cells_of(layout, span), z, layout->effect_of[t] + span.first_cell,
                            self->spare[0]);
        self->kernels->multiply_add(self->coefficients[t] + first, self->spare[0] + first,
                                    base ? base + first : NULL, count, out + first);
    }
}

double tk_pass_cost(const tk_integrand *integrand)
{
    static const double TERM_COST = 0.5, EFFECT_COST = 10;
    const tk_group_layout *layout = &integrand->layout;
    return tk_program_cost(&integrand->rows.programs[TK_ROWS_DENSITY]) +
           TERM_COST * (double)(layout->n * layout->term_count) +
           EFFECT_COST * (double)layout->local_count;
}
