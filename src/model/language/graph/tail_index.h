/* The tail index of a response: its moments of that order and above are infinite. */
#ifndef TK_MODEL_LANGUAGE_GRAPH_TAIL_INDEX_H
#define TK_MODEL_LANGUAGE_GRAPH_TAIL_INDEX_H

#include "model/language/graph/model_graph.h"

/* Given the values of its distribution's nodes. Infinite where it has every moment. Where the
 * variate is unbounded, its own index is at most `inherited`, that of its arguments. */
double tk_tail_index(const tk_graph *graph, const tk_response *response, const double *values,
                     double inherited);

/* That of the formula `restore` in a normal variate. */
double tk_normal_tail_index(const tk_graph *graph, tk_ref restore, double sd);

#endif
