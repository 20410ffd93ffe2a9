/* A model file's prior made wider or narrower, for the sensitivity of the free energy.
 *
 * It changes the parameters whose prior has constant arguments, other than group effects. One with
 * a location is stretched about it, a lognormal on the log scale; one with a single end, away from
 * that end; and a uniform one about its middle, or away from 0 if it starts there. Shares and
 * correlations stay as they are. */
#ifndef TK_LANGUAGE_WIDENING_H
#define TK_LANGUAGE_WIDENING_H

#include "model/language/effects/effects.h"

typedef struct tk_widening {
    const tk_model_graph *model;
    size_t count;
    struct tk_stretch *stretches;
    tk_ref_list terms, nodes; /* of the log prior of those parameters, and all that they need */
} tk_widening;

/* `effects` may be NULL. Check the arena. */
tk_widening tk_widening_make(const tk_model_graph *model, const tk_effects *effects,
                             tk_arena *arena);

/* As the model interface's widen_prior. `values` has room for every node, and `moved` for a point.
 */
double tk_widening_ratio(const tk_widening *widening, const double *w, double factor,
                         double *values, double *moved);

#endif
