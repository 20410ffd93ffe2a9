#include "model/language/engine/algebra.h"

#include <math.h>

/* How far a logarithm goes into products and roots; and the whole powers that become products. */
enum { MAX_LOG_DEPTH = 4, MAX_MULTIPLIED_POWER = 16 };

/* Splits `a` by `op` into a part below `grade` and a part of that grade. Sums of data alone are
 * computed once, and stay whole. */
static tk_ref split(const tk_graph *g, tk_op op, tk_ref a, unsigned grade, tk_ref *rest)
{
    const tk_node *node = &g->nodes[a];
    const tk_ref neutral = op == TK_OP_ADD ? TK_ZERO : TK_ONE;
    *rest = a;
    if (tk_grade(g, a) < grade) {
        *rest = neutral;
        return a;
    }
    if (node->op != op || tk_grade(g, node->operand[0]) >= grade || node->varies == TK_BY_ROW)
        return neutral;
    *rest = node->operand[1];
    return node->operand[0];
}

tk_ref tk_split_factor(const tk_graph *g, tk_ref a, tk_ref *rest)
{
    return split(g, TK_OP_MULTIPLY, a, tk_grade(g, a), rest);
}

static tk_ref join(tk_graph *g, tk_op op, tk_ref a, tk_ref b)
{
    const unsigned grade = tk_grade(g, a) > tk_grade(g, b) ? tk_grade(g, a) : tk_grade(g, b);
    if (!((tk_varies(g, a) | tk_varies(g, b)) & TK_BY_POINT))
        return tk_binary(g, op, a, b);
    tk_ref rest_a = a, rest_b = b;
    const tk_ref outer_a = split(g, op, a, grade, &rest_a),
                 outer_b = split(g, op, b, grade, &rest_b);
    const tk_ref outer = join(g, op, outer_a, outer_b);
    return tk_binary(g, op, outer, tk_binary(g, op, rest_a, rest_b));
}

tk_ref tk_plus(tk_graph *g, tk_ref a, tk_ref b)
{
    return join(g, TK_OP_ADD, a, b);
}

tk_ref tk_times(tk_graph *g, tk_ref a, tk_ref b)
{
    return join(g, TK_OP_MULTIPLY, a, b);
}

tk_ref tk_scale(tk_graph *g, double factor, tk_ref a)
{
    return tk_times(g, tk_constant(g, factor), a);
}

tk_ref tk_minus(tk_graph *g, tk_ref a, tk_ref b)
{
    return tk_plus(g, a, tk_scale(g, -1, b));
}

tk_ref tk_square(tk_graph *g, tk_ref a)
{
    tk_ref rest = a;
    const tk_ref factor = tk_split_factor(g, a, &rest);
    if (factor == TK_ONE)
        return tk_unary(g, TK_OP_SQUARE, a);
    const tk_ref outer = tk_square(g, factor);
    return tk_times(g, outer, tk_unary(g, TK_OP_SQUARE, rest));
}

static bool is_one_plus_exp(const tk_graph *g, tk_ref a)
{
    const tk_node *node = &g->nodes[a];
    return node->op == TK_OP_ADD && node->operand[0] == TK_ONE &&
           g->nodes[node->operand[1]].op == TK_OP_EXP;
}

/* The u of 1 + exp(u). */
static tk_ref exponent_in(const tk_graph *g, tk_ref a)
{
    return g->nodes[g->nodes[a].operand[1]].operand[0];
}

/* As exp(-u) and inv_logit(-u), 1 / exp(u) and 1 / (1 + exp(u)) have finite derivatives where
 * exp(u) overflows. */
tk_ref tk_inverse(tk_graph *g, tk_ref a)
{
    tk_ref rest = a;
    const tk_ref factor = tk_split_factor(g, a, &rest);
    if (factor != TK_ONE) {
        const tk_ref outer = tk_inverse(g, factor);
        return tk_times(g, outer, tk_inverse(g, rest));
    }
    if (g->nodes[a].op == TK_OP_EXP)
        return tk_unary(g, TK_OP_EXP, tk_scale(g, -1, g->nodes[a].operand[0]));
    if (is_one_plus_exp(g, a))
        return tk_logistic(g, TK_OP_INV_LOGIT_FROM, tk_scale(g, -1, exponent_in(g, a)));
    return tk_unary(g, TK_OP_INVERSE, a);
}

tk_ref tk_logistic(tk_graph *g, tk_op op, tk_ref a)
{
    tk_ref rest = a;
    const bool is_negated = tk_equals(g, tk_split_factor(g, a, &rest), -1);
    return tk_binary(g, op, a, tk_unary(g, TK_OP_EXP_NEG_ABS, is_negated ? rest : a));
}

/* The node that `a` is the negative of, if that is an `op`; else TK_ZERO. */
static tk_ref negative_of(const tk_graph *g, tk_ref a, tk_op op)
{
    tk_ref rest = a;
    return tk_equals(g, tk_split_factor(g, a, &rest), -1) && g->nodes[rest].op == op ? rest
                                                                                     : TK_ZERO;
}

/* log(1 - exp(-exp(u))), which rounds to u before exp(u) underflows. */
static tk_ref log_inv_cloglog(tk_graph *g, tk_ref chance, tk_ref u)
{
    static const double LINEAR_BELOW = -40;
    const tk_ref is_far = tk_binary(g, TK_OP_LESS, u, tk_constant(g, LINEAR_BELOW));
    return tk_ternary(g, TK_OP_SELECT, is_far, u, tk_unary(g, TK_OP_LOG, chance));
}

/* log(1 + a) where that has a form that neither overflows nor rounds to log(0); else TK_ZERO. */
static tk_ref known_log1p(tk_graph *g, tk_ref a)
{
    tk_ref rest = a;
    const bool is_negated = tk_equals(g, tk_split_factor(g, a, &rest), -1);
    const tk_node node = g->nodes[is_negated ? rest : a];
    const tk_ref x = node.operand[0], y = node.operand[1];
    if (!is_negated)
        return node.op == TK_OP_EXPM1 ? x
               : node.op == TK_OP_EXP ? tk_logistic(g, TK_OP_SOFTPLUS_FROM, x)
                                      : TK_ZERO;
    /* clang-format off */
    switch (node.op) {
    case TK_OP_INV_LOGIT_FROM: return tk_scale(g, -1, tk_logistic(g, TK_OP_SOFTPLUS_FROM, x));
    case TK_OP_PHI: return tk_unary(g, TK_OP_LOG_PHI, tk_scale(g, -1, x));
    case TK_OP_GAMMA_P: return tk_binary(g, TK_OP_LOG_GAMMA_Q, x, y);
    case TK_OP_GAMMA_Q: return tk_binary(g, TK_OP_LOG_GAMMA_P, x, y);
    case TK_OP_BETA_I:
        return tk_ternary(g, TK_OP_LOG_BETA_I, y, x, tk_minus(g, TK_ONE, node.operand[2]));
    default: return TK_ZERO;
    }
    /* clang-format on */
}

tk_ref tk_log1p(tk_graph *g, tk_ref a)
{
    const tk_ref known = known_log1p(g, a);
    return known != TK_ZERO ? known : tk_unary(g, TK_OP_LOG1P, a);
}

/* Undoes links and the transforms of parameters, whose logarithms are known better than they are.
 */
static tk_ref known_log(tk_graph *g, tk_ref a, unsigned depth)
{
    const tk_node node = g->nodes[a];
    const tk_ref x = node.operand[0], y = node.operand[1];
    if (node.op == TK_OP_EXP)
        return x;
    if (node.op == TK_OP_INV_LOGIT_FROM)
        return tk_scale(g, -1, tk_logistic(g, TK_OP_SOFTPLUS_FROM, tk_scale(g, -1, x)));
    if (node.op == TK_OP_PHI)
        return tk_unary(g, TK_OP_LOG_PHI, x);
    if (node.op == TK_OP_GAMMA_P || node.op == TK_OP_GAMMA_Q)
        return tk_binary(g, node.op == TK_OP_GAMMA_P ? TK_OP_LOG_GAMMA_P : TK_OP_LOG_GAMMA_Q, x, y);
    if (node.op == TK_OP_BETA_I)
        return tk_ternary(g, TK_OP_LOG_BETA_I, x, y, node.operand[2]);
    if (node.op == TK_OP_SQRT && depth > 0)
        return tk_scale(g, 0.5, known_log(g, x, depth - 1));
    if (node.op == TK_OP_INVERSE && depth > 0)
        return tk_scale(g, -1, known_log(g, x, depth - 1));
    if (node.op == TK_OP_MULTIPLY && depth > 0 && g->nodes[x].range & TK_POSITIVE &&
        (tk_grade(g, x) < TK_GRADE_ROW || g->nodes[y].op == TK_OP_EXP)) {
        const tk_ref first = known_log(g, x, depth - 1);
        return tk_plus(g, first, known_log(g, y, depth - 1));
    }
    const tk_ref drop = negative_of(g, a, TK_OP_EXPM1);
    const tk_ref hazard = negative_of(g, g->nodes[drop].operand[0], TK_OP_EXP);
    if (hazard != TK_ZERO)
        return log_inv_cloglog(g, a, g->nodes[hazard].operand[0]);
    const tk_ref known = node.op == TK_OP_ADD && x == TK_ONE ? known_log1p(g, y) : TK_ZERO;
    return known != TK_ZERO ? known : tk_unary(g, TK_OP_LOG, a);
}

tk_ref tk_log(tk_graph *g, tk_ref a)
{
    return known_log(g, a, MAX_LOG_DEPTH);
}

tk_ref tk_power(tk_graph *g, tk_ref a, tk_ref b)
{
    const double exponent = g->nodes[b].value;
    if (!tk_is_constant(g, b) || exponent != floor(exponent) ||
        fabs(exponent) > MAX_MULTIPLIED_POWER) {
        return g->nodes[a].range & TK_POSITIVE
                   ? tk_unary(g, TK_OP_EXP, tk_times(g, b, tk_log(g, a)))
                   : tk_binary(g, TK_OP_POWER, a, b);
    }
    tk_ref result = TK_ONE, base = exponent < 0 ? tk_inverse(g, a) : a;
    for (unsigned left = (unsigned)fabs(exponent); left > 0; left /= 2) {
        result = left % 2 ? tk_times(g, result, base) : result;
        base = tk_square(g, base);
    }
    return result;
}

tk_ref tk_row_sum(tk_graph *g, tk_ref a)
{
    if (tk_grade(g, a) < TK_GRADE_ROW)
        return tk_times(g, tk_leaf(g, TK_OP_ARGUMENT, TK_ROW_COUNT), a);
    tk_ref rest = a;
    const tk_ref factor = tk_split_factor(g, a, &rest);
    return tk_times(g, factor, tk_unary(g, TK_OP_ROW_SUM, rest));
}
