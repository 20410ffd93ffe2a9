/* An error e after n scans falls to the precision p after n (e / p)^2. Chains that have not mixed
 * get twice their scans, up to a limit. */
#include "sample/tempering/stopping.h"

#include "base/special.h"

/* Times the planned draws; chains that are stuck stay stuck. */
enum { MIXING_BUDGET = 8 };

/* An error from n scans is itself uncertain, and stopping on a lucky low one would understate it,
 * so it counts as 1 + CAUTION / n times as large. */
static const double CAUTION = 200;

/* On the factor by which a run grows, and the margin in it. */
static const double MIN_GROWTH = 1.3, MAX_GROWTH = 3, MARGIN = 1.1;

/* Past the first R-hat, lower rungs get longer trajectories. Past the second, a coordinate is taken
 * to lie in several modes, which more draws would not join. */
static const double SLOW_RHAT = 1.05, SPLIT_RHAT = 1.1;

double tk_scans_for_precision(size_t scans, double error, double precision)
{
    const double excess = (1 + CAUTION / (double)scans) * error / precision;
    if (!(excess > 1))
        return 0;
    return (double)scans * fmin(fmax(MARGIN * excess * excess, MIN_GROWTH), MAX_GROWTH);
}

/* Single coordinates count where they mean something, and the draws are what is wanted. */
static tokui_status find_slow_coordinate(const tk_run *run, bool *found, tokui_error *err)
{
    const tk_plan *plan = run->ensemble.plan;
    if (plan->temper || plan->may_temper || tk_has_labels(run->draws.model) ||
        run->scans >= plan->max_draws)
        return TOKUI_OK;
    for (size_t i = 0; i < run->draws.model->dim && !*found; i++) {
        tk_convergence own = {NAN, NAN, NAN};
        TK_TRY(tk_draws_update_worst(&run->draws, i, &own, err));
        *found = !tk_has_mixed(&own) && own.rhat < SPLIT_RHAT;
    }
    return TOKUI_OK;
}

tokui_status tk_scans_for_mixing(const tk_run *run, size_t *scans, tokui_error *err)
{
    bool is_slow = !tk_has_mixed(&run->convergence) || !tk_run_has_round_trips(run);
    TK_TRY(find_slow_coordinate(run, &is_slow, err));
    *scans = is_slow ? tk_min_size(2 * run->scans, MIXING_BUDGET * run->ensemble.plan->draws) : 0;
    return TOKUI_OK;
}

static tokui_status next_length(const tk_run *run, size_t *scans, tokui_error *err)
{
    const tk_plan *plan = run->ensemble.plan;
    const tk_estimate *energy = &run->estimates.free_energy;
    *scans = 0;
    /* More draws do not close a gap between rungs. */
    if (tk_run_has_free_energy(run) && isnan(energy->value))
        return TOKUI_OK;
    TK_TRY(tk_scans_for_mixing(run, scans, err));
    if (tk_run_has_free_energy(run))
        *scans = tk_max_size(
            *scans, (size_t)tk_scans_for_precision(run->scans, energy->mcse, plan->precision));
    *scans = tk_min_size(tk_min_size(*scans, plan->max_draws),
                         plan->max_moves / run->ensemble.ladder.count);
    return TOKUI_OK;
}

/* For progress: the part of the remaining work that drawing up to `scans` is likely to be. */
static double fraction_for(const tk_run *run, size_t scans)
{
    const tk_plan *plan = run->ensemble.plan;
    if (run->scans == 0)
        return scans >= plan->max_draws ? 1 : plan->temper ? 0.35 : 0.7;
    const double needed =
        (double)run->scans * pow(run->estimates.free_energy.mcse / plan->precision, 2);
    const double last = fmin(fmax(MIN_GROWTH * (double)scans, needed), (double)plan->max_draws);
    return (double)(scans - run->scans) / (last - (double)run->scans);
}

tokui_status tk_run_sampler(const tk_model *model, const tk_plan *plan, tk_pool *pool, tk_run *run,
                            tokui_error *err)
{
    TK_TRY(tk_run_start(model, plan, NULL, pool, run, err));
    for (size_t scans = plan->draws; scans > run->scans;) {
        const size_t moves = (scans - run->scans) * plan->chains * run->ensemble.ladder.count;
        tk_pool_stage(pool, "sampling", fraction_for(run, scans), (double)moves);
        const tokui_status status = tk_run_extend(run, scans, err);
        if (status == TOKUI_OK || (status == TOKUI_ECANCELLED && run->scans >= TK_MIN_SCANS))
            TK_TRY(tk_run_assess(run, err));
        TK_TRY(status);
        if (run->convergence.rhat > SLOW_RHAT)
            run->ensemble.lower_depth++;
        TK_TRY(next_length(run, &scans, err));
    }
    return TOKUI_OK;
}
