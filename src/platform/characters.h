/* What the system knows of Unicode. */
#ifndef TK_PLATFORM_CHARACTERS_H
#define TK_PLATFORM_CHARACTERS_H

#include <stddef.h>

/* The columns that UTF-8 text takes on a terminal. A byte that is not UTF-8 takes one. */
size_t tk_terminal_width(const char *bytes, size_t length);

#endif
