/* Functions of columns that hold levels. */
#include "base/number.h"
#include "model/language/compile/compiler.h"

/* by_level(u, group): a predictor that is measured once for each group. */
tk_value tk_call_by_level(tk_compiler *c, const tk_application *call)
{
    const char *column = tk_plain_column(c, call->values[1].refs[0]);
    if (!column || !tk_is_data_column(c, &call->values[0]) ||
        !tk_is_data_column(c, &call->values[1])) {
        tk_refuse(c, call->at, "by_level takes a column of numbers and a column of levels");
        return call->values[0];
    }
    const tk_axis axis = tk_levels_axis(c, call->at, column);
    double *x = tk_row_values(c, call->at, call->values[0].refs, 1);
    const tk_value result = tk_value_new(c, (tk_shape){1, {axis}});
    if (tk_failed(c))
        return result;
    for (size_t i = 0; i < c->levels_count; i++)
        c->levels[i].is_closed |= c->levels[i].levels == axis.levels;
    for (size_t i = c->frame->n; i-- > 0;)
        result.refs[axis.levels->codes[i]] = tk_constant(c->graph, x[i]);
    tk_arena_release(&c->scratch, x);
    const tk_ref position = tk_position(c, call->at, axis, call->values[1].refs[0]);
    const tk_ref first = tk_gather(c->graph, result.refs, result.count, position);
    const tk_ref each = call->values[0].refs[0];
    tk_require(c, call->at, tk_binary(c->graph, TK_OP_EQUAL, each, first), each,
               "by_level needs the same value as in this level's first row");
    return result;
}

/* The name, in the model's arena, of the column that an argument is; NULL after an error. */
static const char *column_of(tk_compiler *c, const tk_expr *call, const tk_expr *argument)
{
    const char *column = tk_plain_column(c, tk_compile_scalar(c, argument, "a column"));
    if (!column)
        tk_refuse(c, argument->at, "%s takes a column as it stands here", call->text);
    return tk_failed(c) ? NULL : column;
}

/* levels(grade, "low", "middle", "high"): each row's place among these, which are all that it may
 * hold. */
tk_value tk_call_levels(tk_compiler *c, const tk_expr *call)
{
    const char *column = column_of(c, call, call->first);
    tk_levels *levels = TK_NEW(c->arena, tk_levels, 1);
    const char **names = TK_NEW(c->arena, const char *, call->count);
    if (!column || tk_failed(c) || !tk_spend_elements(c, call->count * call->count / 16))
        return tk_value_scalar(c, TK_ZERO);
    levels->names = names;
    for (const tk_expr *word = call->first->next; word && !tk_failed(c); word = word->next) {
        char digits[TK_NUMBER_BYTES];
        const char *name = word->text;
        if (word->kind != TK_EXPR_STRING) {
            const tk_ref number = tk_compile_scalar(c, word, "a level");
            if (!tk_is_constant(c->graph, number))
                tk_refuse(c, word->at, "a level is a number, or text in quotes");
            name = tk_spell_number(c->graph->nodes[number].value, digits);
        }
        for (size_t earlier = 0; earlier < levels->count; earlier++)
            if (strcmp(names[earlier], name) == 0)
                tk_refuse(c, word->at, "the level '%s' is given twice", name);
        names[levels->count++] = tk_arena_strdup(c->arena, name);
    }
    const tk_ref place = tk_input_ref(c, (tk_input){column, TK_INPUT_LEVELS, .levels = levels});
    /* A demand has the column read, and so its cells checked, though nothing else may use it. */
    tk_require(c, call->at, tk_binary(c->graph, TK_OP_LESS_EQUAL, TK_ONE, place), place,
               "a level is needed");
    return tk_value_scalar(c, place);
}

/* interaction(a, b): a level for each combination that occurs. */
tk_value tk_call_interaction(tk_compiler *c, const tk_expr *call)
{
    const char **parts = TK_NEW(c->arena, const char *, call->count);
    tk_input input = {"", TK_INPUT_LEVELS, .parts = parts};
    if (!c->frame)
        tk_refuse(c, call->at, "this needs data, and there are none here");
    for (const tk_expr *part = call->first; part && !tk_failed(c); part = part->next) {
        const char *column = parts[input.part_count++] = column_of(c, call, part);
        if (column)
            input.name = tk_arena_printf(c->arena, "%s%s%s", input.name,
                                         part == call->first ? "" : ":", column);
    }
    for (size_t i = 0; i < c->levels_count && !tk_failed(c); i++)
        if (strcmp(c->levels[i].column, input.name) == 0)
            input.levels = c->levels[i].levels;
    tk_levels *levels = input.levels ? NULL : TK_NEW(c->arena, tk_levels, 1);
    const tk_grouping grouping = {input.name, input.part_count, parts};
    if (levels && !tk_failed(c) &&
        tk_succeeds(c,
                    tk_frame_groups(c->frame, &grouping, NULL, false, c->arena, levels, c->err))) {
        input.levels = levels;
        (void)TK_PUSH(&c->scratch, c->levels, c->levels_count,
                      (tk_axis){levels->count, levels, .column = input.name});
    }
    return tk_value_scalar(c, tk_input_ref(c, input));
}
