/* Times as the CF conventions store them: a count of some unit since a date, in some calendar. */
#ifndef TK_DATA_DRAWS_DATES_H
#define TK_DATA_DRAWS_DATES_H

#include "base/arena.h"

typedef struct tk_time_scale {
    long long unit;                  /* in nanoseconds */
    const struct tk_calendar *dates; /* NULL for durations */
    long long day, nanosecond;       /* of the origin */
} tk_time_scale;

/* From "days since 2020-01-06 00:00:00", or from "days" for durations. `calendar` may be NULL.
 * False if either is not understood. */
bool tk_time_scale_of(const char *units, const char *calendar, tk_time_scale *scale);

/* The time `whole` + `fraction` units on. A date is in ISO 8601 and UTC, without the parts of the
 * time that are 0, as NumPy writes it; a duration is in seconds. NULL for lack of memory. */
const char *tk_time_text(const tk_time_scale *scale, long long whole, double fraction,
                         tk_arena *arena);

#endif
