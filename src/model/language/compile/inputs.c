/* Columns as numbers, as levels and as indices. */
#include "data/cell.h"
#include "model/language/compile/compiler.h"
#include "model/language/graph/data.h"

static bool same_input(const tk_input *a, const tk_input *b)
{
    return a->kind == b->kind && a->levels == b->levels && a->is_given == b->is_given &&
           strcmp(a->name, b->name) == 0 && (!a->text || !b->text || strcmp(a->text, b->text) == 0);
}

tk_ref tk_input_ref(tk_compiler *c, tk_input input)
{
    tk_model_graph *model = c->model;
    if (tk_failed(c))
        return TK_ZERO;
    for (size_t i = 0; i < model->input_count; i++)
        if (same_input(&model->inputs[i], &input))
            return tk_leaf(c->graph, TK_OP_INPUT, i);
    if (model->input_count == (size_t)2 * TK_MAX_COLUMNS)
        tk_refuse(c, c->statement->left->at, "the model reads more than %d columns, the limit",
                  2 * TK_MAX_COLUMNS);
    input.name = tk_arena_strdup(c->arena, input.name);
    input.text = tk_arena_strdup(c->arena, input.text);
    if (tk_failed(c) || !TK_PUSH(c->arena, model->inputs, model->input_count, input))
        return TK_ZERO;
    return tk_leaf(c->graph, TK_OP_INPUT, model->input_count - 1);
}

const char *tk_plain_column(const tk_compiler *c, tk_ref ref)
{
    const tk_node *node = &c->graph->nodes[ref];
    const tk_input *input = node->op == TK_OP_INPUT ? &c->model->inputs[node->index] : NULL;
    return input && input->kind == TK_INPUT_NUMBERS ? input->name : NULL;
}

const tk_input *tk_levels_input(const tk_compiler *c, tk_ref ref)
{
    const tk_node *node = &c->graph->nodes[ref];
    const tk_input *input = node->op == TK_OP_INPUT ? &c->model->inputs[node->index] : NULL;
    return input && input->kind == TK_INPUT_LEVELS ? input : NULL;
}

bool tk_is_text_column(const tk_compiler *c, const char *column)
{
    size_t index = 0;
    return c->table && tk_table_find(c->table, column, &index, NULL) == TOKUI_OK &&
           !tk_table_is_numeric(c->table, index);
}

tk_axis tk_levels_axis(tk_compiler *c, size_t at, const char *column)
{
    for (size_t i = 0; i < c->levels_count; i++)
        if (strcmp(c->levels[i].column, column) == 0)
            return c->levels[i];
    tk_levels *levels = TK_NEW(c->arena, tk_levels, 1);
    size_t index = 0;
    if (!c->frame)
        tk_refuse(c, at, "'%s' is not a const, and without data it has no levels", column);
    if (tk_failed(c) || !tk_succeeds(c, tk_table_find(c->table, column, &index, c->err)) ||
        !tk_succeeds(c, tk_frame_levels(c->frame, index, NULL, c->arena, levels, c->err)))
        return (tk_axis){.length = 1};
    const tk_axis axis = {levels->count, levels, .column = column};
    (void)TK_PUSH(&c->scratch, c->levels, c->levels_count, axis);
    return axis;
}

size_t tk_find_level(tk_compiler *c, size_t at, tk_axis axis, const char *name, double number)
{
    char spelt[32];
    snprintf(spelt, sizeof spelt, "%.15g", number);
    tk_suggest suggest = {.typed = name ? name : spelt};
    if (!axis.levels) {
        tk_refuse(c, at, "this index goes by position, from 1, not by name");
        return 0;
    }
    for (size_t level = 0; level < axis.length; level++) {
        const char *text = axis.levels->names[level];
        double value = 0;
        if (name ? strcmp(text, name) == 0 : tk_cell_number(text, '.', &value) && value == number)
            return level;
    }
    for (size_t level = 0; level < axis.length; level++)
        tk_suggest_offer(&suggest, axis.levels->names[level]);
    tk_refuse(c, at, "column '%s' has no level '%s'%s", axis.column, suggest.typed,
              tk_suggest_hint(&suggest));
    return 0;
}

tk_ref tk_position(tk_compiler *c, size_t at, tk_axis axis, tk_ref ref)
{
    tk_graph *g = c->graph;
    const char *column = tk_plain_column(c, ref);
    if (axis.levels && tk_levels_input(c, ref) && tk_levels_input(c, ref)->levels == axis.levels)
        return ref;
    if (column && !axis.levels && tk_is_text_column(c, column)) {
        const size_t length = axis.length;
        axis = tk_levels_axis(c, at, column);
        if (axis.length != length)
            tk_refuse(c, at,
                      "column '%s' has %zu levels, but there are %zu elements; a size of "
                      "[%s] gives one for each level",
                      column, axis.length, length, column);
    }
    if (column && axis.levels)
        return tk_input_ref(c, (tk_input){column, TK_INPUT_LEVELS, .levels = axis.levels});
    if (axis.levels)
        tk_refuse(c, at, "this runs over the levels of '%s', so its index is a column of them",
                  axis.column);
    const tk_ref last = tk_constant(g, (double)axis.length);
    const tk_ref from = tk_binary(g, TK_OP_LESS_EQUAL, TK_ONE, ref);
    const tk_ref within = tk_both(c, from, tk_binary(g, TK_OP_LESS_EQUAL, ref, last));
    tk_require(c, at, tk_both(c, within, tk_is_whole(c, ref)), ref,
               "an index or a category goes by position unless its size is a column, as in "
               "`param a[group]`: expected a whole number from 1 to %zu",
               axis.length);
    return ref;
}

static bool has_exchangeable_draws(const tk_compiler *c, const tk_levels *levels)
{
    bool has_any = false;
    for (size_t i = 0; i < c->model->parameter_count; i++) {
        const tk_parameter *p = &c->model->parameters[i];
        if (p->levels[0] != levels && p->levels[1] != levels)
            continue;
        const tk_form form = p->dists->distribution->form;
        const bool is_last_axis = p->levels[1] == levels || p->count == p->width;
        if (form == TK_FORM_FLAT || (is_last_axis && (p->is_ordered || form == TK_FORM_DIRICHLET)))
            return false;
        has_any = true;
    }
    for (size_t i = 0; i < c->levels_count; i++)
        if (c->levels[i].levels == levels)
            return has_any && !c->levels[i].is_closed;
    return false;
}

void tk_admit_new_levels(tk_compiler *c)
{
    tk_input *inputs = c->model->inputs;
    for (size_t i = 0; i < c->model->input_count; i++) {
        size_t sharing = 0;
        for (size_t j = 0; inputs[i].levels && j < c->model->input_count; j++)
            sharing += inputs[j].levels == inputs[i].levels;
        inputs[i].takes_new_levels =
            sharing == 1 && !inputs[i].response && has_exchangeable_draws(c, inputs[i].levels);
    }
}

double *tk_row_values(tk_compiler *c, size_t at, const tk_ref *refs, size_t count)
{
    if (!c->frame)
        tk_refuse(c, at, "this needs data, and there are none here");
    if (tk_failed(c) || !tk_succeeds(c, tk_check_values(c->frame->n, count, "columns", c->err)))
        return NULL;
    while (c->read_count < c->model->input_count)
        if (!TK_PUSH(&c->scratch, c->inputs, c->read_count, NULL))
            return NULL;
    const size_t n = c->frame->n;
    double *values = TK_NEW(&c->scratch, double, n *count);
    const tk_ref_list nodes = tk_walk_from(&c->walk, refs, count);
    if (!tk_failed(c))
        tk_succeeds(
            c, tk_inputs_read(c->model, nodes, c->frame, true, &c->scratch, c->inputs, c->err));
    for (size_t k = 0; k < count && !tk_failed(c); k++)
        tk_evaluate_rows(&c->walk, refs[k], c->inputs, n, values + k * n);
    return tk_failed(c) ? NULL : values;
}
