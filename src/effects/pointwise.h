/* Each row's log-likelihood under draws of a model with group effects, with its leave-one-out
 * density given theta and the shared effects. That has the row's local effects integrated out, so
 * as an importance ratio it varies far less (Vehtari et al. 2016, section 3.6.1). */
#ifndef TK_EFFECTS_POINTWISE_H
#define TK_EFFECTS_POINTWISE_H

#include "effects/marginal.h"

typedef struct tk_integrated_rows {
    const tk_marginal_model *marginal;
    const tk_draws *draws;
    const double *standard; /* the draws with z for their effects */
    bool *is_integrated;    /* by group; the others keep their effects as they were drawn */
    struct tk_row_integrator *integrators;
} tk_integrated_rows;

/* The draws with z for their effects: their own `w` if it has. NULL if the arena fails. */
const double *tk_standardised_draws(const tk_effects *effects, const tk_draws *draws,
                                    tk_arena *arena);

/* Check the arena. */
tk_integrated_rows tk_integrated_rows_new(const tk_marginal_model *marginal, const tk_draws *draws,
                                          size_t threads, tk_arena *arena);

/* A number of rows to fetch at a time, at which the groups that are cut in two cost little. */
size_t tk_integrated_block_rows(const tk_integrated_rows *self);

/* Has the groups integrated that hold a row of the model whose value is above `limit`. False if
 * none is new. */
bool tk_integrate_also(const tk_integrated_rows *self, const double *values, double limit);

/* For `count` rows from place `first` in the layout's order, writes both at [s * count + i] for
 * each draw s. */
void tk_integrated_rows_fetch(const tk_integrated_rows *self, size_t thread, size_t first,
                              size_t count, double *log_lik, double *log_leave_one_out);

/* Sets theta, the base and the `z` of the groups that the rows from `first` up to `end` lie in,
 * from a standardised draw. `theta` is room for it. */
void tk_set_draw(tk_integration *of, const double *standard, size_t first, size_t end,
                 double *theta);

#endif
