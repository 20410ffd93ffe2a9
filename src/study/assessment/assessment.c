#include "study/assessment/assessment.h"

#include "model/language/model.h"
#include "study/assessment/criteria.h"

/* Of a model's share of the progress: for folds where there are any, for the criteria where there
 * are none, and of the criteria's for the route. */
static const double FOLDS_SHARE = 0.6, CRITERIA_SHARE = 0.97, ROUTE_SHARE = 0.85;

static void warn_of_counted_effects(const tk_assessment *self)
{
    const tk_effects *effects = tk_language_model_effects(self->model);
    if (effects && !self->inference.marginal && self->inference.wbic.applies &&
        self->plan.beta == 1)
        TK_WARN(
            self->result, "effects_counted",
            "its %zu group effects are not integrated out, so AIC, BIC, WBIC and lambda "
            "count them as parameters, which their theory does not allow. Go by the free energy "
            "and elpd_loo.",
            self->model->dim - effects->population_dim);
}

tokui_status tk_assessment_run(tk_assessment *self, tokui_error *err)
{
    const bool refits = self->study->folds.count > 0 || self->study->settings.options.future > 0;
    const double share = tk_pool_claim(&self->pool, refits ? 1 - FOLDS_SHARE : CRITERIA_SHARE);
    const double of_route = self->plan.wanted & TK_WANT_PREDICTION ? ROUTE_SHARE : 1;
    tk_pool part;
    tk_pool_part(&self->pool, share * of_route, &part);
    part.portion.time_allowed *= of_route;
    TK_TRY(tk_pool_poll(&part, err));
    TK_TRY(tk_infer(self->model, &self->plan, &part, &self->inference, err));
    TK_TRY(tk_study_check_interrupt(self->study, false, err));
    tk_pool_part(&self->pool, share * (1 - of_route), &part);
    tk_plan plan = self->plan;
    if (tk_is_subsampled(self))
        plan.wanted &= ~(unsigned)TK_WANT_PREDICTION;
    TK_TRY(tk_assess(self->model, &plan, &self->inference, &part, self->result, err));
    tk_pool_finish(&part);
    warn_of_counted_effects(self);
    return TOKUI_OK;
}

tk_fitted *tk_fitted_of(const tk_assessment *self)
{
    return &self->study->store->fits[self->result - self->study->result->models];
}

tokui_status tk_assessment_keep(const tk_assessment *self, size_t most, tokui_error *err)
{
    tk_fitted *fitted = tk_fitted_of(self);
    fitted->random = self->plan.random;
    fitted->warmup = self->inference.sampling.warmup;
    fitted->max_depth = self->plan.max_depth;
    return tk_fitted_keep(fitted, &self->inference.draws, most, err);
}

tokui_status tk_assessment_close(tk_assessment *self, tokui_status status, tokui_error *err)
{
    tk_model_result *result = self->result;
    const bool is_unfinished = self->inference.is_unfinished || status == TOKUI_ECANCELLED;
    const bool is_interrupted = atomic_load(&self->study->pool->progress->is_interrupted);
    tk_arena_free(&self->inference.arena);
    tk_pool_finish(&self->pool);
    if (status != TOKUI_OK && status != TOKUI_ECANCELLED)
        return tk_blame_candidate(result->name, status, err);
    if (!is_unfinished)
        return TOKUI_OK;
    tk_record_absence(self->plan.wanted, TK_STOPPED_REASON, result);
    if (self->study->folds.count > 0 && !result->entries[TK_ELPD_KFOLD].applies)
        tk_result_set_null(result, TK_ELPD_KFOLD, TK_STOPPED_REASON);
    if (self->study->settings.options.future > 0 && !result->entries[TK_ELPD_FUTURE].applies)
        tk_result_set_null(result, TK_ELPD_FUTURE, TK_STOPPED_REASON);
    if (self->study->test.n > 0 && !result->entries[TK_TEST_LOSS].applies)
        tk_result_set_null(result, TK_TEST_LOSS, TK_STOPPED_REASON);
    TK_WARN(result, "unfinished", "%s %s. %s, or leave out what you do not need with --criteria.",
            is_interrupted ? "the run was interrupted" : "its time ran out",
            result->method
                ? "before the end, so its estimates rest on fewer draws and have wider errors"
                : "before it had any estimate",
            is_interrupted ? "Let it run for longer" : "Raise --time-limit");
    return tk_study_check_interrupt(self->study, false, err);
}
