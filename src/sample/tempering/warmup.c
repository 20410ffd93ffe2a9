/* Warm-up. A single rung runs in doubling rounds, after each of which its step and metric are
 * fitted. A ladder is first built upward from the prior, each rung where the draws of the one below
 * keep half their effective size, and then runs in such rounds and is respaced after each (Syed et
 * al. 2022, algorithm 4). A last round tunes the steps alone. */
#include "sample/tempering/warmup.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "sample/tempering/round.h"

enum {
    START_TRIES = 200, /* near the origin */
    MAX_START_TRIES = 2000,
    PRIOR_SCANS = 128,
    MAX_PRIOR_ROUNDS = 200,
    NEW_RUNG_SCANS = 10,
    FIRST_ROUND = 8,
    SHORT_ROUNDS = 3, /* of that length, while the metric is far off */
    CLOSING_PART = 8, /* the last round is this part of the warm-up, */
    MIN_CLOSING = 32, /* and on a ladder at least this long */
    MAX_LADDER_ROUND = 512,
    MIN_ROUND_FOR_SLICES = 64,
    MAX_SLICED_DIM = 64 /* each coordinate takes several evaluations */
};

/* Of the box for starts. Later tries go round RADII powers of the ratio, some negative. */
static const double START_RADIUS = 2, RADIUS_RATIO = 4;
enum { RADII = 11, SMALL_RADII = 3 };

/* Shares of divergent trajectories that call for slice sampling: on a new rung, and once tuned. */
static const double DIVERGING_AT_FIRST = 0.45, DIVERGING_WHEN_TUNED = 0.04;

/* On the factor between one rung's beta and the next one's. */
static const double MAX_BETA_RATIO = 20;

/* A chain takes up its likeliest state if the new rung favours that by this many nats. */
static const double FAVOURED = 3;

/* Nats below a mode, past which gradients are so steep that warm-up may never recover. */
static const double FAR_BELOW = 1e4;

/* SGLD has no rejections to save it from a step at the edge of stability, where NUTS's may be. */
static const double SGLD_STEP_DIVISOR = 3;

/* Of the time allowed, after which warm-up ends with its current round. */
static const double WARMUP_TIME = 0.3;

static bool is_late(const tk_ensemble *ensemble)
{
    return tk_pool_time_used(ensemble->pool) > WARMUP_TIME;
}

/* Halves the way to the plan's mode, while the state lies so far below it that a chain may stick.
 */
static tokui_status approach_mode(const tk_ensemble *ensemble, void *work, tk_state *state,
                                  tokui_error *err)
{
    enum { MAX_HALVINGS = 40 };
    const tk_model *model = ensemble->model;
    const double *mode = ensemble->plan->temper ? NULL : ensemble->plan->mode;
    tk_density top;
    TK_TRY(mode ? tk_evaluate(model, work, mode, &top, err) : TOKUI_OK);
    for (int k = 0; mode && k < MAX_HALVINGS &&
                    !(tk_tempered(state->density, 1) > tk_tempered(top, 1) - FAR_BELOW);
         k++) {
        for (size_t i = 0; i < model->dim; i++)
            state->w[i] = (state->w[i] + mode[i]) / 2;
        TK_TRY(tk_evaluate(model, work, state->w, &state->density, err));
    }
    return TOKUI_OK;
}

/* Near the origin, as Stan starts; failing that, ever wider, and draws from the prior. */
static tokui_status find_start(void *context, size_t chain, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_ensemble *ensemble = context;
    const tk_model *model = ensemble->model;
    tk_chain *self = &ensemble->chains[chain];
    tk_state *state = &ensemble->ladder.rungs[0].replicas[chain].state;
    void *work = ensemble->scratch[chain].model_work;
    for (int attempt = 0; attempt < MAX_START_TRIES; attempt++) {
        const double radius =
            attempt < START_TRIES ? START_RADIUS : pow(RADIUS_RATIO, attempt % RADII - SMALL_RADII);
        if (attempt == 0 && model->start)
            memcpy(state->w, model->start, model->dim * sizeof *state->w);
        else if (attempt >= START_TRIES && attempt % 2 && model->type->draw_prior &&
                 !model->improper)
            model->type->draw_prior(model, work, &self->random, state->w);
        else
            for (size_t i = 0; i < model->dim; i++)
                state->w[i] = radius * (2 * tk_random_uniform(&self->random) - 1);
        TK_TRY(tk_evaluate(model, work, state->w, &state->density, err));
        TK_TRY(approach_mode(ensemble, work, state, err));
        if (isfinite(tk_tempered(state->density, ensemble->ladder.rungs[0].beta)))
            return TOKUI_OK;
    }
    return tk_fail(err, TOKUI_ENUMERIC,
                   "the density is zero or NaN at all of %d starting points; check that the "
                   "priors keep the parameters where the model is defined and the data possible",
                   MAX_START_TRIES);
}

/* Doubling rounds on the top rung alone, then a last one for the step. */
static tokui_status tune_top_rung(tk_ensemble *ensemble, size_t *scans, tokui_error *err)
{
    const size_t closing = ensemble->plan->warmup / CLOSING_PART;
    size_t left = ensemble->plan->warmup - closing;
    for (size_t length = FIRST_ROUND, round = 1; left > 0 && !is_late(ensemble); round++) {
        length = left < 3 * length ? left : length;
        TK_TRY(tk_round_run(ensemble, &(tk_round){.scans = length, .top_only = true}, err));
        left -= length;
        length *= round < SHORT_ROUNDS ? 1 : 2;
    }
    *scans = ensemble->plan->warmup - left;
    return tk_round_run(ensemble,
                        &(tk_round){.scans = closing, .top_only = true, .keep_metric = true}, err);
}

/* Trajectories that keep diverging, after the step has shrunk for them, mark a funnel or an edge.
 */
static void slice_if_diverging(tk_ensemble *ensemble, size_t first_rung, size_t scans, double limit)
{
    const tk_ladder *ladder = &ensemble->ladder;
    size_t diverged = 0;
    for (size_t k = first_rung; k < ladder->count; k++)
        for (size_t c = 0; c < ladder->chains; c++)
            diverged +=
                ladder->rungs[k].replicas[c].divergences + ladder->rungs[k].replicas[c].exits;
    const size_t moves = (ladder->count - first_rung) * ladder->chains * scans;
    if ((double)diverged > limit * (double)moves && ladder->count > 1 &&
        ladder->dim <= MAX_SLICED_DIM)
        tk_ensemble_add_slices(ensemble);
}

/* Runs the top rung until every chain has met a state with some likelihood. */
static tokui_status explore_top_rung(tk_ensemble *ensemble, tk_round *round, tokui_error *err)
{
    const tk_ladder *ladder = &ensemble->ladder;
    round->scans = ladder->count == 1 ? PRIOR_SCANS : NEW_RUNG_SCANS;
    for (size_t c = 0; c < ladder->chains; c++)
        round->best[c].density.log_lik = -INFINITY;
    for (int attempt = 0; attempt < MAX_PRIOR_ROUNDS; attempt++) {
        TK_TRY(tk_round_run(ensemble, round, err));
        slice_if_diverging(ensemble, ladder->count - 1, round->scans, DIVERGING_AT_FIRST);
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
    double *first = ensemble->scratch->spare,
           *second = ensemble->ladder.rungs[0].replicas[0].state.w;
    memset(metric->scale, 0, model->dim * sizeof *metric->scale);
    for (int pair = 0; pair < PAIRS; pair++) {
        model->type->draw_prior(model, ensemble->scratch->model_work, &chain->random, first);
        model->type->draw_prior(model, ensemble->scratch->model_work, &chain->random, second);
        for (size_t i = 0; i < model->dim; i++)
            metric->scale[i] += log(fabs(first[i] - second[i])) / PAIRS;
    }
    for (size_t i = 0; i < model->dim; i++)
        metric->scale[i] = isnormal(exp(metric->scale[i])) ? exp(metric->scale[i]) : 1;
}

/* Builds the ladder upward, each rung starting from the tuning and states of the one below. So no
 * rung ever runs with a metric made for a much wider target. */
static tokui_status add_rungs(tk_ensemble *ensemble, tk_arena *arena, tokui_error *err)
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
        TK_TRY(explore_top_rung(ensemble, &round, err));
        const double room = (double)(TK_MAX_RUNGS - ladder->count);
        double gap = tk_ladder_next_gap(round.log_lik, ladder->chains * round.scans);
        if (top->beta > 0) /* Arrive before the rungs run out, and distrust a leap. */
            gap = fmax(fmin(gap, MAX_BETA_RATIO * top->beta),
                       top->beta * (pow(goal / top->beta, 1 / room) - 1));
        TK_TRY(tk_ladder_add(ladder, room > 1 ? fmin(goal, top->beta + gap) : goal, top, err));
        for (size_t c = 0; c < ladder->chains; c++) {
            tk_state *state = &top[1].replicas[c].state;
            if (gap * (round.best[c].density.log_lik - state->density.log_lik) > FAVOURED) {
                memcpy(state->w, round.best[c].w, ladder->dim * sizeof *state->w);
                state->density = round.best[c].density;
            }
        }
        if (ladder->dim > 0 && tk_ensemble_move(ensemble, top) == &ensemble->prior)
            scale_from_prior(ensemble, &top[1].tuning.metric);
    }
    return TOKUI_OK;
}

/* Doubling rounds on the whole ladder, until states have had time to travel its length. */
static tokui_status equilibrate(tk_ensemble *ensemble, size_t *scans, tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    const size_t longest = tk_min_size(MAX_LADDER_ROUND, plan->max_draws);
    *scans = 0;
    for (size_t length = 2 * (size_t)FIRST_ROUND;; length *= 2) {
        TK_TRY(tk_round_run(ensemble, &(tk_round){.scans = length}, err));
        const bool has_round_trips =
            tk_is_unimodal(ensemble->model) || tk_ensemble_round_trips(ensemble) >= plan->chains;
        if (!has_round_trips && length >= MIN_ROUND_FOR_SLICES)
            slice_if_diverging(ensemble, 0, length, DIVERGING_WHEN_TUNED);
        TK_TRY(tk_ladder_respace(&ensemble->ladder, plan->wbic_beta, err));
        *scans += length;
        if (is_late(ensemble) ||
            (*scans >= plan->warmup && (has_round_trips || 2 * length > longest)))
            break;
    }
    const size_t closing =
        is_late(ensemble) ? FIRST_ROUND : tk_max_size(MIN_CLOSING, *scans / CLOSING_PART);
    *scans += closing;
    return tk_round_run(ensemble, &(tk_round){.scans = closing, .keep_metric = true}, err);
}

static tokui_status burn_in(void *context, size_t chain, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_ensemble *ensemble = context;
    for (size_t scan = 0; scan < ensemble->plan->warmup; scan++)
        TK_TRY(tk_ensemble_explore(ensemble, &(tk_scan){.chain = chain}, err));
    return TOKUI_OK;
}

static tokui_status prepare_sgld(tk_ensemble *ensemble, size_t *scans, tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    tk_tuning *tuning = &ensemble->ladder.rungs->tuning;
    *scans = plan->warmup;
    if (plan->step == 0)
        TK_TRY(tune_top_rung(ensemble, scans, err));
    tuning->step =
        plan->step_factor * (plan->step > 0 ? plan->step : tuning->step / SGLD_STEP_DIVISOR);
    TK_TRY(tk_ensemble_use_sgld(ensemble, err));
    return plan->step > 0 ? tk_pool_for(ensemble->pool, plan->chains, burn_in, ensemble, err)
                          : TOKUI_OK;
}

static tokui_status resume(tk_ensemble *ensemble, const tk_start *start, size_t *scans,
                           tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    tk_ladder *ladder = &ensemble->ladder;
    ladder->form = start->metric->form;
    TK_TRY(tk_ladder_add(ladder, plan->beta, NULL, err));
    ladder->rungs->tuning.step = start->step;
    tk_metric_copy(&ladder->rungs->tuning.metric, start->metric);
    for (size_t c = 0; c < ladder->chains; c++) {
        tk_state *state = &ladder->rungs->replicas[c].state;
        memcpy(state->w, start->w + c * ladder->dim, ladder->dim * sizeof *state->w);
        TK_TRY(tk_evaluate(ensemble->model, ensemble->scratch->model_work, state->w,
                           &state->density, err));
    }
    if (!start->keep_metric)
        return tune_top_rung(ensemble, scans, err);
    *scans = plan->warmup;
    return tk_round_run(ensemble, &(tk_round){.scans = *scans, .keep_metric = true}, err);
}

/* An improper prior cannot be sampled, so its ladder starts where WBIC needs it. */
static double lowest_beta(const tk_ensemble *ensemble)
{
    const tk_plan *plan = ensemble->plan;
    if (!plan->temper)
        return plan->beta;
    return ensemble->model->improper ? fmin(plan->wbic_beta, plan->beta) : 0;
}

static tokui_status build_ladder(tk_ensemble *ensemble, size_t *scans, tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    tk_arena arena = {0};
    const tokui_status status = add_rungs(ensemble, &arena, err);
    tk_arena_free(&arena);
    TK_TRY(status);
    const size_t moves = plan->chains * ensemble->ladder.count * (plan->warmup + MIN_CLOSING);
    tk_pool_stage(ensemble->pool, "tuning the ladder", 0.2, 2 * (double)moves);
    return equilibrate(ensemble, scans, err);
}

tokui_status tk_warm_up(tk_ensemble *ensemble, const tk_start *start, size_t *scans,
                        tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    tk_ladder *ladder = &ensemble->ladder;
    const size_t rungs = 10 + 4 * (size_t)sqrt((double)ladder->dim); /* a guess, for progress */
    if (plan->temper)
        tk_pool_stage(ensemble->pool, "building the ladder", 0.02,
                      (double)(plan->chains * (PRIOR_SCANS + rungs * NEW_RUNG_SCANS)));
    else
        tk_pool_stage(ensemble->pool, "warm-up",
                      (double)plan->warmup / (double)(plan->warmup + 2 * plan->draws),
                      (double)(plan->chains * plan->warmup));
    *scans = 0;
    if (start)
        return resume(ensemble, start, scans, err);
    TK_TRY(tk_ladder_add(ladder, lowest_beta(ensemble), NULL, err));
    if (ladder->rungs->beta > 0 || tk_ensemble_move(ensemble, ladder->rungs) != &ensemble->prior) {
        TK_TRY(tk_pool_for(ensemble->pool, plan->chains, find_start, ensemble, err));
        TK_TRY(plan->sampler == TK_SGLD ? prepare_sgld(ensemble, scans, err)
                                        : tune_top_rung(ensemble, scans, err));
    }
    return plan->temper ? build_ladder(ensemble, scans, err) : TOKUI_OK;
}
