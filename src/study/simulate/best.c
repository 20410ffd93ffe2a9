/* w0 is estimated by maximum likelihood on N >= 100 n rows from the truth, with starts from a
 * posterior on fewer rows. The model misses the truth if that maximum is below the truth's own
 * log-likelihood.
 *
 * L_0 itself is never estimated: each loss is a mean of log p(x | w0) - log p*(x) over the same
 * rows. What is left is the estimate's own loss over L_0, which is about nu / N. It lowers
 * n (G - L_0) by n nu / N, a hundredth of nu or less. */
#include "study/simulate/best.h"

#include <string.h>

#include "base/special.h"
#include "route/maximum.h"
#include "study/setup/settings.h"

/* N is MIN_ROWS times a power of GROWTH, so that nearby sizes share one search. */
enum { ROWS_EACH = 100, MIN_ROWS = 10000, GROWTH = 4, MAX_ROWS = 2560000 };
enum { PILOT_ROWS = 500, CHAINS = 4, WARMUP = 100, DRAWS = 40, MAX_ROUNDS = 8, MAX_PASSES = 4 };

/* Under the seed's second stream, as the truth has its first. */
enum { SEARCH_STREAM = 1, PILOT_STREAM = 0, ROWS_STREAM = 1, SECOND_PILOT_STREAM = 2 };

/* In nats on all N rows: the accuracy of a maximisation, and a shortfall that is more than its
 * error. */
static const double TOLERANCE = 1e-3, SHORTFALL = 1;

/* A trace of the prior keeps a maximisation within its support. */
static const tk_powers LIKELIHOOD = {1e-9, 1};

typedef struct optimisation {
    const tk_best_search *search;
    size_t n;
    tk_best *best;
    tk_arena scratch;
    tk_pool pool;
    tk_sample pilot, sample, second_pilot;
    tk_inference inference;
    tk_metric metric; /* for all the rows */
    tk_model *on_some, *on_all, *rebuilt, *rebuilt_on_all;
} optimisation;

static size_t rows_for(const tk_best_search *search, size_t n)
{
    size_t rows = MIN_ROWS;
    while (!search->is_truth && !search->nests_truth && rows < MAX_ROWS && rows < ROWS_EACH * n)
        rows *= GROWTH;
    return rows;
}

static tokui_status draw(const optimisation *self, size_t rows, uint64_t use, tk_sample *sample,
                         tokui_error *err)
{
    const tk_random root = tk_random_seed(self->search->seed);
    const tk_random own = tk_random_child(&root, SEARCH_STREAM);
    return tk_sample_draw(self->search->truth, rows, self->n, tk_random_child(&own, use), sample,
                          err);
}

static tokui_status bind(const tk_model *model, const tk_frame *frame, tk_model **rebound,
                         tokui_error *err)
{
    TK_TRY(model->type->rebind(model, frame, true, rebound, err));
    if ((*rebound)->type != model->type || (*rebound)->dim != model->dim)
        return tk_fail(err, TOKUI_EDATA, "some rows have a level that the model has not seen");
    return TOKUI_OK;
}

/* Sets the starts: the pilot's maximum likelihood, if it has one, and the end of each chain. */
static tokui_status sample_pilot(optimisation *self, const double **starts, size_t *count,
                                 tokui_error *err)
{
    const tk_best_search *search = self->search;
    const tokui_options options = {sizeof options, .seed = search->seed, .chains = CHAINS,
                                   .warmup = WARMUP, .iterations = DRAWS};
    tk_settings settings;
    TK_TRY(tk_settings_read(&options, &settings, err));
    TK_TRY(draw(self, PILOT_ROWS, PILOT_STREAM, &self->pilot, err));
    TK_TRY(tk_subject_build(search->subject, self->pilot.table, &self->best->model, err));
    tk_plan plan = tk_plan_for(&settings, self->best->model, search->subject->spec->text, false);
    plan.wanted = TK_WANT_DRAWS;
    plan.routes &= ~(unsigned)TK_ROUTE_INTEGRATED;
    TK_TRY(tk_infer(self->best->model, &plan, &self->pool, &self->inference, err));
    TK_TRY(tk_pool_poll(&self->pool, err));
    TK_TRY(tk_infer_maximum(&plan.random, &self->pool, &self->inference, starts, err));
    const tk_draws *draws = &self->inference.draws;
    *count = starts[0] != NULL;
    for (size_t c = 0; c < tk_min_size(draws->chains, CHAINS); c++)
        starts[(*count)++] = tk_draws_at(draws, (c + 1) * draws->length - 1);
    return TOKUI_OK;
}

/* The first chain's spread, as it would be on so many rows. */
static void scale_to(const tk_draws *draws, size_t rows, tk_metric *metric)
{
    for (size_t j = 0; j < metric->dim; j++) {
        double squares = 0;
        for (size_t s = 0; s < draws->length; s++)
            squares += pow(tk_draws_at(draws, s)[j] - tk_draws_at(draws, 0)[j], 2);
        const double variance = squares > 0 ? squares / (double)draws->length / 2 : 1;
        metric->scale[j] = sqrt(variance * (double)draws->model->n / (double)rows);
    }
}

static bool has_dense_hessian(const tk_model *model)
{
    return model->dim > 0 && model->dim <= TK_MAX_REGULAR_DIM;
}

/* Until it gains no more, or reaches the truth's log-likelihood. */
static tokui_status refine(optimisation *self, const tk_model *model, tk_axes *axes,
                           tk_maximum *top, tokui_error *err)
{
    const tk_metric *metric = &self->metric;
    const double *start = top->w;
    const double tolerance = has_dense_hessian(model) ? TOLERANCE : 0;
    TK_TRY(tk_maximize(model, &(tk_maximum_search){LIKELIHOOD, 1, &start, metric, tolerance},
                       &self->pool, top, err));
    if (!has_dense_hessian(model))
        return TOKUI_OK;
    *axes = tk_axes_of(metric, &self->best->arena);
    if (self->best->arena.failed)
        return tk_no_memory(err);
    double before = -INFINITY;
    for (int round = 0; round < MAX_ROUNDS && top->value > before + TOLERANCE &&
                        top->value < self->sample.truth.log_lik;
         round++) {
        before = top->value;
        TK_TRY(tk_axes_fit(axes, model, LIKELIHOOD, top->w, MAX_PASSES, &self->pool, err));
        TK_TRY(tk_maximize_along(model, LIKELIHOOD, axes, TOLERANCE / 10, &self->pool, top, err));
    }
    return TOKUI_OK;
}

static tokui_status maximise(optimisation *self, tk_maximum *top, tokui_error *err)
{
    const double *starts[1 + CHAINS];
    size_t count = 0;
    TK_TRY(sample_pilot(self, starts, &count, err));
    const tk_model *model = self->best->model;
    const tk_frame all = tk_frame_whole(self->sample.table), some = {all.table, NULL, MIN_ROWS};
    TK_TRY(bind(model, &some, &self->on_some, err));
    TK_TRY(bind(model, &all, &self->on_all, err));
    self->metric = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, &self->scratch);
    top->w = TK_NEW(&self->best->arena, double, tk_padded(model->dim));
    void *work = model->type->work_new(self->on_all, &self->scratch);
    if (self->scratch.failed || self->best->arena.failed)
        return tk_no_memory(err);
    if (model->dim == 0) {
        tk_density density;
        TK_TRY(tk_evaluate(self->on_all, work, top->w, &density, err));
        top->value = density.log_lik;
        return TOKUI_OK;
    }
    scale_to(&self->inference.draws, some.n, &self->metric);
    const tk_maximum_search search = {LIKELIHOOD, tk_is_unimodal(model) ? 1 : count, starts,
                                      &self->metric, 0};
    TK_TRY(tk_maximize(self->on_some, &search, &self->pool, top, err));
    scale_to(&self->inference.draws, all.n, &self->metric);
    if (isfinite(top->value))
        TK_TRY(refine(self, self->on_all, &self->best->regularity.axes, top, err));
    if (model->type->theory.is_degenerate &&
        model->type->theory.is_degenerate(self->on_all, work, top->w))
        top->value = NAN;
    return TOKUI_OK;
}

/* A spline's knots follow the data, so each data set has another set of densities, with another
 * L_0. The model as built on other rows then has another maximum. */
static tokui_status check_rebuilt(optimisation *self, const tk_frame *frame, double maximum,
                                  tokui_error *err)
{
    tk_best *best = self->best;
    const size_t dim = best->model->dim;
    TK_TRY(draw(self, PILOT_ROWS, SECOND_PILOT_STREAM, &self->second_pilot, err));
    TK_TRY(tk_subject_build(self->search->subject, self->second_pilot.table, &self->rebuilt, err));
    TK_TRY(bind(self->rebuilt, frame, &self->rebuilt_on_all, err));
    tk_maximum top = {NAN,
                      .w = tk_arena_copy(&self->scratch, best->w, tk_padded(dim), sizeof(double))};
    if (!top.w)
        return tk_no_memory(err);
    if (self->rebuilt->dim == dim)
        TK_TRY(refine(self, self->rebuilt_on_all, &(tk_axes){0}, &top, err));
    if (!(fabs(top.value - maximum) < SHORTFALL + (double)dim))
        best->why_none = "the model does not contain the truth, and it has no one best parameter: "
                         "its form follows each data set, as a spline's knots do";
    return TOKUI_OK;
}

static tokui_status start_at_truth(optimisation *self, const tk_frame *frame, tokui_error *err)
{
    const tk_model *model = self->search->truth->model;
    TK_TRY(bind(model, frame, &self->on_all, err));
    tk_metric metric = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, &self->scratch);
    for (size_t j = 0; !self->scratch.failed && j < model->dim; j++)
        metric.scale[j] = 1 / sqrt((double)frame->n);
    if (!self->scratch.failed)
        self->best->regularity.axes = tk_axes_of(&metric, &self->best->arena);
    return self->scratch.failed || self->best->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status find(optimisation *self, tokui_error *err)
{
    const tk_best_search *search = self->search;
    tk_best *best = self->best;
    TK_TRY(draw(self, best->rows, ROWS_STREAM, &self->sample, err));
    const tk_frame frame = tk_frame_whole(self->sample.table);
    if (search->is_truth) {
        TK_TRY(start_at_truth(self, &frame, err));
    } else {
        tk_maximum top = {.value = NAN};
        TK_TRY(maximise(self, &top, err));
        if (!isfinite(top.value))
            return TOKUI_OK;
        best->w = top.w;
        const bool misses = top.value < self->sample.truth.log_lik - SHORTFALL;
        if (misses && best->model->dim > 0)
            TK_TRY(check_rebuilt(self, &frame, top.value, err));
        if (best->why_none)
            return TOKUI_OK;
        best->containment = misses ? TK_MISSES_TRUTH : TK_HOLDS_TRUTH;
    }
    const tk_fitted_point point = {self->on_all, &frame,
                                   search->is_truth ? search->truth->w : best->w,
                                   best->containment == TK_HOLDS_TRUTH};
    return has_dense_hessian(self->on_all)
               ? tk_regularity_at(&point, &self->pool, &best->arena, &best->regularity, err)
               : TOKUI_OK;
}

tokui_status tk_best_find(const tk_best_search *search, size_t n, tk_best *best, tokui_error *err)
{
    best->rows = rows_for(search, n);
    best->containment = search->is_truth || search->nests_truth ? TK_HOLDS_TRUTH : TK_UNDECIDED;
    /* The losses of a series' rows are given their neighbours, and w0 does not minimise those. */
    if (search->nests_truth || search->truth->model->is_series || search->example->is_series ||
        !search->example->type->rebind || (search->is_truth && !has_dense_hessian(search->example)))
        return TOKUI_OK;
    optimisation self = {search, n, .best = best};
    tokui_error failure = {0};
    tk_pool_part(search->pool, 0, &self.pool);
    const tokui_status status = find(&self, &failure);
    tk_model_free(self.on_some);
    tk_model_free(self.on_all);
    tk_model_free(self.rebuilt_on_all);
    tk_model_free(self.rebuilt);
    tk_sample_free(&self.second_pilot);
    tk_arena_free(&self.inference.arena);
    tk_sample_free(&self.pilot);
    tk_sample_free(&self.sample);
    tk_arena_free(&self.scratch);
    if (status != TOKUI_OK && status != TOKUI_EDATA && status != TOKUI_ENUMERIC)
        return tk_fail(err, status, "%s", failure.message);
    if (status != TOKUI_OK)
        best->regularity.nu = (tk_mean){NAN, NAN};
    return TOKUI_OK;
}

bool tk_best_serves(const tk_best_search *search, const tk_best *best, size_t n)
{
    return !search->truth->inputs.are_fixed && best->rows == rows_for(search, n);
}

void tk_best_borrow(tk_best *best, const tk_best *from)
{
    *best = (tk_best){.containment = from->containment,
                      .rows = from->rows,
                      .model = from->model,
                      .w = from->w,
                      .regularity = from->regularity,
                      .why_none = from->why_none,
                      .is_borrowed = true};
}

void tk_best_free(tk_best *best)
{
    if (!best->is_borrowed)
        tk_model_free(best->model);
    tk_arena_free(&best->arena);
}

tokui_status tk_baseline_of(const tk_best *best, const tk_sample *sample, bool weighted,
                            tk_arena *arena, tk_baseline *baseline, tokui_error *err)
{
    *baseline = (tk_baseline){sample->truth, NULL, best->containment != TK_MISSES_TRUTH};
    if (baseline->is_truth)
        return TOKUI_OK;
    const tk_frame frame = tk_frame_whole(sample->table);
    tk_model *rebound = NULL;
    tokui_status status = bind(best->model, &frame, &rebound, err);
    if (status == TOKUI_OK)
        status = tk_score_rows(rebound, best->w, arena, &baseline->scored, err);
    if (status == TOKUI_OK && !isfinite(baseline->scored.log_lik))
        status = tk_fail(err, TOKUI_ENUMERIC, "a row has no density at the best parameter");
    if (status == TOKUI_OK && weighted)
        status =
            tk_score_weights(&best->regularity, rebound, best->w, arena, &baseline->weights, err);
    tk_model_free(rebound);
    return status;
}
