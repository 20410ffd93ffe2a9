/* With equal prior odds, and sums over the models that have the criterion:
 *   probability_m = exp(-F_m) / sum exp(-F),      pseudo-BMA_m = exp(elpd_m) / sum exp(elpd),
 *   elpd_diff_m   = sum_i (elpd_mi - elpd_best,i), whose standard error is that of the paired terms
 * (Vehtari, Gelman and Gabry 2017). The stacking weights maximise sum_i log sum_m w_m exp(elpd_mi)
 * (Yao, Vehtari, Simpson and Gelman 2018). O(models x n), apart from stacking. */
#include "result/ranking.h"

#include <math.h>
#include <string.h>

#include "criteria/total.h"
#include "criteria/weights.h"

/* The models that have a value of one quantity. */
typedef struct ranked_models {
    size_t count, best;
    tk_model_result **models;
    tk_estimate *scores, *weights; /* higher scores are better */
} ranked_models;

static ranked_models gather(tokui_result *result, tk_quantity quantity, double sign,
                            tk_arena *arena)
{
    ranked_models f = {.models = TK_NEW(arena, tk_model_result *, result->model_count),
                       .scores = TK_NEW(arena, tk_estimate, result->model_count),
                       .weights = TK_NEW(arena, tk_estimate, result->model_count)};
    for (size_t m = 0; m < result->model_count && !arena->failed; m++) {
        tk_model_result *model = &result->models[m];
        if (isnan(tk_result_value(model, quantity)))
            continue;
        f.models[f.count] = model;
        f.scores[f.count] = tk_scaled(model->entries[quantity].estimate, sign);
        if (f.scores[f.count].value > f.scores[f.best].value)
            f.best = f.count;
        f.count++;
    }
    tk_softmax(f.scores, f.count, f.weights);
    return f;
}

/* Where a model's `source` is null, so is `derived`, for the same reason. */
static void inherit_nulls(tokui_result *result, tk_quantity source, tk_quantity derived)
{
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_entry *entry = &result->models[m].entries[source];
        if (entry->applies && entry->reason)
            tk_result_set_null(&result->models[m], derived, entry->reason);
    }
}

static void rank_by_evidence(tokui_result *result, tk_arena *arena)
{
    const ranked_models f = gather(result, TK_FREE_ENERGY, -1, arena);
    inherit_nulls(result, TK_FREE_ENERGY, TK_PROBABILITY);
    /* The best of a search share the probability that it gave them among all the subsets. */
    const tk_estimate all = result->subsets ? result->subsets->listed : (tk_estimate){1, 0, NAN};
    for (size_t j = 0; j < f.count; j++) {
        tk_estimate share = tk_scaled(f.weights[j], all.value);
        share.mcse = hypot(share.mcse, f.weights[j].value * all.mcse);
        tk_result_set_or_null(f.models[j], TK_PROBABILITY, share,
                              result->subsets ? "it is too small for the search to measure" : NULL);
    }
    result->best_evidence = f.count > 0 ? f.models[f.best] : NULL;
}

/* Why the weights' errors cannot be had, or NULL. */
static const char *obstacle_to_errors(const ranked_models *f, const tk_shifts *const *shifts,
                                      size_t n)
{
    static const double MAX_WORK = 1e7; /* of one Newton step; the errors then take a second */
    const double models = (double)f->count;
    for (size_t j = 0; j < f->count; j++)
        if (f->scores[j].mcse != 0 && !shifts[j])
            return "it needs 16 draws or more, at most 100,000 observations, and leave-one-out on "
                   "all of them";
    return ((double)n + models) * models * models > MAX_WORK
               ? "it would take too long for so many models and observations"
               : NULL;
}

static tokui_status set_stacking_weights(const ranked_models *f, const double *const *elpd,
                                         const tk_shifts *const *shifts, size_t n, tk_pool *pool,
                                         tk_arena *arena, tokui_error *err)
{
    static const char STALLED[] = "its optimiser did not converge";
    double *weights = TK_NEW(arena, double, f->count), *mcse = TK_NEW(arena, double, f->count);
    if (arena->failed)
        return tk_no_memory(err);
    bool exact = true;
    for (size_t j = 0; j < f->count; j++)
        exact &= f->scores[j].mcse == 0 || f->count == 1;
    const char *obstacle = exact ? NULL : obstacle_to_errors(f, shifts, n);
    tokui_status status = tk_stacking_weights(elpd, f->count, n, pool, weights, err);
    const bool solved = status == TOKUI_OK;
    if (solved && !exact && !obstacle)
        status = tk_stacking_errors(elpd, shifts, f->count, n, pool, mcse, err);
    if (status != TOKUI_OK && status != TOKUI_ENUMERIC)
        return status;
    obstacle = status == TOKUI_OK ? obstacle : STALLED;
    for (size_t j = 0; j < f->count; j++) {
        tk_model_result *model = f->models[j];
        tk_result_set(model, TK_STACKING_WEIGHT,
                      (tk_estimate){weights[j], obstacle ? NAN : mcse[j], NAN});
        if (solved)
            model->entries[TK_STACKING_WEIGHT].mcse_reason = obstacle;
        else
            tk_result_set_null(model, TK_STACKING_WEIGHT, STALLED);
    }
    return TOKUI_OK;
}

/* Rows of one group are not independent, so the sampling error is that of the groups' sums. */
static tk_estimate total_of(const tokui_result *result, const double *x, const double *y, size_t n,
                            double mcse, double *sums)
{
    if (!sums)
        return tk_total(x, y, n, mcse);
    memset(sums, 0, result->group_count * sizeof *sums);
    for (size_t i = 0; i < n; i++)
        sums[result->groups[i]] += x[i] - (y ? y[i] : 0);
    return tk_total(sums, NULL, result->group_count, mcse);
}

static tk_quantity shared_elpd(const tokui_result *result)
{
    tk_quantity total = TK_ELPD_LOO;
    for (size_t m = 0; m < result->model_count && total == TK_ELPD_LOO; m++)
        total = tk_ranking_elpd(&result->models[m]);
    for (size_t m = 0; m < result->model_count; m++)
        if (tk_ranking_elpd(&result->models[m]) != total &&
            !isnan(tk_result_value(&result->models[m], TK_ELPD_LOO)))
            return TK_ELPD_LOO;
    return total;
}

static tokui_status rank_by_prediction(tokui_result *result, tk_pool *pool, tk_arena *arena,
                                       tokui_error *err)
{
    const tk_quantity total = shared_elpd(result);
    const tk_series series = total == TK_ELPD_FUTURE  ? TK_POINTWISE_ELPD_FUTURE
                             : total == TK_ELPD_KFOLD ? TK_POINTWISE_ELPD_KFOLD
                                                      : TK_POINTWISE_ELPD_LOO;
    const size_t first = total == TK_ELPD_FUTURE ? result->future : 0, n = result->n - first;
    const ranked_models f = gather(result, total, 1, arena);
    if (f.count == 1 && !f.models[0]->pointwise[series]) { /* which a saved fit does not hold */
        result->best_prediction = f.models[0];
        tk_result_set_exact(f.models[0], TK_ELPD_DIFF, 0);
        tk_result_set_exact(f.models[0], TK_STACKING_WEIGHT, 1);
        tk_result_set_exact(f.models[0], TK_PSEUDO_BMA_WEIGHT, 1);
        return TOKUI_OK;
    }
    const double **elpd = TK_NEW(arena, const double *, f.count);
    const tk_shifts **shifts = TK_NEW(arena, const tk_shifts *, f.count);
    double *sums = total == TK_ELPD_KFOLD && result->groups
                       ? TK_NEW(arena, double, result->group_count)
                       : NULL;
    if (arena->failed)
        return tk_no_memory(err);
    inherit_nulls(result, total, TK_ELPD_DIFF);
    inherit_nulls(result, total, TK_STACKING_WEIGHT);
    inherit_nulls(result, total, TK_PSEUDO_BMA_WEIGHT);
    result->best_prediction = f.count > 0 ? f.models[f.best] : NULL;
    for (size_t j = 0; j < f.count; j++) {
        elpd[j] = f.models[j]->pointwise[series] + first;
        shifts[j] = total == TK_ELPD_LOO ? f.models[j]->loo_shifts : NULL;
    }
    for (size_t j = 0; j < f.count; j++) {
        const double mcse = j == f.best ? 0 : hypot(f.scores[j].mcse, f.scores[f.best].mcse);
        tk_result_set(f.models[j], TK_ELPD_DIFF,
                      total_of(result, elpd[j], elpd[f.best], n, mcse, sums));
        if (sums)
            f.models[j]->entries[total].estimate.se =
                total_of(result, elpd[j], NULL, n, 0, sums).se;
        tk_result_set(f.models[j], TK_PSEUDO_BMA_WEIGHT, f.weights[j]);
    }
    return f.count > 0 ? set_stacking_weights(&f, elpd, shifts, n, pool, arena, err) : TOKUI_OK;
}

static void withdraw_ranking(tokui_result *result)
{
    static const tk_quantity RELATIVE[] = {TK_PROBABILITY, TK_ELPD_DIFF, TK_STACKING_WEIGHT,
                                           TK_PSEUDO_BMA_WEIGHT};
    result->best_prediction = result->best_evidence = NULL;
    for (size_t m = 0; m < result->model_count; m++)
        for (size_t q = 0; q < sizeof RELATIVE / sizeof *RELATIVE; q++)
            if (result->models[m].entries[RELATIVE[q]].applies)
                tk_result_set_null(&result->models[m], RELATIVE[q], result->why_unranked);
}

tokui_status tk_rank_models(tokui_result *result, tk_pool *pool, tokui_error *err)
{
    tk_arena arena = {0};
    rank_by_evidence(result, &arena);
    const tokui_status status = rank_by_prediction(result, pool, &arena, err);
    if (result->why_unranked)
        withdraw_ranking(result);
    tk_arena_free(&arena);
    return status;
}
