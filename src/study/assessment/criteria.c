#include "study/assessment/criteria.h"

#include "base/special.h"
#include "predictive/densities.h"
#include "predictive/predictive.h"
#include "study/assessment/model_checks.h"
#include "study/assessment/sensitivity.h"

/* After a stop, prediction gets about so many nanoseconds, at so many for each row and draw. */
static const double STOPPED_NANOSECONDS = 3e8, ROW_NANOSECONDS = 40, INTEGRATED_PASSES = 10;
enum { MIN_STOPPED_LENGTH = 8 };

/* On the scale of F, for d parameters and the maximum log-likelihood l:
 *   AIC = d - l,   BIC = (d / 2) log n - l. */
static void record_maximum(const tk_model *model, const tk_inference *inference,
                           tk_model_result *result)
{
    const double count = inference->parameter_count;
    tk_entry penalised = inference->max_log_lik;
    tk_result_take(result, TK_MAX_LOG_LIK, &penalised);
    penalised.estimate.value = count - inference->max_log_lik.estimate.value;
    tk_result_take(result, TK_AIC, &penalised);
    penalised.estimate.value += count * (log((double)tk_observed_rows(model)) / 2 - 1);
    tk_result_take(result, TK_BIC, &penalised);
}

static void record_inference(const tk_model *model, const tk_inference *inference,
                             tk_model_result *result)
{
    const tk_convergence *found = &inference->convergence;
    result->method = inference->method;
    result->is_exact = inference->exact != NULL;
    result->chains = inference->draws.chains;
    result->draws = inference->draws.length;
    if (inference->marginal)
        result->integrated_effects = model->dim - inference->marginal->unbiased.base.dim;
    result->sampling = inference->sampling;
    result->sampling.rungs = tk_arena_copy(&result->arena, inference->sampling.rungs,
                                           inference->sampling.rung_count, sizeof(tk_rung_summary));
    tk_result_take(result, TK_FREE_ENERGY, &inference->free_energy);
    tk_result_take(result, TK_WBIC, &inference->wbic);
    tk_result_take(result, TK_LAMBDA_HAT, &inference->lambda_hat);
    record_maximum(model, inference, result);
    if (!isnan(found->rhat)) {
        tk_result_set(result, TK_RHAT, (tk_estimate){found->rhat, NAN, NAN});
        tk_result_set(result, TK_ESS_BULK, (tk_estimate){found->ess_bulk, NAN, NAN});
        tk_result_set(result, TK_ESS_TAIL, (tk_estimate){found->ess_tail, NAN, NAN});
    }
    tk_warnings_copy(&result->arena, &result->warnings, &inference->warnings);
}

void tk_record_absence(unsigned wanted, const char *reason, tk_model_result *result)
{
    static const struct {
        unsigned kind;
        tk_quantity quantity;
    } CRITERIA[] = {{TK_WANT_PREDICTION, TK_ELPD_LOO},  {TK_WANT_PREDICTION, TK_CV_LOSS},
                    {TK_WANT_PREDICTION, TK_WAIC_LOSS}, {TK_WANT_EVIDENCE, TK_FREE_ENERGY},
                    {TK_WANT_THEORY, TK_WBIC},          {TK_WANT_THEORY, TK_LAMBDA_HAT},
                    {TK_WANT_THEORY, TK_AIC},           {TK_WANT_THEORY, TK_BIC}};
    for (size_t c = 0; c < sizeof CRITERIA / sizeof *CRITERIA; c++)
        if (wanted & CRITERIA[c].kind && !result->entries[CRITERIA[c].quantity].applies)
            tk_result_set_null(result, CRITERIA[c].quantity, reason);
}

static tokui_status predict_after_stop(tk_inference *inference, tk_pool *pool,
                                       tk_model_result *result, tokui_error *err)
{
    tk_draws *draws = &inference->draws;
    const double cost = tk_cost_of(draws->model) * (inference->marginal ? INTEGRATED_PASSES : 1) +
                        ROW_NANOSECONDS * (double)draws->model->n;
    const size_t length =
        tk_max_size((size_t)(STOPPED_NANOSECONDS / cost) / draws->chains, MIN_STOPPED_LENGTH);
    const size_t every = tk_max_size(draws->length / length, 1);
    tk_draws_thin(draws, every, draws->length / every);
    result->draws = draws->length;
    tk_pool anyway;
    tk_pool_past_stop(pool, &anyway);
    return tk_predictive_of_draws(draws, inference->marginal, &anyway, result, err);
}

static tokui_status predict(const tk_model *model, tk_inference *inference, tk_pool *pool,
                            tk_model_result *result, tokui_error *err)
{
    const tk_closed_form *exact = inference->exact;
    if (exact)
        return tk_predictive_from_exact(model->n, exact->log_predictive, exact->log_leave_one_out,
                                        exact->variance, result, err);
    const tokui_status status =
        tk_predictive_of_draws(&inference->draws, inference->marginal, pool, result, err);
    inference->is_unfinished |= status == TOKUI_ECANCELLED;
    return status == TOKUI_ECANCELLED ? predict_after_stop(inference, pool, result, err) : status;
}

tokui_status tk_assess(const tk_model *model, const tk_plan *plan, tk_inference *inference,
                       tk_pool *pool, tk_model_result *result, tokui_error *err)
{
    record_inference(model, inference, result);
    if (inference->draws.length > 0)
        TK_TRY(tk_absorb_stop(tk_check_model(&inference->draws, &plan->random, pool, result, err),
                              inference));
    if (inference->exact)
        tk_check_closed_form(model, inference->exact, result);
    TK_TRY(tk_absorb_stop(tk_assess_sensitivity(inference, pool, result, err), inference));
    return plan->wanted & TK_WANT_PREDICTION ? predict(model, inference, pool, result, err)
                                             : TOKUI_OK;
}
