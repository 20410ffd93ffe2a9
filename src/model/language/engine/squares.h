/* Sums of squares over the rows in time that does not depend on their number.
 *
 * A residual that is linear in columns of data, s0 + sum s[j] x[j], has the sum of squares
 * n (s0 + m . s)^2 + |L' s|^2, where m holds the columns' means and L L' their centred products.
 * L comes from a QR factorisation, so no digits are lost to squaring. */
#ifndef TK_LANGUAGE_SQUARES_H
#define TK_LANGUAGE_SQUARES_H

#include "model/language/graph/walk.h"

/* That sum, or TK_ZERO if the residual is not linear or about `n` rows are quicker to add up. */
tk_ref tk_sum_of_squares(tk_graph *graph, tk_ref residual, size_t n);

/* The values of the TK_OP_MOMENT nodes on `columns`, by their index; NULL if an arena fails. */
const double *tk_column_moments(tk_walk *walk, tk_ref columns, const double *const *inputs,
                                size_t n);

#endif
