/* Rewriting a model's nodes in the engine's operations and algebra. */
#ifndef TK_MODEL_LANGUAGE_ENGINE_LOWER_H
#define TK_MODEL_LANGUAGE_ENGINE_LOWER_H

#include "model/language/graph/graph.h"

/* Replaces each root, a node of `from`, by its equal in `to`. Unless `places` is NULL, coordinate i
 * becomes coordinate places[i]. Check `scratch` and the graph. */
void tk_lower(const tk_graph *from, tk_ref_list roots, const size_t *places, tk_graph *to,
              tk_arena *scratch);

#endif
