/* From draws of the log-likelihood l at beta,
 *   mean loss = -E[l],   lambda_hat = beta^2 V[l].
 * At beta = 1 / log n these are WBIC (Watanabe 2013) and Imai's (2019) estimate of the learning
 * coefficient. Their errors are those of means over the chains, at the cost of ess.c. */
#include "route/diagnostics.h"

/* Of the trajectories: so many may be cut short without a warning. */
static const double TOLERATED_CUTS = 0.2;

tokui_status tk_summarise_rung(const tk_tempered_draws *rung, tk_rung_summary *summary,
                               tokui_error *err)
{
    const size_t count = rung->chains * rung->draws;
    tk_arena arena = {0};
    double *squares = TK_NEW(&arena, double, count), mean = 0, variance = 0;
    if (!squares)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++)
        mean += rung->log_lik[s] / (double)count;
    for (size_t s = 0; s < count; s++) {
        squares[s] = pow(rung->beta * (rung->log_lik[s] - mean), 2);
        variance += squares[s] / (double)(count - 1);
    }
    *summary = (tk_rung_summary){rung->beta, {-mean, NAN, NAN}, {variance, NAN, NAN}, NAN};
    tokui_status status = TOKUI_OK;
    if (isfinite(variance))
        status = tk_mcse_of_mean(rung->log_lik, rung->chains, rung->draws, &summary->mean_loss.mcse,
                                 err);
    if (isfinite(variance) && status == TOKUI_OK)
        status =
            tk_mcse_of_mean(squares, rung->chains, rung->draws, &summary->lambda_hat.mcse, err);
    tk_arena_free(&arena);
    return status;
}

static void warn_of_trajectories(const tk_run *run, double tolerated, tk_inference *inference)
{
    const tk_plan *plan = run->ensemble.plan;
    const size_t transitions = plan->chains * run->scans, kept = tk_draws_count(&run->draws);
    if ((double)inference->sampling.divergences > tolerated * (double)transitions)
        TK_WARN(inference, "divergences",
                "%zu of %zu transitions diverged, so part of the posterior may be missed. Try "
                "--acceptance 0.95, or a parameterisation without a funnel or a hard edge.",
                inference->sampling.divergences, transitions);
    size_t cut_short = 0;
    for (size_t s = 0; s < kept; s++)
        cut_short += plan->sampler == TK_NUTS && run->draws.records[s].depth >= plan->max_depth;
    if (!plan->temper && (double)cut_short > TOLERATED_CUTS * (double)kept)
        TK_WARN(inference, "max_depth",
                "%zu of %zu trajectories were cut at depth %zu, which slows mixing. Try --metric "
                "dense, a higher --max-depth, or tighter priors.",
                cut_short, kept, plan->max_depth);
}

tk_tempered_draws tk_log_liks_of(const tk_draws *draws, tk_arena *arena)
{
    double *log_lik = TK_NEW(arena, double, tk_draws_count(draws));
    for (size_t s = 0; log_lik && s < tk_draws_count(draws); s++)
        log_lik[s] = draws->records[s].density.log_lik;
    return (tk_tempered_draws){draws->beta, draws->chains, draws->length, log_lik};
}

double tk_swap_rate(const tk_tempered_draws *hot, const tk_tempered_draws *cold)
{
    enum { PAIRS = 1000 };
    double rate = 0;
    for (size_t k = 0; k < PAIRS; k++) {
        const double gain = hot->log_lik[k * hot->chains * hot->draws / PAIRS] -
                            cold->log_lik[k * cold->chains * cold->draws / PAIRS];
        rate += fmin(1, exp((cold->beta - hot->beta) * gain)) / PAIRS;
    }
    return rate;
}

void tk_warn_of_mixing(const tk_convergence *found, bool crosses_modes, tk_inference *inference)
{
    if (!tk_has_mixed(found))
        TK_WARN(inference, "poor_mixing",
                "the chains have not mixed (R-hat %.3f, effective draws %.0f; wanted: at most 1.01 "
                "and at least 400), so the errors may be understated. Raise --iterations%s.",
                found->rhat, fmin(found->ess_bulk, found->ess_tail),
                crosses_modes ? "" : ", or use --temper if there may be several modes");
}

void tk_warn_of_round_trips(tk_inference *inference)
{
    TK_WARN(inference, "no_round_trips",
            "only %zu states made the round trip of the ladder, so modes may be missed and the "
            "errors understated. Raise --iterations, or use a less vague prior.",
            inference->sampling.round_trips);
}

bool tk_suffices_for_wbic(const tk_convergence *found)
{
    static const double MAX_RHAT = 1.05, MIN_ESS = 100;
    return !(found->rhat > MAX_RHAT || found->ess_bulk < MIN_ESS);
}

void tk_warn_of_wbic(const tk_convergence *found, tk_inference *inference)
{
    TK_WARN(inference, "wbic_not_mixed",
            "the chains for WBIC and lambda have not mixed (R-hat %.3f, effective draws %.0f), so "
            "their errors may be understated. No other number rests on them. Raise --iterations.",
            found->rhat, found->ess_bulk);
}

void tk_adopt_run(tk_run *run, double tolerated, tk_inference *inference)
{
    const tk_plan *plan = run->ensemble.plan;
    const tk_ladder *ladder = &run->ensemble.ladder;
    const tk_convergence *found = &run->convergence;
    inference->draws = run->draws;
    inference->convergence = *found;
    inference->sampling.warmup += run->warmup;
    inference->sampling.round_trips = tk_ensemble_round_trips(&run->ensemble);
    inference->sampling.gradients += tk_run_gradients(run);
    for (size_t c = 0; c < ladder->chains; c++)
        inference->sampling.divergences += ladder->rungs[ladder->count - 1].replicas[c].divergences;
    tk_warn_of_mixing(found, plan->temper || plan->may_temper, inference);
    warn_of_trajectories(run, tolerated, inference);
    tk_run_release(run, &inference->arena);
}

void tk_warn_of_precision(const tk_plan *plan, size_t scans, tk_inference *inference)
{
    static const double MARGIN = 1.3;
    const double error = inference->free_energy.estimate.mcse;
    if (error > plan->precision && !inference->is_unfinished)
        TK_WARN(inference, "precision_not_reached",
                "the free energy has an error of %.2g after the budget of %zu iterations, short of "
                "the precision %g. A --budget of about %.0f would reach it.",
                error, scans, plan->precision,
                ceil(MARGIN * (double)scans * pow(error / plan->precision, 2) / 100) * 100);
}

/* A normal posterior's log density has the variance dim / 2. In a funnel of nearly dim effects it
 * has the standard deviation dim sd(log scale), and past 0.2 for the latter the scale may reach
 * zero. */
bool tk_shows_funnel(const tk_draws *draws)
{
    static const double MIN_DIM = 6, TIMES_NORMAL = 4, SD_OF_LOG_SCALE = 0.2;
    const double dim = (double)draws->model->dim, count = (double)tk_draws_count(draws);
    double mean = 0, variance = 0;
    for (size_t s = 0; draws->records && s < tk_draws_count(draws); s++)
        mean += tk_tempered(draws->records[s].density, 1) / count;
    for (size_t s = 0; draws->records && s < tk_draws_count(draws); s++)
        variance += pow(tk_tempered(draws->records[s].density, 1) - mean, 2) / count;
    return dim >= MIN_DIM && variance > fmax(TIMES_NORMAL * dim / 2, pow(SD_OF_LOG_SCALE * dim, 2));
}
