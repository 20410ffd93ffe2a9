/* The order in which the rules that keep a germ's value are tried: the cheap ones first, and from
 * the top again after each success. A rule works on a copy, so one that fails or overflows leaves
 * no trace. At most four rules a variable are applied. */
#include "theory/exact/simplify.h"

#include "theory/exact/zeros.h"

typedef bool (*rule)(tk_search *search, tk_germ *germ);

/* Leaves the germ and the record as they were unless the rule applies within the limits. */
static bool attempt(tk_search *search, tk_germ *germ, rule apply, bool *overflowed)
{
    tk_ring *ring = search->ring;
    tk_remark *node = search->trace.current, *last = node ? node->last : NULL;
    const int scope = tk_scope_open(ring);
    tk_germ trial = tk_germ_copy(ring, germ);
    const bool changed = apply(search, &trial);
    if (changed)
        tk_normalise(ring, &trial);
    *overflowed = tk_recover(ring);
    if (changed && !*overflowed) {
        *germ = trial;
        return true;
    }
    tk_scope_close(ring, scope);
    if (node) {
        node->last = last;
        if (last)
            last->next = NULL;
        else
            node->first = NULL;
    }
    return false;
}

/* Goes back to the first rule after each success. The list ends with NULL. */
static void apply_rules(tk_search *search, tk_germ *germ, const rule *rules)
{
    enum { MAX_RULES = 16 };
    tk_ring *ring = search->ring;
    const int scope = tk_scope_open(ring);
    bool overflowed[MAX_RULES] = {0};
    tk_normalise(ring, germ);
    /* The rules measure progress differently, so they could undo one another for ever. */
    int steps_left = 4 * ring->size;
    for (int i = 0;
         rules[i] && steps_left > 0 && germ->settled && !germ->vacuous && !ring->overflow; i++)
        if (!overflowed[i] && attempt(search, germ, rules[i], &overflowed[i])) {
            tk_germ_compact(ring, germ, scope);
            steps_left--;
            i = -1;
        }
}

/* Gaussian elimination inside a product of matrices adds terms before it removes them. */
static bool look_ahead(tk_search *search, tk_germ *germ)
{
    const int64_t before = tk_count_terms(germ, NULL);
    if (!tk_shear_simplest(search, germ))
        return false;
    apply_rules(search, germ, (const rule[]){tk_subtract_multiples, tk_shear, NULL});
    return tk_count_terms(germ, NULL) < before;
}

void tk_simplify_by_symmetry(tk_search *search, tk_germ *germ)
{
    apply_rules(search, germ,
                (const rule[]){tk_impose_linear_generators, tk_deepen, tk_reduce_rows,
                               tk_use_symmetry, tk_impose_nonzero, tk_take_square, NULL});
}

void tk_simplify(tk_search *search, tk_germ *germ)
{
    static const rule rules[] = {tk_cheap_coordinate,
                                 tk_forget,
                                 tk_deepen,
                                 tk_find_squares,
                                 tk_subtract_multiples,
                                 tk_slice,
                                 tk_shear,
                                 tk_absorb_unit,
                                 tk_extract_inner,
                                 look_ahead,
                                 tk_any_coordinate,
                                 tk_eliminate,
                                 NULL};
    bool overflowed = false;
    if (search->trace.depth == 1 && !attempt(search, germ, tk_take_regular, &overflowed))
        attempt(search, germ, tk_move_to_sparse_point, &overflowed);
    apply_rules(search, germ, rules);
    if (!germ->vacuous && !search->ring->overflow && search->blow_ups == 0)
        attempt(search, germ, tk_eliminate_linear_variables, &overflowed);
}
