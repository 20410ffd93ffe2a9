#include "model/language/engine/lower.h"

#include "model/language/engine/algebra.h"
#include "model/language/graph/walk.h"

typedef struct lowering {
    const tk_graph *from;
    tk_graph *to;
    const size_t *places;
    tk_ref *map;
    tk_arena *scratch;
} lowering;

static tk_ref lower_gather(lowering *l, const tk_node *node)
{
    const tk_ref_list list = l->from->lists[node->index];
    tk_ref *items = TK_NEW(l->scratch, tk_ref, list.count);
    if (!items)
        return TK_ZERO;
    for (size_t k = 0; k < list.count; k++)
        items[k] = l->map[list.refs[k]];
    return tk_gather(l->to, items, list.count, l->map[node->operand[0]]);
}

/* The gap below the largest term of a log-sum-exp is taken as it stands: regrouped, it could round
 * to far above 0. */
static tk_ref lower_exp(lowering *l, tk_ref exponent)
{
    const tk_node *gap = &l->from->nodes[exponent];
    if (gap->op == TK_OP_SUBTRACT && l->to->nodes[l->map[gap->operand[1]]].op == TK_OP_MAX_NOGRAD)
        return tk_binary(l->to, TK_OP_EXP_SHIFTED, l->map[gap->operand[0]],
                         l->map[gap->operand[1]]);
    return tk_unary(l->to, TK_OP_EXP, l->map[exponent]);
}

/* y log(x) needs care at x = 0 only if the logarithm of x is still taken. */
static tk_ref lower_weigh(lowering *l, const tk_node *node, tk_ref a, tk_ref b)
{
    const tk_node *term = &l->from->nodes[node->operand[1]];
    const tk_op op = l->to->nodes[b].op;
    const bool is_log = term->op == TK_OP_LOG || term->op == TK_OP_LOG1P;
    const tk_node *x = &l->from->nodes[term->operand[0]];
    const bool is_complement = x->op == TK_OP_NEGATE && op != TK_OP_LOG1P &&
                               term->op == TK_OP_LOG1P &&
                               l->from->nodes[x->operand[0]].range & TK_BELOW_ONE;
    const bool is_finite = is_log && (x->range & TK_POSITIVE || is_complement);
    return is_finite ? tk_times(l->to, a, b) : tk_binary(l->to, TK_OP_WEIGH, a, b);
}

static tk_ref lower_node(lowering *l, tk_ref ref)
{
    tk_graph *g = l->to;
    const tk_node *from = &l->from->nodes[ref];
    tk_node node = *from;
    for (unsigned k = 0; k < tk_op_arity(node.op); k++)
        node.operand[k] = l->map[node.operand[k]];
    const tk_ref a = node.operand[0], b = node.operand[1];
    if (node.op == TK_OP_COORDINATE && l->places)
        return tk_leaf(g, node.op, l->places[node.index]);
    if (node.op == TK_OP_GATHER)
        return lower_gather(l, from);
    if (!(node.varies & TK_BY_POINT))
        return node.op == TK_OP_PARAMETER ? a : tk_graph_add(g, node);
    /* clang-format off */
    switch (node.op) {
    case TK_OP_PARAMETER: return a;
    case TK_OP_NEGATE: return tk_scale(g, -1, a);
    case TK_OP_ADD: return tk_plus(g, a, b);
    case TK_OP_SUBTRACT: return tk_minus(g, a, b);
    case TK_OP_MULTIPLY: return tk_times(g, a, b);
    case TK_OP_DIVIDE: return tk_times(g, a, tk_inverse(g, b));
    case TK_OP_POWER: return tk_power(g, a, b);
    case TK_OP_SQUARE: return tk_square(g, a);
    case TK_OP_EXP: return lower_exp(l, from->operand[0]);
    case TK_OP_LOG: return tk_log(g, a);
    case TK_OP_LOG1P: return tk_log1p(g, a);
    case TK_OP_WEIGH: return lower_weigh(l, from, a, b);
    case TK_OP_SOFTPLUS: return tk_logistic(g, TK_OP_SOFTPLUS_FROM, a);
    case TK_OP_INV_LOGIT: return tk_logistic(g, TK_OP_INV_LOGIT_FROM, a);
    default: return tk_graph_add(g, node);
    }
    /* clang-format on */
}

void tk_lower(const tk_graph *from, tk_ref_list roots, const size_t *places, tk_graph *to,
              tk_arena *scratch)
{
    lowering l = {from, to, places, TK_NEW(scratch, tk_ref, from->count), scratch};
    tk_walk walk = {.graph = from, .arena = scratch};
    const tk_ref_list nodes = tk_walk_from(&walk, roots.refs, roots.count);
    for (size_t at = 0; l.map && at < nodes.count; at++)
        l.map[nodes.refs[at]] = lower_node(&l, nodes.refs[at]);
    for (size_t i = 0; i < roots.count; i++)
        roots.refs[i] = l.map ? l.map[roots.refs[i]] : TK_ZERO;
}
