/* Copying a germ, changing its coordinates and conditions, and reading its terms by their degrees
 * in the local variables. A substitution clears denominators, which are units and so do not matter
 * to a generator, an equation or an inequation. */
#include "theory/exact/germ.h"

#include <string.h>

tk_germ tk_germ_new(tk_ring *ring)
{
    tk_germ germ = {.roles = TK_SCOPED(ring, unsigned char, ring->size),
                    .costs = TK_SCOPED(ring, tk_rational, ring->size),
                    .settled = true,
                    .inhabited = true,
                    .floor = tk_interval_unknown(ring).lower};
    for (int v = 0; v < ring->size; v++) {
        germ.roles[v] = v < TK_FIRST_VARIABLE ? TK_CONSTANT : TK_LOCAL;
        germ.costs[v] = ring->rational_one;
    }
    return germ;
}

tk_germ tk_germ_copy(tk_ring *ring, const tk_germ *germ)
{
    tk_germ copy = *germ;
    copy.capacity = germ->count;
    copy.generators =
        tk_scoped_copy(ring, germ->generators, germ->count, germ->count, sizeof(tk_product));
    copy.roles = tk_scoped_copy(ring, germ->roles, ring->size, ring->size, 1);
    copy.costs = tk_scoped_copy(ring, germ->costs, ring->size, ring->size, sizeof(tk_rational));
    copy.equations = tk_polys_copy(ring, germ->equations);
    copy.nonzero = tk_polys_copy(ring, germ->nonzero);
    copy.positive = tk_polys_copy(ring, germ->positive);
    return copy;
}

void tk_germ_push(tk_ring *ring, tk_germ *germ, tk_product generator)
{
    germ->generators =
        tk_scoped_grow(ring, germ->generators, germ->count, &germ->capacity, sizeof generator);
    germ->generators[germ->count++] = generator;
}

void tk_germ_remove(tk_germ *germ, int index)
{
    germ->count--;
    memmove(germ->generators + index, germ->generators + index + 1,
            (size_t)(germ->count - index) * sizeof(tk_product));
}

void tk_germ_sweep(tk_ring *ring, const tk_germ *germ, int scope)
{
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; k < germ->generators[i].count; k++)
            tk_poly_mark(germ->generators[i].factors[k].base);
    for (int i = 0; i < germ->equations.count; i++)
        tk_poly_mark(germ->equations.items[i]);
    for (int i = 0; i < germ->nonzero.count; i++)
        tk_poly_mark(germ->nonzero.items[i]);
    for (int i = 0; i < germ->positive.count; i++)
        tk_poly_mark(germ->positive.items[i]);
    tk_poly_sweep(ring, scope);
}

void tk_germ_compact(tk_ring *ring, tk_germ *germ, int scope)
{
    const int later = tk_scope_open(ring);
    *germ = tk_germ_copy(ring, germ);
    for (int i = 0; i < germ->count; i++) {
        const bool normal = germ->generators[i].normal;
        germ->generators[i] = tk_product_copy(ring, germ->generators[i]);
        germ->generators[i].normal = normal;
    }
    tk_scope_drop_arrays(ring, scope, later);
    tk_germ_sweep(ring, germ, scope);
}

/* Factors may have become units. */
static void reopen(tk_germ *germ)
{
    for (int i = 0; i < germ->count; i++)
        germ->generators[i].normal = false;
}

void tk_germ_set_role(tk_germ *germ, int variable, tk_role role)
{
    germ->roles[variable] = (unsigned char)role;
    reopen(germ);
}

void tk_germ_require_zero(tk_ring *ring, tk_germ *germ, const tk_poly *p)
{
    tk_polys_push(ring, &germ->equations, p);
    germ->settled = false;
    reopen(germ);
}

void tk_germ_require_nonzero(tk_ring *ring, tk_germ *germ, const tk_poly *p)
{
    germ->vacuous |= p->length == 0;
    const tk_product factors = tk_factorise(ring, p);
    for (int i = 0; i < factors.count; i++) {
        const tk_poly *base = factors.factors[i].base;
        tk_polys_include(ring, &germ->nonzero, base);
        if (base->variable >= 0)
            germ->costs[base->variable] = ring->rational_one;
    }
    germ->settled = false;
    reopen(germ);
}

int tk_sign_of_terms(const tk_ring *ring, const tk_germ *germ, const tk_poly *p)
{
    const int sign = p->length > 0 ? fmpz_sgn(tk_coefficient_at(p, 0)) : 0;
    for (int t = 0; t < p->length; t++) {
        if (fmpz_sgn(tk_coefficient_at(p, t)) != sign)
            return 0;
        for (int j = 0; j < p->terms[t].count; j++) {
            const tk_power power = p->terms[t].powers[j];
            if (power.exponent % 2 == 1 &&
                tk_polys_find(ring, germ->positive, ring->variables[power.variable]) < 0)
                return 0;
        }
    }
    return sign;
}

/* Of a polynomial that does not vanish on the stratum; 0 if it is not known. */
static int known_sign(tk_ring *ring, const tk_germ *germ, const tk_poly *p)
{
    if (tk_polys_find(ring, germ->positive, p) >= 0)
        return 1;
    if (tk_polys_find(ring, germ->positive, tk_poly_sub(ring, ring->zero, p)) >= 0)
        return -1;
    return tk_sign_of_terms(ring, germ, p);
}

/* Only the factors of odd exponent and unknown sign are kept. */
void tk_germ_require_positive(tk_ring *ring, tk_germ *germ, const tk_poly *p)
{
    tk_germ_require_nonzero(ring, germ, p);
    if (p->length == 0)
        return;
    const tk_product factors = tk_factorise(ring, p);
    const tk_poly *rest = ring->one;
    int sign = fmpz_sgn(tk_coefficient_at(p, 0));
    for (int k = 0; k < factors.count; k++) {
        const tk_poly *f = factors.factors[k].base;
        if (factors.factors[k].exponent % 2 == 0)
            continue;
        const int known = known_sign(ring, germ, f);
        sign *= fmpz_sgn(tk_coefficient_at(f, 0)) * (known != 0 ? known : 1);
        rest = known != 0 ? rest : tk_poly_mul(ring, rest, f);
    }
    if (tk_poly_is_constant(rest))
        germ->vacuous |= sign < 0;
    else
        tk_polys_include(ring, &germ->positive,
                         sign > 0 ? rest : tk_poly_sub(ring, ring->zero, rest));
}

static void substitute_in_stratum(tk_ring *ring, tk_germ *germ, int variable,
                                  const tk_poly *numerator, const tk_poly *denominator)
{
    numerator = tk_on_stratum(ring, germ, numerator);
    denominator = tk_on_stratum(ring, germ, denominator);
    const tk_polys equations = germ->equations, nonzero = germ->nonzero, positive = germ->positive;
    germ->equations = germ->nonzero = germ->positive = (tk_polys){0};
    for (int i = 0; i < equations.count; i++)
        tk_germ_require_zero(
            ring, germ,
            tk_poly_substitute(ring, equations.items[i], variable, numerator, denominator));
    for (int i = 0; i < nonzero.count; i++)
        tk_germ_require_nonzero(
            ring, germ,
            tk_poly_substitute(ring, nonzero.items[i], variable, numerator, denominator));
    /* Variables go first, as their signs give those of other factors. An even power of the
     * denominator keeps a sign. */
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < positive.count; i++) {
            const tk_poly *p = positive.items[i];
            if ((p->variable >= 0 && p->variable != variable) != (pass == 0))
                continue;
            const tk_poly *image = tk_poly_substitute(ring, p, variable, numerator, denominator);
            if (tk_poly_degree(p, variable) % 2 == 1)
                image = tk_poly_mul(ring, image, denominator);
            tk_germ_require_positive(ring, germ, image);
        }
}

void tk_germ_substitute(tk_ring *ring, tk_germ *germ, int variable, const tk_poly *numerator,
                        const tk_poly *denominator)
{
    const bool automorphism =
        tk_poly_is_constant(denominator) && tk_poly_degree(numerator, variable) == 1 &&
        tk_poly_is_constant(tk_poly_coefficient(ring, numerator, variable, 1));
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; k < germ->generators[i].count; k++) {
            const tk_poly *old = germ->generators[i].factors[k].base;
            const tk_poly *base = tk_poly_substitute(ring, old, variable, numerator, denominator);
            if (base == old)
                continue;
            ((tk_poly *)base)->irreducible |= automorphism && old->irreducible && !ring->overflow;
            germ->generators[i] = tk_product_copy(ring, germ->generators[i]);
            germ->generators[i].factors[k].base = base;
        }
    if (tk_germ_constrains(germ, variable))
        substitute_in_stratum(ring, germ, variable, numerator, denominator);
}

void tk_germ_substitute_square(tk_ring *ring, tk_germ *germ, int variable)
{
    const tk_poly *s = ring->variables[variable];
    const tk_rational cost = germ->costs[variable];
    germ->costs[variable] = tk_rational_apply(ring, fmpq_add, cost, cost);
    tk_germ_substitute(ring, germ, variable, tk_poly_mul(ring, s, s), ring->one);
}

void tk_germ_replace(tk_ring *ring, tk_germ *germ, const tk_poly *old, const tk_poly *base)
{
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; k < germ->generators[i].count; k++)
            if (tk_poly_equal(ring, germ->generators[i].factors[k].base, old)) {
                germ->generators[i] = tk_product_copy(ring, germ->generators[i]);
                germ->generators[i].factors[k].base = base;
            }
}

int tk_local_degree(const tk_germ *germ, tk_monomial monomial)
{
    int64_t degree = 0;
    for (int j = 0; j < monomial.count; j++)
        if (germ->roles[monomial.powers[j].variable] == TK_LOCAL)
            degree += monomial.powers[j].exponent;
    return (int)FLINT_MIN(degree, TK_MAX_MONOMIAL_DEGREE);
}

tk_monomial tk_local_part(tk_ring *ring, const tk_germ *germ, tk_monomial monomial)
{
    const int degree = tk_local_degree(germ, monomial);
    if (degree == 0 || degree == monomial.degree)
        return degree == 0 ? (tk_monomial){0} : monomial;
    tk_power *powers = TK_SCOPED(ring, tk_power, monomial.count);
    int count = 0;
    for (int j = 0; j < monomial.count; j++)
        if (germ->roles[monomial.powers[j].variable] == TK_LOCAL)
            powers[count++] = monomial.powers[j];
    return tk_monomial_of(ring, powers, count);
}

int tk_local_order(const tk_germ *germ, const tk_poly *p)
{
    int order = TK_MAX_MONOMIAL_DEGREE;
    for (int i = p->length - 1; i >= 0 && order > 0; i--) {
        const int degree = tk_local_degree(germ, p->terms[i]);
        order = FLINT_MIN(order, degree);
    }
    return order;
}

int64_t tk_generator_order(const tk_germ *germ, tk_product generator)
{
    int64_t order = 0;
    for (int k = 0; k < generator.count; k++)
        order += (int64_t)generator.factors[k].exponent *
                 tk_local_order(germ, generator.factors[k].base);
    return order;
}

const tk_poly *tk_local_coefficient(tk_ring *ring, const tk_germ *germ, const tk_poly *p,
                                    tk_monomial local)
{
    bool *keep = TK_SCOPED(ring, bool, p->length);
    for (int i = 0; i < p->length; i++)
        keep[i] = tk_local_degree(germ, p->terms[i]) == local.degree &&
                  tk_monomial_divides(local, p->terms[i]);
    ring->work += p->length / 4;
    p = tk_poly_select(ring, p, keep);
    for (int j = 0; j < local.count && p->length > 0; j++)
        p = tk_poly_coefficient(ring, p, local.powers[j].variable, local.powers[j].exponent);
    return p;
}

int64_t tk_count_terms(const tk_germ *germ, const bool *counted)
{
    int64_t terms = 0;
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; (!counted || counted[i]) && k < germ->generators[i].count; k++)
            terms += germ->generators[i].factors[k].base->length;
    return terms;
}

bool tk_germ_constrains(const tk_germ *germ, int variable)
{
    for (int i = 0; i < germ->equations.count; i++)
        if (tk_poly_degree(germ->equations.items[i], variable) > 0)
            return true;
    for (int i = 0; i < germ->nonzero.count; i++)
        if (tk_poly_degree(germ->nonzero.items[i], variable) > 0)
            return true;
    for (int i = 0; i < germ->positive.count; i++)
        if (tk_poly_degree(germ->positive.items[i], variable) > 0)
            return true;
    return false;
}

bool tk_has_only_constants(const tk_germ *germ, const tk_poly *p)
{
    return tk_poly_is_constant(p) || germ->roles[tk_poly_leader(p).variable] == TK_CONSTANT;
}

tk_census tk_germ_census(tk_ring *ring, const tk_germ *germ)
{
    enum { MAX_COUNTED_DEGREE = 1000 };
    tk_census census = {.uses = TK_SCOPED(ring, int, ring->size),
                        .degrees = TK_SCOPED(ring, int, ring->size),
                        .is_factor = TK_SCOPED(ring, bool, ring->size)};
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; k < germ->generators[i].count; k++) {
            const tk_poly *base = germ->generators[i].factors[k].base;
            if (base->variable >= 0)
                census.is_factor[base->variable] = true;
            else
                tk_polys_include(ring, &census.factors, base);
        }
    for (int i = 0; i < census.factors.count; i++)
        for (int j = 0; j < census.factors.items[i]->variable_count; j++) {
            const tk_power power = census.factors.items[i]->variables[j];
            census.uses[power.variable]++;
            census.degrees[power.variable] += FLINT_MIN(power.exponent, MAX_COUNTED_DEGREE);
        }
    ring->work += (int64_t)census.factors.count * (1 + census.factors.count / 16);
    return census;
}

bool tk_is_replaceable(const tk_germ *germ, const tk_census *census, int variable)
{
    return germ->roles[variable] != TK_CONSTANT && !census->is_factor[variable] &&
           fmpq_is_one(germ->costs[variable]);
}
