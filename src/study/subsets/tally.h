/* Averages over subsets m with the weights w_m, whose sum is W. With e_m the error of a subset's
 * free energy and d_m that of its quantity q_m, to first order
 *   q = sum w_m q_m / W,   var q = sum w_m^2 (e_m^2 (q_m - q)^2 + d_m^2) / W^2. */
#ifndef TK_SUBSETS_TALLY_H
#define TK_SUBSETS_TALLY_H

#include "study/subsets/scorer.h"

enum { TK_LISTED_SUBSETS = 10 };

/* The quantities are each term's inclusion, then each coefficient's mean, and then its mean square.
 * The last two are about `centres`, which keeps their digits. */
typedef struct tk_tally {
    size_t terms, width;
    const double *centres;
    double total, noise;           /* the sums of w, and of (w e)^2 */
    double *sums;                  /* of w q */
    double *noisy, *noisy_squares; /* of (w e)^2 q, and of (w e)^2 q^2 + (w d)^2 */
} tk_tally;

/* The subsets of least free energy, in order. Starts as {0}. */
typedef struct tk_best_subsets {
    size_t count;
    tk_subset sets[TK_LISTED_SUBSETS];
    double energies[TK_LISTED_SUBSETS];
} tk_best_subsets;

/* Check the arena. */
tk_tally tk_tally_new(const tk_subset_scorer *scorer, const double *centres, tk_arena *arena);

void tk_tally_add(tk_tally *tally, const tk_subset *set, const tk_subset_fit *fit, double weight);

static inline size_t tk_tally_size(const tk_tally *tally)
{
    return tally->terms + 2 * tally->width;
}

tk_estimate tk_tally_mean(const tk_tally *tally, size_t quantity);

void tk_offer_subset(tk_best_subsets *best, const tk_subset *set, double energy);

#endif
