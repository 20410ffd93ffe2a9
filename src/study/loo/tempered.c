/* From the log-likelihoods l of draws at one or more inverse temperatures, at beta = 1 / log n:
 *   WBIC = -E[l]  (Watanabe 2013),   lambda = beta^2 V[l]  (Imai 2019).
 * F is the log ratio of the normalising constants at beta = 0 and 1. All three come from MBAR
 * (Shirts and Chodera 2008), in criteria/mbar.c. */
#include <math.h>
#include <stdio.h>

#include "study/loo/state.h"

/* A beta this near 1/log n, in relative terms, is that value as the user rounded it. */
static const double ROUNDING = 0.01;

/* Fewer effective draws than this do not carry an estimate from one beta to another. */
static const double ENOUGH_DRAWS = 50;

/* Weights towards a flatter posterior have infinite variance below half the rung's beta. */
static const double MIN_BETA_RATIO = 0.6;

/* By insertion, as rungs are few and those of one beta must keep their order. */
static void sort_by_beta(tk_tempered_draws *rungs, size_t count)
{
    for (size_t r = 1; r < count; r++) {
        const tk_tempered_draws rung = rungs[r];
        size_t at = r;
        for (; at > 0 && rungs[at - 1].beta > rung.beta; at--)
            rungs[at] = rungs[at - 1];
        rungs[at] = rung;
    }
}

/* Kish's effective size of a rung's draws, weighted towards `beta`. */
static double effective_draws(const tk_tempered_draws *rung, double beta)
{
    const size_t count = rung->chains * rung->draws;
    const double step = beta - rung->beta;
    double top = -INFINITY, sum = 0, squares = 0;
    if (beta < MIN_BETA_RATIO * rung->beta)
        return 0;
    for (size_t s = 0; s < count; s++)
        top = fmax(top, step * rung->log_lik[s]);
    for (size_t s = 0; s < count; s++) {
        const double weight = exp(step * rung->log_lik[s] - top);
        sum += weight;
        squares += weight * weight;
    }
    return isfinite(top) ? sum * sum / squares : 0;
}

/* The beta to estimate WBIC at: a rung's if it is 1/log n, else 1/log n if some rung's draws reach
 * it, else NaN. */
static double find_wbic_beta(const tk_loo_model *model, double wanted)
{
    bool reached = false;
    for (size_t r = 0; r < model->rung_count; r++) {
        if (fabs(model->rungs[r].beta / wanted - 1) < ROUNDING)
            return model->rungs[r].beta;
        reached |= effective_draws(&model->rungs[r], wanted) >= ENOUGH_DRAWS;
    }
    return reached ? wanted : NAN;
}

static void set_wbic(tk_loo_model *model, const tk_mbar_estimates *estimates, double wanted,
                     double beta, size_t n)
{
    tk_model_result *result = &model->result;
    char reason[160] = "it needs two observations or more";
    if (!isnan(beta)) {
        tk_result_set(result, TK_WBIC, estimates->mean_loss);
        tk_result_set(result, TK_LAMBDA_HAT, estimates->lambda_hat);
        if (model->rung_count == 1 && beta != model->rungs[0].beta)
            TK_WARN(result, "beta_reweighted",
                    "WBIC and lambda are defined at beta = 1/log n = %.6g, so the draws at %g are "
                    "reweighted to it. Sampling at that beta gives smaller errors.",
                    wanted, model->rungs[0].beta);
        return;
    }
    if (n > 1)
        snprintf(reason, sizeof reason, "it needs draws at or near beta = 1/log n = %.6g", wanted);
    tk_result_set_null(result, TK_WBIC, reason);
    tk_result_set_null(result, TK_LAMBDA_HAT, reason);
    if (n > 1)
        TK_WARN(result, "beta_too_far",
                "No draws are near enough to beta = 1/log n = %.6g to give WBIC and lambda. Sample "
                "at that beta.",
                wanted);
}

static void set_free_energy(tk_loo_model *model, const tk_mbar_estimates *estimates)
{
    const tk_tempered_draws *rungs = model->rungs;
    const size_t count = model->rung_count;
    if (count < 2 || rungs[0].beta != 0 || rungs[count - 1].beta != 1) {
        tk_result_set_null(&model->result, TK_FREE_ENERGY,
                           "it needs draws at several beta, from 0 (the prior) to 1");
        return;
    }
    tk_result_set(&model->result, TK_FREE_ENERGY, estimates->free_energy);
    for (size_t r = 0; r + 1 < count; r++)
        if (effective_draws(&rungs[r], rungs[r + 1].beta) < ENOUGH_DRAWS) {
            TK_WARN(
                &model->result, "sparse_ladder",
                "The draws at beta = %g and %g hardly overlap, so the free energy may be off by "
                "more than its error. Add draws at a beta between them.",
                rungs[r].beta, rungs[r + 1].beta);
            return;
        }
}

tokui_status tk_loo_temper(tk_loo_model *model, size_t n, tokui_error *err)
{
    static const tk_quantity PREDICTIVE[] = {TK_ELPD_LOO, TK_P_LOO, TK_ELPD_WAIC, TK_P_WAIC};
    sort_by_beta(model->rungs, model->rung_count);
    const double wanted = 1 / log((double)n), beta = n > 1 ? find_wbic_beta(model, wanted) : NAN;
    tk_mbar_estimates estimates;
    TK_TRY(tk_mbar(model->rungs, model->rung_count, false, beta, &estimates, err));
    set_wbic(model, &estimates, wanted, beta, n);
    set_free_energy(model, &estimates);
    for (size_t q = 0; q < sizeof PREDICTIVE / sizeof *PREDICTIVE; q++)
        if (!model->result.entries[PREDICTIVE[q]].applies)
            tk_result_set_null(&model->result, PREDICTIVE[q], "it needs draws at beta = 1");
    return TOKUI_OK;
}
