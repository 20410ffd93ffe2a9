/* The text of a formula as a tree, by R's grammar.
 *
 * Round brackets are calls of "(", and an argument's keyword is its `joint`. A column has the
 * table's spelling of its name; TRUE, FALSE and pi are numbers that keep their text; and `.` is a
 * blank. */
#ifndef TK_FORMULA_PARSER_H
#define TK_FORMULA_PARSER_H

#include "model/formula/reader.h"

/* `left` is NULL where nothing stands before a ~, and `right` where there is no ~. */
typedef struct tk_formula_tree {
    const tk_expr *left, *right;
} tk_formula_tree;

/* Makes the text the reader's source. Whatever + joins is first tried as the name of a column, so
 * `body mass + x-ray` needs no backticks. */
tk_formula_tree tk_parse_formula(tk_formula_reader *r, const char *name, const char *text);

/* A column as a leaf of such a tree. */
tk_expr *tk_formula_column(tk_formula_reader *r, const char *name, size_t at);

#endif
