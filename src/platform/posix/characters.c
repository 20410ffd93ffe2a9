#include "platform/characters.h"

#include <locale.h>
#include <stdbool.h>
#include <wchar.h>

#ifdef __APPLE__
#include <xlocale.h>
static const char UTF8_LOCALE[] = "UTF-8";
#else
static const char UTF8_LOCALE[] = "C.UTF-8";
#endif

size_t tk_terminal_width(const char *bytes, size_t length)
{
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, (locale_t)0);
    if (!utf8)
        return length;
    const locale_t before = uselocale(utf8);
    size_t width = 0;
    for (size_t at = 0; at < length;) {
        mbstate_t state = {0};
        wchar_t character = 0;
        const size_t used = mbrtowc(&character, bytes + at, length - at, &state);
        const bool valid = used >= 1 && used <= 4;
        const int columns = valid ? wcwidth(character) : 1;
        width += columns < 0 ? 1 : (size_t)columns;
        at += valid ? used : 1;
    }
    uselocale(before);
    freelocale(utf8);
    return width;
}
