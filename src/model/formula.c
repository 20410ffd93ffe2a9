/* From a formula's names to the table's columns. */
#include "model/family.h"

#include <string.h>

/* R's other operators arrive as part of a name. */
static tokui_status find_term(const tokui_table *table, const char *name, size_t *column,
                              tokui_error *err)
{
    const tokui_status status = tk_table_find(table, name, column, err);
    if (status != TOKUI_OK &&
        (strpbrk(name, "*:^|") || strstr(name, " -") || strncmp(name, ".-", 2) == 0 ||
         strcmp(name, "0") == 0 || strcmp(name, "-1") == 0))
        return tk_fail(
            err, status,
            "%s has no column '%s', and a formula only joins columns with +. For products, powers, "
            "groups or no intercept, add a column or write a model file",
            table->name, name);
    return status;
}

static tokui_status mark_named(const tk_terms *terms, const tokui_table *table, bool *used,
                               tokui_error *err)
{
    for (size_t t = 0; t < terms->count; t++) {
        size_t column = 0;
        if (!terms->names[t])
            continue;
        TK_TRY(find_term(table, terms->names[t], &column, err));
        if (used[column])
            return tk_fail(err, TOKUI_EINVAL, "the formula names '%s' twice", terms->names[t]);
        used[column] = true;
    }
    return TOKUI_OK;
}

static tokui_status append(const tk_terms *terms, const tokui_table *table, bool *used,
                           tk_columns *columns, tokui_error *err)
{
    for (size_t t = 0; t < terms->count; t++) {
        if (terms->names[t])
            TK_TRY(tk_table_find(table, terms->names[t], &columns->index[columns->count++], err));
        for (size_t c = 0; !terms->names[t] && c < table->width; c++)
            if (!used[c] && !table->columns[c].is_index) {
                used[c] = true;
                columns->index[columns->count++] = c;
            }
    }
    return TOKUI_OK;
}

tokui_status tk_formula_columns(const tk_spec *spec, const tokui_table *table,
                                const tk_formula_shape *shape, tk_arena *arena, tk_columns *columns,
                                tokui_error *err)
{
    bool *used = TK_NEW(arena, bool, table->width);
    *columns = (tk_columns){.index = TK_NEW(arena, size_t, table->width)};
    if (arena->failed)
        return tk_no_memory(err);
    if (spec->has_tilde != (shape->max_predictors > 0))
        return tk_fail(err, TOKUI_EINVAL, "this family takes %s, as in %s",
                       spec->has_tilde ? "no '~'" : "a formula with '~'", shape->example);
    TK_TRY(mark_named(&spec->responses, table, used, err));
    TK_TRY(mark_named(&spec->predictors, table, used, err));
    TK_TRY(append(&spec->responses, table, used, columns, err));
    columns->responses = columns->count;
    TK_TRY(append(&spec->predictors, table, used, columns, err));
    const size_t predictors = columns->count - columns->responses;
    if (columns->responses == 0 || columns->responses > shape->max_responses)
        return tk_fail(err, TOKUI_EINVAL,
                       "the formula has %zu responses; this family takes at least 1 and at most "
                       "%zu, as in %s",
                       columns->responses, shape->max_responses, shape->example);
    if (predictors < shape->min_predictors || predictors > shape->max_predictors)
        return tk_fail(err, TOKUI_EINVAL,
                       "the formula has %zu predictors; this family takes at least %zu and at most "
                       "%zu, as in %s",
                       predictors, shape->min_predictors, shape->max_predictors, shape->example);
    return TOKUI_OK;
}

tokui_status tk_set_column_aside(const tk_spec *spec, const char *name, const tokui_table *table,
                                 tk_columns *columns, tokui_error *err)
{
    const tk_option *option = tk_spec_option(spec, name);
    const size_t total = columns->count + columns->aside;
    size_t column = 0, place = 0;
    if (!option)
        return TOKUI_OK;
    TK_TRY(tk_table_find(table, option->text, &column, err));
    while (place < total && columns->index[place] != column)
        place++;
    if (place < total && (place >= columns->count || (place == 0 && columns->responses == 1)))
        return tk_fail(err, TOKUI_EINVAL, "%s names '%s', which has another use in this model",
                       name, option->text);
    if (place < total) {
        memmove(columns->index + place, columns->index + place + 1,
                (total - place - 1) * sizeof column);
        columns->responses -= place < columns->responses;
        columns->count--;
    }
    columns->index[columns->count + columns->aside++] = column;
    return TOKUI_OK;
}
