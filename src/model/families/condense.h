/* Standing in for many numbers with a few weighted ones. */
#ifndef TK_MODEL_FAMILIES_CONDENSE_H
#define TK_MODEL_FAMILIES_CONDENSE_H

#include "base/arena.h"
#include "simd/normal_mixture.h"

/* Sets `exact` to the numbers themselves, with ties merged where that halves them. Where those are
 * many, sets `rough` to a few hundred points that give nearly the same sum of any smooth function;
 * else its n is 0. */
tokui_status tk_condense(const double *y, size_t n, tk_arena *arena, tk_weighted_points *exact,
                         tk_weighted_points *rough, tokui_error *err);

#endif
