#include "model/language/syntax/source.h"

#include <string.h>

#include "base/text.h"

/* Bytes of a long line that are shown on each side of the place. */
enum { SHOWN = 70 };

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static size_t line_of(const tk_source *source, size_t at)
{
    size_t line = 1;
    for (size_t i = 0; i < at; i++)
        line += source->text[i] == '\n';
    return line;
}

void tk_source_error(const tk_source *source, size_t at, tokui_error *err, const char *format,
                     va_list args)
{
    const char *text = source->text;
    size_t start = at, end = at + strcspn(text + at, "\r\n"), column = 1;
    while (start > 0 && text[start - 1] != '\n')
        column += !continues_character(text[--start]);
    while (start < at && (at - start > SHOWN || continues_character(text[start])))
        start++;
    while (end > at && (end - at > SHOWN || continues_character(text[end])))
        end--;
    char shown[2 * SHOWN + 1] = {0};
    for (size_t i = start; i < end; i++)
        shown[i - start] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);

    tk_text message = {0};
    tk_text_vprintf(&message, format, args);
    tk_error_set(err, TOKUI_EDATA, "%s, line %zu, column %zu: %s\n    %s\n    %*s^", source->name,
                 line_of(source, at), column, tk_text_string(&message), shown,
                 (int)tk_display_width(shown, at - start), "");
    tk_text_free(&message);
}
