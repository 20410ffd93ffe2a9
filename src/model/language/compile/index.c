/* Putting vectors and matrices together, and taking them apart. */
#include "model/language/compile/compiler.h"

tk_value tk_compile_list(tk_compiler *c, const tk_expr *expr)
{
    if (expr->count == 0) {
        tk_refuse(c, expr->at, "a vector needs at least one element");
        return tk_value_scalar(c, TK_ZERO);
    }
    const tk_value first = tk_compile_expr(c, expr->first);
    const tk_shape shape = {first.shape.rank + 1, {{.length = expr->count}, first.shape.axes[0]}};
    if (shape.rank > 2) {
        tk_refuse(c, expr->at, "there are vectors and matrices, but no lists of matrices");
        return first;
    }
    tk_value list = tk_value_new(c, shape);
    tk_ref *next = list.refs;
    for (const tk_expr *child = expr->first; child; child = child->next) {
        const tk_value item = child == expr->first ? first : tk_compile_expr(c, child);
        if (item.shape.rank != first.shape.rank || item.count != first.count)
            tk_refuse(c, child->at, "this is %s, but the list starts with %s",
                      tk_shape_words(c, item.shape), tk_shape_words(c, first.shape));
        if (tk_failed(c))
            return first;
        memcpy(next, item.refs, item.count * sizeof *next);
        next += item.count;
    }
    list.is_columns = shape.rank == 1 && tk_value_varies(c, &list) == TK_BY_ROW;
    return list;
}

/* What one index picks along an axis: a run of places, or in each row the one at `position`. */
typedef struct choice {
    bool keeps_axis;
    size_t first, count;
    tk_ref position;
} choice;

static size_t range_end(tk_compiler *c, const tk_expr *end, size_t length, size_t otherwise)
{
    if (end->kind == TK_EXPR_BLANK)
        return otherwise;
    return tk_whole_number(c, end->at, tk_compile_scalar(c, end, "an index"), length, "an index");
}

static choice choose_range(tk_compiler *c, const tk_expr *range, size_t length)
{
    const size_t from = range_end(c, range->first, length, 1);
    const size_t to = range_end(c, range->last, length, length);
    if (to < from)
        tk_refuse(c, range->at, "the range %zu:%zu is empty", from, to);
    return (choice){.keeps_axis = true, .first = from - 1, .count = to + 1 - from};
}

static choice choose(tk_compiler *c, const tk_expr *index, tk_axis axis)
{
    if (!index || index->kind == TK_EXPR_BLANK)
        return (choice){.keeps_axis = true, .count = axis.length};
    if (index->kind == TK_EXPR_RANGE)
        return choose_range(c, index, axis.length);
    if (index->kind == TK_EXPR_STRING)
        return (choice){.first = tk_find_level(c, index->at, axis, index->text, 0), .count = 1};
    const tk_ref ref = tk_compile_scalar(c, index, "an index");
    if (tk_varies(c->graph, ref) & TK_BY_POINT)
        tk_refuse(c, index->at, "an index cannot depend on a parameter");
    if (!tk_is_constant(c->graph, ref))
        return (choice){.count = 1, .position = tk_position(c, index->at, axis, ref)};
    /* Where the levels are numbers, b[3] is the level 3, as the output names it. */
    const size_t place = axis.levels && !tk_is_text_column(c, axis.column)
                             ? tk_find_level(c, index->at, axis, NULL, c->graph->nodes[ref].value)
                             : tk_whole_number(c, index->at, ref, axis.length, "the index") - 1;
    return (choice){.first = place, .count = 1};
}

/* Applies a choice to the last axis. */
static tk_value pick(tk_compiler *c, tk_value value, choice chosen)
{
    tk_shape shape = value.shape;
    tk_axis *axis = &shape.axes[shape.rank - 1];
    const size_t length = axis->length;
    if (chosen.keeps_axis && chosen.count == length)
        return value;
    *axis = (tk_axis){.length = chosen.count};
    shape.rank -= !chosen.keeps_axis;
    tk_value result = tk_value_new(c, shape);
    result.is_columns = value.is_columns && chosen.keeps_axis;
    for (size_t i = 0; i < result.count && tk_spend_elements(c, chosen.position ? length : 0);
         i++) {
        const tk_ref *run = value.refs + i / chosen.count * length;
        result.refs[i] = chosen.position ? tk_gather(c->graph, run, length, chosen.position)
                                         : run[chosen.first + i % chosen.count];
    }
    return result;
}

/* A row's place among all the elements, so that one gather serves two columns of indices. */
static tk_value pick_cell(tk_compiler *c, tk_value matrix, tk_ref row, tk_ref column)
{
    tk_graph *g = c->graph;
    const tk_ref width = tk_constant(g, (double)matrix.shape.axes[1].length);
    const tk_ref before =
        tk_binary(g, TK_OP_MULTIPLY, width, tk_binary(g, TK_OP_SUBTRACT, row, TK_ONE));
    matrix.shape = (tk_shape){1, {{.length = matrix.count}}};
    return pick(c, matrix,
                (choice){.count = 1, .position = tk_binary(g, TK_OP_ADD, before, column)});
}

tk_value tk_compile_index(tk_compiler *c, const tk_expr *expr)
{
    const tk_value whole = tk_compile_expr(c, expr->first);
    const tk_expr *index = expr->first->next;
    const size_t rank = whole.shape.rank;
    if (rank == 0 && tk_value_varies(c, &whole) & TK_BY_ROW)
        tk_refuse(c, expr->at,
                  "this is one number a row and takes no index: a line holds for "
                  "every row at once");
    else if (!index || expr->count - 1 > rank)
        tk_refuse(c, expr->at, "this is %s, so it takes %s", tk_shape_words(c, whole.shape),
                  rank == 0   ? "no index"
                  : rank == 1 ? "one index"
                              : "one or two indices");
    if (tk_failed(c) || !index)
        return whole;
    const choice first = choose(c, index, whole.shape.axes[0]);
    if (rank == 1)
        return tk_failed(c) ? whole : pick(c, whole, first);
    const choice second = choose(c, index->next, whole.shape.axes[1]);
    if (tk_failed(c))
        return whole;
    if (first.position && second.position)
        return pick_cell(c, whole, first.position, second.position);
    tk_value result = tk_transpose(c, pick(c, whole, second));
    result = tk_failed(c) ? whole : pick(c, result, first);
    result = result.shape.rank == 2 ? tk_transpose(c, result) : result;
    result.is_columns = false;
    result.is_simplex = whole.is_simplex && second.count == whole.shape.axes[1].length;
    return result;
}
