#include "study/fit/posterior.h"

#include <math.h>
#include <string.h>

#include "study/fit/marginal.h"

static tokui_status align(tokui_posterior *self, tokui_error *err)
{
    tk_model *model = self->fitted->model;
    const size_t count = tk_draws_count(&self->sampled);
    self->aligned = self->sampled;
    if (!model->type->latent.align || self->sampled.beta == 0)
        return TOKUI_OK;
    self->aligned.w =
        tk_arena_copy(&self->arena, self->sampled.w, count * model->dim, sizeof(double));
    return self->aligned.w ? model->type->latent.align(model, self->aligned.w, count, err)
                           : tk_no_memory(err);
}

tokui_status tk_posterior_of(const tk_fitted *fitted, const tokui_result *result,
                             tokui_posterior **posterior, tokui_error *err)
{
    tokui_posterior *self = *posterior = tk_arena_owner(sizeof *self);
    if (!self || !tk_store_share(fitted->store, &self->arena))
        return tk_no_memory(err);
    tk_arena *arena = &self->arena;
    const tk_model *model = self->model = fitted->model;
    self->fitted = fitted;
    self->name = tk_arena_strdup(arena, result->models->name);
    self->seed = result->seed;
    TK_TRY(tk_fitted_draws(fitted, SIZE_MAX, arena, &self->sampled, err));
    TK_TRY(align(self, err));
    const tk_draws *draws = &self->aligned;
    const size_t count = tk_draws_count(draws), outputs = model->output_count;
    void *work = model->type->work_new(model, arena);
    self->values = TK_NEW(arena, double, count *outputs);
    double *row = TK_NEW(arena, double, outputs);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        model->type->outputs(model, work, tk_draws_at(draws, s), row);
        for (size_t p = 0; p < outputs; p++)
            self->values[p * count + s] = row[p];
    }
    return TOKUI_OK;
}

typedef struct summary {
    const tokui_posterior *posterior;
    double level;
    tk_marginal *parameters;
} summary;

static tokui_status summarise(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    const summary *self = context;
    const size_t chains = self->posterior->aligned.chains, draws = self->posterior->aligned.length;
    const double *x = self->posterior->values + index * chains * draws;
    tk_marginal *parameter = &self->parameters[index];
    TK_TRY(tk_marginal_of(x, chains, draws, self->level, parameter, err));
    parameter->convergence = (tk_convergence){NAN, NAN, NAN};
    return isnan(parameter->mean.value)
               ? TOKUI_OK
               : tk_convergence_of(x, chains, draws, &parameter->convergence, err);
}

static void warn_of_parameters(const tk_model *model, tk_model_result *result)
{
    const tk_marginal *worst = NULL;
    size_t doubtful = 0;
    for (size_t p = 0; p < result->parameter_count; p++) {
        const tk_marginal *parameter = &result->parameters[p];
        if (tk_has_mixed(&parameter->convergence))
            continue;
        doubtful++;
        if (!worst || parameter->convergence.ess_bulk < worst->convergence.ess_bulk)
            worst = parameter;
    }
    if (worst && tk_has_labels(model) && model->type->latent.align)
        TK_WARN(
            result, "label_switching",
            "the chains disagree on %zu of %zu parameters, such as %s. Raise --iterations. If "
            "that does not help, the data do not tell all the %s apart: fit fewer, or go by the "
            "criteria and the predictions, which do not depend on labels.",
            doubtful, result->parameter_count, worst->name,
            model->factor_count > 0 ? "factors" : "classes");
    else if (worst && tk_has_labels(model))
        TK_WARN(result, "label_switching",
                "the chains disagree on %zu of %zu parameters, such as %s. The model's parts can "
                "swap places, so that need not be a fault: go by the criteria and the predictions, "
                "which do not depend on labels.",
                doubtful, result->parameter_count, worst->name);
    else if (worst)
        TK_WARN(
            result, "unmixed_parameters",
            "%zu of %zu parameters have not mixed (%s: R-hat %.3f, effective draws %.0f). Raise "
            "--iterations, or use --temper if there may be several modes.",
            doubtful, result->parameter_count, worst->name, worst->convergence.rhat,
            fmin(worst->convergence.ess_bulk, worst->convergence.ess_tail));
}

tokui_status tk_summarise_posterior(const tokui_posterior *posterior, tk_pool *pool,
                                    tokui_result *fit, tokui_error *err)
{
    const tk_model *model = posterior->model;
    tk_model_result *result = fit->models;
    summary self = {posterior, fit->level,
                    TK_NEW(&result->arena, tk_marginal, model->output_count)};
    for (size_t p = 0; self.parameters && p < model->output_count; p++)
        self.parameters[p] =
            (tk_marginal){tk_arena_strdup(&result->arena, model->output_names[p]),
                          .role = model->is_of_group && model->is_of_group[p] ? TK_GROUP_EFFECT
                                  : p < model->coefficient_outputs            ? TK_COEFFICIENT
                                                                              : TK_PARAMETER};
    if (result->arena.failed)
        return tk_no_memory(err);
    TK_TRY(tk_pool_for(pool, model->output_count, summarise, &self, err));
    result->parameters = self.parameters;
    result->parameter_count = model->output_count;
    tk_warnings_withdraw(&result->warnings, "label_switching"); /* of an earlier summary */
    tk_warnings_withdraw(&result->warnings, "unmixed_parameters");
    /* The local lambda needs only the loss to mix, and the prior's draws are independent. */
    if (!result->entries[TK_LOCAL_LAMBDA].applies && posterior->sampled.beta > 0)
        warn_of_parameters(model, result);
    return TOKUI_OK;
}

size_t tokui_posterior_chains(const tokui_posterior *posterior)
{
    return posterior->aligned.chains;
}

size_t tokui_posterior_draws(const tokui_posterior *posterior)
{
    return posterior->aligned.length;
}

const char *tokui_posterior_name(const tokui_posterior *posterior, size_t index)
{
    return index < posterior->model->output_count ? posterior->model->output_names[index] : NULL;
}

const double *tokui_posterior_values(const tokui_posterior *posterior, size_t index)
{
    return index < posterior->model->output_count
               ? posterior->values + index * tk_draws_count(&posterior->aligned)
               : NULL;
}

const char *const tk_statistic_names[TK_STATISTIC_COUNT] = {
    "lp__",         "accept_stat__", "stepsize__", "treedepth__",
    "n_leapfrog__", "divergent__",   "energy__"};

double tk_statistic(const tokui_posterior *posterior, size_t statistic, size_t draw)
{
    const tk_draw_record *record = &posterior->aligned.records[draw];
    const double values[TK_STATISTIC_COUNT] = {
        tk_tempered(record->density, posterior->aligned.beta),
        record->acceptance,
        posterior->aligned.step,
        (double)record->depth,
        (double)record->gradients,
        record->diverged,
        record->energy};
    return values[statistic];
}

tokui_status tokui_posterior_statistic(const tokui_posterior *posterior, const char *name,
                                       double *values, tokui_error *err)
{
    size_t statistic = 0;
    while (statistic < TK_STATISTIC_COUNT && strcmp(tk_statistic_names[statistic], name) != 0)
        statistic++;
    if (statistic == TK_STATISTIC_COUNT)
        return tk_fail(err, TOKUI_EINVAL, "the sampler keeps no statistic '%s'", name);
    for (size_t s = 0; s < tk_draws_count(&posterior->aligned); s++)
        values[s] = tk_statistic(posterior, statistic, s);
    return TOKUI_OK;
}

tokui_status tokui_posterior_log_lik(const tokui_posterior *posterior, size_t first, size_t count,
                                     double *log_lik, tokui_error *err)
{
    const tk_model *model = posterior->model;
    const size_t total = tk_draws_count(&posterior->aligned);
    if (!model->type->pointwise)
        return tk_fail(err, TOKUI_EINVAL, "the model has no pointwise function");
    if (first > total || count > total - first)
        return tk_fail(err, TOKUI_EINVAL, "there are only %zu draws", total);
    tk_arena arena = {0};
    void *work = model->type->work_new(model, &arena);
    tokui_status status = arena.failed ? tk_no_memory(err) : TOKUI_OK;
    for (size_t s = 0; s < count && status == TOKUI_OK; s++)
        if (!model->type->pointwise(model, work, posterior->aligned.w + (first + s) * model->dim, 0,
                                    model->n, log_lik + s * model->n))
            status = tk_model_failed(model, err);
    tk_arena_free(&arena);
    return status;
}

void tokui_posterior_free(tokui_posterior *posterior)
{
    if (posterior)
        tk_arena_free(&posterior->arena);
}
