#include "model/language/engine/squares.h"

#include "base/linalg.h"
#include "model/language/engine/algebra.h"
#include "model/language/engine/sum.h"

enum { MAX_COLUMNS = 100, MAX_VISITS = 4000 };

/* Relative costs: of a row's term, of a row's gather and scatter, and of an entry of L. */
enum { TERM_COST = 1, GATHER_COST = 6, ENTRY_COST = 6 };

typedef struct linear_form {
    size_t count, visits, row_cost;
    tk_ref offset, columns[MAX_COLUMNS], factors[MAX_COLUMNS];
} linear_form;

static bool add_term(tk_graph *g, linear_form *form, tk_ref factor, tk_ref column)
{
    if (tk_is_constant(g, column)) {
        form->offset = tk_plus(g, form->offset, tk_times(g, column, factor));
        return true;
    }
    size_t j = 0;
    while (j < form->count && form->columns[j] != column)
        j++;
    if (j == MAX_COLUMNS)
        return false;
    form->count += j == form->count;
    form->columns[j] = column;
    form->factors[j] = tk_plus(g, form->factors[j], factor);
    return true;
}

/* A level's parameter multiplies the level's indicator. */
static bool add_levels(tk_graph *g, linear_form *form, tk_node gather, tk_ref factor, tk_ref weight)
{
    const tk_ref_list list = g->lists[gather.index];
    bool fits = list.count <= MAX_COLUMNS;
    form->row_cost += GATHER_COST;
    for (size_t k = 0; k < list.count && fits; k++) {
        const tk_ref is_k =
            tk_binary(g, TK_OP_EQUAL, gather.operand[0], tk_constant(g, (double)k + 1));
        const tk_ref level = tk_times(g, factor, list.refs[k]);
        fits = add_term(g, form, level, tk_times(g, weight, is_k));
    }
    return fits;
}

/* Adds factor * weight * ref, where `factor` is a scalar and `weight` is data. */
static bool add_linear(tk_graph *g, linear_form *form, tk_ref ref, tk_ref factor, tk_ref weight)
{
    const tk_node node = g->nodes[ref];
    const tk_ref a = node.operand[0], b = node.operand[1];
    if (++form->visits > MAX_VISITS)
        return false;
    if (tk_grade(g, ref) < TK_GRADE_ROW)
        return add_term(g, form, tk_times(g, factor, ref), weight);
    if (node.varies == TK_BY_ROW) {
        form->row_cost += TERM_COST;
        return add_term(g, form, factor, tk_times(g, weight, ref));
    }
    if (node.op == TK_OP_GATHER)
        return add_levels(g, form, node, factor, weight);
    if (node.op == TK_OP_ADD)
        return add_linear(g, form, a, factor, weight) && add_linear(g, form, b, factor, weight);
    if (node.op != TK_OP_MULTIPLY)
        return false;
    if (tk_grade(g, a) < TK_GRADE_ROW)
        return add_linear(g, form, b, tk_times(g, factor, a), weight);
    const bool data_first = tk_varies(g, a) == TK_BY_ROW;
    return (data_first || tk_varies(g, b) == TK_BY_ROW) &&
           add_linear(g, form, data_first ? b : a, factor, tk_times(g, weight, data_first ? a : b));
}

/* The dot product of the factors from `first` on with the moments from `index` in steps. */
static tk_ref project(tk_graph *g, const linear_form *form, tk_ref columns, size_t first,
                      size_t index, size_t step)
{
    tk_ref total = TK_ZERO;
    for (size_t j = first; j < form->count; j++) {
        const tk_node moment = {TK_OP_MOMENT, .operand = {columns},
                                .index = (uint32_t)(index + j * step)};
        total = tk_plus(g, total, tk_times(g, form->factors[j], tk_graph_add(g, moment)));
    }
    return total;
}

tk_ref tk_sum_of_squares(tk_graph *g, tk_ref residual, size_t n)
{
    linear_form form = {0};
    if (!add_linear(g, &form, residual, TK_ONE, TK_ONE) || form.count == 0 ||
        n * form.row_cost < ENTRY_COST * form.count * form.count)
        return TK_ZERO;
    const size_t p = form.count;
    tk_ref columns = TK_ZERO, squares[MAX_COLUMNS + 1];
    for (size_t j = p; j-- > 0;)
        columns = tk_binary(g, TK_OP_CONS, form.columns[j], columns);
    for (size_t k = 0; k < p; k++)
        squares[k] = tk_square(g, project(g, &form, columns, k, p + k, p));
    const tk_ref mean = tk_plus(g, form.offset, project(g, &form, columns, 0, 0, 1));
    squares[p] = tk_row_sum(g, tk_square(g, mean));
    return tk_reduce(g, TK_OP_ADD, squares, p + 1);
}

const double *tk_column_moments(tk_walk *walk, tk_ref columns, const double *const *inputs,
                                size_t n)
{
    const tk_graph *g = walk->graph;
    tk_ref refs[MAX_COLUMNS];
    size_t p = 0;
    for (; columns != TK_ZERO; columns = g->nodes[columns].operand[1])
        refs[p++] = g->nodes[columns].operand[0];
    const tk_ref_list nodes = tk_walk_from(walk, refs, p);
    double *moments = TK_NEW(walk->arena, double, p + p * p), x[MAX_COLUMNS];
    tk_compensated_sum totals[MAX_COLUMNS] = {{0}};
    if (!moments || nodes.count == 0)
        return NULL;
    for (tk_leaves leaves = {.inputs = inputs}; leaves.row < n; leaves.row++) {
        tk_evaluate_nodes(g, nodes, &leaves, walk->values);
        for (size_t j = 0; j < p; j++)
            tk_compensated_add(&totals[j], walk->values[refs[j]]);
    }
    for (size_t j = 0; j < p && n > 0; j++)
        moments[j] = tk_compensated_total(totals[j]) / (double)n;
    for (tk_leaves leaves = {.inputs = inputs}; leaves.row < n; leaves.row++) {
        tk_evaluate_nodes(g, nodes, &leaves, walk->values);
        for (size_t j = 0; j < p; j++)
            x[j] = walk->values[refs[j]] - moments[j];
        tk_cholesky_update(moments + p, p, x);
    }
    return moments;
}
