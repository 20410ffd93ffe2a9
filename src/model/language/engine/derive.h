/* Reverse-mode differentiation that writes its result into the graph. The backward pass is then
 * folded, shared and hoisted like the forward pass, and runs on the same kernels. */
#ifndef TK_LANGUAGE_DERIVE_H
#define TK_LANGUAGE_DERIVE_H

#include "model/language/graph/graph.h"

/* Sets gradient[i], for each coordinate under the scalar `root`, to the derivative's node; and
 * unless `by_row` is NULL, by_row[k] to the derivative in each row's value of variable k. */
void tk_derive(tk_graph *graph, tk_ref root, tk_arena *scratch, tk_ref *gradient, tk_ref *by_row);

#endif
