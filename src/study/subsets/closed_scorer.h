/* Subsets of a conjugate regression, from least squares.
 *
 * The p standardised columns and the response are first written in an orthonormal basis of their
 * span, so nothing after that depends on n. A subset is a stack of columns with their Gram-Schmidt
 * factor R. The next keeps as much of the stack as it has, and each column that it adds takes
 * O(k p). With c the response's coordinates on the stack and s = n / (n + tau), the slopes'
 * posterior has the mean s R^-1 c and the covariance s E[v] (R'R)^-1. With m = k + 1 and the sums
 * of squares RSS and TSS, up to a constant that all the subsets share,
 *   F = (1 + n/2) log(rate) + m log(1 + n / tau) / 2,   rate = tau + (s RSS + (1 - s) TSS) / 2,
 * and E[v] = rate / (n/2). */
#ifndef TK_SUBSETS_CLOSED_SCORER_H
#define TK_SUBSETS_CLOSED_SCORER_H

#include "model/families/conjugate.h"
#include "study/subsets/scorer.h"

/* It borrows the model, which has every term. NULL if the arena fails. */
tk_subset_scorer *tk_closed_scorer_new(const tk_subset_space *space, const tk_conjugate *whole,
                                       tk_arena *arena);

#endif
