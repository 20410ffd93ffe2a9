#include "report/figure/model_axis.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

/* True if the labels are NAME=NUMBER with one name, whose length it is given, and in order. */
static bool read_sweep(const tk_labels *labels, size_t count, size_t name, double *places)
{
    for (size_t m = 0; m < count; m++) {
        const char *label = labels->of[m], *end = label + strlen(label);
        if (!labels->of[0][name] || strncmp(label, labels->of[0], name + 1) != 0 ||
            tk_parse_number(label + name + 1, end, &places[m]) != end || !isfinite(places[m]) ||
            (m > 0 && !((places[m] - places[m - 1]) * (places[1] - places[0]) > 0)))
            return false;
    }
    return true;
}

tk_axis_spec tk_model_axis(const tk_labels *labels, size_t count, tk_arena *arena)
{
    double *places = TK_NEW(arena, double, count);
    if (arena->failed)
        return (tk_axis_spec){0};
    const size_t name = strcspn(labels->of[0], "=");
    if (count > 1 && read_sweep(labels, count, name, places)) {
        const double least = fmin(places[0], places[count - 1]),
                     most = fmax(places[0], places[count - 1]);
        const bool is_even = count > 2 && places[2] - places[1] == places[1] - places[0];
        return (tk_axis_spec){tk_arena_strndup(arena, labels->of[0], name),
                              .is_log = !is_even && least > 0 && most >= 50 * least, .count = count,
                              .places = places};
    }
    for (size_t m = 0; m < count; m++)
        places[m] = (double)m;
    return (tk_axis_spec){.count = count, .places = places, .labels = labels->of};
}
