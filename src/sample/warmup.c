#include "sample/warmup.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "sample/round.h"

enum {
    START_TRIES = 200,
    PRIOR_SCANS = 128,
    MAX_PRIOR_ROUNDS = 200,
    CLIMB_SCANS = 10,
    FIRST_ROUND = 8,
    LONGEST_LADDER_ROUND = 512,
    MOST_SLICED = 64 /* parameters; a sweep takes several evaluations for each */
};

/* Near the origin, as Stan starts; failing that, ever wider, and draws from the prior. */
static tokui_status find_start(void *context, size_t chain, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_ensemble *ensemble = context;
    const tk_model *model = ensemble->model;
    tk_chain *self = &ensemble->chains[chain];
    tk_state *state = &ensemble->ladder.rungs[0].seats[chain].state;
    for (int attempt = 0; attempt < 10 * START_TRIES; attempt++) {
        const double radius = attempt < START_TRIES ? 2 : pow(4, attempt % 11 - 3);
        if (attempt == 0 && model->start)
            memcpy(state->w, model->start, model->dim * sizeof *state->w);
        else if (attempt >= START_TRIES && attempt % 2 && model->type->draw_prior &&
                 !model->improper)
            model->type->draw_prior(model, self->work, &self->random, state->w);
        else
            for (size_t i = 0; i < model->dim; i++)
                state->w[i] = radius * (2 * tk_random_uniform(&self->random) - 1);
        TK_TRY(tk_ensemble_evaluate(ensemble, chain, state->w, &state->density, err));
        if (isfinite(tk_tempered(state->density, ensemble->ladder.rungs[0].beta)))
            return TOKUI_OK;
    }
    return tk_fail(err, TOKUI_ENUMERIC,
                   "the density is zero or NaN at all of %d starting points; check that the "
                   "priors keep the parameters where the model is defined and the data possible",
                   10 * START_TRIES);
}

/* Doubling rounds on the top rung alone, then a last one for the step. */
static tokui_status settle(tk_ensemble *ensemble, size_t scans, double share, tokui_error *err)
{
    const size_t closing = scans / 8;
    size_t left = scans - closing;
    for (size_t length = FIRST_ROUND, round = 0; left > 0; length *= ++round < 3 ? 1 : 2) {
        length = left < 3 * length ? left : length;
        TK_TRY(tk_round_run(ensemble, &(tk_round){.scans = length, .top_only = true}, err));
        tk_pool_advance(ensemble->pool, share * (double)length / (double)scans);
        left -= length;
    }
    tk_pool_advance(ensemble->pool, share * (double)closing / (double)scans);
    return tk_round_run(ensemble,
                        &(tk_round){.scans = closing, .top_only = true, .keep_metric = true}, err);
}

/* Trajectories that keep diverging, after the step has shrunk for them, mark a funnel or an edge.
 */
static void slice_if_diverging(tk_ensemble *ensemble, size_t first_rung, size_t scans, double most)
{
    const tk_ladder *ladder = &ensemble->ladder;
    size_t diverged = 0;
    for (size_t k = first_rung; k < ladder->count; k++)
        for (size_t c = 0; c < ladder->chains; c++)
            diverged += ladder->rungs[k].seats[c].divergences;
    const size_t moves = (ladder->count - first_rung) * ladder->chains * scans;
    ensemble->is_slicing |= (double)diverged > most * (double)moves && ladder->count > 1 &&
                            ladder->dim <= MOST_SLICED && !ensemble->model->guide;
}

/* Runs the top rung until every chain has met a state with some likelihood. */
static tokui_status survey(tk_ensemble *ensemble, tk_round *round, tokui_error *err)
{
    const tk_ladder *ladder = &ensemble->ladder;
    round->scans = ladder->count == 1 ? PRIOR_SCANS : CLIMB_SCANS;
    for (size_t c = 0; c < ladder->chains; c++)
        round->best[c].density.log_lik = -INFINITY;
    for (int attempt = 0; attempt < MAX_PRIOR_ROUNDS; attempt++) {
        TK_TRY(tk_round_run(ensemble, round, err));
        slice_if_diverging(ensemble, ladder->count - 1, round->scans, 0.45);
        bool found = true;
        for (size_t c = 0; c < ladder->chains; c++)
            found &= isfinite(round->best[c].density.log_lik);
        if (found)
            return TOKUI_OK;
    }
    return tk_fail(err, TOKUI_ENUMERIC,
                   "the likelihood is zero or NaN at nearly all of %d draws from the prior; "
                   "choose priors under which the data are possible",
                   MAX_PRIOR_ROUNDS * PRIOR_SCANS);
}

/* The prior's scales, from the gaps between two chains' worth of its draws. */
static void scale_from_prior(tk_ensemble *ensemble, tk_metric *metric)
{
    enum { PAIRS = 32 };
    const tk_model *model = ensemble->model;
    tk_chain *chain = ensemble->chains;
    double *first = chain->proposal, *second = ensemble->ladder.rungs[0].seats[0].state.w;
    memset(metric->scale, 0, model->dim * sizeof *metric->scale);
    for (int pair = 0; pair < PAIRS; pair++) {
        model->type->draw_prior(model, chain->work, &chain->random, first);
        model->type->draw_prior(model, chain->work, &chain->random, second);
        for (size_t i = 0; i < model->dim; i++)
            metric->scale[i] += log(fabs(first[i] - second[i])) / PAIRS;
    }
    for (size_t i = 0; i < model->dim; i++)
        metric->scale[i] = isnormal(exp(metric->scale[i])) ? exp(metric->scale[i]) : 1;
}

/* Builds the ladder upward, each rung starting from the tuning and states of the one below. So no
 * rung ever runs with a metric made for a much wider target. */
static tokui_status climb(tk_ensemble *ensemble, tk_arena *arena, tokui_error *err)
{
    tk_ladder *ladder = &ensemble->ladder;
    const double goal = ensemble->plan->beta;
    tk_round round = {.top_only = true,
                      .log_lik = TK_NEW(arena, double, ladder->chains *PRIOR_SCANS),
                      .best = TK_NEW(arena, tk_state, ladder->chains)};
    for (size_t c = 0; round.best && c < ladder->chains; c++)
        round.best[c].w = TK_NEW(arena, double, ladder->dim);
    if (arena->failed || !round.best)
        return tk_no_memory(err);
    for (tk_rung *top = ladder->rungs; top->beta < goal; top++) {
        TK_TRY(survey(ensemble, &round, err));
        const double room = (double)(TK_MAX_RUNGS - ladder->count);
        double gap = tk_ladder_next_gap(round.log_lik, ladder->chains * round.scans);
        if (top->beta > 0) /* Arrive before the rungs run out, and distrust a leap. */
            gap =
                fmax(fmin(gap, 20 * top->beta), top->beta * (pow(goal / top->beta, 1 / room) - 1));
        TK_TRY(tk_ladder_add(ladder, room > 1 ? fmin(goal, top->beta + gap) : goal, top, err));
        for (size_t c = 0; c < ladder->chains; c++) {
            tk_state *state = &top[1].seats[c].state;
            if (gap * (round.best[c].density.log_lik - state->density.log_lik) > 3) {
                memcpy(state->w, round.best[c].w, ladder->dim * sizeof *state->w);
                state->density = round.best[c].density;
            }
        }
        if (ladder->dim > 0 && tk_ensemble_is_exact(ensemble, top))
            scale_from_prior(ensemble, &top[1].metric);
    }
    return TOKUI_OK;
}

/* Doubling rounds on the whole ladder, until states have had time to travel its length. */
static tokui_status equilibrate(tk_ensemble *ensemble, double share, size_t *scans,
                                tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    for (size_t length = 2 * (size_t)FIRST_ROUND;; length *= 2) {
        TK_TRY(tk_round_run(ensemble, &(tk_round){.scans = length}, err));
        const bool travelled =
            ensemble->model->has_one_mode || tk_ensemble_round_trips(ensemble) >= plan->chains;
        if (!travelled && length >= 64)
            slice_if_diverging(ensemble, 0, length, 0.04);
        TK_TRY(tk_ladder_respace(&ensemble->ladder, plan->wbic_beta, err));
        tk_pool_advance(ensemble->pool, share / 3);
        share -= share / 3;
        *scans += length;
        if (*scans >= plan->warmup &&
            (travelled || 2 * length > tk_min_size(LONGEST_LADDER_ROUND, plan->max_draws)))
            break;
    }
    const size_t closing = tk_max_size(32, *scans / 8);
    *scans += closing;
    tk_pool_advance(ensemble->pool, share);
    return tk_round_run(ensemble, &(tk_round){.scans = closing, .keep_metric = true}, err);
}

static tokui_status burn_in(void *context, size_t chain, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_ensemble *ensemble = context;
    for (size_t scan = 0; scan < ensemble->plan->warmup; scan++)
        TK_TRY(tk_ensemble_explore(ensemble, chain, ensemble->ladder.rungs, false, NULL, err));
    return TOKUI_OK;
}

/* SGLD has no rejections to save it from a step at the edge of stability, where NUTS's may be. */
static tokui_status prepare_sgld(tk_ensemble *ensemble, double share, tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    tk_rung *rung = ensemble->ladder.rungs;
    if (plan->step == 0)
        TK_TRY(settle(ensemble, plan->warmup, share, err));
    rung->step = plan->step_factor * (plan->step > 0 ? plan->step : rung->step / 3);
    return plan->step > 0 ? tk_pool_for(ensemble->pool, plan->chains, burn_in, ensemble, err)
                          : TOKUI_OK;
}

/* A normal posterior's rungs are evenly spaced in log beta, and no state has to travel them. They
 * only have to overlap, so they lie two standard deviations apart. */
static tokui_status start_from_mode(tk_ensemble *ensemble, size_t *scans, tokui_error *err)
{
    tk_ladder *ladder = &ensemble->ladder;
    const tk_laplace *laplace = &ensemble->laplace;
    const double lowest = ensemble->plan->wbic_beta;
    const size_t gaps = (size_t)ceil(-log(lowest) * sqrt((double)ladder->dim / 2) / 2);
    ladder->form = TK_METRIC_DENSE;
    *scans = 2 * (size_t)FIRST_ROUND;
    for (size_t k = 0; k <= gaps; k++) {
        TK_TRY(tk_ladder_add(ladder, pow(lowest, (double)(gaps - k) / (double)gaps), NULL, err));
        tk_rung *rung = &ladder->rungs[k];
        tk_axes_to_metric(&laplace->axes, &rung->metric);
        for (size_t c = 0; c < ladder->chains; c++) {
            tk_state *state = &rung->seats[c].state;
            memcpy(state->w, laplace->mode, ladder->dim * sizeof *state->w);
            TK_TRY(tk_ensemble_evaluate(ensemble, c, state->w, &state->density, err));
            for (size_t scan = 0; scan < *scans; scan++)
                TK_TRY(tk_ensemble_explore(ensemble, c, rung, false, NULL, err));
        }
    }
    return TOKUI_OK;
}

/* An improper prior cannot be sampled, so its ladder starts where WBIC needs it. */
static double lowest_beta(const tk_ensemble *ensemble)
{
    const tk_plan *plan = ensemble->plan;
    if (!plan->temper)
        return plan->beta;
    return ensemble->model->improper ? fmin(plan->wbic_beta, plan->beta) : 0;
}

tokui_status tk_warm_up(tk_ensemble *ensemble, double share, size_t *scans, tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    tk_ladder *ladder = &ensemble->ladder;
    if (tk_laplace_applies(ensemble->model, plan))
        TK_TRY(tk_laplace_fit(ensemble->model, plan, ensemble->pool, &ensemble->arena,
                              &ensemble->laplace, err));
    if (ensemble->laplace.mode) {
        tk_pool_advance(ensemble->pool, share);
        return start_from_mode(ensemble, scans, err);
    }
    TK_TRY(tk_ladder_add(ladder, lowest_beta(ensemble), NULL, err));
    *scans = 0;
    if (ladder->rungs[0].beta > 0 || !tk_ensemble_is_exact(ensemble, ladder->rungs)) {
        *scans = plan->warmup;
        TK_TRY(tk_pool_for(ensemble->pool, plan->chains, find_start, ensemble, err));
        TK_TRY(plan->sampler == TK_SGLD
                   ? prepare_sgld(ensemble, share, err)
                   : settle(ensemble, plan->warmup, plan->temper ? 0 : share, err));
    }
    if (!plan->temper)
        return TOKUI_OK;
    tk_arena arena = {0};
    const tokui_status status = climb(ensemble, &arena, err);
    tk_arena_free(&arena);
    TK_TRY(status);
    *scans = 0;
    return equilibrate(ensemble, share, scans, err);
}
