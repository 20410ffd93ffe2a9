#include "sample/run.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "sample/warmup.h"

enum {
    KEPT_DRAWS = 2000,      /* a chain; a longer run is thinned, unless the plan asks for more */
    KEPT_TERMS = 700000000, /* likewise of draws times rows, each of which LOO must visit */
    MIXING_BUDGET = 8,      /* times the planned draws; chains that are stuck stay stuck */
    PROGRESS_STEPS = 50     /* in each batch */
};

typedef struct batch {
    tk_run *run;
    size_t from, to; /* scans */
    double *log_lik; /* by rung, chain and scan */
    double share;
} batch;

static void keep_draw(tk_run *run, size_t chain, size_t index)
{
    const tk_ladder *ladder = &run->ensemble.ladder;
    const tk_state *state = &ladder->rungs[ladder->count - 1].seats[chain].state;
    const tk_transition *last = &run->ensemble.chains[chain].last;
    const size_t at = chain * run->kept + index;
    memcpy(run->w + at * ladder->dim, state->w, ladder->dim * sizeof *run->w);
    run->records[at] = (tk_draw_record){.density = state->density,
                                        .acceptance = last->acceptance,
                                        .energy = last->energy,
                                        .depth = last->depth,
                                        .gradients = last->gradients,
                                        .diverged = last->diverged};
}

static tokui_status run_chain(void *context, size_t chain, size_t thread, tokui_error *err)
{
    (void)thread;
    const batch *self = context;
    tk_run *run = self->run;
    tk_ladder *ladder = &run->ensemble.ladder;
    const size_t length = self->to - self->from, every = length / PROGRESS_STEPS + 1;
    for (size_t scan = self->from; scan < self->to; scan++) {
        for (size_t k = 0; k < ladder->count; k++) {
            tk_rung *rung = &ladder->rungs[k];
            TK_TRY(tk_ensemble_explore(&run->ensemble, chain, rung, false, NULL, err));
            self->log_lik[(k * ladder->chains + chain) * self->to + scan] =
                rung->seats[chain].state.density.log_lik;
        }
        if ((scan + 1) % run->thin == 0)
            keep_draw(run, chain, scan / run->thin);
        tk_ensemble_swap(&run->ensemble, chain);
        if ((scan + 1 - self->from) % every == 0)
            tk_pool_advance(run->ensemble.pool,
                            self->share * (double)every / (double)(length * ladder->chains));
    }
    return TOKUI_OK;
}

/* Moves the draws so far into arrays for `scans` in all, thinning them if need be. */
static tokui_status make_room(tk_run *run, size_t scans, double **log_lik, tokui_error *err)
{
    tk_arena *arena = &run->ensemble.arena;
    const tk_ladder *ladder = &run->ensemble.ladder;
    const size_t dim = ladder->dim, chains = ladder->chains, series = ladder->count * chains;
    size_t sparser = 1;
    const size_t affordable = tk_min_size(KEPT_DRAWS, KEPT_TERMS / run->ensemble.model->n);
    while (scans / (run->thin * sparser) > tk_max_size(affordable, run->ensemble.plan->draws))
        sparser *= 2;
    const size_t kept = scans / (run->thin * sparser);
    double *w = TK_NEW(arena, double, chains *kept *dim);
    tk_draw_record *records = TK_NEW(arena, tk_draw_record, chains * kept);
    double *longer = tk_arena_resize(arena, *log_lik, series * scans, sizeof *longer);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t s = series; s-- > 0;)
        memmove(longer + s * scans, longer + s * run->scans, run->scans * sizeof *longer);
    for (size_t c = 0; c < chains; c++)
        for (size_t i = 0; i < run->kept / sparser; i++) {
            const size_t from = c * run->kept + (i + 1) * sparser - 1, to = c * kept + i;
            memcpy(w + to * dim, run->w + from * dim, dim * sizeof *w);
            records[to] = run->records[from];
        }
    tk_arena_release(arena, run->w);
    tk_arena_release(arena, run->records);
    for (size_t k = 0; k < ladder->count; k++)
        run->rungs[k] =
            (tk_tempered_draws){ladder->rungs[k].beta, chains, scans, longer + k * chains * scans};
    *log_lik = longer;
    run->w = w;
    run->records = records;
    run->kept = kept;
    run->thin *= sparser;
    return TOKUI_OK;
}

static tokui_status include_series(tk_run *run, const double *x, size_t draws, tokui_error *err)
{
    tk_convergence found, *worst = &run->convergence;
    TK_TRY(tk_convergence_of(x, run->ensemble.plan->chains, draws, &found, err));
    *worst = (tk_convergence){fmax(worst->rhat, found.rhat), fmin(worst->ess_bulk, found.ess_bulk),
                              fmin(worst->ess_tail, found.ess_tail)};
    return TOKUI_OK;
}

/* Only to decide on more draws, where single coordinates mean something and more are allowed. */
static tokui_status check_coordinates(tk_run *run, double *series, tokui_error *err)
{
    const tk_model *model = run->ensemble.model;
    const tk_plan *plan = run->ensemble.plan;
    run->lagging = false;
    if (plan->temper || model->has_labels || run->scans >= plan->max_draws)
        return TOKUI_OK;
    for (size_t i = 0; i < model->dim && !run->lagging; i++) {
        tk_convergence found;
        for (size_t s = 0; s < plan->chains * run->kept; s++)
            series[s] = run->w[s * model->dim + i];
        TK_TRY(tk_convergence_of(series, plan->chains, run->kept, &found, err));
        run->lagging = !tk_has_mixed(&found) && found.rhat < 1.1; /* else it is another mode */
    }
    return TOKUI_OK;
}

static tokui_status assess(tk_run *run, tokui_error *err)
{
    const tk_plan *plan = run->ensemble.plan;
    const size_t count = run->ensemble.ladder.count, kept = plan->chains * run->kept;
    const bool spanned = run->rungs[0].beta <= plan->wbic_beta && plan->wbic_beta <= plan->beta;
    TK_TRY(tk_multistate_estimate(run->rungs, count, true, spanned ? plan->wbic_beta : NAN,
                                  &run->estimates, err));
    if (run->ensemble.laplace.mode)
        run->estimates.free_energy = run->ensemble.laplace.free_energy;
    run->convergence = (tk_convergence){NAN, NAN, NAN};
    for (size_t k = 0; k < count; k++)
        if (k + 1 == count || run->rungs[k].beta == plan->wbic_beta)
            TK_TRY(include_series(run, run->rungs[k].log_lik, run->scans, err));
    double *log_prior = TK_NEW(&run->ensemble.arena, double, kept);
    if (!log_prior)
        return tk_no_memory(err);
    for (size_t s = 0; s < kept; s++)
        log_prior[s] = run->records[s].density.log_prior;
    TK_TRY(include_series(run, log_prior, run->kept, err));
    TK_TRY(check_coordinates(run, log_prior, err));
    tk_arena_release(&run->ensemble.arena, log_prior);
    return TOKUI_OK;
}

bool tk_run_has_free_energy(const tk_run *run)
{
    return run->rungs[0].beta == 0 && run->ensemble.ladder.count > 1;
}

/* The thresholds of Vehtari et al. 2021. */
bool tk_has_mixed(const tk_convergence *found)
{
    return !(found->rhat > 1.01 || fmin(found->ess_bulk, found->ess_tail) < 400);
}

bool tk_run_has_travelled(const tk_run *run)
{
    return run->ensemble.ladder.count == 1 || run->ensemble.model->has_one_mode ||
           tk_ensemble_round_trips(&run->ensemble) >= 8;
}

/* How many scans to have after the next batch; no more than now when the run is over. */
static size_t next_length(const tk_run *run)
{
    const tk_plan *plan = run->ensemble.plan;
    /* An error from few scans is itself uncertain, and stopping on a lucky low one understates it.
     */
    const double doubt = 1 + 200 / (double)run->scans;
    const double excess = doubt * run->estimates.free_energy.mcse / plan->precision;
    double wanted = 0;
    if (tk_run_has_free_energy(run) && excess > 1)
        wanted = (double)run->scans * fmin(fmax(1.1 * excess * excess, 1.3), 3);
    if (run->lagging || !tk_has_mixed(&run->convergence) || !tk_run_has_travelled(run))
        wanted = fmax(wanted, (double)tk_min_size(2 * run->scans, MIXING_BUDGET * plan->draws));
    /* More draws do not close a gap between rungs. */
    if (tk_run_has_free_energy(run) && isnan(run->estimates.free_energy.value))
        return run->scans;
    const size_t most = tk_min_size(plan->max_draws, plan->max_moves / run->ensemble.ladder.count);
    return (size_t)fmin(wanted, (double)most);
}

static bool agrees(const tk_ensemble *ensemble, const double *w, double log_lik)
{
    const tk_model *model = ensemble->model;
    tk_density exact;
    return model->type->evaluate(model, ensemble->chains->work, w, (tk_powers){1, 1}, &exact,
                                 NULL) &&
           fabs(exact.log_lik - log_lik) < fmin(0.1, ensemble->plan->precision) / 10;
}

/* F depends on the likelihood only where the posterior is, and WBIC where its rung's is. */
static bool judge_has_held(const tk_run *run)
{
    enum { CHECKS = 200 };
    const tk_ensemble *ensemble = &run->ensemble;
    const tk_ladder *ladder = &ensemble->ladder;
    const size_t kept = ladder->chains * run->kept;
    if (ensemble->judge == ensemble->model)
        return true;
    for (size_t s = 0; s < kept; s += kept / CHECKS + 1)
        if (!agrees(ensemble, run->w + s * ladder->dim, run->records[s].density.log_lik))
            return false;
    for (const tk_rung *rung = ladder->rungs; rung < ladder->rungs + ladder->count; rung++)
        for (size_t c = 0; c < ladder->chains && rung->beta >= ensemble->plan->wbic_beta; c++)
            if (!agrees(ensemble, rung->seats[c].state.w, rung->seats[c].state.density.log_lik))
                return false;
    return true;
}

/* Stops early, with `held` false, where `judge` turns out to differ from the model. */
static tokui_status attempt(const tk_model *model, const tk_model *judge, const tk_plan *plan,
                            tk_pool *pool, tk_run *run, bool *held, tokui_error *err)
{
    *run = (tk_run){.thin = 1};
    TK_TRY(tk_ensemble_new(model, plan, pool, &run->ensemble, err));
    run->ensemble.judge = judge;
    double share = plan->share * 0.75;
    TK_TRY(tk_warm_up(&run->ensemble, plan->share - share, &run->warmup, err));
    tk_ensemble_clear_counts(&run->ensemble);
    run->rungs = TK_NEW(&run->ensemble.arena, tk_tempered_draws, run->ensemble.ladder.count);
    batch next = {.run = run};
    for (next.to = plan->draws; next.to > run->scans; next.to = next_length(run)) {
        next.from = run->scans;
        next.share = next.to < plan->max_draws ? share / 2 : share;
        share -= next.share;
        TK_TRY(make_room(run, next.to, &next.log_lik, err));
        TK_TRY(tk_pool_for(pool, plan->chains, run_chain, &next, err));
        run->scans = next.to;
        if (!(*held = judge_has_held(run)))
            return TOKUI_OK;
        TK_TRY(assess(run, err));
        run->ensemble.lower_depth += run->convergence.rhat > 1.05;
    }
    tk_pool_advance(pool, share);
    return TOKUI_OK;
}

tokui_status tk_run_sampler(const tk_model *model, const tk_plan *plan, tk_pool *pool, tk_run *run,
                            tokui_error *err)
{
    bool held = false;
    if (model->stand_in && (plan->sampler == TK_NUTS || plan->sampler == TK_LANGEVIN)) {
        TK_TRY(attempt(model, model->stand_in, plan, pool, run, &held, err));
        if (held)
            return TOKUI_OK;
        tk_run_free(run);
    }
    return attempt(model, model, plan, pool, run, &held, err);
}

void tk_run_free(tk_run *run)
{
    tk_ensemble_free(&run->ensemble);
}
