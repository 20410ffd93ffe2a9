#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform/characters.h"

static bool reserve(tk_text *text, size_t extra)
{
    if (text->failed)
        return false;
    const size_t needed = text->length + extra + 1;
    if (needed <= text->capacity)
        return true;
    const size_t capacity = needed + needed / 2 + 64;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void tk_text_append(tk_text *text, const char *bytes, size_t length)
{
    if (!reserve(text, length))
        return;
    if (length > 0)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void tk_text_vprintf(tk_text *text, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, args);
    if (reserve(text, length)) {
        vsnprintf(text->data + text->length, length + 1, format, again);
        text->length += length;
    }
    va_end(again);
}

void tk_text_printf(tk_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tk_text_vprintf(text, format, args);
    va_end(args);
}

const char *tk_text_string(const tk_text *text)
{
    return text->data ? text->data : "";
}

tokui_status tk_text_finish(tk_text *text, char **out, tokui_error *err)
{
    tk_text_append(text, "", 0);
    if (text->failed) {
        tk_text_free(text);
        return tk_no_memory(err);
    }
    *out = text->data;
    *text = (tk_text){0};
    return TOKUI_OK;
}

const char *tk_text_keep(tk_text *text, tk_arena *arena)
{
    const char *copy = tk_arena_strdup(arena, tk_text_string(text));
    arena->failed |= text->failed;
    tk_text_free(text);
    return copy ? copy : "";
}

void tk_text_free(tk_text *text)
{
    free(text->data);
    *text = (tk_text){0};
}

void tokui_text_free(char *text)
{
    free(text);
}

size_t tk_display_width(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length && (unsigned char)bytes[at] < 0x80)
        at++;
    return at < length ? at + tk_terminal_width(bytes + at, length - at) : length;
}

size_t tk_string_width(const char *string)
{
    return string ? tk_display_width(string, strlen(string)) : 0;
}
