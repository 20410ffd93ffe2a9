/* A stratum as a union of smooth pieces, by Wang's (1993) triangular decomposition.
 *
 * An equation a t + b = 0, where a is a unit and t is not in the prior, is solved by making a t + b
 * a local coordinate. Any others are divided by one another until each has a leading variable of
 * its own. Wherever a step needs a polynomial not to vanish, the stratum is split in two on it, so
 * no point is lost. Degrees can double with each division. */
#include "theory/exact/stratum.h"

#include <stdlib.h>

#include "theory/exact/real.h"
#include "theory/exact/wall.h"
#include "theory/exact/witness.h"

/* Leaves each equation irreducible, or returns a split between its factors. */
static tk_split factorise_equations(tk_ring *ring, tk_germ *germ)
{
    for (int i = germ->equations.count - 1; i >= 0; i--) {
        const tk_poly *equation = germ->equations.items[i];
        tk_polys_remove(&germ->equations, i);
        if (equation->length == 0)
            continue;
        const tk_product factors = tk_factorise(ring, equation);
        tk_polys doubtful = {0};
        for (int k = 0; k < factors.count; k++)
            if (!tk_is_known_nonzero(ring, germ, factors.factors[k].base))
                tk_polys_push(ring, &doubtful, factors.factors[k].base);
        germ->vacuous |= doubtful.count == 0;
        if (doubtful.count == 1)
            tk_polys_include(ring, &germ->equations, doubtful.items[0]);
        if (doubtful.count > 1) {
            tk_polys_push(ring, &germ->equations, equation);
            return (tk_split){doubtful.items[0], ring->zero, germ->equations.count - 1};
        }
    }
    return (tk_split){0};
}

/* The split on the coefficient of a variable's highest power, if that may vanish. */
static tk_split split_on_top(tk_ring *ring, const tk_germ *germ, int equation, int variable)
{
    const tk_poly *e = germ->equations.items[equation];
    const int degree = tk_poly_degree(e, variable);
    const tk_poly *top = tk_poly_coefficient(ring, e, variable, degree);
    if (tk_is_unit(ring, germ, top))
        return (tk_split){0};
    const tk_poly *power = tk_poly_pow(ring, ring->variables[variable], degree);
    return (tk_split){top, tk_poly_cross(ring, e, ring->one, top, power), equation};
}

typedef struct linear {
    int equation, variable;
    int64_t price;
} linear;

static linear cheapest_linear_variable(tk_ring *ring, const tk_germ *germ)
{
    enum { SPLIT_PRICE = 1 << 20 };
    const tk_census census = tk_germ_census(ring, germ);
    linear best = {.variable = -1};
    for (int i = 0; i < germ->equations.count; i++) {
        const tk_poly *e = germ->equations.items[i];
        for (int j = e->variable_count - 1; j >= 0; j--) {
            const int v = e->variables[j].variable;
            if (e->variables[j].exponent > 1 ||
                (germ->roles[v] == TK_CONSTANT && !tk_has_only_constants(germ, e)))
                continue;
            const tk_poly *coefficient = tk_poly_coefficient(ring, e, v, 1);
            const int64_t splits =
                !tk_is_unit(ring, germ, coefficient) + !fmpq_is_one(germ->costs[v]);
            const int64_t size =
                (int64_t)e->length * (coefficient->length + coefficient->variable_count);
            const int64_t price = splits * SPLIT_PRICE + size * (1 + census.degrees[v]) +
                                  (e->variable < 0 ? census.is_factor[v] + 1 : -2 * SPLIT_PRICE);
            if (best.variable < 0 || price < best.price)
                best = (linear){i, v, price};
        }
    }
    return best;
}

/* Makes the equation a local coordinate, or solves it for a constant. */
static tk_split solve_linear(tk_search *search, tk_germ *germ, linear choice)
{
    tk_ring *ring = search->ring;
    const int v = choice.variable;
    const tk_poly *e = germ->equations.items[choice.equation];
    const tk_split split = split_on_top(ring, germ, choice.equation, v);
    if (split.wall)
        return split;
    if (e->variable < 0 && !fmpq_is_one(germ->costs[v]))
        return (tk_split){.wall = ring->variables[v]};
    const bool constant = germ->roles[v] == TK_CONSTANT;
    const tk_poly *coefficient = tk_poly_coefficient(ring, e, v, 1);
    const tk_poly *top = tk_poly_sub(ring, constant ? ring->zero : ring->variables[v],
                                     tk_poly_coefficient(ring, e, v, 0));
    if (e->variable < 0)
        tk_note(&search->trace, "wall", "$%v -> %f$", v, top, coefficient);
    tk_polys_remove(&germ->equations, choice.equation);
    tk_germ_set_role(germ, v, constant ? TK_CONSTANT : TK_LOCAL);
    tk_germ_substitute(ring, germ, v, top, coefficient);
    tk_record_value(ring, germ, v, top, coefficient);
    return (tk_split){0};
}

static int by_leader(const void *a, const void *b)
{
    const tk_poly *p = *(const tk_poly *const *)a, *q = *(const tk_poly *const *)b;
    const tk_power left = tk_poly_leader(p), right = tk_poly_leader(q);
    if (left.variable != right.variable)
        return left.variable - right.variable;
    return left.exponent != right.exponent ? left.exponent - right.exponent
                                           : (p->hash > q->hash) - (p->hash < q->hash);
}

/* Divides one equation by a lower one, or finds the split that this needs. False if none can be. */
static bool divide_equations(tk_ring *ring, tk_germ *germ, tk_split *split)
{
    const tk_poly **items = germ->equations.items;
    if (germ->equations.count > 1)
        qsort(items, (size_t)germ->equations.count, sizeof(tk_poly *), by_leader);
    for (int j = 1; j < germ->equations.count; j++)
        for (int i = j - 1; i >= 0; i--) {
            const tk_power leader = tk_poly_leader(items[i]);
            if (tk_poly_degree(items[j], leader.variable) < leader.exponent)
                continue;
            *split = split_on_top(ring, germ, i, leader.variable);
            if (!split->wall)
                items[j] = tk_poly_remainder(ring, items[j], items[i]);
            return true;
        }
    return false;
}

static tk_split split_off_singular_points(tk_ring *ring, const tk_germ *germ)
{
    tk_split split = {0};
    for (int i = 0; i < germ->equations.count && !split.wall; i++) {
        const int v = tk_poly_leader(germ->equations.items[i]).variable;
        split = split_on_top(ring, germ, i, v);
        if (!split.wall)
            split.wall = tk_wall(ring, germ, tk_poly_derivative(ring, germ->equations.items[i], v));
    }
    return split;
}

static void look_for_real_point(tk_ring *ring, tk_germ *germ)
{
    germ->settled = true;
    for (int i = 0; i < germ->nonzero.count; i++)
        germ->vacuous |=
            tk_modulo_equations(ring, germ, germ->nonzero.items[i], false)->length == 0;
    if (germ->vacuous)
        return;
    const tk_verdict verdict =
        tk_has_real_point(ring, germ->equations, germ->nonzero, germ->positive);
    germ->inhabited = verdict == TK_YES;
    germ->vacuous = verdict == TK_NO;
}

tk_split tk_settle(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    tk_split split = {0};
    while (!germ->settled && !germ->vacuous && !split.wall && tk_spend(ring, 10)) {
        split = factorise_equations(ring, germ);
        if (split.wall || germ->vacuous || ring->overflow)
            break;
        const linear choice = cheapest_linear_variable(ring, germ);
        if (choice.variable >= 0)
            split = solve_linear(search, germ, choice);
        else if (!divide_equations(ring, germ, &split)) {
            split = split_off_singular_points(ring, germ);
            if (!split.wall)
                look_for_real_point(ring, germ);
        }
    }
    return germ->vacuous ? (tk_split){0} : split;
}

void tk_solve_split(tk_search *search, const tk_germ *germ, tk_split split, tk_cases *cases)
{
    tk_ring *ring = search->ring;
    for (int side = 0; side < 2 && tk_cases_open(search, cases); side++) {
        const int scope = tk_scope_open(ring);
        tk_germ part = tk_germ_copy(ring, germ);
        if (side == 0 && split.remains)
            part.equations.items[split.equation] = split.remains;
        if (side == 0)
            tk_germ_require_zero(ring, &part, split.wall);
        else
            tk_germ_require_nonzero(ring, &part, split.wall);
        tk_cases_add(search, cases, &part,
                     tk_note(&search->trace, "case", "$%p %s 0$", split.wall, side ? "!=" : "="));
        tk_scope_close(ring, scope);
    }
}

static int unused_constant(tk_ring *ring, const tk_germ *germ)
{
    const tk_census census = tk_germ_census(ring, germ);
    for (int v = TK_FIRST_CONSTANT; v < TK_FIRST_VARIABLE; v++)
        if (census.uses[v] == 0 && !census.is_factor[v] && !tk_germ_constrains(germ, v))
            return v;
    tk_overflow(ring);
    return TK_SCRATCH;
}

void tk_solve_about_roots(tk_search *search, const tk_germ *germ, tk_cases *cases)
{
    tk_ring *ring = search->ring;
    bool *expanded = TK_SCOPED(ring, bool, ring->size);
    for (int i = 0; i < germ->equations.count; i++)
        for (int j = 0; j < germ->equations.items[i]->variable_count; j++)
            expanded[germ->equations.items[i]->variables[j].variable] = true;
    for (int v = TK_FIRST_VARIABLE; v < ring->size; v++)
        if (expanded[v] && !fmpq_is_one(germ->costs[v])) {
            tk_solve_split(search, germ, (tk_split){.wall = ring->variables[v]}, cases);
            return;
        }
    tk_germ part = tk_germ_copy(ring, germ);
    tk_remark *node = tk_note(&search->trace, "root", "");
    for (int v = TK_FIRST_VARIABLE; v < ring->size && !ring->overflow; v++) {
        if (!expanded[v])
            continue;
        const int root = unused_constant(ring, &part);
        tk_germ_set_role(&part, v, TK_LOCAL);
        tk_germ_substitute(ring, &part, v,
                           tk_poly_add(ring, ring->variables[v], ring->variables[root]), ring->one);
        tk_record_value(ring, &part, v, ring->variables[root], ring->one);
        tk_note_more(&search->trace, node, "$%v -> %v + %v$, ", v, root, v);
    }
    for (int i = 0; i < part.equations.count; i++)
        tk_note_more(&search->trace, node, "%s $%p = 0$", i ? " and" : "where",
                     part.equations.items[i]);
    tk_cases_add(search, cases, &part, node);
}
