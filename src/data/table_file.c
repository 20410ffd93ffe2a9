#include "data/table_file.h"

#include <math.h>
#include <string.h>

#include "base/options.h"
#include "data/cell.h"
#include "data/layout.h"
#include "data/text_file.h"

static const size_t MAX_BYTES = (size_t)2048 << 20;

/* Relative, as the cells of a sum may have been rounded. */
static const double TOTAL_TOLERANCE = 1e-3;

/* What a record above the rows has over a column; row names have nothing. */
static const char *cell_over(const tk_records *records, const tk_layout *layout, size_t record,
                             size_t column)
{
    return layout->has_row_names && column == 0
               ? ""
               : tk_records_cell(records, record, column - layout->has_row_names);
}

static size_t filled_width(const tk_records *records, size_t record)
{
    size_t width = records->items[record].width;
    while (width > 0 && !*tk_records_cell(records, record, width - 1))
        width--;
    return width;
}

static tokui_status check_widths(const tk_records *records, const tk_layout *layout, size_t width,
                                 const char *name, tokui_error *err)
{
    const size_t header_width = records->items[layout->header].width + layout->has_row_names;
    for (size_t r = layout->header + 1; r < records->count; r++) {
        const tk_record *record = &records->items[r];
        const bool longer = filled_width(records, r) > header_width;
        if (longer || record->width < width)
            return tk_fail(err, TOKUI_EDATA, "%s, line %zu: %zu cell%s under a header of %zu%s",
                           name, record->line, record->width, record->width == 1 ? "" : "s", width,
                           longer && layout->separator == ','
                               ? "; a cell that holds a comma needs quotes around it"
                               : "");
    }
    return TOKUI_OK;
}

/* What R, readr and pandas call the row names that they wrote and read back. */
static bool is_index(const tokui_table *table, size_t column)
{
    const char *name = table->columns[column].name;
    if (!*name || strncmp(name, "Unnamed: ", 9) == 0 || strcmp(name, "...1") == 0)
        return true;
    /* Beside one other column, X is more likely a predictor. */
    const bool from_one = strcmp(name, "#") == 0 || (strcmp(name, "X") == 0 && table->width > 2);
    if (column > 0 || (!from_one && strcmp(name, "index") != 0))
        return false;
    double value = 0;
    for (size_t row = 0; row < table->rows; row++)
        if (!tk_cell_number(tk_table_cell(table, row, 0), '.', &value) ||
            value != (double)(row + from_one))
            return false;
    return true;
}

/* The same number between all the rows are the file's line spacing. */
static size_t *empty_rows_of(const tk_record *rows, size_t count, tk_arena *arena)
{
    bool is_even = true;
    for (size_t row = 2; row < count; row++)
        is_even &= rows[row].empty_before == rows[1].empty_before;
    size_t *empty = is_even ? NULL : TK_NEW(arena, size_t, count);
    for (size_t row = 0; empty && row < count; row++)
        empty[row] = rows[row].empty_before;
    return empty;
}

const tokui_table *tk_table_with_empty_rows(const tokui_table *table, tk_arena *arena)
{
    size_t rows = table->rows;
    for (size_t row = 0; row < table->rows; row++)
        rows += table->empty_before[row];
    tokui_table *copy = tk_arena_copy(arena, table, 1, sizeof *table);
    tk_column *column = tk_arena_copy(arena, table->columns, 1, sizeof *column);
    size_t *offsets = TK_NEW(arena, size_t, rows), *lines = TK_NEW(arena, size_t, rows);
    if (arena->failed)
        return NULL;
    const size_t nothing = strlen(table->cells.data);
    for (size_t row = 0, at = 0; row < table->rows; row++)
        for (size_t above = table->empty_before[row] + 1; above-- > 0; at++) {
            offsets[at] = above > 0 ? nothing : column->offsets[row];
            lines[at] = table->lines[row] - above;
        }
    column->offsets = offsets;
    copy->columns = column;
    copy->rows = rows;
    copy->lines = lines;
    copy->empty_before = NULL;
    return copy;
}

static tokui_status fill(tokui_table *table, tk_records *records, const tk_layout *layout,
                         size_t width, tokui_error *err)
{
    const tk_record *rows = records->items + layout->header + 1;
    table->columns = TK_NEW(&table->arena, tk_column, width);
    table->lines = TK_NEW(&table->arena, size_t, table->rows);
    table->empty_before = empty_rows_of(rows, table->rows, &table->arena);
    for (size_t c = 0; c < width && !table->arena.failed; c++) {
        size_t *offsets = TK_NEW(&table->arena, size_t, table->rows);
        for (size_t row = 0; offsets && row < table->rows; row++)
            offsets[row] = records->offsets[rows[row].first_cell + c];
        const char *name = cell_over(records, layout, layout->header, c);
        const char *above = layout->header ? cell_over(records, layout, layout->header - 1, c) : "";
        table->columns[c] = (tk_column){.name = tk_arena_strdup(&table->arena, name),
                                        .above = tk_arena_strdup(&table->arena, above),
                                        .offsets = offsets};
    }
    if (table->arena.failed)
        return tk_no_memory(err);
    for (size_t row = 0; row < table->rows; row++)
        table->lines[row] = rows[row].line;
    table->width = width;
    table->separator = layout->separator;
    table->header_line = layout->header > 0 ? rows[-1].line : 0;
    table->cells = records->cells;
    records->cells = (tk_text){0};
    for (size_t c = 0; c < width; c++) {
        table->columns[c].is_index = is_index(table, c);
        tk_table_settle_none(table, c);
    }
    return TOKUI_OK;
}

static bool ends_with_its_sum(const tokui_table *table, size_t column, char decimal)
{
    double sum = 0, value = 0;
    bool is_number = false;
    for (size_t row = 0; row < table->rows; row++) {
        is_number = tk_cell_number(tk_table_cell(table, row, column), decimal, &value);
        sum += is_number && row + 1 < table->rows ? value : 0;
    }
    return is_number && fabs(value - sum) < TOTAL_TOLERANCE * fabs(sum);
}

/* Where no model reads the column that labels it, such a row would pass for an observation. */
static tokui_status refuse_totals(const tokui_table *table, tokui_error *err)
{
    static const char *const LABELS[] = {"total", "totals", "grand total", "sum", "合計", NULL};
    bool is_labelled = false;
    for (size_t c = 0; c < table->width; c++)
        is_labelled |= tk_cell_is_one_of(tk_table_cell(table, table->rows - 1, c), LABELS);
    for (size_t c = 0; c < table->width && is_labelled; c++)
        if (ends_with_its_sum(table, c, '.') || ends_with_its_sum(table, c, ','))
            return tk_fail(err, TOKUI_EDATA,
                           "%s, line %zu: this row holds the totals of those above; remove it",
                           table->name, table->lines[table->rows - 1]);
    return TOKUI_OK;
}

static tokui_status parse(tk_text *text, const char *name, char separator, tk_records *records,
                          tokui_table **table, tokui_error *err)
{
    tk_layout layout;
    TK_TRY(tk_layout_of(text->data, separator, &layout, err));
    TK_TRY(tk_records_split(text->data, name, layout.separator, SIZE_MAX, records, err));
    tk_text_free(text);
    if (records->count == 0)
        return tk_fail(err, TOKUI_EDATA, "%s is empty", name);
    if (!layout.has_header)
        return tk_fail(err, TOKUI_EDATA,
                       "%s, line %zu: data stand where the header should be; add a first line "
                       "that names the columns",
                       name, records->items[layout.header].line);
    const size_t rows = records->count - layout.header - 1;
    if (rows == 0)
        return tk_fail(err, TOKUI_EDATA, "%s has a header but no rows", name);
    tk_records_unmark(records, layout.header);
    const size_t width = filled_width(records, layout.header) + layout.has_row_names;
    TK_TRY(check_widths(records, &layout, width, name, err));
    TK_TRY(tokui_table_new(name, rows, table, err));
    TK_TRY(fill(*table, records, &layout, width, err));
    return refuse_totals(*table, err);
}

tokui_status tk_table_parse(tk_text *text, const char *name, char separator, tokui_table **table,
                            tokui_error *err)
{
    tk_records records = {0};
    tokui_table *read = NULL;
    const tokui_status status = parse(text, name, separator, &records, &read, err);
    tk_records_free(&records);
    if (status == TOKUI_OK)
        *table = read;
    else
        tokui_table_free(read);
    return status;
}

/* Frees the table after a failure. */
static tokui_status take_options(const tokui_table_options *given, tokui_table **table,
                                 tokui_error *err)
{
    const bool has_marks = !given->missing || strcmp(given->missing, "none") != 0;
    (*table)->decimal = given->decimal;
    (*table)->missing = tk_arena_strdup(&(*table)->arena, has_marks ? given->missing : "");
    if (!(*table)->arena.failed)
        return TOKUI_OK;
    tokui_table_free(*table);
    *table = NULL;
    return tk_no_memory(err);
}

tokui_status tokui_table_read(const char *path, const tokui_table_options *options,
                              tokui_table **table, tokui_error *err)
{
    tokui_table_options given;
    TK_TRY(tk_options_copy(&given, sizeof given, options, err));
    if (!path || !table)
        return tk_fail(err, TOKUI_EINVAL, "reading a table needs a path and a place to go");
    TK_TRY(tk_check_decimal(given.decimal, err));
    tk_text text = {0};
    tokui_status status = tk_text_file_read(path, given.encoding, MAX_BYTES, &text, err);
    if (status == TOKUI_OK)
        status = tk_table_parse(&text, tk_file_name(path), given.separator, table, err);
    tk_text_free(&text);
    if (status == TOKUI_OK)
        status = take_options(&given, table, err);
    if (status == TOKUI_ENOMEM)
        tk_error_set(err, status,
                     "out of memory for %s; a table is held whole, so cut the columns and rows "
                     "that are not needed",
                     tk_file_name(path));
    return status;
}
