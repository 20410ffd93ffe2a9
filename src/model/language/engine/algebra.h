/* Arithmetic on nodes that keeps the work on rows small: scalar factors and terms move outwards,
 * where they are combined once, and never into a sum, where they could cost it digits. */
#ifndef TK_LANGUAGE_ALGEBRA_H
#define TK_LANGUAGE_ALGEBRA_H

#include "model/language/graph/graph.h"

/* The placeholders of a program. */
enum { TK_PRIOR_POWER, TK_LIKELIHOOD_POWER, TK_ROW_COUNT, TK_PROGRAM_ARGUMENTS };

tk_ref tk_plus(tk_graph *graph, tk_ref a, tk_ref b);
tk_ref tk_minus(tk_graph *graph, tk_ref a, tk_ref b);
tk_ref tk_times(tk_graph *graph, tk_ref a, tk_ref b);
tk_ref tk_scale(tk_graph *graph, double factor, tk_ref a);
tk_ref tk_square(tk_graph *graph, tk_ref a);
tk_ref tk_inverse(tk_graph *graph, tk_ref a);
tk_ref tk_log(tk_graph *graph, tk_ref a);
tk_ref tk_log1p(tk_graph *graph, tk_ref a);
tk_ref tk_power(tk_graph *graph, tk_ref a, tk_ref b);

/* `op` is TK_OP_SOFTPLUS_FROM or TK_OP_INV_LOGIT_FROM, which share their exponential. */
tk_ref tk_logistic(tk_graph *graph, tk_op op, tk_ref a);

tk_ref tk_row_sum(tk_graph *graph, tk_ref a);

/* Splits a node into its scalar factor, TK_ONE if none, and the rest. */
tk_ref tk_split_factor(const tk_graph *graph, tk_ref a, tk_ref *rest);

#endif
