/* Real roots of polynomials in one variable, by Sturm's theorem. */
#ifndef TK_EXACT_ROOTS_H
#define TK_EXACT_ROOTS_H

#include "theory/exact/poly.h"

typedef enum tk_verdict { TK_NO, TK_YES, TK_UNKNOWN } tk_verdict;

/* Yes if there is a simple real root, no if there is no real root at all. */
tk_verdict tk_has_real_root(tk_ring *ring, const tk_poly *p);

/* A rational in each of the intervals into which the roots cut the line. Returns their number. */
int tk_points_between_roots(tk_ring *ring, const tk_poly *p, fmpq **points);

#endif
