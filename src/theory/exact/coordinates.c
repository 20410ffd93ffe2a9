/* A smooth factor as a coordinate.
 *
 * Let f vanish with the local variables, and let its derivative in a local x be a unit. Then f can
 * replace x, and the Jacobian is a unit (the inverse function theorem). The prior must not have x.
 * If x is in no other factor, nothing else changes. If f = a x + b, the others get
 * x -> (x - b) / a, at the cost of one substitution each. */
#include "theory/exact/simplify.h"
#include "theory/exact/wall.h"

typedef struct choice {
    const tk_poly *factor;
    int variable;
    int64_t order, price;
} choice;

/* How much solving a linear factor for the variable would swell the other factors. */
static int64_t price_of(const tk_census *census, const tk_poly *f, int variable, bool cheap)
{
    int coefficient_terms = 0, coefficient_degree = 0;
    for (int t = 0; t < f->length; t++)
        if (tk_monomial_exponent(f->terms[t], variable) > 0) {
            coefficient_terms++;
            coefficient_degree += f->terms[t].degree - 1;
        }
    const bool elsewhere_linear = census->degrees[variable] == census->uses[variable];
    if (cheap && (coefficient_degree > 0 || (!elsewhere_linear && tk_poly_total_degree(f) > 1)))
        return -1;
    return (int64_t)f->length * (coefficient_terms + coefficient_degree) *
           census->degrees[variable];
}

static void consider(tk_ring *ring, const tk_germ *germ, const tk_census *census, choice offer,
                     bool cheap, choice *best)
{
    const tk_poly *f = offer.factor;
    for (int t = 0; t < f->length; t++) {
        if (tk_local_degree(germ, f->terms[t]) != 1)
            continue;
        const tk_monomial x = tk_local_part(ring, germ, f->terms[t]);
        offer.variable = x.powers[0].variable;
        const bool alone = census->uses[offer.variable] == 1;
        if (!tk_is_replaceable(germ, census, offer.variable) ||
            (!alone && tk_poly_degree(f, offer.variable) > 1))
            continue;
        offer.price = alone ? 0 : price_of(census, f, offer.variable, cheap);
        if (offer.price >= 0 &&
            (!best->factor || offer.order < best->order || offer.price < best->price) &&
            tk_is_unit(ring, germ, tk_local_coefficient(ring, germ, f, x)))
            *best = offer;
    }
}

static bool make_coordinate(tk_search *search, tk_germ *germ, bool cheap)
{
    tk_ring *ring = search->ring;
    const tk_census census = tk_germ_census(ring, germ);
    choice best = {0};
    for (int i = 0; i < germ->count; i++) {
        const int64_t order = tk_generator_order(germ, germ->generators[i]);
        for (int k = 0; k < germ->generators[i].count && (!best.factor || order <= best.order);
             k++) {
            const tk_poly *f = germ->generators[i].factors[k].base;
            if (f->variable < 0 && tk_local_order(germ, f) == 1)
                consider(ring, germ, &census, (choice){.factor = f, .order = order}, cheap, &best);
        }
    }
    if (!best.factor)
        return false;
    const tk_poly *x = ring->variables[best.variable];
    tk_note(&search->trace, "coordinate", "$%p$ is the new $%v$", best.factor, best.variable);
    if (census.uses[best.variable] == 1) {
        tk_germ_replace(ring, germ, best.factor, x);
        return true;
    }
    tk_germ_substitute(
        ring, germ, best.variable,
        tk_poly_sub(ring, x, tk_poly_coefficient(ring, best.factor, best.variable, 0)),
        tk_poly_coefficient(ring, best.factor, best.variable, 1));
    return true;
}

bool tk_cheap_coordinate(tk_search *search, tk_germ *germ)
{
    return make_coordinate(search, germ, true);
}

bool tk_any_coordinate(tk_search *search, tk_germ *germ)
{
    return !search->strategy.cautious && make_coordinate(search, germ, false);
}
