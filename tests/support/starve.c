#include "support/starve.h"

#include <execinfo.h>
#include <jansson.h>
#include <stdbool.h>

#include "support/check.h"

enum { FRAMES = 5, ROOM = 1 << 16 };

static bool armed, fired;
static uintptr_t seen[ROOM];

/* A place is the innermost few callers, as most allocations go through the same two helpers. */
static bool should_fail(void)
{
    void *frames[FRAMES] = {0};
    if (!armed || fired)
        return false;
    backtrace(frames, FRAMES);
    uintptr_t place = 0;
    for (size_t f = 0; f < FRAMES; f++)
        place = (place ^ (uintptr_t)frames[f]) * 0x9E3779B97F4A7C15u;
    size_t slot = place >> 48;
    while (seen[slot] && seen[slot] != place)
        slot = (slot + 1) % ROOM;
    fired = seen[slot] == 0;
    seen[slot] = place;
    return fired;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    return should_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return should_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return should_fail() ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void fail_each_place(scenario run, const void *input)
{
    char *expected = NULL;
    tokui_error err;
    json_set_alloc_funcs(malloc, free);
    assert_ok(run(input, &expected, &err), err);
    do {
        char *report = NULL;
        armed = true;
        fired = false;
        const tokui_status status = run(input, &report, &err);
        armed = false;
        if (status == TOKUI_OK)
            assert_string_equal(report, expected);
        else if (status != TOKUI_ENOMEM || !fired)
            fail_msg("status %d: %s", status, err.message);
        tokui_text_free(report);
    } while (fired);
    tokui_text_free(expected);
}

tokui_options brief(void)
{
    tokui_options options = TOKUI_OPTIONS_INIT;
    options.threads = options.chains = 1;
    options.warmup = options.iterations = options.budget = 24;
    options.max_depth = 2;
    return options;
}

tokui_status report_on(tokui_status status, tokui_result *result, char **report, tokui_error *err)
{
    char *text = NULL;
    if (status == TOKUI_OK)
        status = tokui_result_text(result, &text, err);
    if (status == TOKUI_OK)
        status = tokui_result_json(result, TOKUI_JSON_POINTWISE, report, err);
    tokui_text_free(text);
    tokui_result_free(result);
    return status;
}
