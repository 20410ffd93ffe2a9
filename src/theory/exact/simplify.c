#include "theory/exact/simplify.h"

typedef bool (*rule)(tk_search *search, tk_germ *germ);

static const rule rules[] = {tk_cheap_coordinate,   tk_forget, tk_deepen,
                             tk_subtract_multiples, tk_shear,  tk_absorb_unit,
                             tk_any_coordinate};
enum { RULES = sizeof rules / sizeof *rules };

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
        *(last ? &last->next : &node->first) = NULL;
    }
    return false;
}

void tk_simplify(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    const int scope = tk_scope_open(ring);
    bool overflowed[RULES] = {0};
    tk_normalise(ring, germ);
    /* The rules measure progress differently, so they could undo one another for ever. */
    int steps_left = 4 * ring->size;
    for (int i = 0; i < RULES && steps_left > 0 && !germ->vacuous && !ring->overflow; i++)
        if (!overflowed[i] && attempt(search, germ, rules[i], &overflowed[i])) {
            tk_germ_sweep(ring, germ, scope);
            steps_left--;
            i = -1;
        }
}
