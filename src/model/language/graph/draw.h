/* Variates of a distribution whose nodes have been evaluated into `values`. */
#ifndef TK_LANGUAGE_DRAW_H
#define TK_LANGUAGE_DRAW_H

#include "model/language/graph/model_graph.h"

/* Append one node, and all whose values a distribution's draws need, unless the arena fails. */
void tk_add_root(tk_ref_list *roots, tk_ref ref, tk_arena *arena);
void tk_add_dist_roots(tk_ref_list *roots, const tk_dist *dist, tk_arena *arena);

/* Whether the distribution has a location and a scale, the latter a parameter; for a lognormal, of
 * the log. Sets both. */
bool tk_dist_is_hierarchical(const tk_graph *graph, const tk_dist *dist, tk_ref *location,
                             tk_ref *scale);

/* Whether it, or a component, is a formula of the user's, which cannot be drawn from. */
bool tk_dist_is_user_defined(const tk_dist *dist);

/* NaN where the arguments are outside their domains. */
double tk_dist_draw(const tk_graph *graph, const tk_dist *dist, const double *values,
                    tk_random *random);

/* The same for a continuous distribution, as tk_unconstrain would give it. */
double tk_dist_draw_unconstrained(const tk_graph *graph, const tk_dist *dist, const double *values,
                                  tk_random *random);

/* The logarithms of a dirichlet variate's elements. */
void tk_dist_draw_simplex(const tk_dist *dist, const double *values, tk_random *random,
                          double *logs);

#endif
