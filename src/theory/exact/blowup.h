/* Weighted blow-ups. */
#ifndef TK_EXACT_BLOWUP_H
#define TK_EXACT_BLOWUP_H

#include "theory/exact/search.h"

/* A weight for each variable, such that every term of the factors has a positive one. The factors
 * vanish with the local variables. Any weights would be sound; good ones end the search sooner. */
int *tk_choose_centre(tk_ring *ring, const tk_germ *germ, tk_polys factors, tk_centre_rule rule);

/* Adds the charts, whose strata together are the real points of the exceptional divisor. */
void tk_solve_blow_up(tk_search *search, const tk_germ *germ, const int *weights, tk_cases *cases);

#endif
