/* Selection by counting: a bound is lowered until few more than the wanted values lie below it, and
 * only those are sorted. Each pass is a vector kernel. O(count + wanted log^2 wanted). */
#include "criteria/smallest.h"

#include <math.h>

#include "base/fft.h"
#include "base/special.h"

enum {
    MAX_TRIALS = 16,
    BISECT_EVERY = 4, /* trials, in case interpolation stalls */
    SPARE_PART = 32   /* of the wanted values, that a bound may leave in excess */
};

static size_t sort_length(size_t count)
{
    return tk_power_of_two_from(tk_max_size(count, TK_MIN_SORT_LENGTH));
}

tk_smallest_work tk_smallest_work_new(tk_arena *arena, size_t count)
{
    const size_t room = sort_length(count) + TK_MAX_LANES;
    return (tk_smallest_work){.order = tk_order_kernels_for(tk_isa_best()),
                              .candidates = TK_NEW(arena, double, room),
                              .sorted = TK_NEW(arena, double, room)};
}

/* A bound, and how many values are below it. */
typedef struct cut {
    double bound;
    size_t below;
} cut;

/* Lowers `high` until it leaves no more than `most` values but still `wanted`, or ties prevent it.
 * Tails fall off about exponentially, so it interpolates the logarithm of the count. */
static cut tighten(const tk_order_kernels *order, const double *x, size_t count, cut low, cut high,
                   size_t wanted, size_t most)
{
    const double aim = (double)(wanted + most) / 2;
    for (int trial = 0; trial < MAX_TRIALS && high.below > most; trial++) {
        const double base = (double)low.below + 1;
        const double share = (trial + 1) % BISECT_EVERY == 0
                                 ? 0.5
                                 : log(aim / base) / log((double)high.below / base);
        cut next = {.bound = low.bound + share * (high.bound - low.bound)};
        next.below = order->count_below(x, count, next.bound);
        if (next.below < wanted)
            low = next;
        else
            high = next;
    }
    return high;
}

/* The bounds only save sorting: the answer does not depend on them. */
const double *tk_smallest(const tk_smallest_work *work, const double *x, size_t count,
                          const tk_extent *extent, size_t wanted)
{
    const tk_order_kernels *order = work->order;
    double *candidates = work->candidates;
    cut low = {extent->low, 0}, high = {.bound = extent->mean - extent->sd};
    high.below = order->keep_below(x, count, high.bound, candidates);
    if (high.below < wanted) {
        low = high.below > 0 ? high : low;
        high.bound = extent->mean;
        high.below = order->keep_below(x, count, high.bound, candidates);
    }
    if (high.below < wanted)
        high = (cut){extent->high, order->keep_below(x, count, INFINITY, candidates)};

    size_t kept = high.below;
    high = tighten(order, candidates, kept, low, high, wanted,
                   sort_length(wanted + wanted / SPARE_PART));
    if (high.below < kept)
        kept = order->keep_below(candidates, kept, high.bound, candidates);
    const size_t length = sort_length(kept);
    for (size_t i = kept; i < length; i++)
        candidates[i] = INFINITY;
    order->sort(candidates, length, work->sorted);
    return work->sorted;
}
