/* R's arithmetic on columns, as an expression of the model language. */
#ifndef TK_FORMULA_ARITHMETIC_H
#define TK_FORMULA_ARITHMETIC_H

#include "model/formula/reader.h"

/* One number a row, from an expression of the text at hand. */
const tk_expr *tk_formula_arithmetic(tk_formula_reader *r, const tk_expr *expr);

/* Whether R would take its value for TRUE and FALSE. */
bool tk_formula_is_logical(const tk_formula_reader *r, const tk_expr *expr);

/* The table's column that a leaf names. */
size_t tk_formula_column_of(const tk_formula_reader *r, const tk_expr *leaf);

/* The leaves of c(...), or the one that stands alone, as the names of levels. */
tk_levels tk_formula_levels(tk_formula_reader *r, const tk_expr *expr);

/* The value of TRUE, FALSE or a number; `otherwise` for NULL. */
double tk_formula_constant(tk_formula_reader *r, const tk_expr *expr, double otherwise);

#endif
