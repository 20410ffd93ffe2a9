/* Whether a polynomial vanishes nowhere on a stratum, everywhere, or perhaps on a part. A wall is
 * an irreducible factor of the last kind: the pair can change only across walls.
 *
 * A factor is known not to vanish if it is listed as nonzero, or has no real root by Sturm's
 * theorem, or has terms of one sign of which one cannot vanish, or shares no root with an equation.
 * In doubt it counts as a wall, which costs a case but is never wrong. The cost is a factorisation.
 */
#include "theory/exact/wall.h"

#include <math.h>

#include "theory/exact/roots.h"

bool tk_is_sum_of_squares(const tk_poly *p)
{
    for (int i = 0; i < p->length; i++) {
        if (fmpz_sgn(tk_coefficient_at(p, i)) != fmpz_sgn(tk_coefficient_at(p, 0)))
            return false;
        for (int j = 0; j < p->terms[i].count; j++)
            if (p->terms[i].powers[j].exponent % 2)
                return false;
    }
    return true;
}

static bool is_rootless(tk_ring *ring, const tk_poly *q)
{
    tk_poly *cache = (tk_poly *)q;
    if (!q->roots_tested && q->terms[q->length - 1].degree == 0) {
        cache->rootless = tk_is_sum_of_squares(q) ||
                          (q->variable_count == 1 && q->variables[0].exponent % 2 == 0 &&
                           tk_has_real_root(ring, q) == TK_NO);
        cache->roots_tested = !ring->overflow;
    }
    return q->rootless;
}

static bool is_coprime_to_an_equation(tk_ring *ring, const tk_germ *germ, const tk_poly *q)
{
    enum { MAX_DEGREES = 64 };
    for (int i = 0; q->variable_count == 1 && i < germ->equations.count; i++) {
        const tk_poly *e = germ->equations.items[i];
        if (e->variable_count == 1 && e->variables[0].variable == q->variables[0].variable &&
            e->variables[0].exponent + q->variables[0].exponent <= MAX_DEGREES)
            return tk_resultant(ring, e, q, e->variables[0].variable)->length > 0;
    }
    return false;
}

/* Terms of one sign cannot cancel, so it is enough that one of them does not vanish. */
static bool has_strict_sign(const tk_ring *ring, const tk_germ *germ, const tk_poly *q)
{
    if (germ->positive.count == 0 || tk_sign_of_terms(ring, germ, q) == 0)
        return false;
    for (int t = 0; t < q->length; t++) {
        bool nonzero = true;
        for (int j = 0; j < q->terms[t].count && nonzero; j++)
            nonzero = tk_polys_find(ring, germ->nonzero,
                                    ring->variables[q->terms[t].powers[j].variable]) >= 0;
        if (nonzero)
            return true;
    }
    return false;
}

bool tk_is_known_nonzero(tk_ring *ring, const tk_germ *germ, const tk_poly *q)
{
    return tk_polys_find(ring, germ->nonzero, q) >= 0 || is_rootless(ring, q) ||
           has_strict_sign(ring, germ, q) || is_coprime_to_an_equation(ring, germ, q);
}

const tk_poly *tk_modulo_equations(tk_ring *ring, const tk_germ *germ, const tk_poly *p,
                                   bool constants_only)
{
    for (int i = germ->equations.count - 1; i >= 0 && germ->settled; i--)
        if (!constants_only || tk_has_only_constants(germ, germ->equations.items[i]))
            p = tk_poly_remainder(ring, p, germ->equations.items[i]);
    return p;
}

/* Division is far cheaper than factorisation, and usually leaves nothing to factorise. */
static const tk_poly *without_nonzero_factors(tk_ring *ring, const tk_germ *germ, const tk_poly *p)
{
    for (int i = 0; i < germ->nonzero.count && p->length > 1 && !ring->overflow;) {
        const tk_poly *quotient = tk_quotient(ring, p, germ->nonzero.items[i]);
        if (quotient)
            p = quotient;
        else
            i++;
    }
    return p;
}

static const tk_poly *simplest_doubtful_factor(tk_ring *ring, const tk_germ *germ, const tk_poly *p)
{
    if (p->length == 0)
        return ring->zero;
    const tk_product factors = tk_factorise(ring, p);
    const tk_poly *best = NULL;
    for (int i = 0; i < factors.count; i++) {
        const tk_poly *q = factors.factors[i].base;
        if ((!best || q->length < best->length) && !tk_is_known_nonzero(ring, germ, q))
            best = q;
    }
    return best;
}

const tk_poly *tk_wall(tk_ring *ring, const tk_germ *germ, const tk_poly *p)
{
    p = without_nonzero_factors(ring, germ, tk_on_stratum(ring, germ, p));
    const tk_poly *wall = simplest_doubtful_factor(ring, germ, p);
    const tk_poly *reduced = wall ? tk_modulo_equations(ring, germ, p, false) : p;
    return reduced == p ? wall : simplest_doubtful_factor(ring, germ, reduced);
}

/* Whether p plainly has a real zero. Floating point will do: a wrong guess only loses a unit. */
static bool seems_to_vanish(const tk_poly *p)
{
    enum { SAMPLES = 4 };
    bool vanishes = p->terms[p->length - 1].degree > 0;
    for (int j = 0; j < p->variable_count; j++)
        vanishes |= p->variables[j].exponent % 2 == 1;
    for (uint64_t sample = 1; sample <= SAMPLES && !vanishes; sample++) {
        double value = 0, size = 0;
        for (int t = 0; t < p->length; t++) {
            double term = fmpz_get_d(tk_coefficient_at(p, t));
            for (int j = 0; j < p->terms[t].count; j++) {
                const tk_power power = p->terms[t].powers[j];
                term *= pow(
                    (double)(tk_mix(tk_variable_hash(power.variable) + sample) % 1024) / 256 - 2,
                    power.exponent);
            }
            value += term;
            size += fabs(term);
        }
        vanishes = value * fmpz_sgn(tk_coefficient_at(p, p->length - 1)) < -1e-9 * size;
    }
    return vanishes;
}

bool tk_is_unit(tk_ring *ring, const tk_germ *germ, const tk_poly *p)
{
    if (tk_local_order(germ, p) > 0)
        return false;
    const int scope = tk_scope_open(ring);
    p = without_nonzero_factors(ring, germ, tk_on_stratum(ring, germ, p));
    const bool has_roots =
        p->length > 1 && germ->equations.count + germ->positive.count == 0 && seems_to_vanish(p);
    const bool unit = !has_roots && !tk_wall(ring, germ, p);
    tk_scope_close(ring, scope);
    return unit;
}

const tk_poly *tk_simplest_wall(tk_ring *ring, const tk_germ *germ, int64_t *least_price)
{
    const tk_poly *best = NULL;
    int64_t best_price = INT64_MAX;
    for (int i = 0; i < germ->count && !ring->overflow; i++) {
        const tk_product generator = germ->generators[i];
        if (tk_generator_order(germ, generator) > 0)
            continue;
        const tk_poly *first = NULL;
        int64_t price = 0;
        bool vanishes = false;
        for (int k = 0; k < generator.count && !vanishes; k++) {
            const tk_poly *wall = tk_wall(ring, germ, generator.factors[k].base);
            vanishes = wall && wall->length == 0;
            if (!wall || vanishes)
                continue;
            first = first ? first : wall;
            price = FLINT_MAX(price, (int64_t)tk_poly_total_degree(wall) * wall->length);
        }
        if (first && !vanishes && (!best || price < best_price)) {
            best = first;
            best_price = price;
        }
    }
    if (least_price)
        *least_price = best_price;
    return best;
}
