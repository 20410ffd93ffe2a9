/* tokui_result_fit and tokui_result_predict. */
#include "tokui/use.h"

#include "result/ranking.h"
#include "study/fit/describe.h"
#include "study/fit/forecast.h"
#include "study/store/transfer.h"

/* What a call owns until it ends. */
typedef struct call {
    tk_settings settings;
    tk_pool *pool;
    tokui_result *made;
    tokui_posterior *posterior;
} call;

static tokui_status start(call *self, const tokui_result *from, tk_command command, size_t count,
                          const tokui_options *options, tokui_error *err)
{
    TK_TRY(tk_check_kept(from, err));
    TK_TRY(tk_settings_start(options, &self->settings, &self->pool, err));
    TK_TRY(tk_result_new(command, count, &self->made, err));
    tokui_result *made = self->made;
    made->data = tk_arena_strdup(&made->arena, from->data);
    made->seed = from->seed;
    made->n = from->n;
    made->dropped_rows = from->dropped_rows;
    made->missing_cells = from->missing_cells;
    made->future = from->future;
    made->level = self->settings.options.level;
    return TOKUI_OK;
}

static tokui_status finish(call *self, tokui_status status, tokui_result **made,
                           tokui_posterior **posterior, tokui_error *err)
{
    if (status == TOKUI_OK)
        status = made ? tk_result_check(self->made, err)
                      : tk_fail(err, TOKUI_EINVAL, "the result needs a place to go");
    if (status == TOKUI_OK)
        *made = self->made;
    else
        tokui_result_free(self->made);
    if (status == TOKUI_OK && posterior)
        *posterior = self->posterior;
    else
        tokui_posterior_free(self->posterior);
    tk_pool_free(self->pool);
    return status;
}

static void copy_names(const tk_model_result *from, tk_model_result *to)
{
    to->name = tk_arena_strdup(&to->arena, from->name);
    to->spec = tk_arena_strdup(&to->arena, from->spec);
    to->prior = tk_arena_strdup(&to->arena, from->prior);
    to->dim = from->dim;
}

static tokui_status hand_back(call *self, const tokui_result *result, size_t model,
                              tokui_error *err)
{
    if (model >= result->model_count)
        return tk_fail(err, TOKUI_EINVAL, "there is no model %zu among %zu", model,
                       result->model_count);
    const tk_model_result *from = &result->models[model];
    tk_model_result *to = self->made->models;
    copy_names(from, to);
    TK_TRY(tk_copy_findings(from, result->n, to, err));
    if (!tk_store_share(from->fitted->store, &self->made->arena))
        return tk_no_memory(err);
    to->fitted = from->fitted;
    TK_TRY(tk_rank_models(self->made, self->pool, err));
    return tk_blame_candidate(
        from->name,
        tk_describe_fit(to->fitted, &self->settings, self->pool, self->made, &self->posterior, err),
        err);
}

tokui_status tokui_result_fit(const tokui_result *result, size_t model,
                              const tokui_options *options, tokui_result **fit,
                              tokui_posterior **posterior, tokui_error *err)
{
    call self = {0};
    const tokui_status status = start(&self, result, TK_FIT, 1, options, err);
    return finish(&self, status == TOKUI_OK ? hand_back(&self, result, model, err) : status, fit,
                  posterior, err);
}

/* The models' warnings go with their predictions. */
static tokui_status predict(call *self, const tokui_result *result, const tokui_table *table,
                            tokui_error *err)
{
    static const tk_quantity WEIGHTS[] = {TK_STACKING_WEIGHT, TK_PROBABILITY};
    tokui_result *made = self->made;
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_model_result *from = &result->models[m];
        tk_model_result *to = &made->models[m];
        copy_names(from, to);
        to->method = tk_arena_strdup(&to->arena, from->method);
        tk_warnings_copy(&to->arena, &to->warnings, &from->warnings);
        tk_warnings_withdraw(&to->warnings, "new_levels"); /* of an earlier table */
        for (size_t w = 0; result->model_count > 1 && w < sizeof WEIGHTS / sizeof *WEIGHTS; w++)
            tk_result_take(to, WEIGHTS[w], &from->entries[WEIGHTS[w]]);
        if (table)
            TK_TRY(tk_blame_candidate(from->name,
                                      tk_check_forecast(from->fitted->model, table, to, err), err));
    }
    if (result->model_count > 1)
        TK_TRY(tk_result_add_average(made, &self->settings, err));
    return tk_forecast(result, result->models->fitted, table, &self->settings, self->pool,
                       made->averaged ? made->averaged : made->models, err);
}

tokui_status tokui_result_predict(const tokui_result *result, const tokui_table *table,
                                  const tokui_options *options, tokui_result **predictions,
                                  tokui_error *err)
{
    call self = {0};
    const tokui_status status =
        start(&self, result, TK_PREDICT, result ? result->model_count : 0, options, err);
    return finish(&self, status == TOKUI_OK ? predict(&self, result, table, err) : status,
                  predictions, NULL, err);
}
