/* Covering a graph with instructions, each of which takes in as many nodes as one loop can. */
#ifndef TK_LANGUAGE_SELECT_H
#define TK_LANGUAGE_SELECT_H

#include "model/language/graph/graph.h"
#include "simd/steps.h"

/* out = op(a, b, c), where TK_OP_ADD stands for a b + c. */
typedef struct tk_scalar_choice {
    tk_op op;
    tk_ref out, operand[3];
} tk_scalar_choice;

/* A step, with nodes in place of its offsets. Without a kernel it runs on tk_op_apply. */
typedef struct tk_row_choice {
    tk_step_kernel kernel;
    size_t terms;
    tk_ref out, offset, factor[TK_STEP_TERMS], x[TK_STEP_TERMS];
} tk_row_choice;

/* Both lists run backwards, from the roots to the leaves. */
typedef struct tk_selection {
    tk_scalar_choice *scalars;
    tk_row_choice *rows;
    size_t scalar_count, row_count;
    bool *is_wanted; /* one a node: whether a root or an instruction reads it */
} tk_selection;

/* The first row choices copy each of `row_roots` into a buffer, as their `out` TK_ZERO.
 * Check the arena afterwards. */
tk_selection tk_select(const tk_graph *graph, tk_ref_list roots, tk_ref_list row_roots,
                       const tk_step_kernels *kernels, tk_arena *arena);

#endif
