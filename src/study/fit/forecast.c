#include "study/fit/forecast.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "predictive/densities.h"
#include "study/fit/marginal.h"

enum { CHUNK_ROWS = 64, MAX_PREDICTIONS = 1000000 };

typedef struct forecast {
    const tk_draws *draws;
    const tk_random *random;
    tk_pool *pool;
    const tokui_table *table;
    size_t chunk_rows;
    tk_prediction *predictions; /* by row, then response */
} forecast;

/* A series goes on from its end. */
static tokui_status move_to(const tk_model *model, const tk_frame *frame, bool with_responses,
                            tk_model **rebound, tokui_error *err)
{
    return (model->type->extend ? model->type->extend
                                : model->type->rebind)(model, frame, with_responses, rebound, err);
}

tokui_status tk_check_forecast(const tk_model *model, const tokui_table *table,
                               tk_model_result *result, tokui_error *err)
{
    if (!model->type->rebind || !model->type->draw_responses)
        return tk_fail(err, TOKUI_EINVAL, "this model cannot draw new responses");
    if (table->rows * model->response_count > (model->is_series ? 10000 : MAX_PREDICTIONS))
        return tk_fail(err, TOKUI_EDATA, "%s asks for more than %d predictions, the limit",
                       table->name, model->is_series ? 10000 : MAX_PREDICTIONS);
    const tk_frame frame = tk_frame_whole(table);
    tk_model *rebound = NULL;
    const tokui_status status = move_to(model, &frame, false, &rebound, err);
    if (rebound)
        tk_warnings_copy(&result->arena, &result->warnings, &rebound->warnings);
    tk_model_free(rebound);
    return status;
}

/* The mean of the conditional means has the smaller error, and exists only where the mean does. */
static tokui_status summarise(const tk_draws *draws, const double *responses, const double *means,
                              tk_marginal *marginal, tokui_error *err)
{
    const size_t chains = draws->chains, count = chains * draws->length;
    TK_TRY(tk_marginal_of(responses, chains, draws->length, marginal, err));
    marginal->mean = (tk_estimate){0, NAN, NAN};
    for (size_t s = 0; s < count; s++)
        marginal->mean.value += means[s] / (double)count;
    if (isfinite(marginal->mean.value))
        return tk_mcse_of_mean(means, chains, draws->length, &marginal->mean.mcse, err);
    marginal->mean = marginal->sd = (tk_estimate){NAN, NAN, NAN};
    return TOKUI_OK;
}

static tokui_status draw_chunk(const forecast *self, size_t chunk, tk_arena *arena,
                               tk_model **rebound, tokui_error *err)
{
    const tk_draws *draws = self->draws;
    const tk_model *model = draws->model;
    const size_t first = chunk * self->chunk_rows, count = tk_draws_count(draws);
    const size_t n = tk_min_size(self->chunk_rows, self->table->rows - first);
    const size_t width = n * model->response_count;
    size_t *rows = TK_NEW(arena, size_t, n);
    double *drawn = TK_NEW(arena, double, 2 * width),
           *series = TK_NEW(arena, double, 2 * width * count);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++)
        rows[i] = first + i;
    TK_TRY(move_to(model, &(tk_frame){self->table, rows, n}, false, rebound, err));
    void *work = (*rebound)->type->work_new(*rebound, arena);
    if (arena->failed)
        return tk_no_memory(err);
    tk_random random = tk_random_for(self->random, TK_STREAM_FORECAST, chunk);
    for (size_t s = 0; s < count; s++) {
        (*rebound)->type->draw_responses(*rebound, work, tk_draws_at(draws, s), &random, drawn,
                                         drawn + width);
        for (size_t j = 0; j < 2 * width; j++)
            series[j * count + s] = drawn[j];
    }
    for (size_t j = 0; j < width; j++)
        TK_TRY(summarise(
            draws, series + j * count, series + (width + j) * count,
            &self->predictions[(first + j % n) * model->response_count + j / n].response, err));
    return TOKUI_OK;
}

static tokui_status run_chunk(void *context, size_t chunk, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_arena arena = {0};
    tk_model *rebound = NULL;
    const tokui_status status = draw_chunk(context, chunk, &arena, &rebound, err);
    tk_model_free(rebound);
    tk_arena_free(&arena);
    return status;
}

/* Marks the rows that have all their responses, and counts them. */
static size_t mark_observed(const tk_model *model, const tokui_table *table, bool *is_observed)
{
    size_t count = table->rows, column = 0;
    memset(is_observed, true, table->rows * sizeof *is_observed);
    for (size_t r = 0; r < model->response_count; r++) {
        if (tk_table_find(table, model->response_names[r], &column, NULL) != TOKUI_OK)
            return 0;
        for (size_t row = 0; row < table->rows; row++)
            if (is_observed[row] && tk_table_is_missing(table, row, column)) {
                is_observed[row] = false;
                count--;
            }
    }
    return count;
}

/* In a series the other rows stay, as they are steps of its time. */
static tokui_status add_densities(const forecast *self, tk_arena *arena, tk_model **rebound,
                                  tokui_error *err)
{
    const tk_model *model = self->draws->model;
    const size_t count = self->table->rows;
    size_t *rows = TK_NEW(arena, size_t, count);
    bool *is_observed = TK_NEW(arena, bool, count);
    tk_log_predictive densities = {TK_NEW(arena, double, count), TK_NEW(arena, double, count), 0};
    if (arena->failed)
        return tk_no_memory(err);
    if (mark_observed(model, self->table, is_observed) == 0)
        return TOKUI_OK;
    tk_frame frame = {self->table, rows, 0};
    for (size_t row = 0; row < count; row++)
        if (is_observed[row] || model->is_series)
            rows[frame.n++] = row;
    TK_TRY(move_to(model, &frame, true, rebound, err));
    TK_TRY(tk_predict_densities(model, self->draws, *rebound, self->pool, &densities, err));
    for (size_t i = 0; i < frame.n; i++)
        for (size_t r = 0; r < model->response_count && is_observed[rows[i]]; r++)
            self->predictions[rows[i] * model->response_count + r].log_density =
                (tk_estimate){densities.value[i], densities.mcse[i], NAN};
    return TOKUI_OK;
}

tokui_status tk_forecast(const tk_draws *draws, const tk_random *random, tk_pool *pool,
                         const tokui_table *table, tk_model_result *result, tokui_error *err)
{
    const tk_model *model = draws->model;
    const size_t responses = model->response_count, count = table->rows * responses;
    forecast self = {draws,
                     random,
                     pool,
                     table,
                     model->is_series ? table->rows + 1 : CHUNK_ROWS,
                     TK_NEW(&result->arena, tk_prediction, count)};
    for (size_t p = 0; self.predictions && p < count; p++)
        self.predictions[p] = (tk_prediction){
            .row = p / responses,
            .response.name = p < responses
                                 ? tk_arena_strdup(&result->arena, model->response_names[p])
                                 : self.predictions[p % responses].response.name,
            .log_density = {NAN, NAN, NAN}};
    if (result->arena.failed)
        return tk_no_memory(err);
    result->predictions = self.predictions;
    result->prediction_count = count;
    TK_TRY(tk_pool_for(pool, (table->rows + self.chunk_rows - 1) / self.chunk_rows, run_chunk,
                       &self, err));
    tk_arena arena = {0};
    tk_model *rebound = NULL;
    const tokui_status status = add_densities(&self, &arena, &rebound, err);
    tk_model_free(rebound);
    tk_arena_free(&arena);
    return status;
}
