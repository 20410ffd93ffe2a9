/* Drawing the inputs of one simulated table. */
#include "study/simulate/inputs.h"

/* A declared factor keeps its reference, and its levels stay levels if they look like numbers. */
static tokui_status copy_factor(const tk_frame *frame, size_t column, tk_arena *scratch,
                                tokui_table *table, tokui_error *err)
{
    const tk_column *source = &frame->table->columns[column];
    const tk_levels declared = {source->level_count, source->levels, NULL};
    tk_levels found;
    TK_TRY(tk_frame_levels(frame, column, &declared, scratch, &found, err));
    int *codes = TK_NEW(scratch, int, frame->n);
    if (!codes)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        codes[i] = (int)found.codes[i];
    return tokui_table_add_levels(table, source->name, codes,
                                  found.count == declared.count ? declared.names : found.names,
                                  found.count, err);
}

/* These are read as in the whole design, whose other cells may settle the decimal mark. */
static tokui_status copy_numbers(const tk_frame *frame, size_t column, tk_arena *scratch,
                                 tokui_table *table, tokui_error *err)
{
    double *numbers = NULL;
    TK_TRY(tk_frame_numbers(frame, column, scratch, &numbers, err));
    return tokui_table_add_numbers(table, frame->table->columns[column].name, numbers, err);
}

static tokui_status copy_cells(const tk_frame *frame, size_t column, tk_arena *scratch,
                               tokui_table *table, tokui_error *err)
{
    const tk_column *source = &frame->table->columns[column];
    double *numbers = TK_NEW(scratch, double, frame->n);
    const char **cells = TK_NEW(scratch, const char *, frame->n);
    if (scratch->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++) {
        numbers[i] = source->numbers ? source->numbers[frame->rows[i]] : 0;
        cells[i] = tk_table_cell(frame->table, frame->rows[i], column);
    }
    return source->numbers ? tokui_table_add_numbers(table, source->name, numbers, err)
                           : tokui_table_add_text(table, source->name, cells, err);
}

/* A column with gaps is copied as it is: it matters only if a model reads it. */
static tokui_status copy_column(const tk_frame *frame, size_t column, tk_arena *scratch,
                                tokui_table *table, tokui_error *err)
{
    tokui_status status = TOKUI_EDATA;
    if (frame->table->columns[column].levels)
        status = copy_factor(frame, column, scratch, table, NULL);
    else if (tk_table_is_numeric(frame->table, column))
        status = copy_numbers(frame, column, scratch, table, NULL);
    if (status == TOKUI_ENOMEM)
        return tk_no_memory(err);
    return status == TOKUI_OK ? TOKUI_OK : copy_cells(frame, column, scratch, table, err);
}

static tokui_status draw(const tk_inputs *inputs, size_t n, tk_random *random, tk_arena *scratch,
                         tokui_table *table, tokui_error *err)
{
    const bool in_order = n == 0, repeats = inputs->are_fixed && !in_order;
    size_t *rows = TK_NEW(scratch, size_t, table->rows);
    double *values = TK_NEW(scratch, double, table->rows);
    if (scratch->failed)
        return tk_no_memory(err);
    for (size_t i = 0; inputs->design && i < table->rows; i++)
        rows[i] = in_order  ? i
                  : repeats ? i % n % inputs->design->rows
                            : tk_random_index(random, inputs->design->rows);
    table->keeps_rows = true;
    if (in_order && inputs->design)
        table->lines = inputs->design->lines;
    for (size_t v = 0; v < inputs->count; v++) {
        const tk_variable *variable = &inputs->variables[v];
        tk_random fixed = tk_random_child(&inputs->fixed_stream, v);
        for (size_t i = 0; variable->distribution && i < table->rows; i++)
            values[i] = repeats && i >= n ? values[i - n]
                                          : tk_scalar_distribution_draw(variable->distribution,
                                                                        repeats ? &fixed : random);
        if (variable->distribution)
            TK_TRY(tokui_table_add_numbers(table, variable->name, values, err));
        else if (inputs->design && variable->column != SIZE_MAX &&
                 (in_order || !variable->is_response))
            TK_TRY(copy_column(&(tk_frame){inputs->design, rows, table->rows}, variable->column,
                               scratch, table, err));
    }
    return TOKUI_OK;
}

tokui_status tk_inputs_draw(const tk_inputs *inputs, size_t n, tk_random *random,
                            tokui_table *table, tokui_error *err)
{
    tk_arena scratch = {0};
    const tokui_status status = draw(inputs, n, random, &scratch, table, err);
    tk_arena_free(&scratch);
    return status;
}
