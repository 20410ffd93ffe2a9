#include "study/simulate/setup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/options.h"
#include "model/formula/terms.h"
#include "study/candidates.h"
#include "study/simulate/fingerprint.h"
#include "study/simulate/presets.h"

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
        options->beta != 1 || options->local || options->optimize || options->subsets ||
        settings->sampler == TK_SGLD)
        return tk_fail(
            err, TOKUI_EINVAL,
            "test, predict, refit, kfold, group, beta, local, optimize, subsets and sgld do not "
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

static tokui_status allocate(const tk_bench *bench, tokui_simulation *self, tokui_error *err)
{
    const tokui_experiment *asked = &bench->experiment;
    const size_t models = bench->subjects.count - 1;
    self->repeats = asked->repeats ? asked->repeats : USUAL_REPEATS;
    if (self->repeats > TK_MAX_FITS / models / asked->n_count)
        return tk_fail(
            err, TOKUI_EINVAL,
            "%zu repeats of %zu models at %zu values of n are more than %d fits, the limit",
            self->repeats, models, asked->n_count, TK_MAX_FITS);
    if (asked->lambda > 0 && models > 1)
        return tk_fail(err, TOKUI_EINVAL, "lambda is for one candidate, and there are %zu", models);
    TK_TRY(tk_result_new(TK_COMPARE, models, &self->candidates, err));
    self->candidates->seed = bench->settings.options.seed;
    self->sizes = tk_arena_copy(&self->arena, asked->n, asked->n_count, sizeof *asked->n);
    self->theory = TK_NEW(&self->arena, tk_theory, models);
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

static tokui_status describe_truth(const tk_bench *bench, tk_arena *scratch, tokui_simulation *self,
                                   tokui_error *err)
{
    const tk_model *model = bench->truth.model;
    tk_arena *arena = &self->arena;
    void *work = model->type->work_new(model, scratch);
    self->preset = tk_arena_strdup(arena, bench->experiment.preset);
    self->truth = tk_arena_strdup(arena, bench->subjects.items->spec->name);
    self->inputs = tk_arena_strdup(arena, bench->truth.inputs.description);
    self->parameter_count = model->output_count;
    self->parameter_names = TK_NEW(arena, const char *, model->output_count);
    self->parameters = TK_NEW(arena, double, model->output_count);
    if (arena->failed || scratch->failed)
        return tk_no_memory(err);
    model->type->outputs(model, work, bench->truth.w, self->parameters);
    for (size_t p = 0; p < model->output_count; p++) {
        self->parameter_names[p] = tk_arena_strdup(arena, model->output_names[p]);
        /* What is left of a given zero. */
        if (bench->experiment.at && fabs(self->parameters[p]) < 1e-13)
            self->parameters[p] = 0;
    }
    return TOKUI_OK;
}

static bool has_term(const tk_side *side, const tk_side *other, const tk_term *term)
{
    for (const tk_term *own = side->terms; own < side->terms + side->term_count; own++) {
        size_t shared = 0;
        for (size_t pair = 0; own->order == term->order && pair < own->order * own->order; pair++)
            shared += strcmp(side->labels[own->variables[pair / own->order]],
                             other->labels[term->variables[pair % own->order]]) == 0;
        if (shared == term->order)
            return true;
    }
    return false;
}

/* Whether the candidate's formula holds the truth's. One with offsets or bars must be the same. */
static bool holds_formula(const tk_subject *candidate, const tk_subject *truth)
{
    const tk_side *own = candidate->columns.predictors, *true_one = truth->columns.predictors;
    const char *formula = candidate->spec->formula, *true_formula = truth->spec->formula;
    if (own->extra_count + true_one->extra_count > 0)
        return strcmp(formula, true_formula) == 0;
    bool holds = own->has_intercept >= true_one->has_intercept &&
                 (!candidate->family->write ||
                  strncasecmp(formula, true_formula, strcspn(formula, "~") + 1) == 0);
    for (size_t t = 0; t < true_one->term_count && holds; t++)
        holds = has_term(own, true_one, &true_one->terms[t]);
    return holds;
}

static bool keeps_form(const tk_subject *candidate, const tk_spec *truth)
{
    for (const tk_family_option *option = candidate->family->options; option->name; option++) {
        const tk_option *own = tk_spec_option(candidate->spec, option->name),
                        *other = tk_spec_option(truth, option->name);
        const bool differ =
            own && other ? own->number != other->number && strcmp(own->text, other->text) != 0
                         : own || (other && option->roles & TK_SETS_FORM);
        if (differ && option->roles & (TK_SETS_FORM | TK_FIXES_SPREAD))
            return false;
    }
    return true;
}

static tk_theory theory_of(const tk_bench *bench, const tk_subject *subject, const tk_model *model)
{
    const tokui_experiment *asked = &bench->experiment;
    const tk_subject *truth = bench->subjects.items;
    const tk_nesting *own = &model->nesting, *true_one = &bench->truth.model->nesting;
    if (asked->lambda > 0)
        return (tk_theory){asked->lambda, asked->multiplicity ? asked->multiplicity : 1, true,
                           "given"};
    const bool holds = model->type->theory.learning_coefficient && subject->family &&
                       subject->family == truth->family && keeps_form(subject, truth->spec) &&
                       holds_formula(subject, truth) && true_one->size <= own->size &&
                       true_one->size >= own->least;
    if (!holds)
        return (tk_theory){.lambda = NAN};
    const tk_coefficient known = model->type->theory.learning_coefficient(model, true_one->size);
    return (tk_theory){tk_fraction_value(known.lambda), (size_t)known.multiplicity, known.exact,
                       known.source};
}

static tokui_status describe_candidate(const tk_bench *bench, size_t index, const tokui_table *data,
                                       tokui_simulation *self, tokui_error *err)
{
    const tk_subject *subject = &bench->subjects.items[1 + index];
    tk_model_result *result = &self->candidates->models[index];
    tk_model *model = NULL;
    TK_TRY(
        tk_blame_candidate(subject->spec->name, tk_subject_build(subject, data, &model, err), err));
    result->name = tk_arena_strdup(&result->arena, subject->spec->name);
    result->prior = tk_arena_strdup(&result->arena, model->prior);
    result->dim = model->dim;
    self->has_families |= subject->family != NULL;
    const bool exact = bench->settings.automatic && model->type->conjugacy.closed_form;
    const char *no_ladder = bench->experiment.ladder != TOKUI_LADDER_OFF || exact ? NULL
                            : bench->experiment.preset
                                ? "it needs the ladder of temperatures; add --ladder"
                                : "it needs the ladder of temperatures; leave out --no-ladder";
    if (model->improper || no_ladder)
        tk_result_set_null(result, TK_FREE_ENERGY, model->improper ? model->improper : no_ladder);
    if (no_ladder)
        tk_result_set_null(result, TK_WBIC, no_ladder);
    self->theory[index] = theory_of(bench, subject, model);
    tk_model_free(model);
    return TOKUI_OK;
}

static tokui_status describe(const tk_bench *bench, tk_sample *data, tokui_simulation *self,
                             tokui_error *err)
{
    TK_TRY(describe_truth(bench, &data->arena, self, err));
    TK_TRY(tk_trial_data(bench, self->sizes[self->size_count - 1], 0, data, err));
    for (size_t m = 0; m < self->candidates->model_count; m++)
        TK_TRY(describe_candidate(bench, m, data->table, self, err));
    self->example = data->table;
    data->table = NULL;
    /* The letter keeps a spreadsheet from reading it as a number. */
    snprintf(self->fingerprint, sizeof self->fingerprint, "s%08x", (unsigned)tk_fingerprint(bench));
    return tk_result_check(self->candidates, err);
}

tokui_status tk_simulation_set_up(const tokui_experiment *experiment, const tokui_options *options,
                                  tk_arena *arena, tk_bench *bench, tokui_simulation *result,
                                  tokui_error *err)
{
    tokui_experiment *asked = &bench->experiment;
    TK_TRY(tk_options_copy(asked, sizeof *asked, experiment, err));
    TK_TRY(tk_settings_read(options, &bench->settings, err));
    options = &bench->settings.options;
    TK_TRY(tk_apply_preset(asked, err));
    TK_TRY(check(asked, &bench->settings, err));
    TK_TRY(tk_subjects_read(asked, arena, &bench->subjects, err));
    TK_TRY(allocate(bench, result, err));
    bench->theory = result->theory;
    /* Data sets take the streams from number 2 on, by their n. */
    const tk_random root = tk_random_seed(options->seed), stream = tk_random_child(&root, 0);
    TK_TRY(tk_truth_make(asked, &bench->subjects, &stream, arena, &bench->truth, err));
    tk_sample data = {0};
    const tokui_status status = describe(bench, &data, result, err);
    tk_sample_free(&data);
    TK_TRY(status);
    TK_TRY(tk_pool_new(options->threads, options->progress, options->user, &bench->pool, err));
    bench->pool->progress->monitor = options->monitor;
    return TOKUI_OK;
}
