/* Counts and categories repeat, and a sum over rows need visit each distinct one only once. */
#ifndef TK_MODEL_COMPONENTS_DISTINCT_H
#define TK_MODEL_COMPONENTS_DISTINCT_H

#include "base/arena.h"
#include "simd/linear_mixture.h"

/* The distinct rows, weighted by their numbers; `rows` itself if few repeat. Check the arena. */
tk_features tk_distinct_rows(const tk_features *rows, tk_arena *arena);

#endif
