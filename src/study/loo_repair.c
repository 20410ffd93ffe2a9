/* A row's leave-one-out density is Z / Z_i, the evidence with it over that without it. The two
 * posteriors differ by the factor p(y_i | w) alone, so bridge sampling between the draws of both
 * gives that ratio (Meng and Wong 1996), far better than either's draws alone. Where they hardly
 * overlap, it is exp(F_i - F), from a run for each free energy. */
#include "study/loo_repair.h"

#include "criteria/mbar.h"
#include "criteria/pareto.h"
#include "criteria/total.h"
#include "predictive/coverage.h"
#include "predictive/densities.h"
#include "result/doubts.h"
#include "study/refits.h"

/* Without --refit, so many rows that bound the support are refitted. */
enum { MAX_UNASKED = 16 };

/* Past this error of a bridge, its draws overlap too little for the error to be trusted. */
static const double MAX_BRIDGE_ERROR = 0.25;

/* Where more than this part of the rows have a high Pareto k, as with a latent variable for each,
 * the others' are low only by luck, and are refitted too. */
static const double MOST_HIGH = 0.1;
enum { FEW_HIGH = 2 };

typedef struct repair {
    tk_arena arena;
    tk_refits refits;
    size_t *rows;           /* of each fold */
    tk_estimate *estimates; /* by row; NaN unless it was refitted */
    double shared_error;
    size_t binding, count;
} repair;

static tokui_status log_lik_of_row(const tk_model *held, const tk_draws *draws, tk_arena *arena,
                                   tk_tempered_draws *rung, tokui_error *err)
{
    double *log_lik = TK_NEW(arena, double, tk_draws_count(draws) + TK_MAX_LANES);
    void *work = held->type->work_new(held, arena);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < tk_draws_count(draws); s++) {
        if (!held->type->pointwise(held, work, tk_draws_at(draws, s), 0, 1, log_lik + s))
            return tk_model_failed(held, err);
        log_lik[s] = isfinite(log_lik[s]) ? log_lik[s] : -INFINITY;
    }
    *rung = (tk_tempered_draws){rung->beta, draws->chains, draws->length, log_lik};
    return TOKUI_OK;
}

static tokui_status bridge(void *context, size_t fold, size_t thread, const tk_model *trained,
                           const tk_inference *found, tk_pool *pool, tokui_error *err)
{
    (void)thread, (void)trained, (void)pool;
    const repair *self = context;
    tk_arena arena = {0};
    tk_frame frame;
    tk_model *held = NULL;
    tk_tempered_draws rungs[] = {{.beta = 0}, {.beta = 1}};
    tk_mbar_estimates ratio;
    tokui_status status = tk_rebind_fold(&self->refits, fold, true, &arena, &frame, &held, err);
    if (status == TOKUI_OK)
        status = log_lik_of_row(held, &found->draws, &arena, &rungs[0], err);
    if (status == TOKUI_OK)
        status = log_lik_of_row(held, &self->refits.of->inference.draws, &arena, &rungs[1], err);
    if (status == TOKUI_OK)
        status = tk_mbar(rungs, 2, false, NAN, &ratio, err);
    if (status == TOKUI_OK && ratio.free_energy.mcse < MAX_BRIDGE_ERROR)
        self->estimates[self->rows[fold]] = tk_scaled(ratio.free_energy, -1);
    tk_model_free(held);
    tk_arena_free(&arena);
    return status;
}

static tokui_status take_energy(void *context, size_t fold, size_t thread, const tk_model *trained,
                                const tk_inference *found, tk_pool *pool, tokui_error *err)
{
    (void)thread, (void)trained, (void)pool, (void)err;
    const repair *self = context;
    self->estimates[self->rows[fold]] = found->free_energy.estimate;
    return TOKUI_OK;
}

static tokui_status whole_energy(const repair *self, tk_estimate *energy, tokui_error *err)
{
    tk_assessment *of = self->refits.of;
    *energy = of->inference.free_energy.estimate;
    if (tk_has_energy(&of->inference))
        return TOKUI_OK;
    const tk_plan plan = tk_refit_plan(&self->refits, SIZE_MAX);
    tk_inference found = {0};
    tk_pool part;
    tk_pool_part(&of->pool, tk_pool_claim(&of->pool, 0.3), &part);
    const tokui_status status = tk_infer(of->model, &plan, &part, &found, err);
    *energy = found.free_energy.estimate;
    tk_arena_free(&found.arena);
    return status;
}

/* Makes a fold of each chosen row that has no estimate yet. */
static void deal_folds(repair *self, const bool *is_chosen)
{
    tk_folds *folds = &self->refits.folds;
    folds->count = 0;
    for (size_t i = 0; i < self->refits.of->model->n; i++) {
        folds->of[i] = SIZE_MAX;
        if (is_chosen[i] && isnan(self->estimates[i].value))
            self->rows[folds->of[i] = folds->count++] = i;
    }
}

static tokui_status run_refits(repair *self, const bool *is_chosen, tokui_error *err)
{
    const tk_folds *folds = &self->refits.folds;
    deal_folds(self, is_chosen);
    TK_TRY(tk_refits_run(&self->refits, err));
    deal_folds(self, is_chosen);
    if (folds->count == 0 || self->refits.of->model->improper)
        return TOKUI_OK;
    tk_estimate whole;
    self->refits.wants_evidence = true;
    self->refits.predict = take_energy;
    self->refits.stream = TK_STREAM_REFIT_EVIDENCE;
    TK_TRY(whole_energy(self, &whole, err));
    TK_TRY(tk_refits_run(&self->refits, err));
    for (size_t fold = 0; fold < folds->count; fold++)
        self->estimates[self->rows[fold]].value -= whole.value;
    self->shared_error = (double)folds->count * whole.mcse;
    deal_folds(self, is_chosen);
    return TOKUI_OK;
}

/* `rest` holds the criteria with each refitted observation at its exact value, `log_density`. */
static tokui_status take_repairs(const repair *self, const double *log_density,
                                 const tk_model_result *rest, tokui_error *err)
{
    tk_assessment *of = self->refits.of;
    tk_model_result *result = of->result;
    const size_t n = of->model->n;
    double *elpd = result->pointwise[TK_POINTWISE_ELPD_LOO], largest = NAN;
    double *pareto_k = result->pointwise[TK_POINTWISE_PARETO_K], mcse = self->shared_error;
    tk_log_predictive fitted = {.value = TK_NEW(&result->arena, double, n)};
    if (!fitted.value)
        return tk_no_memory(err);
    TK_TRY(
        tk_predict_densities(of->model, &of->inference.draws, of->model, &of->pool, &fitted, err));
    for (size_t i = 0; i < n; i++) {
        if (!isnan(log_density[i])) {
            elpd[i] = log_density[i];
            mcse = hypot(mcse, self->estimates[i].mcse);
            pareto_k[i] = NAN;
        }
        largest = fmax(largest, pareto_k[i]);
    }
    result->loo_shifts = NULL;
    const tk_entry *entries = rest->entries;
    tk_estimate loss = entries[TK_CV_LOSS].estimate;
    loss.mcse = hypot(loss.mcse, mcse / (double)n);
    tk_result_set(result, TK_CV_LOSS, loss);
    tk_result_set(result, TK_ELPD_LOO,
                  tk_total(elpd, NULL, n, hypot(entries[TK_ELPD_LOO].estimate.mcse, mcse)));
    tk_result_set(result, TK_P_LOO,
                  tk_total(fitted.value, elpd, n, hypot(entries[TK_P_LOO].estimate.mcse, mcse)));
    tk_result_set_or_null(result, TK_MAX_PARETO_K, (tk_estimate){largest, NAN, NAN},
                          "every observation was refitted");
    if (!(largest > tk_pareto_threshold(result->chains * result->draws))) {
        tk_warnings_withdraw(&result->warnings, "high_pareto_k");
        tk_warnings_withdraw(&result->warnings, "no_pareto_fit");
    }
    TK_WARN(result, "refitted",
            "%zu observation%s %s %s refitted, which repairs elpd_loo and the cross-validation "
            "loss. WAIC stays doubtful: go by elpd_loo.",
            self->count, self->count == 1 ? "" : "s",
            self->binding == self->count ? "at the edge of the support"
                                         : "for which importance sampling is unreliable",
            self->count == 1 ? "was" : "were");
    return TOKUI_OK;
}

static tokui_status refit_chosen(repair *self, const bool *is_chosen, bool *is_repaired,
                                 tokui_error *err)
{
    tk_assessment *of = self->refits.of;
    const size_t n = of->model->n;
    double *log_density = TK_NEW(&self->arena, double, n);
    self->refits.folds.of = TK_NEW(&self->arena, size_t, n);
    self->rows = TK_NEW(&self->arena, size_t, self->count);
    self->estimates = TK_NEW(&self->arena, tk_estimate, n);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++)
        self->estimates[i].value = NAN;
    TK_TRY(run_refits(self, is_chosen, err));
    if (!(*is_repaired = self->refits.folds.count == 0))
        return TOKUI_OK;
    for (size_t i = 0; i < n; i++)
        log_density[i] = self->estimates[i].value;
    tk_model_result rest = {0};
    tokui_status status = tk_predictive_of_draws(&of->inference.draws, of->inference.marginal,
                                                 log_density, &of->pool, &rest, err);
    if (status == TOKUI_OK)
        status = take_repairs(self, log_density, &rest, err);
    tk_arena_free(&rest.arena);
    return status;
}

static void choose_by_pareto_k(const tk_model_result *result, size_t n, bool *is_chosen)
{
    const double threshold = tk_pareto_threshold(result->chains * result->draws);
    const double *pareto_k = result->pointwise[TK_POINTWISE_PARETO_K];
    size_t high = 0;
    for (size_t i = 0; i < n; i++)
        high += pareto_k[i] > threshold;
    const bool takes_all =
        high > FEW_HIGH && (double)high > MOST_HIGH * (double)n && n <= TK_MAX_REFITS;
    for (size_t i = 0; i < n; i++)
        is_chosen[i] |= takes_all || pareto_k[i] > threshold;
}

static size_t count_chosen(const bool *is_chosen, size_t n)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += is_chosen[i];
    return count;
}

/* With so few rows for each effective parameter, every row moves the posterior, and a Pareto k that
 * shows an infinite variance is below its limit only by luck. */
static void warn_of_flexibility(tk_model_result *result, size_t n)
{
    static const double FEW_ROWS = 5, INFINITE_VARIANCE = 0.5;
    const double effective = tk_result_value(result, TK_P_LOO);
    if (FEW_ROWS * effective > (double)n &&
        tk_result_value(result, TK_MAX_PARETO_K) > INFINITE_VARIANCE &&
        !tk_is_doubtful(result, TK_ELPD_LOO))
        TK_WARN(
            result, "few_rows",
            "it has %.1f effective parameters for %zu observations, so elpd_loo and WAIC may be "
            "too optimistic, though Pareto k is under its limit. Check with --kfold, or go by "
            "the free energy.",
            effective, n);
}

static tokui_status repair_rows(repair *self, tokui_error *err)
{
    tk_assessment *of = self->refits.of;
    const tk_model *model = of->model;
    const bool is_asked = of->study->settings.options.refit;
    const bool can_refit = model->type->rebind && !model->is_series && of->plan.beta == 1;
    bool *is_chosen = TK_NEW(&self->arena, bool, model->n), is_repaired = false;
    if (!is_chosen)
        return tk_no_memory(err);
    if (!tk_is_unimodal(model))
        TK_TRY(tk_find_binding_rows(&of->inference.draws, &of->plan.random, &of->pool, is_chosen,
                                    err));
    self->binding = count_chosen(is_chosen, model->n);
    TK_TRY(tk_find_pivotal_rows(&of->inference, of->result->pointwise[TK_POINTWISE_ELPD_LOO],
                                &of->pool, is_chosen, err));
    const size_t pivotal = count_chosen(is_chosen, model->n) - self->binding;
    if (is_asked)
        choose_by_pareto_k(of->result, model->n, is_chosen);
    self->count = count_chosen(is_chosen, model->n);
    tokui_status status = TOKUI_OK;
    if (self->count > TK_MAX_REFITS)
        TK_WARN(of->result, "too_many_refits",
                "%zu observations need a refit, past the limit of %d, so none was made. Use "
                "--kfold 10.",
                self->count, TK_MAX_REFITS);
    else if (self->count > 0 &&
             (is_asked || (can_refit && pivotal == 0 && self->count <= MAX_UNASKED)))
        status = refit_chosen(self, is_chosen, &is_repaired, err);
    const char *advice = can_refit && !is_asked && !model->improper ? "Repair them with --refit."
                         : model->improper ? "Give every parameter a proper prior."
                                           : "Go by the free energy.";
    if (self->binding > 0 && !is_repaired)
        TK_WARN(of->result, "uncovered_support",
                "the parameters' range is bounded by %zu observation%s, so elpd_loo and WAIC are "
                "too optimistic, which Pareto k cannot show. %s",
                self->binding, self->binding == 1 ? "" : "s", advice);
    if (pivotal > 0 && !is_repaired && !tk_is_doubtful(of->result, TK_ELPD_LOO))
        TK_WARN(of->result, "uncovered_mode",
                "without any one of %zu observation%s, a mode that the draws do not visit would "
                "matter, so elpd_loo and WAIC are too optimistic. %s",
                pivotal, pivotal == 1 ? "" : "s", advice);
    if (!is_repaired && !of->inference.marginal) /* whose effects are integrated out row by row */
        warn_of_flexibility(of->result, model->n);
    return status;
}

tokui_status tk_repair_leave_one_out(tk_assessment *of, tokui_error *err)
{
    if (of->model->dim == 0 || of->model->n < 2 || of->inference.exact ||
        !of->model->type->pointwise)
        return TOKUI_OK;
    repair self = {.refits = {of, .stream = TK_STREAM_REFITS, .predict = bridge, .context = &self}};
    const tokui_status status = repair_rows(&self, err);
    tk_arena_free(&self.arena);
    return status;
}
