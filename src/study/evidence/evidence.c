/* tokui_evidence: the free energy of another sampler's posterior, with its warnings. */
#include "tokui/evidence.h"

#include "base/options.h"
#include "base/special.h"
#include "base/text.h"
#include "criteria/ess.h"
#include "result/ranking.h"
#include "sample/bridge/bridge.h"
#include "study/evidence/stan_constants.h"

static const double DEFAULT_PRECISION = 0.1, MAX_RHAT = 1.05, MIN_ESS = 400;
enum { DEFAULT_BUDGET = 500000 };

static void gather_coordinate(const tk_given *given, size_t j, double *x)
{
    for (size_t s = 0; s < given->chains * given->length; s++)
        x[s] = given->w[s * given->dim + j];
}

/* Ranking costs a sort, so only the coordinates that look worst without it get the full
 * diagnostics. Sets the median effective sample size over the number of draws. */
static tokui_status diagnose(const tk_given *given, tk_arena *arena, tk_model_result *model,
                             double *efficiency, tokui_error *err)
{
    const size_t count = given->chains * given->length;
    double *x = TK_NEW(arena, double, count), *ess = TK_NEW(arena, double, given->dim), top = 0;
    tk_ess_work *work = tk_ess_work_new(arena, given->chains, given->length);
    size_t by_rhat = 0, by_ess = 0;
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t j = 0; j < given->dim; j++) {
        gather_coordinate(given, j, x);
        const double rhat = tk_split_rhat(work, x, 0);
        ess[j] = tk_split_ess(work, x, 0);
        by_rhat = rhat > top ? j : by_rhat;
        by_ess = ess[j] < ess[by_ess] ? j : by_ess;
        top = fmax(top, rhat);
    }
    tk_convergence worst = {NAN, NAN, NAN};
    for (int k = 0; k < 2; k++) {
        gather_coordinate(given, k == 0 ? by_rhat : by_ess, x);
        TK_TRY(tk_convergence_update_worst(x, given->chains, given->length, &worst, err));
    }
    tk_result_set_exact(model, TK_RHAT, worst.rhat);
    tk_result_set_exact(model, TK_ESS_BULK, worst.ess_bulk);
    char name[64];
    if (worst.rhat > MAX_RHAT || worst.ess_bulk < MIN_ESS)
        TK_WARN(model, "poor_mixing",
                "the chains have not mixed in %s (R-hat %.3f, effective draws %.0f; wanted: at "
                "most %g and at least %g), so the free energy may be off by more than its error. "
                "Sample for longer.",
                tk_given_name(given, worst.rhat > MAX_RHAT ? by_rhat : by_ess, name), worst.rhat,
                worst.ess_bulk, MAX_RHAT, MIN_ESS);
    tk_sort_numbers(ess, given->dim);
    *efficiency = fmin(1, ess[given->dim / 2] / (double)count);
    return TOKUI_OK;
}

static void warn_of_shortfall(const tk_given *given, const tk_bridge_plan *plan,
                              const tk_bridge *bridge, tk_model_result *model)
{
    static const double MARGIN = 2, MAX_EXTRAPOLATION = 100;
    const double error = bridge->free_energy.mcse, needed = MARGIN * bridge->evaluations_needed;
    const double unit = pow(10, floor(log10(needed)));
    tk_text text = {0};
    if (error > plan->precision)
        tk_text_printf(&text, "the free energy has an error of %.2g, short of the precision %g,",
                       error, plan->precision);
    else
        tk_text_printf(&text, "the reference has too little in common with the posterior for %s",
                       isnan(error) ? "an estimate" : "a sure error");
    tk_text_printf(&text, " after %zu evaluations of the density. Give %smore draws, or ",
                   given->evaluations, given->has_gradient ? "" : "a gradient, ");
    if (needed < MAX_EXTRAPOLATION * (double)tk_max_size(plan->budget, given->evaluations))
        tk_text_printf(&text, "--budget %.0f.", ceil(needed / unit) * unit);
    else
        tk_text_printf(&text, "a much larger --budget.");
    TK_WARN(model, "precision_not_reached", "%s", tk_text_keep(&text, &model->arena));
}

static void record(const tk_given *given, const tk_bridge_plan *plan, const tk_bridge *bridge,
                   tk_model_result *model)
{
    model->method = bridge->rungs > 0 ? "annealed bridge" : "bridge";
    model->sampling.gradients = given->evaluations;
    model->annealing_rungs = bridge->rungs;
    tk_result_set_or_null(model, TK_FREE_ENERGY, bridge->free_energy,
                          bridge->mismatch > 0
                              ? "the draws are not from this density"
                              : "no run between the reference and the posterior got through");
    if (bridge->has_wrong_gradient)
        TK_WARN(model, "wrong_gradient",
                "the gradient disagrees with differences of the log density, so it was not used. "
                "Check both: the free energy rests on the density alone.");
    if (bridge->mismatch > 0)
        TK_WARN(model, "draws_mismatch", TK_MISMATCH_FORMAT, bridge->mismatch);
    else if (!bridge->is_precise)
        warn_of_shortfall(given, plan, bridge, model);
}

static tokui_status find(const tokui_sample *sample, const tokui_evidence_options *options,
                         tk_pool *pool, tk_arena *arena, tokui_result *result, tokui_error *err)
{
    tk_model_result *model = result->models;
    tk_given given;
    TK_TRY(tk_given_open(sample, pool, arena, &given, err));
    sample = &given.sample;
    result->n = sample->n;
    result->seed = options->seed;
    model->name = tk_arena_strdup(&model->arena, sample->name ? sample->name : "model");
    model->dim = sample->dim;
    model->chains = sample->chains;
    model->draws = sample->draws;
    tk_constants constants = {sample->improper, sample->unnormalised};
    if (sample->stan_program)
        TK_TRY(tk_check_stan_constants(sample, arena, &constants, err));
    if (constants.improper) {
        tk_result_set_null(model, TK_FREE_ENERGY, constants.improper);
        TK_WARN(model, "no_constants", "there is no free energy, as %s.", constants.improper);
        return TOKUI_OK;
    }
    if (constants.unnormalised)
        TK_WARN(model, "unnormalised", "the free energy may be off by a constant, as %s.",
                constants.unnormalised);
    tk_bridge_plan plan = {options->precision > 0 ? options->precision : DEFAULT_PRECISION,
                           options->budget > 0 ? options->budget : DEFAULT_BUDGET,
                           .seed = options->seed};
    tk_bridge bridge;
    TK_TRY(diagnose(&given, arena, model, &plan.efficiency, err));
    TK_TRY(tk_bridge_run(&given, &plan, &bridge, err));
    record(&given, &plan, &bridge, model);
    return TOKUI_OK;
}

tokui_status tokui_evidence(const tokui_sample *sample, const tokui_evidence_options *given,
                            tokui_result **result, tokui_error *err)
{
    tokui_evidence_options options = TOKUI_EVIDENCE_OPTIONS_INIT;
    if (!sample || !result)
        return tk_fail(err, TOKUI_EINVAL, "the evidence needs a sample and a place to go");
    if (given)
        TK_TRY(tk_options_copy(&options, sizeof options, given, err));
    if (!(options.precision >= 0 && isfinite(options.precision)))
        return tk_fail(err, TOKUI_EINVAL, "precision is %g; it must be above 0", options.precision);
    tokui_result *self = NULL;
    tk_pool *pool = NULL;
    tk_arena arena = {0};
    TK_TRY(tk_result_new(TK_EVIDENCE, 1, &self, err));
    tokui_status status = tk_pool_new(options.threads, options.progress, options.user, &pool, err);
    if (status == TOKUI_OK)
        status = find(sample, &options, pool, &arena, self, err);
    if (status == TOKUI_OK)
        status = tk_rank_models(self, NULL, err);
    if (status == TOKUI_OK)
        status = tk_result_check(self, err);
    tk_pool_free(pool);
    tk_arena_free(&arena);
    if (status == TOKUI_OK)
        *result = self;
    else
        tokui_result_free(self);
    return status;
}
