#include "study/fit/local.h"

#include <math.h>

#include "model/localised.h"
#include "sample/optimize/maximize.h"

enum { STARTS = 16 };

/* The posterior's mode first: where the likelihood has a ridge, the prior picks a modest point. */
static tokui_status find_optimum(tk_study *study, double **optimum, tokui_error *err)
{
    const tk_model *model = study->models[0];
    double *points = TK_NEW(&study->arena, double, (STARTS + 2) * model->dim);
    const tk_metric metric = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, &study->arena);
    if (study->arena.failed)
        return tk_no_memory(err);
    const double *starts[STARTS];
    tk_random random = tk_random_seed(study->settings.options.seed);
    for (size_t s = 0; s < STARTS; s++) {
        for (size_t i = 0; i < model->dim; i++)
            points[s * model->dim + i] = (s % 2 ? 0.3 : 1) * tk_random_normal(&random);
        starts[s] = points + s * model->dim;
    }
    tk_maximum mode = {.w = points + STARTS * model->dim}, top = {.w = mode.w + model->dim};
    TK_TRY(tk_maximize(model, &(tk_maximum_search){{1, 1}, STARTS, starts, &metric, 0}, study->pool,
                       &mode, err));
    starts[0] = mode.w;
    if (!isnan(mode.value))
        TK_TRY(tk_maximize(model, &(tk_maximum_search){{0, 1}, 1, starts, &metric, 0}, study->pool,
                           &top, err));
    if (isnan(mode.value) || isnan(top.value))
        return tk_fail(err, TOKUI_ENUMERIC,
                       "no maximum of the likelihood was found to localise at");
    *optimum = top.w;
    return TOKUI_OK;
}

tokui_status tk_study_localise(tk_study *study, tokui_error *err)
{
    const tokui_options *options = &study->settings.options;
    tk_model_result *result = study->result->models;
    double *found = NULL;
    if (study->models[0]->dim == 0 || (study->models[0]->n < 3 && options->beta == 1))
        return tk_fail(err, TOKUI_EINVAL, "a local coefficient needs a parameter and three rows");
    if (!study->models[0]->start)
        TK_TRY(find_optimum(study, &found, err));
    TK_TRY(tk_localise(study->models, found ? found : study->models[0]->start,
                       options->localization > 0 ? options->localization : 1, err));
    result->prior = tk_arena_strdup(&result->arena, study->models[0]->prior);
    return TOKUI_OK;
}

static tokui_status estimate(tk_inference *inference, tk_estimate *lambda, tokui_error *err)
{
    const tk_model *model = inference->draws.model;
    const double beta = inference->draws.beta;
    void *work = model->type->work_new(model, &inference->arena);
    tk_density at_optimum;
    TK_TRY(work ? tk_evaluate(model, work, model->start, &at_optimum, err) : tk_no_memory(err));
    const tk_estimate *loss = &inference->wbic.estimate;
    *lambda = (tk_estimate){beta * (loss->value + at_optimum.log_lik), beta * loss->mcse, NAN};
    return TOKUI_OK;
}

static tokui_status check_step(tk_assessment *of, tk_estimate lambda, tokui_error *err)
{
    tk_model_result *result = of->result;
    tk_plan finer = of->plan;
    finer.random = tk_random_for(&finer.random, TK_STREAM_STEP_CHECK, 0);
    finer.step_factor /= 2;
    tk_inference second = {0};
    tk_estimate again = {NAN, NAN, NAN};
    tokui_status status = tk_infer(of->model, &finer, &of->pool, &second, err);
    if (status == TOKUI_OK)
        status = estimate(&second, &again, err);
    of->inference.is_unfinished |= second.is_unfinished;
    tk_arena_free(&second.arena);
    const double gap = fabs(again.value - lambda.value);
    if (gap > 3 * hypot(again.mcse, lambda.mcse) && gap > 0.02 * fabs(lambda.value))
        TK_WARN(
            result, "step_size",
            "the local coefficient depends on the step size: it is %.3g ± %.2g, but %.3g ± %.2g "
            "with a quarter of the step. Change --step until it does not, and raise --warmup if "
            "it is the smaller step that lags.",
            lambda.value, lambda.mcse, again.value, again.mcse);
    return status;
}

tokui_status tk_assess_local(tk_assessment *of, tokui_error *err)
{
    tk_model_result *result = of->result;
    tk_estimate lambda;
    TK_TRY(estimate(&of->inference, &lambda, err));
    result->entries[TK_WBIC] = (tk_entry){0};
    tk_result_set(result, TK_LOCAL_LAMBDA, lambda);
    if (lambda.value < 0)
        TK_WARN(result, "not_an_optimum",
                "the chains found lower losses than at the starting point, which is so no optimum. "
                "Train further, or raise --localization.");
    return of->plan.sampler == TK_SGLD ? check_step(of, lambda, err) : TOKUI_OK;
}
