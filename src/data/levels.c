/* A column as the distinct values it takes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/suggest.h"
#include "data/numbers.h"

typedef struct entry {
    const char *text;     /* NULL where the column is compared by value */
    const char *spelling; /* as it was given; NULL for a caller's number */
    double value;
    size_t position; /* known levels first, then the rows */
} entry;

static int compare_cells(const entry *a, const entry *b)
{
    return a->text ? strcmp(a->text, b->text) : (a->value > b->value) - (a->value < b->value);
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    const int order = compare_cells(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* The shortest text that reads back as the same number. */
static char *spell_number(tk_arena *arena, double value)
{
    char text[32];
    double back = 0;
    const int length = snprintf(text, sizeof text, "%.15g", value);
    tk_parse_number(text, text + length, &back);
    return tk_arena_printf(arena, "%.*g", back == value ? 15 : 17, value);
}

/* Fills the entries; `by_value` says whether every one of them is a number. */
static tokui_status list_entries(const tk_frame *frame, size_t column, const tk_levels *known,
                                 entry *entries, bool *by_value, tokui_error *err)
{
    const tokui_table *table = frame->table;
    const char decimal = tk_column_decimal(table, column);
    const size_t given = known ? known->count : 0;
    *by_value = decimal != 0;
    for (size_t at = 0; at < given + frame->n; at++) {
        entry *item = &entries[at];
        item->position = at;
        if (at < given) {
            const char *name = item->spelling = known->names[at], *end = name + strlen(name);
            *by_value &= tk_parse_number(name, end, &item->value) == end;
            continue;
        }
        const size_t row = tk_frame_row(frame, at - given);
        if (tk_table_is_missing(table, row, column))
            return tk_table_refuse_missing(table, row, column, err);
        item->spelling = tk_table_cell(table, row, column);
        *by_value &= tk_table_number(table, row, column, decimal, &item->value);
    }
    return TOKUI_OK;
}

static void sort_entries(const entry *entries, size_t count, entry *sorted)
{
    memcpy(sorted, entries, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_entries);
}

/* Labels such as 1.1 and 1.10, or serial numbers of twenty digits, would merge as numbers. Known
 * levels may be spelt otherwise than the rows are. */
static bool merges_labels(const entry *sorted, size_t count, size_t given)
{
    for (const entry *a = sorted, *b = a + 1; b < sorted + count; a++, b++)
        if (a->value == b->value && (a->position < given) == (b->position < given) && a->spelling &&
            strcmp(a->spelling, b->spelling) != 0)
            return true;
    return false;
}

static tokui_status sort_as_text(entry *entries, size_t count, entry *sorted, tk_arena *scratch,
                                 tokui_error *err)
{
    for (entry *item = entries; item < entries + count && !scratch->failed; item++)
        item->text = item->spelling ? item->spelling : spell_number(scratch, item->value);
    if (scratch->failed)
        return tk_no_memory(err);
    sort_entries(entries, count, sorted);
    return TOKUI_OK;
}

static tokui_status refuse_level(const tk_frame *frame, size_t column, const tk_levels *known,
                                 const entry *item, tk_arena *scratch, tokui_error *err)
{
    tk_suggest suggest = {.typed = item->text ? item->text : spell_number(scratch, item->value)};
    if (!suggest.typed)
        return tk_no_memory(err);
    for (size_t level = 0; level < known->count; level++)
        tk_suggest_offer(&suggest, known->names[level]);
    tk_error_set(err, TOKUI_EDATA, "'%s' is not a level that the model was fitted to%s",
                 suggest.typed, tk_suggest_hint(&suggest));
    tk_table_blame(frame->table, tk_frame_row(frame, item->position - known->count), column, err);
    return TOKUI_EDATA;
}

static tokui_status find_levels(const tk_frame *frame, size_t column, const tk_levels *known,
                                tk_arena *scratch, tk_arena *arena, tk_levels *levels,
                                tokui_error *err)
{
    const size_t given = known ? known->count : 0, total = given + frame->n;
    entry *entries = TK_NEW(scratch, entry, total), *sorted = TK_NEW(scratch, entry, total);
    size_t *first_seen = TK_NEW(scratch, size_t, total), *code = TK_NEW(scratch, size_t, total);
    bool by_value = false;
    if (scratch->failed)
        return tk_no_memory(err);
    TK_TRY(list_entries(frame, column, known, entries, &by_value, err));
    if (by_value) {
        sort_entries(entries, total, sorted);
        by_value = !merges_labels(sorted, total, given);
    }
    if (!by_value)
        TK_TRY(sort_as_text(entries, total, sorted, scratch, err));
    size_t distinct = 0;
    for (size_t at = 0, first = 0; at < total; at++) {
        if (at == 0 || compare_cells(&sorted[at - 1], &sorted[at]) != 0) {
            first = sorted[at].position;
            distinct++;
        }
        first_seen[sorted[at].position] = first;
    }

    *levels = (tk_levels){.names = TK_NEW(arena, const char *, distinct),
                          .codes = TK_NEW(arena, size_t, frame->n)};
    const entry *order = by_value && !known ? sorted : entries;
    for (size_t at = 0; at < total && !arena->failed; at++) {
        const entry *item = &order[at];
        if (first_seen[item->position] != item->position)
            continue;
        if (known && at >= given)
            return refuse_level(frame, column, known, item, scratch, err);
        code[item->position] = levels->count;
        levels->names[levels->count++] =
            item->text ? tk_arena_strdup(arena, item->text) : spell_number(arena, item->value);
    }
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        levels->codes[i] = code[first_seen[given + i]];
    return TOKUI_OK;
}

tokui_status tk_frame_levels(const tk_frame *frame, size_t column, const tk_levels *known,
                             tk_arena *arena, tk_levels *levels, tokui_error *err)
{
    tk_arena scratch = {0};
    const tokui_status status = find_levels(frame, column, known, &scratch, arena, levels, err);
    tk_arena_free(&scratch);
    return status;
}

const char *tk_levels_doubt(const tk_levels *levels, size_t n, const char *place, tk_arena *arena)
{
    /* Where levels are many or small, a lone one is no surprise. */
    enum { MOST_LEVELS = 100, ROWS_A_LEVEL = 5 };
    size_t counts[MOST_LEVELS] = {0}, lone = 0, lone_count = 0;
    if (levels->count > MOST_LEVELS)
        return NULL;
    for (size_t i = 0; i < n; i++)
        counts[levels->codes[i]]++;
    for (size_t level = 0; level < levels->count; level++) {
        for (size_t other = 0; other < level; other++)
            if (strcasecmp(levels->names[level], levels->names[other]) == 0)
                return tk_arena_printf(arena,
                                       "'%.60s' and '%.60s' in %s count as different levels. If "
                                       "they are the same, spell them alike.",
                                       levels->names[other], levels->names[level], place);
        lone = counts[level] == 1 ? level : lone;
        lone_count += counts[level] == 1;
    }
    if (lone_count == 0 || lone_count > 2 || n < ROWS_A_LEVEL * levels->count)
        return NULL;
    return tk_arena_printf(arena,
                           "'%.60s' stands in only one row of %s, and counts as a level of its "
                           "own. Check its spelling.",
                           levels->names[lone], place);
}
