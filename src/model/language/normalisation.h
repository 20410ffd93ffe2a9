/* A check that a density which the user wrote as a formula integrates to 1, as the free energy
 * needs.
 *
 * It takes the first row at a few draws of the prior. Counts are summed. A continuous density has
 * the trapezoid rule on u = u0 + s sinh(t), where u is the unconstrained value and u0 the row's
 * own; a result counts if half the points give the same. */
#ifndef TK_LANGUAGE_NORMALISATION_H
#define TK_LANGUAGE_NORMALISATION_H

#include "base/warnings.h"
#include "model/language/simulation.h"

/* Check the arena. */
void tk_check_normalisation(const tk_simulation *simulation, const double *const *inputs,
                            tk_arena *arena, tk_warnings *warnings);

#endif
