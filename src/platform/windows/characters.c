#include "platform/characters.h"

#include "platform/windows/system.h"

static const WORD WIDE = C3_FULLWIDTH | C3_IDEOGRAPH | C3_HIRAGANA | C3_KATAKANA;

/* Windows has no wcwidth, so this goes by a character's type. Those past the first plane are mostly
 * emoji and ideographs, whose two surrogates stand for their two columns. */
static size_t columns_of(wchar_t unit)
{
    const bool is_hangul = unit >= 0xAC00 && unit <= 0xD7A3;
    const bool is_cjk_punctuation = unit >= 0x3000 && unit <= 0x3029;
    const bool is_full_width_form = unit >= 0xFF01 && unit <= 0xFF60;
    WORD type = 0;
    if (unit < 0x300 || !GetStringTypeW(CT_CTYPE3, &unit, 1, &type) || type & C3_HALFWIDTH)
        return 1;
    if (is_hangul || is_cjk_punctuation || is_full_width_form || (unit >= 0x2E80 && type & WIDE))
        return 2;
    return type & C3_NONSPACING ? 0 : 1;
}

size_t tk_terminal_width(const char *bytes, size_t length)
{
    wchar_t *wide = length <= INT_MAX ? malloc(length * sizeof *wide) : NULL;
    if (!wide)
        return length;
    const int units = MultiByteToWideChar(CP_UTF8, 0, bytes, (int)length, wide, (int)length);
    size_t width = 0;
    for (int u = 0; u < units; u++)
        width += columns_of(wide[u]);
    free(wide);
    return width;
}
