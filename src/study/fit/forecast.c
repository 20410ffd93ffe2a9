/* With weights w_m, the averaged predictive density is p(y) = sum_m w_m p_m(y), and its mean is
 * sum_m w_m mean_m. Its other summaries come from draws that the models share out by weight. The
 * errors of the mean and the density allow for those of the weights. O(models x draws x rows).
 *
 * A moment is null if it is infinite under any draw of any of the models. */
#include "study/fit/forecast.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/assembly.h"
#include "predictive/densities.h"
#include "study/fit/marginal.h"
#include "study/store/replicates.h"

enum { CHUNK_ROWS = 64, MAX_PREDICTIONS = 1000000, MAX_OF_SERIES = 10000 };

/* A model with less weight is left out. */
static const double MIN_WEIGHT = 1e-4;

/* Its multiples spread evenly over (0, 1). */
static const double GOLDEN_RATIO = 1.6180339887498949;

typedef struct member {
    const tk_fitted *fitted;
    tk_draws draws;
    tk_estimate weight;
    size_t *responses; /* its own number for each of the first member's */
} member;

typedef struct forecast {
    tk_arena arena;
    size_t count;
    member *members;
    size_t *owners; /* the member that gives each of the shared draws, which are the first's many */
    tk_frame frame;
    bool is_new, is_series;
    double level;
    size_t chunk_rows, responses;
    tk_prediction *predictions; /* by row, then response */
} forecast;

tokui_status tk_check_forecast(const tk_model *model, const tokui_table *table,
                               tk_model_result *result, tokui_error *err)
{
    TK_TRY(tk_check_responses(model, err));
    const size_t most = model->is_series ? MAX_OF_SERIES : MAX_PREDICTIONS;
    if (table->rows * model->response_count > most)
        return tk_fail(err, TOKUI_EDATA, "%s asks for more than %zu predictions, the limit",
                       table->name, most);
    const tk_frame frame = tk_frame_whole(table);
    tk_model *rebound = NULL;
    const tokui_status status = tk_move_to_new_rows(model, &frame, false, &rebound, err);
    if (rebound)
        tk_warnings_copy(&result->arena, &result->warnings, &rebound->warnings);
    tk_model_free(rebound);
    return status;
}

/* The new model is freed with the arena. */
static tokui_status move_to(const forecast *self, const member *own, const tk_frame *frame,
                            bool with_responses, tk_arena *arena, tk_model **rebound,
                            tokui_error *err)
{
    const tk_model *model = own->fitted->model;
    TK_TRY((self->is_new ? tk_move_to_new_rows : model->type->rebind)(model, frame, with_responses,
                                                                      rebound, err));
    return tk_model_adopt(arena, *rebound) ? TOKUI_OK : tk_no_memory(err);
}

/* `parts` has one value a member, `stride` apart. */
static tk_estimate weighted_sum(const forecast *self, const tk_estimate *parts, size_t stride)
{
    tk_estimate sum = {0, 0, NAN};
    double of_weights = 0;
    for (size_t m = 0; m < self->count; m++) {
        sum.value += self->members[m].weight.value * parts[m * stride].value;
        sum.mcse = hypot(sum.mcse, self->members[m].weight.value * parts[m * stride].mcse);
    }
    for (size_t m = 0; m < self->count && self->count > 1; m++)
        of_weights += self->members[m].weight.mcse * fabs(parts[m * stride].value - sum.value);
    sum.mcse = hypot(sum.mcse, of_weights);
    return isfinite(sum.value) ? sum : (tk_estimate){NAN, NAN, NAN};
}

/* The mean of the conditional means has the smaller error, and exists only where the mean does. */
static tokui_status mean_of(const tk_draws *draws, const double *means, tk_estimate *mean,
                            tokui_error *err)
{
    const size_t count = tk_draws_count(draws);
    *mean = (tk_estimate){0, NAN, NAN};
    for (size_t s = 0; s < count; s++)
        mean->value += means[s] / (double)count;
    return isfinite(mean->value)
               ? tk_mcse_of_mean(means, draws->chains, draws->length, &mean->mcse, err)
               : TOKUI_OK;
}

/* What is drawn for a chunk, by response and then row. */
typedef struct chunk_draws {
    size_t index;
    tk_frame frame;
    double *shared;       /* and then by draw */
    tk_estimate *means;   /* a run of those for each member */
    double *tail_indices; /* the least over the members and their draws */
} chunk_draws;

/* `indices` is scratch space. */
static void lower_tail_indices(const member *own, const tk_model *rebound, void *work,
                               double *indices, const chunk_draws *chunk)
{
    const size_t n = chunk->frame.n, width = n * rebound->response_count;
    for (size_t j = 0; j < width; j++)
        indices[j] = INFINITY;
    for (size_t s = 0; s < tk_draws_count(&own->draws); s++)
        rebound->type->lower_to_tail_indices(rebound, work, tk_draws_at(&own->draws, s), indices);
    for (size_t j = 0; j < width; j++)
        chunk->tail_indices[j] =
            fmin(chunk->tail_indices[j], indices[own->responses[j / n] * n + j % n]);
}

static tokui_status draw_member(const forecast *self, size_t m, const chunk_draws *chunk,
                                tk_arena *arena, tokui_error *err)
{
    const member *own = &self->members[m];
    const size_t n = chunk->frame.n, width = n * self->responses;
    const size_t count = tk_draws_count(&own->draws),
                 shared = tk_draws_count(&self->members->draws);
    tk_model *rebound = NULL;
    TK_TRY(move_to(self, own, &chunk->frame, false, arena, &rebound, err));
    void *work = rebound->type->work_new(rebound, arena);
    double *drawn = TK_NEW(arena, double, 2 * width);
    double *series = TK_NEW(arena, double, 2 * width * count);
    if (arena->failed)
        return tk_no_memory(err);
    if (rebound->type->lower_to_tail_indices)
        lower_tail_indices(own, rebound, work, drawn, chunk);
    tk_random random = tk_random_for(&own->fitted->random, TK_STREAM_FORECAST, chunk->index);
    for (size_t s = 0; s < count; s++) {
        rebound->type->draw_responses(rebound, work, tk_draws_at(&own->draws, s), &random, drawn,
                                      drawn + width);
        for (size_t j = 0; j < 2 * width; j++)
            series[j * count + s] = drawn[j];
    }
    for (size_t j = 0; j < width; j++) {
        const double *responses = series + (own->responses[j / n] * n + j % n) * count;
        TK_TRY(mean_of(&own->draws, responses + width * count, &chunk->means[m * width + j], err));
        for (size_t s = 0; s < shared; s++)
            if (self->owners[s] == m)
                chunk->shared[j * shared + s] = responses[s * count / shared];
    }
    return TOKUI_OK;
}

static tokui_status draw_chunk(const forecast *self, size_t index, tk_arena *arena,
                               tokui_error *err)
{
    const tk_draws *draws = &self->members->draws;
    const size_t first = index * self->chunk_rows, count = tk_draws_count(draws);
    const size_t n = tk_min_size(self->chunk_rows, self->frame.n - first);
    const size_t width = n * self->responses;
    const chunk_draws chunk = {
        index, tk_frame_part(&self->frame, first, n, arena), TK_NEW(arena, double, width *count),
        TK_NEW(arena, tk_estimate, width * self->count), TK_NEW(arena, double, width)};
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t j = 0; j < width; j++)
        chunk.tail_indices[j] = INFINITY;
    for (size_t m = 0; m < self->count; m++) {
        tk_arena own = {0};
        const tokui_status status = draw_member(self, m, &chunk, &own, err);
        tk_arena_free(&own);
        TK_TRY(status);
    }
    for (size_t j = 0; j < width; j++) {
        tk_marginal *marginal =
            &self->predictions[(first + j % n) * self->responses + j / n].response;
        TK_TRY(tk_marginal_of(chunk.shared + j * count, draws->chains, draws->length, self->level,
                              marginal, err));
        marginal->mean = weighted_sum(self, chunk.means + j, width);
        if (chunk.tail_indices[j] <= 1)
            marginal->mean = (tk_estimate){NAN, NAN, NAN};
        if (isnan(marginal->mean.value) || chunk.tail_indices[j] <= 2)
            marginal->sd = (tk_estimate){NAN, NAN, NAN};
    }
    return TOKUI_OK;
}

static tokui_status run_chunk(void *context, size_t chunk, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_arena arena = {0};
    const tokui_status status = draw_chunk(context, chunk, &arena, err);
    tk_arena_free(&arena);
    return status;
}

/* Marks the rows that have all their responses, and counts them. */
static size_t mark_observed(const tk_model *model, const tk_frame *frame, bool *is_observed)
{
    size_t count = frame->n, column = 0;
    memset(is_observed, true, frame->n * sizeof *is_observed);
    for (size_t r = 0; r < model->response_count; r++) {
        if (tk_table_find(frame->table, model->response_names[r], &column, NULL) != TOKUI_OK)
            return 0;
        for (size_t i = 0; i < frame->n; i++)
            if (is_observed[i] &&
                tk_table_is_missing(frame->table, tk_frame_row(frame, i), column)) {
                is_observed[i] = false;
                count--;
            }
    }
    return count;
}

/* `logs` has a run of n for each member. */
static tk_estimate log_of_average(const forecast *self, const tk_log_predictive *logs, size_t i,
                                  tk_estimate *parts)
{
    double top = -INFINITY;
    for (size_t m = 0; m < self->count; m++)
        top = fmax(top, logs[m].value[i]);
    for (size_t m = 0; m < self->count; m++) {
        const double density = exp(logs[m].value[i] - top);
        parts[m] = (tk_estimate){density, density > 0 ? density * logs[m].mcse[i] : 0, NAN};
    }
    const tk_estimate sum = weighted_sum(self, parts, 1);
    return (tk_estimate){top + log(sum.value), sum.mcse / sum.value, NAN};
}

/* In a series the other rows stay, as they are steps of its time. */
static tokui_status add_densities(forecast *self, tk_pool *pool, tokui_error *err)
{
    tk_arena *arena = &self->arena;
    const size_t count = self->frame.n;
    size_t *rows = TK_NEW(arena, size_t, count), *places = TK_NEW(arena, size_t, count);
    bool *is_observed = TK_NEW(arena, bool, count);
    tk_log_predictive *logs = TK_NEW(arena, tk_log_predictive, self->count);
    tk_estimate *parts = TK_NEW(arena, tk_estimate, self->count);
    if (arena->failed)
        return tk_no_memory(err);
    if (mark_observed(self->members->fitted->model, &self->frame, is_observed) == 0)
        return TOKUI_OK;
    tk_frame frame = {self->frame.table, rows, 0};
    for (size_t i = 0; i < count; i++)
        if (is_observed[i] || self->is_series) {
            places[frame.n] = i;
            rows[frame.n++] = tk_frame_row(&self->frame, i);
        }
    for (size_t m = 0; m < self->count; m++) {
        const member *own = &self->members[m];
        tk_model *rebound = NULL;
        logs[m] =
            (tk_log_predictive){TK_NEW(arena, double, count), TK_NEW(arena, double, count), 0};
        TK_TRY(arena->failed ? tk_no_memory(err)
                             : move_to(self, own, &frame, true, arena, &rebound, err));
        TK_TRY(tk_predict_densities(own->fitted->model, &own->draws, rebound, pool, &logs[m], err));
    }
    for (size_t i = 0; i < frame.n; i++)
        for (size_t r = 0; r < self->responses && is_observed[places[i]]; r++)
            self->predictions[places[i] * self->responses + r].log_density =
                log_of_average(self, logs, i, parts);
    return TOKUI_OK;
}

static tokui_status add_member(forecast *self, const tk_fitted *fitted, tk_estimate weight,
                               tokui_error *err)
{
    const tk_model *model = fitted->model;
    member *own = &self->members[self->count++];
    *own = (member){fitted, .weight = weight,
                    .responses = TK_NEW(&self->arena, size_t, model->response_count)};
    const tk_model *first = self->members->fitted->model;
    TK_TRY(own->responses ? tk_check_responses(model, err) : tk_no_memory(err));
    if (model->response_count != first->response_count)
        return tk_fail(err, TOKUI_EINVAL, "it has other responses than the models beside it");
    for (size_t r = 0; r < model->response_count; r++)
        for (size_t k = 0; k < model->response_count; k++)
            if (strcmp(first->response_names[r], model->response_names[k]) == 0)
                own->responses[r] = k;
    own->weight.mcse = isnan(weight.mcse) ? 0 : weight.mcse;
    self->is_series |= model->is_series;
    return tk_fitted_draws(fitted, SIZE_MAX, &self->arena, &own->draws, err);
}

static tokui_status share_draws(forecast *self, tokui_error *err)
{
    const size_t count = tk_draws_count(&self->members->draws);
    double total = 0;
    if (!(self->owners = TK_NEW(&self->arena, size_t, count)))
        return tk_no_memory(err);
    for (size_t m = 0; m < self->count; m++)
        total += self->members[m].weight.value;
    for (size_t m = 0; m < self->count; m++) {
        self->members[m].weight.value /= total;
        self->members[m].weight.mcse /= total;
    }
    for (size_t s = 0; s < count; s++) {
        double left = fmod(((double)s + 0.5) * GOLDEN_RATIO, 1);
        while (self->owners[s] + 1 < self->count &&
               (left -= self->members[self->owners[s]].weight.value) > 0)
            self->owners[s]++;
    }
    return TOKUI_OK;
}

static tokui_status choose_members(forecast *self, const tokui_result *result,
                                   const tk_fitted *fits, tk_quantity weight, tokui_error *err)
{
    double top = 0;
    if (!(self->members = TK_NEW(&self->arena, member, result->model_count)))
        return tk_no_memory(err);
    if (result->model_count == 1)
        return add_member(self, fits, (tk_estimate){1, 0, NAN}, err);
    for (size_t m = 0; m < result->model_count; m++)
        top = fmax(top, tk_result_value(&result->models[m], weight));
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_model_result *model = &result->models[m];
        if (tk_result_value(model, weight) > MIN_WEIGHT * top)
            TK_TRY(tk_blame_candidate(
                model->name, add_member(self, &fits[m], model->entries[weight].estimate, err),
                err));
    }
    const char *reason = result->models->entries[weight].reason;
    return self->count > 0
               ? TOKUI_OK
               : tk_fail(err, TOKUI_EINVAL, "the models have no %s to average by: %s",
                         tk_quantity_keys[weight], reason ? reason : "--criteria left it out");
}

/* Among several responses, one may take its tails from another by a rule that is cautious. */
static void explain_nulls(tk_model_result *into, bool is_cautious)
{
    static const char NOT_FINITE[] = "some draws of the response are not finite";
    const char *no_mean =
        is_cautious
            ? "under some draws the response, or one that it depends on, has such heavy "
              "tails that a mean may not exist; go by the median"
            : "under some draws the response's tails are too heavy for a mean; go by the median";
    const char *no_sd =
        is_cautious ? "under some draws the response, or one that it depends on, has such heavy "
                      "tails that a variance may not exist; go by the interval"
                    : "under some draws the response's tails are too heavy for a variance; go by "
                      "the interval";
    for (size_t p = 0; p < into->prediction_count; p++) {
        const tk_marginal *own = &into->predictions[p].response;
        const bool has_quantiles = !isnan(own->q50.value);
        if (isnan(own->mean.value) && !into->why_no_mean)
            into->why_no_mean = has_quantiles ? no_mean : NOT_FINITE;
        if (isnan(own->sd.value) && !into->why_no_sd)
            into->why_no_sd = has_quantiles ? no_sd : NOT_FINITE;
    }
}

static tokui_status predict(forecast *self, tk_pool *pool, tk_model_result *into, tokui_error *err)
{
    const tk_model *model = self->members->fitted->model;
    const size_t responses = self->responses = model->response_count, n = self->frame.n;
    if (self->is_series && n * responses > MAX_OF_SERIES)
        return tk_fail(err, TOKUI_EDATA, "a series takes at most %d predictions", MAX_OF_SERIES);
    self->chunk_rows = self->is_series ? n + 1 : CHUNK_ROWS;
    self->predictions = TK_NEW(&into->arena, tk_prediction, n * responses);
    for (size_t p = 0; self->predictions && p < n * responses; p++)
        self->predictions[p] = (tk_prediction){
            .row = tk_frame_row(&self->frame, p / responses),
            .response.name = p < responses ? tk_arena_strdup(&into->arena, model->response_names[p])
                                           : self->predictions[p % responses].response.name,
            .log_density = {NAN, NAN, NAN}};
    if (into->arena.failed)
        return tk_no_memory(err);
    TK_TRY(share_draws(self, err));
    TK_TRY(tk_pool_for(pool, (n + self->chunk_rows - 1) / self->chunk_rows, run_chunk, self, err));
    TK_TRY(add_densities(self, pool, err));
    into->predictions = self->predictions;
    into->prediction_count = n * responses;
    explain_nulls(into, responses > 1);
    return TOKUI_OK;
}

tokui_status tk_forecast(const tokui_result *result, const tk_fitted *fits,
                         const tokui_table *table, const tk_settings *settings, tk_pool *pool,
                         tk_model_result *into, tokui_error *err)
{
    forecast self = {.frame = table ? tk_frame_whole(table) : fits->store->frame,
                     .is_new = table != NULL,
                     .level = settings->options.level};
    tokui_status status = choose_members(
        &self, result, fits,
        settings->averages_by_probability ? TK_PROBABILITY : TK_STACKING_WEIGHT, err);
    if (status == TOKUI_OK)
        status = predict(&self, pool, into, err);
    tk_arena_free(&self.arena);
    return status;
}

tokui_status tk_result_add_average(tokui_result *result, const tk_settings *settings,
                                   tokui_error *err)
{
    if (!(result->averaged = TK_NEW(&result->arena, tk_model_result, 1)))
        return tk_no_memory(err);
    result->averaged->name = settings->averages_by_probability ? "probability" : "stacking";
    return TOKUI_OK;
}
