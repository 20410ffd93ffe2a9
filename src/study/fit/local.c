/* The estimate and its checks are those of study/local/estimate.c. Here they get their runs from
 * the samplers of a posterior, which adapt a metric and give the draws that a fit reports. */
#include "study/fit/local.h"

#include <math.h>

#include "model/localised.h"
#include "sample/optimize/maximize.h"
#include "study/fit/centre.h"
#include "study/local/estimate.h"

enum { MIN_VARIED_DRAWS = 100 };

static const double DESCENT_TOLERANCE = 1e-3;

typedef struct local_fit {
    tk_arena arena;
    tk_assessment *of;
    tk_local_setting setting;
    double log_lik; /* at the centre */
} local_fit;

static double localization_of(const tk_study *study)
{
    return study->settings.options.localization > 0 ? study->settings.options.localization : 1;
}

tokui_status tk_study_localise(tk_study *study, tokui_error *err)
{
    tk_model_result *result = study->result->models;
    const double *centre = NULL;
    if (study->models[0]->dim == 0 || (study->models[0]->n < 3 && !study->settings.has_beta))
        return tk_fail(err, TOKUI_EINVAL, "a local coefficient needs a parameter and three rows");
    TK_TRY(tk_find_centre(study, &centre, err));
    TK_TRY(tk_localise(study->models, centre, localization_of(study), err));
    result->prior = tk_arena_strdup(&result->arena, study->models[0]->prior);
    return TOKUI_OK;
}

static tokui_status trace_of(local_fit *self, const tk_plan *plan, const tk_draws *draws,
                             tk_local_trace *trace, tokui_error *err)
{
    const size_t count = tk_draws_count(draws);
    double *rises = TK_NEW(&self->arena, double, count);
    if (!rises)
        return tk_no_memory(err);
    *trace = (tk_local_trace){draws->chains, draws->length, rises, 1, .free_variance = NAN};
    for (size_t s = 0; s < count; s++) {
        const double *w = tk_draws_at(draws, s);
        rises[s] = draws->beta * (self->log_lik - draws->records[s].density.log_lik);
        trace->has_diverged |= plan->sampler == TK_SGLD && draws->records[s].diverged;
        for (size_t i = 0; i < draws->model->dim; i++)
            trace->squared_distance += pow(w[i] - draws->model->start[i], 2) / (double)count;
    }
    if (plan->step > 0) /* under a tuned metric it would differ from one direction to another */
        trace->free_variance = ((double)plan->warmup + (double)draws->length / 2) *
                               (double)draws->records->gradients * pow(draws->step, 2);
    return TOKUI_OK;
}

static tokui_status vary(void *context, tk_variation variation, tk_local_trace *trace,
                         tokui_error *err)
{
    local_fit *self = context;
    tk_assessment *of = self->of;
    const tk_local_setting varied = tk_varied_setting(self->setting, variation);
    tk_plan plan = of->plan;
    plan.random = tk_random_for(&plan.random, TK_STREAM_STEP_CHECK, variation - TK_SMALLER_STEP);
    plan.beta = plan.wbic_beta = varied.beta;
    if (variation == TK_SMALLER_STEP)
        plan.step_factor /= sqrt(TK_VARIATION_FACTOR);
    else if (plan.draws >= (size_t)2 * MIN_VARIED_DRAWS)
        plan.draws /= 2;
    plan.max_draws = plan.draws;
    tk_inference run = {0};
    tk_set_localization(of->study->models[0], varied.localization);
    tokui_status status = tk_infer(of->model, &plan, &of->pool, &run, err);
    tk_set_localization(of->study->models[0], self->setting.localization);
    if (status == TOKUI_OK)
        status = trace_of(self, &plan, &run.draws, trace, err);
    of->inference.is_unfinished |= run.is_unfinished;
    tk_arena_free(&run.arena);
    return status;
}

static tokui_status descend(void *context, double *drop, bool *is_saddle, tokui_error *err)
{
    local_fit *self = context;
    const tk_model *model = self->of->model;
    const tk_draws *draws = &self->of->inference.draws;
    const double *starts[] = {tk_draws_at(draws, tk_draws_count(draws) - 1), model->start};
    const tk_metric metric = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, &self->arena);
    const tk_maximum_search search = {{1, draws->beta}, 2, starts, &metric, DESCENT_TOLERANCE};
    tk_maximum found = {.w = TK_NEW(&self->arena, double, model->dim)};
    void *work = model->type->work_new(model, &self->arena);
    tk_density density;
    if (self->arena.failed)
        return tk_no_memory(err);
    TK_TRY(tk_maximize(model, &search, &self->of->pool, &found, err));
    TK_TRY(tk_evaluate(model, work, isnan(found.value) ? model->start : found.w, &density, err));
    *is_saddle = false; /* on the scale of a likelihood, the drop tells */
    *drop = fmax(0, draws->beta * (density.log_lik - self->log_lik));
    return TOKUI_OK;
}

static tokui_status assess(local_fit *self, tokui_error *err)
{
    tk_assessment *of = self->of;
    const tk_model *model = of->model;
    const tk_draws *draws = &of->inference.draws;
    const bool is_sgld = of->plan.sampler == TK_SGLD;
    tk_model_result *result = of->result;
    tk_local *local = TK_NEW(&result->arena, tk_local, 1);
    void *work = model->type->work_new(model, &self->arena);
    tk_density at_centre;
    tk_local_trace trace;
    TK_TRY(local && work ? tk_evaluate(model, work, model->start, &at_centre, err)
                         : tk_no_memory(err));
    if (!isfinite(at_centre.log_lik))
        return tk_fail(err, TOKUI_EINVAL, "the likelihood is 0 at the point to localise at");
    self->log_lik = at_centre.log_lik;
    self->setting = (tk_local_setting){draws->beta, localization_of(of->study),
                                       is_sgld ? pow(draws->step, 2) : NAN};
    TK_TRY(trace_of(self, &of->plan, draws, &trace, err));
    if (trace.has_diverged) { /* these two would give the wrong advice */
        tk_warnings_withdraw(&result->warnings, "divergences");
        tk_warnings_withdraw(&result->warnings, "poor_mixing");
    }
    *local = (tk_local){.sampler = result->method,
                        .batch = is_sgld && of->plan.batch < model->n ? of->plan.batch : model->n,
                        .gradients = result->sampling.gradients,
                        .loss = -self->log_lik / (double)model->n};
    const tk_local_sampler sampler = {self, model->dim, self->setting, vary, descend};
    const tokui_status status =
        tk_estimate_local(&sampler, &trace, local, &result->arena, &result->warnings, err);
    result->local = local;
    result->entries[TK_WBIC] = (tk_entry){0};
    tk_result_take(result, TK_LOCAL_LAMBDA, &local->lambda);
    if (local->lambda.reason)
        tk_result_set_null(result, TK_LAMBDA_HAT, "it rests on the same chains as local_lambda");
    return status;
}

tokui_status tk_assess_local(tk_assessment *of, tokui_error *err)
{
    local_fit self = {.of = of};
    const tokui_status status = assess(&self, err);
    tk_arena_free(&self.arena);
    return status;
}
