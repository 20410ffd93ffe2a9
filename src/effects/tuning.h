/* Choosing how finely to integrate, where the rows are not normal. */
#ifndef TK_EFFECTS_TUNING_H
#define TK_EFFECTS_TUNING_H

#include "effects/marginal.h"
#include "sample/optimize/mode.h"

/* Sets the quadrature's lattice, which is `lattice`, to the smallest from `min_nodes` nodes on
 * whose log integrals have at most `variance` in all; or, short of that, to the best of at most
 * `max_nodes`. The local modes must have been found, at `centres`. Returns the variance that it
 * has. */
double tk_tune_lattice(tk_quadrature *quadrature, const double *centres, double variance,
                       size_t min_nodes, size_t max_nodes, const tk_random *random,
                       tk_lattice *lattice);

/* The nodes that a group may have, for the memory and the time that they take. */
size_t tk_affordable_nodes(const tk_integrand *integrand);

/* Sets the marginal's rules, costs and noise for the neighbourhood of the highest point that was
 * found. */
tokui_status tk_marginal_tune(tk_marginal_model *marginal, const tk_mode *mode, tk_pool *pool,
                              tk_arena *arena, tokui_error *err);

#endif
