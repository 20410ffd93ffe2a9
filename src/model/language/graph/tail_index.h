/* The tail index of a response: its moments of that order and above are infinite. */
#ifndef TK_MODEL_LANGUAGE_GRAPH_TAIL_INDEX_H
#define TK_MODEL_LANGUAGE_GRAPH_TAIL_INDEX_H

#include "model/language/graph/model_graph.h"

/* Given the values of its distribution's nodes. Infinite where it has every moment. */
double tk_tail_index(const tk_graph *graph, const tk_response *response, const double *values);

#endif
