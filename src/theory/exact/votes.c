/* Counting how often each multiplier is suggested, by sorting the suggestions. */
#include "theory/exact/votes.h"

#include <stdlib.h>
#include <string.h>

void tk_ballot_cast(tk_ring *ring, tk_ballot *ballot, tk_vote vote)
{
    ballot->votes =
        tk_scoped_grow(ring, ballot->votes, ballot->count, &ballot->capacity, sizeof vote);
    const double ratio = fmpz_get_d(tk_coefficient_at(vote.target_poly, vote.target)) /
                         fmpz_get_d(tk_coefficient_at(vote.source_poly, vote.source)) / vote.times;
    uint64_t bits = 0;
    memcpy(&bits, &ratio, sizeof bits);
    vote.key = tk_mix(((bits + 0x555) >> 12) + ((uint64_t)(vote.variable + 1) << 52)) +
               vote.target_poly->terms[vote.target].hash -
               vote.source_poly->terms[vote.source].hash;
    vote.count = ballot->count; /* until the votes are counted, its place among them */
    ballot->votes[ballot->count++] = vote;
    ring->work += 4;
}

/* Among equal keys the first vote cast comes first, which qsort need not ensure by itself. */
static int by_key(const void *a, const void *b)
{
    const tk_vote *left = a, *right = b;
    if (left->key != right->key)
        return left->key > right->key ? 1 : -1;
    return left->count - right->count;
}

static int by_popularity(const void *a, const void *b)
{
    const tk_vote *left = a, *right = b;
    if (left->count != right->count)
        return right->count - left->count;
    return (left->key > right->key) - (left->key < right->key);
}

void tk_ballot_count(tk_ballot *ballot)
{
    if (ballot->count == 0)
        return;
    tk_vote *votes = ballot->votes;
    qsort(votes, (size_t)ballot->count, sizeof *votes, by_key);
    int distinct = 0;
    for (int i = 0; i < ballot->count; i++) {
        if (distinct == 0 || votes[i].key != votes[distinct - 1].key) {
            votes[distinct++] = votes[i];
            votes[distinct - 1].count = votes[i].times;
        } else {
            votes[distinct - 1].count += votes[i].times;
        }
    }
    ballot->count = distinct;
    qsort(votes, (size_t)distinct, sizeof *votes, by_popularity);
}

const tk_poly *tk_vote_multiplier(tk_ring *ring, const tk_vote *vote, const tk_poly **denominator)
{
    fmpq *ratio = tk_fractions(ring, 1);
    fmpz_set(fmpq_numref(ratio), tk_coefficient_at(vote->target_poly, vote->target));
    fmpz_mul_si(fmpq_denref(ratio), tk_coefficient_at(vote->source_poly, vote->source),
                vote->times);
    fmpq_canonicalise(ratio);
    tk_monomial target = vote->target_poly->terms[vote->target];
    if (vote->variable >= 0)
        target = tk_monomial_times(ring, target, ring->variables[vote->variable]->terms[0], 1);
    *denominator = tk_poly_integer(ring, fmpq_denref(ratio));
    return tk_poly_term(
        ring, fmpq_numref(ratio),
        tk_monomial_times(ring, target, vote->source_poly->terms[vote->source], -1));
}
