/* tokui_compare: every candidate assessed, side by side on the threads, then ranked. */
#include "base/jobs.h"
#include "study/assess.h"
#include "study/compare/optimize.h"
#include "study/compare/transfer.h"
#include "study/densities.h"
#include "study/nested.h"
#include "study/sampled.h"
#include "study/sketch/sketching.h"
#include "study/validation.h"

static double effort_of(const tk_model *model)
{
    return (double)(model->dim * model->dim + 1);
}

static double share_of(const tk_study *study, const tk_model *model)
{
    double total = 0;
    for (size_t m = 0; m < study->count; m++)
        total += effort_of(study->models[m]);
    return effort_of(model) / total / (study->folds.count > 0 ? 2 : 1);
}

static tokui_status assess(const tk_study *study, size_t index, tk_plan *plan, tk_run *run,
                           tokui_error *err)
{
    const tk_model *model = study->models[index];
    tk_model_result *result = &study->result->models[index];
    if (study->settings.automatic && model->type->closed_form) {
        tk_pool_advance(study->pool, share_of(study, model));
        TK_TRY(tk_assess_exactly(model, result, err));
        TK_TRY(tk_sketch_model(study, index, NULL, err));
        return tk_validate(study, index, NULL, err);
    }
    *plan = tk_plan_for(&study->settings, model, result->name, true);
    plan->share = share_of(study, model);
    TK_TRY(tk_run_sampler(model, plan, study->pool, run, err));
    TK_TRY(tk_describe_run(run, true, result, err));
    TK_TRY(tk_predictive_of_run(run, NULL, result, err));
    TK_TRY(tk_assess_maximum(run, result, err));
    TK_TRY(tk_sketch_model(study, index, run, err));
    return tk_validate(study, index, run, err);
}

/* Sweeps usually grow, and the longest job should start first. */
static size_t index_of(const tk_study *study, size_t item)
{
    return study->count - 1 - item;
}

static tokui_status run_candidate(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    const tk_study *study = context;
    const size_t index = index_of(study, item);
    tk_plan plan;
    tk_run run = {0};
    const tokui_status status = assess(study, index, &plan, &run, err);
    tk_run_free(&run);
    return tk_blame_candidate(study->result->models[index].name, status, err);
}

static tokui_status send_candidate(void *context, size_t item, tk_text *bytes, tokui_error *err)
{
    const tk_study *study = context;
    if (item >= study->count)
        return tk_fail(err, TOKUI_EINVAL, "the ranks were given different models");
    TK_TRY(run_candidate(context, item, 0, err));
    tk_pack_model(&study->result->models[index_of(study, item)], study->result->n, bytes);
    return TOKUI_OK;
}

static tokui_status take_candidate(void *context, size_t item, const char *bytes, size_t length,
                                   tokui_error *err)
{
    const tk_study *study = context;
    const size_t index = index_of(study, item);
    tk_pool_advance(study->pool, share_of(study, study->models[index]));
    return tk_unpack_model(bytes, length, study->result->n, &study->result->models[index], err);
}

static tokui_status compare(tk_study *study, tokui_error *err)
{
    for (size_t m = 0; m < study->count; m++)
        TK_TRY(tk_check_test_table(study, m, err));
    const tokui_cluster *cluster = study->settings.options.cluster;
    const tk_jobs jobs = {study->count, study, send_candidate, take_candidate, NULL};
    TK_TRY(tk_cluster_check(cluster, err));
    TK_TRY(tk_is_shared(cluster)
               ? tk_jobs_run(&jobs, cluster, study->pool, err)
               : tk_pool_for(study->pool, study->count, run_candidate, study, err));
    return tk_is_leader(cluster) ? tk_assess_nested(study, err) : TOKUI_OK;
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
    const tokui_status status =
        tk_study_of_specs(&study, TK_COMPARE, table, specs, count, options, err);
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
