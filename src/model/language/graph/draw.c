#include "model/language/graph/draw.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/language/graph/walk.h"

void tk_add_root(tk_ref_list *roots, tk_ref ref, tk_arena *arena)
{
    tk_ref *refs = tk_arena_grow(arena, roots->refs, roots->count, sizeof *refs);
    if (refs) {
        roots->refs = refs;
        refs[roots->count++] = ref;
    }
}

void tk_add_law_roots(tk_ref_list *roots, const tk_law *law, tk_arena *arena)
{
    const tk_ref refs[] = {law->low,        law->high,     law->whole_low,
                           law->whole_high, law->log_mass, law->is_valid};
    for (size_t i = 0; i < sizeof refs / sizeof *refs; i++)
        tk_add_root(roots, refs[i], arena);
    for (size_t k = 0; k < law->count; k++) {
        tk_add_root(roots, law->arguments[k], arena);
        if (law->components)
            tk_add_law_roots(roots, &law->components[k], arena);
    }
}

bool tk_law_is_hierarchical(const tk_graph *graph, const tk_law *law, tk_ref *location,
                            tk_ref *scale)
{
    const char *const *names = law->distribution->arguments;
    const size_t count = law->count;
    if (law->distribution->form != TK_FORM_PLAIN || law->is_truncated || count < 2 ||
        strcmp(names[count - 2], "mu") != 0 || strcmp(names[count - 1], "sigma") != 0)
        return false;
    *location = law->arguments[count - 2];
    *scale = law->arguments[count - 1];
    return tk_varies(graph, *scale) & TK_BY_POINT;
}

bool tk_law_is_written(const tk_law *law)
{
    bool found = law->distribution->form == TK_FORM_WRITTEN;
    for (size_t k = 0; law->components && k < law->count; k++)
        found |= tk_law_is_written(&law->components[k]);
    return found;
}

/* A mixture's component or a category, from 0. Logits choose by Gumbel's maximum. */
static size_t draw_choice(const tk_law *law, const double *values, tk_random *random)
{
    size_t chosen = 0;
    if (law->distribution->form == TK_FORM_CATEGORICAL_LOGIT) {
        double best = -INFINITY;
        for (size_t k = 0; k < law->count; k++) {
            const double score = values[law->arguments[k]] - log(-log(tk_random_uniform(random)));
            chosen = score > best ? k : chosen;
            best = fmax(best, score);
        }
        return chosen;
    }
    double left = tk_random_uniform(random);
    while (chosen + 1 < law->count && (left -= values[law->arguments[chosen]]) > 0)
        chosen++;
    return chosen;
}

/* The variate as the distribution's generator gives it. `arguments` is left holding room for y
 * and then the arguments, as the tails' formulas take them. */
static double generate(const tk_law *law, const double *values, tk_random *random,
                       double *arguments)
{
    for (size_t k = 0; k < law->count; k++)
        arguments[k + 1] = values[law->arguments[k]];
    return law->distribution->draw(random, arguments + 1);
}

/* Rises with `u`. For a discrete law `low` is the last value below the support. */
static double point_at(const tk_law *law, double u, double low, double high)
{
    const double x = tk_constrain(isinf(low) ? -u : u, low, high);
    return law->is_discrete ? fmax(ceil(x), low + 1) : x;
}

/* Solves for the quantile by bisection, in the tail where it keeps its digits. */
static double invert(const tk_graph *graph, const tk_law *law, const double *values,
                     tk_random *random, double *arguments)
{
    const double low = values[law->low] - law->is_discrete, high = values[law->high];
    arguments[0] = low;
    const bool from_below =
        isinf(low) || low <= values[law->whole_low] - law->is_discrete ||
        (isfinite(high) && tk_evaluate_formula(graph, law->log_below, arguments) < -M_LN2);
    const tk_ref tail = from_below ? law->log_below : law->log_above;
    const bool at_edge =
        from_below ? values[law->low] <= values[law->whole_low] : high >= values[law->whole_high];
    arguments[0] = from_below ? low : high;
    const double parts[] = {at_edge ? -INFINITY : tk_evaluate_formula(graph, tail, arguments),
                            values[law->log_mass] + log(tk_random_uniform(random))};
    const double target = tk_log_sum_exp(parts, 2);
    /* A truncated law has an end, and its distance from that is within e^-700 and e^700. */
    double left = -700, right = 700;
    for (int step = 0; step < 64; step++) {
        const double middle = (left + right) / 2;
        arguments[0] = point_at(law, middle, low, high);
        const bool is_past = (tk_evaluate_formula(graph, tail, arguments) < target) != from_below;
        *(is_past ? &right : &left) = middle;
    }
    return point_at(law, right, low, high);
}

double tk_law_draw(const tk_graph *graph, const tk_law *law, const double *values,
                   tk_random *random)
{
    if (values[law->is_valid] != 1 || law->distribution->form == TK_FORM_WRITTEN)
        return NAN;
    if (law->components)
        return tk_law_draw(graph, &law->components[draw_choice(law, values, random)], values,
                           random);
    if (!law->distribution->draw)
        return (double)draw_choice(law, values, random) + 1;
    double arguments[TK_MOST_ARGUMENTS + 1] = {0};
    /* Rejection first, which is quick unless the truncation keeps little. */
    for (int attempt = 0; attempt < 50; attempt++) {
        const double raw = generate(law, values, random, arguments);
        const double x = law->is_discrete
                             ? raw
                             : tk_constrain(raw, values[law->whole_low], values[law->whole_high]);
        if (!law->is_truncated || (x >= values[law->low] && x <= values[law->high]))
            return x;
    }
    return invert(graph, law, values, random, arguments);
}

double tk_law_draw_unconstrained(const tk_graph *graph, const tk_law *law, const double *values,
                                 tk_random *random)
{
    double arguments[TK_MOST_ARGUMENTS + 1];
    if (law->components || law->is_truncated || values[law->is_valid] != 1)
        return tk_unconstrain(tk_law_draw(graph, law, values, random), values[law->low],
                              values[law->high]);
    return generate(law, values, random, arguments);
}

void tk_law_draw_simplex(const tk_law *law, const double *values, tk_random *random, double *logs)
{
    const bool is_valid = values[law->is_valid] == 1;
    for (size_t k = 0; k < law->count; k++)
        logs[k] = is_valid ? tk_random_log_gamma(random, values[law->arguments[k]]) : NAN;
    const double total = tk_log_sum_exp(logs, law->count);
    for (size_t k = 0; k < law->count; k++)
        logs[k] -= total;
}
