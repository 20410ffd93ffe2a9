/* Text that grows, and its width on a terminal. */
#ifndef TK_BASE_TEXT_H
#define TK_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

/* Starts as {0}. After a failed allocation, further appends do nothing. */
typedef struct tk_text {
    char *data; /* NUL-terminated once anything is appended */
    size_t length, capacity;
    bool failed;
} tk_text;

void tk_text_append(tk_text *text, const char *bytes, size_t length);
void tk_text_printf(tk_text *text, const char *format, ...) TK_PRINTF(2, 3);
void tk_text_vprintf(tk_text *text, const char *format, va_list args) TK_PRINTF(2, 0);

/* The contents, never NULL. */
const char *tk_text_string(const tk_text *text);

/* Hands the contents over, for tokui_text_free, and leaves `text` empty. */
tokui_status tk_text_finish(tk_text *text, char **out, tokui_error *err);

/* Moves the contents to the arena, which fails if the text has. Never NULL. */
const char *tk_text_keep(tk_text *text, tk_arena *arena);

void tk_text_free(tk_text *text);

/* Terminal columns that `length` bytes of UTF-8 take: two for East Asian characters. */
size_t tk_display_width(const char *bytes, size_t length);

/* The same of a whole string; 0 for NULL. */
size_t tk_string_width(const char *string);

#endif
