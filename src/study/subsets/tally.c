#include "study/subsets/tally.h"

#include <string.h>

tk_tally tk_tally_new(const tk_subset_scorer *scorer, const double *centres, tk_arena *arena)
{
    tk_tally tally = {scorer->space->count, scorer->width, .centres = centres};
    tally.sums = TK_NEW(arena, double, tk_tally_size(&tally));
    tally.noisy = TK_NEW(arena, double, tk_tally_size(&tally));
    tally.noisy_squares = TK_NEW(arena, double, tk_tally_size(&tally));
    return tally;
}

static void add(tk_tally *tally, size_t quantity, double value, double error, double weight,
                double noise)
{
    tally->sums[quantity] += weight * value;
    tally->noisy[quantity] += noise * value;
    tally->noisy_squares[quantity] += noise * value * value + weight * weight * error * error;
}

void tk_tally_add(tk_tally *tally, const tk_subset *set, const tk_subset_fit *fit, double weight)
{
    const double noise = weight * weight * fit->mcse * fit->mcse;
    tally->total += weight;
    tally->noise += noise;
    for (size_t t = 0; t < tally->terms; t++)
        if (tk_subset_has(set, t))
            add(tally, t, 1, 0, weight, noise);
    for (size_t c = 0; c < tally->width; c++) {
        const double mean = fit->means[c] - tally->centres[c],
                     error = fit->mcse_of_means ? fit->mcse_of_means[c] : 0;
        add(tally, tally->terms + c, mean, error, weight, noise);
        /* For a normal posterior, the mean square has the variance (4 mean^2 + 2 variance) error^2.
         */
        add(tally, tally->terms + tally->width + c, mean * mean + fit->variances[c],
            error > 0 ? error * sqrt(4 * mean * mean + 2 * fit->variances[c]) : 0, weight, noise);
    }
}

tk_estimate tk_tally_mean(const tk_tally *tally, size_t quantity)
{
    const double mean = tally->sums[quantity] / tally->total;
    const double squares = tally->noisy_squares[quantity] - 2 * mean * tally->noisy[quantity] +
                           mean * mean * tally->noise;
    return (tk_estimate){mean, sqrt(fmax(squares, 0)) / tally->total, NAN};
}

void tk_offer_subset(tk_best_subsets *best, const tk_subset *set, double energy)
{
    if (best->count == TK_LISTED_SUBSETS && !(energy < best->energies[best->count - 1]))
        return;
    for (size_t k = 0; k < best->count; k++)
        if (memcmp(&best->sets[k], set, sizeof *set) == 0)
            return;
    size_t place = best->count < TK_LISTED_SUBSETS ? best->count++ : best->count - 1;
    for (; place > 0 && energy < best->energies[place - 1]; place--) {
        best->sets[place] = best->sets[place - 1];
        best->energies[place] = best->energies[place - 1];
    }
    best->sets[place] = *set;
    best->energies[place] = energy;
}
