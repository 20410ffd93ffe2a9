#include "report/labels.h"

#include <string.h>

#include "base/text.h"
#include "model/spec.h"

enum { MAX_LABEL_WIDTH = 64 };

static size_t argument_length(const char *text)
{
    return tk_span_outside_brackets(text, ",)");
}

/* The bytes that all names share at each end, cut back to where an argument starts or ends. */
static void shared_ends(const tokui_result *result, size_t *prefix, size_t *suffix)
{
    const char *first = result->models[0].name;
    const size_t length = strlen(first);
    *prefix = *suffix = length;
    for (size_t m = 1; m < result->model_count; m++) {
        const char *name = result->models[m].name;
        const size_t own = strlen(name);
        size_t front = 0, back = 0;
        while (front < *prefix && name[front] == first[front])
            front++;
        while (back < *suffix && back + front < own && back + front < length &&
               name[own - 1 - back] == first[length - 1 - back])
            back++;
        *prefix = front;
        *suffix = back;
    }
    /* Only the family's own brackets and commas part arguments, not those within a formula. */
    const size_t head = strcspn(first, "(~");
    size_t start = 0, end = length;
    for (size_t at = head; first[head] == '(' && at < length;) {
        const size_t next = at + 1 + (first[at] == ',');
        start = next <= *prefix && first[at] != ')' ? next : start;
        if (at > head && at >= length - *suffix && end == length)
            end = at;
        at = first[at] == ')' ? length : at + 1 + argument_length(first + at + 1);
    }
    *prefix = start;
    *suffix = length - end;
}

tk_labels tk_labels_of(const tokui_result *result, tk_arena *arena)
{
    tk_labels labels = {.of = TK_NEW(arena, const char *, result->model_count)};
    size_t prefix = 0, suffix = 0;
    shared_ends(result, &prefix, &suffix);
    for (size_t m = 0; m < result->model_count; m++)
        if (result->model_count == 1 || strlen(result->models[m].name) <= prefix + suffix)
            prefix = 0;
    const char *first = result->models[0].name;
    suffix = prefix > 0 ? suffix : 0;
    if (prefix > 0)
        labels.shared =
            tk_arena_printf(arena, "%.*s...%s", (int)prefix, first, first + strlen(first) - suffix);
    for (size_t m = 0; labels.of && m < result->model_count; m++) {
        const char *name = result->models[m].name;
        const size_t length = strlen(name) - prefix - suffix;
        labels.of[m] = tk_arena_strndup(arena, name + prefix, length);
        labels.numbered |= tk_display_width(name + prefix, length) > MAX_LABEL_WIDTH;
    }
    for (size_t m = 0; labels.numbered && m < result->model_count; m++) {
        labels.of[m] = tk_arena_printf(arena, "model %zu", m + 1);
        labels.shared = NULL;
    }
    return labels;
}
