/* The value of a germ, by branch and bound.
 *
 * A germ is settled (stratum.h), simplified (simplify.h) and bounded (bounds.h). If its bounds do
 * not meet, and the lower one is below the cutoff, it is divided in one of three ways:
 *   into parts in disjoint variables    the pairs combine by the sum and product rules;
 *   along a wall, q = 0 or q != 0       the value is the lesser of the two cases';
 *   into the charts of a blow-up        the value is the least of the charts'.
 * By Hironaka's theorem some sequence of blow-ups ends in monomials (Watanabe 2009), but the
 * choices here are heuristic, and the number of cases can be exponential in the depth. */
#include "theory/exact/search.h"

#include "theory/exact/blowup.h"
#include "theory/exact/bounds.h"
#include "theory/exact/separate.h"
#include "theory/exact/simplify.h"
#include "theory/exact/stratum.h"
#include "theory/exact/wall.h"
#include "theory/exact/witness.h"

/* A level takes about 2 KB of the stack. */
enum { MAX_DEPTH = 200, MANY_GENERATORS = 64 };

bool tk_cases_open(tk_search *search, tk_cases *cases)
{
    if (!search->ring->overflow && tk_pair_compare(cases->least.upper, cases->floor) > 0)
        return true;
    cases->least.lower = tk_pair_min(cases->least.lower, cases->floor);
    return false;
}

void tk_cases_add(tk_search *search, tk_cases *cases, tk_germ *germ, tk_remark *node)
{
    const tk_pair cutoff = tk_pair_min(cases->cutoff, cases->least.upper);
    cases->least = tk_interval_min(cases->least, tk_solve(search, germ, cutoff, node));
}

static bool is_enough(tk_interval value, tk_pair cutoff)
{
    return tk_pair_compare(value.lower, tk_pair_min(cutoff, value.upper)) >= 0;
}

static tk_interval bound(tk_ring *ring, const tk_germ *germ, const tk_crossings *crossings,
                         tk_pair cutoff)
{
    const int scope = tk_scope_open(ring);
    tk_interval value = {.lower = tk_lower_bound(ring, germ, crossings)};
    if (germ->inhabited && crossings->complete)
        value.upper = value.lower;
    value.lower = tk_pair_max(value.lower, germ->floor);
    if (germ->inhabited && !is_enough(value, cutoff))
        value.upper = tk_newton_bound(ring, germ, value.lower);
    if (tk_pair_compare(value.upper, cutoff) < 0)
        value.upper.witness = tk_witness_of(ring, germ);
    tk_scope_close(ring, scope);
    return ring->overflow ? tk_interval_unknown(ring) : value;
}

static void note_leaf(tk_trace *trace, const tk_germ *germ, const tk_crossings *crossings,
                      tk_interval value)
{
    bool monomial = true;
    for (int i = 0; i < germ->count; i++)
        monomial &= tk_product_is_monomial(germ->generators[i]);
    const char *rule = !tk_interval_is_exact(value) ? "lower bound"
                       : monomial                   ? "monomials"
                       : crossings->complete        ? "normal crossings"
                                                    : "Newton polyhedron";
    tk_note(trace, rule, "$%g$ with prior $%h$", germ, germ);
}

/* Splits off a wall, or expands about a root, or blows up: whichever the generators of lowest order
 * need first. */
static void advance(tk_search *search, const tk_germ *germ, const tk_crossings *crossings,
                    tk_cases *cases)
{
    tk_ring *ring = search->ring;
    const bool focused = search->strategy.focused && crossings->obstacle >= 0;
    const int64_t reach =
        focused ? tk_generator_order(germ, germ->generators[crossings->obstacle]) : INT64_MAX;
    /* Before any blow-up, walls cut out the zeros of K, which goes best from low degrees up. */
    const tk_poly *wall = search->blow_ups == 0 ? tk_simplest_wall(ring, germ, NULL) : NULL;
    tk_polys factors = {0};
    bool off_origin = false;
    for (int i = 0; i < germ->count && !wall; i++) {
        const tk_product generator = germ->generators[crossings->ranking[i]];
        if (tk_generator_order(germ, generator) > reach)
            break;
        for (int k = 0; k < generator.count && !wall; k++) {
            const tk_poly *f = generator.factors[k].base;
            const tk_poly *own = tk_wall(ring, germ, f);
            wall = own && own->length > 0 ? own : NULL;
            off_origin |= tk_local_order(germ, f) == 0;
            if (f->variable < 0)
                tk_polys_push(ring, &factors, f);
        }
    }
    wall = wall ? wall : crossings->wall;
    if (wall) {
        tk_solve_split(search, germ, (tk_split){.wall = wall}, cases);
    } else if (crossings->complete || factors.count == 0 ||
               search->blow_ups >= search->max_blow_ups) {
        ring->limited |= search->blow_ups >= search->max_blow_ups;
        tk_note(&search->trace, "unresolved", "$%g$ with prior $%h$", germ, germ);
        cases->least.lower = cases->floor;
    } else if (off_origin) {
        tk_solve_about_roots(search, germ, cases);
    } else {
        const int *weights = tk_choose_centre(ring, germ, factors, search->strategy.centre);
        if (!ring->overflow)
            tk_solve_blow_up(search, germ, weights, cases);
    }
}

/* An overflow may have hidden cases, but those that were solved were built before it. */
static tk_interval combine(tk_ring *ring, tk_interval known, tk_interval found)
{
    if (ring->overflow)
        found.lower = known.lower;
    /* On a tie the cases' divisors are preferred: they come from a chart in normal form. */
    return tk_interval_intersect(found, known);
}

static tk_interval solve_simplified(tk_search *search, tk_germ *germ, tk_pair cutoff)
{
    tk_ring *ring = search->ring;
    tk_interval parts = tk_interval_unknown(ring);
    if (germ->count > MANY_GENERATORS && tk_solve_parts(search, germ, cutoff, &parts))
        return combine(ring, tk_interval_unknown(ring), parts);
    const tk_crossings crossings = tk_find_crossings(ring, germ);
    tk_interval known = bound(ring, germ, &crossings, cutoff);
    if (is_enough(known, cutoff))
        note_leaf(&search->trace, germ, &crossings, known);
    if (is_enough(known, cutoff) || ring->overflow)
        return known;

    tk_memo_item *item = tk_memo_entry(ring, &search->memo, tk_germ_key(ring, germ));
    if (germ->history && tk_pair_compare(item->value.upper, cutoff) < 0) {
        /* The memo has no witnesses, so the case that attains its bound is sought again. */
        cutoff = tk_pair_next(item->value.upper);
        germ->floor = known.lower = tk_pair_max(known.lower, item->value.lower);
    } else {
        known = tk_interval_intersect(item->value, known);
    }
    if (is_enough(known, cutoff)) {
        tk_remark *node =
            tk_note(&search->trace, "seen before", "$%g$, up to names and signs", germ);
        if (node)
            node->same_as = item->derivation;
        return known;
    }
    tk_remark *node = search->trace.current, *simplified = node ? node->last : NULL;
    tk_cases cases = {.cutoff = tk_pair_min(cutoff, known.upper), .floor = known.lower};
    if (!ring->overflow && !tk_solve_parts(search, germ, cases.cutoff, &cases.least))
        advance(search, germ, &crossings, &cases);
    const tk_interval value = tk_interval_intersect(combine(ring, known, cases.least), item->value);
    item->value = value;
    item->value.upper.witness = NULL;
    item->derivation = simplified ? simplified->next : node ? node->first : NULL;
    return value;
}

static bool has_parameters(tk_ring *ring, const tk_germ *germ)
{
    const tk_census census = tk_germ_census(ring, germ);
    for (int v = 0; v < ring->size; v++)
        if (germ->roles[v] != TK_LOCAL && (census.uses[v] > 0 || census.is_factor[v]))
            return true;
    return false;
}

static tk_interval examine(tk_search *search, tk_germ *germ, tk_pair cutoff)
{
    tk_ring *ring = search->ring;
    const tk_interval unknown = tk_interval_unknown(ring);
    tk_split split = tk_settle(search, germ);
    while (!split.wall && !germ->vacuous && !ring->overflow &&
           (search->blow_ups == 0 || search->strategy.symmetric) && has_parameters(ring, germ)) {
        tk_simplify_by_symmetry(search, germ);
        if (germ->settled)
            break;
        split = tk_settle(search, germ);
    }
    if (split.wall && !ring->overflow) {
        tk_cases cases = {.cutoff = cutoff, .floor = germ->floor};
        tk_solve_split(search, germ, split, &cases);
        return combine(ring, unknown, cases.least);
    }
    if (!germ->vacuous && !ring->overflow)
        tk_simplify(search, germ);
    if (ring->overflow || germ->vacuous)
        return ring->overflow ? unknown : (tk_interval){0};
    if (!germ->history || has_parameters(ring, germ))
        return solve_simplified(search, germ, cutoff);
    /* All the points of the stratum are alike, so its cases need no history. */
    const tk_germ whole = *germ;
    germ->history = NULL;
    tk_interval value = solve_simplified(search, germ, cutoff);
    if (tk_pair_compare(value.upper, cutoff) < 0)
        value.upper.witness = tk_witness_of(ring, &whole);
    return value;
}

tk_interval tk_solve(tk_search *search, tk_germ *germ, tk_pair cutoff, tk_remark *node)
{
    tk_ring *ring = search->ring;
    tk_trace *trace = &search->trace;
    tk_interval value = tk_interval_unknown(ring);
    if (tk_spend(ring, 50) && trace->depth < MAX_DEPTH) {
        tk_remark *outer = trace->current;
        const int scope = tk_scope_open(ring);
        trace->current = node;
        trace->depth++;
        search->cases++;
        value = examine(search, germ, cutoff);
        if (tk_recover(ring))
            tk_note(trace, "unresolved", "stopped by the limit on time or size");
        trace->depth--;
        trace->current = outer;
        tk_scope_close(ring, scope);
    }
    if (node) {
        node->is_case = true;
        node->value = value;
    }
    return value;
}
