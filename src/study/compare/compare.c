/* tokui_compare: every candidate assessed, side by side on the threads, then ranked. */
#include <stdlib.h>
#include <string.h>

#include "base/jobs.h"
#include "base/special.h"
#include "study/assessment/criteria.h"
#include "study/compare/optimize.h"
#include "study/criticism/criticism.h"
#include "study/fit/forecast.h"
#include "study/plot_data/plot_data.h"
#include "study/sbic/nested.h"
#include "study/store/transfer.h"
#include "study/subsets/subsets.h"
#include "study/validation/validation.h"

typedef struct task {
    size_t index;
    double effort;
} task;

typedef struct comparison {
    tk_study *study;
    task *tasks;
    double effort; /* of all */
    double share;  /* of the whole call, that they take */
} comparison;

static tk_plan plan_of(const tk_study *study, size_t index)
{
    tk_plan plan = tk_plan_for(&study->settings, study->models[index], tk_stream_name(study, index),
                               tk_wants_tempering(&study->settings));
    plan.may_temper = true;
    return plan;
}

static int by_effort(const void *first, const void *second)
{
    const task *a = first, *b = second;
    return a->effort != b->effort ? (a->effort > b->effort) - (a->effort < b->effort)
                                  : (a->index > b->index) - (a->index < b->index);
}

/* On threads the quickest go first, so that a stop finds the most finished, and idle threads join
 * the last. Ranks cannot do that, so they start with the longest. */
static const task *task_of(const comparison *self, size_t item)
{
    const bool is_shared = tk_is_shared(self->study->settings.options.cluster);
    return &self->tasks[is_shared ? self->study->count - 1 - item : item];
}

/* The candidates share a limit. Where only the winner's check needs any, few are kept. */
static size_t draws_to_keep(const tk_study *study, const tk_model *model)
{
    static const double MAX_NUMBERS = 1e8, RECORD_WIDTH = 7;
    const tk_settings *settings = &study->settings;
    if (!settings->options.keep && !settings->options.predict && settings->check != TK_FULL_CHECK)
        return TK_QUICK_DRAWS;
    const double share = MAX_NUMBERS / (double)study->count / ((double)model->dim + RECORD_WIDTH);
    return tk_max_size((size_t)share, TK_QUICK_DRAWS);
}

static tokui_status assess(tk_assessment *assessment, tokui_error *err)
{
    TK_TRY(tk_assessment_run(assessment, err));
    TK_TRY(
        tk_assessment_keep(assessment, draws_to_keep(assessment->study, assessment->model), err));
    TK_TRY(tk_absorb_stop(tk_validate(assessment, err), &assessment->inference));
    return tk_plot_data_of_model(assessment, err);
}

static tokui_status run_candidate(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    const comparison *self = context;
    const tk_study *study = self->study;
    const task *own = task_of(self, item);
    tk_model_result *result = &study->result->models[own->index];
    tk_assessment assessment = {study, study->models[own->index], result,
                                .plan = plan_of(study, own->index)};
    const tokui_cluster *cluster = study->settings.options.cluster;
    const size_t at_once =
        tk_is_shared(cluster) ? (size_t)cluster->ranks : tk_pool_threads(study->pool);
    tk_pool_part(study->pool, self->share * own->effort / self->effort, &assessment.pool);
    tk_pool_allow_time(&assessment.pool, 1 / ceil((double)(study->count - item) / (double)at_once));
    assessment.pool.portion.subject = result->name;
    const tokui_status status = tk_assessment_close(&assessment, assess(&assessment, err), err);
    if (status == TOKUI_OK || status == TOKUI_ENOMEM || !study->settings.options.partial_results)
        return status;
    tk_result_clear(result);
    result->failure = status;
    result->error = tk_arena_strdup(&result->arena, err->message);
    tk_record_absence(assessment.plan.wanted, "the model failed", result);
    return TOKUI_OK;
}

/* False for lack of memory. */
static bool move_candidate(tk_channel *channel, const tk_study *study, size_t index)
{
    tk_model_result *model = &study->result->models[index];
    tk_fitted *fitted = &study->store->fits[index];
    const size_t n = study->result->n;
    channel->is_damaged |= tk_move_count(channel, n, n) != n;
    channel->arena = &model->arena;
    tk_move_findings(channel, model, n);
    channel->arena = &fitted->arena;
    tk_move_fitted(channel, fitted);
    return !model->arena.failed && !fitted->arena.failed;
}

static tokui_status send_candidate(void *context, size_t item, tk_text *bytes, tokui_error *err)
{
    const comparison *self = context;
    tokui_result *result = self->study->result;
    if (item >= result->model_count)
        return tk_fail(err, TOKUI_EINVAL, "the ranks were given different models");
    TK_TRY(run_candidate(context, item, 0, err));
    tk_channel channel = {.out = bytes};
    bytes->failed |= !move_candidate(&channel, self->study, task_of(self, item)->index);
    return TOKUI_OK;
}

static tokui_status take_candidate(void *context, size_t item, const char *bytes, size_t length,
                                   tokui_error *err)
{
    const comparison *self = context;
    const task *own = task_of(self, item);
    tk_pool_advance(self->study->pool, self->share * own->effort / self->effort);
    tk_channel channel = {.in = bytes, .left = length};
    if (!move_candidate(&channel, self->study, own->index))
        return tk_no_memory(err);
    return channel.is_damaged || channel.left > 0
               ? tk_fail(err, TOKUI_EINVAL, "the ranks were given different data or programs")
               : TOKUI_OK;
}

static tokui_status run_candidates(tk_study *study, tokui_error *err)
{
    comparison self = {study, TK_NEW(&study->arena, task, study->count), 0,
                       tk_pool_claim(study->pool, 1)};
    if (!self.tasks)
        return tk_no_memory(err);
    for (size_t m = 0; m < study->count; m++) {
        const tk_plan plan = plan_of(study, m);
        self.tasks[m] = (task){m, tk_effort_of(study->models[m], &plan) + 1e-6};
        self.effort += self.tasks[m].effort;
    }
    qsort(self.tasks, study->count, sizeof *self.tasks, by_effort);
    /* Each candidate sees a stop for itself, and says so. */
    tk_pool all;
    tk_pool_past_stop(study->pool, &all);
    const tokui_cluster *cluster = study->settings.options.cluster;
    const tk_jobs jobs = {study->count, &self, send_candidate, take_candidate, NULL};
    return tk_is_shared(cluster)
               ? tk_jobs_run(&jobs, cluster,
                             study->settings.options.time_limit > 0 ? &all : study->pool, err)
               : tk_pool_for(&all, study->count, run_candidate, &self, err);
}

/* A stop, or else the first failure among the candidates. */
static tokui_status outcome_of(tk_study *study, tokui_error *err)
{
    tokui_status status = tk_study_check_interrupt(study, true, err);
    for (size_t m = 0; m < study->count; m++) {
        const tk_model_result *model = &study->result->models[m];
        study->is_given_anyway |= model->method && study->settings.options.partial_results;
        if (model->error && status == TOKUI_OK)
            status = tk_fail(err, model->failure, "%s", model->error);
    }
    return status;
}

/* A full check is of every model, and a quick one of the winners. */
static tokui_status criticise(tk_study *study, tk_pool *pool, tokui_error *err)
{
    const tokui_result *result = study->result;
    for (size_t m = 0; m < study->count; m++) {
        tk_model_result *model = &result->models[m];
        if (study->settings.check == TK_FULL_CHECK || model == result->best_prediction ||
            model == result->best_evidence)
            TK_TRY(tk_criticise(&study->store->fits[m], &study->settings, pool, model, err));
    }
    return TOKUI_OK;
}

static tokui_status use_ranking(tk_study *study, tokui_error *err)
{
    const tokui_options *options = &study->settings.options;
    tokui_result *result = study->result;
    tk_pool anyway;
    tk_pool_past_stop(study->pool, &anyway);
    TK_TRY(tk_study_rank(study, err));
    TK_TRY(criticise(study, study->pool, err));
    if (!options->predict)
        return TOKUI_OK;
    if (study->count > 1)
        TK_TRY(tk_result_add_average(result, &study->settings, err));
    return tk_forecast(result, study->store->fits, options->predict, &study->settings,
                       options->time_limit > 0 ? &anyway : study->pool,
                       result->averaged ? result->averaged : result->models, err);
}

static tokui_status check_tables(const tk_study *study, tokui_error *err)
{
    const tokui_table *new_rows = study->settings.options.predict;
    if (new_rows && !(study->settings.wanted & TK_WANT_PREDICTION))
        return tk_fail(err, TOKUI_EINVAL, "--predict needs prediction among the criteria");
    for (size_t m = 0; m < study->count; m++) {
        tk_model_result *model = &study->result->models[m];
        TK_TRY(tk_check_test_table(study, m, err));
        if (new_rows)
            TK_TRY(tk_blame_candidate(
                model->name, tk_check_forecast(study->models[m], new_rows, model, err), err));
    }
    return TOKUI_OK;
}

static tokui_status compare(tk_study *study, tokui_error *err)
{
    const tokui_cluster *cluster = study->settings.options.cluster;
    TK_TRY(check_tables(study, err));
    TK_TRY(tk_study_store(study, false, err));
    TK_TRY(tk_cluster_check(cluster, err));
    TK_TRY(run_candidates(study, err));
    if (!tk_is_leader(cluster))
        return TOKUI_OK;
    if (study->settings.wanted & TK_WANT_THEORY)
        TK_TRY(tk_assess_nested(study, NULL, err));
    const tokui_status status = outcome_of(study, err);
    if (status == TOKUI_ECANCELLED || (status != TOKUI_OK && !study->is_given_anyway))
        return status;
    tokui_error failure;
    const tokui_status used = use_ranking(study, &failure);
    study->is_given_anyway &= used != TOKUI_ENOMEM;
    return used == TOKUI_OK ? status : tk_fail(err, used, "%s", failure.message);
}

/* Only the leading rank has all the candidates to rank. */
static tokui_status finish(tk_study *study, tokui_status status, tokui_result **result,
                           tokui_error *err)
{
    status = status == TOKUI_OK ? compare(study, err) : status;
    if (status != TOKUI_OK || !result || tk_is_leader(study->settings.options.cluster))
        return tk_study_close(study, status, result, err);
    tk_study_close(study, TOKUI_ECANCELLED, NULL, NULL);
    *result = NULL;
    return TOKUI_OK;
}

/* Each step of a search needs the last, so the leading rank makes it alone. */
static tokui_status optimize(const tokui_table *table, const char *const *specs, size_t count,
                             tokui_options options, tokui_result **result, tokui_error *err)
{
    if (result && !tk_is_leader(options.cluster)) {
        *result = NULL;
        return TOKUI_OK;
    }
    options.cluster = NULL;
    return tk_optimize(table, specs, count, &options, result, err);
}

tokui_status tokui_compare(const tokui_table *table, const char *const *specs, size_t count,
                           const tokui_options *options, tokui_result **result, tokui_error *err)
{
    tk_study study = {0};
    TK_TRY(tk_settings_read(options, &study.settings, err));
    if (study.settings.options.optimize)
        return optimize(table, specs, count, study.settings.options, result, err);
    tokui_status status = tk_study_read(&study, table, specs, count, options, err);
    if (status == TOKUI_OK && study.settings.options.subsets)
        status = tk_search_subsets(&study, err);
    if (status == TOKUI_OK)
        status = tk_study_build(&study, TK_COMPARE, err);
    return finish(&study, status, result, err);
}

tokui_status tokui_compare_models(const tokui_model *const *models, size_t count,
                                  const tokui_options *options, tokui_result **result,
                                  tokui_error *err)
{
    tk_study study = {0};
    const tokui_status status =
        tk_study_of_callbacks(&study, TK_COMPARE, models, count, options, err);
    return finish(&study, status, result, err);
}
