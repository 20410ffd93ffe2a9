#include "study/checks.h"

#include <string.h>

#include "base/special.h"
#include "model/language/model.h"

/* Numbers in memory at once, of one model's draws. */
static const double MAX_DRAWN = 1e9;
/* About how many of them the sampler adds to each draw. */
enum { RECORD_WIDTH = 20 };

static tokui_status check_draws(const tk_study *study, const tk_model *model, tokui_error *err)
{
    const bool temper = study->result->command == TK_COMPARE || study->settings.options.temper;
    const tk_plan plan = tk_plan_for(&study->settings, model, "", temper);
    const size_t width = tk_max_size(model->dim, model->output_count) + RECORD_WIDTH;
    if ((double)(plan.chains * plan.draws) * (double)width > MAX_DRAWN)
        return tk_fail(err, TOKUI_EINVAL,
                       "%zu chains of %zu draws of %zu parameters are past the limit of %g "
                       "numbers; lower --iterations or --chains",
                       plan.chains, plan.draws, width - RECORD_WIDTH, MAX_DRAWN);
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

static void add_model_warnings(const tk_study *study, size_t index)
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

tokui_status tk_check_candidate(const tk_study *study, size_t index, tokui_error *err)
{
    add_model_warnings(study, index);
    return tk_blame_candidate(study->result->models[index].name,
                              check_model(study, study->models[index], err), err);
}

void tk_warn_of_dropped_rows(tokui_result *result, const tk_frame *frame, size_t dropped)
{
    if (frame->table && dropped > 0)
        TK_WARN(result, "dropped_rows",
                "%zu of the %zu rows of %s were dropped from every model, for a missing or "
                "non-numeric cell.",
                dropped, frame->table->rows, frame->table->name);
}

void tk_warn_of_missing_responses(const tk_study *study)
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
void tk_check_comparable(const tk_study *study)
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
