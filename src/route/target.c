/* A target is sampled in one of two ways, each until F has the plan's precision and the draws mix.
 *
 * By proposals: N draws from a reference of efficiency e give F a variance of (1 / e - 1) / N
 * (Kong 1992), which sets N from the trial's e. The same proposals drive an independence sampler,
 * whose states are the draws. Each costs one evaluation.
 *
 * By NUTS: fresh chains give the draws, and a path from the reference to them gives F
 * (sample/reference/path.c). */
#include "route/target.h"

#include "base/special.h"
#include "criteria/importance.h"
#include "route/diagnostics.h"
#include "sample/budget.h"
#include "sample/reference/path.h"
#include "sample/tempering/stopping.h"

enum {
    MIN_PROPOSALS = 64,
    MAX_STEPS_A_DRAW = 16,  /* of the independence sampler, where they are cheap */
    WBIC_MIXING_BUDGET = 2, /* times the planned draws */
    MAX_DOUBLINGS = 3       /* of the proposals, for every parameter to mix */
};

/* Spent on proposals beyond the least that are needed; and at most on the draws, and on WBIC's. */
static const double SPARE_SECONDS = 0.04, DRAW_SECONDS = 1.2, WBIC_SECONDS = 0.15;

/* Proposals a draw are this over their efficiency, rounded up, so about half the draws are
 * effective. */
static const double STEPS_AT_FULL_EFFICIENCY = 0.6;

/* The trial's weights may have less variance than those to come, by about this factor. */
static const double VARIANCE_MARGIN = 2;

/* Below this efficiency, the loss's moments need so many effective proposals for each parameter. */
static const double NEAR_NORMAL = 0.5, EFFECTIVE_PER_DIM = 8;

/* Below this part of the trial's efficiency, a few large ratios have come that the trial missed. */
static const double UNEVEN = 0.25;

/* Without a ladder, only trajectories lead into a narrow region. */
static const double TOLERATED_DIVERGENCES = 0.002;

static bool is_posterior(const tk_target *target)
{
    return target->plan.beta == 1;
}

static bool wants_free_energy(const tk_target *target)
{
    return is_posterior(target) && target->plan.wanted & TK_WANT_EVIDENCE &&
           !target->request->model->improper;
}

/* Sets the length of each chain. The trial's efficiency decides, not that of the draws that count.
 */
static size_t planned_proposals(const tk_target *target, size_t *length)
{
    const tk_model *model = target->request->model;
    const tk_plan *plan = &target->plan;
    const double efficiency = target->adapted.efficiency;
    const size_t full = plan->chains * plan->draws;
    const size_t least = is_posterior(target) ? plan->chains * target->request->min_draws : 0;
    const double seconds = is_posterior(target) ? DRAW_SECONDS : WBIC_SECONDS;
    const double cost =
        tk_cost_of(model) + (is_posterior(target) ? target->request->cost_of_use : 0);
    const double affordable = fmax(1e9 * seconds / cost, (double)tk_max_size(least, MIN_PROPOSALS));
    const size_t draws = plan->may_draw_fewer ? (size_t)fmin((double)full, affordable) : full;
    *length = (draws + plan->chains - 1) / plan->chains;
    double count = (double)draws * ceil(STEPS_AT_FULL_EFFICIENCY / efficiency);
    count =
        fmax(count, (double)tk_evaluations_in(model, SPARE_SECONDS, 0, MAX_STEPS_A_DRAW * draws));
    if (wants_free_energy(target))
        count = fmax(count, VARIANCE_MARGIN * (1 / efficiency - 1) / pow(plan->precision, 2));
    if (efficiency < NEAR_NORMAL)
        count = fmax(count, EFFECTIVE_PER_DIM * (double)model->dim / efficiency);
    count = fmin(count, (double)(plan->chains * plan->max_draws));
    return tk_max_size((size_t)count, *length * plan->chains);
}

static tokui_status propose_until_precise(tk_target *target, size_t count, tk_proposals *proposals,
                                          tokui_error *err)
{
    const tk_plan *plan = &target->plan;
    const size_t most = plan->chains * plan->max_draws;
    while (count > proposals->count) {
        tk_pool_stage(&target->pool, is_posterior(target) ? "sampling" : "sampling for WBIC", 0.9,
                      (double)(count - proposals->count));
        TK_TRY(
            tk_proposals_extend(proposals, count, plan->chains * TK_MIN_SCANS, &target->pool, err));
        const double error = tk_importance_free_energy(proposals->log_ratios, count).mcse;
        count =
            wants_free_energy(target)
                ? tk_min_size((size_t)tk_scans_for_precision(count, error, plan->precision), most)
                : 0;
    }
    return TOKUI_OK;
}

static tokui_status have_all_mixed(const tk_proposals *proposals, size_t chains, size_t length,
                                   bool *have_mixed, tokui_error *err)
{
    tk_arena arena = {0};
    tk_draws draws = {.chains = chains, .length = length};
    tk_convergence worst = {NAN, NAN, NAN};
    tokui_status status = tk_proposals_to_chains(proposals, &arena, &draws, err);
    for (size_t i = 0; status == TOKUI_OK && i < proposals->model->dim; i++)
        status = tk_draws_update_worst(&draws, i, &worst, err);
    *have_mixed = tk_has_mixed(&worst);
    tk_arena_free(&arena);
    return status;
}

/* Where the draws are what is wanted, every parameter has to mix. */
static tokui_status propose_until_mixed(tk_target *target, tk_proposals *proposals, size_t *length,
                                        tokui_error *err)
{
    const tk_plan *plan = &target->plan;
    TK_TRY(propose_until_precise(target, planned_proposals(target, length), proposals, err));
    if (!(plan->wanted & TK_WANT_DRAWS && is_posterior(target) && plan->may_draw_fewer))
        return TOKUI_OK;
    bool have_mixed = false;
    for (size_t doublings = 0; doublings < MAX_DOUBLINGS; doublings++) {
        TK_TRY(have_all_mixed(proposals, plan->chains, *length, &have_mixed, err));
        if (have_mixed)
            break;
        *length = tk_min_size(2 * *length, plan->draws);
        TK_TRY(propose_until_precise(target, 2 * proposals->count, proposals, err));
    }
    return TOKUI_OK;
}

static tokui_status use_proposals(tk_target *target, tk_proposals *proposals, tokui_error *err)
{
    const tk_plan *plan = &target->plan;
    tk_inference *found = &target->found;
    size_t length = 0;
    const tokui_status status = propose_until_mixed(target, proposals, &length, err);
    TK_TRY(proposals->count >= plan->chains * TK_MIN_SCANS ? tk_absorb_stop(status, found)
                                                           : status);

    const double efficiency =
        tk_importance_efficiency(proposals->log_ratios, proposals->count, 1, NULL);
    if (!(efficiency > UNEVEN * target->adapted.efficiency))
        TK_WARN(found, is_posterior(target) ? "uneven_weights" : "wbic_not_mixed",
                "a few proposals for %s have most of the weight, so the errors may be understated. "
                "Check with --route reference --sampler nuts.",
                is_posterior(target) ? "the posterior" : "WBIC");
    if (wants_free_energy(target)) {
        found->free_energy =
            tk_entry_of(tk_importance_free_energy(proposals->log_ratios, proposals->count), NULL);
        tk_warn_of_precision(plan, proposals->count / plan->chains, found);
    }
    tk_draws *draws = &found->draws;
    *draws =
        (tk_draws){.chains = plan->chains,
                   .length = tk_min_size(length, proposals->count / plan->chains),
                   .metric = tk_metric_new(proposals->model->dim, TK_METRIC_DENSE, &found->arena)};
    TK_TRY(tk_proposals_to_chains(proposals, &found->arena, draws, err));
    if (target->adapted.mode.w)
        tk_axes_to_metric(&target->adapted.mode.axes, &draws->metric);
    else if (target->start.metric)
        draws->metric = *target->start.metric;
    else
        tk_axes_to_metric(&target->request->modes->optima->mode.axes, &draws->metric);
    TK_TRY(tk_draws_update_worst(draws, TK_OF_LOG_LIK, &found->convergence, err));
    TK_TRY(tk_draws_update_worst(draws, TK_OF_LOG_PRIOR, &found->convergence, err));
    return tk_proposals_loss(proposals, &target->summary.mean_loss, &target->summary.lambda_hat,
                             err);
}

tokui_status tk_target_by_proposals(tk_target *target, tokui_error *err)
{
    tk_adapted *adapted = &target->adapted;
    const tk_reference_mixture single = {1, &adapted->reference, NULL};
    tk_proposals proposals = {target->request->model, target->plan.beta,
                              adapted->mixture.count > 0 ? adapted->mixture : single,
                              target->plan.random, .keeps_points = true};
    const tokui_status status = use_proposals(target, &proposals, err);
    tk_arena_free(&proposals.arena);
    return status;
}

static tokui_status draw_until_mixed(tk_run *run, size_t most, const char *stage, tokui_error *err)
{
    for (size_t scans = run->ensemble.plan->draws; scans > run->scans;) {
        tk_pool_stage(run->ensemble.pool, stage, 0.8,
                      (double)(run->draws.chains * (scans - run->scans)));
        TK_TRY(tk_run_extend(run, scans, err));
        TK_TRY(tk_run_assess(run, err));
        TK_TRY(tk_scans_for_mixing(run, &scans, err));
        scans = tk_min_size(scans, most);
    }
    return TOKUI_OK;
}

static tokui_status use_nuts(tk_target *target, tk_pool *of_run, tk_run *run, tk_path *path,
                             tokui_error *err)
{
    const tk_plan *plan = &target->plan;
    tk_inference *found = &target->found;
    tk_pool_part(&target->pool, tk_pool_claim(&target->pool, target->reference ? 0.05 : 1), of_run);
    TK_TRY(tk_run_start(target->request->model, plan, &target->start, of_run, run, err));
    tokui_status status = TOKUI_OK;
    if (target->reference)
        status = tk_path_sample(run, target->reference, &target->pool, path, err);
    else if (is_posterior(target))
        status = draw_until_mixed(run, plan->max_draws, "sampling", err);
    else
        status =
            draw_until_mixed(run, tk_min_size(WBIC_MIXING_BUDGET * plan->draws, plan->max_draws),
                             "sampling for WBIC", err);
    tk_pool_finish(of_run);
    TK_TRY(run->scans >= TK_MIN_SCANS ? tk_absorb_stop(status, found) : status);
    TK_TRY(tk_run_assess(run, err));
    if (target->reference) {
        found->free_energy = tk_entry_of(
            path->free_energy,
            found->is_unfinished ? TK_STOPPED_REASON
                                 : "the reference and the posterior do not overlap; run again with "
                                   "a longer --warmup, or with --route ladder");
        tk_warn_of_precision(plan, run->scans, found);
    }
    for (size_t k = 0; k < path->count; k++)
        found->sampling.gradients += tk_run_gradients(&path->rungs[k]->run);
    tk_adopt_run(run, plan->may_temper ? TOLERATED_DIVERGENCES : 0, found);
    return tk_summarise_rung(run->rungs, &target->summary, err);
}

tokui_status tk_target_by_nuts(tk_target *target, tokui_error *err)
{
    tk_pool of_run;
    tk_run run = {0};
    tk_path path = {0};
    const tokui_status status = use_nuts(target, &of_run, &run, &path, err);
    tk_path_free(&path);
    tk_run_free(&run);
    return status;
}
