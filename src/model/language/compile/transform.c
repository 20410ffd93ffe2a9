/* The left of `~` as a function of one column. If t = g(y) has the density p, then y has the
 * density p(g(y)) |g'(y)|. The function is undone one operation at a time, from the outside in. */
#include <math.h>

#include "model/language/compile/compiler.h"

enum { MAX_STEPS = 16 };

/* How to undo a step whose result is y, and the logarithm of its derivative; `a` is its
 * constant. */
static const struct {
    tk_op op;
    unsigned varying; /* which operand */
    const char *inverse, *log_derivative;
} STEPS[] = {{TK_OP_LOG, 0, "exp(y)", "-y"},
             {TK_OP_LOG1P, 0, "expm1(y)", "-y"},
             {TK_OP_NEGATE, 0, "-y", "0"},
             {TK_OP_ADD, 1, "y - a", "0"},
             {TK_OP_SUBTRACT, 0, "y + a", "0"},
             {TK_OP_SUBTRACT, 1, "a - y", "0"},
             {TK_OP_MULTIPLY, 1, "y / a", "log(abs(a))"},
             {TK_OP_DIVIDE, 0, "y * a", "-log(abs(a))"},
             {TK_OP_DIVIDE, 1, "a / y", "2 * log(abs(y)) - log(abs(a))"},
             {TK_OP_SQRT, 0, "y^2", "-log(2 * y)"},
             {TK_OP_SQUARE, 0, "sqrt(abs(y))", "log(2) + log(y) / 2"},
             {TK_OP_POWER, 0, "abs(y)^(1 / a)", "log(abs(a)) + (1 - 1 / a) * log(y)"},
             {TK_OP_EXP, 0, "log(abs(y))", "log(y)"},
             {TK_OP_ASIN, 0, "sin(y)", "-log(cos(y))"}};

static void take_step(tk_compiler *c, tk_transform *t, const char *inverse,
                      const char *log_derivative, tk_ref constant, tk_ref inner)
{
    static const char *const NAMES[] = {"a", NULL};
    tk_graph *g = c->graph;
    const tk_ref term = tk_substitute(g, tk_compile_formula(c, log_derivative, NAMES),
                                      (tk_ref[]){t->column, constant});
    t->log_jacobian = tk_binary(g, TK_OP_ADD, t->log_jacobian, term);
    t->restore =
        tk_substitute(g, tk_compile_formula(c, inverse, NAMES), (tk_ref[]){t->restore, constant});
    t->column = inner;
}

/* The logit names its argument twice. */
static bool undo_logit(tk_compiler *c, tk_transform *t)
{
    static const char *const NONE[] = {NULL};
    const tk_node *nodes = c->graph->nodes;
    const tk_ref p = nodes[nodes[t->column].operand[0]].operand[0];
    if (nodes[t->column].op != TK_OP_SUBTRACT ||
        tk_substitute(c->graph, tk_compile_formula(c, "logit(y)", NONE), &p) != t->column)
        return false;
    take_step(c, t, "inv_logit(y)", "log1p_exp(y) + log1p_exp(-y)", TK_ZERO, p);
    return true;
}

static bool undo_step(tk_compiler *c, size_t at, tk_transform *t)
{
    const tk_node node = c->graph->nodes[t->column];
    for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++) {
        const tk_ref constant = node.operand[1 - STEPS[i].varying];
        const tk_ref inner = node.operand[STEPS[i].varying];
        if (node.op != STEPS[i].op || !tk_is_constant(c->graph, constant))
            continue;
        if (node.op == TK_OP_SQUARE || node.op == TK_OP_POWER || node.op == TK_OP_SQRT)
            tk_require(c, at, tk_binary(c->graph, TK_OP_LESS_EQUAL, TK_ZERO, inner), inner,
                       "a power or a root of a response takes values of 0 or more");
        take_step(c, t, STEPS[i].inverse, STEPS[i].log_derivative, constant, inner);
        return true;
    }
    return undo_logit(c, t);
}

/* As at the root of 0. Such a row has a density only on the transformed scale, so its outcome is a
 * number that tells that scale from others. */
static void pass_over_singular_rows(tk_compiler *c, tk_transform *t)
{
    tk_graph *g = c->graph;
    /* The inverse at an arbitrary point, to three decimals, and past the other outcomes' codes. */
    static const double PROBE = 0.7, RESOLUTION = 1000, MAX_INVERSE = 1e6;
    const double inverse = fabs(tk_evaluate_formula(g, t->restore, &PROBE));
    const double scale = floor(RESOLUTION * (1 + fmin(inverse, MAX_INVERSE)));
    const tk_ref is_finite =
        tk_binary(g, TK_OP_LESS, tk_unary(g, TK_OP_ABS, t->log_jacobian), tk_constant(g, 1e300));
    const tk_ref is_missing =
        tk_binary(g, TK_OP_SUBTRACT, TK_ONE, tk_binary(g, TK_OP_EQUAL, t->column, t->column));
    t->outcome =
        tk_ternary(g, TK_OP_SELECT, is_finite, TK_ZERO,
                   tk_ternary(g, TK_OP_SELECT, is_missing, TK_ZERO, tk_constant(g, scale)));
    t->log_jacobian = tk_ternary(g, TK_OP_SELECT, is_finite, t->log_jacobian, TK_ZERO);
}

tk_transform tk_find_transform(tk_compiler *c, size_t at, tk_ref y)
{
    tk_transform t = {.column = y, .restore = tk_leaf(c->graph, TK_OP_ARGUMENT, 0)};
    if (tk_varies(c->graph, y) & TK_BY_POINT)
        tk_refuse(c, at,
                  "the left of ~ must be a column; a parameter gets its one prior on its "
                  "`param` line");
    for (int step = 0; step < MAX_STEPS && !tk_failed(c) && undo_step(c, at, &t); step++)
        continue;
    const tk_node *nodes = c->graph->nodes, last = nodes[t.column];
    if ((last.op == TK_OP_LESS || last.op == TK_OP_LESS_EQUAL || last.op == TK_OP_EQUAL) &&
        nodes[last.operand[0]].varies != nodes[last.operand[1]].varies)
        t = (tk_transform){last.operand[nodes[last.operand[0]].varies ? 0 : 1],
                           .restore = tk_leaf(c->graph, TK_OP_ARGUMENT, 0), .is_condition = true};
    if (c->graph->nodes[t.column].op != TK_OP_INPUT)
        tk_refuse(c, at,
                  "the left of ~ must be a column, or its logarithm, logit or a power, shifted or "
                  "scaled by constants");
    pass_over_singular_rows(c, &t);
    return t;
}

tk_ref tk_transform_value(tk_compiler *c, const tk_transform *transform, tk_ref y, tk_ref value)
{
    tk_node node = c->graph->nodes[y];
    if (y == transform->column || !node.varies)
        return node.varies ? value : y;
    for (unsigned k = 0; k < tk_op_arity(node.op); k++)
        node.operand[k] = tk_transform_value(c, transform, node.operand[k], value);
    return tk_graph_add(c->graph, node);
}
