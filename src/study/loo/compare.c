/* Comparing the summarised models, observation by paired observation. */
#include <math.h>

#include "criteria/weights.h"
#include "result/ranking.h"
#include "study/loo/state.h"

/* The models that have leave-one-out values, with those values in the first model's order. */
typedef struct aligned {
    size_t count;
    tk_model_result **models;
    double **own;
    const double **elpd;
    double *mcse;
    tk_estimate *weights;
} aligned;

static aligned align(tokui_loo *loo, tokui_result *result)
{
    tk_arena *arena = &loo->arena;
    const size_t count = result->model_count;
    aligned a = {0,
                 TK_NEW(arena, tk_model_result *, count),
                 TK_NEW(arena, double *, count),
                 TK_NEW(arena, const double *, count),
                 TK_NEW(arena, double, count),
                 TK_NEW(arena, tk_estimate, count)};
    for (size_t m = 0; m < count && !arena->failed; m++) {
        tk_model_result *model = &result->models[m];
        const size_t *partners = loo->models[m].partners;
        double *own = model->pointwise[TK_POINTWISE_ELPD_LOO];
        double *moved = own && partners ? TK_NEW(arena, double, result->n) : own;
        if (!moved || isnan(tk_result_value(model, TK_ELPD_LOO)))
            continue;
        const tk_shifts *shifts = partners ? model->loo_shifts : NULL;
        if (shifts)
            model->loo_shifts = TK_NEW(&model->arena, tk_shifts, result->n);
        for (size_t i = 0; partners && i < result->n; i++) {
            moved[partners[i]] = own[i];
            if (shifts && model->loo_shifts)
                model->loo_shifts[partners[i]] = shifts[i];
        }
        a.models[a.count] = model;
        a.own[a.count] = own;
        a.mcse[a.count] = model->entries[TK_ELPD_LOO].estimate.mcse;
        a.elpd[a.count++] = model->pointwise[TK_POINTWISE_ELPD_LOO] = moved;
    }
    return a;
}

static tokui_status rank(tokui_loo *loo, tokui_result *result, tokui_error *err)
{
    const aligned a = align(loo, result);
    const tk_random random = tk_random_seed(result->seed);
    if (loo->arena.failed)
        return tk_no_memory(err);
    TK_TRY(tk_rank_models(result, loo->pool, err));
    if (a.count > 0)
        TK_TRY(tk_bootstrap_weights(a.elpd, a.mcse, a.count, result->n, &random, loo->pool,
                                    a.weights, err));
    for (size_t j = 0; j < a.count; j++) {
        tk_result_set(a.models[j], TK_PSEUDO_BMA_PLUS_WEIGHT, a.weights[j]);
        a.models[j]->pointwise[TK_POINTWISE_ELPD_LOO] = a.own[j];
    }
    return TOKUI_OK;
}

/* So that other programs can line the models up as they are here. */
static void keep_partners(const tk_loo_model *from, tk_model_result *model, size_t n)
{
    size_t same = 0;
    while (from->partners && same < n && from->partners[same] == same)
        same++;
    if (!from->partners || same == n)
        return;
    double *places = model->pointwise[TK_POINTWISE_PARTNER] = TK_NEW(&model->arena, double, n);
    for (size_t i = 0; places && i < n; i++)
        places[i] = (double)(from->partners[i] + 1);
}

/* The comparison uses the calibrated error of elpd_loo; the one reported is R's. */
static void report_conventional_errors(const tokui_loo *loo, tokui_result *result)
{
    for (size_t m = 0; m < result->model_count; m++) {
        tk_entry *entry = &result->models[m].entries[TK_ELPD_LOO];
        if (entry->reason)
            continue;
        entry->estimate.mcse = loo->models[m].conventional_mcse;
        if (isnan(entry->estimate.mcse))
            entry->mcse_reason = "some Pareto k is above the threshold, or cannot be fitted";
    }
}

/* A caller who passes plain arrays means their order. Files may come from programs whose orders
 * differ. */
static void warn_of_pairing(const tokui_loo *loo, tokui_result *result)
{
    bool by_position = false, by_index = false;
    for (size_t m = 1; m < loo->model_count; m++) {
        if (!result->models[m].pointwise[TK_POINTWISE_ELPD_LOO])
            continue;
        const bool has_files = loo->models[0].file_count > 0 || loo->models[m].file_count > 0;
        by_position |= loo->models[m].pairing == TK_PAIRED_BY_POSITION ||
                       (loo->models[m].pairing == TK_PAIRED_UNLABELLED && has_files);
        by_index |= loo->models[m].pairing == TK_PAIRED_BY_INDEX;
    }
    if (by_position || by_index)
        TK_WARN(result, "paired_by_position",
                "The models have no labels in common, so their observations are paired by %s. "
                "Check that the order is the same: se_diff and the weights depend on it.",
                by_position ? "position" : "position along each dimension");
}

/* One observation's log-likelihood is rarely this far from 0. */
static void warn_of_sums(tk_model_result *model)
{
    static const double LARGE = 10;
    if (!(fabs(tk_result_value(model, TK_LPPD)) > LARGE) &&
        !(tk_result_value(model, TK_MAX_PARETO_K) > tk_result_value(model, TK_K_THRESHOLD)))
        return;
    tk_warnings_withdraw(&model->warnings, "high_pareto_k");
    tk_warnings_withdraw(&model->warnings, "high_p_waic");
    TK_WARN(
        model, "summed_log_lik",
        "There is one value a draw%s%s, so the log-likelihood looks summed over the observations. "
        "Leave-one-out needs it for each observation: save it as a vector.",
        model->labels ? ", " : "", model->labels ? model->labels[0] : "");
}

static void warn_of_groups(const tokui_loo *loo, tokui_result *result)
{
    const char *message =
        tk_levels_warning(loo->levels, loo->n, loo->groups.source, &result->arena);
    if (message)
        TK_WARN(result, "odd_level", "%s", message);
    if (loo->levels->count == loo->n && loo->n > 1)
        TK_WARN(result, "groups_of_one",
                "Every label in %s is different, so this is plain leave-one-out. Give observations "
                "of one group the same label.",
                loo->groups.source);
}

tokui_status tk_loo_compare_models(tokui_loo *loo, tokui_result **result, tokui_error *err)
{
    tokui_result *self = NULL;
    TK_TRY(tk_result_new(TK_LOO, loo->model_count, &self, err));
    tk_loo_name_models(loo->models, loo->model_count);
    for (size_t m = 0; m < loo->model_count; m++) {
        self->models[m] = loo->models[m].result;
        loo->models[m].result = (tk_model_result){0};
    }
    self->seed = loo->options.seed;
    self->n = loo->levels ? loo->levels->count : loo->n;
    self->grouped_observations = loo->levels ? loo->n : 0;
    warn_of_pairing(loo, self);
    for (size_t m = 0; m < self->model_count; m++)
        keep_partners(&loo->models[m], &self->models[m], self->n);
    for (size_t m = 0; loo->n == 1 && m < self->model_count; m++)
        warn_of_sums(&self->models[m]);
    if (loo->levels)
        warn_of_groups(loo, self);
    tokui_status status = rank(loo, self, err);
    report_conventional_errors(loo, self);
    if (status == TOKUI_OK)
        status = tk_result_check(self, err);
    if (status == TOKUI_OK)
        *result = self;
    else
        tokui_result_free(self);
    return status;
}
