#include "study/spelling.h"

#include <strings.h>

#include "model/families/parts/columns.h"

/* Where levels are many or small, a lone one is no surprise. */
enum { MOST_LEVELS = 100, ROWS_A_LEVEL = 5 };

static void check_levels(const tk_frame *frame, size_t column, const tk_levels *levels,
                         tokui_result *result)
{
    const char *name = frame->table->columns[column].name;
    size_t counts[MOST_LEVELS] = {0}, lone = 0, lone_count = 0;
    for (size_t i = 0; i < frame->n; i++)
        counts[levels->codes[i]]++;
    for (size_t level = 0; level < levels->count; level++) {
        for (size_t other = 0; other < level; other++)
            if (strcasecmp(levels->names[level], levels->names[other]) == 0) {
                TK_WARN(result, "odd_level",
                        "'%.60s' and '%.60s' in column '%s' count as different levels. If they are "
                        "the same, spell them alike.",
                        levels->names[other], levels->names[level], name);
                return;
            }
        lone = counts[level] == 1 ? level : lone;
        lone_count += counts[level] == 1;
    }
    if (lone_count > 0 && lone_count <= 2 && frame->n >= ROWS_A_LEVEL * levels->count)
        TK_WARN(result, "odd_level",
                "'%.60s' stands in only one row of column '%s', and counts as a level of its own. "
                "Check its spelling.",
                levels->names[lone], name);
}

tokui_status tk_check_spelling(const tk_candidates *candidates, tokui_result *result,
                               tokui_error *err)
{
    const tk_frame *frame = &candidates->frame;
    tk_arena arena = {0};
    bool *checked = TK_NEW(&arena, bool, frame->table->width);
    tokui_status status = checked ? TOKUI_OK : tk_no_memory(err);
    for (size_t m = 0; m < candidates->count; m++)
        for (size_t c = 0; c < candidates->items[m].columns.count && status == TOKUI_OK; c++) {
            const size_t column = candidates->items[m].columns.index[c];
            const bool wanted = !checked[column] && !frame->table->columns[column].levels &&
                                tk_is_factor(frame, column);
            tk_levels levels = {0};
            checked[column] = true;
            if (wanted)
                status = tk_frame_levels(frame, column, NULL, &arena, &levels, err);
            if (wanted && status == TOKUI_OK && levels.count <= MOST_LEVELS)
                check_levels(frame, column, &levels, result);
        }
    tk_arena_free(&arena);
    return status;
}
