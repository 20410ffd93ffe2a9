/* Users' text as a cell of a CSV file. */
#ifndef TK_DATA_QUOTING_H
#define TK_DATA_QUOTING_H

#include "base/text.h"

/* In quotation marks, and after an apostrophe where a spreadsheet would run it as a formula. */
void tk_write_quoted(const char *cell, tk_text *text);

#endif
