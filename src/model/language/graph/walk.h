/* Finding the nodes that some roots need, and evaluating them one number at a time. */
#ifndef TK_LANGUAGE_WALK_H
#define TK_LANGUAGE_WALK_H

#include "model/language/graph/graph.h"

/* Starts as {.graph, .arena}. The graph may grow between calls. */
typedef struct tk_walk {
    const tk_graph *graph;
    tk_arena *arena;
    size_t capacity;
    bool *seen;
    tk_ref *found;
    double *values; /* one a node, for the caller's use */
} tk_walk;

/* The roots and all below them, ascending; valid until the next call. Empty if the arena fails. */
tk_ref_list tk_walk_from(tk_walk *walk, const tk_ref *roots, size_t count);

/* What the leaves stand for. Fields that the nodes at hand do not use may be NULL. */
typedef struct tk_leaves {
    const double *w, *arguments;
    const double *const *inputs;
    size_t row;
} tk_leaves;

/* Sets values[ref] for each of the nodes, whose operands must be among them or set already. */
void tk_evaluate_nodes(const tk_graph *graph, tk_ref_list nodes, const tk_leaves *leaves,
                       double *values);

/* A small formula's value, by recursion. */
double tk_evaluate_formula(const tk_graph *graph, tk_ref formula, const double *arguments);

/* The values in `n` rows of a node that depends on the data alone. False if the arena fails. */
bool tk_evaluate_rows(tk_walk *walk, tk_ref root, const double *const *inputs, size_t n,
                      double *out);

#endif
