/* Reading a table from delimited text. */
#include <string.h>

#include "base/options.h"
#include "data/cell.h"
#include "data/layout.h"
#include "data/table.h"
#include "data/text_file.h"

static const size_t MAX_BYTES = (size_t)2048 << 20;

/* The column's name; row names have none. */
static const char *name_of(const tk_records *records, const tk_layout *layout, size_t column)
{
    return layout->has_row_names && column == 0
               ? ""
               : tk_records_cell(records, layout->header, column - layout->has_row_names);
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
    if (column > 0 || (strcmp(name, "X") != 0 && strcmp(name, "index") != 0))
        return false;
    double value = 0;
    for (size_t row = 0; row < table->rows; row++)
        if (!tk_cell_number(tk_table_cell(table, row, 0), '.', &value) ||
            value != (double)(row + (*name == 'X')))
            return false;
    return true;
}

static tokui_status fill(tokui_table *table, tk_records *records, const tk_layout *layout,
                         size_t width, tokui_error *err)
{
    const tk_record *rows = records->items + layout->header + 1;
    table->columns = TK_NEW(&table->arena, tk_column, width);
    table->lines = TK_NEW(&table->arena, size_t, table->rows);
    for (size_t c = 0; c < width && !table->arena.failed; c++) {
        size_t *offsets = TK_NEW(&table->arena, size_t, table->rows);
        for (size_t row = 0; offsets && row < table->rows; row++)
            offsets[row] = records->offsets[rows[row].first_cell + c];
        table->columns[c] =
            (tk_column){.name = tk_arena_strdup(&table->arena, name_of(records, layout, c)),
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
    for (size_t c = 0; c < width; c++)
        table->columns[c].is_index = is_index(table, c);
    return TOKUI_OK;
}

static tokui_status parse(const char *text, const char *name, char separator, tk_records *records,
                          tokui_table **table, tokui_error *err)
{
    tk_layout layout;
    TK_TRY(tk_layout_of(text, separator, &layout, err));
    TK_TRY(tk_records_split(text, name, layout.separator, layout.header + TK_MAX_ROWS + 2, records,
                            err));
    if (records->count == 0)
        return tk_fail(err, TOKUI_EDATA, "%s is empty", name);
    if (!layout.has_header)
        return tk_fail(err, TOKUI_EDATA,
                       "%s, line %zu: numbers stand where the header should be; add a first line "
                       "that names the columns",
                       name, records->items[layout.header].line);
    const size_t rows = records->count - layout.header - 1;
    if (rows == 0)
        return tk_fail(err, TOKUI_EDATA, "%s has a header but no rows", name);
    if (rows > TK_MAX_ROWS)
        return tk_fail(err, TOKUI_EDATA, "%s has more than %d rows, the limit", name, TK_MAX_ROWS);
    const size_t width = filled_width(records, layout.header) + layout.has_row_names;
    TK_TRY(check_widths(records, &layout, width, name, err));
    TK_TRY(tokui_table_new(name, rows, table, err));
    return fill(*table, records, &layout, width, err);
}

tokui_status tokui_table_read(const char *path, const tokui_table_options *options,
                              tokui_table **table, tokui_error *err)
{
    tokui_table_options given;
    TK_TRY(tk_options_copy(&given, sizeof given, options, err));
    if (!path || !table)
        return tk_fail(err, TOKUI_EINVAL, "reading a table needs a path and a place to go");
    if (given.decimal && given.decimal != '.' && given.decimal != ',')
        return tk_fail(err, TOKUI_EINVAL, "the decimal mark must be '.' or ','");
    tk_text text = {0};
    tk_records records = {0};
    tokui_table *read = NULL;
    tokui_status status = tk_text_file_read(path, given.encoding, MAX_BYTES, &text, err);
    if (status == TOKUI_OK)
        status = parse(text.data, tk_file_name(path), given.separator, &records, &read, err);
    tk_records_free(&records);
    tk_text_free(&text);
    if (status != TOKUI_OK) {
        tokui_table_free(read);
        return status;
    }
    read->decimal = given.decimal;
    *table = read;
    return TOKUI_OK;
}
