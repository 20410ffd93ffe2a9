#include "base/warnings.h"

#include <string.h>

#include "base/text.h"

void tk_warn(tk_arena *arena, tk_warnings *warnings, const char *code, const char *format, ...)
{
    tk_text text = {0};
    va_list args;
    va_start(args, format);
    tk_text_vprintf(&text, format, args);
    va_end(args);
    char *message = tk_arena_strdup(arena, tk_text_string(&text));
    for (char *at = message; at && *at; at++) /* users' labels must not steer a terminal */
        *at = (char)((unsigned char)*at < ' ' || *at == 127 ? '?' : *at);
    tk_warning *items = tk_arena_grow(arena, warnings->items, warnings->count, sizeof *items);
    arena->failed |= text.failed;
    tk_text_free(&text);
    if (!items)
        return;
    warnings->items = items;
    if (message && (code = tk_arena_strdup(arena, code)))
        items[warnings->count++] = (tk_warning){code, message};
}

void tk_warnings_copy(tk_arena *arena, tk_warnings *warnings, const tk_warnings *from)
{
    for (size_t w = 0; w < from->count; w++)
        tk_warn(arena, warnings, from->items[w].code, "%s", from->items[w].message);
}

void tk_warnings_withdraw(tk_warnings *warnings, const char *code)
{
    size_t kept = 0;
    for (size_t w = 0; w < warnings->count; w++)
        if (strcmp(warnings->items[w].code, code) != 0)
            warnings->items[kept++] = warnings->items[w];
    warnings->count = kept;
}
