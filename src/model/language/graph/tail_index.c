/* A response is y = g(z) for its variate z, as exp(z) is for `log(y) ~`. At each open end,
 *   P(|z| > t) ~ t^-a       and  |g| ~ |z|^p       give the index a / p,
 *   P(|z| > t) ~ exp(-r t)  and  |g| ~ exp(c |z|)  give r / c,
 * where r = 0 for any tail that is heavier than exponential. A pole of g at 0 gives 1, as for
 * `1 / y ~ normal(m, s)`. A mixture has the least index of its components. */
#include "model/language/graph/tail_index.h"

#include <math.h>
#include <string.h>

#include "model/language/graph/walk.h"

/* Where p and c are measured, and the digits that are kept, so that whole ones are exact. */
static const double POWER_PROBE = 0x1p64, EXPONENT_PROBE = 32, RESOLUTION = 0x1p-20;

typedef struct tail {
    double power, rate; /* a and r */
} tail;

static bool is(const tk_dist *dist, const char *name)
{
    return strcmp(dist->distribution->name, name) == 0;
}

static tail tail_of(const tk_dist *dist, const double *values, bool is_upper)
{
    const double first = dist->count > 0 ? values[dist->arguments[0]] : NAN;
    const double second = dist->count > 1 ? values[dist->arguments[1]] : NAN;
    if (dist->is_discrete || is(dist, "normal"))
        return (tail){INFINITY, INFINITY};
    if (is(dist, "student_t") || is(dist, "half_student_t") || is(dist, "inv_gamma"))
        return (tail){first, 0};
    if (is(dist, "loglogistic") || is(dist, "pareto"))
        return (tail){second, 0};
    if (is(dist, "cauchy") || is(dist, "half_cauchy"))
        return (tail){1, 0};
    if (is(dist, "lognormal") || (is(dist, "weibull") && first < 1))
        return (tail){INFINITY, 0};
    if (is(dist, "logistic") || is(dist, "double_exponential") ||
        (is(dist, "gumbel") && is_upper) || (is(dist, "weibull") && first == 1))
        return (tail){INFINITY, 1 / second};
    if (is(dist, "exponential") || is(dist, "gamma"))
        return (tail){INFINITY, dist->count > 1 ? second : first};
    return (tail){INFINITY, is(dist, "chi_square") ? 0.5 : INFINITY};
}

static double size_at(const tk_graph *graph, tk_ref restore, double z)
{
    return fabs(tk_evaluate_formula(graph, restore, &z));
}

static double rounded(double x)
{
    return round(x / RESOLUTION) * RESOLUTION;
}

/* `side` is 1 or -1. */
static double index_at_end(const tk_graph *graph, tk_ref restore, tail own, double side)
{
    if (isinf(own.rate))
        return INFINITY;
    const double far = size_at(graph, restore, side * 2 * POWER_PROBE);
    if (isinf(far)) {
        const double z = side * EXPONENT_PROBE;
        return own.rate / rounded(log(size_at(graph, restore, 2 * z) / size_at(graph, restore, z)) /
                                  EXPONENT_PROBE);
    }
    const double p = rounded(log2(far / size_at(graph, restore, side * POWER_PROBE)));
    return p > 0 ? own.power / p : INFINITY;
}

/* Within `low` and `high`, to which a mixture may be truncated. */
static double index_of(const tk_graph *graph, tk_ref restore, const tk_dist *dist,
                       const double *values, double low, double high)
{
    double index = INFINITY;
    low = fmax(low, values[dist->low]);
    high = fmin(high, values[dist->high]);
    if (dist->components) {
        for (size_t k = 0; k < dist->count; k++)
            if (values[dist->arguments[k]] > 0)
                index =
                    fmin(index, index_of(graph, restore, &dist->components[k], values, low, high));
        return index;
    }
    if (low < 0 && high > 0 && isinf(size_at(graph, restore, 0)))
        index = 1;
    if (isinf(low))
        index = fmin(index, index_at_end(graph, restore, tail_of(dist, values, false), -1));
    if (isinf(high))
        index = fmin(index, index_at_end(graph, restore, tail_of(dist, values, true), 1));
    return index;
}

double tk_tail_index(const tk_graph *graph, const tk_response *response, const double *values)
{
    return index_of(graph, response->restore, &response->dist, values, -INFINITY, INFINITY);
}
