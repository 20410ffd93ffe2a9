#include "report/figure/model_axis.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

#define BETWEEN_WORDS "(),"

/* Moves to the next word of a spec, and returns its length; 0 at the end. */
static size_t next_word(const char **at)
{
    *at += strspn(*at, BETWEEN_WORDS " ");
    return strcspn(*at, BETWEEN_WORDS);
}

static bool all_have(const tokui_result *result, const char *word, size_t length)
{
    for (size_t m = 0; m < result->model_count; m++) {
        const char *at = result->models[m].name;
        size_t own = 0;
        while ((own = next_word(&at)) > 0 && (own != length || strncmp(at, word, length) != 0))
            at += own;
        if (own == 0)
            return false;
    }
    return true;
}

tk_labels tk_brief_labels(const tokui_result *result, tk_arena *arena)
{
    const tk_labels labels = tk_labels_of(result, arena);
    bool are_formulas = false;
    for (size_t m = 1; m < result->model_count; m++)
        are_formulas |= strchr(result->models[m].name, '~') &&
                        strchr(result->models[m].name, '(') != strrchr(result->models[m].name, '(');
    for (size_t m = 0;
         !arena->failed && !labels.numbered && !are_formulas && m < result->model_count; m++) {
        tk_text brief = {0};
        const char *at = result->models[m].name;
        for (size_t length = 0; (length = next_word(&at)) > 0; at += length)
            if (!all_have(result, at, length))
                tk_text_printf(&brief, "%s%.*s", brief.length ? ", " : "", (int)length, at);
        if (brief.length > 0 && !brief.failed)
            labels.of[m] = tk_arena_strdup(arena, brief.data);
        arena->failed |= brief.failed;
        tk_text_free(&brief);
    }
    return labels;
}

/* True if the labels are NAME=NUMBER with one name, whose length it is given, and in order. */
static bool read_option_values(const tk_labels *labels, size_t count, size_t name, double *places)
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
    if (count > 1 && read_option_values(labels, count, name, places)) {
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
