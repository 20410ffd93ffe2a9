/* A distribution's density, mean, support and truncation, as nodes. */
#include <math.h>

#include "model/language/compile/compiler.h"

tk_ref tk_dist_formula(tk_compiler *c, const tk_dist *dist, const char *text, tk_ref y)
{
    tk_ref arguments[TK_MAX_ARGUMENTS + 1] = {y};
    memcpy(arguments + 1, dist->arguments, dist->count * sizeof *arguments);
    return tk_substitute(c->graph, tk_compile_formula(c, text, dist->distribution->arguments),
                         arguments);
}

tk_ref tk_guard(tk_compiler *c, tk_ref holds, tk_ref log_density)
{
    const tk_ref never = tk_constant(c->graph, -INFINITY);
    return tk_binary(c->graph, TK_OP_ADD, log_density,
                     tk_ternary(c->graph, TK_OP_SELECT, holds, TK_ZERO, never));
}

tk_ref tk_extreme(tk_compiler *c, tk_op op, tk_ref a, tk_ref b)
{
    if (tk_binary(c->graph, TK_OP_LESS_EQUAL, a, b) == TK_ONE)
        return op == TK_OP_MIN ? a : b;
    if (tk_binary(c->graph, TK_OP_LESS_EQUAL, b, a) == TK_ONE)
        return op == TK_OP_MIN ? b : a;
    return tk_binary(c->graph, op, a, b);
}

tk_ref tk_dist_supports(tk_compiler *c, const tk_dist *dist, tk_ref y)
{
    tk_graph *g = c->graph;
    tk_ref holds = TK_ZERO;
    for (size_t k = 0; dist->components && k < dist->count; k++) {
        const tk_ref part = tk_dist_supports(c, &dist->components[k], y);
        holds = k == 0                              ? part
                : part == TK_ONE || holds == TK_ONE ? TK_ONE
                                                    : tk_binary(g, TK_OP_MAX, holds, part);
    }
    if (dist->components)
        return holds;
    const bool open = dist->distribution->is_open;
    holds = tk_binary(g, open && dist->low == dist->whole_low ? TK_OP_LESS : TK_OP_LESS_EQUAL,
                      dist->low, y);
    holds =
        tk_both(c, holds,
                tk_binary(g, open && dist->high == dist->whole_high ? TK_OP_LESS : TK_OP_LESS_EQUAL,
                          y, dist->high));
    return dist->is_discrete ? tk_both(c, holds, tk_is_whole(c, y)) : holds;
}

static tk_ref mixture_density(tk_compiler *c, const tk_dist *dist, tk_ref y)
{
    tk_graph *g = c->graph;
    const tk_value terms = tk_value_vector(c, dist->count);
    const tk_ref supported = tk_dist_supports(c, dist, y), never = tk_constant(g, -INFINITY);
    for (size_t k = 0; k < terms.count; k++) {
        const tk_dist *part = &dist->components[k];
        const tk_ref holds = tk_dist_supports(c, part, y), density = tk_dist_density(c, part, &y);
        const tk_ref term =
            tk_binary(g, TK_OP_ADD, tk_unary(g, TK_OP_LOG, dist->arguments[k]), density);
        terms.refs[k] = holds == supported ? term : tk_ternary(g, TK_OP_SELECT, holds, term, never);
    }
    return tk_graph_log_sum_exp(g, terms.refs, terms.count);
}

static tk_ref dirichlet_density(tk_compiler *c, const tk_dist *dist, const tk_ref *y)
{
    static const char *const NAMES[] = {"alpha", NULL};
    tk_graph *g = c->graph;
    const tk_ref formula = tk_compile_formula(c, "(alpha - 1) * log(y) - lgamma(alpha)", NAMES);
    const tk_value terms = tk_value_vector(c, dist->count);
    for (size_t k = 0; k < terms.count; k++)
        terms.refs[k] = tk_substitute(g, formula, (tk_ref[]){y[k], dist->arguments[k]});
    const tk_ref total =
        tk_unary(g, TK_OP_LGAMMA, tk_reduce(g, TK_OP_ADD, dist->arguments, dist->count));
    return tk_binary(g, TK_OP_ADD, total, tk_reduce(g, TK_OP_ADD, terms.refs, terms.count));
}

static tk_value category_logs(tk_compiler *c, const tk_dist *dist)
{
    tk_graph *g = c->graph;
    const bool from_logits = dist->distribution->form == TK_FORM_CATEGORICAL_LOGIT;
    const tk_ref total =
        from_logits ? tk_graph_log_sum_exp(g, dist->arguments, dist->count) : TK_ZERO;
    const tk_value logs = tk_value_vector(c, dist->count);
    for (size_t k = 0; k < logs.count; k++)
        logs.refs[k] = dist->log_chances ? dist->log_chances[k]
                       : from_logits     ? tk_binary(g, TK_OP_SUBTRACT, dist->arguments[k], total)
                                         : tk_unary(g, TK_OP_LOG, dist->arguments[k]);
    return logs;
}

tk_ref tk_dist_density(tk_compiler *c, const tk_dist *dist, const tk_ref *y)
{
    const tk_distribution *d = dist->distribution;
    if (d->form == TK_FORM_MIXTURE)
        return mixture_density(c, dist, *y);
    if (d->form == TK_FORM_DIRICHLET)
        return dirichlet_density(c, dist, y);
    if (!d->log_density) {
        const tk_value logs = category_logs(c, dist);
        return tk_gather(c->graph, logs.refs, logs.count, *y);
    }
    return tk_binary(c->graph, TK_OP_SUBTRACT, tk_dist_formula(c, dist, d->log_density, *y),
                     dist->log_mass);
}

tk_ref tk_dist_mean(tk_compiler *c, const tk_dist *dist)
{
    tk_graph *g = c->graph;
    const tk_distribution *d = dist->distribution;
    if (d->log_density)
        return d->mean ? tk_dist_formula(c, dist, d->mean, TK_ZERO) : tk_constant(g, NAN);
    const tk_value terms =
        dist->components ? tk_value_vector(c, dist->count) : category_logs(c, dist);
    for (size_t k = 0; k < terms.count; k++) {
        const tk_ref weight =
            dist->components ? dist->arguments[k] : tk_unary(g, TK_OP_EXP, terms.refs[k]);
        terms.refs[k] = tk_binary(g, TK_OP_MULTIPLY, weight,
                                  dist->components ? tk_dist_mean(c, &dist->components[k])
                                                   : tk_constant(g, (double)k + 1));
    }
    return tk_reduce(g, TK_OP_ADD, terms.refs, terms.count);
}

/* Of a distribution before any truncation. A difference is taken in the tail where it keeps its
 * digits. */
static tk_ref whole_mass(tk_compiler *c, const tk_dist *dist, tk_ref low, tk_ref high)
{
    static const char *const NAMES[] = {"below_low", "below_high", "above_low", "above_high", NULL};
    tk_graph *g = c->graph;
    const tk_distribution *d = dist->distribution;
    const tk_ref cut = tk_binary(g, TK_OP_SUBTRACT, low, dist->is_discrete);
    if (high == dist->whole_high && dist->is_discrete && cut == dist->whole_low)
        return tk_substitute(g, tk_compile_formula(c, "log1m_exp(y)", NAMES),
                             (tk_ref[]){tk_dist_formula(c, dist, d->log_density, cut)});
    tk_ref above_low = tk_dist_formula(c, dist, d->log_above, cut);
    tk_ref below_high = tk_dist_formula(c, dist, d->log_below, high);
    tk_ref below_low = tk_dist_formula(c, dist, d->log_below, cut);
    tk_ref above_high = tk_dist_formula(c, dist, d->log_above, high);
    if (dist->is_discrete) { /* whose tails have no formula past the ends */
        const tk_ref never = tk_constant(g, -INFINITY);
        const tk_ref is_first = tk_binary(g, TK_OP_LESS_EQUAL, low, dist->whole_low);
        const tk_ref is_last = tk_binary(g, TK_OP_LESS_EQUAL, dist->whole_high, high);
        above_low = tk_ternary(g, TK_OP_SELECT, is_first, TK_ZERO, above_low);
        below_low = tk_ternary(g, TK_OP_SELECT, is_first, never, below_low);
        below_high = tk_ternary(g, TK_OP_SELECT, is_last, TK_ZERO, below_high);
        above_high = tk_ternary(g, TK_OP_SELECT, is_last, never, above_high);
    }
    if (high == dist->whole_high || low == dist->whole_low)
        return high == dist->whole_high ? above_low : below_high;
    const tk_ref formula = tk_compile_formula(c,
                                              "below_low < above_low ? "
                                              "log_diff_exp(below_high, below_low) : "
                                              "log_diff_exp(above_low, above_high)",
                                              NAMES);
    return tk_substitute(g, formula,
                         (tk_ref[]){TK_ZERO, below_low, below_high, above_low, above_high});
}

tk_ref tk_dist_log_mass(tk_compiler *c, size_t at, const tk_dist *dist, tk_ref low, tk_ref high)
{
    tk_graph *g = c->graph;
    if (dist->components) {
        const tk_value terms = tk_value_vector(c, dist->count);
        for (size_t k = 0; k < terms.count; k++)
            terms.refs[k] = tk_binary(g, TK_OP_ADD, tk_unary(g, TK_OP_LOG, dist->arguments[k]),
                                      tk_dist_log_mass(c, at, &dist->components[k], low, high));
        return tk_graph_log_sum_exp(g, terms.refs, terms.count);
    }
    if (!dist->distribution->log_below) {
        tk_refuse(c, at, "%s has no distribution function here, so it cannot be censored",
                  dist->distribution->name);
        return TK_ZERO;
    }
    low = tk_extreme(c, TK_OP_MAX, dist->low, low);
    high = tk_extreme(c, TK_OP_MIN, dist->high, high);
    const tk_ref mass =
        tk_binary(g, TK_OP_SUBTRACT, whole_mass(c, dist, low, high), dist->log_mass);
    return tk_ternary(g, TK_OP_SELECT, tk_binary(g, TK_OP_LESS_EQUAL, low, high), mass,
                      tk_constant(g, -INFINITY));
}

/* A truncated mixture is a mixture of truncated components, reweighted by what each keeps. */
static void truncate_mixture(tk_compiler *c, size_t at, tk_dist *dist, tk_ref low, tk_ref high)
{
    tk_graph *g = c->graph;
    tk_ref *weights = TK_NEW(c->arena, tk_ref, dist->count);
    tk_dist *parts = tk_arena_copy(c->arena, dist->components, dist->count, sizeof *parts);
    if (!tk_spend_elements(c, dist->count * sizeof *parts / sizeof *weights))
        return;
    for (size_t k = 0; k < dist->count; k++) {
        tk_truncate(c, at, &parts[k], low, high);
        const tk_ref gain =
            tk_binary(g, TK_OP_SUBTRACT, parts[k].log_mass, dist->components[k].log_mass);
        weights[k] = tk_binary(g, TK_OP_ADD, gain, tk_unary(g, TK_OP_LOG, dist->arguments[k]));
        dist->is_valid = tk_both(c, dist->is_valid, parts[k].is_valid);
    }
    const tk_ref total = tk_graph_log_sum_exp(g, weights, dist->count);
    for (size_t k = 0; k < dist->count; k++)
        weights[k] = tk_unary(g, TK_OP_EXP, tk_binary(g, TK_OP_SUBTRACT, weights[k], total));
    dist->log_mass = tk_binary(g, TK_OP_ADD, dist->log_mass, total);
    dist->arguments = weights;
    dist->components = parts;
}

static tk_ref round_inwards(tk_compiler *c, tk_ref bound, bool up)
{
    const tk_ref turned = up ? tk_unary(c->graph, TK_OP_NEGATE, bound) : bound;
    const tk_ref rounded = tk_unary(c->graph, TK_OP_FLOOR, turned);
    return up ? tk_unary(c->graph, TK_OP_NEGATE, rounded) : rounded;
}

void tk_truncate(tk_compiler *c, size_t at, tk_dist *dist, tk_ref low, tk_ref high)
{
    tk_graph *g = c->graph;
    const tk_distribution *d = dist->distribution;
    low =
        tk_extreme(c, TK_OP_MAX, dist->low, dist->is_discrete ? round_inwards(c, low, true) : low);
    high = tk_extreme(c, TK_OP_MIN, dist->high,
                      dist->is_discrete ? round_inwards(c, high, false) : high);
    if (low == dist->low && high == dist->high)
        return;
    dist->low = low;
    dist->high = high;
    dist->is_truncated = true;
    const tk_ref is_wide =
        tk_binary(g, dist->is_discrete ? TK_OP_LESS_EQUAL : TK_OP_LESS, low, high);
    dist->is_valid =
        tk_both(c, dist->is_valid,
                tk_require(c, at, is_wide, high,
                           "the truncation leaves nothing of %s: its upper end must be "
                           "above its lower end",
                           d->name));
    if (dist->components) {
        truncate_mixture(c, at, dist, low, high);
    } else if (d->log_below) {
        dist->log_below = tk_compile_formula(c, d->log_below, d->arguments);
        dist->log_above = tk_compile_formula(c, d->log_above, d->arguments);
        dist->log_mass = whole_mass(c, dist, low, high);
        const tk_ref has_mass = tk_binary(g, TK_OP_LESS, tk_constant(g, -1e300), dist->log_mass);
        dist->is_valid = tk_both(c, dist->is_valid,
                                 tk_require(c, at, has_mass, dist->log_mass,
                                            "the truncation must keep a finite log probability"));
    } else if (d->form != TK_FORM_FLAT && d->form != TK_FORM_USER_DEFINED) {
        tk_refuse(c, at, "%s cannot be truncated", d->name);
    }
}
