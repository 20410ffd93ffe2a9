/* The route of a ladder of temperatures from the prior, or of plain chains where the plan does not
 * temper. It needs nothing of a model, and crosses between modes, but must cross all the
 * information in the data, so its cost grows like the square of the number of parameters. */
#include "route/diagnostics.h"
#include "route/missed_modes.h"
#include "route/route.h"
#include "route/search.h"
#include "sample/tempering/stopping.h"

enum { APPROXIMATION_CHECKS = 200 };

/* On a ladder, states reach a narrow region from hotter rungs too, so a few divergences do no harm.
 */
static const double TOLERATED_DIVERGENCES = 0.01;

/* Of the prior's draws, so many may have a likelihood of NaN without a warning. */
static const double TOLERATED_UNDEFINED = 0.01;

/* Past this R-hat, plain chains are taken to lie in different modes. */
static const double SPLIT_RHAT = 1.05;

/* An approximation's log-likelihood may be off by this part of the precision. */
static const double APPROXIMATION_ERROR = 0.1, LOOSEST_PRECISION = 0.1;

static bool suits(const tk_model *model, const tk_plan *plan)
{
    (void)model, (void)plan;
    return true;
}

static tokui_status summarise_rungs(const tk_run *run, tk_inference *inference, tokui_error *err)
{
    const tk_ladder *ladder = &run->ensemble.ladder;
    tk_sampling_summary *summary = &inference->sampling;
    summary->rung_count = ladder->count > 1 ? ladder->count : 0;
    if (!(summary->rungs = TK_NEW(&inference->arena, tk_rung_summary, summary->rung_count)))
        return tk_no_memory(err);
    for (size_t k = 0; k < summary->rung_count; k++) {
        TK_TRY(tk_summarise_rung(&run->rungs[k], &summary->rungs[k], err));
        summary->rungs[k].swap_rate = tk_ladder_swap_rate(ladder, k);
    }
    return TOKUI_OK;
}

static void warn_of_ladder(const tk_run *run, tk_inference *inference)
{
    const tk_plan *plan = run->ensemble.plan;
    if (!tk_run_has_round_trips(run))
        tk_warn_of_round_trips(inference);
    tk_warn_of_precision(plan, run->scans, inference);
    double undefined = 0, drawn = 0;
    for (size_t c = 0; c < plan->chains; c++) {
        undefined += (double)run->ensemble.chains[c].undefined;
        drawn += (double)run->ensemble.chains[c].prior_draws;
    }
    if (undefined > TOLERATED_UNDEFINED * drawn)
        TK_WARN(inference, "undefined_likelihood",
                "the likelihood is NaN on about %.0f%% of the prior, and counts as zero there. If "
                "that is not meant, give the parameters priors that keep the model defined.",
                100 * undefined / drawn);
}

/* `why_not` is NULL where the run can give the estimate. */
static tk_entry entry_of(tk_estimate estimate, const char *why_not)
{
    return why_not
               ? tk_null_entry(why_not)
               : tk_entry_of(estimate, "neighbouring temperatures do not overlap; run again with "
                                       "a longer --warmup");
}

static void set_estimates(const tk_model *model, const tk_run *run, tk_inference *inference)
{
    const tk_plan *plan = run->ensemble.plan;
    const char *no_energy = model->improper   ? model->improper
                            : plan->beta != 1 ? "it needs a ladder that ends at beta = 1"
                            : !plan->temper   ? TK_UNTEMPERED_REASON
                                              : NULL;
    if (plan->wanted & TK_WANT_EVIDENCE)
        inference->free_energy = entry_of(run->estimates.free_energy, no_energy);
    if (plan->wanted & TK_WANT_THEORY && (plan->temper || plan->beta != 1)) {
        const char *no_wbic = isnan(plan->wbic_beta) ? tk_why_no_wbic(model) : NULL;
        inference->wbic = entry_of(run->estimates.mean_loss, no_wbic);
        inference->lambda_hat = entry_of(run->estimates.lambda_hat, no_wbic);
    }
}

static bool agrees(const tk_model *model, const tk_run *run, const double *w, double log_lik)
{
    const double allowed =
        APPROXIMATION_ERROR * fmin(LOOSEST_PRECISION, run->ensemble.plan->precision);
    tk_density exact;
    return tk_evaluate(model, run->ensemble.scratch->model_work, w, &exact, NULL) == TOKUI_OK &&
           fabs(exact.log_lik - log_lik) < allowed;
}

/* F depends on the likelihood only where the posterior is, and WBIC where its rung's is. */
static bool approximation_has_held(const tk_model *model, const tk_run *run)
{
    const tk_ladder *ladder = &run->ensemble.ladder;
    const size_t kept = tk_draws_count(&run->draws);
    for (size_t s = 0; s < kept; s += kept / APPROXIMATION_CHECKS + 1)
        if (!agrees(model, run, tk_draws_at(&run->draws, s), run->draws.records[s].density.log_lik))
            return false;
    for (const tk_rung *rung = ladder->rungs; rung < ladder->rungs + ladder->count; rung++)
        for (size_t c = 0; c < ladder->chains && rung->beta >= run->ensemble.plan->wbic_beta; c++)
            if (!agrees(model, run, rung->replicas[c].state.w,
                        rung->replicas[c].state.density.log_lik))
                return false;
    return true;
}

static tokui_status sample_or_stop(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                                   tk_run *run, tk_inference *inference, tokui_error *err)
{
    tk_run_free(run);
    const tokui_status status = tk_run_sampler(model, plan, pool, run, err);
    return run->scans >= TK_MIN_SCANS ? tk_absorb_stop(status, inference) : status;
}

static tokui_status sample(const tk_model *model, const tk_plan *plan, tk_pool *pool, tk_run *run,
                           tk_inference *inference, tokui_error *err)
{
    if (model->approximation && (plan->sampler == TK_NUTS || plan->sampler == TK_LANGEVIN)) {
        TK_TRY(sample_or_stop(model->approximation, plan, pool, run, inference, err));
        run->draws.model = model;
        if (approximation_has_held(model, run))
            return TOKUI_OK;
    }
    return sample_or_stop(model, plan, pool, run, inference, err);
}

static tokui_status infer(const tk_model *model, tk_plan *plan, tk_pool *pool, tk_run *run,
                          tk_inference *inference, tokui_error *err)
{
    static const char *const METHODS[][2] = {{"nuts", "tempered nuts"},
                                             {"langevin", "tempered langevin"},
                                             {"gibbs", "tempered gibbs"},
                                             {"sgld", "sgld"}};
    TK_TRY(sample(model, plan, pool, run, inference, err));
    if (plan->may_temper && !plan->temper && run->convergence.rhat > SPLIT_RHAT &&
        !inference->is_unfinished) {
        plan->temper = true;
        plan->wbic_beta = tk_wbic_beta(tk_observed_rows(model));
        TK_TRY(sample(model, plan, pool, run, inference, err));
    }
    inference->method = METHODS[plan->sampler][plan->temper];
    set_estimates(model, run, inference);
    TK_TRY(summarise_rungs(run, inference, err));
    tk_adopt_run(run, plan->temper ? TOLERATED_DIVERGENCES : 0, inference);
    warn_of_ladder(run, inference);
    return TOKUI_OK;
}

tokui_status tk_sample_ladder(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                              tk_inference *inference, tokui_error *err)
{
    tk_plan own = *plan;
    tk_run run = {0};
    tk_pool part;
    tk_pool_part(pool, tk_pool_claim(pool, 0.93), &part);
    const tokui_status status = infer(model, &own, &part, &run, inference, err);
    tk_pool_finish(&part);
    tk_run_free(&run);
    return status;
}

static tokui_status search_and_sample(const tk_reference_request *request, tk_pool *pool,
                                      tk_inference *inference, tokui_error *err)
{
    TK_TRY(tk_search_before_ladder(request, pool, inference, err));
    tk_plan plan = *request->plan;
    if (request->modes->count > 0 && request->modes->optima->is_smooth)
        plan.mode = request->modes->optima->mode.w;
    if (!plan.mode && !plan.temper && request->model->geometry == TK_GEOMETRY_LOG_CONCAVE &&
        tk_can_search_for_modes(request)) { /* which has one mode, and so no search */
        tk_mode rough;
        TK_TRY(tk_mode_approach(request->model, pool, &inference->arena, &rough, err));
        plan.mode = rough.highest;
    }
    if (!inference->method)
        TK_TRY(tk_sample_ladder(request->model, &plan, pool, inference, err));
    return tk_check_and_maximise(request, pool, inference, err);
}

static tokui_status run(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err)
{
    return tk_with_mode_search(search_and_sample, model, plan, pool, inference, err);
}

/* Fitted to the gradients that regressions and hierarchies of 2 to 200 parameters take. */
static double effort(const tk_model *model, const tk_plan *plan)
{
    const double dim = (double)model->dim, leapfrog = tk_cost_of(model) + 40 + 4 * dim;
    return 1e-9 * leapfrog * (plan->temper ? 4e4 * dim + 200 * dim * dim : 1e5);
}

const tk_route tk_ladder_route = {TK_ROUTE_LADDER, suits, run, effort};
