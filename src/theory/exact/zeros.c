/* The pair is infinite wherever a generator does not vanish, so the stratum may be narrowed by any
 * condition that holds at all the zeros. The generators may be changed for any others of the same
 * ideal (Lin 2011). Each rule makes one pass over the generators, or one elimination from
 * span.h. */
#include "theory/exact/zeros.h"

#include "theory/exact/simplify.h"
#include "theory/exact/span.h"
#include "theory/exact/wall.h"
#include "theory/exact/witness.h"

/* The price of a wall such as x - y + 1. */
enum { LINEAR_PRICE = 3 };

/* One that could be solved only for a factor, or a variable of the prior, waits its turn. */
bool tk_impose_linear_generators(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    const tk_census census = tk_germ_census(ring, germ);
    for (int i = 0; i < germ->count && germ->equations.count == 0; i++) {
        const tk_poly *f = germ->generators[i].factors[0].base;
        if (germ->generators[i].count > 1 || tk_poly_total_degree(f) > 1)
            continue;
        f = tk_on_stratum(ring, germ, f);
        bool solvable = false;
        for (int j = 0; j < f->variable_count; j++)
            solvable |= tk_is_replaceable(germ, &census, f->variables[j].variable);
        if (solvable) {
            tk_note(&search->trace, "wall", "$K$ vanishes only where $%p = 0$", f);
            tk_germ_require_zero(ring, germ, f);
            return true;
        }
    }
    return false;
}

bool tk_impose_nonzero(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    for (int i = 0; i < germ->count && search->blow_ups == 0; i++) {
        const tk_poly *f = tk_on_stratum(ring, germ, germ->generators[i].factors[0].base);
        if (germ->generators[i].count > 1 || f->length != 2 || f->terms[1].degree > 0 ||
            f->variable_count < 2)
            continue;
        const tk_poly *monomial = tk_poly_term(ring, tk_coefficient_at(ring->one, 0), f->terms[0]);
        const int before = germ->nonzero.count;
        tk_germ_require_nonzero(ring, germ, monomial);
        tk_note(&search->trace, "wall", "$K$ vanishes only where $%p != 0$", monomial);
        return germ->nonzero.count > before;
    }
    return false;
}

static bool is_even_in(const tk_poly *p, int x)
{
    for (int t = 0; t < p->length; t++)
        if (tk_monomial_exponent(p->terms[t], x) % 2 == 1)
            return false;
    return true;
}

static const tk_poly *with_halved_exponents(tk_ring *ring, const tk_poly *p, int x)
{
    const tk_poly *image = ring->zero;
    for (int k = 0; k <= tk_poly_degree(p, x) && !ring->overflow; k += 2)
        image = tk_poly_add(ring, image,
                            tk_poly_mul(ring, tk_poly_coefficient(ring, p, x, k),
                                        tk_poly_pow(ring, ring->variables[x], k / 2)));
    return image;
}

/* Off 0, x -> x^2 is a local change of coordinates onto the positive numbers. */
bool tk_take_square(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    const tk_census census = tk_germ_census(ring, germ);
    for (int i = 0; i < germ->nonzero.count && search->blow_ups == 0; i++) {
        const int x = germ->nonzero.items[i]->variable;
        tk_germ others = tk_germ_copy(ring, germ);
        tk_polys_remove(&others.nonzero, i);
        bool is_even = x >= 0 && germ->roles[x] == TK_PARAMETER && census.uses[x] > 0 &&
                       !tk_germ_constrains(&others, x);
        for (int k = 0; k < census.factors.count && is_even; k++)
            is_even = is_even_in(census.factors.items[k], x);
        if (!is_even)
            continue;
        for (int j = 0; j < germ->count; j++) {
            tk_product *generator = &germ->generators[j];
            *generator = tk_product_copy(ring, *generator);
            for (int k = 0; k < generator->count; k++)
                generator->factors[k].base =
                    with_halved_exponents(ring, generator->factors[k].base, x);
        }
        tk_germ_require_positive(ring, germ, ring->variables[x]);
        tk_record_square_root(ring, germ, x);
        tk_note(&search->trace, "coordinate", "$%v^2$ is the new $%v$, which is positive", x, x);
        return true;
    }
    return false;
}

bool tk_reduce_rows(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    const int64_t before = tk_count_terms(germ, NULL);
    const tk_linear_span span = tk_generator_span(ring, germ);
    if (span.basis.count < 2)
        return false;
    tk_span_install(ring, tk_span_reduce(ring, germ, span), germ);
    tk_normalise(ring, germ);
    tk_note(&search->trace, "reduce", "bring the generators to echelon form");
    return tk_count_terms(germ, NULL) < before;
}

bool tk_eliminate_linear_variables(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    int64_t price = 0;
    if (!tk_simplest_wall(ring, germ, &price) || price <= LINEAR_PRICE)
        return false;
    const tk_linear_span span = tk_generator_span(ring, germ);
    if (span.basis.count < 2)
        return false;
    tk_span_install(ring, tk_span_eliminate(ring, germ, span), germ);
    tk_normalise(ring, germ);
    tk_note(&search->trace, "reduce", "eliminate the variables that occur linearly");
    return germ->vacuous || (tk_simplest_wall(ring, germ, &price) && price <= LINEAR_PRICE);
}
