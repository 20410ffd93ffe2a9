/* Lists of warnings for the user to read. A failure to add one is left in the arena. */
#ifndef TK_BASE_WARNINGS_H
#define TK_BASE_WARNINGS_H

#include "base/arena.h"

typedef struct tk_warning {
    const char *code;
    const char *message; /* what is doubtful, then what to do */
} tk_warning;

typedef struct tk_warnings {
    size_t count;
    tk_warning *items;
} tk_warnings;

void tk_warn(tk_arena *arena, tk_warnings *warnings, const char *code, const char *format, ...)
    TK_PRINTF(4, 5);
#define TK_WARN(owner, ...) tk_warn(&(owner)->arena, &(owner)->warnings, __VA_ARGS__)

void tk_warnings_copy(tk_arena *arena, tk_warnings *warnings, const tk_warnings *from);

/* Removes every warning with this code. */
void tk_warnings_withdraw(tk_warnings *warnings, const char *code);

#endif
