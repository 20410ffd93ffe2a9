/* Nodes are hash-consed: each is folded or simplified, and then looked up in an open-addressed
 * table that is at most half full. Adding one takes O(1) on average. */
#include "model/language/graph/graph.h"

#include <math.h>
#include <string.h>

#include "base/special.h"

enum { FIRST_CAPACITY = 256, RECENT_LISTS = 64 };

static const tk_ref NONE = UINT32_MAX;

static uint64_t bits_of(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static size_t hash_node(const tk_node *node)
{
    const uint64_t words[] = {(uint64_t)node->op << 32 | node->index, bits_of(node->value),
                              (uint64_t)node->operand[0] << 32 | node->operand[1],
                              node->operand[2]};
    uint64_t hash = 0;
    for (size_t i = 0; i < 4; i++) {
        hash = (hash ^ words[i]) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 32;
    }
    return (size_t)hash;
}

/* Buckets hold a node's place plus one. Finds the node's, or the empty one where it belongs. */
static tk_ref *find_bucket(const tk_graph *graph, const tk_node *node)
{
    for (size_t at = hash_node(node);; at++) {
        tk_ref *bucket = &graph->buckets[at & (graph->bucket_count - 1)];
        if (*bucket == 0)
            return bucket;
        const tk_node *other = &graph->nodes[*bucket - 1];
        if (other->op == node->op && other->index == node->index &&
            bits_of(other->value) == bits_of(node->value) &&
            memcmp(other->operand, node->operand, sizeof node->operand) == 0)
            return bucket;
    }
}

static bool make_room(tk_graph *graph)
{
    if (2 * graph->count < graph->bucket_count)
        return true;
    graph->is_full = graph->count >= TK_MAX_NODES;
    if (graph->is_full || graph->arena->failed)
        return false;
    const size_t capacity = tk_max_size(2 * graph->count, FIRST_CAPACITY);
    tk_node *nodes = tk_arena_resize(graph->arena, graph->nodes, capacity, sizeof *nodes);
    if (!nodes)
        return false;
    graph->nodes = nodes;
    tk_ref *buckets = tk_arena_resize(graph->arena, graph->buckets, 2 * capacity, sizeof *buckets);
    if (!buckets)
        return false;
    memset(buckets, 0, graph->bucket_count * sizeof *buckets);
    graph->buckets = buckets;
    graph->bucket_count = 2 * capacity;
    for (tk_ref ref = 0; ref < graph->count; ref++)
        *find_bucket(graph, &nodes[ref]) = ref + 1;
    return true;
}

bool tk_graph_init(tk_graph *graph, tk_arena *arena)
{
    *graph = (tk_graph){.arena = arena};
    if (!make_room(graph))
        return false;
    tk_constant(graph, 0);
    tk_constant(graph, 1);
    return true;
}

tokui_status tk_graph_status(const tk_graph *graph, const char *name, tokui_error *err)
{
    if (graph->arena->failed)
        return tk_no_memory(err);
    if (graph->is_full)
        return tk_fail(err, TOKUI_EDATA, "%s: it unrolls into more than %d operations, the limit",
                       name, TK_MAX_NODES);
    return TOKUI_OK;
}

static unsigned proved_range(const tk_graph *graph, const tk_node *node)
{
    const unsigned a = graph->nodes[node->operand[0]].range;
    const unsigned b = graph->nodes[node->operand[1]].range;
    switch (node->op) {
    case TK_OP_CONSTANT:
        return (node->value > 0 ? TK_POSITIVE : 0) | (node->value < 1 ? TK_BELOW_ONE : 0);
    case TK_OP_PARAMETER:
    case TK_OP_GATHER:
        return node->range;
    case TK_OP_EXP:
    case TK_OP_COSH:
    case TK_OP_SOFTPLUS:
        return TK_POSITIVE;
    case TK_OP_PHI:
    case TK_OP_INV_LOGIT:
        return TK_POSITIVE | TK_BELOW_ONE;
    case TK_OP_SQRT:
    case TK_OP_SQUARE:
    case TK_OP_POWER:
    case TK_OP_INVERSE:
        return a & TK_POSITIVE;
    case TK_OP_ADD:
    case TK_OP_MULTIPLY:
    case TK_OP_DIVIDE:
        return a & b & TK_POSITIVE;
    default:
        return 0;
    }
}

static unsigned variation(const tk_graph *graph, const tk_node *node)
{
    unsigned varies = node->op == TK_OP_GATHER ? node->varies : 0;
    if (node->op == TK_OP_INPUT)
        return TK_BY_ROW;
    if (node->op == TK_OP_VARIABLE)
        return TK_BY_ROW | TK_BY_POINT;
    if (node->op == TK_OP_COORDINATE || node->op == TK_OP_ARGUMENT)
        return TK_BY_POINT;
    for (unsigned i = 0; i < tk_op_arity(node->op); i++)
        varies |= tk_varies(graph, node->operand[i]);
    if (node->op == TK_OP_SCATTER)
        return TK_BY_POINT;
    return node->op == TK_OP_ROW_SUM || node->op == TK_OP_MOMENT ? varies & TK_BY_POINT : varies;
}

static tk_ref simplify_power(tk_graph *graph, tk_ref base, tk_ref exponent)
{
    if (exponent == TK_ZERO || exponent == TK_ONE)
        return exponent == TK_ZERO ? TK_ONE : base;
    if (tk_equals(graph, exponent, 2))
        return tk_unary(graph, TK_OP_SQUARE, base);
    return tk_equals(graph, exponent, 0.5) ? tk_unary(graph, TK_OP_SQRT, base) : NONE;
}

static tk_ref simplify_comparison(const tk_graph *graph, tk_ref a, tk_ref b)
{
    const bool holds = (a == TK_ZERO && graph->nodes[b].range & TK_POSITIVE) ||
                       (b == TK_ONE && graph->nodes[a].range & TK_BELOW_ONE) ||
                       tk_equals(graph, a, -INFINITY) || tk_equals(graph, b, INFINITY);
    return holds ? TK_ONE : NONE;
}

static tk_ref simplify(tk_graph *graph, const tk_node *node)
{
    const tk_ref a = node->operand[0], b = node->operand[1], c = node->operand[2];
    switch (node->op) {
    case TK_OP_ADD:
        return a == TK_ZERO ? b : NONE;
    case TK_OP_SUBTRACT:
        return b == TK_ZERO ? a : NONE;
    case TK_OP_MULTIPLY:
        return a == TK_ZERO ? TK_ZERO : a == TK_ONE ? b : NONE;
    case TK_OP_WEIGH:
        return tk_is_constant(graph, a) ? tk_binary(graph, TK_OP_MULTIPLY, a, b) : NONE;
    case TK_OP_DIVIDE:
        return b == TK_ONE ? a : NONE;
    case TK_OP_POWER:
        return simplify_power(graph, a, b);
    case TK_OP_MIN:
    case TK_OP_MAX:
    case TK_OP_MAX_NOGRAD:
        return a == b ? a : NONE;
    case TK_OP_LESS:
    case TK_OP_LESS_EQUAL:
        return simplify_comparison(graph, a, b);
    case TK_OP_SELECT:
        return a == TK_ZERO ? c : tk_is_constant(graph, a) || b == c ? b : NONE;
    default:
        return NONE;
    }
}

static bool can_fold(const tk_graph *graph, const tk_node *node)
{
    return tk_op_arity(node->op) > 0 && node->op != TK_OP_GATHER && node->op != TK_OP_PARAMETER &&
           tk_is_constant(graph, node->operand[0]) && tk_is_constant(graph, node->operand[1]) &&
           tk_is_constant(graph, node->operand[2]);
}

static void order_operands(const tk_graph *graph, tk_node *node)
{
    const tk_ref a = node->operand[0], b = node->operand[1];
    if (tk_grade(graph, a) == tk_grade(graph, b) ? a > b
                                                 : tk_grade(graph, a) > tk_grade(graph, b)) {
        node->operand[0] = b;
        node->operand[1] = a;
    }
}

tk_ref tk_graph_add(tk_graph *graph, tk_node node)
{
    const tk_node *nodes = graph->nodes;
    if (node.op == TK_OP_ADD || node.op == TK_OP_MULTIPLY)
        order_operands(graph, &node);
    if (can_fold(graph, &node))
        return tk_constant(graph,
                           tk_op_apply(node.op, nodes[node.operand[0]].value,
                                       nodes[node.operand[1]].value, nodes[node.operand[2]].value));
    const tk_ref simpler = simplify(graph, &node);
    if (simpler != NONE)
        return simpler;
    if (!make_room(graph))
        return TK_ZERO;
    tk_ref *bucket = find_bucket(graph, &node);
    if (*bucket == 0) {
        node.range = (uint8_t)proved_range(graph, &node);
        node.varies = (uint8_t)variation(graph, &node);
        graph->nodes[graph->count++] = node;
        *bucket = (tk_ref)graph->count;
    }
    return *bucket - 1;
}

tk_ref tk_constant(tk_graph *graph, double value)
{
    return tk_graph_add(graph, (tk_node){.op = TK_OP_CONSTANT, .value = value == 0 ? 0 : value});
}

tk_ref tk_leaf(tk_graph *graph, tk_op op, size_t index)
{
    return tk_graph_add(graph, (tk_node){.op = op, .index = (uint32_t)index});
}

tk_ref tk_unary(tk_graph *graph, tk_op op, tk_ref a)
{
    return tk_ternary(graph, op, a, TK_ZERO, TK_ZERO);
}

tk_ref tk_binary(tk_graph *graph, tk_op op, tk_ref a, tk_ref b)
{
    return tk_ternary(graph, op, a, b, TK_ZERO);
}

tk_ref tk_ternary(tk_graph *graph, tk_op op, tk_ref a, tk_ref b, tk_ref c)
{
    return tk_graph_add(graph, (tk_node){.op = op, .operand = {a, b, c}});
}

/* Looks among the latest lists only, so that many lists do not take quadratic time. */
static size_t find_list(tk_graph *graph, const tk_ref *items, size_t count)
{
    for (size_t back = 1; back <= tk_min_size(graph->list_count, RECENT_LISTS); back++) {
        const tk_ref_list *list = &graph->lists[graph->list_count - back];
        if (list->count == count && memcmp(list->refs, items, count * sizeof *items) == 0)
            return graph->list_count - back;
    }
    tk_ref *copy = tk_arena_copy(graph->arena, items, count, sizeof *items);
    tk_ref_list *lists =
        copy ? tk_arena_grow(graph->arena, graph->lists, graph->list_count, sizeof *lists) : NULL;
    if (!lists)
        return SIZE_MAX;
    graph->lists = lists;
    lists[graph->list_count] = (tk_ref_list){count, copy};
    return graph->list_count++;
}

static tk_ref select_by_position(tk_graph *graph, const tk_ref *items, size_t count,
                                 tk_ref position)
{
    tk_ref chosen = items[0];
    for (size_t k = 1; k < count; k++) {
        const tk_ref is_k =
            tk_binary(graph, TK_OP_EQUAL, position, tk_constant(graph, (double)k + 1));
        chosen = tk_ternary(graph, TK_OP_SELECT, is_k, items[k], chosen);
    }
    return chosen;
}

tk_ref tk_gather(tk_graph *graph, const tk_ref *items, size_t count, tk_ref position)
{
    tk_node node = {.op = TK_OP_GATHER, .operand = {position}, .range = UINT8_MAX};
    for (size_t k = 0; k < count; k++) {
        node.varies |= graph->nodes[items[k]].varies;
        node.range &= graph->nodes[items[k]].range;
    }
    if (node.varies & TK_BY_ROW || tk_varies(graph, position) != TK_BY_ROW)
        return select_by_position(graph, items, count, position);
    const size_t list = find_list(graph, items, count);
    node.index = (uint32_t)list;
    return list == SIZE_MAX ? TK_ZERO : tk_graph_add(graph, node);
}

tk_ref tk_reduce(tk_graph *graph, tk_op op, const tk_ref *items, size_t count)
{
    if (count <= 1)
        return count ? items[0] : TK_ZERO;
    const tk_ref left = tk_reduce(graph, op, items, count / 2);
    return tk_binary(graph, op, left, tk_reduce(graph, op, items + count / 2, count - count / 2));
}

static tk_ref sum_shifted_exp(tk_graph *graph, const tk_ref *items, size_t count, tk_ref largest)
{
    if (count == 1)
        return tk_unary(graph, TK_OP_EXP, tk_binary(graph, TK_OP_SUBTRACT, items[0], largest));
    const tk_ref left = sum_shifted_exp(graph, items, count / 2, largest);
    return tk_binary(graph, TK_OP_ADD, left,
                     sum_shifted_exp(graph, items + count / 2, count - count / 2, largest));
}

tk_ref tk_graph_log_sum_exp(tk_graph *graph, const tk_ref *items, size_t count)
{
    const tk_ref largest = tk_reduce(graph, TK_OP_MAX_NOGRAD, items, count);
    if (count <= 1)
        return largest;
    const tk_ref sum = sum_shifted_exp(graph, items, count, largest);
    return tk_binary(graph, TK_OP_ADD, largest, tk_unary(graph, TK_OP_LOG, sum));
}

tk_ref tk_substitute(tk_graph *graph, tk_ref formula, const tk_ref *arguments)
{
    tk_node node = graph->nodes[formula];
    if (node.op == TK_OP_ARGUMENT)
        return arguments[node.index];
    if (!(node.varies & TK_BY_POINT))
        return formula;
    for (unsigned i = 0; i < tk_op_arity(node.op); i++)
        node.operand[i] = tk_substitute(graph, node.operand[i], arguments);
    return tk_graph_add(graph, node);
}
