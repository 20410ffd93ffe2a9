#include "study/study.h"

#include <string.h>

#include "base/special.h"
#include "model/callbacks.h"
#include "model/language/model.h"
#include "result/ranking.h"
#include "study/spelling.h"

/* Numbers in memory at once: of the results by row, and of one model's draws. */
static const double MOST_RESULTS = 2e8, MOST_DRAWN = 1e9;

/* About how many of them the sampler adds to each draw. */
enum { RECORD_WIDTH = 20 };

static tokui_status check_draws(const tk_study *study, const tk_model *model, tokui_error *err)
{
    const bool temper = study->result->command == TK_COMPARE || study->settings.options.temper;
    const tk_plan plan = tk_plan_for(&study->settings, model, "", temper);
    const size_t width = tk_max_size(model->dim, model->output_count) + RECORD_WIDTH;
    if ((double)(plan.chains * plan.draws) * (double)width > MOST_DRAWN)
        return tk_fail(err, TOKUI_EINVAL,
                       "%zu chains of %zu draws of %zu parameters are past the limit of %g "
                       "numbers; lower --iterations or --chains",
                       plan.chains, plan.draws, width - RECORD_WIDTH, MOST_DRAWN);
    return TOKUI_OK;
}

static tokui_status check_model(const tk_study *study, const tk_model *model, tokui_error *err)
{
    const tokui_options *options = &study->settings.options;
    const bool refits = options->refit || study->folds.count > 0;
    if (model->n != study->candidates.frame.n)
        return tk_fail(err, TOKUI_EINVAL, "it has %zu observations, where the first has %zu",
                       model->n, study->candidates.frame.n);
    if (refits && model->is_series)
        return tk_fail(
            err, TOKUI_EINVAL,
            "its rows form a series, so none can be left out for a refit; use --future, or --test "
            "with a later stretch");
    if (options->subsample && model->is_series)
        return tk_fail(err, TOKUI_EINVAL, "its rows form a series, so they cannot be subsampled");
    if ((refits || options->future || options->subsample) &&
        !(model->type->rebind && model->type->pointwise))
        return tk_fail(err, TOKUI_EINVAL, "refits need the functions pointwise and log_lik_of");
    if (!study->settings.automatic || !tk_language_model_effects(model))
        TK_TRY(tk_check_fold_count(&study->folds, options, err));
    if (study->settings.sampler == TK_GIBBS &&
        !(model->type->latent.gibbs && !options->local &&
          (options->beta == 1 || model->type->latent.at_any_beta)))
        return tk_fail(err, TOKUI_EINVAL,
                       "it has no Gibbs sampler here; reduced_rank has one, and at beta = 1 so do "
                       "mixture and latent_class");
    if (study->settings.metric == TK_METRIC_DENSE && model->dim > TK_MAX_DENSE_DIM)
        return tk_fail(err, TOKUI_EINVAL, "a dense metric takes at most %d parameters, not %zu",
                       TK_MAX_DENSE_DIM, model->dim);
    return check_draws(study, model, err);
}

static void note_doubts(const tk_study *study, size_t index)
{
    tk_model_result *result = &study->result->models[index];
    tk_warnings_copy(&result->arena, &result->warnings, &study->models[index]->warnings);
    if (study->models[index]->is_series && study->result->dropped_rows > 0)
        TK_WARN(result, "broken_series",
                "its rows form a series, and those on either side of a dropped one count as "
                "neighbours. Leave out --drop-missing, and a missing response is a gap.");
    else if (study->models[index]->is_series && study->candidates.items &&
             study->candidates.frame.table->empty_before &&
             study->candidates.items[index].columns.aside == 0)
        TK_WARN(result, "broken_series",
                "its rows form a series, and those on either side of an empty row of the file "
                "count as neighbours. Write NA in a gap, or name separate series by sequence=.");
    for (size_t earlier = 0; earlier < index; earlier++)
        if (strcmp(study->result->models[earlier].name, result->name) == 0) {
            TK_WARN(result, "repeated_model",
                    "it is given more than once, so its probability and weights are split among "
                    "the copies. Give it once.");
            return;
        }
}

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
    note_doubts(study, index);
    return tk_blame_candidate(result->name, check_model(study, model, err), err);
}

static void note_dropped(tokui_result *result, const tk_frame *frame, size_t dropped)
{
    if (frame->table && dropped > 0)
        TK_WARN(result, "dropped_rows",
                "%zu of the %zu rows of %s were dropped from every model, for a missing or "
                "non-numeric cell.",
                dropped, frame->table->rows, frame->table->name);
}

static void note_missing(const tk_study *study)
{
    tokui_result *result = study->result;
    const tokui_table *table = study->candidates.frame.table, *given = study->table;
    const size_t count = result->missing_cells =
        study->models[0]->missing_cells + study->left_out.missing_cells;
    if (study->left_out_of_test.missing_cells > 0)
        TK_WARN(result, "missing_responses",
                "rows of %s that have no response are left out of the test loss.",
                study->test.table->name);
    if (count > 0)
        TK_WARN(result, "missing_responses",
                "%zu response%s missing in %s%s, and integrated out. That is right unless whether "
                "a value is missing depends on the value itself. %s",
                count, count == 1 ? " is" : "s are", table->name,
                table != given ? ", counting each empty line as a gap in the series" : "",
                table != given ? "Remove the lines if they are no gaps."
                : study->left_out.missing_cells > 0
                    ? "A row without any response is not counted among the observations."
                    : "--drop-missing leaves their rows out instead.");
}

static void refuse_outcomes(tokui_result *result, size_t m)
{
    result->why_unranked =
        tk_arena_printf(&result->arena,
                        "%s and %s describe different events: they differ in the rows that they "
                        "censor, take as extra zeros, reduce to a condition, or transform where "
                        "there is no slope, as at the root of 0",
                        result->models->name, result->models[m].name);
    if (result->why_unranked)
        TK_WARN(result, "incomparable",
                "%s, so the models are not ranked. Compare models that treat those rows alike.",
                result->why_unranked);
}

/* A density changes with the response's unit, and a probability does not. */
static void check_measures(const tk_study *study)
{
    tokui_result *result = study->result;
    for (size_t m = 1; m < study->count && !result->why_unranked; m++) {
        const size_t first = study->models[0]->discrete_responses,
                     own = study->models[m]->discrete_responses;
        if (own == first && study->models[m]->outcome_key != study->models[0]->outcome_key)
            refuse_outcomes(result, m);
        if (own == first)
            continue;
        result->why_unranked = tk_arena_printf(
            &result->arena,
            "%s gives the responses a probability and %s gives them a density, which cannot be "
            "compared",
            result->models[own > first ? m : 0].name, result->models[own > first ? 0 : m].name);
        if (result->why_unranked)
            TK_WARN(result, "incomparable",
                    "%s, so the models are not ranked. Compare discrete models with each other, "
                    "or continuous ones.",
                    result->why_unranked);
    }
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
    if ((double)count * (double)frame->n > MOST_RESULTS)
        return tk_fail(err, TOKUI_EINVAL,
                       "%zu candidates on %zu rows are past the limit of %g candidates times rows; "
                       "compare fewer at a time",
                       count, frame->n, MOST_RESULTS);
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
    note_dropped(result, frame, study->left_out.dropped_rows);
    note_dropped(result, &study->test, study->left_out_of_test.dropped_rows);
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
    note_missing(study);
    check_measures(study);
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
