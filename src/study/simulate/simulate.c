/* tokui_simulate: the trials shared out, saved as they end, and summarised. */
#include <math.h>
#include <string.h>

#include "base/jobs.h"
#include "study/simulate/journal.h"
#include "study/simulate/setup.h"

typedef struct simulation_run {
    tk_arena arena;
    tk_trial_setup setup;
    tokui_simulation *result;
    tk_journal journal;
    bool *done; /* by job, before this run began */
} simulation_run;

/* Each repeat goes through all the sizes, so that the progress is even. */
static size_t job_of(const tokui_simulation *result, size_t item)
{
    return item % result->size_count * result->repeats + item / result->size_count;
}

static tokui_status run_trial(const simulation_run *self, size_t job, tk_text *bytes,
                              tokui_error *first_failure, tokui_error *err)
{
    const tokui_simulation *result = self->result;
    const size_t models = result->candidates->model_count;
    tk_arena arena = {0};
    tk_outcome *outcomes = TK_NEW(&arena, tk_outcome, models);
    const tokui_status status = outcomes
                                    ? tk_trial_run(&self->setup, job, outcomes, first_failure, err)
                                    : tk_no_memory(err);
    if (status == TOKUI_OK && bytes)
        tk_text_append(bytes, (const char *)outcomes, models * sizeof *outcomes);
    tk_arena_free(&arena);
    return status;
}

static bool is_done(void *context, size_t item)
{
    const simulation_run *self = context;
    return self->done[job_of(self->result, item)];
}

static tokui_status work(void *context, size_t item, tk_text *bytes, tokui_error *err)
{
    const simulation_run *self = context;
    if (item >= tk_job_count(self->result))
        return tk_fail(err, TOKUI_EINVAL, "the ranks were given different experiments");
    TK_TRY(tk_pool_poll(self->setup.pool, err));
    return run_trial(self, job_of(self->result, item), bytes, NULL, err);
}

static tokui_status collect(void *context, size_t item, const char *bytes, size_t length,
                            tokui_error *err)
{
    simulation_run *self = context;
    const size_t job = job_of(self->result, item);
    if (length != self->result->candidates->model_count * sizeof(tk_outcome))
        return tk_fail(err, TOKUI_EINVAL, "the ranks were given different models");
    memcpy(tk_outcomes_of(self->result, job), bytes, length);
    tk_pool_advance(self->setup.pool, 1 / (double)tk_job_count(self->result));
    return tk_journal_add(&self->journal, self->result, job, err);
}

/* Outcomes keep no message, so the first trial that had a failure is run again for it. */
static tokui_status explain_failures(const simulation_run *self, tokui_error *err)
{
    tokui_simulation *result = self->result;
    const size_t models = result->candidates->model_count, fits = tk_job_count(result) * models;
    size_t failed = 0, first = 0;
    for (size_t fit = fits; fit-- > 0;)
        if (isnan(result->outcomes[fit].of[TK_G_ERROR])) {
            failed++;
            first = fit / models;
        }
    if (failed == 0)
        return TOKUI_OK;
    tokui_error first_failure = {TOKUI_ENUMERIC, "the predictive density of a test row is NaN"};
    if (result->versions[first])
        tk_error_set(&first_failure, TOKUI_ENUMERIC, "it failed in tokui %s",
                     result->versions[first]);
    else
        TK_TRY(run_trial(self, first, NULL, &first_failure, err));
    if (failed == fits)
        return tk_fail(err, first_failure.status, "%s", first_failure.message);
    TK_WARN(result->candidates, "failed_fits",
            "%zu of %zu fits failed and are left out, which may bias the means; a larger n may "
            "avoid it. The first was at n = %zu, repeat %zu: %s.",
            failed, fits, result->sizes[first / result->repeats], first % result->repeats + 1,
            first_failure.message);
    return TOKUI_OK;
}

static void warn_of_versions(tokui_simulation *result)
{
    const char *version = NULL;
    size_t count = 0;
    for (size_t job = 0; job < tk_job_count(result); job++) {
        count += result->versions[job] != NULL;
        version = version ? version : result->versions[job];
    }
    if (count > 0)
        TK_WARN(result->candidates, "other_version",
                "%zu of %zu data sets were saved by another release (%s), whose random draws may "
                "differ, and with them any true parameter that --at leaves out. For this release's "
                "numbers alone, give --csv another name.",
                count, tk_job_count(result), version);
}

static tokui_status complete(void *context, size_t job, size_t thread, tokui_error *err)
{
    (void)thread;
    const simulation_run *self = context;
    return self->done[job]
               ? tk_trial_complete(&self->setup, job, tk_outcomes_of(self->result, job), err)
               : TOKUI_OK;
}

static tokui_status simulate(simulation_run *self, tokui_error *err)
{
    tokui_simulation *result = self->result;
    const tokui_cluster *cluster = self->setup.settings.options.cluster;
    const size_t count = tk_job_count(result);
    TK_TRY(tk_cluster_check(cluster, err));
    if (!(self->done = TK_NEW(&self->arena, bool, count)))
        return tk_no_memory(err);
    if (self->setup.experiment.csv && tk_is_leader(cluster))
        TK_TRY(
            tk_journal_open(&self->journal, self->setup.experiment.csv, result, self->done, err));
    for (size_t job = 0; job < count; job++)
        if (self->done[job])
            tk_pool_advance(self->setup.pool, 1 / (double)count);
    const tk_jobs jobs = {count, self, work, collect, is_done};
    TK_TRY(tk_jobs_run(&jobs, cluster, self->setup.pool, err));
    if (!tk_is_leader(cluster))
        return TOKUI_OK;
    TK_TRY(tk_pool_for(self->setup.pool, count, complete, self, err));
    TK_TRY(tk_journal_finish(&self->journal, result, err));
    TK_TRY(explain_failures(self, err));
    warn_of_versions(result);
    tk_summarise_repeats(result);
    return result->arena.failed ? tk_no_memory(err) : tk_result_check(result->candidates, err);
}

tokui_status tokui_simulate(const tokui_experiment *experiment, const tokui_options *options,
                            tokui_simulation **result, tokui_error *err)
{
    if (!experiment || !result)
        return tk_fail(err, TOKUI_EINVAL, "an experiment and a place for the result are needed");
    simulation_run self = {.result = tk_arena_owner(sizeof *self.result)};
    if (!self.result)
        return tk_no_memory(err);
    tokui_status status =
        tk_simulation_set_up(experiment, options, &self.arena, &self.setup, self.result, err);
    if (status == TOKUI_OK)
        status = simulate(&self, err);
    const bool keep = status == TOKUI_OK && tk_is_leader(self.setup.settings.options.cluster);
    if (status == TOKUI_OK)
        *result = keep ? self.result : NULL;
    tk_journal_close(&self.journal);
    tk_trial_setup_free(&self.setup);
    if (!keep)
        tokui_simulation_free(self.result);
    tk_arena_free(&self.arena);
    return status;
}

const char *tokui_simulation_warning(const tokui_simulation *result, size_t index,
                                     const char **code, const char **model)
{
    return tokui_result_warning(result->candidates, index, code, model);
}

void tokui_simulation_free(tokui_simulation *result)
{
    if (!result)
        return;
    tokui_result_free(result->candidates);
    tokui_table_free(result->example);
    tk_arena_free(&result->arena);
}
