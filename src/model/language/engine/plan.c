#include "model/language/engine/plan.h"

#include "model/language/engine/algebra.h"
#include "model/language/engine/derive.h"
#include "model/language/engine/squares.h"

/* How many additions deep a row's log density is split into separate sums. */
enum { SPLIT_DEPTH = 4 };

typedef struct lowering {
    const tk_graph *from;
    tk_graph *to;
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

/* The gap below a peak is taken as it stands: regrouped, it could round to far above 0. */
static tk_ref lower_exp(lowering *l, tk_ref exponent)
{
    const tk_node *gap = &l->from->nodes[exponent];
    if (gap->op == TK_OP_SUBTRACT && l->to->nodes[l->map[gap->operand[1]]].op == TK_OP_PEAK)
        return tk_binary(l->to, TK_OP_EXP_GAP, l->map[gap->operand[0]], l->map[gap->operand[1]]);
    return tk_unary(l->to, TK_OP_EXP, l->map[exponent]);
}

static tk_ref lower_log1p(tk_graph *g, tk_ref a)
{
    tk_ref rest = a;
    const bool is_complement =
        tk_equals(g, tk_split_factor(g, a, &rest), -1) && g->nodes[rest].op == TK_OP_INV_LOGIT_FROM;
    return is_complement ? tk_log(g, tk_plus(g, TK_ONE, a)) : tk_unary(g, TK_OP_LOG1P, a);
}

/* y log(x) needs care at x = 0 only if the logarithm of x is still taken. */
static tk_ref lower_weigh(lowering *l, const tk_node *node, tk_ref a, tk_ref b)
{
    const tk_node *term = &l->from->nodes[node->operand[1]];
    const tk_op op = l->to->nodes[b].op;
    const bool is_log = term->op == TK_OP_LOG || term->op == TK_OP_LOG1P;
    const tk_node *x = &l->from->nodes[term->operand[0]];
    const bool is_finite =
        is_log && (x->range & TK_POSITIVE || (x->op == TK_OP_NEGATE && op != TK_OP_LOG1P));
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
    case TK_OP_LOG1P: return lower_log1p(g, a);
    case TK_OP_WEIGH: return lower_weigh(l, from, a, b);
    case TK_OP_SOFTPLUS: return tk_logistic(g, TK_OP_SOFTPLUS_FROM, a);
    case TK_OP_INV_LOGIT: return tk_logistic(g, TK_OP_INV_LOGIT_FROM, a);
    default: return tk_graph_add(g, node);
    }
    /* clang-format on */
}

static void lower_all(lowering *l, const tk_model_graph *model, tk_ref *roots)
{
    size_t count = 0;
    roots[count++] = model->log_prior;
    for (size_t r = 0; r < model->response_count; r++)
        roots[count++] = model->responses[r].log_density;
    for (size_t i = 0; i < model->output_count; i++)
        roots[count++] = model->outputs[i].ref;
    tk_walk walk = {.graph = l->from, .arena = l->scratch};
    const tk_ref_list nodes = tk_walk_from(&walk, roots, count);
    for (size_t at = 0; at < nodes.count; at++)
        l->map[nodes.refs[at]] = lower_node(l, nodes.refs[at]);
}

static tk_ref sum_by_terms(tk_graph *g, tk_ref row, size_t n, unsigned depth)
{
    tk_ref rest = row;
    const tk_ref factor = tk_split_factor(g, row, &rest);
    const tk_node node = g->nodes[rest];
    if (node.varies != (TK_BY_ROW | TK_BY_POINT))
        return tk_row_sum(g, row);
    const tk_ref squares =
        node.op == TK_OP_SQUARE ? tk_sum_of_squares(g, node.operand[0], n) : TK_ZERO;
    if (squares != TK_ZERO)
        return tk_times(g, factor, squares);
    if (node.op != TK_OP_ADD || depth == 0)
        return tk_row_sum(g, row);
    const tk_ref first = sum_by_terms(g, node.operand[0], n, depth - 1);
    return tk_times(g, factor, tk_plus(g, first, sum_by_terms(g, node.operand[1], n, depth - 1)));
}

static void add_gradients(const lowering *l, const tk_model_graph *model, size_t n,
                          tk_engine_plan *plan)
{
    tk_graph *g = &plan->graph;
    const tk_ref log_prior = l->map[model->log_prior];
    tk_ref log_lik = TK_ZERO;
    for (size_t r = 0; r < model->response_count; r++) {
        const tk_ref row = l->map[model->responses[r].log_density];
        plan->row_log_lik = tk_plus(g, plan->row_log_lik, row);
        log_lik = tk_plus(g, log_lik, sum_by_terms(g, row, n, SPLIT_DEPTH));
    }
    plan->with_gradient[0] = plan->with_prior_gradient[0] = log_prior;
    plan->with_gradient[1] = plan->with_prior_gradient[1] = log_lik;
    const tk_ref prior = tk_times(g, tk_leaf(g, TK_OP_ARGUMENT, TK_PRIOR_POWER), log_prior);
    const tk_ref likelihood = tk_times(g, tk_leaf(g, TK_OP_ARGUMENT, TK_LIKELIHOOD_POWER), log_lik);
    tk_derive(g, tk_plus(g, prior, likelihood), l->scratch, plan->with_gradient + 2);
    tk_derive(g, prior, l->scratch, plan->with_prior_gradient + 2);
}

tokui_status tk_engine_plan_make(const tk_model_graph *model, size_t n, tk_arena *arena,
                                 tk_engine_plan *plan, tokui_error *err)
{
    tk_arena scratch = {0};
    *plan = (tk_engine_plan){.with_gradient = TK_NEW(arena, tk_ref, model->dim + 2),
                             .with_prior_gradient = TK_NEW(arena, tk_ref, model->dim + 2),
                             .outputs = TK_NEW(arena, tk_ref, model->output_count)};
    lowering l = {&model->graph, &plan->graph, TK_NEW(&scratch, tk_ref, model->graph.count),
                  &scratch};
    tk_ref *roots = TK_NEW(&scratch, tk_ref, 1 + model->response_count + model->output_count);
    if (tk_graph_init(&plan->graph, arena) && !scratch.failed) {
        lower_all(&l, model, roots);
        for (size_t i = 0; i < model->output_count; i++)
            plan->outputs[i] = l.map[model->outputs[i].ref];
        add_gradients(&l, model, n, plan);
    }
    const bool failed = scratch.failed;
    tk_arena_free(&scratch);
    return failed ? tk_no_memory(err) : tk_graph_status(&plan->graph, model->name, err);
}
