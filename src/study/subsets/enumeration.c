/* Every subset m in turn: once for the best, and once more for the averages under the weights
 * exp(F_best - F_m). A closed form takes a first pass too, for the variance that sets its prior. */
#include "study/subsets/search.h"

/* In nats behind the best, past which even all the subsets together add nothing. */
static const double NEGLIGIBLE = 45;

enum { POLL_SUBSETS = 1 << 14 };

typedef struct batch {
    tk_subset_search *search;
    tk_subset *sets;
} batch;

static tokui_status run_one(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    const batch *self = context;
    tk_subset_scorer *scorer = self->search->scorer;
    const tk_subset_fit *fit = NULL;
    TK_TRY(scorer->score(scorer, NULL, &self->sets[item], true, self->search->pool, &fit, err));
    return tk_pool_step(self->search->pool, err);
}

/* A sampled scorer keeps its runs, so they are all made first, side by side. */
static tokui_status run_all(tk_subset_search *search, tokui_error *err)
{
    batch self = {search, TK_NEW(search->arena, tk_subset, search->count)};
    if (!self.sets)
        return tk_no_memory(err);
    for (size_t k = 1; k < search->count; k++) {
        self.sets[k] = self.sets[k - 1];
        tk_subset_next(search->scorer->space, &self.sets[k]);
    }
    tk_pool_stage(search->pool, "searching the subsets", 1, (double)search->count);
    return tk_pool_for(search->pool, search->count, run_one, &self, err);
}

typedef enum pass { FOR_PILOT, FOR_BEST, FOR_AVERAGES } pass;

static tokui_status walk(tk_subset_search *search, void *work, pass purpose, tk_tally *tally,
                         tokui_error *err)
{
    tk_subset_scorer *scorer = search->scorer;
    const tk_subset_fit *fit = NULL;
    tk_subset set = {0};
    double pilot = scorer->pilot_variance;
    for (size_t k = 0; k < search->count; k++, tk_subset_next(scorer->space, &set)) {
        if (k % POLL_SUBSETS == 0)
            TK_TRY(tk_pool_poll(search->pool, err));
        TK_TRY(scorer->score(scorer, work, &set, false, search->pool, &fit, err));
        pilot = fmin(pilot, fit->pilot_variance);
        if (purpose == FOR_BEST)
            tk_offer_subset(&search->best, &set, fit->energy);
        const double behind = fit->energy - search->best.energies[0];
        if (purpose != FOR_AVERAGES || behind > NEGLIGIBLE)
            continue;
        TK_TRY(scorer->score(scorer, work, &set, true, search->pool, &fit, err));
        tk_tally_add(tally, &set, fit, exp(-behind));
    }
    scorer->pilot_variance = purpose == FOR_PILOT ? pilot : scorer->pilot_variance;
    return TOKUI_OK;
}

static tokui_status set_listed(tk_subset_search *search, void *work, const tk_tally *all,
                               tokui_error *err)
{
    const tk_best_subsets *best = &search->best;
    double total = 0, noise = 0;
    for (size_t k = 0; k < best->count; k++) {
        const tk_subset_fit *fit = NULL;
        TK_TRY(search->scorer->score(search->scorer, work, &best->sets[k], false, search->pool,
                                     &fit, err));
        const double weight = exp(best->energies[0] - best->energies[k]);
        total += weight;
        noise += pow(weight * fit->mcse, 2);
    }
    const double share = fmin(total / all->total, 1);
    const double squares = noise * pow(1 - share, 2) + fmax(all->noise - noise, 0) * share * share;
    search->listed = (tk_estimate){share, sqrt(squares) / all->total, NAN};
    return TOKUI_OK;
}

tokui_status tk_enumerate_subsets(tk_subset_search *search, size_t count, tokui_error *err)
{
    tk_subset_scorer *scorer = search->scorer;
    void *work = scorer->work_new(scorer, search->arena);
    const tk_subset_fit *fit = NULL;
    if (!work)
        return tk_no_memory(err);
    search->count = count;
    TK_TRY(scorer->pilot_variance > 0 ? walk(search, work, FOR_PILOT, NULL, err)
                                      : run_all(search, err));
    TK_TRY(walk(search, work, FOR_BEST, NULL, err));
    TK_TRY(scorer->score(scorer, work, search->best.sets, true, search->pool, &fit, err));
    search->centres = tk_arena_copy(search->arena, fit->means, scorer->width, sizeof(double));
    tk_tally tally = tk_tally_new(scorer, search->centres, search->arena);
    search->averages = TK_NEW(search->arena, tk_estimate, tk_tally_size(&tally));
    if (search->arena->failed)
        return tk_no_memory(err);
    TK_TRY(walk(search, work, FOR_AVERAGES, &tally, err));
    for (size_t q = 0; q < tk_tally_size(&tally); q++)
        search->averages[q] = tk_tally_mean(&tally, q);
    return set_listed(search, work, &tally, err);
}
