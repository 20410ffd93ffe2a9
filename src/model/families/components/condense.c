/* The sorted column is cut into bins, and each becomes the two-point Gauss rule of its own
 * empirical distribution. For its mean m and its central moments m2 and m3, the nodes are
 *   m + c -+ sqrt(c^2 + m2),   where c = m3 / (2 m2),
 * which sum any cubic exactly. O(n log n). */
#include "model/families/components/condense.h"

#include <math.h>

#include "base/special.h"

/* The distinct rows must be so many times as many as the nodes. */
enum { MIN_SAVING = 3 };

/* Returns the number of nodes. */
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

/* A bin holds at most 1 / `bins` of the numbers, and spans at most 1 / `bins` of their range. */
static size_t bin(const double *sorted, size_t n, size_t bins, double *nodes, double *weights)
{
    const double width = (sorted[n - 1] - sorted[0]) / (double)bins;
    size_t used = 0;
    for (size_t from = 0, to = 0; from < n; from = to) {
        while (to < n && to - from <= n / bins && sorted[to] - sorted[from] <= width)
            to++;
        used += add_bin(sorted + from, to - from, nodes + used, weights + used);
    }
    return used;
}

/* Such a row's cells are the constant predictor and the response. */
tk_features tk_condense(const tk_observations *rows, size_t distinct, size_t bins, tk_arena *arena)
{
    const tk_components *components = rows->components;
    const tk_emission *normal = components->emissions[0];
    const size_t room = 4 * (bins + 1), n = rows->features.n;
    if (!normal->type->is_continuous || components->cell_count != 2 ||
        distinct <= MIN_SAVING * room)
        return (tk_features){0};
    double *sorted = TK_NEW(arena, double, n + room),
           *weights = TK_NEW(arena, double, tk_padded(room));
    double *values = TK_NEW(arena, double, components->width *tk_padded(room));
    if (arena->failed)
        return (tk_features){0};
    for (size_t i = 0; i < n; i++)
        sorted[i] = rows->cells[2 * i + 1];
    const size_t observed = tk_keep_observed(sorted, n);
    tk_sort_numbers(sorted, observed);
    const size_t count = bin(sorted, observed, bins, sorted + n, weights),
                 stride = tk_padded(count);
    for (size_t i = 0; i < count; i++) {
        values[i] = 1;
        normal->type->describe(normal, (const double[]){1, sorted[n + i]}, stride,
                               values + normal->feature_at * stride + i);
    }
    tk_arena_release(arena, sorted);
    return (tk_features){count, components->width, values, weights};
}
