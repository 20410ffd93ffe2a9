/* The method of the deepest point (Aoyagi 2013).
 *
 * If every factor is homogeneous for some weights, scaling by them multiplies each generator and
 * the prior by a constant, which keeps the local pair. Let no parameter's weight be negative. Then
 * those of positive weight tend to 0 along each orbit, and the pair at the limit is no larger,
 * since it is lower semicontinuous. So they may be made local, provided that the limit is in the
 * stratum.
 *
 * The cost is a null space and a linear program, of the size of the number of variables. */
#include <string.h>

#include <flint/fmpz_mat.h>

#include "theory/exact/simplex.h"
#include "theory/exact/simplify.h"
#include "theory/exact/witness.h"

enum { MAX_VARIABLES = 80 };

static bool is_homogeneous(tk_polys factors, const bool *weighted)
{
    for (int i = 0; i < factors.count; i++)
        for (int t = 1; t < factors.items[i]->length; t++)
            if (tk_monomial_weight(factors.items[i]->terms[t], weighted) !=
                tk_monomial_weight(factors.items[i]->terms[0], weighted))
                return false;
    return true;
}

/* The sum of d d' over the differences d of exponents within a factor: it has their null space. */
static void add_differences(tk_ring *ring, fmpz_mat_t gram, const tk_poly *p, const int *column)
{
    tk_power *difference = TK_SCOPED(ring, tk_power, 2 * p->variable_count);
    for (int t = 1; t < p->length; t++) {
        int count = 0;
        for (int side = 0; side < 2; side++)
            for (int j = 0; j < p->terms[t - side].count; j++) {
                const tk_power power = p->terms[t - side].powers[j];
                if (column[power.variable] >= 0)
                    difference[count++] =
                        (tk_power){column[power.variable], side ? -power.exponent : power.exponent};
            }
        for (int a = 0; a < count; a++)
            for (int b = 0; b < count; b++) {
                fmpz *entry = fmpz_mat_entry(gram, difference[a].variable, difference[b].variable);
                fmpz_add_si(entry, entry, (slong)difference[a].exponent * difference[b].exponent);
            }
        ring->work += count * count / 4;
    }
}

/* Among the weights that the basis spans, gives as many free parameters as possible a positive
 * one: maximises the sum of s, where 0 <= s <= 1 and s <= weight. */
static void spread_weights(tk_ring *ring, const fmpz_mat_t basis, int nullity, const int *column,
                           bool *free)
{
    int count = 0;
    for (int v = 0; v < ring->size; v++)
        count += free[v];
    tk_linear_program program = tk_linear_program_new(ring, 2 * count, count + 2 * nullity);
    for (int v = 0, i = 0; v < ring->size; v++) {
        if (!free[v])
            continue;
        fmpz_one(tk_simplex_given(&program, i, i));
        fmpz_one(tk_simplex_given(&program, count + i, i));
        fmpz_one(tk_simplex_given(&program, count + i, program.columns));
        fmpz_one(tk_simplex_given(&program, program.rows, i));
        for (int k = 0; k < nullity; k++) {
            fmpz_set(tk_simplex_given(&program, i, count + 2 * k),
                     fmpz_mat_entry(basis, column[v], k));
            fmpz_neg(tk_simplex_given(&program, i, count + 2 * k + 1),
                     fmpz_mat_entry(basis, column[v], k));
        }
        i++;
    }
    const bool solved = tk_simplex_solve(ring, &program);
    for (int v = 0, i = 0; v < ring->size; v++)
        if (free[v])
            free[v] = solved && fmpz_sgn(program.primal + i++) > 0;
}

/* Narrows `free` to the parameters that some scaling takes to 0. False if that is too costly. */
static bool find_scaling(tk_ring *ring, const tk_germ *germ, const tk_census *census, bool *free)
{
    int *column = TK_SCOPED(ring, int, ring->size), count = 0;
    for (int v = 0; v < ring->size; v++)
        column[v] = free[v] || (census->uses[v] > 0 && germ->roles[v] == TK_LOCAL) ? count++ : -1;
    if (count > MAX_VARIABLES || !tk_spend(ring, (int64_t)count * count * count / 8))
        return false;
    fmpz_mat_t gram, basis;
    fmpz_mat_init(gram, count, count);
    fmpz_mat_init(basis, count, count);
    for (int i = 0; i < census->factors.count; i++)
        add_differences(ring, gram, census->factors.items[i], column);
    const int nullity = (int)fmpz_mat_nullspace(basis, gram);
    if (nullity > 0)
        spread_weights(ring, basis, nullity, column, free);
    fmpz_mat_clear(gram);
    fmpz_mat_clear(basis);
    return nullity > 0;
}

/* Whether the polynomial has none of the flagged variables, or is a number where they are 0; and
 * then with `sign`, unless that is 0. */
static bool holds_in_limit(const tk_poly *p, const bool *flagged, int sign)
{
    int vanishing = 0;
    for (int t = 0; t < p->length; t++)
        vanishing += tk_monomial_weight(p->terms[t], flagged) > 0;
    return vanishing == 0 || (vanishing == p->length - 1 && p->terms[vanishing].degree == 0 &&
                              fmpz_sgn(tk_coefficient_at(p, vanishing)) != -sign);
}

/* Lowers the flags of the variables in conditions that the limit might break. Says if it did. */
static bool keep_limit_in_stratum(const tk_germ *germ, bool *flagged)
{
    const tk_polys lists[] = {germ->equations, germ->nonzero, germ->positive};
    bool changed = false;
    for (int kind = 0; kind < 3; kind++)
        for (int i = 0; i < lists[kind].count; i++) {
            const tk_poly *p = lists[kind].items[i];
            if (kind > 0 && holds_in_limit(p, flagged, kind == 2))
                continue;
            for (int j = 0; j < p->variable_count; j++) {
                changed |= flagged[p->variables[j].variable];
                flagged[p->variables[j].variable] = false;
            }
        }
    return changed;
}

static void drop_conditions_on(tk_polys *list, const bool *flagged)
{
    for (int i = list->count - 1; i >= 0; i--)
        if (tk_monomial_weight(list->items[i]->terms[0], flagged) > 0)
            tk_polys_remove(list, i);
}

bool tk_deepen(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    const tk_census census = tk_germ_census(ring, germ);
    bool *free = TK_SCOPED(ring, bool, ring->size);
    for (int v = 0; v < ring->size; v++)
        free[v] = germ->roles[v] == TK_PARAMETER && (census.uses[v] > 0 || census.is_factor[v]);
    do {
        while (keep_limit_in_stratum(germ, free))
            continue;
        if (!memchr(free, true, (size_t)ring->size) ||
            (!is_homogeneous(census.factors, free) && !find_scaling(ring, germ, &census, free)))
            return false;
    } while (keep_limit_in_stratum(germ, free));
    drop_conditions_on(&germ->nonzero, free);
    drop_conditions_on(&germ->positive, free);
    for (int v = 0; v < ring->size; v++)
        if (free[v]) {
            tk_germ_set_role(germ, v, TK_LOCAL);
            tk_record_value(ring, germ, v, ring->zero, ring->one);
        }
    return tk_note_zeros(&search->trace, "deepest point", "by homogeneity, take ", free);
}
