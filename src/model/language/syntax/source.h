/* A model's text, and messages that point into it. */
#ifndef TK_LANGUAGE_SOURCE_H
#define TK_LANGUAGE_SOURCE_H

#include <stdarg.h>

#include "base/error.h"

enum { TK_MAX_SOURCE_BYTES = 1 << 20, TK_MAX_NESTING = 200 };

typedef struct tk_source {
    const char *name; /* for messages */
    const char *text; /* UTF-8 */
} tk_source;

/* Sets "NAME, line 3, column 9: MESSAGE", then that line, then a caret under the place. */
void tk_source_error(const tk_source *source, size_t at, tokui_error *err, const char *format,
                     va_list args) TK_PRINTF(4, 0);

#endif
