#include "study/study.h"

#include <string.h>

#include "model/callbacks.h"
#include "result/ranking.h"
#include "study/checks.h"
#include "study/setup/spelling.h"

/* Numbers in memory at once, of the results by row. */
static const double MAX_RESULTS = 2e8;

static tokui_status adopt(tk_study *study, size_t index, const char *name, tokui_error *err)
{
    const tk_model *model = study->models[index];
    tk_model_result *result = &study->result->models[index];
    result->name = name ? tk_arena_strdup(&result->arena, name)
                        : tk_arena_printf(&result->arena, "model %zu", index + 1);
    if (study->candidates.items &&
        strcmp(tk_stream_name(study, index), result->name ? result->name : "") != 0)
        result->spec = tk_arena_strdup(&result->arena, tk_stream_name(study, index));
    result->prior = tk_arena_strdup(&result->arena, model->prior);
    result->dim = model->dim;
    if (result->arena.failed)
        return tk_no_memory(err);
    return tk_check_candidate(study, index, err);
}

/* Everything but the models, once the frame is known. */
static tokui_status prepare(tk_study *study, tk_command command, size_t count, tokui_error *err)
{
    const tokui_options *options = &study->settings.options;
    const tk_frame *frame = &study->candidates.frame;
    if (command == TK_FIT && count > 1)
        return tk_fail(err, TOKUI_EINVAL,
                       "fit takes one model, and this names %zu; compare ranks several", count);
    if (command == TK_COMPARE &&
        (options->beta != 1 || options->local || options->latent || options->prior_only))
        return tk_fail(err, TOKUI_EINVAL,
                       "--beta, --latent, --local and --prior-only are options of fit");
    if (options->future >= frame->n)
        return tk_fail(err, TOKUI_EINVAL,
                       "--future is %zu, which leaves none of the %zu observations to predict",
                       options->future, frame->n);
    if (options->subsets && !study->subsets)
        return tk_fail(err, TOKUI_EINVAL, "subsets needs compare and a regression");
    if (options->optimize || options->by)
        return tk_fail(err, TOKUI_EINVAL,
                       "optimize needs compare and a spec, and by needs optimize");
    if (study->settings.sampler == TK_SGLD &&
        (command == TK_COMPARE || options->temper || study->settings.options.route))
        return tk_fail(
            err, TOKUI_EINVAL,
            "sgld is not exact, so it cannot run a ladder; use it in fit, or use langevin");
    if ((double)count * (double)frame->n > MAX_RESULTS)
        return tk_fail(err, TOKUI_EINVAL,
                       "%zu candidates on %zu rows are past the limit of %g candidates times rows; "
                       "compare fewer at a time",
                       count, frame->n, MAX_RESULTS);
    if (!(study->models = TK_NEW(&study->arena, tk_model *, count)))
        return tk_no_memory(err);
    study->count = count;
    TK_TRY(tk_result_new(command, count, &study->result, err));
    tokui_result *result = study->result;
    result->seed = options->seed;
    result->n = frame->n;
    result->future = options->future;
    result->level = options->level;
    result->dropped_rows = study->left_out.dropped_rows;
    if (frame->table)
        result->data = tk_arena_strdup(&result->arena, frame->table->name);
    tk_warn_of_dropped_rows(result, frame, study->left_out.dropped_rows);
    tk_warn_of_dropped_rows(result, &study->test, study->left_out_of_test.dropped_rows);
    TK_TRY(tk_folds_of(frame, options, &study->arena, &study->folds, err));
    if (study->folds.groups.codes) {
        result->group_count = study->folds.groups.count;
        result->groups =
            tk_arena_copy(&result->arena, study->folds.groups.codes, frame->n, sizeof(size_t));
    }
    return TOKUI_OK;
}

tokui_status tk_study_read(tk_study *study, const tokui_table *table, const char *const *specs,
                           size_t count, const tokui_options *options, tokui_error *err)
{
    tk_candidates *candidates = &study->candidates;
    TK_TRY(tk_settings_start(options, &study->settings, &study->pool, err));
    options = &study->settings.options;
    study->table = table;
    TK_TRY(tk_candidates_read(table, specs, count, &study->arena, candidates, err));
    TK_TRY(tk_rows_for(candidates, table, options->drop_missing, &study->arena, &candidates->frame,
                       &study->left_out, err));
    return options->test ? tk_rows_for(candidates, options->test, options->drop_missing,
                                       &study->arena, &study->test, &study->left_out_of_test, err)
                         : TOKUI_OK;
}

tokui_status tk_study_build(tk_study *study, tk_command command, tokui_error *err)
{
    const tk_candidates *candidates = &study->candidates;
    TK_TRY(prepare(study, command, candidates->count, err));
    for (size_t m = 0; m < study->count; m++) {
        TK_TRY(tk_candidate_build(candidates, m, &study->models[m], err));
        if (study->pilot_variance > 0 && study->models[m]->pilot_variances)
            study->models[m]->pilot_variances[0] = study->pilot_variance;
    }
    TK_TRY(tk_share_pilots(study->models, study->count, err));
    for (size_t m = 0; m < study->count; m++)
        TK_TRY(adopt(study, m, candidates->items[m].spec->name, err));
    tk_warn_of_missing_responses(study);
    tk_check_comparable(study);
    return tk_check_spelling(candidates, study->result, err);
}

tokui_status tk_study_of_callbacks(tk_study *study, tk_command command,
                                   const tokui_model *const *models, size_t count,
                                   const tokui_options *options, tokui_error *err)
{
    TK_TRY(tk_settings_start(options, &study->settings, &study->pool, err));
    options = &study->settings.options;
    if (!models || count == 0 || count > TK_MAX_CANDIDATES)
        return tk_fail(err, TOKUI_EINVAL, "from 1 to %d models are needed", TK_MAX_CANDIDATES);
    if (options->test || options->predict || options->group)
        return tk_fail(err, TOKUI_EINVAL, "test, predict and group need a model of a table");
    for (size_t m = 0; m < count; m++) {
        tk_model *model = NULL;
        const char *name = NULL;
        TK_TRY(tk_callback_model(models[m], &model, &name, err));
        if (m == 0)
            study->candidates.frame.n = model->n;
        const tokui_status status = m == 0 ? prepare(study, command, count, err) : TOKUI_OK;
        if (status != TOKUI_OK) {
            tk_model_free(model);
            return status;
        }
        study->models[m] = model;
        TK_TRY(adopt(study, m, name, err));
    }
    return TOKUI_OK;
}

tokui_status tk_study_check_interrupt(const tk_study *study, bool always, tokui_error *err)
{
    return atomic_load(&study->pool->progress->is_interrupted) &&
                   (always || !study->settings.options.partial_results)
               ? tk_fail(err, TOKUI_ECANCELLED, "interrupted")
               : TOKUI_OK;
}

tokui_status tk_study_store(tk_study *study, bool is_lasting, tokui_error *err)
{
    if (!(study->store = tk_store_new(study->count)))
        return tk_no_memory(err);
    const bool keeps = study->settings.options.keep;
    TK_TRY(
        tk_store_fill(study->store, &study->candidates, study->models, is_lasting || keeps, err));
    if (keeps && !tk_store_share(study->store, &study->result->arena))
        return tk_no_memory(err);
    for (size_t m = 0; keeps && m < study->count; m++)
        study->result->models[m].fitted = &study->store->fits[m];
    return TOKUI_OK;
}

tokui_status tk_study_rank(tk_study *study, tokui_error *err)
{
    if (study->is_ranked)
        return TOKUI_OK;
    study->is_ranked = true;
    study->result->subsets = study->subsets;
    study->subsets = NULL;
    if (study->result->subsets)
        tk_warnings_copy(&study->result->arena, &study->result->warnings,
                         &study->result->subsets->warnings);
    tk_pool anyway;
    tk_pool_past_stop(study->pool, &anyway);
    const bool may_stop = !study->is_given_anyway && study->settings.options.time_limit == 0;
    return tk_rank_models(study->result, may_stop ? study->pool : &anyway, err);
}

static tokui_status hand_over(tk_study *study, tokui_result **result, tokui_error *err)
{
    if (!result)
        return tk_fail(err, TOKUI_EINVAL, "the result needs a place to go");
    TK_TRY(tk_study_rank(study, err));
    TK_TRY(tk_result_check(study->result, err));
    *result = study->result;
    study->result = NULL;
    return TOKUI_OK;
}

tokui_status tk_study_close(tk_study *study, tokui_status status, tokui_result **result,
                            tokui_error *err)
{
    if (status == TOKUI_OK || (study->is_given_anyway && result)) {
        const tokui_status handed = hand_over(study, result, err);
        status = handed == TOKUI_OK ? status : handed;
    }
    tokui_result_free(study->result);
    if (study->subsets)
        tk_arena_free(&study->subsets->arena);
    for (size_t m = 0; !study->store && m < study->count; m++)
        tk_model_free(study->models[m]);
    tk_store_release(study->store);
    tk_pool_free(study->pool);
    tk_arena_free(&study->arena);
    return status;
}
