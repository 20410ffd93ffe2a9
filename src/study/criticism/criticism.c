/* Each row's replicates, under the importance weights 1 / p(y_i | w), stand for its leave-one-out
 * predictive distribution. Replicated data sets take one of them a row, by weight and apart from
 * the other rows. A series is instead replicated whole and without weights, as a posterior
 * predictive check (Gelman, Meng and Stern 1996). O(draws x rows), in blocks of rows. */
#include "study/criticism/criticism.h"

#include <string.h>

#include "base/special.h"
#include "criteria/psis.h"
#include "model/assembly.h"
#include "study/criticism/accuracy.h"
#include "study/criticism/statistics.h"
#include "study/store/replicates.h"

/* A quick check takes so many responses, or one in QUICK_SHARE up to the second limit. A series is
 * checked on its start. */
enum { QUICK_CELLS = 500, MAX_QUICK_CELLS = 4000, QUICK_SHARE = 20, MIN_QUICK_ROWS = 100 };
enum { MAX_SERIES_CELLS = 4000, MAX_CELLS = 1000000, MAX_PARTS = 16 };

/* A row's weights are unreliable past either of these; and the model's, past this share of rows. */
static const double HIGH_K = 0.7, LOW_EFFICIENCY = 0.05, MAX_UNRELIABLE_SHARE = 0.1;
static const double MAX_LEVERAGE = 0.75;

typedef struct response {
    tk_observed observed;
    bool is_amount, is_count, is_sorted;
    double variance;
} response;

/* The sums over some of the blocks. */
typedef struct part {
    tk_statistics statistics;
    tk_error_sums *errors; /* by response */
    size_t unreliable_rows;
} part;

typedef struct checker {
    tk_arena arena;
    const tk_fitted *fitted;
    const tk_model_result *result;
    tk_pool *pool;
    tk_draws draws;
    double level;
    size_t width; /* of the responses */
    response *responses;
    size_t rows, *places; /* that are checked, among the fitted ones */
    size_t block_rows, block_count, part_count;
    part parts[MAX_PARTS];
    const tk_pit_score *scores;
    tk_loo_prediction *predictions; /* by row, then response; NULL for a series */
} checker;

/* One block's draws, and the scratch space for its rows. */
typedef struct block {
    tk_arena arena;
    size_t first, n;
    double *replicates, *means; /* by response, row and draw */
    double *log_ratios;         /* by row and draw */
    tk_psis_work psis;
    tk_loo_predictive predictive;
    double *weights, *equal, *scores;
    size_t *picks, *last_rows; /* the latter by response, from 1 */
    tk_checked_cell cell;
    tk_random random;
} block;

static void allocate(const checker *self, block *own)
{
    tk_arena *arena = &own->arena;
    const size_t count = tk_draws_count(&self->draws);
    own->replicates = TK_NEW(arena, double, self->width * own->n * count);
    own->means = TK_NEW(arena, double, self->width * own->n * count);
    own->log_ratios = TK_NEW(arena, double, own->n *count);
    own->psis = tk_psis_work_new(arena, count);
    own->predictive = tk_loo_predictive_new(count, arena);
    own->weights = TK_NEW(arena, double, count);
    own->equal = TK_NEW(arena, double, count);
    own->scores = TK_NEW(arena, double, self->width *(count + 1));
    own->picks = TK_NEW(arena, size_t, count);
    own->last_rows = TK_NEW(arena, size_t, self->width);
    own->cell = (tk_checked_cell){&own->predictive, .picks = own->picks,
                                  .steps = TK_NEW(arena, tk_loo_step, count),
                                  .values = TK_NEW(arena, double, count)};
    for (size_t s = 0; own->equal && s < count; s++)
        own->equal[s] = 1 / (double)count;
}

static tokui_status draw_block(const checker *self, size_t index, block *own, tokui_error *err)
{
    const tk_model *fitted = self->fitted->model;
    const tk_frame *whole = &self->fitted->store->frame;
    const size_t count = tk_draws_count(&self->draws), cells = self->width * own->n;
    size_t *rows = TK_NEW(&own->arena, size_t, own->n);
    double *drawn = TK_NEW(&own->arena, double, 2 * cells + TK_MAX_LANES);
    if (own->arena.failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < own->n; i++)
        rows[i] = tk_frame_row(whole, self->places[own->first + i]);
    tk_model *model = NULL;
    TK_TRY(
        fitted->type->rebind(fitted, &(tk_frame){whole->table, rows, own->n}, true, &model, err));
    void *work =
        tk_model_adopt(&own->arena, model) ? model->type->work_new(model, &own->arena) : NULL;
    if (own->arena.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        const double *w = tk_draws_at(&self->draws, s);
        tk_random random = tk_replicate_stream(self->fitted, index, s);
        model->type->draw_responses(model, work, w, &random, drawn, drawn + cells);
        for (size_t j = 0; j < cells; j++) {
            own->replicates[j * count + s] = drawn[j];
            own->means[j * count + s] = drawn[cells + j];
        }
        if (self->predictions && !model->type->pointwise(model, work, w, 0, own->n, drawn))
            return tk_model_failed(model, err);
        for (size_t i = 0; self->predictions && i < own->n; i++)
            own->log_ratios[i * count + s] = -drawn[i];
        TK_TRY(tk_pool_poll(self->pool, err));
    }
    return TOKUI_OK;
}

/* Systematic resampling, from a random data set on. */
static void pick_draws(const double *weights, size_t count, tk_random *random, size_t *picks)
{
    const double start = tk_random_uniform(random);
    double reached = weights[0];
    size_t set = tk_random_index(random, count), draw = 0;
    for (size_t t = 0; t < count; t++, set = set + 1 < count ? set + 1 : 0) {
        while (draw + 1 < count && reached < ((double)t + start) / (double)count)
            reached += weights[++draw];
        picks[set] = draw;
    }
}

/* Thinning makes the draws less alike. */
static double r_eff_of(const checker *self, size_t place)
{
    const double *r_eff = self->result->pointwise[TK_POINTWISE_R_EFF];
    const double thinning =
        (double)(self->result->chains * self->result->draws) / (double)tk_draws_count(&self->draws);
    if (!r_eff || !(r_eff[place] > 0))
        return 1;
    return thinning > 1 ? fmin(1, r_eff[place] * thinning) : r_eff[place];
}

static void add_prediction(const checker *self, block *own, size_t i, size_t r, double pareto_k,
                           part *sums)
{
    const size_t place = self->places[own->first + i];
    const double *means = own->means + (r * own->n + i) * own->predictive.count;
    tk_loo_prediction *prediction = &self->predictions[(own->first + i) * self->width + r];
    *prediction =
        (tk_loo_prediction){tk_frame_row(&self->fitted->store->frame, place), r,
                            self->responses[r].observed.values[place], .pareto_k = pareto_k};
    tk_loo_summarise(&own->predictive, means, self->level, tk_random_uniform(&own->random),
                     prediction);
    tk_error_sums_add(&sums->errors[r], &own->predictive, means, prediction, self->level);
}

/* Where the weights are unreliable the tests go without them, which flatters the model. */
static void check_row(const checker *self, block *own, size_t i, part *sums)
{
    const size_t count = own->predictive.count, place = self->places[own->first + i];
    tk_weighting weighting = {NAN, 1};
    own->predictive.r_eff = r_eff_of(self, place);
    if (self->predictions)
        weighting = tk_psis_weights(&own->psis, own->log_ratios + i * count, own->predictive.r_eff,
                                    own->weights);
    const bool is_reliable = weighting.efficiency >= LOW_EFFICIENCY &&
                             !(isfinite(weighting.pareto_k) && weighting.pareto_k > HIGH_K);
    sums->unreliable_rows += !is_reliable;
    for (size_t s = 0; !self->predictions && s < count; s++)
        own->picks[s] = s;
    if (self->predictions)
        pick_draws(is_reliable ? own->weights : own->equal, count, &own->random, own->picks);
    for (size_t r = 0; r < self->width; r++) {
        const response *of = &self->responses[r];
        own->predictive.weights = self->predictions ? own->weights : own->equal;
        if (isnan(of->observed.values[place]) ||
            !tk_loo_predictive_sort(&own->predictive, own->replicates + (r * own->n + i) * count))
            continue;
        if (self->predictions)
            add_prediction(self, own, i, r, weighting.pareto_k, sums);
        if (!is_reliable) {
            own->predictive.weights = own->equal;
            tk_loo_predictive_reweigh(&own->predictive);
        }
        own->cell.observed = of->observed.values[place];
        own->cell.is_amount = of->is_amount;
        own->cell.is_count = of->is_count;
        own->cell.scores = own->scores + r * (count + 1);
        own->cell.follows = place > 0 && own->last_rows[r] == place;
        own->last_rows[r] = place + 1;
        tk_statistics_add(&sums->statistics, self->scores, &own->cell, &own->random);
    }
}

static tokui_status run_part(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    checker *self = context;
    for (size_t b = index; b < self->block_count; b += self->part_count) {
        const size_t first = b * self->block_rows;
        block own = {.first = first,
                     .n = tk_min_size(self->block_rows, self->rows - first),
                     .random = tk_random_for(&self->fitted->random, TK_STREAM_CRITICISM, b + 1)};
        allocate(self, &own);
        const tokui_status status = draw_block(self, b, &own, err);
        for (size_t i = 0; status == TOKUI_OK && i < own.n; i++)
            check_row(self, &own, i, &self->parts[index]);
        tk_arena_free(&own.arena);
        TK_TRY(status);
    }
    return TOKUI_OK;
}

static void describe_response(const tk_model *model, response *own)
{
    const double *y = own->observed.values;
    double low = INFINITY, high = -INFINITY, last = NAN, mean = 0, count = 0, ups = 0, downs = 0;
    bool is_whole = true;
    for (size_t i = 0; i < model->n; i++) {
        if (isnan(y[i]))
            continue;
        const double offset = y[i] - mean;
        mean += offset / ++count;
        own->variance += offset * (y[i] - mean);
        low = fmin(low, y[i]);
        high = fmax(high, y[i]);
        is_whole &= y[i] == floor(y[i]);
        ups += y[i] > last;
        downs += y[i] < last;
        last = y[i];
    }
    own->variance /= count;
    own->is_amount = !own->observed.is_category && !(is_whole && high - low <= 1);
    own->is_count =
        own->is_amount && is_whole && model->discrete_responses == model->response_count;
    own->is_sorted = fmin(ups, downs) == 0;
}

/* All the rows; or of each of equal runs of them, two neighbours at random. */
static tokui_status choose_rows(checker *self, bool is_full, tokui_error *err)
{
    const tk_model *model = self->fitted->model;
    const size_t n = model->n, cells = n * self->width;
    const size_t quick =
        tk_max_size(QUICK_CELLS, tk_min_size(cells / QUICK_SHARE, MAX_QUICK_CELLS));
    const size_t most = !is_full ? quick : model->is_series ? MAX_SERIES_CELLS : MAX_CELLS;
    self->rows = tk_min_size(n, tk_max_size(most / self->width, MIN_QUICK_ROWS));
    const size_t runs = self->rows < n && !model->is_series ? self->rows / 2 : 0;
    self->rows = runs > 0 ? 2 * runs : self->rows;
    if (!(self->places = TK_NEW(&self->arena, size_t, self->rows)))
        return tk_no_memory(err);
    for (size_t i = 0; i < self->rows; i++)
        self->places[i] = i;
    tk_random random = tk_random_for(&self->fitted->random, TK_STREAM_CRITICISM, 0);
    for (size_t run = 0; run < runs; run++) {
        const size_t first = run * n / runs, end = (run + 1) * n / runs;
        self->places[2 * run] = first + tk_random_index(&random, end - first - 1);
        self->places[2 * run + 1] = self->places[2 * run] + 1;
    }
    self->block_rows = model->is_series ? self->rows : TK_REPLICATE_ROWS;
    self->block_count = (self->rows - 1) / self->block_rows + 1;
    self->part_count = tk_min_size(self->block_count, MAX_PARTS);
    return TOKUI_OK;
}

static tokui_status prepare(checker *self, bool is_full, tokui_error *err)
{
    const tk_model *model = self->fitted->model;
    const size_t count = tk_draws_count(&self->draws);
    tk_arena *arena = &self->arena;
    TK_TRY(choose_rows(self, is_full, err));
    self->responses = TK_NEW(arena, response, self->width);
    self->scores = tk_pit_scores_new(count, arena);
    if (!model->is_series)
        self->predictions = TK_NEW(arena, tk_loo_prediction, self->rows * self->width);
    for (size_t j = 0; self->predictions && j < self->rows * self->width; j++)
        self->predictions[j].observed = NAN;
    for (part *own = self->parts; own < self->parts + self->part_count; own++) {
        *own =
            (part){tk_statistics_new(count, arena), TK_NEW(arena, tk_error_sums, self->width), 0};
        for (size_t r = 0; own->errors && r < self->width; r++)
            own->errors[r] = tk_error_sums_new(count, arena);
    }
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t r = 0; r < self->width; r++) {
        TK_TRY(tk_observed_response(self->fitted, r, arena, &self->responses[r].observed, err));
        describe_response(model, &self->responses[r]);
    }
    return TOKUI_OK;
}

static tk_test_conditions conditions_of(const checker *self)
{
    const tk_model *model = self->fitted->model;
    const tk_frame *frame = &self->fitted->store->frame;
    const double parameters = fmin(tk_result_value(self->result, TK_P_LOO), (double)model->dim);
    tk_test_conditions conditions = {
        model->is_series
            ? 0
            : fmax(0, fmin(MAX_LEVERAGE, parameters / (double)(model->n * self->width))),
        (double)self->parts->unreliable_rows <= MAX_UNRELIABLE_SHARE * (double)self->rows, NULL};
    for (size_t r = 0; r < self->width; r++)
        if (self->responses[r].is_sorted)
            conditions.why_no_order = "the rows are sorted by their response";
    for (size_t i = 1; i < frame->n; i++)
        if (tk_frame_row(frame, i) == tk_frame_row(frame, i - 1))
            conditions.why_no_order = "rows with frequency weights have no order";
    return conditions;
}

static tokui_status keep_predictions(const checker *self, tk_arena *arena, tk_criticism *found,
                                     tokui_error *err)
{
    const size_t rows = found->is_full ? self->rows : tk_min_size(self->rows, TK_SHOWN_PREDICTIONS);
    const size_t width = found->is_full ? self->width : 1;
    found->predictions = TK_NEW(arena, tk_loo_prediction, rows * width);
    found->accuracy = TK_NEW(arena, tk_accuracy, self->width);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t j = 0; j < rows * width; j++) {
        const tk_loo_prediction *own =
            &self->predictions[j / width * self->rows / rows * self->width + j % width];
        if (!isnan(own->observed))
            found->predictions[found->prediction_count++] = *own;
    }
    for (size_t r = 0; r < self->width; r++) {
        tk_accuracy *accuracy = &found->accuracy[found->response_count++];
        accuracy->response = tk_arena_strdup(arena, self->fitted->model->response_names[r]);
        accuracy->is_category = self->responses[r].observed.is_category;
        accuracy->reason = accuracy->is_category ? "the response is a category"
                           : self->rows < self->fitted->model->n
                               ? "only some of the rows were checked; --check full takes all"
                               : NULL;
        TK_TRY(tk_accuracy_of(&self->parts->errors[r], &self->draws, self->responses[r].variance,
                              accuracy, err));
    }
    return TOKUI_OK;
}

static tokui_status criticise(checker *self, tk_arena *arena, tk_criticism *found, tokui_error *err)
{
    TK_TRY(tk_fitted_draws(self->fitted, found->is_full ? SIZE_MAX : TK_QUICK_DRAWS, &self->arena,
                           &self->draws, err));
    found->draws = tk_draws_count(&self->draws);
    if (found->draws < TK_QUICK_DRAWS) {
        found->reason = "it needs 400 draws or more";
        return TOKUI_OK;
    }
    TK_TRY(prepare(self, found->is_full, err));
    tk_pool_stage(self->pool, "checking the fit", 0, 1);
    TK_TRY(tk_pool_for(self->pool, self->part_count, run_part, self, err));
    part *all = self->parts;
    for (const part *own = all + 1; own < all + self->part_count; own++) {
        tk_statistics_merge(&all->statistics, &own->statistics);
        for (size_t r = 0; r < self->width; r++)
            tk_error_sums_merge(&all->errors[r], &own->errors[r], found->draws);
        all->unreliable_rows += own->unreliable_rows;
    }
    found->rows = self->rows;
    found->all_rows = self->fitted->model->n;
    const tk_test_conditions conditions = conditions_of(self);
    tk_statistics_test(&all->statistics, &conditions, &self->arena, found);
    if (self->arena.failed)
        return tk_no_memory(err);
    return self->predictions ? keep_predictions(self, arena, found, err) : TOKUI_OK;
}

static const char *obstacle_to(const tk_fitted *fitted)
{
    const tk_model *model = fitted->model;
    if (tk_check_responses(model, NULL) != TOKUI_OK || model->response_count == 0)
        return "the model cannot draw responses";
    if (model->is_censored)
        return "some responses are censored, or known only by a condition";
    return tk_fitted_has_draws(fitted) ? NULL : "the model has no draws";
}

tokui_status tk_criticise(const tk_fitted *fitted, const tk_settings *settings, tk_pool *pool,
                          tk_model_result *result, tokui_error *err)
{
    if (settings->check == TK_NO_CHECK || isnan(tk_result_value(result, TK_ELPD_LOO)))
        return TOKUI_OK;
    tk_criticism *found = result->criticism = TK_NEW(&result->arena, tk_criticism, 1);
    if (!found)
        return tk_no_memory(err);
    found->is_full = settings->check == TK_FULL_CHECK;
    found->is_series = fitted->model->is_series;
    if ((found->reason = obstacle_to(fitted)))
        return TOKUI_OK;
    checker self = {.fitted = fitted,
                    .result = result,
                    .pool = pool,
                    .level = settings->options.level,
                    .width = fitted->model->response_count};
    tokui_error failure;
    const tokui_status status = criticise(&self, &result->arena, found, &failure);
    tk_arena_free(&self.arena);
    if (status == TOKUI_OK || status == TOKUI_ENOMEM)
        return status == TOKUI_OK ? TOKUI_OK : tk_no_memory(err);
    *found = (tk_criticism){.reason = status == TOKUI_ECANCELLED
                                          ? TK_STOPPED_REASON
                                          : "the model cannot be put on a part of its rows"};
    return status == TOKUI_ECANCELLED && atomic_load(&pool->progress->is_interrupted)
               ? tk_fail(err, status, "interrupted")
               : TOKUI_OK;
}
