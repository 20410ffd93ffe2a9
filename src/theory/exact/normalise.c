/* Generators as products of irreducible factors, none of them a unit.
 *
 * The pair depends on K only within constant factors near each point (Watanabe 2009). So
 *   u g      may be replaced by g, if u does not vanish on the stratum;
 *   a + b    may be replaced by the two generators a and b, if they have one sign.
 * The cost is a factorisation of each generator that has changed. */
#include "theory/exact/simplify.h"
#include "theory/exact/wall.h"

enum { MAX_GENERATORS = 1024 };

/* False if the factor is zero. */
static bool push_normal_factors(tk_ring *ring, const tk_germ *germ, tk_factor factor,
                                tk_product *product)
{
    const tk_poly *p = tk_modulo_equations(ring, germ, factor.base, true);
    if (p->length == 0)
        return false;
    tk_product pieces = {0};
    p = tk_extract_variables(ring, p, 1, &pieces);
    if (!tk_is_unit(ring, germ, p)) {
        const tk_product factors = tk_factorise(ring, p);
        for (int k = 0; k < factors.count; k++)
            if (factors.factors[k].base == p || !tk_is_unit(ring, germ, factors.factors[k].base))
                tk_product_push(ring, &pieces, factors.factors[k].base,
                                factors.factors[k].exponent);
    }
    for (int k = 0; k < pieces.count; k++) {
        const tk_factor piece = pieces.factors[k];
        if (piece.base->variable < 0 || !tk_is_unit(ring, germ, piece.base))
            tk_product_push(ring, product, piece.base, (int64_t)piece.exponent * factor.exponent);
    }
    return true;
}

/* A sum of terms of one sign is as large as its largest term, so each term can be a generator. */
static bool split_squares(tk_ring *ring, tk_germ *germ, tk_product generator)
{
    for (int k = 0; k < generator.count; k++) {
        const tk_poly *p = generator.factors[k].base;
        if (p->length < 2 || germ->count + p->length > MAX_GENERATORS ||
            tk_sign_of_terms(ring, germ, p) == 0)
            continue;
        for (int t = 0; t < p->length; t++) {
            tk_product part = tk_product_copy(ring, generator);
            part.factors[k].base = tk_poly_term(ring, tk_coefficient_at(p, t), p->terms[t]);
            tk_germ_push(ring, germ, part);
        }
        return true;
    }
    return false;
}

static void factorise_generators(tk_ring *ring, tk_germ *germ)
{
    for (int i = 0; i < germ->count && !germ->vacuous && !ring->overflow; i++) {
        const tk_product old = germ->generators[i];
        if (old.normal)
            continue;
        tk_product product = {.normal = true};
        bool nonzero = true;
        for (int k = 0; k < old.count && nonzero; k++)
            nonzero = push_normal_factors(ring, germ, old.factors[k], &product);
        germ->generators[i] = product;
        germ->vacuous = nonzero && product.count == 0;
        if (!nonzero || split_squares(ring, germ, product))
            tk_germ_remove(germ, i--);
    }
}

void tk_normalise(tk_ring *ring, tk_germ *germ)
{
    do
        factorise_generators(ring, germ);
    while (!germ->vacuous && !ring->overflow && tk_drop_multiples(ring, germ));
}
