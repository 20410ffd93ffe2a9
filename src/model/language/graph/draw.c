/* A truncated variate is drawn by rejection and, where that keeps failing, by inversion
 * (Devroye 1986): with the distribution function F and a uniform u, it solves
 *   F(x) = F(low) + u (F(high) - F(low))
 * by bisection, on the log scale. That takes BISECTIONS values of a tail. */
#include "model/language/graph/draw.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/language/graph/walk.h"

enum { MAX_REJECTIONS = 50, BISECTIONS = 64 };

/* A truncated distribution has an end. This bounds the log of a variate's distance from it. */
static const double MAX_LOG_DISTANCE = 700;

void tk_add_root(tk_ref_list *roots, tk_ref ref, tk_arena *arena)
{
    (void)TK_PUSH(arena, roots->refs, roots->count, ref);
}

void tk_add_dist_roots(tk_ref_list *roots, const tk_dist *dist, tk_arena *arena)
{
    const tk_ref refs[] = {dist->low,        dist->high,     dist->whole_low,
                           dist->whole_high, dist->log_mass, dist->is_valid};
    for (size_t i = 0; i < sizeof refs / sizeof *refs; i++)
        tk_add_root(roots, refs[i], arena);
    for (size_t k = 0; k < dist->count; k++) {
        tk_add_root(roots, dist->arguments[k], arena);
        if (dist->components)
            tk_add_dist_roots(roots, &dist->components[k], arena);
    }
}

bool tk_dist_is_hierarchical(const tk_graph *graph, const tk_dist *dist, tk_ref *location,
                             tk_ref *scale)
{
    const char *const *names = dist->distribution->arguments;
    const size_t count = dist->count;
    if (dist->distribution->form != TK_FORM_PLAIN || dist->is_truncated || count < 2 ||
        strcmp(names[count - 2], "mu") != 0 || strcmp(names[count - 1], "sigma") != 0)
        return false;
    *location = dist->arguments[count - 2];
    *scale = dist->arguments[count - 1];
    return tk_varies(graph, *scale) & TK_BY_POINT;
}

bool tk_dist_is_user_defined(const tk_dist *dist)
{
    bool found = dist->distribution->form == TK_FORM_USER_DEFINED;
    for (size_t k = 0; dist->components && k < dist->count; k++)
        found |= tk_dist_is_user_defined(&dist->components[k]);
    return found;
}

/* A mixture's component or a category, from 0. Logits choose by Gumbel's maximum. */
static size_t draw_choice(const tk_dist *dist, const double *values, tk_random *random)
{
    size_t chosen = 0;
    if (dist->distribution->form == TK_FORM_CATEGORICAL_LOGIT) {
        double best = -INFINITY;
        for (size_t k = 0; k < dist->count; k++) {
            const double score = values[dist->arguments[k]] - log(-log(tk_random_uniform(random)));
            chosen = score > best ? k : chosen;
            best = fmax(best, score);
        }
        return chosen;
    }
    double left = tk_random_uniform(random);
    while (chosen + 1 < dist->count && (left -= values[dist->arguments[chosen]]) > 0)
        chosen++;
    return chosen;
}

/* The variate as the distribution's generator gives it. `arguments` is left holding room for y
 * and then the arguments, as the tails' formulas take them. */
static double generate(const tk_dist *dist, const double *values, tk_random *random,
                       double *arguments)
{
    for (size_t k = 0; k < dist->count; k++)
        arguments[k + 1] = values[dist->arguments[k]];
    return dist->distribution->draw(random, arguments + 1);
}

/* Rises with `u`. For a discrete distribution `low` is the last value below the support. */
static double point_at(const tk_dist *dist, double u, double low, double high)
{
    const double x = tk_constrain(isinf(low) ? -u : u, low, high);
    return dist->is_discrete ? fmax(ceil(x), low + 1) : x;
}

/* Solves for the quantile by bisection, in the tail where it keeps its digits. */
static double invert(const tk_graph *graph, const tk_dist *dist, const double *values,
                     tk_random *random, double *arguments)
{
    const double low = values[dist->low] - dist->is_discrete, high = values[dist->high];
    arguments[0] = low;
    const bool from_below =
        isinf(low) || low <= values[dist->whole_low] - dist->is_discrete ||
        (isfinite(high) && tk_evaluate_formula(graph, dist->log_below, arguments) < -M_LN2);
    const tk_ref tail = from_below ? dist->log_below : dist->log_above;
    const bool at_edge = from_below ? values[dist->low] <= values[dist->whole_low]
                                    : high >= values[dist->whole_high];
    arguments[0] = from_below ? low : high;
    const double parts[] = {at_edge ? -INFINITY : tk_evaluate_formula(graph, tail, arguments),
                            values[dist->log_mass] + log(tk_random_uniform(random))};
    const double target = tk_log_sum_exp(parts, 2);
    double left = -MAX_LOG_DISTANCE, right = MAX_LOG_DISTANCE;
    for (int step = 0; step < BISECTIONS; step++) {
        const double middle = (left + right) / 2;
        arguments[0] = point_at(dist, middle, low, high);
        const bool is_past = (tk_evaluate_formula(graph, tail, arguments) < target) != from_below;
        if (is_past)
            right = middle;
        else
            left = middle;
    }
    return point_at(dist, right, low, high);
}

double tk_dist_draw(const tk_graph *graph, const tk_dist *dist, const double *values,
                    tk_random *random)
{
    if (values[dist->is_valid] != 1 || dist->distribution->form == TK_FORM_USER_DEFINED)
        return NAN;
    if (dist->components)
        return tk_dist_draw(graph, &dist->components[draw_choice(dist, values, random)], values,
                            random);
    if (!dist->distribution->draw)
        return (double)draw_choice(dist, values, random) + 1;
    double arguments[TK_MAX_ARGUMENTS + 1] = {0};
    /* Rejection first, which is quick unless the truncation keeps little. */
    for (int attempt = 0; attempt < MAX_REJECTIONS; attempt++) {
        const double raw = generate(dist, values, random, arguments);
        const double x = dist->is_discrete
                             ? raw
                             : tk_constrain(raw, values[dist->whole_low], values[dist->whole_high]);
        if (!dist->is_truncated || (x >= values[dist->low] && x <= values[dist->high]))
            return x;
    }
    return invert(graph, dist, values, random, arguments);
}

double tk_dist_draw_unconstrained(const tk_graph *graph, const tk_dist *dist, const double *values,
                                  tk_random *random)
{
    double arguments[TK_MAX_ARGUMENTS + 1];
    if (dist->components || dist->is_truncated || values[dist->is_valid] != 1)
        return tk_unconstrain(tk_dist_draw(graph, dist, values, random), values[dist->low],
                              values[dist->high]);
    return generate(dist, values, random, arguments);
}

void tk_dist_draw_simplex(const tk_dist *dist, const double *values, tk_random *random,
                          double *logs)
{
    const bool is_valid = values[dist->is_valid] == 1;
    for (size_t k = 0; k < dist->count; k++)
        logs[k] = is_valid ? tk_random_log_gamma(random, values[dist->arguments[k]]) : NAN;
    const double total = tk_log_sum_exp(logs, dist->count);
    for (size_t k = 0; k < dist->count; k++)
        logs[k] -= total;
}
