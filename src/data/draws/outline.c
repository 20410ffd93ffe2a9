/* Draws are numbers, mostly negative, so the first line of numbers tells the separator and ends the
 * header, and one decimal mark serves the file. A line may hold millions of cells, and is looked at
 * in place. Neither holds for a table, whose layout data/layout.c finds by scoring whole records.
 * Both ask data/cell.h what a cell means. */
#include "data/draws/outline.h"

#include <ctype.h>
#include <string.h>

/* Of a long line, the first cells tell enough. */
enum { CELLS_LOOKED_AT = 256 };

/* The first lines that hold anything but comments and separators. */
typedef struct sample {
    const tk_line *rows[TK_OUTLINE_ROWS];
    size_t count;
    size_t first_data; /* `count` if none is numbers */
} sample;

static bool has_content(const tk_line *line)
{
    for (const char *at = line->start; at < line->end; at++)
        if (*at == '\0' || !strchr(",;\t |\"", *at))
            return !tk_line_is_comment(line);
    return false;
}

static bool is_data(const tk_line *line, char separator)
{
    tk_fields cells = tk_fields_of(line, separator);
    size_t numbers = 0, others = 0;
    tk_field cell;
    for (size_t c = 0; c < CELLS_LOOKED_AT && tk_fields_next(&cells, &cell); c++) {
        double value = 0;
        const bool is_number =
            tk_field_value(cell, '.', &value) || tk_field_value(cell, ',', &value);
        if (is_number && value < 0 && (separator != ' ' || c == 0))
            return true; /* no column is named so, and a damaged draw must not pass for a header */
        if (is_number || (cell.length > 0 && tk_field_is_blank_or_na(cell)))
            numbers++;
        else /* The first cell may name its row, but a title has blanks between words. */
            others += cell.length > 0 && (c > 0 || separator == ' ');
    }
    return numbers > others;
}

/* Whether the mark only stands in the name of a row of comma-separated decimals: c1|d0,-1.1,-2.8 */
static bool is_in_row_name(const tk_line *line, char mark)
{
    const char *comma = memchr(line->start, ',', (size_t)(line->end - line->start));
    if (!comma)
        return false;
    const size_t rest = (size_t)(line->end - comma);
    return !memchr(comma, mark, rest) && memchr(comma, '.', rest) && !is_data(line, mark) &&
           is_data(line, ',');
}

/* A comma comes late in the list because it may be the decimal mark. */
static char separator_of(const tk_line *line, const tk_draws_request *request)
{
    if (request->separator)
        return request->separator;
    for (const char *mark = ";|\t,"; *mark; mark++) {
        tk_fields cells = tk_fields_of(line, *mark);
        tk_field cell;
        if (!tk_fields_next(&cells, &cell) || cells.at > cells.end || is_in_row_name(line, *mark))
            continue;
        const bool pads_commas = *mark == '\t' && cell.length && cell.start[cell.length - 1] == ',';
        if (!pads_commas && (*mark != ',' || request->decimal != ',' || line->start[0] == '"'))
            return *mark;
    }
    return ' ';
}

static sample take_sample(const tk_lines *lines, const tk_draws_request *request)
{
    sample s = {0};
    for (size_t i = 0; i < lines->count && s.count < TK_OUTLINE_ROWS; i++)
        if (has_content(&lines->batch[i]))
            s.rows[s.count++] = &lines->batch[i];
    while (s.first_data < s.count &&
           !is_data(s.rows[s.first_data], separator_of(s.rows[s.first_data], request)))
        s.first_data++;
    return s;
}

/* Whether every cell, after an empty corner, is a whole number above the one before. */
static bool counts_upwards(const tk_line *line, char separator)
{
    tk_fields cells = tk_fields_of(line, separator);
    double last = -1, value = 0;
    for (tk_field cell; tk_fields_next(&cells, &cell);) {
        if (cell.length == 0)
            continue;
        if (!tk_field_is_count(cell, &value) || value <= last)
            return false;
        last = value;
    }
    return true;
}

static bool first_column_counts(const sample *s, char separator)
{
    double first = 0, value = 0;
    for (size_t r = s->first_data; r < s->count; r++) {
        tk_fields cells = tk_fields_of(s->rows[r], separator);
        tk_field cell;
        if (!tk_fields_next(&cells, &cell) || !tk_field_is_count(cell, &value))
            return false;
        first = r == s->first_data ? value : first;
        if (value != first + (double)(r - s->first_data))
            return false;
    }
    return s->count - s->first_data >= 3;
}

typedef struct marks {
    size_t only_point, only_comma, any_comma;
    size_t unlike_decimals; /* cells that could not be half of a number cut at its comma */
} marks;

static marks count_marks(const sample *s, char separator)
{
    marks seen = {0};
    for (size_t r = s->first_data; r < s->count; r++) {
        tk_fields cells = tk_fields_of(s->rows[r], separator);
        tk_field cell;
        for (size_t c = 0; c < CELLS_LOOKED_AT && tk_fields_next(&cells, &cell); c++) {
            double value = 0;
            const bool point = tk_field_value(cell, '.', &value);
            const bool comma = tk_field_value(cell, ',', &value);
            seen.only_point += point && !comma;
            seen.only_comma += comma && !point;
            seen.any_comma += comma && memchr(cell.start, ',', cell.length);
            seen.unlike_decimals +=
                memchr(cell.start, '.', cell.length) ||
                (c % 2 == 1 && cell.length > 0 && !isdigit((unsigned char)cell.start[0]));
        }
    }
    return seen;
}

static tokui_status find_decimal(const sample *s, const tk_draws_request *request,
                                 tk_outline *outline, tokui_error *err)
{
    tk_dialect *dialect = &outline->dialect;
    const marks seen = count_marks(s, dialect->separator);
    const bool comma = seen.only_comma > seen.only_point || (!seen.only_point && seen.any_comma);
    dialect->decimal = (char)(request->decimal ? request->decimal : comma ? ',' : '.');
    if (dialect->separator == ',' && !request->separator && !request->decimal && !comma &&
        seen.unlike_decimals == 0 && !outline->header &&
        tk_fields_count(s->rows[s->first_data], ',') % 2 == 0)
        return tk_fail(err, TOKUI_EDATA,
                       "line %zu: the commas could be decimal marks or separators; settle it with "
                       "--decimal , or --decimal .",
                       s->rows[s->first_data]->number);
    return TOKUI_OK;
}

/* The header is the first line that is as wide as the rows; narrower ones above it are titles.
 * Where none fits, the widest stands as the header, and the rows are refused against it. */
static void find_header(const sample *s, tk_outline *outline)
{
    const char separator = outline->dialect.separator;
    size_t widest = 0, width = 0;
    for (size_t r = s->first_data; r < s->count && r < s->first_data + 3; r++) {
        const size_t cells = tk_fields_count(s->rows[r], separator);
        width = cells > width ? cells : width;
    }
    const tk_line *first = s->first_data < s->count ? s->rows[s->first_data] : NULL;
    const bool has_row_names = outline->first_counts_rows || (first && first->start[0] == '"');
    outline->width = first ? tk_fields_count(first, separator) : 0;
    for (size_t r = 0; r < s->first_data && (!outline->header || widest != width); r++) {
        const size_t cells = tk_fields_count(s->rows[r], separator);
        const bool is_short = cells + 1 == width && has_row_names;
        if (cells + is_short == width || (cells > 1 && cells > widest && separator != ' ')) {
            outline->header = s->rows[r];
            outline->header_is_short = is_short;
            outline->width = widest = cells + is_short;
        }
    }
}

/* Whether the first line of numbers only numbers the columns, with no header of names above it. */
static bool starts_with_column_numbers(const sample *s, char separator)
{
    const tk_line *const *row = s->rows + s->first_data;
    if (s->first_data + 1 >= s->count || !counts_upwards(row[0], separator) ||
        counts_upwards(row[1], separator))
        return false;
    return s->first_data == 0 ||
           tk_fields_count(row[-1], separator) < tk_fields_count(row[0], separator);
}

static bool is_binary(const sample *s)
{
    for (size_t r = 0; r < s->count && r <= s->first_data; r++)
        if (memchr(s->rows[r]->start, '\0', (size_t)(s->rows[r]->end - s->rows[r]->start)))
            return true;
    return false;
}

tokui_status tk_outline_of(const tk_lines *lines, const tk_draws_request *request,
                           tk_outline *outline, tokui_error *err)
{
    sample s = take_sample(lines, request);
    if (s.count == 0)
        return tk_fail(err, TOKUI_EDATA, "there are no draws: it is empty, or only comments");
    if (is_binary(&s))
        return tk_fail(err, TOKUI_EDATA,
                       "this is not CSV in UTF-8, .npy or NetCDF-4; if it is text, name its "
                       "encoding with --encoding");
    const size_t typical = s.first_data < s.count ? s.first_data : s.count - 1;
    const char separator = separator_of(s.rows[typical], request);
    *outline = (tk_outline){.dialect.separator = separator};
    if (starts_with_column_numbers(&s, separator)) {
        outline->header_is_numbers = true;
        outline->dialect.separator = separator_of(s.rows[++s.first_data], request);
    }
    outline->first_counts_rows = first_column_counts(&s, outline->dialect.separator);
    find_header(&s, outline);
    if (outline->header_is_numbers) {
        outline->header = s.rows[s.first_data - 1];
        outline->width =
            tk_fields_count(outline->header, outline->dialect.separator) + outline->header_is_short;
    }
    if (!outline->header && s.first_data == s.count)
        return tk_fail(err, TOKUI_EDATA, "there are no rows of numbers up to line %zu",
                       s.rows[s.count - 1]->number);
    outline->body =
        (size_t)((outline->header ? outline->header + 1 : s.rows[s.first_data]) - lines->batch);
    return find_decimal(&s, request, outline, err);
}
