#include "report/markup.h"

#include <string.h>

/* The length of the character at `at`; 0 unless XML allows it. */
static size_t character_length(const unsigned char *at, size_t left)
{
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80)
        return *at >= ' ' || *at == '\n' || *at == '\t';
    const size_t length = *at < 0xC0 || *at >= 0xF8 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4;
    if (length == 0 || length > left)
        return 0;
    uint32_t code = *at & (0xFFU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3FU);
    }
    const bool reserved = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF;
    return code < LEAST[length] || code > 0x10FFFF || reserved ? 0 : length;
}

void tk_markup_bytes(tk_text *text, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        const size_t size = character_length((const unsigned char *)bytes + at, length - at);
        if (size == 0)
            tk_text_printf(text, "\xEF\xBF\xBD");
        else if (strchr("<>&\"'", bytes[at]))
            tk_text_printf(text, "&#%d;", bytes[at]);
        else
            tk_text_append(text, bytes + at, size);
        at += size ? size : 1;
    }
}

void tk_markup(tk_text *text, const char *before, const char *string, const char *after)
{
    tk_text_printf(text, "%s", before);
    tk_markup_bytes(text, string, string ? strlen(string) : 0);
    tk_text_printf(text, "%s", after);
}
