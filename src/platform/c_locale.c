#include "platform/c_locale.h"

#include <stdint.h>

/* From here on these are the C library's own. */
#undef strerror
#undef vsnprintf

int tk_c_vsnprintf(char *text, size_t size, const char *format, va_list args)
{
    const tk_host_locale host = tk_enter_c_locale();
    const int length = vsnprintf(text, size, format, args);
    tk_leave_c_locale(host);
    return length;
}

int tk_c_snprintf(char *text, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const int length = tk_c_vsnprintf(text, size, format, args);
    va_end(args);
    return length;
}

/* A translation might not be UTF-8. */
const char *tk_c_strerror(int code)
{
    const tk_host_locale host = tk_enter_c_locale();
    const char *message = strerror(code);
    tk_leave_c_locale(host);
    return message;
}

int tk_c_strncasecmp(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const int gap = tolower((unsigned char)a[i]) - tolower((unsigned char)b[i]);
        if (gap != 0 || a[i] == '\0')
            return gap;
    }
    return 0;
}

int tk_c_strcasecmp(const char *a, const char *b)
{
    return tk_c_strncasecmp(a, b, SIZE_MAX);
}
