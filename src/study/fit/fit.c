/* tokui_fit: one model sampled, summarised and put to use. */
#include <math.h>

#include "study/fit/describe.h"
#include "study/fit/forecast.h"
#include "study/fit/latent.h"
#include "study/fit/local.h"
#include "study/fit/prior.h"
#include "study/store/replicates.h"
#include "study/validation/validation.h"

/* Near a singular point the curvature varies widely, and the usual step diverges. */
static const double LOCAL_ACCEPTANCE = 0.95;

/* A beta within this share of 1 / log n counts as WBIC's. */
static const double BETA_ROUNDING = 0.02;

/* To name a route, or criteria that need one, is to ask for the free energy. */
static tk_plan plan_of(const tk_study *study)
{
    const tk_settings *settings = &study->settings;
    const tokui_options *options = &settings->options;
    const bool temper = options->temper || (options->route && settings->routes != TK_ANY_ROUTE) ||
                        (options->criteria && tk_wants_tempering(settings) && !options->local);
    tk_plan plan = tk_plan_for(settings, study->models[0], tk_stream_name(study, 0), temper);
    plan.wanted = TK_WANT_DRAWS | (options->local ? TK_WANT_THEORY : plan.wanted);
    plan.routes = options->local ? TK_ROUTE_LADDER : plan.routes;
    if (options->local && options->acceptance == 0 && plan.sampler == TK_NUTS)
        plan.acceptance = LOCAL_ACCEPTANCE;
    plan.survives_blow_up = options->local;
    plan.frame = &study->candidates.frame;
    plan.beta = options->local && !settings->has_beta ? tk_wbic_beta(plan.frame->n) : options->beta;
    if (plan.beta != 1 && !(plan.wbic_beta <= plan.beta))
        plan.wbic_beta = plan.beta;
    return plan;
}

static void warn_of_beta(const tk_assessment *self)
{
    const double proper = tk_wbic_beta(tk_observed_rows(self->model));
    if (!self->study->settings.options.local &&
        fabs(self->plan.wbic_beta / proper - 1) > BETA_ROUNDING)
        TK_WARN(
            self->result, "not_wbic_beta",
            "wbic and lambda_hat are the mean and scaled variance of the loss at beta = %g. For "
            "WBIC proper, use --beta %.6g, which is 1 / log n.",
            self->plan.beta, proper);
}

static tokui_status check_latent(const tk_assessment *self, const tokui_table *table,
                                 tokui_error *err)
{
    TK_TRY(tk_check_latent(self->model, err));
    if (!table)
        return TOKUI_OK;
    const tk_frame frame = tk_frame_whole(table);
    tk_model *rebound = NULL;
    TK_TRY(self->model->type->rebind(self->model, &frame, true, &rebound, err));
    tk_model_free(rebound);
    return TOKUI_OK;
}

static tokui_status assess(tk_assessment *self, tokui_error *err)
{
    const tokui_options *options = &self->study->settings.options;
    if (options->prior_only)
        return tk_sample_prior(self, err);
    TK_TRY(tk_assessment_run(self, err));
    warn_of_beta(self);
    return tk_absorb_stop(options->local ? tk_assess_local(self, err) : tk_validate(self, err),
                          &self->inference);
}

static tokui_status fit(tk_assessment *self, tokui_posterior **posterior, tokui_error *err)
{
    const tokui_options *options = &self->study->settings.options;
    TK_TRY(tk_check_test_table(self->study, 0, err));
    if (options->predict)
        TK_TRY(tk_check_forecast(self->model, options->predict, self->result, err));
    if (options->replicates)
        TK_TRY(tk_check_responses(self->model, err));
    if (options->latent)
        TK_TRY(check_latent(self, options->latent_for, err));
    TK_TRY(assess(self, err));
    TK_TRY(tk_study_check_interrupt(self->study, false, err));
    /* Unfinished draws are still summarised. */
    self->pool.portion.ignores_stop = options->partial_results || options->time_limit > 0;
    TK_TRY(tk_assessment_keep(self, SIZE_MAX, err));
    tk_arena_free(&self->inference.arena);
    const tk_fitted *fitted = tk_fitted_of(self);
    const tk_study *study = self->study;
    TK_TRY(tk_describe_fit(fitted, &study->settings, &self->pool, study->result, posterior, err));
    self->pool.portion.ignores_stop =
        !atomic_load(&self->pool.progress->is_interrupted) && options->time_limit > 0;
    return options->predict ? tk_forecast(study->result, fitted, options->predict, &study->settings,
                                          &self->pool, self->result, err)
                            : TOKUI_OK;
}

static tokui_status run(tk_study *study, bool is_lasting, tokui_posterior **posterior,
                        tokui_error *err)
{
    if (study->settings.options.local)
        TK_TRY(tk_study_localise(study, err));
    TK_TRY(tk_study_store(study, is_lasting, err));
    tk_assessment self = {study, study->models[0], study->result->models, .plan = plan_of(study)};
    tk_pool_part(study->pool, 1, &self.pool);
    tk_pool_allow_time(&self.pool, 1);
    self.pool.portion.subject = self.result->name;
    TK_TRY(tk_assessment_close(&self, fit(&self, posterior, err), err));
    study->is_given_anyway = *posterior && study->settings.options.partial_results;
    TK_TRY(tk_study_check_interrupt(study, true, err));
    return *posterior
               ? TOKUI_OK
               : tk_fail(err, TOKUI_ECANCELLED, "the time limit was reached before any draw");
}

static tokui_status finish(tk_study *study, tokui_status status, tokui_result **result,
                           tokui_posterior **wanted, tokui_error *err)
{
    tokui_posterior *posterior = NULL;
    status = status == TOKUI_OK ? run(study, wanted != NULL, &posterior, err) : status;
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
    const tokui_status status = tk_study_read(&study, table, &spec, 1, options, err);
    return finish(&study, status == TOKUI_OK ? tk_study_build(&study, TK_FIT, err) : status, result,
                  posterior, err);
}

tokui_status tokui_fit_model(const tokui_model *model, const tokui_options *options,
                             tokui_result **result, tokui_posterior **posterior, tokui_error *err)
{
    tk_study study = {0};
    return finish(&study, tk_study_of_callbacks(&study, TK_FIT, &model, 1, options, err), result,
                  posterior, err);
}
