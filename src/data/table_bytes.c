#include "data/table_bytes.h"

#include <string.h>

static void move_reading(tk_channel *channel, tokui_table *table)
{
    TK_MOVE(channel, table->decimal);
    TK_MOVE(channel, table->separator);
    table->missing = tk_move_text(channel, table->missing);
}

static void move_traits(tk_channel *channel, tk_column *column)
{
    column->is_typed = tk_move_flag(channel, column->is_typed);
    column->is_logical = tk_move_flag(channel, column->is_logical);
    column->keeps_none = tk_move_flag(channel, column->keeps_none);
    column->is_index = tk_move_flag(channel, column->is_index);
    column->level_count = tk_move_length(channel, column->level_count);
    if (tk_move_flag(channel, column->levels != NULL) && !channel->out)
        column->levels = TK_NEW(channel->arena, const char *, column->level_count);
    for (size_t k = 0; column->levels && k < column->level_count; k++) {
        const char *level = tk_move_text(channel, column->levels[k]);
        if (!channel->out)
            channel->is_damaged |= !(column->levels[k] = level) && !channel->arena->failed;
    }
}

void tk_table_pack(const tokui_table *table, const bool *is_kept, tk_channel *channel)
{
    tokui_table reading = *table;
    size_t width = 0;
    for (size_t c = 0; c < table->width; c++)
        width += !is_kept || is_kept[c];
    tk_move_text(channel, table->name);
    tk_move_count(channel, table->rows, TK_MAX_ROWS);
    tk_move_count(channel, width, TK_MAX_COLUMNS);
    move_reading(channel, &reading);
    for (size_t c = 0; c < table->width; c++) {
        tk_column column = table->columns[c];
        if (is_kept && !is_kept[c])
            continue;
        tk_move_text(channel, column.name);
        move_traits(channel, &column);
        tk_move_array(channel, column.numbers, table->rows, sizeof(double));
        for (size_t row = 0; !column.numbers && row < table->rows; row++) {
            const char *cell = tk_table_cell(table, row, c);
            tk_text_append(channel->out, cell, strlen(cell) + 1);
        }
    }
}

/* Each ends with a zero byte. */
static void unpack_cells(tk_channel *channel, tokui_table *table, tk_column *column)
{
    size_t used = 0;
    if ((channel->is_damaged |= table->rows > channel->left) ||
        !(column->offsets = TK_NEW(&table->arena, size_t, table->rows)))
        return;
    for (size_t row = 0; row < table->rows; row++) {
        const char *end = memchr(channel->in + used, '\0', channel->left - used);
        if ((channel->is_damaged |= !end))
            return;
        column->offsets[row] = table->cells.length + used;
        used = (size_t)(end - channel->in) + 1;
    }
    tk_text_append(&table->cells, channel->in, used);
    channel->in += used;
    channel->left -= used;
}

static void unpack_columns(tk_channel *channel, tokui_table *table)
{
    const size_t width = tk_move_count(channel, 0, TK_MAX_COLUMNS);
    move_reading(channel, table);
    table->columns = TK_NEW(&table->arena, tk_column, width);
    while (table->width < width && !table->arena.failed && !channel->is_damaged) {
        tk_column *column = &table->columns[table->width++];
        column->name = tk_move_text(channel, NULL);
        move_traits(channel, column);
        column->numbers = tk_move_array(channel, NULL, table->rows, sizeof(double));
        if (table->arena.failed)
            return;
        if (!column->numbers)
            unpack_cells(channel, table, column);
        channel->is_damaged |= !column->name || (!column->levels && column->level_count > 0) ||
                               (column->numbers && (column->levels || column->is_typed));
    }
}

tokui_status tk_table_unpack(tk_channel *channel, tokui_table **table, tokui_error *err)
{
    tk_arena *outer = channel->arena;
    const char *name = tk_move_text(channel, NULL);
    const size_t rows = tk_move_count(channel, 0, TK_MAX_ROWS);
    if (outer->failed)
        return tk_no_memory(err);
    if ((channel->is_damaged |= !name || rows > channel->left))
        return TOKUI_OK;
    TK_TRY(tokui_table_new(name, rows, table, err));
    channel->arena = &(*table)->arena;
    unpack_columns(channel, *table);
    channel->arena = outer;
    return (*table)->arena.failed || (*table)->cells.failed ? tk_no_memory(err) : TOKUI_OK;
}
