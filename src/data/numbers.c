#include "data/numbers.h"

#include <math.h>
#include <string.h>

#include "data/cell.h"
#include "data/dates.h"
#include "data/notation.h"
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
        tk_amount amount;
        bool point = tk_cell_number(cell, '.', &value);
        if (!point && tk_cell_amount(cell, &amount)) {
            cell = amount.number;
            point = tk_cell_number(cell, '.', &value);
        }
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

bool tk_table_may_be_level(const tokui_table *table, size_t row, size_t column)
{
    const char *cell = tk_table_cell(table, row, column);
    return cell && *cell && !table->missing && table->lines && !table->keeps_rows &&
           !tk_cell_is_failed_formula(cell) && tk_table_holds_labels(table, column);
}

bool tk_table_holds_labels(const tokui_table *table, size_t column)
{
    const tk_column *own = &table->columns[column];
    if (own->levels)
        return true;
    if (!own->offsets || (!own->is_typed && (tk_notation_of(table, column).kind != TK_BARE ||
                                             tk_table_is_numeric(table, column))))
        return false;
    double value = 0;
    for (size_t row = 0; row < table->rows; row++)
        if (!tk_cell_truth(tk_table_cell(table, row, column), &value) &&
            !tk_table_is_missing(table, row, column))
            return true;
    return false;
}

bool tk_table_holds_words(const tokui_table *table, size_t column)
{
    double value = 0;
    for (size_t row = 0; table->columns[column].offsets && row < table->rows; row++)
        if (tk_cell_truth(tk_table_cell(table, row, column), &value))
            return !tk_table_is_numeric(table, column);
    return tk_table_holds_labels(table, column);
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
    else if (cell && tk_table_may_be_level(table, row, column))
        tk_error_set(err, TOKUI_EDATA,
                     "'%s' marks a missing value; fill it in%s. If it is a real level, say what "
                     "marks missing values with --missing, or give --missing none",
                     cell, way_to_drop(table));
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

static bool read_bare(const char *text, char decimal, double *value)
{
    return decimal ? tk_cell_number(text, decimal, value)
                   : !strpbrk(text, ".,") && tk_cell_number(text, '.', value);
}

static tokui_status read_date(const tokui_table *table, size_t row, size_t column,
                              const tk_notation *notation, double *days, tokui_error *err)
{
    if (notation->ambiguous_row != SIZE_MAX)
        row = notation->ambiguous_row;
    const char *cell = tk_table_cell(table, row, column);
    if (notation->ambiguous_row != SIZE_MAX)
        tk_error_set(err, TOKUI_EDATA,
                     "the date '%.60s' could have its day or its month first; write the dates as "
                     "2024-12-31",
                     cell);
    else if (tk_cell_date(cell, notation->date_form, days))
        return TOKUI_OK;
    else
        tk_error_set(err, TOKUI_EDATA, "'%.60s' is not a date like the others; correct it%s", cell,
                     way_to_drop(table));
    tk_table_blame(table, row, column, err);
    return TOKUI_EDATA;
}

static tokui_status read_amount(const tokui_table *table, size_t row, size_t column,
                                const tk_notation *notation, char decimal, double *value,
                                tokui_error *err)
{
    const char *cell = tk_table_cell(table, row, column);
    tk_amount amount;
    const bool has_unit = tk_cell_amount(cell, &amount);
    if (has_unit && !tk_same_unit(amount.unit, notation->unit))
        tk_error_set(err, TOKUI_EDATA,
                     "'%.60s' has the unit '%s', where earlier cells have '%s'; give all in one "
                     "unit, or if they are labels start each with a letter",
                     cell, amount.unit, notation->unit);
    else if (read_bare(has_unit ? amount.number : cell, decimal, value))
        return TOKUI_OK;
    else if (has_unit)
        tk_error_set(err, TOKUI_EDATA,
                     "the decimal mark of '%.60s' is in doubt; settle it with --decimal , or "
                     "--decimal .",
                     cell);
    else
        tk_error_set(err, TOKUI_EDATA, "'%.60s' is not a number with the unit '%s'; correct it%s",
                     cell, notation->unit, way_to_drop(table));
    tk_table_blame(table, row, column, err);
    return TOKUI_EDATA;
}

tokui_status tk_frame_numbers(const tk_frame *frame, size_t column, tk_arena *arena,
                              double **values, tokui_error *err)
{
    const tokui_table *table = frame->table;
    const char decimal = tk_column_decimal(table, column);
    const tk_notation notation = tk_notation_of(table, column);
    double *numbers = TK_NEW(arena, double, tk_padded(frame->n));
    if (!numbers)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++) {
        const size_t row = tk_frame_row(frame, i);
        const char *cell = tk_table_cell(table, row, column);
        double *value = &numbers[i];
        if (notation.kind == TK_DATES && !tk_table_is_missing(table, row, column))
            TK_TRY(read_date(table, row, column, &notation, value, err));
        else if (notation.kind == TK_AMOUNTS && !tk_table_is_missing(table, row, column))
            TK_TRY(read_amount(table, row, column, &notation, decimal, value, err));
        else if (tk_table_is_declared_missing(table, cell) ||
                 (cell ? !read_bare(cell, decimal, value) && !tk_cell_truth(cell, value)
                       : !tk_table_number(table, row, column, decimal, value)))
            return refuse_cell(table, row, column, decimal, err);
    }
    *values = numbers;
    return TOKUI_OK;
}

static bool is_usable(const tokui_table *table, size_t row, size_t column,
                      const tk_notation *notation)
{
    const char *cell = tk_table_cell(table, row, column);
    tk_amount amount;
    double days = 0;
    return notation->kind == TK_DATES
               ? tk_cell_date(cell, notation->date_form, &days)
               : could_be_number(table, row, column) ||
                     (notation->kind == TK_AMOUNTS && tk_cell_amount(cell, &amount));
}

void tk_table_mark_unusable(const tokui_table *table, size_t column, bool *unusable)
{
    const tk_notation notation = tk_notation_of(table, column);
    const tk_column *own = &table->columns[column];
    const bool numeric = !own->levels && !own->is_typed &&
                         (notation.kind != TK_BARE || tk_table_is_numeric(table, column));
    for (size_t row = 0; row < table->rows; row++)
        unusable[row] |= tk_table_is_missing(table, row, column) ||
                         (numeric && !is_usable(table, row, column, &notation));
}
