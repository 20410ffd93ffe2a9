/* tokui_compare: every candidate assessed, side by side on the threads, then ranked. */
#include "tokui/compare.h"

#include "study/assess.h"
#include "study/candidates.h"
#include "study/posterior.h"
#include "study/predictive.h"
#include "study/settings.h"

typedef struct comparison {
    tk_arena arena;
    tk_settings settings;
    tk_candidates candidates;
    tk_model **models;
    double total_effort;
    tk_pool *pool;
    tokui_result *result;
} comparison;

static double effort_of(const tk_model *model)
{
    return (double)(model->dim * model->dim + 1);
}

static tokui_status sample(const comparison *self, const tk_model *model, const tk_plan *plan,
                           tk_run *run, tk_model_result *result, tokui_error *err)
{
    TK_TRY(tk_run_sampler(model, plan, self->pool, run, err));
    TK_TRY(tk_describe_run(run, result, err));
    TK_TRY(tk_predictive_of_run(run, result, err));
    return tk_assess_maximum(run, result, err);
}

static tokui_status assess(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    const comparison *self = context;
    /* Sweeps usually grow, and the longest job should start first. */
    const size_t index = self->candidates.count - 1 - item;
    const tk_model *model = self->models[index];
    const char *name = self->candidates.items[index].spec->name;
    tk_model_result *result = &self->result->models[index];
    tk_plan plan = tk_plan_for(&self->settings, model, name, true);
    plan.share = effort_of(model) / self->total_effort;
    tk_describe_model(model, name, result);
    if (self->settings.automatic && model->type->closed_form) {
        tk_pool_advance(self->pool, plan.share);
        return tk_blame_candidate(name, tk_assess_exactly(model, result, err), err);
    }
    tk_run run;
    const tokui_status status = sample(self, model, &plan, &run, result, err);
    tk_run_free(&run);
    return tk_blame_candidate(name, status, err);
}

static tokui_status compare(comparison *self, const tokui_table *table, const char *const *specs,
                            size_t spec_count, tokui_error *err)
{
    const tokui_options *options = &self->settings.options;
    TK_TRY(tk_candidates_read(table, specs, spec_count, options->drop_missing, &self->arena,
                              &self->candidates, err));
    const size_t count = self->candidates.count;
    if (!(self->models = TK_NEW(&self->arena, tk_model *, count)))
        return tk_no_memory(err);
    for (size_t m = 0; m < count; m++) {
        TK_TRY(tk_candidate_build(&self->candidates, m, &self->models[m], err));
        self->total_effort += effort_of(self->models[m]);
    }
    TK_TRY(tk_result_new(TK_COMPARE, count, &self->result, err));
    tk_describe_data(&self->candidates.frame, options->seed, self->result);
    TK_TRY(tk_pool_new(options->threads, options->progress, options->user, &self->pool, err));
    TK_TRY(tk_pool_for(self->pool, count, assess, self, err));
    TK_TRY(tk_rank_models(self->result, self->pool, err));
    return tk_result_check(self->result, err);
}

tokui_status tokui_compare(const tokui_table *table, const char *const *specs, size_t count,
                           const tokui_options *options, tokui_result **result, tokui_error *err)
{
    if (!result)
        return tk_fail(err, TOKUI_EINVAL, "the result needs a place to go");
    comparison self = {0};
    tokui_status status = tk_settings_read(options, &self.settings, err);
    if (status == TOKUI_OK)
        status = compare(&self, table, specs, count, err);
    if (status == TOKUI_OK)
        *result = self.result;
    else
        tokui_result_free(self.result);
    for (size_t m = 0; self.models && m < self.candidates.count; m++)
        tk_model_free(self.models[m]);
    tk_pool_free(self.pool);
    tk_arena_free(&self.arena);
    return status;
}
