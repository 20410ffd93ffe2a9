#include "model/families/condense.h"

#include <math.h>
#include <stdlib.h>

#include "base/special.h"
#include "model/families/parts/columns.h"

enum { ROUGH_BINS = 40, FINE_BINS = 320 };

/* Two-point Gauss quadrature for the bin's own distribution, which keeps three moments. */
static size_t add_bin(const double *y, size_t n, double *nodes, double *weights)
{
    const double count = (double)n;
    double mean = 0, second = 0, third = 0;
    for (size_t i = 0; i < n; i++)
        mean += y[i] / count;
    for (size_t i = 0; i < n; i++) {
        second += (y[i] - mean) * (y[i] - mean) / count;
        third += (y[i] - mean) * (y[i] - mean) * (y[i] - mean) / count;
    }
    if (y[0] == y[n - 1] || !(second > 0)) {
        nodes[0] = y[0];
        weights[0] = count;
        return 1;
    }
    const double middle = third / (2 * second), half = sqrt(middle * middle + second);
    nodes[0] = mean + middle - half;
    nodes[1] = mean + middle + half;
    weights[0] = count * (half + middle) / (2 * half);
    weights[1] = count - weights[0];
    return 2;
}

/* With `width` 0 the bins are the ties. */
static tk_weighted_points bin(const double *sorted, size_t n, size_t most, double width,
                              size_t room, tk_arena *arena)
{
    double *nodes = TK_NEW(arena, double, tk_padded(room));
    double *weights = TK_NEW(arena, double, tk_padded(room));
    size_t used = 0;
    for (size_t from = 0, to = 0; from < n && !arena->failed; from = to) {
        while (to < n && to - from < most && sorted[to] - sorted[from] <= width)
            to++;
        used += add_bin(sorted + from, to - from, nodes + used, weights + used);
    }
    return (tk_weighted_points){used, nodes, weights};
}

/* A bin holds at most 1 / `bins` of the numbers, and spans at most 1 / `bins` of their range. */
static tk_weighted_points coarsen(const double *sorted, size_t n, size_t distinct, size_t bins,
                                  tk_arena *arena)
{
    const size_t room = 4 * (bins + 1);
    if (distinct <= 3 * room)
        return (tk_weighted_points){0};
    return bin(sorted, n, n / bins + 1, (sorted[n - 1] - sorted[0]) / (double)bins, room, arena);
}

tokui_status tk_condense(const double *y, size_t n, tk_arena *arena, tk_condensed *points,
                         tokui_error *err)
{
    double *sorted = tk_sorted_copy(y, n, arena);
    if (!sorted)
        return tk_no_memory(err);
    size_t distinct = 1;
    for (size_t i = 1; i < n; i++)
        distinct += sorted[i] != sorted[i - 1];
    points->exact = 2 * distinct <= n ? bin(sorted, n, n, 0, distinct, arena)
                                      : (tk_weighted_points){n, y, NULL};
    points->fine = coarsen(sorted, n, points->exact.n, FINE_BINS, arena);
    points->rough = coarsen(sorted, n, points->exact.n, ROUGH_BINS, arena);
    tk_arena_release(arena, sorted);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}
