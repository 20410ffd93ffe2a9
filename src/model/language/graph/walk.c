#include "model/language/graph/walk.h"

#include <math.h>
#include <stdlib.h>

/* Sorting a node that was found costs about as much as scanning so many. */
enum { SORT_COST = 32 };

static bool make_room(tk_walk *walk)
{
    if (walk->capacity >= walk->graph->count)
        return true;
    const size_t capacity = walk->capacity + walk->graph->count;
    bool *seen = TK_NEW(walk->arena, bool, capacity);
    tk_ref *found = TK_NEW(walk->arena, tk_ref, capacity);
    double *values = TK_NEW(walk->arena, double, capacity);
    if (!seen || !found || !values)
        return false;
    *walk = (tk_walk){walk->graph, walk->arena, capacity, seen, found, values};
    return true;
}

static size_t visit(tk_walk *walk, const tk_ref *refs, size_t count, size_t found)
{
    for (size_t i = 0; i < count; i++)
        if (!walk->seen[refs[i]]) {
            walk->seen[refs[i]] = true;
            walk->found[found++] = refs[i];
        }
    return found;
}

static int compare_refs(const void *first, const void *second)
{
    const tk_ref a = *(const tk_ref *)first, b = *(const tk_ref *)second;
    return (a > b) - (a < b);
}

tk_ref_list tk_walk_from(tk_walk *walk, const tk_ref *roots, size_t count)
{
    const tk_graph *graph = walk->graph;
    if (!make_room(walk))
        return (tk_ref_list){0};
    size_t found = visit(walk, roots, count, 0);
    for (size_t at = 0; at < found; at++) {
        const tk_node *node = &graph->nodes[walk->found[at]];
        found = visit(walk, node->operand, tk_op_arity(node->op), found);
        if (node->op == TK_OP_GATHER)
            found =
                visit(walk, graph->lists[node->index].refs, graph->lists[node->index].count, found);
    }
    if (found < graph->count / SORT_COST) {
        qsort(walk->found, found, sizeof *walk->found, compare_refs);
    } else {
        for (tk_ref ref = 0, at = 0; at < found; ref++)
            if (walk->seen[ref])
                walk->found[at++] = ref;
    }
    for (size_t at = 0; at < found; at++)
        walk->seen[walk->found[at]] = false;
    return (tk_ref_list){found, walk->found};
}

static double evaluate_node(const tk_graph *graph, const tk_node *node, const tk_leaves *leaves,
                            const double *values)
{
    const double a = values[node->operand[0]];
    switch (node->op) {
    case TK_OP_CONSTANT:
        return node->value;
    case TK_OP_INPUT:
        return leaves->inputs[node->index][leaves->row];
    case TK_OP_COORDINATE:
        return leaves->w ? leaves->w[node->index] : NAN;
    case TK_OP_ARGUMENT:
        return leaves->arguments ? leaves->arguments[node->index] : NAN;
    case TK_OP_GATHER: {
        const tk_ref_list *list = &graph->lists[node->index];
        return a >= 1 && a <= (double)list->count ? values[list->refs[(size_t)a - 1]] : NAN;
    }
    default:
        return tk_op_apply(node->op, a, values[node->operand[1]], values[node->operand[2]]);
    }
}

void tk_evaluate_nodes(const tk_graph *graph, tk_ref_list nodes, const tk_leaves *leaves,
                       double *values)
{
    for (size_t at = 0; at < nodes.count; at++)
        values[nodes.refs[at]] =
            evaluate_node(graph, &graph->nodes[nodes.refs[at]], leaves, values);
}

double tk_evaluate_formula(const tk_graph *graph, tk_ref formula, const double *arguments)
{
    const tk_node *node = &graph->nodes[formula];
    if (tk_op_arity(node->op) == 0)
        return node->op == TK_OP_ARGUMENT ? arguments[node->index] : node->value;
    double operands[3] = {0};
    for (unsigned i = 0; i < tk_op_arity(node->op); i++)
        operands[i] = tk_evaluate_formula(graph, node->operand[i], arguments);
    return tk_op_apply(node->op, operands[0], operands[1], operands[2]);
}

bool tk_evaluate_rows(tk_walk *walk, tk_ref root, const double *const *inputs, size_t n,
                      double *out)
{
    const tk_graph *graph = walk->graph;
    tk_ref_list nodes = tk_walk_from(walk, &root, 1);
    if (nodes.count == 0)
        return false;
    size_t by_row = 0;
    for (size_t at = 0; at < nodes.count; at++)
        if (tk_is_constant(graph, nodes.refs[at]))
            walk->values[nodes.refs[at]] = graph->nodes[nodes.refs[at]].value;
        else
            nodes.refs[by_row++] = nodes.refs[at];
    nodes.count = by_row;
    for (tk_leaves leaves = {.inputs = inputs}; leaves.row < n; leaves.row++) {
        tk_evaluate_nodes(graph, nodes, &leaves, walk->values);
        out[leaves.row] = walk->values[root];
    }
    return true;
}
