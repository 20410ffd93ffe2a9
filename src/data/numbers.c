#include "data/numbers.h"

#include <math.h>
#include <string.h>

#include "data/cell.h"
#include "simd/isa.h"

/* How many cells of a column can be read with one decimal mark only, or with both differently. */
typedef struct evidence {
    size_t point, comma, either_with_comma, either;
} evidence;

static void weigh_column(const tokui_table *table, size_t column, evidence *seen)
{
    for (size_t row = 0; table->columns[column].offsets && row < table->rows; row++) {
        const char *cell = tk_table_cell(table, row, column);
        double value = 0;
        if (!strpbrk(cell, ".,"))
            continue;
        const bool point = tk_cell_number(cell, '.', &value);
        const bool comma = tk_cell_number(cell, ',', &value);
        seen->point += point && !comma;
        seen->comma += comma && !point;
        seen->either += point && comma;
        seen->either_with_comma += point && comma && strchr(cell, ',');
    }
}

char tk_column_decimal(const tokui_table *table, size_t column)
{
    if (table->decimal)
        return table->decimal;
    evidence seen = {0};
    weigh_column(table, column, &seen);
    const bool has_comma = seen.either_with_comma > 0;
    /* Where a column is in doubt the rest of the file speaks, unless nothing suggests commas. */
    if (seen.point + seen.comma == 0 && seen.either > 0 && (has_comma || table->separator != ','))
        for (size_t other = 0; other < table->width; other++)
            if (other != column)
                weigh_column(table, other, &seen);
    if (seen.point + seen.comma > 0)
        return seen.comma > seen.point ? ',' : '.';
    /* Semicolons come from where 1,200 is a decimal, and 1.200 may well be a thousand. */
    if (seen.either > 0 && table->separator == ';')
        return seen.either_with_comma > 0 ? ',' : 0;
    return has_comma ? 0 : '.';
}

bool tk_table_number(const tokui_table *table, size_t row, size_t column, char decimal,
                     double *value)
{
    const char *cell = tk_table_cell(table, row, column);
    if (cell)
        return tk_cell_number(cell, decimal, value);
    *value = table->columns[column].numbers[row];
    return isfinite(*value);
}

static bool could_be_number(const tokui_table *table, size_t row, size_t column)
{
    double value = 0;
    return tk_table_number(table, row, column, '.', &value) ||
           tk_table_number(table, row, column, ',', &value);
}

bool tk_table_is_numeric(const tokui_table *table, size_t column)
{
    size_t numbers = 0, others = 0;
    for (size_t row = 0; row < table->rows; row++) {
        if (could_be_number(table, row, column))
            numbers++;
        else
            others += !tk_table_is_missing(table, row, column);
    }
    return numbers > others;
}

static const char *way_to_drop(const tokui_table *table)
{
    return table->keeps_rows ? "" : ", or leave such rows out with --drop-missing";
}

tokui_status tk_table_refuse_missing(const tokui_table *table, size_t row, size_t column,
                                     tokui_error *err)
{
    const char *cell = tk_table_cell(table, row, column);
    if (cell && tk_cell_is_failed_formula(cell))
        tk_error_set(err, TOKUI_EDATA, "'%s' is a formula that failed; correct it%s", cell,
                     way_to_drop(table));
    else
        tk_error_set(err, TOKUI_EDATA, "the value is missing; fill it in%s", way_to_drop(table));
    tk_table_blame(table, row, column, err);
    return TOKUI_EDATA;
}

static tokui_status refuse_cell(const tokui_table *table, size_t row, size_t column, char decimal,
                                tokui_error *err)
{
    const char *cell = tk_table_cell(table, row, column);
    double value = 0;
    if (tk_table_is_missing(table, row, column))
        return tk_table_refuse_missing(table, row, column, err);
    if (!cell)
        tk_error_set(err, TOKUI_EDATA, "the value is infinite");
    else if (!decimal && could_be_number(table, row, column))
        tk_error_set(err, TOKUI_EDATA,
                     "the %s in '%s' could mark decimals or thousands; settle it with "
                     "--decimal , or --decimal .",
                     strchr(cell, ',') ? "comma" : "point", cell);
    else if (decimal && tk_cell_number(cell, decimal == '.' ? ',' : '.', &value))
        tk_error_set(err, TOKUI_EDATA, "'%s' is not a number with the decimal mark '%c' in use",
                     cell, decimal);
    else if (tk_table_is_numeric(table, column))
        tk_error_set(err, TOKUI_EDATA, "'%.60s' is not a finite number; correct it%s", cell,
                     way_to_drop(table));
    else
        tk_error_set(err, TOKUI_EDATA, "'%.60s' is not a finite number", cell);
    tk_table_blame(table, row, column, err);
    return TOKUI_EDATA;
}

tokui_status tk_frame_numbers(const tk_frame *frame, size_t column, tk_arena *arena,
                              double **values, tokui_error *err)
{
    const tokui_table *table = frame->table;
    const char decimal = tk_column_decimal(table, column);
    double *numbers = TK_NEW(arena, double, tk_padded(frame->n));
    if (!numbers)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++) {
        const size_t row = tk_frame_row(frame, i);
        const char *cell = tk_table_cell(table, row, column);
        const bool read = decimal ? tk_table_number(table, row, column, decimal, &numbers[i])
                                  : !strpbrk(cell, ".,") && tk_cell_number(cell, '.', &numbers[i]);
        if (!read && !(cell && tk_cell_truth(cell, &numbers[i])))
            return refuse_cell(table, row, column, decimal, err);
    }
    *values = numbers;
    return TOKUI_OK;
}

void tk_table_mark_unusable(const tokui_table *table, size_t column, bool *unusable)
{
    const bool numeric = tk_table_is_numeric(table, column);
    for (size_t row = 0; row < table->rows; row++)
        if (numeric ? !could_be_number(table, row, column)
                    : tk_table_is_missing(table, row, column))
            unusable[row] = true;
}
