/* Integrals over each group's local effects, given the base. */
#ifndef TK_EFFECTS_QUADRATURE_H
#define TK_EFFECTS_QUADRATURE_H

#include "effects/lattice.h"
#include "effects/local.h"

/* One thread's nodes for one span, which is no larger than a chunk. */
typedef struct tk_quadrature {
    tk_integration *of;
    const tk_lattice *lattice; /* its nodes may change, up to the number that this was made for */
    tk_span span;
    size_t effect_stride, group_stride;
    double *points;  /* by node, then local effect */
    double *weights; /* by node, then group; each group's sum to 1 */
    double *shifts, *steps, *u, *log_jacobians, *totals, *max_log_weights;
    double *log_integrals; /* by group, of the whole layout */
} tk_quadrature;

/* Normal rows need no lattice. Check the arena. */
tk_quadrature tk_quadrature_new(tk_integration *of, const tk_lattice *lattice, size_t max_nodes,
                                tk_arena *arena);

/* Sets the span's log integrals and returns their sum. For normal rows they are exact, and follow
 * tk_local_modes. For others the integrals are unbiased, with nodes about `centres`, which has a
 * place for every effect, and scaled by the inverse roots. */
double tk_integrate(tk_quadrature *self, tk_span span, const double *centres, tk_random *random);

/* The rest are of the span that was integrated last. */

/* Draws its local effects into `z`. Over the lattice's shifts, weighted by the integrals, that is a
 * draw from their conditional distribution. For normal rows it is only its departure from the mode.
 */
void tk_quadrature_draw(const tk_quadrature *self, tk_random *random, double *z);

/* Sets the integration's `eta` to that of one node. */
void tk_quadrature_eta(const tk_quadrature *self, size_t node);

/* Gives each row its group's weight of one node. */
void tk_quadrature_row_weights(const tk_quadrature *self, size_t node, double *weights);

#endif
