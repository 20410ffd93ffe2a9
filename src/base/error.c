#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A message cut at the buffer's end must still be UTF-8. */
static void drop_cut_character(char *message, size_t capacity)
{
    size_t length = strlen(message);
    if (length + 1 < capacity)
        return;
    while (length > 0 && ((unsigned char)message[length - 1] & 0xC0) == 0x80)
        length--;
    if (length > 0 && (unsigned char)message[length - 1] >= 0xC0)
        length--;
    message[length] = '\0';
}

void tk_error_set(tokui_error *err, tokui_status status, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    drop_cut_character(err->message, sizeof err->message);
    err->status = status;
}

void tk_error_prefix(tokui_error *err, const char *format, ...)
{
    if (!err)
        return;
    const tokui_error inner = *err;
    char prefix[sizeof err->message / 4];
    va_list args;
    va_start(args, format);
    vsnprintf(prefix, sizeof prefix, format, args);
    va_end(args);
    drop_cut_character(prefix, sizeof prefix);
    tk_error_set(err, inner.status, "%s: %s", prefix, inner.message);
}
