/* The words of a polynomial, and messages that point at one. */
#ifndef TK_THEORY_SCANNER_H
#define TK_THEORY_SCANNER_H

#include <stdbool.h>

#include "base/error.h"

/* Any other word is its own character. */
enum { TK_WORD_END = 0, TK_WORD_NUMBER = 256, TK_WORD_NAME, TK_WORD_STRANGE };

typedef struct tk_scanner {
    const char *title, *text; /* the title names the text in messages */
    const char *start;
    size_t length;
    int word;
    tokui_error *err;
} tk_scanner;

/* At the first word. */
tk_scanner tk_scanner_start(const char *title, const char *text, tokui_error *err);
void tk_scanner_next(tk_scanner *scanner);

/* Takes the word to be a name as a model file may spell it: in any script, and with dots. */
void tk_scanner_widen_name(tk_scanner *scanner);

/* Moves on if the word is this one. */
bool tk_scanner_take(tk_scanner *scanner, int word);

/* These return TOKUI_EINVAL, with the place of the current word in the message. */
tokui_status tk_scanner_fail(const tk_scanner *scanner, const char *format, ...) TK_PRINTF(2, 3);
tokui_status tk_scanner_expected(const tk_scanner *scanner, const char *what);

#endif
