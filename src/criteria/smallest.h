/* The few smallest of many values, in order. */
#ifndef TK_CRITERIA_SMALLEST_H
#define TK_CRITERIA_SMALLEST_H

#include "base/arena.h"
#include "simd/order.h"
#include "simd/series.h"

/* Scratch space for one thread. */
typedef struct tk_smallest_work {
    const tk_order_kernels *order;
    double *candidates, *sorted;
} tk_smallest_work;

/* For up to `count` values. Check the arena's `failed`. */
tk_smallest_work tk_smallest_work_new(tk_arena *arena, size_t count);

/* The `wanted` smallest of finite x, upwards. They live in `work` until its next use. */
const double *tk_smallest(const tk_smallest_work *work, const double *x, size_t count,
                          const tk_extent *extent, size_t wanted);

#endif
