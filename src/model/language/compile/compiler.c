/* Errors, and the conditions that a model puts on its data. */
#include "model/language/compile/compiler.h"

#include <math.h>

bool tk_succeeds(tk_compiler *c, tokui_status status)
{
    if (c->status == TOKUI_OK)
        c->status = status;
    return c->status == TOKUI_OK;
}

bool tk_failed(tk_compiler *c)
{
    if (c->status == TOKUI_OK && (c->scratch.failed || c->arena->failed))
        c->status = tk_no_memory(c->err);
    if (c->status == TOKUI_OK && c->graph)
        c->status = tk_graph_status(c->graph, c->text->source.name, c->err);
    return c->status != TOKUI_OK;
}

void tk_refuse(tk_compiler *c, size_t at, const char *format, ...)
{
    if (tk_failed(c))
        return;
    va_list args;
    va_start(args, format);
    tk_source_error(&c->text->source, at, c->err, format, args);
    va_end(args);
    c->status = TOKUI_EDATA;
}

static bool is_new_check(tk_compiler *c, tk_ref holds)
{
    if (holds >= c->checked_count) {
        bool *more = tk_arena_resize(&c->scratch, c->is_checked, 2 * c->graph->count, sizeof *more);
        if (!more)
            return false;
        c->is_checked = more;
        c->checked_count = 2 * c->graph->count;
    }
    const bool is_new = !c->is_checked[holds];
    c->is_checked[holds] = true;
    return is_new;
}

tk_ref tk_require(tk_compiler *c, size_t at, tk_ref holds, tk_ref subject, const char *format, ...)
{
    if (holds == TK_ONE || tk_varies(c->graph, holds) & TK_BY_POINT || tk_failed(c))
        return holds;
    if (c->is_exempt != TK_ZERO && !tk_is_constant(c->graph, holds))
        holds = tk_binary(c->graph, TK_OP_MAX, holds, c->is_exempt);
    if (!tk_is_constant(c->graph, holds) && !is_new_check(c, holds))
        return TK_ONE;
    char demand[256];
    va_list args;
    va_start(args, format);
    vsnprintf(demand, sizeof demand, format, args);
    va_end(args);
    if (tk_is_constant(c->graph, holds)) {
        const double value = c->graph->nodes[subject].value;
        tk_refuse(c, at, "%s, not %.15g", demand, isnan(value) ? NAN : value);
        return TK_ONE;
    }
    const tk_check check = {holds, subject, tk_arena_strdup(c->arena, demand), c->statement->line};
    (void)TK_PUSH(c->arena, c->model->checks, c->model->check_count, check);
    return TK_ONE;
}

tk_ref tk_both(tk_compiler *c, tk_ref a, tk_ref b)
{
    return a == b ? a : tk_binary(c->graph, TK_OP_MULTIPLY, a, b);
}

tk_ref tk_is_whole(tk_compiler *c, tk_ref x)
{
    return tk_binary(c->graph, TK_OP_EQUAL, x, tk_unary(c->graph, TK_OP_FLOOR, x));
}

double tk_value_at_test_point(tk_compiler *c, tk_ref ref)
{
    const tk_ref_list nodes = tk_walk_from(&c->walk, &ref, 1);
    if (!tk_spend_elements(c, nodes.count))
        return NAN;
    for (size_t at = 0; at < nodes.count; at++) {
        const tk_node *node = &c->graph->nodes[nodes.refs[at]];
        if (node->op == TK_OP_COORDINATE)
            c->walk.values[nodes.refs[at]] = sin(node->index + 1.0);
        else
            tk_evaluate_nodes(c->graph, (tk_ref_list){1, nodes.refs + at}, &(tk_leaves){0},
                              c->walk.values);
    }
    return c->walk.values[ref];
}
