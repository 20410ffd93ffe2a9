#include "data/cell.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

bool tk_cell_is_one_of(const char *cell, const char *const *words)
{
    while (*words && strcasecmp(cell, *words) != 0)
        words++;
    return *words != NULL;
}

/* The bytes that a letter of an error's name takes at `at`, or 0 if there is none. */
static size_t capital_length(const char *at)
{
    /* Ranges of code points: Spanish's opening marks, then Latin, Greek and Cyrillic capitals. */
    static const unsigned RANGES[][2] = {
        {0xA1, 0xA1}, {0xBF, 0xDE}, {0x100, 0x17F}, {0x386, 0x3A9}, {0x400, 0x42F}};
    const unsigned first = (unsigned char)at[0];
    if (first >= 'A' && first <= 'Z')
        return 1;
    if ((first & 0xE0) != 0xC0 || ((unsigned char)at[1] & 0xC0) != 0x80)
        return 0;
    const unsigned code = (first & 0x1F) << 6 | ((unsigned char)at[1] & 0x3F);
    for (size_t i = 0; i < sizeof RANGES / sizeof *RANGES; i++)
        if (code >= RANGES[i][0] && code <= RANGES[i][1])
            return 2;
    return 0;
}

/* Spreadsheets translate the names but keep their form: #, a word in capitals, and ! or ?. The
 * English ones are known in any case. */
bool tk_cell_is_failed_formula(const char *cell)
{
    static const char *const ENGLISH[] = {"#DIV/0!", "#VALUE!", "#REF!",   "#NUM!",   "#NAME?",
                                          "#NULL!",  "#CALC!",  "#SPILL!", "#ERROR!", NULL};
    if (cell[0] != '#')
        return false;
    const char *name = cell + 1, *at = name;
    while (capital_length(at) > 0)
        at += capital_length(at) + strspn(at + capital_length(at), "/0");
    const bool has_form = at > name && (*at == '!' || *at == '?') && at[1] == '\0';
    return has_form || tk_cell_is_one_of(cell, ENGLISH);
}

bool tk_cell_is_spreadsheet_error(const char *cell)
{
    static const char *const NOT_AVAILABLE[] = {"#N/A",           "#NV", "#N/D", "#N/B", "#I/T",
                                                "#\u041D/\u0414", NULL};
    return cell[0] == '#' &&
           (tk_cell_is_one_of(cell, NOT_AVAILABLE) || tk_cell_is_failed_formula(cell));
}

bool tk_cell_is_missing(const char *cell)
{
    static const char *const SPELLINGS[] = {"",  "NA", "N/A", "<NA>", "NaN",     "-NaN", "null",
                                            ".", "-",  "?",   "\\N",  "missing", NULL};
    /* "none" is too often a real value; Python's spelling alone counts. */
    return !isdigit((unsigned char)cell[0]) &&
           (tk_cell_is_one_of(cell, SPELLINGS) || strcmp(cell, "None") == 0 ||
            tk_cell_is_spreadsheet_error(cell));
}

bool tk_cell_truth(const char *cell, double *value)
{
    static const char *const YES[] = {"true", "yes", NULL}, *const NO[] = {"false", "no", NULL};
    const bool yes = tk_cell_is_one_of(cell, YES);
    *value = yes;
    return yes || tk_cell_is_one_of(cell, NO);
}

/* The length of the thousands separator at `at`, or 0. */
static size_t group_mark(const char *at, char decimal)
{
    static const char *const MARKS[] = {",", ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < sizeof MARKS / sizeof *MARKS && *at != decimal; i++)
        if (strncmp(at, MARKS[i], strlen(MARKS[i])) == 0)
            return strlen(MARKS[i]);
    return 0;
}

static bool parse_whole(const char *text, size_t length, double *value)
{
    return tk_parse_number(text, text + length, value) == text + length && isfinite(*value);
}

bool tk_cell_number(const char *cell, char decimal, double *value)
{
    static const char DIGITS[] = "0123456789", MINUS_SIGN[] = "\u2212";
    char plain[128];
    size_t length = 0;
    if (decimal == '.' && parse_whole(cell, strlen(cell), value))
        return true;
    if (strlen(cell) >= sizeof plain)
        return false;

    if (strncmp(cell, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        plain[length++] = '-';
        cell += strlen(MINUS_SIGN);
    } else if (*cell == '-' || *cell == '+') {
        plain[length++] = *cell++;
    }
    size_t digits = strspn(cell, DIGITS);
    const bool may_group = digits >= 1 && digits <= 3 && *cell != '0';
    for (;;) {
        memcpy(plain + length, cell, digits);
        length += digits;
        cell += digits;
        const size_t mark = may_group ? group_mark(cell, decimal) : 0;
        if (mark == 0 || strspn(cell + mark, DIGITS) != 3)
            break;
        cell += mark;
        digits = 3;
    }
    for (; *cell; cell++) {
        if (*cell == '.' && decimal != '.')
            return false;
        plain[length++] = (char)(*cell == decimal ? '.' : *cell);
    }
    return parse_whole(plain, length, value);
}

tokui_status tk_check_decimal(char decimal, tokui_error *err)
{
    if (decimal && decimal != '.' && decimal != ',')
        return tk_fail(err, TOKUI_EINVAL, "the decimal mark must be '.' or ','");
    return TOKUI_OK;
}
