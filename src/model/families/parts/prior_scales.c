#include "model/families/parts/prior_scales.h"

#include <math.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/parts/columns.h"

double tk_residual_variance(const double *factor, size_t side, size_t predictors, size_t response,
                            size_t n)
{
    const double *row = factor + response * side, whole = tk_dot(row, row, side) / (double)n;
    if (n < predictors + TK_MIN_RESIDUAL_FREEDOM)
        return whole > 0 ? whole : 1;
    const double left = tk_dot(row + predictors, row + predictors, side - predictors);
    return whole > 0 ? fmax(left / (double)(n - predictors), TK_MIN_RESIDUAL_SHARE * whole) : 1;
}

static double squares_of(const double *y, size_t n)
{
    return (double)n * pow(tk_scaling_of(y, n).sd, 2);
}

/* The fall in the sum of squares from the best cut of a sorted group, and its place. */
static double best_cut(const double *y, size_t n, size_t *cut)
{
    const double mean = tk_scaling_of(y, n).centre;
    double best = 0, below = 0;
    for (size_t i = 1; i < n; i++) {
        below += y[i - 1] - mean;
        const double gain = below * below * (double)n / ((double)i * (double)(n - i));
        if (gain > best) {
            best = gain;
            *cut = i;
        }
    }
    return best;
}

double tk_component_variance(const double *y, size_t n, tk_arena *arena)
{
    enum { GROUPS = 4, POINTS_A_CUT = 15 };
    double *sorted = tk_sorted_copy(y, n, arena), within = 0;
    size_t from[GROUPS] = {0}, size[GROUPS] = {n}, groups = 1;
    for (; sorted && groups < tk_min_size(GROUPS, 1 + n / POINTS_A_CUT); groups++) {
        size_t chosen = 0, place = 0;
        double best = 0;
        for (size_t g = 0, cut = 0; g < groups; g++) {
            const double gain = best_cut(sorted + from[g], size[g], &cut);
            chosen = gain > best ? g : chosen;
            place = gain > best ? cut : place;
            best = fmax(best, gain);
        }
        if (place == 0)
            break;
        from[groups] = from[chosen] + place;
        size[groups] = size[chosen] - place;
        size[chosen] = place;
    }
    for (size_t g = 0; sorted && g < groups; g++)
        within += squares_of(sorted + from[g], size[g]);
    tk_arena_release(arena, sorted);
    return fmin(squares_of(y, n) / 4, within > 0 ? 2 * within : INFINITY) / (double)n;
}
