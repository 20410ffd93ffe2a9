/* The reader of dates against the C library's calendar. */
#include <stdio.h>
#include <time.h>

#include "data/dates.h"
#include "support/check.h"

enum { SECONDS_A_DAY = 86400 };

/* The days of the first form that reads the text, or NaN. */
static double days_of(const char *text)
{
    double days = NAN;
    for (size_t form = 0; form < TK_DATE_FORMS; form++)
        if (tk_cell_date(text, form, &days))
            return days;
    return NAN;
}

TEST(days_from_1000_to_2500_are_those_of_gmtime)
{
    const char *const forms[] = {"%Y-%m-%d", "%d/%m/%Y", "%e %B %Y", "%a, %d %b %Y", "%d%b%Y"};
    for (time_t day = -354285; day <= 193943; day += 13) {
        const time_t seconds = day * SECONDS_A_DAY;
        char text[64];
        strftime(text, sizeof text, forms[(size_t)labs(day) % COUNT(forms)], gmtime(&seconds));
        assert_near(days_of(text), (double)day, 0);
    }
}

TEST(times_and_offsets_are_fractions_of_a_day)
{
    assert_near(days_of("1970-01-02T06:00"), 1.25, 0);
    assert_near(days_of("1970-01-02 06:00:43.2Z"), 1.2505, 1e-15);
    assert_near(days_of("1970-01-02 06:00:00 +09:00"), 0.875, 0);
    assert_near(days_of("1970-01-02 06:00-0430"), 1.4375, 0);
    assert_near(days_of("1970-01-02 06:00+06"), 1, 0);
    assert_near(days_of("31-DEC-69"), -1, 0);
    assert_near(days_of("1-jan-68"), days_of("2068-01-01"), 0);
}

TEST(what_no_calendar_has_is_refused)
{
    const char *const texts[] = {"1900-02-29",       "2023-02-29",        "2024-04-31",
                                 "2024-13-01",       "0999-12-31",        "2024-01-01 24:00",
                                 "2024-01-01 10:60", "2024-01-01 1:00+9", "1 Janu 2024",
                                 "2024-01-01x",      "2024-01-01 ",       ""};
    for (size_t t = 0; t < COUNT(texts); t++)
        if (!isnan(days_of(texts[t])))
            fail_msg("'%s' was read", texts[t]);
    assert_near(days_of("2000-02-29") + 1, days_of("2000-03-01"), 0);
}

TEST_MAIN(CASE(days_from_1000_to_2500_are_those_of_gmtime),
          CASE(times_and_offsets_are_fractions_of_a_day), CASE(what_no_calendar_has_is_refused))
