#include "data/draws/row.h"

#include <ctype.h>
#include <math.h>

#include "base/number.h"
#include "data/draws/values.h"

static tokui_status refuse_width(const tk_row_format *format, const tk_line *line, tokui_error *err)
{
    const size_t cells = tk_fields_count(line, format->dialect.separator);
    return tk_fail(err, TOKUI_EDATA, "there %s %zu value%s where %zu are expected%s",
                   cells == 1 ? "is" : "are", cells, cells == 1 ? "" : "s", format->columns.width,
                   line->unfinished && cells < format->columns.width ? "; the file is cut short"
                                                                     : "");
}

static tokui_status refuse_cell(const tk_row_format *format, tk_field cell, size_t column,
                                size_t draw, tokui_error *err)
{
    const int32_t target = format->columns.targets[column];
    char shown[48] = {0};
    double value = 0;
    for (size_t i = 0; i < cell.length && i + 1 < sizeof shown; i++)
        shown[i] = (char)(isprint((unsigned char)cell.start[i]) ? cell.start[i] : '?');
    if (tk_field_is_blank_or_na(cell))
        tk_error_set(err, TOKUI_EDATA, "the value is missing");
    else if (tk_field_value(cell, format->dialect.decimal == '.' ? ',' : '.', &value))
        tk_error_set(err, TOKUI_EDATA,
                     "'%s' is not a number with the decimal mark '%c' in use; see --decimal", shown,
                     format->dialect.decimal);
    else
        tk_error_set(err, TOKUI_EDATA, "'%s' is not a number", shown);
    if (target < 0)
        tk_error_prefix(err, "column %zu", column + 1);
    else if (format->labels)
        tk_error_prefix(err, "draw %zu, observation %d (%s)", draw + 1, target + 1,
                        format->labels[target]);
    else
        tk_error_prefix(err, "draw %zu, observation %d", draw + 1, target + 1);
    return TOKUI_EDATA;
}

/* Reads on from `column` for as long as the cells are bare numbers. Returns the next column. */
static size_t parse_plain_cells(const tk_columns *columns, size_t column, tk_fields *cells,
                                double *values)
{
    const char *at = cells->at, *end = cells->end, separator = cells->separator;
    for (; column < columns->width && columns->targets[column] >= 0 && at < end; column++) {
        double value;
        const char *after = tk_parse_number(at, end, &value);
        if (!after || (after < end && *after != separator) || !tk_log_lik_is_usable(value))
            break;
        values[columns->targets[column]] = value;
        at = after + 1;
    }
    cells->at = at;
    return column;
}

tokui_status tk_row_parse(const tk_row_format *format, const tk_line *line, size_t draw,
                          double *values, double *chain, tokui_error *err)
{
    const tk_columns *columns = &format->columns;
    tk_fields cells = tk_fields_of(line, format->dialect.separator);
    tk_field cell;
    for (size_t column = 0;; column++) {
        if (format->dialect.decimal == '.')
            column = parse_plain_cells(columns, column, &cells, values);
        if (column == columns->width)
            break;
        if (!tk_fields_next(&cells, &cell))
            return refuse_width(format, line, err);
        const int32_t target = columns->targets[column];
        if (target == TK_COLUMN_UNUSED)
            continue;
        double *value = target == TK_COLUMN_CHAIN ? chain : &values[target];
        if (!tk_field_value(cell, format->dialect.decimal, value) || (target < 0 && isnan(*value)))
            return tk_fields_count(line, cells.separator) < columns->width && cell.length > 0
                       ? refuse_width(format, line, err)
                       : refuse_cell(format, cell, column, draw, err);
        if (target >= 0 && !tk_log_lik_is_usable(*value) &&
            !(format->from_prior && *value == -INFINITY))
            return tk_refuse_log_lik(*value, draw, (size_t)target,
                                     format->labels ? format->labels[target] : NULL, err);
    }
    while (tk_fields_next(&cells, &cell))
        if (cell.length > 0)
            return refuse_width(format, line, err);
    return TOKUI_OK;
}
