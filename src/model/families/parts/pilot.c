#include "model/families/parts/pilot.h"

#include <math.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/parts/columns.h"

double tk_residual_variance(const double *factor, size_t side, size_t predictors, size_t response,
                            size_t n)
{
    const double *row = factor + response * side, whole = tk_dot(row, row, side) / (double)n;
    if (n < predictors + 3)
        return whole > 0 ? whole : 1;
    const double left = tk_dot(row + predictors, row + predictors, side - predictors);
    return whole > 0 ? fmax(left / (double)(n - predictors), 1e-16 * whole) : 1;
}

static double squares_of(const double *y, size_t n)
{
    return (double)n * pow(tk_scaling_of(y, n).spread, 2);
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

/* The default prior lets m tied rows shrink a component's sd by sqrt(m / 2), at a weight of m / n.
 */
const char *tk_ties_warning(const double *y, size_t n, const char *column, tk_arena *arena)
{
    double *sorted = tk_sorted_copy(y, n, arena);
    size_t most = 0;
    for (size_t i = 0, run = 0; sorted && i < n; i++) {
        run = i > 0 && sorted[i] == sorted[i - 1] ? run + 1 : 1;
        most = tk_max_size(most, run);
    }
    tk_arena_release(arena, sorted);
    if ((double)most * sqrt((double)most / 2) <= (double)n)
        return NULL;
    return tk_arena_printf(
        arena,
        "%zu of the %zu values of '%s' are equal, so normal components can win by sitting on ties, "
        "and their number need not count clusters. For counts use family=poisson, for ratings "
        "latent_class, or fix the spread with sd=.",
        most, n, column);
}

const char *tk_collinearity_warning(const double *covariance, size_t p, size_t n,
                                    const char *const *columns, tk_arena *arena)
{
    double *lower = n > p + 1 ? tk_arena_copy(arena, covariance, p * p, sizeof *lower) : NULL;
    for (size_t i = 0; lower && i < p; i++)
        lower[i * p + i] *= 1 + 1e-11; /* so that rounding leaves it positive definite */
    size_t first = lower && tk_cholesky(lower, p) ? 0 : p;
    while (first < p && pow(lower[first * p + first], 2) > 1e-8 * covariance[first * p + first])
        first++;
    tk_arena_release(arena, lower);
    if (first == p)
        return NULL;
    return tk_arena_printf(
        arena,
        "'%s' is all but a linear function of the columns before it, as a copy "
        "or a total is, so the priors may decide which model wins. Leave it out.",
        columns[first]);
}
