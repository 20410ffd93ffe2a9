/* The effective sample size of split chains (Geyer 1992; Vehtari et al. 2021). */
#ifndef TK_CRITERIA_ESS_H
#define TK_CRITERIA_ESS_H

#include "base/arena.h"

/* Scratch space for one thread, for series of `chains` runs of `draws` values. */
typedef struct tk_ess_work tk_ess_work;

/* NULL, with the arena's `failed` set, for lack of memory. */
tk_ess_work *tk_ess_work_new(tk_arena *arena, size_t chains, size_t draws);

/* Both are NaN for chains of under 6 draws, and for values that are not finite or that span less
 * than `min_span`. */
double tk_split_ess(tk_ess_work *work, const double *x, double min_span);
double tk_split_rhat(tk_ess_work *work, const double *x, double min_span);

#endif
