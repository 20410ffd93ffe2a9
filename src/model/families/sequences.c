#include "model/families/sequences.h"

#include <stdlib.h>
#include <string.h>

static size_t copies_at(const tk_frame *frame, size_t i)
{
    size_t end = i + 1;
    while (end < frame->n && tk_frame_row(frame, end) == tk_frame_row(frame, i))
        end++;
    return end - i;
}

/* Sets each level's copies, and then makes that the number of its first series. */
static tokui_status number_series(const tk_frame *frame, const tk_levels *levels, size_t *first,
                                  tokui_error *err)
{
    for (size_t i = 0, copies = 0; i < frame->n; i += copies) {
        size_t *known = &first[1 + (levels->codes ? levels->codes[i] : 0)];
        copies = copies_at(frame, i);
        if (*known > 0 && *known != copies)
            return tk_fail(err, TOKUI_EDATA,
                           "%s, row %zu: a weight counts whole sequences here, so it must be the "
                           "same in every row of one",
                           frame->table->name, tk_frame_row(frame, i) + 1);
        *known = copies;
    }
    for (size_t level = 0; level < levels->count; level++)
        first[level + 1] += first[level];
    return TOKUI_OK;
}

tokui_status tk_sequences_of(const tk_frame *frame, const char *name, tk_arena *arena,
                             tk_sequences *self, tk_frame *by_time, tokui_error *err)
{
    const size_t n = frame->n;
    tk_levels levels = {.count = 1};
    size_t column = 0;
    if (name) {
        TK_TRY(tk_table_find(frame->table, name, &column, err));
        TK_TRY(tk_frame_levels(frame, column, NULL, arena, &levels, err));
    }
    size_t *first = TK_NEW(arena, size_t, levels.count + 1), *rows = TK_NEW(arena, size_t, n);
    TK_TRY(arena->failed ? tk_no_memory(err) : number_series(frame, &levels, first, err));
    const size_t count = first[levels.count];
    *self = (tk_sequences){count,
                           TK_NEW(arena, size_t, count + 2),
                           name ? TK_NEW(arena, const char *, count) : NULL,
                           TK_NEW(arena, size_t, n),
                           TK_NEW(arena, size_t, n),
                           TK_NEW(arena, size_t, n)};
    if (arena->failed)
        return tk_no_memory(err);
    /* A counting sort, with each row's series in `time_of` until it has its time. */
    for (size_t i = 0, copy = 0; i < n; i++) {
        const size_t level = levels.codes ? levels.codes[i] : 0;
        copy = i > 0 && tk_frame_row(frame, i) == tk_frame_row(frame, i - 1) ? copy + 1 : 0;
        self->time_of[i] = first[level] + copy;
        self->starts[2 + self->time_of[i]]++;
        if (name)
            self->names[first[level] + copy] = levels.names[level];
    }
    for (size_t s = 1; s <= count; s++)
        self->starts[s + 1] += self->starts[s];
    for (size_t i = 0; i < n; i++) {
        const size_t series = self->time_of[i], time = self->starts[series + 1]++;
        self->of_time[time] = series;
        self->time_of[i] = time;
        self->row_at[time] = i;
        rows[time] = tk_frame_row(frame, i);
    }
    *by_time = (tk_frame){frame->table, rows, n};
    return TOKUI_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(**(const char *const *const *)a, **(const char *const *const *)b);
}

size_t *tk_sequences_match(const tk_sequences *later, const tk_sequences *earlier, tk_arena *arena)
{
    size_t *matches = TK_NEW(arena, size_t, later->count);
    const char ***sorted = TK_NEW(arena, const char **, earlier->count);
    if (arena->failed || !earlier->names)
        return arena->failed ? NULL : matches;
    for (size_t s = 0; s < earlier->count; s++)
        sorted[s] = &earlier->names[s];
    qsort((void *)sorted, earlier->count, sizeof *sorted, by_name);
    for (size_t s = 0; s < later->count; s++) {
        const char **name = &later->names[s];
        const char ***found =
            bsearch((void *)&name, (void *)sorted, earlier->count, sizeof *sorted, by_name);
        matches[s] = found ? (size_t)(*found - earlier->names) : SIZE_MAX;
    }
    return matches;
}
