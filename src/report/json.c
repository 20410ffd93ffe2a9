/* A result as JSON. docs/criteria.md lists the keys. */
#include <math.h>
#include <stdio.h>

#include "report/criticism.h"
#include "report/json_warnings.h"
#include "report/local.h"
#include "report/loo.h"
#include "report/marginals.h"
#include "report/structure.h"
#include "report/subsets.h"
#include "report/verdict.h"
#include "result/doubtful.h"

/* These always have the key se_X, which is null where one observation gives no spread. */
static bool is_total(tk_quantity quantity)
{
    return quantity >= TK_ELPD_LOO && quantity <= TK_ELPD_DIFF;
}

static void add_quantities(tk_json *json, json_t *object, const tk_model_result *model)
{
    for (tk_quantity q = 0; q < TK_QUANTITY_COUNT; q++) {
        const tk_entry *entry = &model->entries[q];
        const char *key = tk_quantity_keys[q];
        char se_key[64];
        if (!entry->applies)
            continue;
        if (q == TK_MAX_PARETO_K || q == TK_K_THRESHOLD ||
            q >= TK_RHAT) /* diagnostics, which have no error */
            tk_json_number(json, object, key, entry->estimate.value);
        else
            tk_json_estimate(json, object, key, entry->estimate);
        snprintf(se_key, sizeof se_key, "se_%s", key);
        if (is_total(q))
            tk_json_number(json, object, se_key, entry->estimate.se);
        if (q == TK_ELPD_DIFF)
            tk_json_number(json, object, "se_diff", entry->estimate.se);
    }
}

static void add_reasons(tk_json *json, json_t *object, const tk_model_result *model)
{
    json_t *reasons = tk_json_add(json, object, "reasons", json_object());
    for (tk_quantity q = 0; q < TK_QUANTITY_COUNT; q++) {
        char mcse_key[64];
        snprintf(mcse_key, sizeof mcse_key, "mcse_%s", tk_quantity_keys[q]);
        if (model->entries[q].reason)
            tk_json_text(json, reasons, tk_quantity_keys[q], model->entries[q].reason);
        if (model->entries[q].mcse_reason)
            tk_json_text(json, reasons, mcse_key, model->entries[q].mcse_reason);
    }
}

static void add_sampling(tk_json *json, json_t *object, const tk_sampling_summary *sampling)
{
    tk_json_count(json, object, "gradients", sampling->gradients);
    tk_json_count(json, object, "warmup", sampling->warmup);
    tk_json_count(json, object, "divergences", sampling->divergences);
    if (sampling->rung_count == 0)
        return;
    tk_json_count(json, object, "round_trips", sampling->round_trips);
    json_t *ladder = tk_json_add(json, object, "ladder", json_array());
    for (size_t k = 0; k < sampling->rung_count; k++) {
        json_t *rung = tk_json_add(json, ladder, NULL, json_object());
        tk_json_number(json, rung, "beta", sampling->rungs[k].beta);
        tk_json_estimate(json, rung, "mean_loss", sampling->rungs[k].mean_loss);
        tk_json_estimate(json, rung, "lambda_hat", sampling->rungs[k].lambda_hat);
        tk_json_number(json, rung, "swap_rate", sampling->rungs[k].swap_rate);
    }
}

static void add_marginal(tk_json *json, json_t *object, const tk_marginal *marginal)
{
    tk_json_text(json, object, "name", marginal->name);
    tk_json_estimate(json, object, "mean", marginal->mean);
    tk_json_estimate(json, object, "sd", marginal->sd);
    tk_json_estimate(json, object, "q05", marginal->q05);
    tk_json_estimate(json, object, "q50", marginal->q50);
    tk_json_estimate(json, object, "q95", marginal->q95);
    tk_json_estimate(json, object, "lower", marginal->lower);
    tk_json_estimate(json, object, "upper", marginal->upper);
}

static void add_predictions(tk_json *json, json_t *object, const tk_model_result *model)
{
    json_t *list =
        model->prediction_count > 0 ? tk_json_add(json, object, "predictions", json_array()) : NULL;
    for (size_t p = 0; p < model->prediction_count; p++) {
        json_t *item = tk_json_add(json, list, NULL, json_object());
        tk_json_count(json, item, "row", model->predictions[p].row + 1);
        add_marginal(json, item, &model->predictions[p].response);
        tk_json_estimate(json, item, "log_density", model->predictions[p].log_density);
    }
    if (!model->why_no_mean && !model->why_no_sd)
        return;
    json_t *reasons = tk_json_add(json, object, "prediction_reasons", json_object());
    if (model->why_no_mean)
        tk_json_text(json, reasons, "mean", model->why_no_mean);
    if (model->why_no_sd)
        tk_json_text(json, reasons, "sd", model->why_no_sd);
}

static void add_work(tk_json *json, json_t *object, const tk_model_result *model)
{
    const struct {
        const char *key;
        size_t count;
    } counts[] = {{"integrated_effects", model->integrated_effects},
                  {"moment_matched", model->matched_rows},
                  {"refitted", model->refitted_rows},
                  {"future_refits", model->future_refits},
                  {"subsample", model->subsample}};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
        if (counts[k].count > 0)
            tk_json_count(json, object, counts[k].key, counts[k].count);
}

static void add_posterior(tk_json *json, json_t *object, const tk_model_result *model)
{
    json_t *list = tk_json_add(json, object, "parameters", json_array());
    for (size_t p = 0; p < model->parameter_count; p++) {
        const tk_marginal *parameter = &model->parameters[p];
        json_t *item = tk_json_add(json, list, NULL, json_object());
        add_marginal(json, item, parameter);
        tk_json_number(json, item, "rhat", parameter->convergence.rhat);
        tk_json_number(json, item, "ess_bulk", parameter->convergence.ess_bulk);
        tk_json_number(json, item, "ess_tail", parameter->convergence.ess_tail);
        tk_json_text(json, item, "role", tk_role_keys[parameter->role]);
    }
    tk_json_classes(json, object, model);
}

static void add_pointwise(tk_json *json, json_t *object, const tk_model_result *model, size_t n)
{
    for (size_t s = 0; s < TK_SERIES_COUNT; s++)
        if (model->pointwise[s])
            tk_json_numbers(json, object, tk_series_keys[s], model->pointwise[s], n);
    json_t *labels = model->labels ? tk_json_add(json, object, "label", json_array()) : NULL;
    for (size_t i = 0; labels && i < n; i++)
        tk_json_text(json, labels, NULL, model->labels[i]);
}

static void add_model(tk_json *json, json_t *object, const tokui_result *result,
                      const tk_model_result *model, unsigned flags)
{
    tk_json_text(json, object, "name", model->name);
    if (model->spec)
        tk_json_text(json, object, "spec", model->spec);
    tk_json_text(json, object, "method", model->method);
    if (result->command != TK_LOO) {
        tk_json_text(json, object, "prior", model->prior);
        tk_json_count(json, object, "dim", model->dim);
    }
    if (model->error)
        tk_json_text(json, object, "error", model->error);
    add_work(json, object, model);
    if (model->chains > 0) {
        tk_json_count(json, object, "chains", model->chains);
        tk_json_count(json, object, "draws", model->draws);
        tk_json_count(json, object, "total_draws", model->chains * model->draws);
    }
    add_quantities(json, object, model);
    add_reasons(json, object, model);
    tk_json_reliability(json, object, model, result->n);
    tk_json_warnings(json, object, &model->warnings);
    json_t *doubtful = tk_json_add(json, object, "doubtful", json_array());
    for (tk_quantity q = 0; q < TK_QUANTITY_COUNT; q++)
        if (tk_is_doubtful(model, q))
            tk_json_text(json, doubtful, NULL, tk_quantity_keys[q]);
    if (result->command == TK_EVIDENCE) {
        tk_json_count(json, object, "evaluations", model->sampling.gradients);
        tk_json_count(json, object, "annealing_rungs", model->annealing_rungs);
    } else if (model->chains > 0 && result->command != TK_LOO)
        add_sampling(json, object, &model->sampling);
    if (result->command == TK_FIT)
        add_posterior(json, object, model);
    if (model->local)
        tk_json_local(json, tk_json_add(json, object, "local", json_object()), model->local);
    add_predictions(json, object, model);
    tk_json_criticism(json, object, model);
    if (flags & TOKUI_JSON_POINTWISE)
        add_pointwise(json, tk_json_add(json, object, "pointwise", json_object()), model,
                      result->n);
}

static void add_best(tk_json *json, const tokui_result *result)
{
    json_t *best = tk_json_add(json, json->root, "best", json_object());
    json_t *tied = tk_json_add(json, json->root, "tied", json_object());
    const tk_model_result *const winners[] = {result->best_prediction, result->best_evidence};
    for (tk_ranking_kind by = TK_BY_PREDICTION; by <= TK_BY_EVIDENCE; by++) {
        const char *key = by == TK_BY_PREDICTION ? "prediction" : "evidence";
        tk_json_text(json, best, key, winners[by] ? winners[by]->name : NULL);
        json_t *names = tk_json_add(json, tied, key, json_array());
        for (size_t m = 0; m < result->model_count; m++)
            if (tk_is_tied(result, &result->models[m], by))
                tk_json_text(json, names, NULL, result->models[m].name);
    }
}

static void add_optima(tk_json *json, const tokui_result *result)
{
    json_t *list =
        result->optimum_count > 0 ? tk_json_add(json, json->root, "optima", json_array()) : NULL;
    for (size_t o = 0; o < result->optimum_count; o++) {
        json_t *item = tk_json_add(json, list, NULL, json_object());
        tk_json_text(json, item, "model", result->optima[o].model);
        tk_json_text(json, item, "option", result->optima[o].option);
        tk_json_text(json, item, "criterion", result->optima[o].criterion);
        tk_json_estimate(json, item, "value", result->optima[o].value);
    }
}

tokui_status tokui_result_json(const tokui_result *result, unsigned flags, char **text,
                               tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    if (flags & ~(unsigned)TOKUI_JSON_POINTWISE)
        return tk_fail(err, TOKUI_EINVAL, "a flag is set that tokui %s does not have",
                       tokui_version());
    tk_json json = tk_json_start();
    tk_json_text(&json, json.root, "command",
                 (const char *[]){"compare", "fit", "loo", "predict", "evidence"}[result->command]);
    if (result->data)
        tk_json_text(&json, json.root, "data", result->data);
    if (result->n > 0 || result->command != TK_EVIDENCE)
        tk_json_count(&json, json.root, "n", result->n);
    else
        tk_json_number(&json, json.root, "n", NAN);
    if (result->grouped_observations)
        tk_json_count(&json, json.root, "grouped_observations", result->grouped_observations);
    if (result->command != TK_LOO && result->command != TK_EVIDENCE)
        tk_json_count(&json, json.root, "dropped_rows", result->dropped_rows);
    if (result->missing_cells > 0)
        tk_json_count(&json, json.root, "missing_cells", result->missing_cells);
    tk_json_count(&json, json.root, "seed", result->seed);
    if (result->level > 0)
        tk_json_number(&json, json.root, "level", result->level);
    if (result->future > 0)
        tk_json_count(&json, json.root, "future", result->future);
    add_best(&json, result);
    add_optima(&json, result);
    tk_json_subsets(&json, result);
    tk_json_warnings(&json, json.root, &result->warnings);
    json_t *models = tk_json_add(&json, json.root, "models", json_array());
    for (size_t m = 0; m < result->model_count; m++)
        add_model(&json, tk_json_add(&json, models, NULL, json_object()), result,
                  &result->models[m], flags);
    if (result->averaged)
        tk_json_text(&json, json.root, "average", result->averaged->name);
    if (result->command != TK_FIT) /* in one place, however many models there are */
        add_predictions(&json, json.root, tk_predictor_of(result));
    return tk_json_finish(&json, text, err);
}
