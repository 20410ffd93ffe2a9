#include "study/validation.h"

#include <math.h>
#include <string.h>

#include "criteria/pareto.h"
#include "criteria/total.h"
#include "study/densities.h"

/* Observations whose fold is past the last are never held out. */
typedef struct refits {
    const tk_study *study;
    const tk_model *model;
    const tk_run *run;
    tk_folds folds;
    double *log_density; /* by observation */
    double *mcse;        /* by fold */
    bool *unmixed;
} refits;

/* One refit's belongings. */
typedef struct attempt {
    tk_arena arena;
    tk_frame training, holding;
    tk_model *trained, *held;
    tk_plan plan;
    tk_run run;
} attempt;

static tokui_status rebind_part(const refits *self, size_t fold, bool inside, tk_arena *arena,
                                tk_frame *frame, tk_model **part, tokui_error *err)
{
    const tk_frame *whole = &self->study->candidates.frame;
    size_t *rows = TK_NEW(arena, size_t, whole->n), n = 0;
    if (!rows)
        return tk_no_memory(err);
    for (size_t i = 0; i < whole->n; i++)
        if ((self->folds.of[i] == fold) == inside)
            rows[n++] = tk_frame_row(whole, i);
    *frame = (tk_frame){whole->table, rows, n};
    return self->model->type->rebind(self->model, frame, true, part, err);
}

static tokui_status refit(const refits *self, size_t fold, attempt *own, tokui_error *err)
{
    TK_TRY(rebind_part(self, fold, false, &own->arena, &own->training, &own->trained, err));
    TK_TRY(rebind_part(self, fold, true, &own->arena, &own->holding, &own->held, err));
    tk_log_predictive densities = {.value = TK_NEW(&own->arena, double, own->held->n)};
    if (!densities.value)
        return tk_no_memory(err);
    if (self->run) {
        const tk_plan *first = self->run->ensemble.plan;
        own->plan = *first;
        own->plan.random = tk_random_child(&first->random, TK_MAX_CHAINS + 1 + fold);
        own->plan.frame = &own->training;
        own->plan.precision = INFINITY;
        own->plan.share = first->share / (double)self->folds.count;
        TK_TRY(tk_run_sampler(own->trained, &own->plan, self->study->pool, &own->run, err));
        self->unmixed[fold] = own->run.convergence.rhat > 1.05;
    }
    TK_TRY(tk_predict_densities(own->trained, self->run ? &own->run : NULL, own->held, &densities,
                                err));
    for (size_t i = 0, held = 0; i < self->model->n; i++)
        if (self->folds.of[i] == fold)
            self->log_density[i] = densities.value[held++];
    self->mcse[fold] = densities.mcse_of_sum;
    return TOKUI_OK;
}

static tokui_status run_fold(void *context, size_t fold, size_t thread, tokui_error *err)
{
    (void)thread;
    attempt own = {0};
    const tokui_status status = refit(context, fold, &own, err);
    tk_run_free(&own.run);
    tk_model_free(own.held);
    tk_model_free(own.trained);
    tk_arena_free(&own.arena);
    return status;
}

/* Sets `log_density`, which is NaN for observations in no fold, and the error of its sum. */
static tokui_status run_refits(refits *self, tk_model_result *result, double *mcse,
                               tokui_error *err)
{
    const size_t count = self->folds.count;
    self->log_density = TK_NEW(&result->arena, double, self->model->n);
    self->mcse = TK_NEW(&result->arena, double, count);
    self->unmixed = TK_NEW(&result->arena, bool, count);
    if (result->arena.failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < self->model->n; i++)
        self->log_density[i] = NAN;
    TK_TRY(tk_pool_for(self->study->pool, count, run_fold, self, err));
    size_t unmixed = 0;
    double worst = *mcse = 0;
    for (size_t fold = 0; fold < count; fold++) {
        *mcse = hypot(*mcse, self->mcse[fold]);
        worst = fmax(worst, self->mcse[fold]);
        unmixed += self->unmixed[fold];
    }
    if (unmixed > 0)
        TK_WARN(result, "poor_mixing",
                "the chains of %zu of %zu refits have not mixed (R-hat above 1.05). Raise "
                "--iterations.",
                unmixed, count);
    if (worst > 0.6)
        TK_WARN(result, "rare_prediction",
                "a held-out observation is so surprising that its density rests on a few draws, so "
                "the elpd may be too low and its error too small. Raise --iterations, and check "
                "the data for errors.");
    return TOKUI_OK;
}

static tokui_status cross_validate(refits *self, tk_model_result *result, tokui_error *err)
{
    double mcse = 0;
    self->folds = self->study->folds;
    TK_TRY(run_refits(self, result, &mcse, err));
    result->pointwise[TK_POINTWISE_ELPD_KFOLD] = self->log_density;
    tk_result_set(result, TK_ELPD_KFOLD, tk_total(self->log_density, NULL, self->model->n, mcse));
    return TOKUI_OK;
}

static void withdraw_warning(tk_warnings *warnings, const char *code)
{
    size_t kept = 0;
    for (size_t w = 0; w < warnings->count; w++)
        if (strcmp(warnings->items[w].code, code) != 0)
            warnings->items[kept++] = warnings->items[w];
    warnings->count = kept;
}

/* `repaired` holds the criteria with each refitted observation at its exact value. */
static tokui_status take_repairs(const refits *self, const tk_model_result *repaired, double mcse,
                                 tk_model_result *result, tokui_error *err)
{
    const size_t n = self->model->n;
    double *elpd = result->pointwise[TK_POINTWISE_ELPD_LOO], largest = NAN;
    double *pareto_k = result->pointwise[TK_POINTWISE_PARETO_K];
    tk_log_predictive fitted = {.value = TK_NEW(&result->arena, double, n)};
    if (!fitted.value)
        return tk_no_memory(err);
    TK_TRY(tk_predict_densities(self->model, self->run, self->model, &fitted, err));
    for (size_t i = 0; i < n; i++) {
        if (!isnan(self->log_density[i])) {
            elpd[i] = self->log_density[i];
            pareto_k[i] = NAN;
        }
        largest = fmax(largest, pareto_k[i]);
    }
    result->loo_shifts = NULL;
    const tk_entry *entries = repaired->entries;
    tk_estimate loss = entries[TK_CV_LOSS].estimate;
    loss.mcse = hypot(loss.mcse, mcse / (double)n);
    tk_result_set(result, TK_CV_LOSS, loss);
    tk_result_set(result, TK_ELPD_LOO,
                  tk_total(elpd, NULL, n, hypot(entries[TK_ELPD_LOO].estimate.mcse, mcse)));
    tk_result_set(result, TK_P_LOO,
                  tk_total(fitted.value, elpd, n, hypot(entries[TK_P_LOO].estimate.mcse, mcse)));
    tk_result_set(result, TK_MAX_PARETO_K, (tk_estimate){largest, NAN, NAN});
    withdraw_warning(&result->warnings, "high_pareto_k");
    withdraw_warning(&result->warnings, "no_pareto_fit");
    TK_WARN(result, "refitted",
            "%zu observation%s with a high Pareto k %s refitted, which repairs elpd_loo and the "
            "cross-validation loss. WAIC stays doubtful: go by elpd_loo.",
            self->folds.count, self->folds.count == 1 ? "" : "s",
            self->folds.count == 1 ? "was" : "were");
    return TOKUI_OK;
}

static tokui_status repair(refits *self, tk_model_result *result, tokui_error *err)
{
    const size_t n = self->model->n;
    const double threshold = tk_pareto_threshold(result->chains * result->draws);
    self->folds = (tk_folds){.of = TK_NEW(&result->arena, size_t, n)};
    if (!self->folds.of)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++)
        self->folds.of[i] =
            result->pointwise[TK_POINTWISE_PARETO_K][i] > threshold ? self->folds.count++ : n;
    if (self->folds.count == 0 || self->model->dim == 0 || n < 2)
        return TOKUI_OK;
    if (self->folds.count > TK_MAX_REFITS) {
        TK_WARN(result, "too_many_refits",
                "%zu observations need a refit, past the limit of %d, so none was made. Use "
                "--kfold 10.",
                self->folds.count, TK_MAX_REFITS);
        return TOKUI_OK;
    }
    double mcse = 0;
    TK_TRY(run_refits(self, result, &mcse, err));
    if (!isfinite(tk_total(self->mcse, NULL, self->folds.count, 0).value))
        return TOKUI_OK;
    tk_model_result repaired = {0};
    tokui_status status = tk_predictive_of_run(self->run, self->log_density, &repaired, err);
    if (status == TOKUI_OK)
        status = take_repairs(self, &repaired, mcse, result, err);
    tk_arena_free(&repaired.arena);
    return status;
}

static tokui_status test(const refits *self, const tk_model *held, tk_model_result *result,
                         tokui_error *err)
{
    tk_log_predictive densities = {.value = TK_NEW(&result->arena, double, held->n)};
    if (!densities.value)
        return tk_no_memory(err);
    TK_TRY(tk_predict_densities(self->model, self->run, held, &densities, err));
    const tk_estimate total = tk_total(densities.value, NULL, held->n, densities.mcse_of_sum);
    tk_result_set_or_null(result, TK_TEST_LOSS, tk_scaled(total, -1 / (double)held->n),
                          "a test row is impossible under every draw");
    tk_arena_release(&result->arena, densities.value);
    return TOKUI_OK;
}

static tokui_status rebind_test(const tk_study *study, size_t index, tk_model **held,
                                tokui_error *err)
{
    const tk_model *model = study->models[index];
    return study->test.n > 0 ? model->type->rebind(model, &study->test, true, held, err) : TOKUI_OK;
}

tokui_status tk_check_test_table(const tk_study *study, size_t index, tokui_error *err)
{
    tk_model *held = NULL;
    const tokui_status status = rebind_test(study, index, &held, err);
    tk_model_free(held);
    return status;
}

tokui_status tk_validate(const tk_study *study, size_t index, const tk_run *run, tokui_error *err)
{
    tk_model_result *result = &study->result->models[index];
    refits self = {.study = study, .model = study->models[index], .run = run};
    tk_model *held = NULL;
    tokui_status status = rebind_test(study, index, &held, err);
    if (held)
        status = test(&self, held, result, err);
    tk_model_free(held);
    TK_TRY(status);
    if (study->folds.count > 0)
        TK_TRY(cross_validate(&self, result, err));
    if (study->settings.options.refit && run && result->pointwise[TK_POINTWISE_PARETO_K])
        TK_TRY(repair(&self, result, err));
    return TOKUI_OK;
}
