#include "data/dates.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/number.h"

static const char *const FORMS[TK_DATE_FORMS] = {
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y",     "%d.%m.%Y",    "%d-%m-%Y",
    "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d-%b-%Y",     "%d-%b-%y",    "%b %d, %Y",
    "%b %d %Y", "%d%b%Y",   "%Y-%m",    "%b %Y",    "%a, %d %b %Y", "%Y年%m月%d日"};

enum { SECONDS_A_DAY = 86400, FIRST_YEAR = 1000, LAST_YEAR = 2500 };

static const char *read_time(const char *at, struct tm *parts, double *fraction)
{
    if (!(at = strptime(at, "%H:%M", parts)) || (*at == ':' && !(at = strptime(at, ":%S", parts))))
        return NULL;
    if (*at == '.' && isdigit((unsigned char)at[1]))
        at = tk_parse_number(at, at + 1 + strspn(at + 1, "0123456789"), fraction);
    struct tm zone = {0};
    const char *end = at && *at ? strptime(at, " %z", &zone) : at;
    *fraction -= (double)zone.tm_gmtoff;
    return end;
}

bool tk_cell_date(const char *cell, size_t form, double *days)
{
    struct tm parts = {.tm_mday = 1};
    double fraction = 0;
    const char *end = strptime(cell, FORMS[form], &parts);
    if (end && (*end == ' ' || *end == 'T'))
        end = read_time(end + 1, &parts, &fraction);
    const int day = parts.tm_mday, year = parts.tm_year + 1900;
    if (!end || *end || year < FIRST_YEAR || year > LAST_YEAR)
        return false;
    *days = ((double)timegm(&parts) + fraction) / SECONDS_A_DAY;
    return parts.tm_mday == day; /* which timegm changes for 30 February */
}
