#include "data/draws/fields.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "data/cell.h"

enum { MAX_NUMBER_LENGTH = 127, MAX_INDICES_LENGTH = 200 };

static bool is_padding(char c, char separator)
{
    return c == ' ' || (c == '\t' && separator != '\t');
}

static bool separates(char c, char separator)
{
    return c == separator || (separator == ' ' && c == '\t');
}

/* The quote that closes the cell opened at `at`, or NULL. Doubled quotes are text. */
static const char *closing_quote(const char *at, const char *end)
{
    for (at++; at < end; at++)
        if (*at == '"' && (++at == end || *at != '"'))
            return at - 1;
    return NULL;
}

bool tk_fields_next(tk_fields *cells, tk_field *cell)
{
    const char *at = cells->at, *end = cells->end;
    if (at > end)
        return false;
    while (at < end && is_padding(*at, cells->separator))
        at++;
    const char *start = at, *quote = at < end && *at == '"' ? closing_quote(at, end) : NULL;
    for (at = quote ? quote : at; at < end && !separates(*at, cells->separator); at++) {
        const size_t reach =
            end - at < MAX_INDICES_LENGTH ? (size_t)(end - at) : MAX_INDICES_LENGTH;
        const char *bracket = *at == '[' && at > start ? memchr(at, ']', reach) : NULL;
        at = bracket ? bracket : at;
    }
    cells->at = at + 1;
    if (quote && at > quote) {
        const char *last = at - 1;
        while (is_padding(*last, cells->separator))
            last--;
        start += last == quote;
        at = last == quote ? quote : at;
    }
    while (start < at && is_padding(*start, 0))
        start++;
    while (start < at && is_padding(at[-1], 0))
        at--;
    *cell = (tk_field){start, (size_t)(at - start)};
    return true;
}

size_t tk_fields_count(const tk_line *line, char separator)
{
    tk_fields cells = tk_fields_of(line, separator);
    size_t count = 0, seen = 0;
    for (tk_field cell; tk_fields_next(&cells, &cell);) {
        seen++;
        count = cell.length > 0 ? seen : count;
    }
    return count;
}

static bool copy_short(tk_field cell, char *text)
{
    if (cell.length > MAX_NUMBER_LENGTH || memchr(cell.start, '\0', cell.length))
        return false;
    memcpy(text, cell.start, cell.length);
    text[cell.length] = '\0';
    return true;
}

bool tk_field_value(tk_field cell, char decimal, double *value)
{
    const char *end = cell.start + cell.length;
    char text[MAX_NUMBER_LENGTH + 1];
    if ((decimal == '.' || !memchr(cell.start, '.', cell.length)) &&
        tk_parse_number(cell.start, end, value) == end)
        return true;
    return copy_short(cell, text) && tk_cell_number(text, decimal, value);
}

bool tk_field_is_blank_or_na(tk_field cell)
{
    char text[MAX_NUMBER_LENGTH + 1];
    return copy_short(cell, text) && tk_cell_is_missing(text);
}

bool tk_field_is_failed_formula(tk_field cell)
{
    char text[MAX_NUMBER_LENGTH + 1];
    return copy_short(cell, text) && tk_cell_is_failed_formula(text);
}

bool tk_field_is(tk_field cell, const char *word)
{
    return cell.length == strlen(word) && strncasecmp(cell.start, word, cell.length) == 0;
}

bool tk_field_is_count(tk_field cell, double *value)
{
    *value = 0;
    for (size_t i = 0; i < cell.length; i++) {
        if (!isdigit((unsigned char)cell.start[i]))
            return false;
        *value = 10 * *value + (cell.start[i] - '0');
    }
    return cell.length > 0;
}
