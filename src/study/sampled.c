#include "study/sampled.h"

#include <math.h>

#include "sample/rivals.h"
#include "study/scrutiny.h"

const char *tk_why_no_wbic(const tk_model *model)
{
    return model->n < 3 ? "it needs at least 3 observations, for 1 / log n to lie below 1" : NULL;
}

/* `why_not` is NULL where the run can give the quantity. */
static void set_from_ladder(tk_model_result *result, tk_quantity quantity, tk_estimate estimate,
                            const char *why_not)
{
    if (why_not)
        tk_result_set_null(result, quantity, why_not);
    else
        tk_result_set_or_null(
            result, quantity, estimate,
            "neighbouring temperatures do not overlap; run again with a longer --warmup");
}

static tokui_status describe_rung(const tk_run *run, size_t k, double *scratch,
                                  tk_rung_summary *summary, tokui_error *err)
{
    const tk_tempered_draws *rung = &run->rungs[k];
    const size_t count = rung->chains * rung->draws;
    const double square = rung->beta * rung->beta;
    double mean = 0, variance = 0;
    for (size_t s = 0; s < count; s++)
        mean += rung->log_lik[s] / (double)count;
    for (size_t s = 0; s < count; s++) {
        scratch[s] = square * (rung->log_lik[s] - mean) * (rung->log_lik[s] - mean);
        variance += scratch[s] / (double)(count - 1);
    }
    *summary = (tk_rung_summary){rung->beta,
                                 {-mean, NAN, NAN},
                                 {variance, NAN, NAN},
                                 tk_ladder_swap_rate(&run->ensemble.ladder, k)};
    if (!isfinite(variance))
        return TOKUI_OK;
    TK_TRY(
        tk_mcse_of_mean(rung->log_lik, rung->chains, rung->draws, &summary->mean_loss.mcse, err));
    return tk_mcse_of_mean(scratch, rung->chains, rung->draws, &summary->lambda_hat.mcse, err);
}

static tokui_status describe_sampling(const tk_run *run, tk_model_result *result, tokui_error *err)
{
    const tk_ladder *ladder = &run->ensemble.ladder;
    tk_sampling_summary *summary = &result->sampling;
    *summary = (tk_sampling_summary){.warmup = run->warmup,
                                     .round_trips = tk_ensemble_round_trips(&run->ensemble),
                                     .rung_count = ladder->count > 1 ? ladder->count : 0};
    for (size_t c = 0; c < ladder->chains; c++) {
        summary->gradients += run->ensemble.chains[c].gradients;
        summary->divergences += ladder->rungs[ladder->count - 1].seats[c].divergences;
    }
    summary->rungs = TK_NEW(&result->arena, tk_rung_summary, summary->rung_count);
    double *scratch = TK_NEW(&result->arena, double, ladder->chains * run->scans);
    if (result->arena.failed)
        return tk_no_memory(err);
    for (size_t k = 0; k < summary->rung_count; k++)
        TK_TRY(describe_rung(run, k, scratch, &summary->rungs[k], err));
    tk_arena_release(&result->arena, scratch);
    return TOKUI_OK;
}

static void warn_of_trajectories(const tk_run *run, tk_model_result *result)
{
    const tk_plan *plan = run->ensemble.plan;
    const size_t transitions = plan->chains * run->scans, kept = plan->chains * run->kept;
    /* On a ladder, states reach a narrow region from hotter rungs too, so a few do no harm. */
    const size_t tolerated = plan->temper ? transitions / 100 : 0;
    if (result->sampling.divergences > tolerated)
        TK_WARN(result, "divergences",
                "%zu of %zu transitions diverged, so part of the posterior may be missed. Try "
                "--acceptance 0.95, or a parameterisation without a funnel or a hard edge.",
                result->sampling.divergences, transitions);
    size_t cut_short = 0;
    for (size_t s = 0; s < kept; s++)
        cut_short += plan->sampler == TK_NUTS && run->records[s].depth >= plan->max_depth;
    if (!plan->temper && cut_short > kept / 5)
        TK_WARN(result, "max_depth",
                "%zu of %zu trajectories were cut at depth %zu, which slows mixing. Try --metric "
                "dense, a higher --max-depth, or tighter priors.",
                cut_short, kept, plan->max_depth);
}

static void warn_of_ladder(const tk_run *run, tk_model_result *result)
{
    const tk_plan *plan = run->ensemble.plan;
    const double error = run->estimates.free_energy.mcse;
    if (!tk_run_has_travelled(run))
        TK_WARN(result, "no_round_trips",
                "only %zu states made the round trip of the ladder, so modes may be missed and the "
                "errors understated. Raise --iterations, or use a less vague prior.",
                result->sampling.round_trips);
    if (tk_run_has_free_energy(run) && error > plan->precision)
        TK_WARN(result, "precision_not_reached",
                "the free energy has an error of %.2g after the budget of %zu iterations, short of "
                "the precision %g. A --budget of about %.0f would reach it.",
                error, run->scans, plan->precision,
                ceil(1.3 * (double)run->scans * pow(error / plan->precision, 2) / 100) * 100);
    size_t undefined = 0, drawn = 0;
    for (size_t c = 0; c < plan->chains; c++) {
        undefined += run->ensemble.chains[c].undefined;
        drawn += run->ensemble.chains[c].prior_draws;
    }
    if (drawn > 0 && undefined > drawn / 100)
        TK_WARN(result, "undefined_likelihood",
                "the likelihood is NaN on about %.0f%% of the prior, and counts as zero there. If "
                "that is not meant, give the parameters priors that keep the model defined.",
                fmin(100, 100 * (double)undefined / (double)drawn));
}

static void set_evidence(const tk_run *run, tk_model_result *result)
{
    const tk_model *model = run->ensemble.model;
    const tk_plan *plan = run->ensemble.plan;
    const char *no_energy = model->improper   ? model->improper
                            : plan->beta != 1 ? "it needs a ladder that ends at beta = 1"
                            : !plan->temper   ? "it needs the ladder of temperatures; add --temper"
                                              : NULL;
    set_from_ladder(result, TK_FREE_ENERGY, run->estimates.free_energy, no_energy);
    if (plan->temper || plan->beta != 1) {
        set_from_ladder(result, TK_WBIC, run->estimates.mean_loss, tk_why_no_wbic(model));
        set_from_ladder(result, TK_LAMBDA_HAT, run->estimates.lambda_hat, tk_why_no_wbic(model));
    }
}

tokui_status tk_describe_run(const tk_run *run, bool with_evidence, tk_model_result *result,
                             tokui_error *err)
{
    static const char *const METHODS[][2] = {{"nuts", "tempered nuts"},
                                             {"langevin", "tempered langevin"},
                                             {"gibbs", "tempered gibbs"},
                                             {"sgld", "sgld"}};
    const tk_plan *plan = run->ensemble.plan;
    const tk_convergence *found = &run->convergence;
    result->method =
        run->ensemble.laplace.mode ? "normal proposals" : METHODS[plan->sampler][plan->temper];
    result->chains = plan->chains;
    result->draws = run->kept;
    TK_TRY(describe_sampling(run, result, err));
    if (with_evidence)
        set_evidence(run, result);
    if (!isnan(found->rhat)) {
        tk_result_set(result, TK_RHAT, (tk_estimate){found->rhat, NAN, NAN});
        tk_result_set(result, TK_ESS_BULK, (tk_estimate){found->ess_bulk, NAN, NAN});
        tk_result_set(result, TK_ESS_TAIL, (tk_estimate){found->ess_tail, NAN, NAN});
    }
    if (!tk_has_mixed(found))
        TK_WARN(result, "poor_mixing",
                "the chains have not mixed (R-hat %.3f, effective draws %.0f; wanted: at most 1.01 "
                "and at least 400), so the errors may be understated. Raise --iterations%s.",
                found->rhat, fmin(found->ess_bulk, found->ess_tail),
                plan->temper ? "" : ", or use --temper if there may be several modes");
    if (run->ensemble.laplace.mode && !run->ensemble.model->is_log_concave)
        TK_WARN(result, "one_mode_assumed",
                "for speed on so many rows, it is sampled around the one mode that %d climbs from "
                "the prior found. If it may have a hidden one, --sampler nuts runs the ladder.",
                TK_RIVAL_STARTS);
    warn_of_trajectories(run, result);
    warn_of_ladder(run, result);
    return tk_scrutinise(run, result, err);
}
