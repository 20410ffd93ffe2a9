#include "study/setup/spelling.h"

#include "data/notation.h"
#include "model/families/parts/columns.h"

static void warn_of_dropped_word(const tk_frame *frame, size_t column, tokui_result *result)
{
    const tokui_table *table = frame->table;
    for (size_t row = 0; result->dropped_rows > 0 && row < table->rows; row++)
        if (tk_table_is_missing(table, row, column) && *tk_table_cell(table, row, column)) {
            if (tk_table_may_be_level(table, row, column))
                TK_WARN(result, "dropped_level",
                        "'%s' in column '%s' is taken as missing, so its rows were dropped. If it "
                        "is a real level, give --missing none.",
                        tk_table_cell(table, row, column), table->columns[column].name);
            return;
        }
}

static tokui_status check_column(const tk_frame *frame, size_t column, bool is_predictor,
                                 tk_arena *arena, tokui_result *result, tokui_error *err)
{
    const tokui_table *table = frame->table;
    const tk_notation notation = tk_notation_of(table, column);
    if (notation.kind == TK_AMOUNTS)
        TK_WARN(result, "unit_dropped",
                "column '%s' has the unit '%s' in its cells; where a model takes numbers, they are "
                "read without it. If they are labels, start each with a letter.",
                table->columns[column].name, notation.unit);
    if (table->columns[column].levels || !tk_table_holds_labels(table, column))
        return TOKUI_OK;
    warn_of_dropped_word(frame, column, result);
    if (is_predictor && table->columns[column].is_typed &&
        (notation.kind != TK_BARE || tk_table_is_numeric(table, column))) {
        const char *kind = notation.kind == TK_DATES ? "dates" : "numbers";
        TK_WARN(result, "digits_as_labels",
                "column '%s' holds %s, but its type is text, so as a predictor it is a factor. "
                "Convert it to %s, or to a factor to say that this is meant.",
                table->columns[column].name, kind, kind);
        return TOKUI_OK;
    }
    tk_levels levels = {0};
    tk_frame observed;
    TK_TRY(tk_frame_observed(frame, column, arena, &observed, err));
    TK_TRY(tk_frame_levels(&observed, column, NULL, arena, &levels, err));
    const char *place = tk_arena_printf(arena, "column '%s'", frame->table->columns[column].name);
    const char *message = place ? tk_levels_warning(&levels, observed.n, place, arena) : NULL;
    if (message)
        TK_WARN(result, "odd_level", "%s", message);
    tk_arena_release(arena, levels.codes);
    tk_arena_release(arena, (void *)observed.rows);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_check_spelling(const tk_candidates *candidates, tokui_result *result,
                               tokui_error *err)
{
    tk_arena arena = {0};
    bool *checked = TK_NEW(&arena, bool, candidates->frame.table->width);
    tokui_status status = checked ? TOKUI_OK : tk_no_memory(err);
    for (size_t m = 0; m < candidates->count; m++) {
        const tk_columns *columns = &candidates->items[m].columns;
        for (size_t c = 0; c < columns->count + columns->aside && status == TOKUI_OK; c++) {
            if (!checked[columns->index[c]])
                status = check_column(&candidates->frame, columns->index[c],
                                      c >= columns->responses && c < columns->count, &arena, result,
                                      err);
            checked[columns->index[c]] = true;
        }
    }
    tk_arena_free(&arena);
    return status;
}
