/* Users' text inside HTML and SVG. */
#ifndef TK_REPORT_MARKUP_H
#define TK_REPORT_MARKUP_H

#include "base/text.h"

/* Appends `length` bytes as the text of an element or of a quoted attribute. Control characters
 * and bytes that are not UTF-8, which XML forbids, become U+FFFD. */
void tk_markup_bytes(tk_text *text, const char *bytes, size_t length);

/* `before`, then `string` as text, then `after`. A NULL string is empty. */
void tk_markup(tk_text *text, const char *before, const char *string, const char *after);

#endif
