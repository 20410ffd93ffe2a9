/* First each function of an effect that is taken by level, as in `rate = exp(a)` and `rate[group]`,
 * is moved past the index. The predictor is then the highest affine node that lies on every path
 * from the arguments of the responses' distributions down to the effects. */
#include "model/language/effects/predictor.h"

#include <string.h>

#include "model/language/graph/draw.h"
#include "model/language/graph/walk.h"

enum { MAX_MOVED_DEPTH = 16 };

static const tk_ref NONE = UINT32_MAX;

static uint8_t larger(uint8_t a, uint8_t b)
{
    return a > b ? a : b;
}

static uint8_t classify(const tk_predictor *self, const tk_node *node)
{
    const uint8_t *of = self->dependence;
    const uint8_t a = of[node->operand[0]], b = of[node->operand[1]], c = of[node->operand[2]];
    uint8_t most = larger(a, larger(b, c));
    switch (node->op) {
    case TK_OP_COORDINATE:
        return self->is_effect[node->index] ? TK_AFFINE : TK_FREE;
    case TK_OP_GATHER:
        for (size_t k = 0; k < self->model->graph.lists[node->index].count; k++)
            most = larger(most, of[self->model->graph.lists[node->index].refs[k]]);
        return most;
    case TK_OP_PARAMETER:
    case TK_OP_NEGATE:
    case TK_OP_ADD:
    case TK_OP_SUBTRACT:
        return most;
    case TK_OP_MULTIPLY:
        return a == TK_FREE || b == TK_FREE ? most : TK_NONLINEAR;
    case TK_OP_DIVIDE:
        return b == TK_FREE ? most : TK_NONLINEAR;
    case TK_OP_SELECT:
        return a == TK_FREE ? most : TK_NONLINEAR;
    default:
        return most == TK_FREE ? TK_FREE : TK_NONLINEAR;
    }
}

tk_dependence tk_dependence_of(tk_predictor *self, tk_ref ref)
{
    const tk_graph *graph = &self->model->graph;
    for (; self->classified <= ref; self->classified++) {
        uint8_t *all = tk_arena_grow(self->arena, self->dependence, self->classified, sizeof *all);
        if (!all)
            return TK_NONLINEAR;
        self->dependence = all;
        all[self->classified] = classify(self, &graph->nodes[self->classified]);
    }
    return (tk_dependence)self->dependence[ref];
}

/* Operand `k`, where of a sum or a product the one that depends on the effects counts as the first.
 */
static tk_ref aligned_operand(tk_predictor *self, tk_ref ref, unsigned k)
{
    const tk_node node = self->model->graph.nodes[ref];
    const bool commutes = node.op == TK_OP_ADD || node.op == TK_OP_MULTIPLY;
    return commutes && tk_dependence_of(self, node.operand[0]) == TK_FREE ? node.operand[1 - k]
                                                                          : node.operand[k];
}

/* The row's item, as functions of gathers whose items are affine; NONE if the items differ in form.
 */
static tk_ref gather_inside(tk_predictor *self, tk_ref_list items, tk_ref position, unsigned depth)
{
    tk_graph *graph = &self->model->graph;
    tk_node node = graph->nodes[items.refs[0]];
    bool are_equal = true, are_affine = true, are_alike = depth < MAX_MOVED_DEPTH;
    for (size_t k = 0; k < items.count; k++) {
        are_equal &= items.refs[k] == items.refs[0];
        are_affine &= tk_dependence_of(self, items.refs[k]) != TK_NONLINEAR;
        are_alike &= graph->nodes[items.refs[k]].op == node.op;
    }
    if (are_affine)
        return are_equal ? items.refs[0] : tk_gather(graph, items.refs, items.count, position);
    const tk_ref_list operands = {items.count, TK_NEW(self->arena, tk_ref, items.count)};
    if (!are_alike || !operands.refs)
        return NONE;
    for (unsigned i = 0; i < tk_op_arity(node.op); i++) {
        for (size_t k = 0; k < items.count; k++)
            operands.refs[k] = aligned_operand(self, items.refs[k], i);
        if ((node.operand[i] = gather_inside(self, operands, position, depth + 1)) == NONE)
            return NONE;
    }
    return tk_graph_add(graph, node);
}

/* Rebuilds the roots with `from` as `to`, or if `from` is NONE with their gathers moved inside. */
static bool rewrite(tk_predictor *self, tk_ref_list roots, tk_ref from, tk_ref to)
{
    tk_graph *graph = &self->model->graph;
    tk_walk walk = {.graph = graph, .arena = self->arena};
    const tk_ref_list nodes = tk_walk_from(&walk, roots.refs, roots.count);
    tk_ref *map = TK_NEW(self->arena, tk_ref, graph->count);
    if (self->arena->failed)
        return false;
    for (const tk_ref *ref = nodes.refs; ref < nodes.refs + nodes.count; ref++) {
        tk_node node = graph->nodes[*ref];
        const tk_dependence dependence = tk_dependence_of(self, *ref);
        for (unsigned i = 0; i < tk_op_arity(node.op); i++)
            node.operand[i] = map[node.operand[i]];
        if (*ref == from)
            map[*ref] = to;
        else if (node.op == TK_OP_GATHER && dependence == TK_NONLINEAR)
            map[*ref] = gather_inside(self, graph->lists[node.index], node.operand[0], 0);
        else
            map[*ref] =
                dependence != TK_FREE && node.varies & TK_BY_ROW ? tk_graph_add(graph, node) : *ref;
        if (map[*ref] == NONE)
            return false;
    }
    for (size_t i = 0; i < roots.count; i++)
        roots.refs[i] = map[roots.refs[i]];
    return true;
}

/* Going down the nodes, the paths from the roots are all in the open ones. */
static tk_ref highest_dominator(tk_predictor *self, tk_ref_list roots)
{
    const tk_graph *graph = &self->model->graph;
    bool *is_open = TK_NEW(self->arena, bool, graph->count);
    size_t open = 0;
    for (size_t i = 0; is_open && i < roots.count; i++)
        if (tk_dependence_of(self, roots.refs[i]) != TK_FREE && !is_open[roots.refs[i]]) {
            is_open[roots.refs[i]] = true;
            open++;
        }
    for (tk_ref ref = (tk_ref)graph->count; open > 0 && ref-- > 0;) {
        const tk_node *node = &graph->nodes[ref];
        if (!is_open[ref])
            continue;
        if (open == 1 && tk_dependence_of(self, ref) == TK_AFFINE)
            return ref;
        if (node->op == TK_OP_GATHER || !(node->varies & TK_BY_ROW))
            break;
        open--;
        for (unsigned i = 0; i < tk_op_arity(node->op); i++)
            if (tk_dependence_of(self, node->operand[i]) != TK_FREE && !is_open[node->operand[i]]) {
                is_open[node->operand[i]] = true;
                open++;
            }
    }
    return NONE;
}

/* Of the one response that depends on the effects, if it is normal about eta, on some scale. */
static tk_ref precision_of(tk_predictor *self)
{
    tk_graph *graph = &self->model->graph;
    const tk_dist *dist = NULL;
    for (size_t r = 0; r < self->model->response_count; r++) {
        if (tk_dependence_of(self, self->model->responses[r].log_density) == TK_FREE)
            continue;
        if (dist)
            return TK_ZERO;
        if (self->model->responses[r].is_censored || self->model->responses[r].has_gaps)
            return TK_ZERO;
        dist = &self->model->responses[r].dist;
    }
    if (!dist || dist->is_truncated ||
        (strcmp(dist->distribution->name, "normal") != 0 &&
         strcmp(dist->distribution->name, "lognormal") != 0) ||
        dist->arguments[0] != self->eta || tk_dependence_of(self, dist->arguments[1]) != TK_FREE)
        return TK_ZERO;
    return tk_binary(graph, TK_OP_DIVIDE, TK_ONE,
                     tk_unary(graph, TK_OP_SQUARE, dist->arguments[1]));
}

bool tk_predictor_find(tk_predictor *self)
{
    tk_model_graph *model = self->model;
    tk_graph *graph = &model->graph;
    tk_ref total = TK_ZERO;
    for (size_t r = 0; r < model->response_count; r++)
        total = tk_binary(graph, TK_OP_ADD, total, model->responses[r].log_density);
    tk_ref_list roots = {0};
    tk_add_root(&roots, total, self->arena);
    for (size_t r = 0; r < model->response_count; r++)
        tk_add_dist_roots(&roots, &model->responses[r].dist, self->arena);
    if (self->arena->failed || !rewrite(self, roots, NONE, NONE))
        return false;
    self->eta = highest_dominator(self, (tk_ref_list){roots.count - 1, roots.refs + 1});
    self->log_lik = roots.refs[0];
    if (self->eta == NONE || !rewrite(self, (tk_ref_list){1, &self->log_lik}, self->eta,
                                      tk_leaf(graph, TK_OP_VARIABLE, 0)))
        return false;
    self->precision = precision_of(self);
    return tk_dependence_of(self, self->log_lik) == TK_FREE;
}
