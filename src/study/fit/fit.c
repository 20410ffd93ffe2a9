/* tokui_fit: one model sampled, summarised and put to use. */
#include <math.h>

#include "study/assess.h"
#include "study/densities.h"
#include "study/fit/forecast.h"
#include "study/fit/local.h"
#include "study/fit/posterior.h"
#include "study/sampled.h"
#include "study/sketch/sketching.h"
#include "study/validation.h"

static tk_plan plan_of(const tk_study *study)
{
    const tokui_options *options = &study->settings.options;
    tk_plan plan = tk_plan_for(&study->settings, study->models[0], study->result->models->name,
                               options->temper);
    plan.share = study->folds.count > 0 ? 0.5 : 1;
    plan.frame = &study->candidates.frame;
    plan.beta = options->local && options->beta == 1 ? tk_wbic_beta(plan.frame->n) : options->beta;
    if (plan.beta != 1 && !(plan.wbic_beta <= plan.beta))
        plan.wbic_beta = plan.beta;
    return plan;
}

static tokui_status add_criteria(const tk_study *study, const tk_run *run, tokui_error *err)
{
    const tk_model *model = study->models[0];
    const tk_plan *plan = run->ensemble.plan;
    tk_model_result *result = study->result->models;
    if (study->settings.options.local) {
        TK_TRY(tk_describe_run(run, false, result, err));
        tk_result_set(result, TK_LAMBDA_HAT, run->estimates.lambda_hat);
        return tk_assess_local(run, result, err);
    }
    const bool exact = study->settings.automatic && model->type->closed_form && plan->beta == 1;
    if (exact)
        TK_TRY(tk_assess_exactly(model, result, err));
    TK_TRY(tk_describe_run(run, !exact, result, err));
    if (!exact)
        TK_TRY(tk_predictive_of_run(run, NULL, result, err));
    if (!exact && plan->temper)
        TK_TRY(tk_assess_maximum(run, result, err));
    if (fabs(plan->wbic_beta / tk_wbic_beta(model->n) - 1) > 0.02)
        TK_WARN(
            result, "not_wbic_beta",
            "wbic and lambda_hat are the mean and scaled variance of the loss at beta = %g. For "
            "WBIC proper, use --beta %.6g, which is 1 / log n.",
            plan->beta, tk_wbic_beta(model->n));
    return tk_validate(study, 0, exact ? NULL : run, err);
}

static tokui_status fit(const tk_study *study, const tk_plan *plan, tk_run *run,
                        tokui_posterior **posterior, tokui_error *err)
{
    const tokui_options *options = &study->settings.options;
    const tk_model *model = study->models[0];
    tk_model_result *result = study->result->models;
    TK_TRY(tk_check_test_table(study, 0, err));
    if (options->predict)
        TK_TRY(tk_check_forecast(model, options->predict, err));
    TK_TRY(tk_run_sampler(model, plan, study->pool, run, err));
    TK_TRY(add_criteria(study, run, err));
    TK_TRY(tk_posterior_of(run, result->name, options->seed, posterior, err));
    TK_TRY(tk_summarise_posterior(*posterior, model, study->pool, result, err));
    TK_TRY(tk_sketch_model(study, 0, run, err));
    return options->predict ? tk_forecast(run, options->predict, result, err) : TOKUI_OK;
}

static tokui_status finish(tk_study *study, tokui_status status, tokui_result **result,
                           tokui_posterior **wanted, tokui_error *err)
{
    tokui_posterior *posterior = NULL;
    if (status == TOKUI_OK && study->settings.options.local)
        status = tk_study_localise(study, err);
    if (status == TOKUI_OK) {
        const tk_plan plan = plan_of(study);
        tk_run run = {0};
        status = tk_blame_candidate(study->result->models->name,
                                    fit(study, &plan, &run, &posterior, err), err);
        tk_run_free(&run);
    }
    if (posterior) {
        posterior->model = study->models[0];
        study->models[0] = NULL;
    }
    status = tk_study_close(study, status, result, err);
    if (status == TOKUI_OK && wanted)
        *wanted = posterior;
    else
        tokui_posterior_free(posterior);
    return status;
}

tokui_status tokui_fit(const tokui_table *table, const char *spec, const tokui_options *options,
                       tokui_result **result, tokui_posterior **posterior, tokui_error *err)
{
    tk_study study = {0};
    return finish(&study, tk_study_of_specs(&study, TK_FIT, table, &spec, 1, options, err), result,
                  posterior, err);
}

tokui_status tokui_fit_model(const tokui_model *model, const tokui_options *options,
                             tokui_result **result, tokui_posterior **posterior, tokui_error *err)
{
    tk_study study = {0};
    return finish(&study, tk_study_of_callbacks(&study, TK_FIT, &model, 1, options, err), result,
                  posterior, err);
}
