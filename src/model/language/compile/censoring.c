/* Censored responses (Kalbfleisch and Prentice 2002, chapter 3). A row that is known only to lie in
 * an interval has the likelihood P(low <= Y <= high), where that interval is
 *   [y, inf)     if it is right_censored, or its upper end is missing;
 *   (-inf, y]    if it is left_censored; or (-inf, upper], if y is missing;
 *   [y, upper]   if its upper end is above y.
 * That is right where censoring says nothing more about the value. */
#include <math.h>

#include "model/language/compile/compiler.h"

static tk_ref negation(tk_compiler *c, tk_ref flag)
{
    return tk_binary(c->graph, TK_OP_SUBTRACT, TK_ONE, flag);
}

static tk_ref compile_clause(tk_compiler *c, tk_clause which)
{
    const tk_expr *expr = c->statement->clauses[which];
    const tk_ref ref = expr ? tk_compile_scalar(c, expr, tk_clause_names[which]) : TK_ZERO;
    if (expr && tk_varies(c->graph, ref) & TK_BY_POINT)
        tk_refuse(c, expr->at, "%s cannot depend on a parameter", tk_clause_names[which]);
    return ref;
}

static tk_ref compile_flag(tk_compiler *c, tk_clause which)
{
    const tk_ref flag = compile_clause(c, which);
    if (c->statement->clauses[which])
        tk_require(c, c->statement->clauses[which]->at,
                   tk_binary(c->graph, TK_OP_EQUAL, flag, tk_unary(c->graph, TK_OP_SQUARE, flag)),
                   flag, "%s must be 1 or 0", tk_clause_names[which]);
    return flag;
}

static void allow_open_end(tk_compiler *c, tk_ref end)
{
    const tk_node *node = &c->graph->nodes[end];
    if (node->op == TK_OP_INPUT)
        c->model->inputs[node->index].may_be_missing =
            c->model->inputs[node->index].may_be_infinite = true;
}

static bool is_increasing(const tk_compiler *c, const tk_transform *transform)
{
    const double low = 0.3, high = 0.6;
    return tk_evaluate_formula(c->graph, transform->restore, &low) <
           tk_evaluate_formula(c->graph, transform->restore, &high);
}

static void add_intervals(tk_compiler *c, const tk_dist *dist, const tk_transform *transform,
                          tk_censoring *rows)
{
    tk_graph *g = c->graph;
    const tk_ref upper = compile_clause(c, TK_UPPER_END), y = rows->low;
    allow_open_end(c, upper);
    allow_open_end(c, transform->column);
    const tk_ref high = rows->high = tk_transform_value(c, transform, y, upper);
    tk_require(c, c->statement->clauses[TK_UPPER_END]->at,
               negation(c, tk_binary(g, TK_OP_LESS, upper, transform->column)), upper,
               "an interval's upper end must be at least its lower end");
    /* Comparisons with a missing end are false. */
    const tk_ref has_low =
        tk_binary(g, dist->is_discrete ? TK_OP_LESS_EQUAL : TK_OP_LESS,
                  tk_extreme(c, TK_OP_MAX, dist->low, tk_constant(g, -1e300)), y);
    const tk_ref has_high = tk_binary(g, TK_OP_EQUAL, high, high);
    rows->is_exact = tk_binary(g, TK_OP_EQUAL, y, high);
    rows->is_right = tk_both(c, has_low, negation(c, has_high));
    rows->is_left =
        tk_both(c, tk_both(c, has_high, negation(c, has_low)), negation(c, rows->is_exact));
    rows->is_between = tk_both(c, has_low, tk_binary(g, TK_OP_LESS, y, high));
}

tk_censoring tk_censoring_of(tk_compiler *c, const tk_dist *dist, const tk_transform *transform,
                             tk_ref y)
{
    tk_graph *g = c->graph;
    const tk_expr *const *clauses = c->statement->clauses;
    const size_t at = c->statement->left->at;
    tk_censoring rows = {.is_exact = TK_ONE, .low = y, .high = y};
    const bool has_flags = clauses[TK_RIGHT_CENSORED] || clauses[TK_LEFT_CENSORED];
    if ((has_flags || clauses[TK_UPPER_END]) && !is_increasing(c, transform))
        tk_refuse(c, at, "a censored response must rise with its column");
    if (has_flags && clauses[TK_UPPER_END])
        tk_refuse(c, at,
                  "with `upper`, a row is right-censored where its upper end is missing, "
                  "and left-censored where its lower end is; it takes no other censoring");
    if (clauses[TK_UPPER_END] && !tk_failed(c))
        add_intervals(c, dist, transform, &rows);
    if (!has_flags)
        return rows;
    const tk_ref right = compile_flag(c, TK_RIGHT_CENSORED);
    rows.is_left = compile_flag(c, TK_LEFT_CENSORED);
    rows.is_exact = tk_binary(g, TK_OP_SUBTRACT, negation(c, right), rows.is_left);
    tk_require(c, at, tk_binary(g, TK_OP_LESS_EQUAL, TK_ZERO, rows.is_exact),
               tk_binary(g, TK_OP_ADD, right, rows.is_left), "a row may be censored on 1 side");
    tk_require(c, at, tk_binary(g, TK_OP_LESS_EQUAL, dist->low, y), y,
               "a value, censored or not, must lie where %s has its values",
               dist->distribution->name);
    /* From the start of the support on, the probability is 1. */
    rows.is_right = tk_both(c, right, tk_binary(g, TK_OP_LESS, dist->low, y));
    return rows;
}

tk_ref tk_censor(tk_compiler *c, const tk_censoring *censoring, const tk_dist *dist, tk_ref exact)
{
    tk_graph *g = c->graph;
    const tk_ref below = tk_constant(g, -INFINITY), above = tk_constant(g, INFINITY);
    const tk_ref kinds[][3] = {{censoring->is_right, censoring->low, above},
                               {censoring->is_left, below, censoring->high},
                               {censoring->is_between, censoring->low, censoring->high}};
    tk_ref censored = TK_ZERO;
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++)
        if (kinds[k][0] != TK_ZERO)
            censored = tk_ternary(
                g, TK_OP_SELECT, kinds[k][0],
                tk_dist_log_mass(c, c->statement->right->at, dist, kinds[k][1], kinds[k][2]),
                censored);
    return tk_ternary(g, TK_OP_SELECT, censoring->is_exact, exact,
                      tk_guard(c, dist->is_valid, censored));
}
