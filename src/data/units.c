#include "data/units.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "data/cell.h"

static const char *const CURRENCIES[] = {"$",   "US$", "R$",  "A$",  "C$",  "€",   "£",   "¥",
                                         "￥",  "₹",   "₩",   "₽", "USD", "EUR", "GBP", "JPY",
                                         "CHF", "CNY", "INR", "CAD", "AUD", NULL};

/* What may follow a number directly and yet make it a label. */
static const char *const ORDINALS[] = {"st", "nd", "rd", "th", NULL};

/* Single letters that are units even with no space before them. */
static const char LETTER_UNITS[] = "ghklmsxyKLMVW";

static const char *skip_spaces(const char *at)
{
    for (;;)
        if (*at == ' ')
            at++;
        else if (strncmp(at, "\u00A0", 2) == 0)
            at += 2;
        else if (strncmp(at, "\u202F", 3) == 0)
            at += 3;
        else
            return at;
}

static size_t currency_length(const char *at)
{
    for (const char *const *sign = CURRENCIES; *sign; sign++)
        if (strncmp(at, *sign, strlen(*sign)) == 0)
            return strlen(*sign);
    return 0;
}

/* The end of the longest number that starts at `at`, under either decimal mark; or `at`. */
static const char *number_end(const char *at)
{
    char text[TK_AMOUNT_BYTES];
    double value = 0;
    size_t length = strspn(at, "0123456789.,'+-eE \u00A0\u202F\u2212");
    for (length = length < sizeof text - 1 ? length : 0; length > 0; length--) {
        snprintf(text, sizeof text, "%.*s", (int)length, at);
        if (isdigit((unsigned char)text[length - 1]) &&
            (tk_cell_number(text, '.', &value) || tk_cell_number(text, ',', &value)))
            break;
    }
    return at + length;
}

static bool is_unit(const char *text, bool is_apart)
{
    const unsigned char first = (unsigned char)*text;
    const size_t before_digits = strcspn(text, "0123456789");
    const char *digits = text + before_digits;
    if (strlen(text) >= TK_UNIT_BYTES || !(isalpha(first) || first > 127 || strchr("%$", first)))
        return false;
    /* Only a power may follow, as in m2 or s-1; not another number, as in "5 to 9". */
    if (*digits && (digits[1] || !strchr("123", *digits) || digits[-1] == ' ' || !isalpha(first)))
        return false;
    return is_apart || !isalpha(first) ||
           (before_digits == 1 ? strchr(LETTER_UNITS, first) != NULL
                               : !tk_cell_is_one_of(text, ORDINALS));
}

bool tk_cell_amount(const char *cell, tk_amount *amount)
{
    const bool is_signed = *cell == '-' && currency_length(cell + 1) > 0;
    const char *sign = cell + is_signed;
    const size_t prefix = currency_length(sign);
    const char *start = skip_spaces(sign + prefix), *end = number_end(start);
    const char *suffix = skip_spaces(end);
    if (end == start || (*suffix ? !is_unit(suffix, suffix > end) : prefix == 0))
        return false;
    snprintf(amount->number, sizeof amount->number, "%s%.*s", is_signed ? "-" : "",
             (int)(end - start), start);
    snprintf(amount->unit, sizeof amount->unit, "%.*s%s", (int)prefix, sign, suffix);
    return true;
}

static size_t singular_length(const char *unit)
{
    enum { MIN_PLURAL_LENGTH = 3 }; /* "ms" is no plural of "m" */
    const size_t length = strlen(unit);
    return length - (length >= MIN_PLURAL_LENGTH && unit[length - 1] == 's');
}

bool tk_same_unit(const char *a, const char *b)
{
    return singular_length(a) == singular_length(b) && strncasecmp(a, b, singular_length(a)) == 0;
}
