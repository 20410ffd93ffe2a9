/* The sum and product rules, for parts of a germ that share no variable (Lin 2011). */
#ifndef TK_EXACT_SEPARATE_H
#define TK_EXACT_SEPARATE_H

#include "theory/exact/search.h"

/* False if neither rule applies. */
bool tk_solve_parts(tk_search *search, const tk_germ *germ, tk_pair cutoff, tk_interval *value);

#endif
