/* The forms are written as for strptime, which Windows lacks and other systems read each in their
 * own way. Names of months and days are English, whole or in three letters, in any case. */
#include "data/dates.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

static const char *const FORMS[TK_DATE_FORMS] = {
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y",     "%d.%m.%Y",    "%d-%m-%Y",
    "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d-%b-%Y",     "%d-%b-%y",    "%b %d, %Y",
    "%b %d %Y", "%d%b%Y",   "%Y-%m",    "%b %Y",    "%a, %d %b %Y", "%Y年%m月%d日"};

static const char *const MONTHS[] = {"January",  "February", "March",  "April",     "May",
                                     "June",     "July",     "August", "September", "October",
                                     "November", "December", NULL};
static const char *const WEEKDAYS[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};

enum { SECONDS_A_DAY = 86400, FIRST_YEAR = 1000, LAST_YEAR = 2500 };
enum { FIRST_SHORT_YEAR = 1969 }; /* as in POSIX, 68 is 2068 and 69 is 1969 */

typedef struct date {
    int year, month, day, hour, minute, second;
} date;

/* Each reader gives the place after what it read, or NULL; and takes NULL for `at`. */

static const char *past_spaces(const char *at)
{
    while (at && isspace((unsigned char)*at))
        at++;
    return at;
}

static const char *read_number(const char *at, int max_digits, int least, int greatest, int *value)
{
    if (!(at = past_spaces(at)) || !isdigit((unsigned char)*at))
        return NULL;
    for (*value = 0; max_digits-- > 0 && isdigit((unsigned char)*at); at++)
        *value = 10 * *value + (*at - '0');
    return *value >= least && *value <= greatest ? at : NULL;
}

/* `number` counts from 1. */
static const char *read_name(const char *at, const char *const *names, int *number)
{
    for (*number = 1; at && *names; names++, ++*number)
        if (strncasecmp(at, *names, 3) == 0)
            return at + (strncasecmp(at, *names, strlen(*names)) == 0 ? strlen(*names) : 3);
    return NULL;
}

static const char *read_field(const char *at, char field, date *parts)
{
    int other = 0;
    switch (field) {
    case 'Y':
        return read_number(at, 4, FIRST_YEAR, LAST_YEAR, &parts->year);
    case 'm':
        return read_number(at, 2, 1, 12, &parts->month);
    case 'd':
        return read_number(at, 2, 1, 31, &parts->day);
    case 'H':
        return read_number(at, 2, 0, 23, &parts->hour);
    case 'M':
        return read_number(at, 2, 0, 59, &parts->minute);
    case 'S':
        return read_number(at, 2, 0, 60, &parts->second);
    case 'b':
        return read_name(at, MONTHS, &parts->month);
    case 'a':
        return read_name(at, WEEKDAYS, &other);
    default: /* y */
        at = read_number(at, 2, 0, 99, &other);
        parts->year = other + (1900 + other >= FIRST_SHORT_YEAR ? 1900 : 2000);
        return at;
    }
}

static const char *read_form(const char *at, const char *form, date *parts)
{
    for (; at && *form; form++)
        if (*form == '%')
            at = read_field(at, *++form, parts);
        else if (*form == ' ')
            at = past_spaces(at);
        else
            at = *at == *form ? at + 1 : NULL;
    return at;
}

/* Z, or +hh, +hhmm or +hh:mm; as seconds ahead of UTC. */
static const char *read_offset(const char *at, int *seconds)
{
    at = past_spaces(at);
    if (*at == 'Z')
        return at + 1;
    if ((*at != '+' && *at != '-') || strspn(at + 1, "0123456789") < 2)
        return NULL;
    const int sign = *at == '-' ? -1 : 1;
    int hours = 0, minutes = 0;
    at = read_number(at + 1, 2, 0, 99, &hours);
    if (at && strspn(at + (*at == ':'), "0123456789") == 2)
        at = read_number(at + (*at == ':'), 2, 0, 59, &minutes);
    *seconds = sign * 60 * (60 * hours + minutes);
    return at;
}

/* `rest` gets the seconds to add to the whole ones: their fraction, less the offset from UTC. */
static const char *read_time(const char *at, date *parts, double *rest)
{
    at = read_form(at, "%H:%M", parts);
    if (at && *at == ':')
        at = read_form(at, ":%S", parts);
    if (at && *at == '.' && isdigit((unsigned char)at[1]))
        at = tk_parse_number(at, at + 1 + strspn(at + 1, "0123456789"), rest);
    int offset = 0;
    if (at && *at)
        at = read_offset(at, &offset);
    *rest -= offset;
    return at;
}

/* The Gregorian calendar's days from a fixed origin. With years that start in March, the leap day
 * comes last and each five months have 153 days. A 13th month is the next January. */
static int day_number(int year, int month, int day)
{
    const int y = month < 3 ? year - 1 : year, m = month < 3 ? month + 9 : month - 3;
    return 365 * y + y / 4 - y / 100 + y / 400 + (153 * m + 2) / 5 + day;
}

bool tk_cell_date(const char *cell, size_t form, double *days)
{
    date d = {.day = 1};
    double rest = 0;
    const char *end = read_form(cell, FORMS[form], &d);
    if (end && (*end == ' ' || *end == 'T'))
        end = read_time(end + 1, &d, &rest);
    const int day = day_number(d.year, d.month, d.day);
    if (!end || *end || day >= day_number(d.year, d.month + 1, 1))
        return false;
    const double midnight = (double)(day - day_number(1970, 1, 1)) * SECONDS_A_DAY;
    *days = (midnight + (3600 * d.hour + 60 * d.minute + d.second) + rest) / SECONDS_A_DAY;
    return true;
}
