/* A few weighted points that stand in for a column. */
#ifndef TK_MODEL_FAMILIES_CONDENSE_H
#define TK_MODEL_FAMILIES_CONDENSE_H

#include "base/arena.h"
#include "simd/normal_mixture.h"

/* Weighted points that give the same sum of any smooth function as the numbers do, or nearly. */
typedef struct tk_condensed {
    tk_weighted_points exact; /* the numbers, with ties merged where that halves them */
    tk_weighted_points fine;  /* about a thousand; n is 0 where that would save little */
    tk_weighted_points rough; /* about a hundred; likewise */
} tk_condensed;

tokui_status tk_condense(const double *y, size_t n, tk_arena *arena, tk_condensed *points,
                         tokui_error *err);

#endif
