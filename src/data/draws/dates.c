#include "data/draws/dates.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MICROSECOND 1000LL
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum { MONTHS = 12, EVEN_MONTH_DAYS = 30, MAX_DAY = 1000000000, MAX_NUMBER_LENGTH = 6 };

typedef enum leap_rule { GREGORIAN, JULIAN, REFORMED, NEVER, ALWAYS, EVEN_MONTHS } leap_rule;

typedef struct tk_calendar {
    const char *name;
    leap_rule rule;
} calendar_kind;

static const calendar_kind CALENDARS[] = {
    {"standard", REFORMED}, {"gregorian", REFORMED}, {"proleptic_gregorian", GREGORIAN},
    {"julian", JULIAN},     {"noleap", NEVER},       {"365_day", NEVER},
    {"all_leap", ALWAYS},   {"366_day", ALWAYS},     {"360_day", EVEN_MONTHS}};

static const struct {
    const char *name;
    long long length;
} UNITS[] = {{"day", DAY},
             {"hour", HOUR},
             {"minute", MINUTE},
             {"second", SECOND},
             {"nanosecond", 1},
             {"millisecond", MILLISECOND},
             {"microsecond", MICROSECOND}};

typedef struct date {
    long long year, month, day;
} date;

/* The first Gregorian day of the standard calendar. */
static const date REFORM = {1582, 10, 15};

static long long floor_quotient(long long a, long long b)
{
    return a / b - (a % b < 0);
}

static long long floor_remainder(long long a, long long b)
{
    return a % b < 0 ? a % b + b : a % b;
}

/* Up to and including `year`. The Julian count is set so that both agree in the third century. */
static long long leap_days(leap_rule rule, long long year)
{
    if (rule == NEVER || rule == ALWAYS)
        return rule == ALWAYS ? year : 0;
    return floor_quotient(year, 4) -
           (rule == JULIAN ? 2 : floor_quotient(year, 100) - floor_quotient(year, 400));
}

static long long day_number(leap_rule rule, date d)
{
    static const int BEFORE[MONTHS] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    if (rule == EVEN_MONTHS)
        return (d.year * MONTHS + d.month - 1) * EVEN_MONTH_DAYS + d.day;
    return 365 * d.year + leap_days(rule, d.year - (d.month <= 2)) + BEFORE[d.month - 1] + d.day;
}

static leap_rule rule_at(leap_rule rule, long long day)
{
    return rule != REFORMED ? rule : day < day_number(GREGORIAN, REFORM) ? JULIAN : GREGORIAN;
}

static date date_of(leap_rule rule, long long day)
{
    enum { CYCLE_YEARS = 400 };
    const long long cycle =
        day_number(rule, (date){CYCLE_YEARS, 1, 1}) - day_number(rule, (date){0, 1, 1});
    date d = {floor_quotient(day * CYCLE_YEARS, cycle) + 1, 1, 1};
    while (day_number(rule, d) > day)
        d.year--;
    for (d.month = MONTHS; day_number(rule, d) > day;)
        d.month--;
    d.day += day - day_number(rule, d);
    return d;
}

/* Reads up to `most` whole numbers with `mark` between them, and returns how many. */
static size_t read_numbers(const char **at, char mark, size_t most, long long *numbers)
{
    size_t count = 0;
    for (const char *next = *at; count < most; next = *at + 1) {
        const size_t digits = strspn(next, "0123456789");
        if (digits == 0 || digits > MAX_NUMBER_LENGTH)
            break;
        numbers[count++] = strtoll(next, NULL, 10);
        *at = next + digits;
        if (**at != mark)
            break;
    }
    return count;
}

/* "12:30:05.25 +09:00" or any start of it, as nanoseconds after midnight in UTC. */
static bool read_time(const char *at, long long *nanosecond)
{
    long long time[3] = {0}, zone[2] = {0};
    read_numbers(&at, ':', 3, time);
    *nanosecond = time[0] * HOUR + time[1] * MINUTE + time[2] * SECOND;
    at += *at == '.';
    for (long long place = SECOND / 10; isdigit((unsigned char)*at); place /= 10)
        *nanosecond += (*at++ - '0') * place;
    at += strspn(at, " ");
    if (*at != '+' && *at != '-')
        return !*at || strcmp(at, "Z") == 0 || strcmp(at, "UTC") == 0;
    const long long sign = *at++ == '+' ? 1 : -1;
    const bool is_run_together = strspn(at, "0123456789") > 2;
    read_numbers(&at, ':', 2, zone);
    *nanosecond -= sign * (is_run_together ? zone[0] / 100 * HOUR + zone[0] % 100 * MINUTE
                                           : zone[0] * HOUR + zone[1] * MINUTE);
    return !*at;
}

static bool read_origin(const char *at, tk_time_scale *scale)
{
    long long parts[3] = {0, 1, 1};
    const bool is_early = *at == '-';
    at += is_early;
    if (read_numbers(&at, '-', 3, parts) == 0 || parts[1] < 1 || parts[1] > MONTHS)
        return false;
    const date origin = {is_early ? -parts[0] : parts[0], parts[1], parts[2]};
    scale->day = day_number(rule_at(scale->dates->rule, day_number(GREGORIAN, origin)), origin);
    return read_time(at + strspn(at, " T"), &scale->nanosecond);
}

bool tk_time_scale_of(const char *units, const char *calendar, tk_time_scale *scale)
{
    static const char SINCE[] = "since ";
    *scale = (tk_time_scale){0};
    const size_t word = strcspn(units, " ");
    const size_t singular = word - (word > 0 && tolower((unsigned char)units[word - 1]) == 's');
    for (size_t u = 0; u < sizeof UNITS / sizeof *UNITS; u++)
        if (strlen(UNITS[u].name) == singular && strncasecmp(units, UNITS[u].name, singular) == 0)
            scale->unit = UNITS[u].length;
    const char *rest = units + word + strspn(units + word, " ");
    if (scale->unit == 0 || !*rest)
        return scale->unit > 0;
    for (size_t c = 0; c < sizeof CALENDARS / sizeof *CALENDARS; c++)
        if (strcasecmp(calendar ? calendar : "standard", CALENDARS[c].name) == 0)
            scale->dates = &CALENDARS[c];
    if (!scale->dates || strncmp(rest, SINCE, strlen(SINCE)) != 0)
        return false;
    rest += strlen(SINCE);
    return read_origin(rest + strspn(rest, " "), scale);
}

/* The length of "T12:30:05.250000000" without the parts that are 0. */
static int shown_length(long long nanosecond)
{
    static const struct {
        long long unit;
        int length;
    } PARTS[] = {{DAY, 0}, {MINUTE, 6}, {SECOND, 9}, {MILLISECOND, 13}, {MICROSECOND, 16}, {1, 19}};
    size_t part = 0;
    while (nanosecond % PARTS[part].unit != 0)
        part++;
    return PARTS[part].length;
}

const char *tk_time_text(const tk_time_scale *scale, long long whole, double fraction,
                         tk_arena *arena)
{
    const long long a_day = DAY / scale->unit, days = floor_quotient(whole, a_day);
    if (whole == LLONG_MIN || llabs(days) > MAX_DAY)
        return "NaT";
    if (!scale->dates)
        return tk_arena_printf(arena, "%.15g s",
                               ((double)whole + fraction) * (double)scale->unit / (double)SECOND);
    /* A double holds a date to about a microsecond. */
    const long long past = floor_remainder(whole, a_day) * scale->unit + scale->nanosecond +
                           llround(fraction * (double)scale->unit / MICROSECOND) * MICROSECOND;
    const long long day = scale->day + days + floor_quotient(past, DAY);
    const long long at = floor_remainder(past, DAY);
    const date d = date_of(rule_at(scale->dates->rule, day), day);
    char time[64];
    snprintf(time, sizeof time, "T%02lld:%02lld:%02lld.%09lld", at / HOUR, at % HOUR / MINUTE,
             at % MINUTE / SECOND, at % SECOND);
    return tk_arena_printf(arena, "%04lld-%02lld-%02lld%.*s", d.year, d.month, d.day,
                           shown_length(at), time);
}
