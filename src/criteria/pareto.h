/* Fitting a generalised Pareto distribution to the largest importance ratios (Zhang and Stephens
 * 2009), and smoothing them (Vehtari, Simpson, Gelman, Yao and Gabry 2024). */
#ifndef TK_CRITERIA_PARETO_H
#define TK_CRITERIA_PARETO_H

#include "base/arena.h"

enum { TK_MIN_TAIL = 5 };

/* How many of the largest ratios make the tail, for draws of this relative efficiency. */
size_t tk_pareto_tail_length(size_t draws, double r_eff);

/* The largest shape k at which this many draws give a reliable estimate. */
double tk_pareto_threshold(size_t draws);

/* Scratch space for one thread. */
typedef struct tk_pareto_work tk_pareto_work;

/* NULL, with the arena's `failed` set, for lack of memory. */
tk_pareto_work *tk_pareto_work_new(tk_arena *arena, size_t max_tail);

/* `ratios` holds the tail downwards from 1, and then the largest ratio outside it. Writes the
 * tail's replacement and returns the shape k, or returns infinity where nothing can be fitted. */
double tk_pareto_smooth(tk_pareto_work *work, const double *ratios, size_t length,
                        double *smoothed);

#endif
