#include "data/notation.h"

#include <string.h>

#include "data/cell.h"
#include "data/dates.h"

/* A notation is not looked for further once it has failed on so many more cells than it has read.
 */
enum { PATIENCE = 50 };

/* How many cells a date's form reads, or with TK_DATE_FORMS how many are amounts; 0 unless that is
 * most of those that are not missing. Bare numbers are counted apart, as a 0 may have no unit. */
static size_t count_read(const tokui_table *table, size_t column, size_t form)
{
    size_t read = 0, bare = 0, failed = 0;
    for (size_t row = 0; row < table->rows && bare + failed < read + PATIENCE; row++) {
        const char *cell = tk_table_cell(table, row, column);
        tk_amount amount;
        double value = 0;
        if (tk_cell_is_missing(cell))
            continue;
        if (tk_cell_number(cell, '.', &value))
            bare++;
        else if (form < TK_DATE_FORMS ? tk_cell_date(cell, form, &value)
                                      : tk_cell_amount(cell, &amount))
            read++;
        else
            failed++;
    }
    return read > failed && read > bare ? read : 0;
}

static size_t first_difference(const tokui_table *table, size_t column, size_t form, size_t other)
{
    for (size_t row = 0; row < table->rows; row++) {
        double days = 0, otherwise = 0;
        const char *cell = tk_table_cell(table, row, column);
        if (tk_cell_date(cell, form, &days) && tk_cell_date(cell, other, &otherwise) &&
            days != otherwise)
            return row;
    }
    return SIZE_MAX;
}

tk_notation tk_notation_of(const tokui_table *table, size_t column)
{
    tk_notation found = {TK_BARE, .ambiguous_row = SIZE_MAX};
    if (!table->columns[column].offsets || table->columns[column].levels)
        return found;
    size_t most = 0;
    for (size_t form = 0; form < TK_DATE_FORMS; form++) {
        const size_t read = count_read(table, column, form);
        if (read > most)
            found = (tk_notation){TK_DATES, form, .ambiguous_row = SIZE_MAX};
        else if (read == most && read > 0 && found.ambiguous_row == SIZE_MAX)
            found.ambiguous_row = first_difference(table, column, found.date_form, form);
        most = read > most ? read : most;
    }
    if (most > 0 || count_read(table, column, TK_DATE_FORMS) == 0)
        return found;
    tk_amount amount;
    for (size_t row = 0; !tk_cell_amount(tk_table_cell(table, row, column), &amount);)
        row++;
    found.kind = TK_AMOUNTS;
    memcpy(found.unit, amount.unit, sizeof found.unit);
    return found;
}
