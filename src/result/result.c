#include "result/result.h"

#include <math.h>
#include <string.h>

#include "base/suggest.h"
#include "base/text.h"

#define AS_KEY(name, key) key,
const char *const tk_quantity_keys[TK_QUANTITY_COUNT] = {TK_QUANTITIES(AS_KEY)};
const char *const tk_series_keys[TK_SERIES_COUNT] = {TK_POINTWISE_SERIES(AS_KEY)};
const char *const tk_role_keys[TK_ROLES] = {"parameter", "coefficient", "group_effect"};

tokui_status tk_result_new(tk_command command, size_t model_count, tokui_result **result,
                           tokui_error *err)
{
    tokui_result *self = tk_arena_owner(sizeof *self);
    if (!self || !(self->models = TK_NEW(&self->arena, tk_model_result, model_count))) {
        tokui_result_free(self);
        return tk_no_memory(err);
    }
    self->command = command;
    self->model_count = model_count;
    *result = self;
    return TOKUI_OK;
}

void tokui_result_free(tokui_result *result)
{
    if (!result)
        return;
    for (size_t m = 0; m < result->model_count; m++)
        tk_arena_free(&result->models[m].arena);
    if (result->averaged)
        tk_arena_free(&result->averaged->arena);
    if (result->subsets)
        tk_arena_free(&result->subsets->arena);
    tk_arena_free(&result->arena);
}

tokui_status tk_result_check(const tokui_result *result, tokui_error *err)
{
    bool failed = result->arena.failed || (result->averaged && result->averaged->arena.failed);
    for (size_t m = 0; m < result->model_count; m++)
        failed |= result->models[m].arena.failed;
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

void tk_result_set_or_null(tk_model_result *model, tk_quantity quantity, tk_estimate estimate,
                           const char *reason)
{
    if (isfinite(estimate.value))
        model->entries[quantity] = (tk_entry){.applies = true, .estimate = estimate};
    else
        tk_result_set_null(model, quantity,
                           reason ? reason : "it is not finite for this model and data");
}

void tk_result_set(tk_model_result *model, tk_quantity quantity, tk_estimate estimate)
{
    tk_result_set_or_null(model, quantity, estimate, NULL);
}

void tk_result_set_exact(tk_model_result *model, tk_quantity quantity, double value)
{
    tk_result_set(model, quantity, (tk_estimate){value, 0, NAN});
}

void tk_result_set_null(tk_model_result *model, tk_quantity quantity, const char *reason)
{
    model->entries[quantity] = (tk_entry){.applies = true,
                                          .estimate = {NAN, NAN, NAN},
                                          .reason = tk_arena_strdup(&model->arena, reason)};
}

void tk_result_take(tk_model_result *model, tk_quantity quantity, const tk_entry *entry)
{
    if (entry->applies)
        tk_result_set_or_null(model, quantity, entry->estimate, entry->reason);
}

void tk_result_clear(tk_model_result *model)
{
    *model = (tk_model_result){.arena = model->arena,
                               .name = model->name,
                               .spec = model->spec,
                               .prior = model->prior,
                               .dim = model->dim,
                               .fitted = model->fitted,
                               .warnings = model->warnings};
}

tk_quantity tk_ranking_elpd(const tk_model_result *model)
{
    return !isnan(tk_result_value(model, TK_ELPD_FUTURE))  ? TK_ELPD_FUTURE
           : !isnan(tk_result_value(model, TK_ELPD_KFOLD)) ? TK_ELPD_KFOLD
                                                           : TK_ELPD_LOO;
}

double tk_result_value(const tk_model_result *model, tk_quantity quantity)
{
    return model->entries[quantity].applies ? model->entries[quantity].estimate.value : NAN;
}

size_t tokui_result_observations(const tokui_result *result)
{
    return result->n;
}

size_t tokui_result_models(const tokui_result *result)
{
    return result->model_count;
}

const char *tokui_result_name(const tokui_result *result, size_t model)
{
    return model < result->model_count ? result->models[model].name : NULL;
}

tokui_status tokui_result_number(const tokui_result *result, size_t model, const char *key,
                                 double *value, tokui_error *err)
{
    if (model >= result->model_count)
        return tk_fail(err, TOKUI_EINVAL, "there is no model %zu among %zu", model,
                       result->model_count);
    if (strcmp(key, "se_diff") == 0)
        key = "se_elpd_diff";
    const bool mcse = strncmp(key, "mcse_", 5) == 0, se = strncmp(key, "se_", 3) == 0;
    tk_suggest suggest = {.typed = key + (mcse ? 5 : se ? 3 : 0)};
    for (size_t q = 0; q < TK_QUANTITY_COUNT; q++) {
        tk_suggest_offer(&suggest, tk_quantity_keys[q]);
        if (strcmp(suggest.typed, tk_quantity_keys[q]) != 0)
            continue;
        const tk_entry *entry = &result->models[model].entries[q];
        *value = !entry->applies ? NAN
                 : mcse          ? entry->estimate.mcse
                 : se            ? entry->estimate.se
                                 : entry->estimate.value;
        return TOKUI_OK;
    }
    return tk_fail(err, TOKUI_EINVAL, "there is no estimate '%s'%s", key,
                   tk_suggest_hint(&suggest));
}

const double *tokui_result_pointwise(const tokui_result *result, size_t model, const char *key)
{
    for (size_t s = 0; s < TK_SERIES_COUNT && model < result->model_count; s++)
        if (strcmp(key, tk_series_keys[s]) == 0)
            return result->models[model].pointwise[s];
    return NULL;
}

const char *tokui_result_label(const tokui_result *result, size_t model, size_t observation)
{
    const char **labels = model < result->model_count ? result->models[model].labels : NULL;
    return labels && observation < result->n ? labels[observation] : NULL;
}

const char *tokui_result_warning(const tokui_result *result, size_t index, const char **code,
                                 const char **model)
{
    for (size_t m = 0; m <= result->model_count; m++) {
        const tk_warnings *warnings = m == 0 ? &result->warnings : &result->models[m - 1].warnings;
        if (index >= warnings->count) {
            index -= warnings->count;
            continue;
        }
        if (code)
            *code = warnings->items[index].code;
        if (model)
            *model = m == 0 ? NULL : result->models[m - 1].name;
        return warnings->items[index].message;
    }
    return NULL;
}
