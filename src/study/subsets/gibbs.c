/* A stochastic search (George and McCulloch 1997). A scan takes the terms in a random order, and
 * has each in the subset with its conditional probability 1 / (1 + exp(F_with - F_without)). The
 * mean of those is the term's inclusion probability. It then proposes to swap one term for another,
 * which passes between nearly equal predictors.
 *
 * The chains are independent and start from the empty subset, so their spread is the Monte Carlo
 * error, and shows too where they have not mixed. Where the free energies are estimates, the errors
 * of those are added as in tally.h. */
#include <stdlib.h>
#include <string.h>

#include "base/shuffle.h"
#include "study/subsets/sampled_scorer.h"
#include "study/subsets/search.h"

enum { CHAINS = 24, WARMUP_SCANS = 10, FIRST_SCANS = 16, MAX_SCANS = 4096, MAX_RUNS = 3000 };

/* Errors of the inclusion probabilities, for each nat of the precision that is asked of F. */
static const double CLOSED_TARGET = 0.05, SAMPLED_TARGET = 0.2;

typedef struct visit {
    tk_subset set;
    double energy;
} visit;

typedef struct chain {
    void *work;
    tk_random random;
    visit at, *visits;
    size_t *order;
    double *probabilities; /* summed over the scans */
    tk_tally tally;
    tk_best_subsets best;
} chain;

typedef struct sampler {
    tk_subset_search *search;
    chain chains[CHAINS];
    size_t done, wanted; /* scans of each, after the warm-up */
} sampler;

static tokui_status try_subset(const sampler *self, chain *own, tk_subset set, visit *tried,
                               tokui_error *err)
{
    const tk_subset_fit *fit = NULL;
    tk_subset_scorer *scorer = self->search->scorer;
    TK_TRY(scorer->score(scorer, own->work, &set, false, self->search->pool, &fit, err));
    *tried = (visit){set, fit->energy};
    tk_offer_subset(&own->best, &set, fit->energy);
    return TOKUI_OK;
}

/* The pair is drawn among all, so the proposal is symmetric. */
static tokui_status try_swap(const sampler *self, chain *own, tokui_error *err)
{
    const tk_subset_space *space = self->search->scorer->space;
    const size_t out = tk_random_index(&own->random, space->count),
                 in = tk_random_index(&own->random, space->count);
    const tk_subset fewer = tk_subset_flipped(own->at.set, out);
    if (!tk_subset_has(&own->at.set, out) || tk_subset_has(&own->at.set, in) ||
        !tk_subset_may_flip(space, &own->at.set, out) || !tk_subset_may_flip(space, &fewer, in))
        return TOKUI_OK;
    visit tried;
    TK_TRY(try_subset(self, own, tk_subset_flipped(fewer, in), &tried, err));
    if (log(tk_random_uniform(&own->random)) < own->at.energy - tried.energy)
        own->at = tried;
    return TOKUI_OK;
}

static tokui_status scan(const sampler *self, chain *own, bool is_kept, tokui_error *err)
{
    const tk_subset_scorer *scorer = self->search->scorer;
    const tk_subset_space *space = scorer->space;
    tk_shuffle(own->order, space->count, &own->random);
    for (const size_t *term = own->order; term < own->order + space->count; term++) {
        const bool has_it = tk_subset_has(&own->at.set, *term);
        visit tried = {.energy = INFINITY};
        if (tk_subset_may_flip(space, &own->at.set, *term))
            TK_TRY(try_subset(self, own, tk_subset_flipped(own->at.set, *term), &tried, err));
        const double of_flip = 1 / (1 + exp(tried.energy - own->at.energy));
        own->probabilities[*term] += !is_kept ? 0 : has_it ? 1 - of_flip : of_flip;
        if (tk_random_uniform(&own->random) < of_flip)
            own->at = tried;
    }
    for (size_t k = 0; k < (scorer->pilot_variance > 0 ? space->count : 2); k++)
        TK_TRY(try_swap(self, own, err));
    return TOKUI_OK;
}

static tokui_status extend(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    sampler *self = context;
    chain *own = &self->chains[index];
    tk_subset_search *search = self->search;
    if (self->done == 0)
        TK_TRY(try_subset(self, own, own->at.set, &own->at, err));
    for (size_t s = 0; self->done == 0 && s < WARMUP_SCANS; s++)
        TK_TRY(scan(self, own, false, err));
    for (size_t s = self->done; s < self->wanted; s++) {
        const tk_subset_fit *fit = NULL;
        TK_TRY(scan(self, own, true, err));
        TK_TRY(search->scorer->score(search->scorer, own->work, &own->at.set, true, search->pool,
                                     &fit, err));
        tk_tally_add(&own->tally, &own->at.set, fit, 1);
        own->visits[s] = own->at;
        TK_TRY(tk_pool_step(search->pool, err));
    }
    return TOKUI_OK;
}

static tk_estimate mean_of_chains(const double *values)
{
    double mean = 0, squares = 0;
    for (size_t c = 0; c < CHAINS; c++)
        mean += values[c] / CHAINS;
    for (size_t c = 0; c < CHAINS; c++)
        squares += (values[c] - mean) * (values[c] - mean);
    return (tk_estimate){mean, sqrt(squares / (CHAINS * (CHAINS - 1))), NAN};
}

/* Returns the largest error of an inclusion probability. */
static double average(const sampler *self)
{
    const tk_tally *first = &self->chains->tally;
    double values[CHAINS], worst = 0;
    for (size_t q = 0; q < tk_tally_size(first); q++) {
        for (size_t c = 0; c < CHAINS; c++)
            values[c] =
                (q < first->terms ? self->chains[c].probabilities : self->chains[c].tally.sums)[q] /
                (double)self->done;
        self->search->averages[q] = mean_of_chains(values);
        worst = q < first->terms ? fmax(worst, self->search->averages[q].mcse) : worst;
    }
    return worst;
}

static int by_subset(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(tk_subset));
}

/* A subset's one estimate serves all its visits, so they count as one weight. */
static tokui_status add_noise(const sampler *self, tokui_error *err)
{
    tk_subset_search *search = self->search;
    const size_t count = CHAINS * self->done;
    visit *all = TK_NEW(search->arena, visit, count);
    tk_tally tally = tk_tally_new(search->scorer, search->centres, search->arena);
    if (search->arena->failed)
        return tk_no_memory(err);
    for (size_t c = 0; c < CHAINS; c++)
        memcpy(all + c * self->done, self->chains[c].visits, self->done * sizeof *all);
    qsort(all, count, sizeof *all, by_subset);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const tk_subset_fit *fit = NULL;
        while (end < count && by_subset(all + first, all + end) == 0)
            end++;
        TK_TRY(search->scorer->score(search->scorer, NULL, &all[first].set, true, search->pool,
                                     &fit, err));
        tk_tally_add(&tally, &all[first].set, fit, (double)(end - first));
    }
    for (size_t q = 0; q < tk_tally_size(&tally); q++)
        search->averages[q].mcse = hypot(search->averages[q].mcse, tk_tally_mean(&tally, q).mcse);
    const double share = search->listed.value;
    search->listed.mcse = hypot(search->listed.mcse, (1 - share) * sqrt(tally.noise) / tally.total);
    return TOKUI_OK;
}

static void list_best(const sampler *self)
{
    enum { MIN_VISITS = 20 };
    tk_best_subsets *best = &self->search->best;
    double shares[CHAINS] = {0};
    for (const chain *own = self->chains; own < self->chains + CHAINS; own++)
        for (size_t k = 0; k < own->best.count; k++)
            tk_offer_subset(best, &own->best.sets[k], own->best.energies[k]);
    for (size_t c = 0; c < CHAINS; c++)
        for (size_t s = 0; s < self->done; s++)
            for (size_t k = 0; k < best->count; k++)
                shares[c] += by_subset(&self->chains[c].visits[s], &best->sets[k]) == 0
                                 ? 1 / (double)self->done
                                 : 0;
    self->search->listed = mean_of_chains(shares);
    if (self->search->listed.value * (double)self->search->count < MIN_VISITS)
        self->search->listed = (tk_estimate){NAN, NAN, NAN};
}

static tokui_status start(sampler *self, size_t most, tokui_error *err)
{
    tk_subset_search *search = self->search;
    tk_subset_scorer *scorer = search->scorer;
    tk_arena *arena = search->arena;
    const tk_random root = tk_random_seed(search->settings->options.seed);
    double *centres = TK_NEW(arena, double, scorer->width);
    for (size_t c = 0; c < CHAINS; c++) {
        chain *own = &self->chains[c];
        *own = (chain){scorer->work_new(scorer, arena),
                       tk_random_for(&root, TK_STREAM_SUBSETS, c),
                       .visits = TK_NEW(arena, visit, most),
                       .order = TK_NEW(arena, size_t, scorer->space->count),
                       .probabilities = TK_NEW(arena, double, scorer->space->count),
                       .tally = tk_tally_new(scorer, centres, arena)};
    }
    search->averages = TK_NEW(arena, tk_estimate, tk_tally_size(&self->chains->tally));
    if (arena->failed)
        return tk_no_memory(err);
    const tk_subset_fit *fit = NULL;
    TK_TRY(
        scorer->score(scorer, self->chains->work, &(tk_subset){0}, true, search->pool, &fit, err));
    search->centres = memcpy(centres, fit->means, scorer->width * sizeof *centres);
    return TOKUI_OK;
}

tokui_status tk_sample_subsets(tk_subset_search *search, tokui_error *err)
{
    enum { MAX_BUDGET = 100000 };
    const tokui_options *options = &search->settings->options;
    const bool is_closed = search->scorer->pilot_variance > 0;
    const size_t most = !options->budget               ? MAX_SCANS
                        : options->budget < MAX_BUDGET ? options->budget
                                                       : MAX_BUDGET;
    sampler *self = TK_NEW(search->arena, sampler, 1);
    if (!self)
        return tk_no_memory(err);
    self->search = search;
    search->target = (options->precision > 0 ? options->precision : TK_USUAL_PRECISION) *
                     (is_closed ? CLOSED_TARGET : SAMPLED_TARGET);
    TK_TRY(start(self, most, err));
    do {
        self->wanted = self->done ? 2 * self->done : is_closed ? 8 * FIRST_SCANS : FIRST_SCANS;
        self->wanted = self->wanted < most ? self->wanted : most;
        tk_pool_stage(search->pool, "searching the subsets", 0.5,
                      (double)(CHAINS * (self->wanted - self->done)));
        TK_TRY(tk_pool_for(search->pool, CHAINS, extend, self, err));
        self->done = self->wanted;
    } while (average(self) > search->target && self->done < most &&
             tk_pool_time_used(search->pool) < 0.5 &&
             (is_closed || options->budget || tk_sampled_scorer_runs(search->scorer) < MAX_RUNS));
    search->count = CHAINS * self->done;
    list_best(self);
    return is_closed ? TOKUI_OK : add_noise(self, err);
}
