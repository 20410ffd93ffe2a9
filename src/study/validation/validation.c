/* elpd_kfold is the sum over the rows of log E[p(y_i | w)], under the posterior without row i's
 * fold (Vehtari, Gelman and Gabry 2017), at one refit a fold. The test loss is minus the mean of
 * the same over the test table, under the whole posterior. */
#include "study/validation/validation.h"

#include <math.h>
#include <string.h>

#include "criteria/total.h"
#include "predictive/densities.h"
#include "study/validation/future.h"
#include "study/validation/group_validation.h"
#include "study/validation/loo_repair.h"
#include "study/validation/refits.h"
#include "study/validation/subsample.h"

/* Of the log density of one fold. */
static const double MAX_FOLD_ERROR = 0.6;

typedef struct held_out {
    tk_refits refits;
    double *log_density; /* by observation */
    double *mcse;        /* by fold */
} held_out;

static tokui_status predict_fold(void *context, size_t fold, size_t thread, const tk_model *trained,
                                 const tk_inference *found, tk_pool *pool, tokui_error *err)
{
    (void)thread;
    const held_out *self = context;
    tk_arena arena = {0};
    tk_frame frame;
    tk_model *held = NULL;
    tk_log_predictive densities = {0};
    tokui_status status = tk_rebind_fold(&self->refits, fold, true, &arena, &frame, &held, err);
    if (status == TOKUI_OK)
        status = (densities.value = TK_NEW(&arena, double, held->n))
                     ? tk_predict_densities(trained, found ? &found->draws : NULL, held, pool,
                                            &densities, err)
                     : tk_no_memory(err);
    for (size_t i = 0, place = 0; status == TOKUI_OK && i < self->refits.of->model->n; i++)
        if (self->refits.folds.of[i] == fold)
            self->log_density[i] = densities.value[place++];
    self->mcse[fold] = densities.mcse_of_sum;
    tk_model_free(held);
    tk_arena_free(&arena);
    return status;
}

/* Sets `log_density`, which is NaN for observations in no fold, and the error of its sum. */
static tokui_status run_refits(held_out *self, double *mcse, tokui_error *err)
{
    tk_model_result *result = self->refits.of->result;
    const size_t count = self->refits.folds.count, n = self->refits.of->model->n;
    self->refits.predict = predict_fold;
    self->refits.context = self;
    self->log_density = TK_NEW(&result->arena, double, n);
    self->mcse = TK_NEW(&result->arena, double, count);
    if (result->arena.failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++)
        self->log_density[i] = NAN;
    TK_TRY(tk_refits_run(&self->refits, err));
    double worst = *mcse = 0;
    for (size_t fold = 0; fold < count; fold++) {
        *mcse = hypot(*mcse, self->mcse[fold]);
        worst = fmax(worst, self->mcse[fold]);
    }
    if (worst > MAX_FOLD_ERROR)
        TK_WARN(result, "rare_prediction",
                "a held-out observation is so surprising that its density rests on a few draws, so "
                "the elpd may be too low and its error too small. Raise --iterations, and check "
                "the data for errors.");
    return TOKUI_OK;
}

static tokui_status cross_validate(tk_assessment *of, tokui_error *err)
{
    const tk_settings *settings = &of->study->settings;
    if (settings->automatic && settings->options.kfold == 0 && !of->inference.exact)
        TK_TRY(tk_validate_groups(of, err));
    if (of->result->pointwise[TK_POINTWISE_ELPD_KFOLD])
        return TOKUI_OK;
    held_out self = {.refits = {of, of->study->folds, .stream = TK_STREAM_FOLDS}};
    double mcse = 0;
    TK_TRY(tk_check_fold_count(&of->study->folds, &settings->options, err));
    TK_TRY(run_refits(&self, &mcse, err));
    of->result->pointwise[TK_POINTWISE_ELPD_KFOLD] = self.log_density;
    tk_result_set(of->result, TK_ELPD_KFOLD, tk_total(self.log_density, NULL, of->model->n, mcse));
    return TOKUI_OK;
}

static tokui_status test(tk_assessment *of, const tk_model *held, tokui_error *err)
{
    tk_model_result *result = of->result;
    tk_log_predictive densities = {.value = TK_NEW(&result->arena, double, held->n)};
    if (!densities.value)
        return tk_no_memory(err);
    TK_TRY(tk_predict_densities(of->model, tk_predictive_draws(&of->inference), held, &of->pool,
                                &densities, err));
    const tk_estimate total = tk_total(densities.value, NULL, held->n, densities.mcse_of_sum);
    tk_result_set_or_null(result, TK_TEST_LOSS, tk_scaled(total, -1 / (double)held->n),
                          "a test row is impossible under every draw");
    tk_arena_release(&result->arena, densities.value);
    return TOKUI_OK;
}

static tokui_status rebind_test(const tk_study *study, const tk_model *model, tk_model **held,
                                tokui_error *err)
{
    return study->test.n > 0 ? model->type->rebind(model, &study->test, true, held, err) : TOKUI_OK;
}

tokui_status tk_check_test_table(const tk_study *study, size_t index, tokui_error *err)
{
    tk_model *held = NULL;
    const tokui_status status = rebind_test(study, study->models[index], &held, err);
    tk_model_result *result = &study->result->models[index];
    if (held)
        tk_warnings_copy(&result->arena, &result->warnings, &held->warnings);
    tk_model_free(held);
    return status;
}

tokui_status tk_validate(tk_assessment *of, tokui_error *err)
{
    tk_model *held = NULL;
    tokui_status status = rebind_test(of->study, of->model, &held, err);
    if (held)
        status = test(of, held, err);
    tk_model_free(held);
    TK_TRY(status);
    if (of->study->folds.count > 0)
        TK_TRY(cross_validate(of, err));
    if (of->study->settings.options.future > 0)
        TK_TRY(tk_validate_future(of, err));
    if (tk_is_subsampled(of))
        return tk_validate_subsample(of, err);
    return of->result->pointwise[TK_POINTWISE_PARETO_K] ? tk_repair_leave_one_out(of, err)
                                                        : TOKUI_OK;
}
