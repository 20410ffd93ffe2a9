/* Syntax trees as text, spaced as R spaces its expressions. */
#ifndef TK_LANGUAGE_PRINTER_H
#define TK_LANGUAGE_PRINTER_H

#include "base/text.h"
#include "model/language/syntax/syntax.h"

/* With the round brackets that the language needs, unless it `has_own_brackets`, as calls of "(".
 */
void tk_print_expr(const tk_expr *expr, bool has_own_brackets, tk_text *text);

/* A model file that reads back as the same tree, under a comment. */
void tk_print_model(const char *title, const tk_syntax *syntax, tk_text *text);

/* Between two of `mark`, which is doubled inside. */
void tk_print_quoted(const char *word, char mark, tk_text *text);

#endif
