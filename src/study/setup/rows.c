#include "study/setup/rows.h"

#include "model/families/parts/columns.h"

/* The sum of the frequency weights. */
static const double MAX_COPIES = 5e6;

static tokui_status drop_unusable(const tk_candidates *candidates, tk_arena *arena, tk_frame *frame,
                                  tokui_error *err)
{
    const tokui_table *own = candidates->frame.table, *table = frame->table;
    bool *used = TK_NEW(arena, bool, own->width), *unusable = TK_NEW(arena, bool, table->rows);
    size_t *rows = TK_NEW(arena, size_t, table->rows), n = 0;
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t m = 0; m < candidates->count; m++) {
        const tk_columns *columns = &candidates->items[m].columns;
        for (size_t c = 0; c < columns->count + columns->aside; c++)
            used[columns->index[c]] |=
                !columns->has_intervals ||
                (c >= columns->responses && columns->index[c] != columns->upper);
    }
    for (size_t c = 0; c < own->width; c++) {
        size_t column = c;
        if (used[c] && table != own)
            TK_TRY(tk_table_find(table, own->columns[c].name, &column, err));
        if (used[c])
            tk_table_mark_unusable(table, column, unusable);
    }
    for (size_t row = 0; row < table->rows; row++)
        if (!unusable[row])
            rows[n++] = row;
    if (n == 0)
        return tk_fail(err, TOKUI_EDATA, "%s: every row lacks a value that a model uses",
                       table->name);
    *frame = (tk_frame){table, rows, n};
    return TOKUI_OK;
}

static tokui_status skip_blank_rows(const tk_candidates *candidates, tk_arena *arena,
                                    tk_frame *frame, tokui_error *err)
{
    const tokui_table *own = candidates->frame.table, *table = frame->table;
    const tk_columns *columns = &candidates->items->columns;
    bool *has_any = TK_NEW(arena, bool, table->rows);
    size_t *rows = TK_NEW(arena, size_t, table->rows), n = 0;
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t r = 0; r < columns->responses; r++) {
        size_t column = 0;
        TK_TRY(tk_table_find(table, own->columns[columns->index[r]].name, &column, err));
        for (size_t row = 0; row < table->rows; row++)
            has_any[row] |= !tk_table_is_missing(table, row, column);
    }
    for (size_t row = 0; row < table->rows; row++)
        if (has_any[row])
            rows[n++] = row;
    if (n == 0)
        return tk_fail(err, TOKUI_EDATA, "%s: every row lacks its response", table->name);
    *frame = n < table->rows ? (tk_frame){table, rows, n} : *frame;
    return TOKUI_OK;
}

/* Or NULL. */
static const char *weights_of(const tk_candidates *candidates, size_t index)
{
    const tk_columns *columns = &candidates->items[index].columns;
    return columns->has_weights ? candidates->frame.table
                                      ->columns[columns->index[columns->count + columns->aside - 1]]
                                      .name
                                : NULL;
}

static tokui_status repeat_rows(const char *weights, tk_arena *arena, tk_frame *frame,
                                tokui_error *err)
{
    double *copies = NULL, total = 0;
    const tokui_status status = tk_frame_counts(frame, weights, NULL, arena, &copies, err);
    if (status == TOKUI_EDATA && err) {
        const tokui_error cause = *err;
        tk_error_set(err, status, "%s; a weight says how often its row occurs", cause.message);
    }
    TK_TRY(status);
    for (size_t i = 0; i < frame->n; i++)
        total += copies[i];
    if (total == 0 || total > MAX_COPIES)
        return tk_fail(err, TOKUI_EDATA,
                       "%s: the weights in '%s' add up to %.0f; they count rows, of which there "
                       "may be from 1 to %.0f",
                       frame->table->name, weights, total, MAX_COPIES);
    size_t *rows = TK_NEW(arena, size_t, (size_t)total), n = 0;
    if (!rows)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        for (size_t copy = 0; copy < (size_t)copies[i]; copy++)
            rows[n++] = tk_frame_row(frame, i);
    *frame = (tk_frame){frame->table, rows, n};
    return TOKUI_OK;
}

tokui_status tk_rows_for(const tk_candidates *candidates, const tokui_table *table,
                         bool drop_missing, tk_arena *arena, tk_frame *frame, tk_left_out *left_out,
                         tokui_error *err)
{
    const char *weights = weights_of(candidates, 0);
    bool is_series = false, skips_blank_rows = false, has_intervals = false;
    for (size_t m = 0; m < candidates->count; m++) {
        is_series |= candidates->items[m].columns.is_series;
        skips_blank_rows |= candidates->items[m].columns.skips_blank_rows;
        has_intervals |= candidates->items[m].columns.has_intervals;
        if (weights_of(candidates, m) != weights)
            return tk_fail(err, TOKUI_EINVAL,
                           "%.200s and %.200s are not comparable: weights say how many rows there "
                           "are, so give all the models the same",
                           candidates->items->spec->name, candidates->items[m].spec->name);
    }
    if (!(table = tk_with_gaps(table, is_series, arena)))
        return tk_no_memory(err);
    tk_frame rows = tk_frame_whole(table);
    if (drop_missing)
        TK_TRY(drop_unusable(candidates, arena, &rows, err));
    *left_out = (tk_left_out){.dropped_rows = table->rows - rows.n};
    if (skips_blank_rows && !is_series && !has_intervals && !drop_missing) {
        TK_TRY(skip_blank_rows(candidates, arena, &rows, err));
        left_out->missing_cells = (table->rows - rows.n) * candidates->items->columns.responses;
    }
    if (weights)
        TK_TRY(repeat_rows(weights, arena, &rows, err));
    *frame = rows;
    return TOKUI_OK;
}
