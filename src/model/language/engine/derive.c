/* From the root down, each node's adjoint is the sum over the nodes u that read it of
 *   adjoint(u) x du / d(node),
 * and the root's is 1. A scalar that a row's node reads gets the sum of that over the rows, and an
 * item of a gather the sum over the rows that take it. Each node adds O(1) new ones. */
#include "model/language/engine/derive.h"

#include <math.h>

#include "base/special.h"
#include "model/language/engine/algebra.h"

/* One term of a node's adjoint, in a list that ends at 0. */
typedef struct term {
    tk_ref ref;
    uint32_t next;
} term;

/* Where an adjoint may be 0, it must stay 0 beside an infinite derivative. That is so all through a
 * branch that is not taken; and from a function that has levelled off, down to the exp that
 * overflowed. */
enum { IN_BRANCH = 1, BEFORE_EXP = 2 };

/* How far into a product that exp is looked for. */
enum { FACTOR_DEPTH = 3 };

/* An adjoint is summed as a tree of chains, which has room for 8^10 terms. */
enum { CHAIN_TERMS = 8, TREE_HEIGHT = 9 };

typedef struct backward_pass {
    tk_graph *g;
    tk_arena *scratch;
    term *terms;
    size_t term_count;
    uint32_t *first_term;
    uint8_t *may_vanish;
} backward_pass;

static bool needs_derivative(const tk_graph *g, tk_ref ref)
{
    return tk_varies(g, ref) & TK_BY_POINT && g->nodes[ref].op != TK_OP_MAX_NOGRAD &&
           g->nodes[ref].op != TK_OP_ARGUMENT;
}

static void add_term(backward_pass *s, tk_ref to, tk_ref adjoint, unsigned may_vanish)
{
    if (adjoint == TK_ZERO || !needs_derivative(s->g, to))
        return;
    term *terms = tk_arena_grow(s->scratch, s->terms, s->term_count + 1, sizeof *terms);
    if (!terms)
        return;
    s->terms = terms;
    terms[++s->term_count] = (term){adjoint, s->first_term[to]};
    s->first_term[to] = (uint32_t)s->term_count;
    s->may_vanish[to] |= (uint8_t)may_vanish;
}

/* Short chains fuse into multiply-adds, and a tree over them keeps the latency low. */
static tk_ref sum_terms(backward_pass *s, uint32_t *next, unsigned height)
{
    tk_ref total = TK_ZERO;
    for (int k = 0; k < CHAIN_TERMS && *next != 0; k++) {
        const term item = s->terms[*next];
        if (height == 0)
            *next = item.next;
        total = tk_plus(s->g, total, height == 0 ? item.ref : sum_terms(s, next, height - 1));
    }
    return total;
}

static tk_ref normal_density(tk_graph *g, tk_ref x, tk_ref less)
{
    const tk_ref exponent = tk_minus(g, tk_scale(g, -0.5, tk_square(g, x)), less);
    return tk_scale(g, 1 / sqrt(2 * TK_PI), tk_unary(g, TK_OP_EXP, exponent));
}

/* Far out the two terms of the exponent cancel, and Mills' series takes over. */
static tk_ref log_phi_derivative(tk_graph *g, tk_ref a, tk_ref out)
{
    static const double SERIES_BELOW = -3000;
    const tk_ref is_far = tk_binary(g, TK_OP_LESS, a, tk_constant(g, SERIES_BELOW));
    const tk_ref series = tk_scale(g, -1, tk_plus(g, a, tk_inverse(g, a)));
    return tk_ternary(g, TK_OP_SELECT, is_far, series, normal_density(g, a, out));
}

/* A root or a power of 0, as of (dose / half)^hill at no dose, has a derivative of 0, as in
 * Stan. */
static tk_ref root_derivative(tk_graph *g, tk_ref a, tk_ref out)
{
    return tk_scale(g, 0.5,
                    g->nodes[a].range & TK_POSITIVE
                        ? tk_inverse(g, out)
                        : tk_binary(g, TK_OP_WEIGH, out, tk_inverse(g, a)));
}

/* 1 where a, or for k = 1 b, is the lesser. A tie goes to b. */
static tk_ref is_least(tk_graph *g, tk_ref a, tk_ref b, unsigned k)
{
    return k == 0 ? tk_binary(g, TK_OP_LESS, a, b) : tk_binary(g, TK_OP_LESS_EQUAL, b, a);
}

static tk_ref unary_derivative(tk_graph *g, tk_op op, tk_ref a, tk_ref out)
{
    /* clang-format off */
    switch (op) {
    case TK_OP_SQUARE: return tk_scale(g, 2, a);
    case TK_OP_SQRT: return root_derivative(g, a, out);
    case TK_OP_INVERSE: return tk_scale(g, -1, tk_square(g, out));
    case TK_OP_EXP: return out;
    case TK_OP_EXPM1: return tk_unary(g, TK_OP_EXP, a);
    case TK_OP_LOG: return tk_inverse(g, a);
    case TK_OP_LOG1P: return tk_inverse(g, tk_plus(g, TK_ONE, a));
    case TK_OP_SIN: return tk_unary(g, TK_OP_COS, a);
    case TK_OP_COS: return tk_scale(g, -1, tk_unary(g, TK_OP_SIN, a));
    case TK_OP_TAN: return tk_plus(g, TK_ONE, tk_square(g, out));
    case TK_OP_ASIN: return tk_inverse(g, tk_unary(g, TK_OP_COS, out));
    case TK_OP_ACOS: return tk_scale(g, -1, tk_inverse(g, tk_unary(g, TK_OP_SIN, out)));
    case TK_OP_ATAN: return tk_inverse(g, tk_plus(g, TK_ONE, tk_square(g, a)));
    case TK_OP_SINH: return tk_unary(g, TK_OP_COSH, a);
    case TK_OP_COSH: return tk_unary(g, TK_OP_SINH, a);
    case TK_OP_TANH: return tk_binary(g, TK_OP_TANH_DERIVATIVE, TK_ONE, out);
    case TK_OP_ABS: return tk_plus(g, TK_ONE, tk_scale(g, -2, is_least(g, a, TK_ZERO, 0)));
    case TK_OP_ERF: return tk_scale(g, sqrt(8), normal_density(g, tk_scale(g, M_SQRT2, a), TK_ZERO));
    case TK_OP_PHI: return normal_density(g, a, TK_ZERO);
    case TK_OP_LOG_PHI: return log_phi_derivative(g, a, out);
    case TK_OP_LGAMMA: return tk_unary(g, TK_OP_DIGAMMA, a);
    default: return TK_ZERO;
    }
    /* clang-format on */
}

/* (shape - 1) log x, a term of the gamma and beta densities. */
static tk_ref shape_term(tk_graph *g, tk_ref shape, tk_ref x)
{
    const tk_ref power = tk_minus(g, shape, TK_ONE);
    return tk_binary(g, TK_OP_WEIGH, power, tk_log(g, x));
}

static tk_ref log_gamma_density(tk_graph *g, tk_ref a, tk_ref x)
{
    const tk_ref kernel = tk_minus(g, shape_term(g, a, x), x);
    return tk_minus(g, kernel, tk_unary(g, TK_OP_LGAMMA, a));
}

static tk_ref log_beta_density(tk_graph *g, tk_ref a, tk_ref b, tk_ref x)
{
    tk_ref total = tk_unary(g, TK_OP_LGAMMA, tk_plus(g, a, b));
    total = tk_minus(g, total, tk_unary(g, TK_OP_LGAMMA, a));
    total = tk_minus(g, total, tk_unary(g, TK_OP_LGAMMA, b));
    total = tk_plus(g, total, shape_term(g, a, x));
    return tk_plus(g, total, shape_term(g, b, tk_minus(g, TK_ONE, x)));
}

static tk_ref gamma_derivative(tk_graph *g, tk_ref a, tk_ref x, unsigned k)
{
    return k == 0 ? tk_binary(g, TK_OP_GAMMA_P_DERIVATIVE, a, x)
                  : tk_unary(g, TK_OP_EXP, log_gamma_density(g, a, x));
}

static tk_ref beta_derivative(tk_graph *g, tk_ref a, tk_ref b, tk_ref x, unsigned k)
{
    const tk_ref rest = tk_minus(g, TK_ONE, x);
    if (k < 2)
        return k == 0 ? tk_ternary(g, TK_OP_BETA_I_DERIVATIVE, a, b, x)
                      : tk_scale(g, -1, tk_ternary(g, TK_OP_BETA_I_DERIVATIVE, b, a, rest));
    return tk_unary(g, TK_OP_EXP, log_beta_density(g, a, b, x));
}

/* A tail's logarithm is nearly linear in a shape, so a five-point difference is good to 1e-9. */
static tk_ref shape_derivative(tk_graph *g, tk_node tail, unsigned k)
{
    static const double STENCIL[4][2] = {{-2, 1}, {-1, -8}, {1, 8}, {2, -1}}, STEP = 1e-3;
    const tk_ref shape = tail.operand[k];
    const tk_ref step =
        tk_scale(g, STEP, tk_binary(g, TK_OP_MIN, shape, tk_unary(g, TK_OP_SQRT, shape)));
    tk_ref sum = TK_ZERO;
    for (size_t i = 0; i < 4; i++) {
        tail.operand[k] = tk_plus(g, shape, tk_scale(g, STENCIL[i][0], step));
        sum = tk_plus(g, sum, tk_scale(g, STENCIL[i][1] / 12, tk_graph_add(g, tail)));
    }
    return tk_times(g, sum, tk_inverse(g, step));
}

/* In its last operand, the density over the tail. */
static tk_ref log_tail_derivative(tk_graph *g, tk_ref out, unsigned k)
{
    const tk_node tail = g->nodes[out];
    const tk_ref *x = tail.operand;
    if (k + 1 < tk_op_arity(tail.op))
        return shape_derivative(g, tail, k);
    const tk_ref density = tail.op == TK_OP_LOG_BETA_I ? log_beta_density(g, x[0], x[1], x[2])
                                                       : log_gamma_density(g, x[0], x[1]);
    return tk_scale(g, tail.op == TK_OP_LOG_GAMMA_Q ? -1 : 1,
                    tk_unary(g, TK_OP_EXP, tk_minus(g, density, out)));
}

static tk_ref power_derivative(tk_graph *g, tk_ref a, tk_ref b, tk_ref out, unsigned k)
{
    return tk_binary(g, TK_OP_WEIGH, out, k == 0 ? tk_times(g, b, tk_inverse(g, a)) : tk_log(g, a));
}

static tk_ref rising_derivative(tk_graph *g, tk_ref a, tk_ref b, unsigned k)
{
    if (k == 0)
        return tk_binary(g, TK_OP_LOG_RISING_DERIVATIVE, a, b);
    const tk_ref digamma = tk_unary(g, TK_OP_DIGAMMA, tk_plus(g, a, b));
    return tk_minus(g, digamma, tk_log(g, a));
}

/* p (1 - p) from the shared exponential, which keeps its digits in both tails. */
static tk_ref inv_logit_derivative(tk_graph *g, tk_ref exp_neg_abs)
{
    return tk_times(g, exp_neg_abs, tk_square(g, tk_inverse(g, tk_plus(g, TK_ONE, exp_neg_abs))));
}

/* The derivative of node `out` in its operand `k`. */
static tk_ref derivative(tk_graph *g, tk_ref out, unsigned k)
{
    const tk_node node = g->nodes[out];
    const tk_ref a = node.operand[0], b = node.operand[1];
    /* clang-format off */
    switch (node.op) {
    case TK_OP_ADD:
    case TK_OP_ROW_SUM: return TK_ONE;
    case TK_OP_MULTIPLY:
    case TK_OP_WEIGH: return k == 0 ? b : a;
    case TK_OP_POWER: return power_derivative(g, a, b, out, k);
    case TK_OP_MIN: return is_least(g, a, b, k);
    case TK_OP_MAX: return is_least(g, b, a, k);
    case TK_OP_EXP_SHIFTED: return k == 0 ? out : TK_ZERO;
    case TK_OP_SOFTPLUS_FROM: return k == 0 ? tk_binary(g, TK_OP_INV_LOGIT_FROM, a, b) : TK_ZERO;
    case TK_OP_INV_LOGIT_FROM: return k == 0 ? inv_logit_derivative(g, b) : TK_ZERO;
    case TK_OP_LOG_RISING: return rising_derivative(g, a, b, k);
    case TK_OP_GAMMA_P: return gamma_derivative(g, a, b, k);
    case TK_OP_GAMMA_Q: return tk_scale(g, -1, gamma_derivative(g, a, b, k));
    case TK_OP_BETA_I: return beta_derivative(g, a, b, node.operand[2], k);
    case TK_OP_LOG_GAMMA_P:
    case TK_OP_LOG_GAMMA_Q:
    case TK_OP_LOG_BETA_I: return log_tail_derivative(g, out, k);
    default: return unary_derivative(g, node.op, a, out);
    }
    /* clang-format on */
}

/* What operand `k` of `out` receives, row by row if `out` varies by row. */
static tk_ref pull_back(backward_pass *s, tk_ref out, unsigned k, tk_ref adjoint)
{
    tk_graph *g = s->g;
    const tk_node node = g->nodes[out];
    tk_ref rest = adjoint;
    const tk_ref factor = tk_split_factor(g, adjoint, &rest);
    if (node.op == TK_OP_SELECT)
        return k == 0 ? TK_ZERO
                      : tk_ternary(g, TK_OP_SELECT, node.operand[0], k == 1 ? adjoint : TK_ZERO,
                                   k == 2 ? adjoint : TK_ZERO);
    if (node.op == TK_OP_TANH && tk_grade(g, adjoint) == TK_GRADE_ROW && !s->may_vanish[out])
        return tk_times(g, factor, tk_binary(g, TK_OP_TANH_DERIVATIVE, rest, out));
    const tk_ref partial = derivative(g, out, k);
    return s->may_vanish[out] && !tk_is_constant(g, partial)
               ? tk_binary(g, TK_OP_WEIGH, adjoint, partial)
               : tk_times(g, adjoint, partial);
}

static void pull_back_gather(backward_pass *s, tk_ref out, tk_ref adjoint)
{
    tk_graph *g = s->g;
    const tk_node node = g->nodes[out];
    const tk_ref_list list = g->lists[node.index];
    tk_ref rest = TK_ONE;
    const tk_ref factor =
        tk_grade(g, adjoint) == TK_GRADE_ROW ? tk_split_factor(g, adjoint, &rest) : adjoint;
    const tk_ref bins = tk_graph_add(g, (tk_node){.op = TK_OP_SCATTER,
                                                  .operand = {rest, node.operand[0]},
                                                  .index = (uint32_t)list.count});
    for (uint32_t k = 0; k < list.count; k++) {
        const tk_ref bin =
            tk_graph_add(g, (tk_node){.op = TK_OP_BIN, .operand = {bins}, .index = k});
        add_term(s, list.refs[k], tk_times(g, factor, bin), s->may_vanish[out]);
    }
}

static bool has_exp_factor(const tk_graph *g, tk_ref ref, unsigned depth)
{
    const tk_node *node = &g->nodes[ref];
    if (node->op != TK_OP_MULTIPLY || depth == 0)
        return node->op == TK_OP_EXP;
    return has_exp_factor(g, node->operand[0], depth - 1) ||
           has_exp_factor(g, node->operand[1], depth - 1);
}

static unsigned vanishing_at(const backward_pass *s, tk_ref out, tk_ref to)
{
    const tk_op op = s->g->nodes[out].op;
    const bool levels_off = op == TK_OP_EXP || op == TK_OP_EXPM1 || op == TK_OP_MIN ||
                            op == TK_OP_TANH || op == TK_OP_ATAN || op == TK_OP_PHI ||
                            op == TK_OP_INV_LOGIT_FROM;
    const bool is_passed_on = op == TK_OP_MULTIPLY && s->may_vanish[out] & BEFORE_EXP;
    const unsigned branch =
        op == TK_OP_SELECT || op == TK_OP_WEIGH ? IN_BRANCH : s->may_vanish[out] & IN_BRANCH;
    return branch |
           ((levels_off || is_passed_on) && has_exp_factor(s->g, to, FACTOR_DEPTH) ? BEFORE_EXP
                                                                                   : 0);
}

static void pull_back_all(backward_pass *s, tk_ref out, tk_ref adjoint)
{
    tk_graph *g = s->g;
    const tk_node node = g->nodes[out];
    for (unsigned k = 0; k < tk_op_arity(node.op); k++) {
        const tk_ref to = node.operand[k];
        if (!needs_derivative(g, to))
            continue;
        const tk_ref part = pull_back(s, out, k, adjoint);
        const bool leaves_rows = node.varies & TK_BY_ROW && tk_grade(g, to) < TK_GRADE_ROW;
        add_term(s, to, leaves_rows ? tk_row_sum(g, part) : part, vanishing_at(s, out, to));
    }
}

void tk_derive(tk_graph *graph, tk_ref root, tk_arena *scratch, tk_ref *gradient, tk_ref *by_row)
{
    backward_pass s = {graph, scratch, .first_term = TK_NEW(scratch, uint32_t, (size_t)root + 1),
                       .may_vanish = TK_NEW(scratch, uint8_t, (size_t)root + 1)};
    if (scratch->failed)
        return;
    add_term(&s, root, TK_ONE, 0);
    for (tk_ref ref = root; ref > TK_ONE && s.terms; ref--) {
        if (s.first_term[ref] == 0)
            continue;
        const tk_ref adjoint = sum_terms(&s, &s.first_term[ref], TREE_HEIGHT);
        if (graph->nodes[ref].op == TK_OP_COORDINATE)
            gradient[graph->nodes[ref].index] = adjoint;
        else if (graph->nodes[ref].op == TK_OP_VARIABLE && by_row)
            by_row[graph->nodes[ref].index] = adjoint;
        else if (graph->nodes[ref].op == TK_OP_GATHER)
            pull_back_gather(&s, ref, adjoint);
        else
            pull_back_all(&s, ref, adjoint);
    }
}
