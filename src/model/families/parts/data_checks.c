#include "model/families/parts/data_checks.h"

#include <math.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/parts/columns.h"

/* Shares of a column's variance. The first is added to it, so that rounding leaves the covariance
 * positive definite. A column is collinear if those before it leave less than the second. */
static const double RIDGE = 1e-11, MIN_UNEXPLAINED = 1e-8;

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
        lower[i * p + i] *= 1 + RIDGE;
    size_t first = lower && tk_cholesky(lower, p) ? 0 : p;
    while (first < p &&
           pow(lower[first * p + first], 2) > MIN_UNEXPLAINED * covariance[first * p + first])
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
