/* tokui_compare: every candidate assessed, side by side on the threads, then ranked. */
#include <stdlib.h>
#include <string.h>

#include "base/jobs.h"
#include "study/assess.h"
#include "study/compare/optimize.h"
#include "study/compare/transfer.h"
#include "study/nested.h"
#include "study/sketch/sketching.h"
#include "study/subsets/subsets.h"
#include "study/validation.h"

typedef struct turn {
    size_t index;
    double effort;
} turn;

typedef struct comparison {
    tk_study *study;
    turn *turns;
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
    const turn *a = first, *b = second;
    return a->effort != b->effort ? (a->effort > b->effort) - (a->effort < b->effort)
                                  : (a->index > b->index) - (a->index < b->index);
}

/* On threads the quickest go first, so that a stop finds the most finished, and idle threads join
 * the last. Ranks cannot do that, so they start with the longest. */
static const turn *turn_of(const comparison *self, size_t item)
{
    const bool is_shared = tk_is_shared(self->study->settings.options.cluster);
    return &self->turns[is_shared ? self->study->count - 1 - item : item];
}

static tokui_status assess(tk_assessment *assessment, tokui_error *err)
{
    TK_TRY(tk_assessment_run(assessment, err));
    TK_TRY(tk_sketch_model(assessment, err));
    return tk_validate(assessment, err);
}

static tokui_status run_candidate(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    const comparison *self = context;
    const tk_study *study = self->study;
    const turn *own = turn_of(self, item);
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

static tokui_status send_candidate(void *context, size_t item, tk_text *bytes, tokui_error *err)
{
    const comparison *self = context;
    tokui_result *result = self->study->result;
    if (item >= result->model_count)
        return tk_fail(err, TOKUI_EINVAL, "the ranks were given different models");
    TK_TRY(run_candidate(context, item, 0, err));
    tk_pack_model(&result->models[turn_of(self, item)->index], result->n, bytes);
    return TOKUI_OK;
}

static tokui_status take_candidate(void *context, size_t item, const char *bytes, size_t length,
                                   tokui_error *err)
{
    const comparison *self = context;
    const turn *own = turn_of(self, item);
    tokui_result *result = self->study->result;
    tk_pool_advance(self->study->pool, self->share * own->effort / self->effort);
    return tk_unpack_model(bytes, length, result->n, &result->models[own->index], err);
}

static tokui_status run_candidates(tk_study *study, tokui_error *err)
{
    comparison self = {study, TK_NEW(&study->arena, turn, study->count), 0,
                       tk_pool_claim(study->pool, 1)};
    if (!self.turns)
        return tk_no_memory(err);
    for (size_t m = 0; m < study->count; m++) {
        const tk_plan plan = plan_of(study, m);
        self.turns[m] = (turn){m, tk_effort_of(study->models[m], &plan) + 1e-6};
        self.effort += self.turns[m].effort;
    }
    qsort(self.turns, study->count, sizeof *self.turns, by_effort);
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

static tokui_status compare(tk_study *study, tokui_error *err)
{
    const tokui_cluster *cluster = study->settings.options.cluster;
    for (size_t m = 0; m < study->count; m++)
        TK_TRY(tk_check_test_table(study, m, err));
    TK_TRY(tk_cluster_check(cluster, err));
    TK_TRY(run_candidates(study, err));
    if (!tk_is_leader(cluster))
        return TOKUI_OK;
    if (study->settings.wanted & TK_WANT_THEORY)
        TK_TRY(tk_assess_nested(study, err));
    return outcome_of(study, err);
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
