/* No one strategy ends on every problem, so each gets a budget of work that grows from round to
 * round. They share what they find, and work is counted, not timed, so the result is repeatable. */
#include "theory/exact/bounds.h"
#include "theory/exact/search.h"
#include "theory/exact/simplify.h"

enum {
    FIRST_WORK = 250000,
    FIRST_TERMS = 1500,
    MOST_TERMS = 400000,
    FIRST_BLOW_UPS = 6,
    ROOM = 4000,
    LAST_ROUND = 14
};

static const struct {
    tk_strategy strategy;
    int share;
} plans[] = {
    {{TK_CENTRE_HIGH_DEGREE, .focused = true}, 12}, {{TK_CENTRE_HIGH_DEGREE, .cautious = true}, 2},
    {{TK_CENTRE_SUBSPACE, .focused = true}, 1},     {{TK_CENTRE_POINT, .cautious = true}, 1},
    {{TK_CENTRE_LOW_DEGREE, .focused = false}, 1},
};

/* Bounds that hold even if the search gets nowhere. */
static tk_interval first_bounds(tk_ring *ring, const tk_germ *germ)
{
    const int scope = tk_scope_open(ring);
    tk_interval value = tk_interval_unknown(ring);
    ring->on_the_clock = ring->timed_out = ring->exhausted = ring->overflow = false;
    ring->most_work = ring->work + 16 * (int64_t)FIRST_WORK;
    tk_germ copy = tk_germ_copy(ring, germ);
    value.upper = tk_point_bound(ring, &copy);
    tk_normalise(ring, &copy);
    if (!copy.vacuous && !ring->overflow) {
        const tk_crossings crossings = tk_find_crossings(ring, &copy);
        const tk_pair lower = tk_lower_bound(ring, &copy, &crossings);
        value.lower = ring->overflow ? value.lower : lower;
        const tk_pair upper = tk_newton_bound(ring, &copy, lower);
        value.upper = ring->overflow ? value.upper : tk_pair_min(upper, value.upper);
    }
    tk_scope_close(ring, scope);
    ring->on_the_clock = true;
    return value;
}

static tk_interval attempt(tk_search *search, const tk_germ *germ, tk_pair cutoff, int64_t work,
                           tk_remark **record)
{
    tk_ring *ring = search->ring;
    const int scope = tk_scope_open(ring);
    ring->most_work = ring->work + work;
    ring->exhausted = ring->overflow = false;
    search->trace =
        (tk_trace){.ring = ring, .current = TK_LASTING(ring, tk_remark, 1), .room = ROOM};
    *record = tk_note(&search->trace, "problem", "$%g$ with prior $%h$", germ, germ);
    tk_germ copy = tk_germ_copy(ring, germ);
    const tk_interval value = tk_solve(search, &copy, cutoff, *record);
    tk_scope_close(ring, scope);
    return value;
}

tk_interval tk_resolve(tk_search *search, const tk_germ *germ, tk_remark **derivation)
{
    tk_ring *ring = search->ring;
    const int64_t size = tk_count_terms(germ, NULL);
    ring->most_terms = MOST_TERMS;
    tk_interval best = first_bounds(ring, germ), shown = tk_interval_unknown(ring);
    ring->limited = true;
    for (int round = 0; round <= LAST_ROUND && ring->limited; round++) {
        const int64_t work = (FIRST_WORK + size * ring->size * 16) << 2 * round;
        ring->limited = false;
        ring->most_terms = (int)FLINT_MIN((FIRST_TERMS + 4 * size) << round, MOST_TERMS);
        search->most_blow_ups = (FIRST_BLOW_UPS + ring->size / 4) * (round + 1);
        for (size_t i = 0; i < sizeof plans / sizeof *plans; i++) {
            tk_remark *record = NULL;
            search->strategy = plans[i].strategy;
            const tk_interval found =
                attempt(search, germ, (tk_pair){0}, work * plans[i].share, &record);
            if (!*derivation || tk_pair_compare(found.lower, shown.lower) > 0 ||
                tk_pair_compare(found.upper, shown.upper) < 0) {
                *derivation = record;
                shown = tk_interval_intersect(found, shown);
            }
            best = tk_interval_intersect(found, best);
            if (tk_interval_is_exact(best) || ring->timed_out || ring->cancelled)
                return best;
        }
    }
    return best;
}
