/* Parts of a germ in disjoint variables, whose zeta integrals factorise (Lin 2011, proposition
 * 4.5):
 *   K1 + K2   has the pair (lambda1 + lambda2, m1 + m2 - 1);
 *   K1 K2     has the lesser pair, or (lambda, m1 + m2) if the two thresholds are equal.
 * A condition on the stratum ties its variables together, so the parts' points are chosen freely,
 * and the same rules hold for the least pairs. Finding the parts takes one pass over the
 * factors. */
#include "theory/exact/separate.h"

#include "theory/exact/simplify.h"
#include "theory/exact/witness.h"

static int first_variable(const tk_poly *p)
{
    return p->variables[0].variable;
}

static void link_poly(int *parents, const tk_poly *p, int to)
{
    for (int j = 0; j < p->variable_count; j++)
        tk_unite(parents, p->variables[j].variable, to);
}

static int *link_stratum(tk_ring *ring, const tk_germ *germ)
{
    int *parents = tk_singletons(ring);
    for (int i = 0; i < germ->equations.count; i++)
        link_poly(parents, germ->equations.items[i], first_variable(germ->equations.items[i]));
    for (int i = 0; i < germ->nonzero.count; i++)
        link_poly(parents, germ->nonzero.items[i], first_variable(germ->nonzero.items[i]));
    for (int i = 0; i < germ->positive.count; i++)
        link_poly(parents, germ->positive.items[i], first_variable(germ->positive.items[i]));
    return parents;
}

static bool keep_linked(tk_polys *list, int *parents, const bool *wanted)
{
    const int before = list->count;
    for (int i = before - 1; i >= 0; i--)
        if (!wanted[tk_find_root(parents, first_variable(list->items[i]))])
            tk_polys_remove(list, i);
    return list->count < before;
}

static bool keep_conditions(tk_germ *germ, int *parents, const bool *wanted)
{
    keep_linked(&germ->positive, parents, wanted);
    const bool changed = keep_linked(&germ->equations, parents, wanted);
    return keep_linked(&germ->nonzero, parents, wanted) || changed;
}

/* A parameter that K lacks can avoid the roots of a polynomial whose top coefficient is a number.
 */
static bool can_be_avoided(tk_ring *ring, const tk_germ *germ, const tk_census *census,
                           const tk_poly *u)
{
    for (int j = 0; j < u->variable_count; j++) {
        const int v = u->variables[j].variable;
        bool avoids = census->uses[v] == 0 && !census->is_factor[v] && germ->equations.count == 0;
        for (int i = 0; avoids && i < germ->positive.count; i++)
            avoids = tk_poly_degree(germ->positive.items[i], v) == 0;
        for (int i = 0; avoids && i < germ->nonzero.count; i++) {
            const int degree = tk_poly_degree(germ->nonzero.items[i], v);
            avoids =
                degree == 0 ||
                tk_poly_is_constant(tk_poly_coefficient(ring, germ->nonzero.items[i], v, degree));
        }
        if (avoids)
            return true;
    }
    return false;
}

bool tk_forget(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    if (!germ->inhabited || germ->equations.count + germ->nonzero.count == 0)
        return false;
    const tk_census census = tk_germ_census(ring, germ);
    int *parents = link_stratum(ring, germ);
    bool *wanted = TK_SCOPED(ring, bool, ring->size);
    for (int v = 0; v < ring->size; v++)
        wanted[tk_find_root(parents, v)] |= census.uses[v] > 0 || census.is_factor[v];
    const tk_germ before = tk_germ_copy(ring, germ);
    bool changed = keep_conditions(germ, parents, wanted);
    for (int i = germ->nonzero.count - 1; i >= 0; i--)
        if (can_be_avoided(ring, germ, &census, germ->nonzero.items[i])) {
            tk_polys_remove(&germ->nonzero, i);
            changed = true;
        }
    if (changed)
        germ->history = tk_witness_of(ring, &before);
    return changed;
}

typedef struct parts {
    tk_germ *germs;
    int count;
    int *parents; /* a union-find forest of the variables, with a tree for each part */
} parts;

/* The part whose variables have this root, with the conditions on them. */
static tk_germ *part_at(tk_ring *ring, const tk_germ *germ, parts *self, int *places, int root)
{
    if (places[root] == 0) {
        tk_germ *part = &self->germs[self->count];
        *part = *germ;
        part->count = 0;
        *part = tk_germ_copy(ring, part);
        part->floor = tk_interval_unknown(ring).lower;
        if (germ->history)
            tk_witness_start(ring, part);
        bool *wanted = TK_SCOPED(ring, bool, ring->size);
        wanted[root] = true;
        keep_conditions(part, self->parents, wanted);
        places[root] = ++self->count;
    }
    return &self->germs[places[root] - 1];
}

static parts summands(tk_ring *ring, const tk_germ *germ)
{
    enum { MAX_MERGED = 64 };
    int *parents = link_stratum(ring, germ), *places = TK_SCOPED(ring, int, ring->size);
    int *anchors = TK_SCOPED(ring, int, germ->count), monomial = -1;
    for (int i = 0; i < germ->count; i++) {
        anchors[i] = first_variable(germ->generators[i].factors[0].base);
        for (int k = 0; k < germ->generators[i].count; k++)
            link_poly(parents, germ->generators[i].factors[k].base, anchors[i]);
    }
    /* Monomial summands need no case each. */
    bool *hard = TK_SCOPED(ring, bool, ring->size);
    for (int i = 0; i < germ->count; i++)
        hard[tk_find_root(parents, anchors[i])] |= !tk_product_is_monomial(germ->generators[i]);
    for (int i = 0, merged = 0; i < germ->count && merged < MAX_MERGED; i++)
        if (!hard[tk_find_root(parents, anchors[i])]) {
            monomial = merged++ == 0 ? anchors[i] : monomial;
            tk_unite(parents, monomial, anchors[i]);
        }
    parts self = {TK_SCOPED(ring, tk_germ, germ->count), 0, parents};
    if (monomial >= 0)
        part_at(ring, germ, &self, places, tk_find_root(parents, monomial));
    for (int i = 0; i < germ->count; i++)
        tk_germ_push(ring, part_at(ring, germ, &self, places, tk_find_root(parents, anchors[i])),
                     germ->generators[i]);
    return self;
}

static tk_product common_factors(tk_ring *ring, const tk_germ *germ)
{
    tk_product common = {0};
    for (int k = 0; k < germ->generators[0].count; k++) {
        tk_factor factor = germ->generators[0].factors[k];
        for (int i = 1; i < germ->count && factor.exponent > 0; i++) {
            const int exponent = tk_product_exponent(ring, germ->generators[i], factor.base);
            factor.exponent = FLINT_MIN(factor.exponent, exponent);
        }
        if (factor.exponent > 0)
            tk_product_push(ring, &common, factor.base, factor.exponent);
    }
    return common;
}

/* Takes the common factors out, in groups that share no variable with each other or the rest. */
static parts multiplicands(tk_ring *ring, const tk_germ *germ)
{
    const tk_product common = common_factors(ring, germ);
    int *parents = link_stratum(ring, germ), *places = TK_SCOPED(ring, int, ring->size);
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; k < germ->generators[i].count; k++) {
            const tk_factor f = germ->generators[i].factors[k];
            const bool shared = tk_product_exponent(ring, common, f.base) == f.exponent;
            link_poly(parents, f.base, shared ? first_variable(f.base) : TK_SCRATCH);
        }
    parts self = {TK_SCOPED(ring, tk_germ, common.count + 1), 0, parents};
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < (pass == 0 ? 1 : germ->count); i++)
            for (int k = 0; k < germ->generators[i].count; k++) {
                const tk_factor f = germ->generators[i].factors[k];
                const int root = tk_find_root(parents, first_variable(f.base));
                if ((root == TK_SCRATCH) != (pass == 1))
                    continue;
                tk_germ *part = part_at(ring, germ, &self, places, root);
                while (part->count < (pass == 0 ? 1 : germ->count))
                    tk_germ_push(ring, part, (tk_product){0});
                tk_product_push(ring, &part->generators[i], f.base, f.exponent);
            }
    return self;
}

static tk_interval solve_part(tk_search *search, tk_germ *part, tk_pair cutoff, const char *rule)
{
    return tk_solve(search, part, cutoff, tk_note(&search->trace, rule, "$%g$", part));
}

static tk_interval solve_sum(tk_search *search, parts self, tk_pair cutoff)
{
    tk_ring *ring = search->ring;
    tk_note(&search->trace, "sum rule", "the summands share no variable, so their thresholds add");
    tk_interval sum = solve_part(search, &self.germs[0], cutoff, "summand");
    for (int i = 1; i < self.count && sum.lower.value; i++) {
        /* An earlier summand's excess lowers what the later ones must reach. */
        const tk_pair needed = tk_pair_difference(ring, cutoff, sum.lower);
        const tk_interval part = solve_part(search, &self.germs[i], needed, "summand");
        const tk_witness *both = tk_witness_join(ring, sum.upper.witness, part.upper.witness, NULL);
        sum = (tk_interval){tk_pair_sum(ring, sum.lower, part.lower),
                            tk_pair_sum(ring, sum.upper, part.upper)};
        sum.upper.witness = both;
    }
    return sum;
}

static tk_interval solve_product(tk_search *search, parts self, tk_pair cutoff)
{
    tk_ring *ring = search->ring;
    tk_note(&search->trace, "product rule",
            "the factors share no variable, so the least threshold wins");
    tk_interval product = {0};
    for (int i = 0; i < self.count; i++) {
        /* A tie adds multiplicities, so a factor can be set aside only if it is strictly larger. */
        cutoff = (tk_pair){tk_pair_min(cutoff, product.upper).value, .multiplicity = 0};
        const tk_interval part = solve_part(search, &self.germs[i], cutoff, "factor");
        const tk_witness *both =
            tk_witness_join(ring, product.upper.witness, part.upper.witness, NULL);
        product = (tk_interval){tk_pair_product(ring, product.lower, part.lower),
                                tk_pair_product(ring, product.upper, part.upper)};
        product.upper.witness = both;
    }
    return product;
}

bool tk_solve_parts(tk_search *search, const tk_germ *germ, tk_pair cutoff, tk_interval *value)
{
    if (!germ->inhabited || germ->count == 0)
        return false;
    const int scope = tk_scope_open(search->ring);
    parts found = summands(search->ring, germ);
    if (found.count > 1) {
        *value = solve_sum(search, found, cutoff);
    } else {
        found = multiplicands(search->ring, germ);
        if (found.count > 1)
            *value = solve_product(search, found, cutoff);
    }
    /* Above the cutoff, some parts may have no witness. */
    if (found.count > 1 && tk_pair_compare(value->upper, cutoff) >= 0)
        value->upper.witness = NULL;
    else if (found.count > 1 && value->upper.witness)
        value->upper.witness = tk_witness_join(search->ring, value->upper.witness, NULL,
                                               tk_witness_of(search->ring, germ));
    tk_scope_close(search->ring, scope);
    return found.count > 1;
}
