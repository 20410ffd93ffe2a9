/* A column as the distinct values it takes. */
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

static char *spell_number(tk_arena *arena, double value)
{
    char text[TK_NUMBER_BYTES];
    return tk_arena_strdup(arena, tk_spell_number(value, text));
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
                                bool may_add, tk_arena *scratch, tk_arena *arena, tk_levels *levels,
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
        if (known && at >= given && !may_add)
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
    const tokui_status status =
        find_levels(frame, column, known, false, &scratch, arena, levels, err);
    tk_arena_free(&scratch);
    return status;
}

/* A table of one column, whose cells are those of the parts joined by colons. */
static tokui_status join_parts(const tk_frame *frame, const tk_grouping *grouping,
                               tk_arena *scratch, tokui_table *joined, tokui_error *err)
{
    tk_levels *parts = TK_NEW(scratch, tk_levels, grouping->count);
    size_t *offsets = TK_NEW(scratch, size_t, frame->n), column = 0;
    if (scratch->failed)
        return tk_no_memory(err);
    for (size_t p = 0; p < grouping->count; p++) {
        TK_TRY(tk_table_find(frame->table, grouping->parts[p], &column, err));
        TK_TRY(tk_frame_levels(frame, column, NULL, scratch, &parts[p], err));
    }
    for (size_t i = 0; i < frame->n; i++) {
        offsets[i] = joined->cells.length;
        for (size_t p = 0; p < grouping->count; p++)
            tk_text_printf(&joined->cells, p ? ":%s" : "%s", parts[p].names[parts[p].codes[i]]);
        tk_text_append(&joined->cells, "", 1);
    }
    joined->columns->offsets = offsets;
    return joined->cells.failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_frame_groups(const tk_frame *frame, const tk_grouping *grouping,
                             const tk_levels *known, bool may_add, tk_arena *arena,
                             tk_levels *levels, tokui_error *err)
{
    tk_arena scratch = {0};
    tk_column own = {.name = grouping->name, .is_typed = true};
    tokui_table joined = {
        .name = frame->table->name, .rows = frame->n, .width = 1, .columns = &own, .decimal = '.'};
    const tk_frame whole = tk_frame_whole(&joined);
    size_t column = 0;
    tokui_status status = grouping->count > 0
                              ? join_parts(frame, grouping, &scratch, &joined, err)
                              : tk_table_find(frame->table, grouping->name, &column, err);
    if (status == TOKUI_OK)
        status = find_levels(grouping->count > 0 ? &whole : frame, column, known, may_add, &scratch,
                             arena, levels, err);
    tk_text_free(&joined.cells);
    tk_arena_free(&scratch);
    return status;
}

static int alphabetical(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

tokui_status tk_sorted_levels(const tk_frame *frame, size_t column, tk_arena *arena,
                              tk_levels *levels, tokui_error *err)
{
    const tk_column *cells = &frame->table->columns[column];
    const tk_levels declared = {cells->level_count, cells->levels, NULL};
    TK_TRY(tk_frame_levels(frame, column, cells->levels ? &declared : NULL, arena, levels, err));
    bool *used = TK_NEW(arena, bool, levels->count);
    if (!used)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        used[levels->codes[i]] = true;
    size_t kept = 0;
    for (size_t level = 0; level < levels->count; level++)
        if (used[level])
            levels->names[kept++] = levels->names[level];
    tk_arena_release(arena, levels->codes);
    *levels = (tk_levels){kept, levels->names, NULL};
    if (!cells->levels && (cells->is_typed || !tk_table_is_numeric(frame->table, column)))
        qsort(levels->names, kept, sizeof *levels->names, alphabetical);
    return TOKUI_OK;
}

const char *tk_levels_warning(const tk_levels *levels, size_t n, const char *place, tk_arena *arena)
{
    /* Where levels are many or small, a lone one is no surprise. */
    enum { MAX_LEVELS = 100, ROWS_A_LEVEL = 5 };
    size_t counts[MAX_LEVELS] = {0}, lone = 0, lone_count = 0;
    if (levels->count > MAX_LEVELS)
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
