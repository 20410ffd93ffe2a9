/* An expression graph of scalars. Vectors and matrices are unrolled, so a node is one number, or
 * one number a row. Operands come before their users, equal expressions are one node, and what is
 * constant is folded. Read a graph by visiting `nodes` in order, or by recursion from a root. */
#ifndef TK_LANGUAGE_GRAPH_H
#define TK_LANGUAGE_GRAPH_H

#include <stdint.h>

#include "base/arena.h"
#include "model/language/graph/operation.h"

enum { TK_MAX_NODES = 1 << 23 };

/* A node's place in its graph. The first two nodes are the constants 0 and 1. */
typedef uint32_t tk_ref;
enum { TK_ZERO = 0, TK_ONE = 1 };

/* What a node's value changes with. */
enum { TK_BY_POINT = 1, TK_BY_ROW = 2 };

/* What is proved of its value, which saves checks at run time. */
enum { TK_POSITIVE = 1, TK_BELOW_ONE = 2 };

typedef struct tk_node {
    tk_op op;
    uint8_t varies, range;
    tk_ref operand[3]; /* TK_ZERO past the operation's arity */
    uint32_t index;
    double value;
} tk_node;

typedef struct tk_ref_list {
    size_t count;
    tk_ref *refs;
} tk_ref_list;

/* Once the arena has failed or `is_full` is set, every new node is TK_ZERO: check at the end. */
typedef struct tk_graph {
    tk_arena *arena;
    tk_node *nodes;
    size_t count;
    tk_ref_list *lists; /* what gathers choose from; no item varies by row */
    size_t list_count;
    tk_ref *buckets;
    size_t bucket_count;
    bool is_full;
} tk_graph;

/* False if the arena fails. */
bool tk_graph_init(tk_graph *graph, tk_arena *arena);

/* Fails if memory or nodes ran out. `name` is the model's, for the message. */
tokui_status tk_graph_status(const tk_graph *graph, const char *name, tokui_error *err);

/* Takes the node's op, operands, index, value and range; returns it or something equal. */
tk_ref tk_graph_add(tk_graph *graph, tk_node node);

tk_ref tk_constant(tk_graph *graph, double value);
tk_ref tk_leaf(tk_graph *graph, tk_op op, size_t index);
tk_ref tk_unary(tk_graph *graph, tk_op op, tk_ref a);
tk_ref tk_binary(tk_graph *graph, tk_op op, tk_ref a, tk_ref b);
tk_ref tk_ternary(tk_graph *graph, tk_op op, tk_ref a, tk_ref b, tk_ref c);

/* Item number `position`, from 1, where `position` depends on the data alone. */
tk_ref tk_gather(tk_graph *graph, const tk_ref *items, size_t count, tk_ref position);

/* Joins the items with `op` as a balanced tree. No items give TK_ZERO. */
tk_ref tk_reduce(tk_graph *graph, tk_op op, const tk_ref *items, size_t count);

tk_ref tk_graph_log_sum_exp(tk_graph *graph, const tk_ref *items, size_t count);

/* A small formula with its placeholders replaced. */
tk_ref tk_substitute(tk_graph *graph, tk_ref formula, const tk_ref *arguments);

static inline unsigned tk_varies(const tk_graph *graph, tk_ref ref)
{
    return graph->nodes[ref].varies;
}

static inline bool tk_is_constant(const tk_graph *graph, tk_ref ref)
{
    return graph->nodes[ref].op == TK_OP_CONSTANT;
}

static inline bool tk_equals(const tk_graph *graph, tk_ref ref, double value)
{
    return tk_is_constant(graph, ref) && graph->nodes[ref].value == value;
}

/* How often a node is computed: never, once a point, or once a row. Sums and products keep the
 * operand of lower grade first. */
enum { TK_GRADE_CONSTANT, TK_GRADE_SCALAR, TK_GRADE_ROW };

static inline unsigned tk_grade(const tk_graph *graph, tk_ref ref)
{
    if (tk_varies(graph, ref) & TK_BY_ROW)
        return TK_GRADE_ROW;
    return tk_is_constant(graph, ref) ? TK_GRADE_CONSTANT : TK_GRADE_SCALAR;
}

#endif
