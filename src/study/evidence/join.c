/* tokui_evidence_compare: the free energies of separate results, side by side. They come as JSON,
 * which is what a stored result of any kind still has. */
#include "result/ranking.h"

#include <jansson.h>
#include <string.h>

#include "tokui/evidence.h"

static const char *text_at(const json_t *object, const char *key, tk_arena *arena)
{
    return tk_arena_strdup(arena, json_string_value(json_object_get(object, key)));
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static size_t count_at(const json_t *object, const char *key)
{
    const json_int_t count = json_integer_value(json_object_get(object, key));
    return count > 0 ? (size_t)count : 0;
}

static void copy_model(const json_t *from, tk_model_result *model)
{
    const char *reason = text_at(json_object_get(from, "reasons"), "free_energy", &model->arena);
    const json_t *warnings = json_object_get(from, "warnings");
    model->name = text_at(from, "name", &model->arena);
    model->method = text_at(from, "method", &model->arena);
    model->prior = text_at(from, "prior", &model->arena);
    model->is_exact = number_at(from, "mcse_free_energy") == 0;
    model->dim = count_at(from, "dim");
    model->chains = count_at(from, "chains");
    model->draws = count_at(from, "draws");
    model->sampling.gradients = count_at(from, "evaluations") + count_at(from, "gradients");
    model->annealing_rungs = count_at(from, "annealing_rungs");
    tk_result_set_or_null(
        model, TK_FREE_ENERGY,
        (tk_estimate){number_at(from, "free_energy"), number_at(from, "mcse_free_energy"), NAN},
        reason ? reason : "its result has none");
    for (size_t w = 0; w < json_array_size(warnings); w++) {
        const char *code = text_at(json_array_get(warnings, w), "code", &model->arena);
        const char *message = text_at(json_array_get(warnings, w), "message", &model->arena);
        if (code && message)
            TK_WARN(model, code, "%s", message);
    }
}

/* A model whose name is missing or shared goes by its place. */
static void name_apart(tokui_result *result, bool *is_shared)
{
    tk_model_result *models = result->models;
    for (size_t m = 0; m < result->model_count; m++)
        for (size_t other = 0; other < result->model_count; other++)
            is_shared[m] |= !models[m].name || (other != m && models[other].name &&
                                                strcmp(models[m].name, models[other].name) == 0);
    for (size_t m = 0; m < result->model_count; m++)
        if (is_shared[m])
            models[m].name = tk_arena_printf(&models[m].arena, "%s %zu",
                                             models[m].name ? models[m].name : "model", m + 1);
}

static tokui_status join(json_t *const *roots, const char *const *names, size_t count,
                         tokui_result *result, tokui_error *err)
{
    tk_model_result *model = result->models;
    bool *is_shared = TK_NEW(&result->arena, bool, result->model_count);
    if (!is_shared)
        return tk_no_memory(err);
    result->seed = count_at(roots[0], "seed");
    for (size_t r = 0; r < count; r++) {
        const json_t *models = json_object_get(roots[r], "models");
        const size_t n = count_at(roots[r], "n");
        if (n > 0 && result->n > 0 && n != result->n)
            return tk_fail(err, TOKUI_EDATA,
                           "result %zu is of %zu observations, and an earlier one of %zu; a Bayes "
                           "factor needs the same data",
                           r + 1, n, result->n);
        result->n = n > 0 ? n : result->n;
        for (size_t m = 0; m < json_array_size(models); m++, model++) {
            copy_model(json_array_get(models, m), model);
            if (names && names[r] && json_array_size(models) == 1)
                model->name = tk_arena_strdup(&model->arena, names[r]);
        }
    }
    name_apart(result, is_shared);
    TK_TRY(tk_rank_models(result, NULL, err));
    return tk_result_check(result, err);
}

static void release(void *root)
{
    json_decref(root);
}

static tokui_status parse(const char *const *texts, size_t count, tk_arena *arena, json_t **roots,
                          size_t *model_count, tokui_error *err)
{
    for (size_t r = 0; r < count; r++) {
        roots[r] = texts[r] ? json_loads(texts[r], 0, NULL) : NULL;
        if (!tk_arena_adopt(arena, roots[r], release))
            return tk_no_memory(err);
        const size_t own = json_array_size(json_object_get(roots[r], "models"));
        if (own == 0)
            return tk_fail(err, TOKUI_EDATA, "result %zu is not the JSON of a result with models",
                           r + 1);
        *model_count += own;
    }
    return TOKUI_OK;
}

tokui_status tokui_evidence_compare(const char *const *results, const char *const *names,
                                    size_t count, tokui_result **result, tokui_error *err)
{
    if (!results || count == 0 || !result)
        return tk_fail(err, TOKUI_EINVAL, "a comparison needs results and a place to go");
    tk_arena arena = {0};
    tokui_result *self = NULL;
    size_t model_count = 0;
    json_t **roots = TK_NEW(&arena, json_t *, count);
    tokui_status status =
        roots ? parse(results, count, &arena, roots, &model_count, err) : tk_no_memory(err);
    if (status == TOKUI_OK)
        status = tk_result_new(TK_EVIDENCE, model_count, &self, err);
    if (status == TOKUI_OK)
        status = join(roots, names, count, self, err);
    tk_arena_free(&arena);
    if (status == TOKUI_OK)
        *result = self;
    else
        tokui_result_free(self);
    return status;
}
