/* Upper and lower bounds on a germ's value, from monomial ideals (newton.h).
 *
 * Above: weights w on the local variables give a divisor with the ratio cost.w / (K's order in w),
 * so the monomials of all the terms bound the pair at every point (Lin 2011, theorem 4.18).
 *
 * Below: a smaller K has a pair that is no larger, so generators may be left out. Those in normal
 * crossings count as monomials. Another may count as a surrogate: a monomial in variables of its
 * own, which is small at least as often as the generator is, whatever values the other variables
 * have. Fubini's theorem then lets those variables be integrated first.
 *
 * Each bound costs one linear program, with a row for each variable and a column for each monomial.
 */
#include "theory/exact/bounds.h"

#include "theory/exact/newton.h"
#include "theory/exact/wall.h"

enum { MAX_SUPPORT = 4000, MAX_ENTRIES = 60000 };

/* The least degree of a local monomial whose coefficient is a unit, which bounds the order of f
 * everywhere on the stratum. Only powers of `variable` count, unless it is -1. 0 if none is found.
 */
static int sure_order(tk_ring *ring, const tk_germ *germ, const tk_poly *f, int variable)
{
    enum { MAX_FAILED_TESTS = 8 };
    int best = 0, tests_left = MAX_FAILED_TESTS;
    for (int t = f->length - 1; t >= 0 && tests_left > 0; t--) {
        const int degree = tk_local_degree(germ, f->terms[t]);
        if (degree == 0 || (best > 0 && degree >= best) ||
            (variable >= 0 && tk_monomial_exponent(f->terms[t], variable) != degree))
            continue;
        const tk_monomial local = tk_local_part(ring, germ, f->terms[t]);
        if (tk_is_unit(ring, germ, tk_local_coefficient(ring, germ, f, local)))
            best = degree;
        else
            tests_left--;
    }
    return best;
}

/* A function of order d in x is small on no more of the x axis than x^d is (van der Corput), so
 * its generator may count as a monomial if no generator counted before has x. 0 if it cannot. */
static int64_t order_in(tk_ring *ring, const tk_germ *germ, tk_product generator, int x)
{
    int64_t order = 0;
    for (int k = 0; k < generator.count; k++) {
        const tk_factor f = generator.factors[k];
        const int own = f.base->variable >= 0 ? 0 : sure_order(ring, germ, f.base, x);
        if (f.base->variable < 0 && own == 0)
            return 0;
        order += (int64_t)own * f.exponent;
    }
    return order < TK_MAX_MONOMIAL_DEGREE ? order : 0;
}

enum { UNUSED, USED, INTEGRATED };

static void mark_used(tk_product generator, unsigned char *state)
{
    for (int k = 0; k < generator.count; k++)
        for (int j = 0; j < generator.factors[k].base->variable_count; j++) {
            unsigned char *own = &state[generator.factors[k].base->variables[j].variable];
            *own = *own == UNUSED ? USED : *own;
        }
}

/* The least power of one usable variable that can count for the generator's other factors. */
static tk_monomial axis_surrogate(tk_ring *ring, const tk_germ *germ, tk_product generator,
                                  const tk_poly *f, bool *usable)
{
    int best = -1;
    int64_t best_order = 0;
    for (int t = 0; t < f->length; t++) {
        const tk_monomial local = tk_local_part(ring, germ, f->terms[t]);
        const int x = local.count == 1 ? local.powers[0].variable : -1;
        const int64_t order =
            x >= 0 && x != best && usable[x] ? order_in(ring, germ, generator, x) : 0;
        if (order > 0 && (best < 0 || order < best_order)) {
            best = x;
            best_order = order;
        }
    }
    for (int v = 0; v < ring->size; v++)
        usable[v] = v == best;
    return best < 0 ? (tk_monomial){0}
                    : tk_monomial_times(ring, (tk_monomial){0}, ring->variables[best]->terms[0],
                                        (int)best_order);
}

/* A monomial that can count for the generator, or 1. It is in variables that are still unused,
 * where a prior that vanishes only helps, and they are marked as integrated over. */
static tk_monomial surrogate(tk_ring *ring, const tk_germ *germ, tk_product generator,
                             unsigned char *state)
{
    tk_factor last = {0};
    int others = 0;
    for (int k = 0; k < generator.count; k++) {
        const int v = generator.factors[k].base->variable;
        if (v >= 0 && (state[v] == INTEGRATED || germ->roles[v] == TK_CONSTANT))
            return (tk_monomial){0};
        last = v < 0 ? generator.factors[k] : last;
        others += v < 0;
    }
    const tk_monomial own = tk_product_monomial(ring, generator);
    bool *usable = TK_SCOPED(ring, bool, ring->size);
    for (int j = 0; last.base && j < last.base->variable_count; j++) {
        const int v = last.base->variables[j].variable;
        usable[v] = state[v] == UNUSED && fmpq_cmp_ui(germ->costs[v], 1) >= 0 &&
                    tk_monomial_exponent(own, v) == 0;
    }
    const tk_monomial quadric = others == 1 && tk_local_order(germ, last.base) == 2
                                    ? tk_quadric_surrogate(ring, germ, last.base, usable)
                                    : (tk_monomial){0};
    const tk_monomial rest = quadric.count > 0 || !last.base
                                 ? quadric
                                 : axis_surrogate(ring, germ, generator, last.base, usable);
    if (rest.count == 0)
        return rest;
    mark_used(generator, state);
    for (int v = 0; v < ring->size; v++)
        state[v] = usable[v] ? INTEGRATED : state[v];
    return tk_monomial_times(ring, own, rest, quadric.count > 0 ? last.exponent : 1);
}

static tk_pair monomial_bound(tk_ring *ring, const tk_germ *germ, const tk_crossings *crossings)
{
    unsigned char *state = TK_SCOPED(ring, unsigned char, ring->size);
    tk_monomials monomials = crossings->monomials;
    for (int i = 0; i < germ->count; i++)
        if (crossings->chosen[i])
            mark_used(germ->generators[i], state);
    for (int i = 0; i < germ->count && !ring->overflow; i++) {
        const int at = crossings->ranking[i];
        const tk_monomial monomial = crossings->chosen[at]
                                         ? (tk_monomial){0}
                                         : surrogate(ring, germ, germ->generators[at], state);
        if (monomial.count > 0)
            tk_monomials_push(ring, &monomials, monomial);
    }
    tk_rational *costs = TK_SCOPED(ring, tk_rational, ring->size);
    for (int v = 0; v < ring->size; v++)
        costs[v] = state[v] == INTEGRATED ? ring->rational_one : germ->costs[v];
    const tk_newton newton = tk_newton_solve(ring, monomials, costs);
    return tk_newton_complete(ring, &newton);
}

/* By Hölder's inequality the reciprocals of thresholds are subadditive over factors, and a factor
 * of order d has a threshold of at least 1/d, or less in proportion under an unbounded prior. */
static tk_pair order_bound(tk_ring *ring, const tk_germ *germ, tk_product generator)
{
    fmpq *variables = tk_fractions(ring, 3), *rest = variables + 1, *share = variables + 2;
    tk_rational least_cost = ring->rational_one;
    for (int v = 0; v < ring->size; v++)
        least_cost = fmpq_cmp(germ->costs[v], least_cost) < 0 ? germ->costs[v] : least_cost;
    for (int k = 0; k < generator.count; k++) {
        const tk_factor f = generator.factors[k];
        const int v = f.base->variable;
        int order = v >= 0 ? 1 : sure_order(ring, germ, f.base, -1);
        if (germ->roles[f.base->variables[0].variable] == TK_CONSTANT && (v >= 0 || order == 0))
            return tk_interval_unknown(ring).lower;
        order = order > 0 ? order : tk_poly_total_degree(f.base);
        fmpq_set_si(share, (slong)order * f.exponent, 1);
        fmpq_div(share, share, v >= 0 ? germ->costs[v] : least_cost);
        if (v < 0)
            fmpq_add(rest, rest, share);
        else if (fmpq_cmp(share, variables) > 0)
            fmpq_set(variables, share);
    }
    fmpq_add(rest, rest, variables);
    return (tk_pair){tk_rational_apply(ring, fmpq_div, ring->rational_one, rest),
                     .multiplicity = TK_ANY_MULTIPLICITY};
}

tk_pair tk_lower_bound(tk_ring *ring, const tk_germ *germ, const tk_crossings *crossings)
{
    const tk_pair bound = monomial_bound(ring, germ, crossings);
    if (crossings->obstacle < 0 || ring->overflow)
        return bound;
    const tk_pair other = order_bound(ring, germ, germ->generators[crossings->obstacle]);
    return tk_pair_compare(other, bound) > 0 ? other : bound;
}

void tk_local_support(tk_ring *ring, const tk_germ *germ, const tk_poly *p, tk_monomials *support)
{
    tk_monomials own = {0};
    for (int t = 0; t < p->length; t++)
        tk_monomials_push(ring, &own, tk_local_part(ring, germ, p->terms[t]));
    tk_monomials_minimise(ring, &own);
    for (int t = 0; t < own.count; t++)
        tk_monomials_push(ring, support, own.items[t]);
}

/* The polyhedron of a product is the Minkowski sum of the factors'. */
static bool add_generator_support(tk_ring *ring, const tk_germ *germ, tk_product generator,
                                  tk_monomials *support)
{
    tk_monomials sums = {0};
    tk_monomials_push(ring, &sums, (tk_monomial){0});
    for (int k = 0; k < generator.count; k++) {
        tk_monomials own = {0}, next = {0};
        tk_local_support(ring, germ, generator.factors[k].base, &own);
        if ((int64_t)own.count * sums.count + support->count > MAX_SUPPORT)
            return false;
        for (int i = 0; i < sums.count; i++)
            for (int j = 0; j < own.count; j++)
                tk_monomials_push(ring, &next,
                                  tk_monomial_times(ring, sums.items[i], own.items[j],
                                                    generator.factors[k].exponent));
        tk_monomials_minimise(ring, &next);
        sums = next;
    }
    for (int i = 0; i < sums.count; i++)
        tk_monomials_push(ring, support, sums.items[i]);
    return true;
}

static bool newton_support(tk_ring *ring, const tk_germ *germ, tk_monomials *support)
{
    for (int i = 0; i < germ->count; i++)
        if (!add_generator_support(ring, germ, germ->generators[i], support))
            return false;
    tk_monomials_minimise(ring, support);
    return true;
}

static int64_t add_up_costs(tk_ring *ring, const tk_germ *germ, fmpq *total)
{
    const tk_census census = tk_germ_census(ring, germ);
    int64_t variables = 0;
    for (int v = 0; v < ring->size; v++)
        if (germ->roles[v] == TK_LOCAL && (census.uses[v] > 0 || census.is_factor[v])) {
            fmpq_add(total, total, germ->costs[v]);
            variables++;
        }
    return variables;
}

tk_pair tk_point_bound(tk_ring *ring, const tk_germ *germ)
{
    int64_t order = INT64_MAX;
    for (int i = 0; i < germ->count; i++) {
        const int64_t own = tk_generator_order(germ, germ->generators[i]);
        order = FLINT_MIN(order, own);
    }
    if (order == 0)
        return (tk_pair){0};
    fmpq *total = tk_fractions(ring, 1);
    add_up_costs(ring, germ, total);
    tk_rational *orders = TK_LASTING(ring, tk_rational, 1);
    orders[0] = tk_rational_of(ring, order, 1);
    return (tk_pair){tk_rational_apply(ring, fmpq_div, total, orders[0]), 1, .orders = orders};
}

tk_pair tk_newton_bound(tk_ring *ring, const tk_germ *germ, tk_pair lower)
{
    tk_monomials support = {0};
    if (!newton_support(ring, germ, &support) ||
        add_up_costs(ring, germ, tk_fractions(ring, 1)) * support.count > MAX_ENTRIES)
        return tk_point_bound(ring, germ);
    const tk_newton newton = tk_newton_solve(ring, support, germ->costs);
    const bool ties =
        newton.pair.value && lower.value && fmpq_equal(newton.pair.value, lower.value);
    return ties ? tk_newton_complete(ring, &newton) : newton.pair;
}
