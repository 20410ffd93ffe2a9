/* The C library as it is in the "C" locale, whichever locale the host program has set.
 *
 * The build puts this header ahead of every file of the library, so that plain snprintf or isalpha
 * means the version here. The locale is switched within one such call and on its thread alone, so
 * callbacks run in the host's. A test finds any use of a function that is missing here. */
#ifndef TK_PLATFORM_C_LOCALE_H
#define TK_PLATFORM_C_LOCALE_H

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "platform/compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tk_host_locale {
    void *saved;
    int mode;
} tk_host_locale;

/* Put these around a call into another library that prints or reads numbers. */
tk_host_locale tk_enter_c_locale(void);
void tk_leave_c_locale(tk_host_locale host);

int tk_c_snprintf(char *text, size_t size, const char *format, ...) TK_PRINTF(3, 4);
int tk_c_vsnprintf(char *text, size_t size, const char *format, va_list args) TK_PRINTF(3, 0);
const char *tk_c_strerror(int code);
int tk_c_strcasecmp(const char *a, const char *b);
int tk_c_strncasecmp(const char *a, const char *b, size_t length);

#ifdef __cplusplus
}
#else

static inline int tk_c_is_within(int c, int first, int last)
{
    return c >= first && c <= last;
}

static inline int tk_c_tolower(int c)
{
    return tk_c_is_within(c, 'A', 'Z') ? c - 'A' + 'a' : c;
}

static inline int tk_c_toupper(int c)
{
    return tk_c_is_within(c, 'a', 'z') ? c - 'a' + 'A' : c;
}

static inline int tk_c_isalnum(int c)
{
    return tk_c_is_within(tk_c_tolower(c), 'a', 'z') || tk_c_is_within(c, '0', '9');
}

static inline int tk_c_isspace(int c)
{
    return c == ' ' || tk_c_is_within(c, '\t', '\r');
}

#undef isalnum
#undef isalpha
#undef isdigit
#undef isgraph
#undef islower
#undef isprint
#undef isspace
#undef isupper
#undef snprintf
#undef strcasecmp
#undef strncasecmp
#undef tolower
#undef toupper
#undef vsnprintf

#define isalnum(c) tk_c_isalnum(c)
#define isalpha(c) tk_c_is_within(tk_c_tolower(c), 'a', 'z')
#define isdigit(c) tk_c_is_within(c, '0', '9')
#define isgraph(c) tk_c_is_within(c, '!', '~')
#define islower(c) tk_c_is_within(c, 'a', 'z')
#define isprint(c) tk_c_is_within(c, ' ', '~')
#define isspace(c) tk_c_isspace(c)
#define isupper(c) tk_c_is_within(c, 'A', 'Z')
#define snprintf(...) tk_c_snprintf(__VA_ARGS__)
#define strcasecmp tk_c_strcasecmp
#define strerror(code) tk_c_strerror(code)
#define strncasecmp(a, b, length) tk_c_strncasecmp(a, b, length)
#define tolower(c) tk_c_tolower(c)
#define toupper(c) tk_c_toupper(c)
#define vsnprintf(...) tk_c_vsnprintf(__VA_ARGS__)

#endif

#endif
