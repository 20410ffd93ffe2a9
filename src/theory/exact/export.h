/* Copying findings out of the ring, as text. Check the arena afterwards. */
#ifndef TK_EXACT_EXPORT_H
#define TK_EXACT_EXPORT_H

#include "theory/exact/trace.h"
#include "theory/threshold.h"

/* NULL for infinity. */
const char *tk_export_rational(tk_arena *arena, const fmpq *value);

/* The bounds, and the deciding divisors if the bounds meet. */
void tk_export_value(tk_ring *ring, tk_interval value, tk_arena *arena, tk_threshold *threshold);

/* Appends the steps, depth first. */
void tk_export_steps(const tk_remark *derivation, tk_arena *arena, tk_threshold *threshold);

/* Every pole of the zeta function of a monomial on the unit cube. */
void tk_export_poles(tk_ring *ring, const tk_germ *germ, tk_monomial k, tk_arena *arena,
                     tk_threshold *threshold);

/* The terms of K in the ring's first two variables. */
void tk_export_polygon(tk_ring *ring, const tk_germ *germ, const tk_poly *k, tk_arena *arena,
                       tk_threshold *threshold);

#endif
