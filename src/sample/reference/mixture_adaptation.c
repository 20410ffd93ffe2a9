/* Population Monte Carlo for a mixture (Cappe, Douc, Guillin, Marin and Robert 2008). Each round
 * draws from the mixture, and refits part k to the draws weighted by their importance ratios times
 * its responsibility for them. The sums of those weights are the new shares. A round costs one
 * evaluation and O(parts dim^2) a draw. */
#include <string.h>

#include "base/special.h"
#include "criteria/importance.h"
#include "sample/budget.h"
#include "sample/reference/adaptation.h"
#include "sample/reference/fit.h"
#include "sample/reference/proposals.h"

enum {
    MIN_ROUNDS = 2,
    MAX_ROUNDS = 6,
    MIN_ROUND = 400, /* draws, with more for each part and parameter */
    ROUND_PER_PART = 40,
    ROUND_PER_DIM = 60,
    CHEAP_ROUND = 6000, /* or up to this many, if they take under ROUND_SECONDS */
    EFFECTIVE_PER_DIM = 12,
    MIN_EFFECTIVE = 40
};

static const double ROUND_SECONDS = 0.05, GOOD_EFFICIENCY = 0.7, NEGLIGIBLE_RESPONSIBILITY = 1e-3;

/* The draws of one round, and room for those of one part. */
typedef struct refitting {
    const tk_proposals *drawn;
    double *responsibilities; /* by draw and part */
    double *w, *log_weights, *weights;
} refitting;

static tokui_status refit_part(const refitting *self, size_t k, tk_pool *pool, tk_arena *arena,
                               tk_reference *part, tokui_error *err)
{
    const tk_proposals *drawn = self->drawn;
    const size_t dim = drawn->model->dim, parts = drawn->reference.count;
    size_t count = 0;
    for (size_t s = 0; s < drawn->count; s++) {
        const double responsibility = self->responsibilities[s * parts + k];
        if (responsibility < NEGLIGIBLE_RESPONSIBILITY || drawn->log_ratios[s] == -INFINITY)
            continue;
        memcpy(self->w + count * dim, drawn->w + s * dim, dim * sizeof *self->w);
        self->log_weights[count++] = drawn->log_ratios[s] + log(responsibility);
    }
    const double needed = MIN_EFFECTIVE + EFFECTIVE_PER_DIM * (double)dim;
    if ((double)count < 2 * needed)
        return TOKUI_OK;
    /* Uneven weights are tempered, as for a single reference. */
    double effective = 0;
    for (int halvings = 0; effective < needed; halvings++)
        effective = (double)count * tk_importance_efficiency(self->log_weights, count,
                                                             ldexp(1, -halvings), self->weights);
    return tk_reference_fit(
        &(tk_weighted_draws){count, dim, self->w, self->weights, effective, false},
        &drawn->reference.parts[k], pool, arena, part, err);
}

static tokui_status refit(tk_proposals *drawn, tk_pool *pool, tk_arena *arena,
                          tk_reference_mixture *next, tokui_error *err)
{
    const tk_reference_mixture *last = &drawn->reference;
    const size_t dim = drawn->model->dim, parts = last->count, count = drawn->count;
    tk_arena *scratch = &drawn->arena;
    const refitting self = {drawn, TK_NEW(scratch, double, count *parts),
                            TK_NEW(scratch, double, count *dim), TK_NEW(scratch, double, count),
                            TK_NEW(scratch, double, count)};
    tk_mixture_work work = tk_mixture_work_new(last, scratch);
    tk_reference *fitted = tk_arena_copy(arena, last->parts, parts, sizeof *fitted);
    *next = (tk_reference_mixture){parts, fitted, TK_NEW(arena, double, parts)};
    if (scratch->failed || arena->failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        tk_mixture_log_density(last, &work, drawn->w + s * dim);
        memcpy(self.responsibilities + s * parts, work.responsibilities, parts * sizeof(double));
    }
    TK_TRY(tk_proposals_masses(drawn, next->shares, err));
    tk_mixture_share_out(next, next->shares);
    for (size_t k = 0; k < parts; k++)
        TK_TRY(refit_part(&self, k, pool, arena, &fitted[k], err));
    return TOKUI_OK;
}

tokui_status tk_mixture_adapt(const tk_mode_search *modes, const tk_random *random, tk_pool *pool,
                              tk_arena *arena, tk_adapted *adapted, tokui_error *err)
{
    const tk_model *model = modes->starts.model;
    tk_reference_mixture mixture = tk_mixture_at(modes, tk_count_major_modes(modes), arena);
    const size_t least = MIN_ROUND + ROUND_PER_PART * mixture.count + ROUND_PER_DIM * model->dim;
    const size_t count =
        tk_evaluations_in(model, ROUND_SECONDS, least, tk_max_size(least, CHEAP_ROUND));
    tokui_status status = arena->failed ? tk_no_memory(err) : TOKUI_OK;
    *adapted = (tk_adapted){.mixture = mixture};
    for (size_t round = 0; round < MAX_ROUNDS && status == TOKUI_OK &&
                           (round < MIN_ROUNDS || adapted->efficiency < GOOD_EFFICIENCY);
         round++) {
        tk_proposals drawn = {model, modes->beta, mixture, tk_random_child(random, round),
                              .keeps_points = true};
        status = tk_proposals_extend(&drawn, count, count, pool, err);
        const double efficiency =
            status == TOKUI_OK ? tk_importance_efficiency(drawn.log_ratios, count, 1, NULL) : NAN;
        /* A round that looks worse may only have seen more, so the earlier ones lose by it too. */
        if (round > 0)
            adapted->efficiency = sqrt(adapted->efficiency * fmin(adapted->efficiency, efficiency));
        if (efficiency >= adapted->efficiency)
            *adapted = (tk_adapted){.mixture = mixture, efficiency};
        if (efficiency > 0)
            status = refit(&drawn, pool, arena, &mixture, err);
        tk_arena_free(&drawn.arena);
    }
    return status;
}
