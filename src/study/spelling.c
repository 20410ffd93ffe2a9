#include "study/spelling.h"

#include "model/families/parts/columns.h"

static tokui_status check_column(const tk_frame *frame, size_t column, tk_arena *arena,
                                 tokui_result *result, tokui_error *err)
{
    if (frame->table->columns[column].levels || !tk_is_factor(frame, column))
        return TOKUI_OK;
    tk_levels levels = {0};
    TK_TRY(tk_frame_levels(frame, column, NULL, arena, &levels, err));
    const char *place = tk_arena_printf(arena, "column '%s'", frame->table->columns[column].name);
    const char *doubt = place ? tk_levels_doubt(&levels, frame->n, place, arena) : NULL;
    if (doubt)
        TK_WARN(result, "odd_level", "%s", doubt);
    tk_arena_release(arena, levels.codes);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_check_spelling(const tk_candidates *candidates, tokui_result *result,
                               tokui_error *err)
{
    tk_arena arena = {0};
    bool *checked = TK_NEW(&arena, bool, candidates->frame.table->width);
    tokui_status status = checked ? TOKUI_OK : tk_no_memory(err);
    for (size_t m = 0; m < candidates->count; m++)
        for (size_t c = 0; c < candidates->items[m].columns.count && status == TOKUI_OK; c++) {
            const size_t column = candidates->items[m].columns.index[c];
            if (!checked[column])
                status = check_column(&candidates->frame, column, &arena, result, err);
            checked[column] = true;
        }
    tk_arena_free(&arena);
    return status;
}
