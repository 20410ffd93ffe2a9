#include "data/table.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "data/cell.h"

tokui_status tokui_table_new(const char *name, size_t rows, tokui_table **table, tokui_error *err)
{
    if (!name || !table)
        return tk_fail(err, TOKUI_EINVAL, "a table needs a name and a place to go");
    if (rows > TK_MAX_ROWS)
        return tk_fail(err, TOKUI_EDATA, "%s has %zu rows; the limit is %d", name, rows,
                       TK_MAX_ROWS);
    tokui_table *self = tk_arena_owner(sizeof *self);
    if (!self || !(self->name = tk_arena_strdup(&self->arena, name))) {
        tokui_table_free(self);
        return tk_no_memory(err);
    }
    self->rows = rows;
    *table = self;
    return TOKUI_OK;
}

size_t tokui_table_rows(const tokui_table *table)
{
    return table->rows;
}

void tokui_table_free(tokui_table *table)
{
    if (!table)
        return;
    tk_text_free(&table->cells);
    tk_arena_free(&table->arena);
}

/* Prepares the column after the last; the caller fills it and counts it. */
static tokui_status next_column(tokui_table *table, const char *name, const void *values,
                                tk_column **column, tokui_error *err)
{
    if (!table || !name || !values)
        return tk_fail(err, TOKUI_EINVAL, "a column needs a table, a name and values");
    if (table->width == TK_MAX_COLUMNS)
        return tk_fail(err, TOKUI_EDATA, "%s has more than %d columns, the limit", table->name,
                       TK_MAX_COLUMNS);
    tk_column *columns =
        tk_arena_grow(&table->arena, table->columns, table->width, sizeof *columns);
    if (!columns)
        return tk_no_memory(err);
    table->columns = columns;
    *column = &columns[table->width];
    **column = (tk_column){.name = tk_arena_strdup(&table->arena, name)};
    return (*column)->name ? TOKUI_OK : tk_no_memory(err);
}

tokui_status tokui_table_add_numbers(tokui_table *table, const char *name, const double *values,
                                     tokui_error *err)
{
    tk_column *column = NULL;
    TK_TRY(next_column(table, name, values, &column, err));
    column->numbers = tk_arena_copy(&table->arena, values, table->rows, sizeof *values);
    if (!column->numbers)
        return tk_no_memory(err);
    table->width++;
    return TOKUI_OK;
}

tokui_status tokui_table_add_logicals(tokui_table *table, const char *name, const double *values,
                                      tokui_error *err)
{
    for (size_t row = 0; table && values && row < table->rows; row++)
        if (values[row] != 0 && values[row] != 1 && !isnan(values[row]))
            return tk_fail(err, TOKUI_EINVAL, "row %zu is %g; a logical is 1, 0 or NaN", row + 1,
                           values[row]);
    TK_TRY(tokui_table_add_numbers(table, name, values, err));
    if (table)
        table->columns[table->width - 1].is_logical = true;
    return TOKUI_OK;
}

tokui_status tokui_table_add_text(tokui_table *table, const char *name, const char *const *values,
                                  tokui_error *err)
{
    tk_column *column = NULL;
    TK_TRY(next_column(table, name, values, &column, err));
    column->offsets = TK_NEW(&table->arena, size_t, table->rows);
    for (size_t row = 0; column->offsets && row < table->rows; row++) {
        const char *cell = values[row] ? values[row] : "";
        column->offsets[row] = table->cells.length;
        tk_text_append(&table->cells, cell, strlen(cell) + 1);
    }
    if (!column->offsets || table->cells.failed)
        return tk_no_memory(err);
    tk_table_settle_none(table, table->width++);
    return TOKUI_OK;
}

tokui_status tokui_table_add_strings(tokui_table *table, const char *name,
                                     const char *const *values, tokui_error *err)
{
    TK_TRY(tokui_table_add_text(table, name, values, err));
    table->columns[table->width - 1].is_typed = true;
    return TOKUI_OK;
}

tokui_status tokui_table_add_levels(tokui_table *table, const char *name, const int *codes,
                                    const char *const *levels, size_t count, tokui_error *err)
{
    if (!table || !codes || !levels)
        return tk_fail(err, TOKUI_EINVAL, "a factor needs a table, codes and levels");
    const char **names = TK_NEW(&table->arena, const char *, count);
    const char **cells = TK_NEW(&table->arena, const char *, table->rows);
    for (size_t level = 0; names && level < count; level++)
        names[level] = tk_arena_strdup(&table->arena, levels[level] ? levels[level] : "");
    if (table->arena.failed)
        return tk_no_memory(err);
    for (size_t row = 0; row < table->rows; row++) {
        if (codes[row] >= 0 && (size_t)codes[row] >= count)
            return tk_fail(err, TOKUI_EINVAL, "row %zu has code %d, but there are %zu levels",
                           row + 1, codes[row], count);
        cells[row] = codes[row] < 0 ? NULL : names[codes[row]];
    }
    TK_TRY(tokui_table_add_text(table, name, cells, err));
    tk_arena_release(&table->arena, cells);
    table->columns[table->width - 1].levels = names;
    table->columns[table->width - 1].level_count = count;
    return TOKUI_OK;
}

static size_t count_matches(const tokui_table *table, const char *name,
                            int (*compare)(const char *, const char *), size_t *column)
{
    size_t matches = 0;
    for (size_t c = table->width; c-- > 0;)
        if (compare(table->columns[c].name, name) == 0) {
            *column = c;
            matches++;
        }
    return matches;
}

/* A line of words under the header looks like a header under a title, until a name tells. */
static tokui_status refuse_words_under(const tokui_table *table, const tk_column *column,
                                       tokui_error *err)
{
    return tk_fail(err, TOKUI_EDATA,
                   "%s, line %zu, column '%s': '%.60s' stands between the name and the numbers; "
                   "correct that line, or remove it",
                   table->name, table->header_line, column->above, column->name);
}

tokui_status tk_table_find(const tokui_table *table, const char *name, size_t *column,
                           tokui_error *err)
{
    size_t matches = count_matches(table, name, strcmp, column);
    if (matches == 0)
        matches = count_matches(table, name, strcasecmp, column);
    if (matches == 0 && name[0] == '#') /* which the header has lost, as the mark of a comment */
        matches = count_matches(table, name + 1 + (name[1] == ' '), strcasecmp, column);
    if (matches == 1)
        return TOKUI_OK;
    if (matches > 1)
        return tk_fail(err, TOKUI_EDATA, "%s has %zu columns named '%s'; rename all but one",
                       table->name, matches, name);
    for (size_t c = 0; c < table->width && table->header_line > 0; c++)
        if (table->columns[c].above && strcasecmp(table->columns[c].above, name) == 0)
            return refuse_words_under(table, &table->columns[c], err);
    tk_suggest suggest = {.typed = name};
    for (size_t c = 0; c < table->width; c++)
        if (table->columns[c].name[0])
            tk_suggest_offer(&suggest, table->columns[c].name);
    char where[80] = "";
    if (table->header_line > 0 && !suggest.nearest)
        snprintf(where, sizeof where, " in line %zu, the last before the numbers",
                 table->header_line);
    return tk_fail(err, TOKUI_EDATA, "%s has no column '%s'%s%s", table->name, name, where,
                   tk_suggest_hint(&suggest));
}

const char *tk_table_cell(const tokui_table *table, size_t row, size_t column)
{
    const size_t *offsets = table->columns[column].offsets;
    return offsets ? table->cells.data + offsets[row] : NULL;
}

void tk_table_blame(const tokui_table *table, size_t row, size_t column, tokui_error *err)
{
    tk_error_prefix(err, "%s, %s %zu, column '%s'", table->name, table->lines ? "line" : "row",
                    table->lines ? table->lines[row] : row + 1, table->columns[column].name);
}

bool tk_table_is_declared_missing(const tokui_table *table, const char *cell)
{
    for (const char *at = table->missing; at && cell && *at;) {
        const size_t length = strcspn(at, ",");
        if (strlen(cell) == length && strncmp(at, cell, length) == 0)
            return true;
        at += length + (at[length] == ',');
    }
    return false;
}

bool tk_table_is_missing(const tokui_table *table, size_t row, size_t column)
{
    const tk_column *own = &table->columns[column];
    const char *cell = tk_table_cell(table, row, column);
    if (!cell)
        return isnan(own->numbers[row]);
    if (own->levels || own->is_typed || table->missing)
        return *cell == '\0' || tk_table_is_declared_missing(table, cell);
    return tk_cell_is_missing(cell) && !(own->keeps_none && strcmp(cell, "None") == 0);
}

void tk_table_settle_none(tokui_table *table, size_t column)
{
    size_t row = 0;
    while (row < table->rows && strcmp(tk_table_cell(table, row, column), "None") != 0)
        row++;
    table->columns[column].keeps_none = row < table->rows && tk_table_holds_labels(table, column);
}

tokui_status tk_frame_observed(const tk_frame *frame, size_t column, tk_arena *arena,
                               tk_frame *observed, tokui_error *err)
{
    size_t *rows = TK_NEW(arena, size_t, frame->n), n = 0;
    if (!rows)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        if (!tk_table_is_missing(frame->table, tk_frame_row(frame, i), column))
            rows[n++] = tk_frame_row(frame, i);
    *observed = (tk_frame){frame->table, rows, n};
    return TOKUI_OK;
}

tokui_status tk_check_values(size_t rows, size_t width, const char *what, tokui_error *err)
{
    enum { MAX_VALUES = 250000000 };
    if (rows * width > MAX_VALUES)
        return tk_fail(err, TOKUI_EDATA, "%zu rows of %zu %s are past the limit of %d values", rows,
                       width, what, MAX_VALUES);
    return TOKUI_OK;
}
