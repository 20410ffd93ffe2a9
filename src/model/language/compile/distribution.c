/* What stands to the right of ~: distributions with their arguments checked. */
#include <math.h>

#include "model/language/compile/compiler.h"

/* Probabilities that were typed or rounded may miss a sum of 1 by this. */
static const double SUM_TOLERANCE = 1e-6;

static size_t argument_count(const tk_distribution *d)
{
    size_t count = 0;
    while (d->arguments[count])
        count++;
    return count;
}

static void check_argument_count(tk_compiler *c, const tk_expr *call, const tk_distribution *d)
{
    const size_t count = argument_count(d);
    const char *const *names = d->arguments;
    if (d->form == TK_FORM_MIXTURE && call->count < 2)
        tk_refuse(c, call->at,
                  "mixture takes the weights and then the components, as in "
                  "mixture(w, normal(mu, sigma))");
    else if (d->form != TK_FORM_MIXTURE && call->count != count)
        tk_refuse(c, call->at, "%s(%s%s%s%s%s) takes %zu argument%s, not %zu", d->name,
                  count > 0 ? names[0] : "", count > 1 ? ", " : "", count > 1 ? names[1] : "",
                  count > 2 ? ", " : "", count > 2 ? names[2] : "", count, count == 1 ? "" : "s",
                  call->count);
}

static tk_ref in_domain(tk_compiler *c, tk_domain domain, tk_ref x, tk_ref first)
{
    tk_graph *g = c->graph;
    if (tk_is_constant(g, x) && !isfinite(g->nodes[x].value))
        return TK_ZERO;
    if (domain == TK_IS_FINITE)
        return TK_ONE;
    if (domain == TK_IS_POSITIVE || domain == TK_IS_ABOVE_FIRST)
        return tk_binary(g, TK_OP_LESS, domain == TK_IS_ABOVE_FIRST ? first : TK_ZERO, x);
    const tk_ref from_zero = tk_binary(g, TK_OP_LESS_EQUAL, TK_ZERO, x);
    if (domain == TK_IS_FROM_ZERO)
        return from_zero;
    return tk_both(c, from_zero,
                   domain == TK_IS_COUNT ? tk_is_whole(c, x)
                                         : tk_binary(g, TK_OP_LESS_EQUAL, x, TK_ONE));
}

/* Argument `k` has the domain of number `role` in the table of distributions. */
static void require_domain(tk_compiler *c, size_t at, tk_dist *dist, size_t k, size_t role)
{
    static const char *const WORDS[] = {"finite",         "positive",
                                        "0 or more",      "from 0 to 1",
                                        "a whole number", "above the first argument"};
    const tk_distribution *d = dist->distribution;
    const tk_domain domain = d->domains[role];
    const tk_ref x = dist->arguments[k];
    if (domain == TK_IS_COUNT && tk_varies(c->graph, x) & TK_BY_POINT)
        tk_refuse(c, at, "the number of trials cannot depend on a parameter");
    const bool is_infinite = tk_is_constant(c->graph, x) && isinf(c->graph->nodes[x].value);
    const tk_ref holds =
        tk_require(c, at, in_domain(c, domain, x, dist->arguments[0]), x, "%s's %s must be %s",
                   d->name, d->arguments[role], WORDS[is_infinite ? TK_IS_FINITE : domain]);
    dist->is_valid = tk_both(c, dist->is_valid, holds);
}

tk_ref tk_require_unit_sum(tk_compiler *c, size_t at, const tk_ref *refs, size_t count,
                           const char *what)
{
    tk_graph *g = c->graph;
    const tk_ref total = tk_reduce(g, TK_OP_ADD, refs, count);
    const tk_ref miss = tk_unary(g, TK_OP_ABS, tk_binary(g, TK_OP_SUBTRACT, total, TK_ONE));
    const tk_ref holds = tk_binary(g, TK_OP_LESS, miss, tk_constant(g, SUM_TOLERANCE));
    if (tk_varies(g, total) != TK_BY_POINT)
        return tk_require(c, at, holds, total, "%s must sum to 1", what);
    if (tk_value_at_test_point(c, miss) > SUM_TOLERANCE)
        tk_refuse(c, at, "%s must sum to 1; give them a dirichlet prior, or use softmax", what);
    return holds;
}

static tk_dists new_dists(tk_compiler *c, const tk_distribution *d, tk_shape shape,
                          size_t arguments)
{
    tk_dists dists = {.shape = shape, .count = tk_value_new(c, shape).count};
    if (!tk_spend_elements(c, dists.count * (arguments + sizeof(tk_dist) / sizeof(tk_ref))))
        return (tk_dists){0};
    dists.items = TK_NEW(c->arena, tk_dist, dists.count);
    tk_ref *refs = TK_NEW(c->arena, tk_ref, dists.count * arguments);
    if (tk_failed(c))
        return (tk_dists){0};
    for (size_t i = 0; i < dists.count; i++)
        dists.items[i] = (tk_dist){.distribution = d,
                                   .count = arguments,
                                   .arguments = refs + i * arguments,
                                   .is_discrete = d->is_discrete,
                                   .is_valid = TK_ONE};
    return dists;
}

static void set_support(tk_dist *dist, tk_ref low, tk_ref high)
{
    dist->low = dist->whole_low = low;
    dist->high = dist->whole_high = high;
}

/* bernoulli(inv_logit(x)) is bernoulli_logit(x), which keeps its digits where p rounds to 1. */
static void absorb_link(const tk_compiler *c, tk_dist *dist)
{
    static const struct {
        const char *name, *linked;
        tk_op link;
    } LINKS[] = {{"bernoulli", "bernoulli_logit", TK_OP_INV_LOGIT},
                 {"bernoulli", "bernoulli_probit", TK_OP_PHI},
                 {"binomial", "binomial_logit", TK_OP_INV_LOGIT}};
    for (size_t i = 0; i < sizeof LINKS / sizeof *LINKS; i++) {
        if (strcmp(dist->distribution->name, LINKS[i].name) != 0)
            continue;
        const tk_node *chance = &c->graph->nodes[dist->arguments[dist->count - 1]];
        if (chance->op == LINKS[i].link) {
            dist->distribution = tk_find_distribution(LINKS[i].linked);
            dist->arguments[dist->count - 1] = chance->operand[0];
        }
    }
}

static void finish_plain(tk_compiler *c, const size_t *places, tk_dist *dist)
{
    for (size_t k = 0; k < dist->count && k < TK_MAX_ARGUMENTS; k++)
        require_domain(c, places[k], dist, k, k);
    absorb_link(c, dist);
    const tk_distribution *d = dist->distribution;
    const tk_ref low = tk_dist_formula(c, dist, d->low ? d->low : "-inf", TK_ZERO);
    set_support(dist, low, tk_dist_formula(c, dist, d->high ? d->high : "inf", TK_ZERO));
}

tk_dist *tk_make_dist(tk_compiler *c, size_t at, const char *name, tk_ref first, tk_ref second)
{
    const tk_distribution *d = tk_find_distribution(name);
    tk_dist *dist = new_dists(c, d, (tk_shape){0}, argument_count(d)).items;
    if (dist) {
        dist->arguments[dist->count - 1] = second;
        dist->arguments[0] = first;
        finish_plain(c, (size_t[TK_MAX_ARGUMENTS]){at, at}, dist);
    }
    return dist;
}

static tk_dists compile_plain(tk_compiler *c, const tk_expr *call, const tk_distribution *d)
{
    tk_value values[TK_MAX_ARGUMENTS];
    size_t places[TK_MAX_ARGUMENTS] = {0}, count = 0;
    tk_shape shape = {0};
    for (const tk_expr *child = call->first; child; child = child->next) {
        places[count] = child->at;
        values[count] = tk_compile_expr(c, child);
        shape = tk_broadcast(c, child->at, shape, values[count++].shape);
    }
    const tk_dists dists = new_dists(c, d, shape, count);
    for (size_t i = 0; i < dists.count; i++) {
        for (size_t k = 0; k < count; k++)
            dists.items[i].arguments[k] = values[k].refs[i % values[k].count];
        finish_plain(c, places, &dists.items[i]);
    }
    return dists;
}

static void fill_vector(tk_compiler *c, size_t at, tk_dist *dist, const tk_value *value,
                        size_t first)
{
    for (size_t k = 0; k < dist->count; k++) {
        dist->arguments[k] = value->refs[(first + k) % value->count];
        require_domain(c, at, dist, k, 0);
    }
    const tk_form form = dist->distribution->form;
    if ((form == TK_FORM_CATEGORICAL || form == TK_FORM_MIXTURE) && !value->is_simplex)
        dist->is_valid = tk_both(
            c, dist->is_valid,
            tk_require_unit_sum(c, at, dist->arguments, dist->count,
                                form == TK_FORM_MIXTURE ? "the weights" : "the probabilities"));
}

/* A matrix of arguments gives one distribution a row. */
static tk_dists compile_vector_dist(tk_compiler *c, const tk_expr *call, const tk_distribution *d,
                                    size_t width)
{
    const tk_value value = tk_compile_expr(c, call->first);
    const size_t rank = value.shape.rank, at = call->first->at;
    const bool is_dirichlet = d->form == TK_FORM_DIRICHLET;
    const tk_axis last = rank > 0 ? value.shape.axes[rank - 1] : (tk_axis){.length = width};
    if (!is_dirichlet && rank == 0)
        tk_refuse(c, at, "%s takes a vector with an element for each category", d->name);
    if (is_dirichlet && width == 0)
        tk_refuse(c, call->at, "dirichlet is the distribution of a vector, such as `param w[3]`");
    else if (is_dirichlet && last.length != width)
        tk_refuse(c, at, "this has %zu elements, but the simplex has %zu", last.length, width);
    tk_dists dists = new_dists(c, d, (tk_shape){rank == 2, {value.shape.axes[0]}}, last.length);
    dists.categories = last;
    for (size_t i = 0; i < dists.count; i++) {
        fill_vector(c, at, &dists.items[i], &value, i * last.length);
        set_support(&dists.items[i], is_dirichlet ? TK_ZERO : TK_ONE,
                    tk_constant(c->graph, is_dirichlet ? 1 : (double)last.length));
    }
    return dists;
}

/* The log chance of each gap between the cutpoints, as a sum that keeps its digits. */
static tk_dists compile_ordinal(tk_compiler *c, const tk_expr *call)
{
    static const char *const NAMES[] = {"low", "high", NULL};
    static const char *const LOGS[] = {
        "log_inv_logit(high - y)",
        "log_inv_logit(y - low) + log_inv_logit(high - y) + log1m_exp(low - high)",
        "log_inv_logit(y - low)"};
    const tk_ref eta = tk_compile_scalar(c, call->first, "ordered_logistic's eta");
    const tk_value cuts = tk_compile_expr(c, call->last);
    if (cuts.shape.rank == 2)
        tk_refuse(c, call->last->at, "the cutpoints are a vector, not a matrix");
    tk_dists dists =
        new_dists(c, tk_find_distribution("categorical"), (tk_shape){0}, cuts.count + 1);
    tk_dist *dist = dists.items;
    tk_ref *logs = TK_NEW(c->arena, tk_ref, cuts.count + 1);
    tk_ref *ordinal = TK_NEW(c->arena, tk_ref, cuts.count + 1);
    for (size_t k = 0; dist && logs && ordinal && k <= cuts.count; k++) {
        const bool is_inner = k > 0 && k < cuts.count;
        const tk_ref ends[] = {eta, cuts.refs[k - (k > 0)], cuts.refs[k - (k == cuts.count)]};
        const tk_ref formula = tk_compile_formula(c, LOGS[is_inner ? 1 : k ? 2 : 0], NAMES);
        logs[k] = tk_substitute(c->graph, formula, ends);
        ordinal[k] = k == 0 ? eta : cuts.refs[k - 1];
        dist->log_chances = logs;
        dist->ordinal = ordinal;
        dist->arguments[k] = tk_unary(c->graph, TK_OP_EXP, logs[k]);
        if (is_inner)
            dist->is_valid = tk_both(c, dist->is_valid,
                                     tk_require(c, call->last->at,
                                                tk_binary(c->graph, TK_OP_LESS, ends[1], ends[2]),
                                                ends[2], "each cutpoint must be above the last"));
        set_support(dist, TK_ONE, tk_constant(c->graph, (double)cuts.count + 1));
    }
    dists.categories.length = cuts.count + 1;
    dists.is_ordinal = true;
    return dists;
}

static tk_dists compile_components(tk_compiler *c, const tk_expr *first)
{
    tk_dists all = {0};
    for (const tk_expr *child = first; child; child = child->next) {
        const tk_dists dists = tk_compile_dists(c, child, 0);
        if (dists.shape.rank == 2)
            tk_refuse(c, child->at, "the components of a mixture cannot form a matrix");
        for (size_t i = 0; i < dists.count && !tk_failed(c); i++) {
            if (dists.items[i].distribution->form == TK_FORM_FLAT)
                tk_refuse(c, child->at, "flat() cannot be a component of a mixture");
            if (all.count > 0 && all.items[0].is_discrete != dists.items[i].is_discrete)
                tk_refuse(c, child->at,
                          "a mixture cannot join a discrete and a continuous "
                          "distribution: it would have no density");
            (void)TK_PUSH(c->arena, all.items, all.count, dists.items[i]);
        }
    }
    return all;
}

/* Completes a mixture whose weights are in place. */
static void set_components(tk_compiler *c, tk_dist *dist, tk_dist *parts)
{
    dist->components = parts;
    dist->is_discrete = parts[dist->count - 1].is_discrete;
    set_support(dist, parts[0].low, parts[0].high);
    for (size_t k = 0; k < dist->count; k++) {
        const tk_ref low = tk_extreme(c, TK_OP_MIN, dist->low, parts[k].low);
        set_support(dist, low, tk_extreme(c, TK_OP_MAX, dist->high, parts[k].high));
        dist->is_valid = tk_both(c, dist->is_valid, parts[k].is_valid);
    }
}

/* A mixture of the point 0, with the chance p, and another distribution. Under a hurdle that has no
 * zeros. */
static tk_dists compile_extra_zeros(tk_compiler *c, const tk_expr *call, const tk_distribution *d)
{
    const size_t at = call->last->at;
    const tk_value weights = tk_value_vector(c, 2);
    const tk_ref chance = tk_compile_scalar(c, call->first, "the chance of an extra zero");
    const tk_dists rest = tk_compile_dists(c, call->last, 0);
    const tk_dists dists = new_dists(c, tk_find_distribution("mixture"), (tk_shape){0}, 2);
    const tk_dist *zero = tk_make_dist(c, at, "poisson", TK_ZERO, TK_ZERO);
    tk_dist *parts = TK_NEW(c->arena, tk_dist, 2);
    if (tk_failed(c) || !zero || rest.count == 0 || dists.count == 0)
        return (tk_dists){0};
    parts[0] = *zero;
    parts[1] = rest.items[0];
    if (rest.count > 1 || parts[1].whole_low != TK_ZERO ||
        !(parts[1].is_discrete || parts[1].distribution->is_open))
        tk_refuse(c, at, "%s takes one distribution of counts, or of numbers above 0", d->name);
    if (d->form == TK_FORM_HURDLE && parts[1].is_discrete)
        tk_truncate(c, at, &parts[1], TK_ONE, tk_constant(c->graph, INFINITY));
    weights.refs[0] = chance;
    weights.refs[1] = tk_binary(c->graph, TK_OP_SUBTRACT, TK_ONE, chance);
    fill_vector(c, call->first->at, dists.items,
                &(tk_value){weights.shape, 2, weights.refs, .is_simplex = true}, 0);
    set_components(c, dists.items, parts);
    return dists;
}

static tk_dists compile_mixture(tk_compiler *c, const tk_expr *call, const tk_distribution *d)
{
    tk_value weights = tk_compile_expr(c, call->first);
    const tk_dists parts = compile_components(c, call->first->next);
    if (weights.shape.rank == 0 && parts.count == 2 && !tk_failed(c)) {
        const tk_ref first = weights.refs[0];
        weights = tk_value_vector(c, 2);
        weights.refs[0] = first;
        weights.refs[weights.count - 1] = tk_binary(c->graph, TK_OP_SUBTRACT, TK_ONE, first);
        weights.is_simplex = true;
    }
    if (weights.shape.rank == 2 || weights.count != parts.count)
        tk_refuse(c, call->first->at, "the weights are %s, but there %s %zu component%s",
                  tk_shape_words(c, weights.shape), parts.count == 1 ? "is" : "are", parts.count,
                  parts.count == 1 ? "" : "s");
    const tk_dists dists = new_dists(c, d, (tk_shape){0}, parts.count);
    if (dists.count == 0 || parts.count == 0)
        return dists;
    fill_vector(c, call->first->at, dists.items, &weights, 0);
    set_components(c, dists.items, parts.items);
    return dists;
}

static tk_value compile_bound(tk_compiler *c, const tk_expr *bound, double otherwise)
{
    return bound->kind == TK_EXPR_BLANK ? tk_value_scalar(c, tk_constant(c->graph, otherwise))
                                        : tk_compile_expr(c, bound);
}

static tk_dists compile_truncated(tk_compiler *c, const tk_expr *expr, size_t width)
{
    const tk_dists whole = tk_compile_dists(c, expr->first, width);
    const size_t at = expr->first->next->at;
    const tk_value low = compile_bound(c, expr->first->next, -INFINITY);
    const tk_value high = compile_bound(c, expr->last, INFINITY);
    const tk_shape shape =
        tk_broadcast(c, at, whole.shape, tk_broadcast(c, at, low.shape, high.shape));
    if (whole.count == 0)
        return whole;
    const tk_dists dists = new_dists(c, whole.items->distribution, shape, 0);
    for (size_t i = 0; i < dists.count && !tk_failed(c); i++) {
        dists.items[i] = whole.items[i % whole.count];
        tk_truncate(c, at, &dists.items[i], low.refs[i % low.count], high.refs[i % high.count]);
    }
    return dists;
}

const tk_distribution *tk_called_distribution(tk_compiler *c, const tk_expr *call)
{
    const tk_expr *expr = call->kind == TK_EXPR_TRUNCATED ? call->first : call;
    const tk_distribution *d = tk_find_distribution(expr->text);
    if (expr->kind == TK_EXPR_NAME && d)
        tk_refuse(c, expr->end, "expected '(' and the arguments of %s", d->name);
    else if (expr->kind != TK_EXPR_CALL)
        tk_refuse(c, expr->at, "expected a distribution, such as normal(mu, sigma)%s",
                  c->statement->kind == TK_STATEMENT_RESPONSE
                      ? "; a formula needs no file, as in the spec 'regression(y ~ x)'"
                      : "");
    else if (!d)
        tk_refuse_distribution(c, expr);
    else
        check_argument_count(c, expr, d);
    return tk_failed(c) ? NULL : d;
}

tk_dists tk_compile_dists(tk_compiler *c, const tk_expr *expr, size_t width)
{
    const tk_distribution *d = tk_called_distribution(c, expr);
    if (d && d->form > TK_FORM_ORDINAL)
        tk_refuse(c, expr->at, "%s is for a whole %s, and cannot be truncated, ordered or mixed",
                  d->name, d->form == TK_FORM_CORRELATION ? "matrix of parameters" : "vector");
    if (!d || tk_failed(c))
        return (tk_dists){0};
    if (expr->kind == TK_EXPR_TRUNCATED)
        return compile_truncated(c, expr, width);
    if (d->form == TK_FORM_ZERO_INFLATED || d->form == TK_FORM_HURDLE)
        return compile_extra_zeros(c, expr, d);
    return d->form == TK_FORM_MIXTURE   ? compile_mixture(c, expr, d)
           : d->form == TK_FORM_ORDINAL ? compile_ordinal(c, expr)
           : d->log_density             ? compile_plain(c, expr, d)
                                        : compile_vector_dist(c, expr, d, width);
}
