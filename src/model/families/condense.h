/* Summaries of a column for mixtures: its grain, and a few weighted points that stand in for it. */
#ifndef TK_MODEL_FAMILIES_CONDENSE_H
#define TK_MODEL_FAMILIES_CONDENSE_H

#include "base/arena.h"
#include "simd/normal_mixture.h"

/* A guess at the variance of one component of a mixture: twice what is left within four groups
 * split off greedily, but at most a quarter of the whole variance. Unlike a fixed share of that, it
 * is not inflated by a far cluster or an outlier. Check the arena. */
double tk_component_variance(const double *y, size_t n, tk_arena *arena);

/* Sets `exact` to the numbers themselves, with ties merged where that halves them. Where those are
 * many, sets `rough` to a few hundred points that give nearly the same sum of any smooth function;
 * else its n is 0. */
tokui_status tk_condense(const double *y, size_t n, tk_arena *arena, tk_weighted_points *exact,
                         tk_weighted_points *rough, tokui_error *err);

#endif
