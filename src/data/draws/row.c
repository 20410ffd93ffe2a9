#include "data/draws/row.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "data/draws/values.h"

enum { MAX_MISSES = 8 };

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
    if (tk_field_is_failed_formula(cell))
        tk_error_set(err, TOKUI_EDATA, "'%.*s' is not a number, but a formula that failed",
                     (int)cell.length, cell.start);
    else if (tk_field_is_blank_or_na(cell))
        tk_error_set(err, TOKUI_EDATA, "the value is missing");
    else if (tk_field_value(cell, format->dialect.decimal == '.' ? ',' : '.', &value))
        tk_error_set(err, TOKUI_EDATA,
                     "'%s' is not a number with the decimal mark '%c' in use; see --decimal", shown,
                     format->dialect.decimal);
    else if (strchr(shown, '?'))
        tk_error_set(err, TOKUI_EDATA, "'%s' is not a number in plain ASCII", shown);
    else
        tk_error_set(err, TOKUI_EDATA, "'%s' is not a number%s", shown,
                     draw == 0 && !strpbrk(shown, "0123456789")
                         ? "; remove the columns that are not log-likelihoods, or name those that "
                           "are log_lik.1, log_lik.2, ..."
                         : "");
    if (target < 0)
        tk_error_prefix(err, "column %zu", column + 1);
    else if (format->labels)
        tk_error_prefix(err, "draw %zu, observation %d (%s)", draw + 1, target + 1,
                        format->labels[target]);
    else
        tk_error_prefix(err, "draw %zu, observation %d", draw + 1, target + 1);
    return TOKUI_EDATA;
}

/* Takes as many of `most` cells as are bare numbers. Returns how many that was. */
static size_t parse_bare(const tk_row_format *format, tk_fields *cells, size_t most, double *values)
{
    const tk_dialect dialect = format->dialect;
    size_t count = 0;
    for (size_t misses = 0; count < most && cells->at < cells->end; count++) {
        /* In a file of exponents, stop asking the kernel, which takes none. */
        if (misses < MAX_MISSES) {
            const size_t taken =
                format->kernels->parse(&cells->at, cells->end, dialect.separator, dialect.decimal,
                                       most - count, values + count);
            misses = taken > 0 ? 0 : misses + 1;
            count += taken;
        }
        const char *after = count < most && dialect.decimal == '.'
                                ? tk_parse_number(cells->at, cells->end, &values[count])
                                : NULL;
        if (!after || (after < cells->end && *after != dialect.separator) ||
            !tk_log_lik_is_usable(values[count]))
            break;
        cells->at = after + 1;
    }
    return count;
}

/* Passes what it quickly can of the run of like columns at `column`. Returns the next column. */
static size_t pass_run(const tk_row_format *format, tk_fields *cells, size_t column, double *values)
{
    const int32_t target = format->columns.targets[column];
    const size_t run = (size_t)format->columns.runs[column];
    if (target >= 0)
        return column + parse_bare(format, cells, run, values + target);
    if (target == TK_COLUMN_UNUSED && cells->separator != ' ')
        return column + format->kernels->pass_over(&cells->at, cells->end, cells->separator, run);
    return column;
}

/* Takes the next cell in whatever form it is. */
static tokui_status parse_cell(const tk_row_format *format, const tk_line *line, tk_fields *cells,
                               size_t column, size_t draw, double *value, tokui_error *err)
{
    const int32_t target = format->columns.targets[column];
    tk_field cell;
    if (!tk_fields_next(cells, &cell))
        return refuse_width(format, line, err);
    if (target == TK_COLUMN_UNUSED)
        return TOKUI_OK;
    if (!tk_field_value(cell, format->dialect.decimal, value) || (target < 0 && isnan(*value)))
        return tk_fields_count(line, cells->separator) < format->columns.width && cell.length > 0
                   ? refuse_width(format, line, err)
                   : refuse_cell(format, cell, column, draw, err);
    if (target < 0 || tk_log_lik_is_usable(*value) || (format->from_prior && *value == -INFINITY))
        return TOKUI_OK;
    return tk_refuse_log_lik(*value, draw, (size_t)target,
                             format->labels ? format->labels[target] : NULL, err);
}

tokui_status tk_row_parse(const tk_row_format *format, const tk_line *line, size_t draw,
                          double *values, double *chain, tokui_error *err)
{
    const tk_column_choice *columns = &format->columns;
    tk_fields cells = tk_fields_of(line, format->dialect.separator);
    for (size_t column = 0; column < columns->width;) {
        const size_t run_end = column + (size_t)columns->runs[column];
        column = pass_run(format, &cells, column, values);
        if (column == run_end)
            continue;
        const int32_t target = columns->targets[column];
        TK_TRY(parse_cell(format, line, &cells, column++, draw,
                          target < 0 ? chain : &values[target], err));
    }
    for (tk_field cell; tk_fields_next(&cells, &cell);)
        if (cell.length > 0)
            return refuse_width(format, line, err);
    return TOKUI_OK;
}
