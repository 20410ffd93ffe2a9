/* Pairs of terms vote for the multiplier that would make them cancel. Only a guide to what is
 * worth trying, so it can use hashes and floating point. */
#ifndef TK_EXACT_VOTES_H
#define TK_EXACT_VOTES_H

#include "theory/exact/poly.h"

/* For the multiplier target / (times * source), where these are terms. */
typedef struct tk_vote {
    const tk_poly *source_poly, *target_poly;
    int source, target, times;
    int variable; /* if not -1, the source is divided by this variable */
    uint64_t key;
    int count;
} tk_vote;

/* Starts as {0}. */
typedef struct tk_ballot {
    tk_vote *votes;
    int count, capacity;
} tk_ballot;

void tk_ballot_cast(tk_ring *ring, tk_ballot *ballot, tk_vote vote);

/* Leaves one vote for each multiplier, the most popular first. */
void tk_ballot_count(tk_ballot *ballot);

/* The multiplier, as a term over an integer. */
const tk_poly *tk_vote_multiplier(tk_ring *ring, const tk_vote *vote, const tk_poly **denominator);

#endif
