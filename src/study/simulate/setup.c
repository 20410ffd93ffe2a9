#include "study/simulate/setup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "study/setup/candidates.h"
#include "study/simulate/algebra.h"
#include "study/simulate/fingerprint.h"
#include "study/simulate/presets.h"
#include "study/simulate/theory.h"

enum { USUAL_REPEATS = 100, MAX_N = 10000000 };

static tokui_status check(const tokui_experiment *asked, const tk_settings *settings,
                          tokui_error *err)
{
    const tokui_options *options = &settings->options;
    if (!asked->truth || !asked->n || asked->n_count == 0)
        return tk_fail(err, TOKUI_EINVAL, "a simulation needs a preset, or a truth and some n");
    if (asked->n_count > TK_MAX_SIZES)
        return tk_fail(err, TOKUI_EINVAL, "n has %zu values; the limit is %d", asked->n_count,
                       TK_MAX_SIZES);
    for (size_t s = 0; s < asked->n_count; s++)
        if (asked->n[s] < 2 || asked->n[s] > MAX_N)
            return tk_fail(err, TOKUI_EINVAL, "n is %zu; it must be from 2 to %d", asked->n[s],
                           MAX_N);
    if (asked->test_rows == 1 || asked->test_rows > MAX_N)
        return tk_fail(err, TOKUI_EINVAL, "test-rows is %zu; it must be from 2 to %d",
                       asked->test_rows, MAX_N);
    if (!(asked->lambda >= 0 && isfinite(asked->lambda)) ||
        (asked->multiplicity && asked->lambda == 0))
        return tk_fail(err, TOKUI_EINVAL, "lambda must be above 0, and a multiplicity needs it");
    if ((unsigned)asked->ladder > TOKUI_LADDER_OFF)
        return tk_fail(err, TOKUI_EINVAL, "ladder is %d, which is no tokui_ladder",
                       (int)asked->ladder);
    if (asked->design && asked->design->rows == 0)
        return tk_fail(err, TOKUI_EDATA, "%s has no rows", asked->design->name);
    if (options->test || options->predict || options->refit || options->kfold || options->group ||
        options->local || options->optimize || options->subsets || settings->sampler == TK_SGLD)
        return tk_fail(
            err, TOKUI_EINVAL,
            "test, predict, refit, kfold, group, local, optimize, subsets and sgld do not "
            "apply to a simulation");
    if (options->criteria || options->route || options->time_limit > 0)
        return tk_fail(err, TOKUI_EINVAL,
                       "criteria, route and time-limit do not apply to a simulation");
    return TOKUI_OK;
}

static int ascending(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static tokui_status allocate(const tk_trial_setup *setup, tokui_simulation *self, tokui_error *err)
{
    const tokui_experiment *asked = &setup->experiment;
    const size_t models = setup->subjects.count - 1;
    self->repeats = asked->repeats ? asked->repeats : USUAL_REPEATS;
    if (self->repeats > TK_MAX_FITS / models / asked->n_count)
        return tk_fail(
            err, TOKUI_EINVAL,
            "%zu repeats of %zu models at %zu values of n are more than %d fits, the limit",
            self->repeats, models, asked->n_count, TK_MAX_FITS);
    if (asked->lambda > 0 && models > 1)
        return tk_fail(err, TOKUI_EINVAL, "lambda is for one candidate, and there are %zu", models);
    TK_TRY(tk_result_new(TK_COMPARE, models, &self->candidates, err));
    self->candidates->seed = setup->settings.options.seed;
    self->sizes = tk_arena_copy(&self->arena, asked->n, asked->n_count, sizeof *asked->n);
    self->rows = TK_NEW(&self->arena, tk_row, models * asked->n_count);
    self->outcomes = TK_NEW(&self->arena, tk_outcome, models * asked->n_count * self->repeats);
    self->versions = TK_NEW(&self->arena, const char *, asked->n_count * self->repeats);
    if (self->arena.failed)
        return tk_no_memory(err);
    qsort(self->sizes, asked->n_count, sizeof *self->sizes, ascending);
    for (size_t s = 0; s < asked->n_count; s++)
        if (s == 0 || self->sizes[s] != self->sizes[s - 1])
            self->sizes[self->size_count++] = self->sizes[s];
    return TOKUI_OK;
}

static tokui_status name_values(const tk_model *model, const double *w, tk_arena *scratch,
                                tk_arena *arena, tk_named_values *named, tokui_error *err)
{
    void *work = model->type->work_new(model, scratch);
    *named =
        (tk_named_values){model->output_count, TK_NEW(arena, const char *, model->output_count),
                          TK_NEW(arena, double, model->output_count)};
    if (arena->failed || scratch->failed)
        return tk_no_memory(err);
    model->type->outputs(model, work, w, named->values);
    for (size_t p = 0; p < named->count; p++)
        named->names[p] = tk_arena_strdup(arena, model->output_names[p]);
    return TOKUI_OK;
}

static tokui_status describe_truth(const tk_trial_setup *setup, tk_arena *scratch,
                                   tokui_simulation *self, tokui_error *err)
{
    tk_arena *arena = &self->arena;
    self->preset = tk_arena_strdup(arena, setup->experiment.preset);
    self->truth = tk_arena_strdup(arena, setup->subjects.items->spec->name);
    self->inputs = tk_arena_strdup(arena, setup->truth.inputs.description);
    self->has_fixed_inputs = setup->truth.inputs.are_fixed;
    self->beta = setup->settings.options.beta;
    TK_TRY(name_values(setup->truth.model, setup->truth.w, scratch, arena, &self->parameters, err));
    /* What is left of a given zero. */
    for (size_t p = 0; setup->experiment.at && p < self->parameters.count; p++)
        if (fabs(self->parameters.values[p]) < 1e-13)
            self->parameters.values[p] = 0;
    return TOKUI_OK;
}

static void describe_model(const tk_trial_setup *setup, const tk_subject *subject,
                           const tk_model *model, tk_model_result *result)
{
    result->name = tk_arena_strdup(&result->arena, subject->spec->name);
    result->prior = tk_arena_strdup(&result->arena, model->prior);
    result->dim = model->dim;
    const char *no_ladder =
        setup->settings.options.beta != 1 ? TK_NEEDS_BETA_ONE
        : setup->experiment.ladder != TOKUI_LADDER_OFF || tk_fits_exactly(setup, model) ? NULL
        : setup->experiment.preset ? "it needs the ladder of temperatures; add --ladder"
                                   : "it needs the ladder of temperatures; leave out --no-ladder";
    if (model->improper || no_ladder)
        tk_result_set_null(result, TK_FREE_ENERGY, model->improper ? model->improper : no_ladder);
    if (no_ladder)
        tk_result_set_null(result, TK_WBIC, no_ladder);
}

/* The candidates on the first data set. */
typedef struct first_models {
    tk_trial_setup *setup;
    tokui_simulation *result;
    tk_model **models;
} first_models;

static tokui_status find_best(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    const first_models *self = context;
    const tk_trial_setup *setup = self->setup;
    const tk_subject *subject = &setup->subjects.items[1 + index];
    const tk_model *model = self->models[index];
    const tk_best_search search = {&setup->truth,
                                   subject,
                                   model,
                                   tk_nests_truth(setup, subject, model),
                                   strcmp(subject->spec->name, self->result->truth) == 0,
                                   setup->settings.options.seed,
                                   setup->pool};
    tk_theory by_algebra;
    TK_TRY(tk_theory_by_algebra(setup, subject, model, &by_algebra, err));
    for (size_t size = 0; size < self->result->size_count; size++) {
        tk_best *best = tk_best_of(setup, index, size);
        tk_row *row = tk_row_of(self->result, index, size);
        const size_t n = self->result->sizes[size];
        if (size > 0 && tk_best_serves(&search, best - 1, n)) {
            tk_best_borrow(best, best - 1);
            row->theory = row[-1].theory;
        } else {
            TK_TRY(tk_best_find(&search, n, best, err));
            row->theory = tk_theory_of(setup, subject, model, best, &by_algebra);
        }
    }
    return TOKUI_OK;
}

static tokui_status describe_candidates(first_models *self, tk_sample *data, tokui_error *err)
{
    const tk_trial_setup *setup = self->setup;
    tokui_simulation *result = self->result;
    const size_t models = result->candidates->model_count;
    for (size_t m = 0; m < models; m++) {
        const tk_subject *subject = &setup->subjects.items[1 + m];
        TK_TRY(tk_blame_candidate(subject->spec->name,
                                  tk_subject_build(subject, data->table, &self->models[m], err),
                                  err));
        describe_model(setup, subject, self->models[m], &result->candidates->models[m]);
        result->has_families |= subject->family != NULL;
    }
    TK_TRY(tk_pool_for(setup->pool, models, find_best, self, err));
    tk_candidate *candidates = TK_NEW(&data->arena, tk_candidate, models);
    if (!candidates)
        return tk_no_memory(err);
    for (size_t m = 0; m < models; m++)
        candidates[m].spec = setup->subjects.items[1 + m].spec;
    TK_TRY(tk_find_nested_files(candidates, self->models, models, setup->pool, &result->arena,
                                &self->setup->nested_files, err));
    for (size_t r = 0; r < models * result->size_count; r++) {
        const tk_best *best = &setup->best[r];
        tk_row *row = &result->rows[r];
        row->containment = best->containment;
        row->why_no_best = best->why_none;
        row->search_rows = best->rows;
        if (best->containment == TK_MISSES_TRUTH)
            TK_TRY(
                name_values(best->model, best->w, &data->arena, &result->arena, &row->best, err));
    }
    return TOKUI_OK;
}

static tokui_status describe(tk_trial_setup *setup, tk_sample *data, tokui_simulation *self,
                             tokui_error *err)
{
    const size_t models = self->candidates->model_count;
    TK_TRY(describe_truth(setup, &data->arena, self, err));
    TK_TRY(tk_trial_data(setup, self->sizes[self->size_count - 1], 0, data, err));
    first_models all = {setup, self, TK_NEW(&data->arena, tk_model *, models)};
    const tokui_status status =
        all.models ? describe_candidates(&all, data, err) : tk_no_memory(err);
    for (size_t m = 0; all.models && m < models; m++)
        tk_model_free(all.models[m]);
    TK_TRY(status);
    self->example = data->table;
    data->table = NULL;
    /* The letter keeps a spreadsheet from reading it as a number. */
    snprintf(self->fingerprint, sizeof self->fingerprint, "s%08x", (unsigned)tk_fingerprint(setup));
    return tk_result_check(self->candidates, err);
}

tokui_status tk_simulation_set_up(const tokui_experiment *experiment, const tokui_options *options,
                                  tk_arena *arena, tk_trial_setup *setup, tokui_simulation *result,
                                  tokui_error *err)
{
    tokui_experiment *asked = &setup->experiment;
    TK_TRY(tk_options_copy(asked, sizeof *asked, experiment, err));
    TK_TRY(tk_settings_read(options, &setup->settings, err));
    options = &setup->settings.options;
    TK_TRY(tk_apply_preset(asked, &setup->preset_design, err));
    TK_TRY(check(asked, &setup->settings, err));
    TK_TRY(tk_subjects_read(asked, arena, &setup->subjects, err));
    TK_TRY(allocate(setup, result, err));
    setup->result = result;
    if (!(setup->best = TK_NEW(arena, tk_best, (setup->subjects.count - 1) * result->size_count)))
        return tk_no_memory(err);
    /* Data sets take the streams from number 2 on, by their n. */
    const tk_random root = tk_random_seed(options->seed), stream = tk_random_child(&root, 0);
    TK_TRY(tk_truth_make(asked, &setup->subjects, &stream, arena, &setup->truth, err));
    TK_TRY(tk_pool_new(options->threads, options->progress, options->user, &setup->pool, err));
    setup->pool->progress->monitor = options->monitor;
    tk_sample data = {0};
    const tokui_status status = describe(setup, &data, result, err);
    tk_sample_free(&data);
    return status;
}

void tk_trial_setup_free(tk_trial_setup *setup)
{
    const size_t rows = setup->best ? (setup->subjects.count - 1) * setup->result->size_count : 0;
    for (size_t r = 0; r < rows; r++)
        tk_best_free(&setup->best[r]);
    tk_pool_free(setup->pool);
    tk_model_free(setup->truth.model);
    tokui_table_free(setup->preset_design);
}
