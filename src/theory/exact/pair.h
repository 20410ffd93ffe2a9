/* Thresholds with their multiplicities, and intervals of them.
 *
 * The threshold of an ideal I is the largest c for which |I|^-s times the prior is integrable for
 * all s < c. Pairs are ordered by c, and then by larger multiplicity first. */
#ifndef TK_EXACT_PAIR_H
#define TK_EXACT_PAIR_H

#include "theory/exact/ring.h"
#include "theory/threshold.h"

typedef struct tk_witness tk_witness;

/* Starts as {0}, which is infinity. */
typedef struct tk_pair {
    tk_rational value;
    int multiplicity;
    /* Of an upper bound: the ideal's order along each of the divisors that meet to attain it. */
    const tk_rational *orders;
    const tk_witness *witness; /* of an upper bound: where it is attained, or NULL */
} tk_pair;

typedef struct tk_interval {
    tk_pair lower, upper;
} tk_interval;

int tk_pair_compare(tk_pair a, tk_pair b);

/* On a tie these give `a`, though the least takes b's witness if a has none. */
tk_pair tk_pair_min(tk_pair a, tk_pair b);
tk_pair tk_pair_max(tk_pair a, tk_pair b);

/* The least pair above `a`: as a cutoff, it lets ties with `a` through. */
tk_pair tk_pair_next(tk_pair a);

/* The pairs of a sum and of a product of ideals in disjoint variables. */
tk_pair tk_pair_sum(tk_ring *ring, tk_pair a, tk_pair b);
tk_pair tk_pair_product(tk_ring *ring, tk_pair a, tk_pair b);

/* What the second summand must reach for a sum to reach `total`. */
tk_pair tk_pair_difference(tk_ring *ring, tk_pair total, tk_pair first);

tk_interval tk_interval_unknown(tk_ring *ring);
bool tk_interval_is_exact(tk_interval a);

/* The interval of the smaller of two pairs, and that of a pair known to be in both. */
tk_interval tk_interval_min(tk_interval a, tk_interval b);
tk_interval tk_interval_intersect(tk_interval a, tk_interval b);

#endif
