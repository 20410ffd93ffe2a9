/* Rows whose importance weights fail get their leave-one-out density by moment matching, and those
 * that are left by a refit each. Either is done only if all its rows fit within the budget. That is
 * counted in estimated work, not by the clock, so that a seed still fixes the result. */
#include "study/validation/loo_repair.h"

#include "criteria/pareto.h"
#include "criteria/total.h"
#include "predictive/coverage.h"
#include "predictive/moment_matching.h"
#include "predictive/totals.h"
#include "result/doubtful.h"
#include "study/validation/loo_refits.h"

/* Each kind of repair may take as long as the model's own run, or else so many seconds. */
static const double MATCHING_SECONDS = 2, REFIT_SECONDS = 0.5;

/* Of a density, in gradients. */
static const double DENSITY_COST = 0.4;

/* So many rows that bound the support are refitted whatever that takes. */
enum { MAX_BINDING = 16 };

enum { MIN_DRAWS = 400 };

static const double INFINITE_VARIANCE = 0.5;

/* Where more than this part of the rows have a high Pareto k, as with a latent variable for each,
 * the others' are low only by luck, and are repaired too. */
static const double MAX_HIGH_SHARE = 0.1;
enum { FEW_HIGH = 2 };

/* With 15 degrees of freedom, a 95% interval is this much wider than the normal one. */
static const double STRETCH_FACTOR = 2.131 / 1.96;

typedef struct repair {
    tk_arena arena;
    tk_assessment *of;
    size_t n;
    bool *is_chosen;
    bool *is_uncovered;     /* no moved draws can serve it */
    tk_estimate *estimates; /* by row; NaN unless it is repaired */
    size_t binding, pivotal, matched_count;
    tk_matched_row *matched;
    bool is_flexible; /* before any repair */
    double shared_error, budget;
} repair;

static size_t count_open(const repair *self, const bool *marks)
{
    size_t count = 0;
    for (size_t i = 0; i < self->n; i++)
        count += marks[i] && isnan(self->estimates[i].value);
    return count;
}

static void choose_by_pareto_k(const repair *self)
{
    const tk_model_result *result = self->of->result;
    const double threshold = tk_pareto_threshold(result->chains * result->draws);
    const double *pareto_k = result->pointwise[TK_POINTWISE_PARETO_K];
    size_t high = 0;
    for (size_t i = 0; i < self->n; i++)
        high += pareto_k[i] > threshold;
    const bool takes_all = high > FEW_HIGH && (double)high > MAX_HIGH_SHARE * (double)self->n &&
                           self->n <= TK_MAX_REFITS;
    for (size_t i = 0; i < self->n; i++)
        self->is_chosen[i] = self->is_uncovered[i] || takes_all || pareto_k[i] > threshold;
}

static tokui_status find_uncovered(repair *self, tokui_error *err)
{
    tk_assessment *of = self->of;
    if (!tk_is_unimodal(of->model))
        TK_TRY(tk_find_binding_rows(&of->inference.draws, &of->plan.random, &of->pool,
                                    self->is_uncovered, err));
    self->binding = count_open(self, self->is_uncovered);
    TK_TRY(tk_find_pivotal_rows(&of->inference, of->result->pointwise[TK_POINTWISE_ELPD_LOO],
                                &of->pool, self->is_uncovered, err));
    self->pivotal = count_open(self, self->is_uncovered) - self->binding;
    return TOKUI_OK;
}

/* With so few rows for each effective parameter, every row moves the posterior, and a Pareto k that
 * shows an infinite variance is below its limit only by luck. */
static bool is_flexible(const tk_model_result *result, size_t n)
{
    static const double FEW_ROWS = 5;
    return FEW_ROWS * tk_result_value(result, TK_P_LOO) > (double)n;
}

/* Moved draws leave a part of a bounded support bare, and find no other mode. */
static tokui_status match(repair *self, tokui_error *err)
{
    tk_assessment *of = self->of;
    const double *pareto_k = of->result->pointwise[TK_POINTWISE_PARETO_K];
    size_t count = 0;
    for (size_t i = 0; i < self->n; i++)
        if (self->is_chosen[i] || (self->is_flexible && pareto_k[i] > INFINITE_VARIANCE))
            count++;
    const double work = 1e-9 * DENSITY_COST * tk_cost_of(of->model) *
                        (double)tk_matching_evaluations(&of->inference.draws);
    if (count == 0 || self->binding + self->pivotal > 0 || work == 0 ||
        (double)count * work > fmax(self->budget, MATCHING_SECONDS))
        return TOKUI_OK;
    if (!(self->matched = TK_NEW(&self->arena, tk_matched_row, count)))
        return tk_no_memory(err);
    for (size_t i = 0; i < self->n; i++)
        if (self->is_chosen[i] || (self->is_flexible && pareto_k[i] > INFINITE_VARIANCE))
            self->matched[self->matched_count++].row = i;
    TK_TRY(tk_match_moments(&of->inference.draws, self->matched, count, 1, &of->pool, err));
    for (size_t k = 0; k < count; k++) {
        self->estimates[self->matched[k].row] = self->matched[k].elpd;
        of->result->matched_rows += isnan(self->matched[k].elpd.value) ? 0 : 1;
    }
    return TOKUI_OK;
}

static bool can_refit(const tk_assessment *of)
{
    return of->model->type->rebind && !of->model->is_series;
}

static tokui_status refit(repair *self, tokui_error *err)
{
    tk_assessment *of = self->of;
    const bool is_asked = of->study->settings.options.refit;
    const bool *rows = self->is_chosen;
    size_t count = count_open(self, rows);
    if (count == 0 || !can_refit(of))
        return TOKUI_OK;
    if (is_asked && count > TK_MAX_REFITS) {
        TK_WARN(of->result, "too_many_refits",
                "%zu observations need a refit, past the limit of %d, so none was made. Use "
                "--kfold 10.",
                count, TK_MAX_REFITS);
        return TOKUI_OK;
    }
    if (!is_asked && (count > TK_MAX_REFITS ||
                      (double)count * tk_refit_effort(of) > fmax(self->budget, REFIT_SECONDS))) {
        if (self->binding == 0 || self->binding > MAX_BINDING || self->pivotal > 0)
            return TOKUI_OK;
        count = count_open(self, rows = self->is_uncovered);
    }
    TK_TRY(tk_refit_rows(of, rows, self->estimates, &self->shared_error, err));
    of->result->refitted_rows = count - count_open(self, rows);
    return TOKUI_OK;
}

/* A refit's error is its own, so its shifts are that with random signs. */
static void replace_shifts(const repair *self, tk_shifts *shifts)
{
    tk_random random = tk_random_for(&self->of->plan.random, TK_STREAM_REFITS, SIZE_MAX);
    for (size_t i = 0; i < self->n; i++)
        for (size_t s = 0; !isnan(self->estimates[i].value) && s < TK_STRETCHES; s++)
            shifts[i].by[s] =
                (float)copysign(self->estimates[i].mcse, tk_random_uniform(&random) - 0.5);
    for (size_t k = 0; k < self->matched_count; k++)
        if (!isnan(self->matched[k].elpd.value))
            shifts[self->matched[k].row] = self->matched[k].shifts;
}

/* Of the sum over the rows that were not refitted, which share their draws. Without shifts the old
 * error stands for it, though the repaired rows made much of that. */
static double error_of_rest(const repair *self, const double *pareto_k, double before)
{
    const tk_shifts *shifts = self->of->result->loo_shifts;
    double sums[TK_STRETCHES] = {0}, variance = 0;
    for (size_t k = 0; !shifts && k < self->matched_count; k++)
        before = hypot(before, fmax(0, self->matched[k].elpd.mcse));
    for (size_t i = 0; shifts && i < self->n; i++)
        for (size_t s = 0;
             s < TK_STRETCHES && (isnan(self->estimates[i].value) || !isnan(pareto_k[i])); s++)
            sums[s] += shifts[i].by[s];
    for (size_t s = 0; s < TK_STRETCHES; s++)
        variance += sums[s] * sums[s] / TK_STRETCHES;
    return shifts ? STRETCH_FACTOR * sqrt(variance) : before;
}

static tokui_status take_repairs(const repair *self, tokui_error *err)
{
    tk_model_result *result = self->of->result;
    const size_t n = self->n;
    double **series = result->pointwise, *pareto_k = series[TK_POINTWISE_PARETO_K];
    double of_refits = self->shared_error;
    if (!(series[TK_POINTWISE_INFLUENCE] =
              tk_arena_copy(&result->arena, pareto_k, n, sizeof(double))))
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++)
        if (!isnan(self->estimates[i].value)) {
            tk_replace_loo_density(result, i, self->estimates[i].value);
            pareto_k[i] = NAN;
        }
    for (size_t k = 0; k < self->matched_count; k++)
        if (!isnan(self->matched[k].elpd.value))
            pareto_k[self->matched[k].row] = self->matched[k].pareto_k;
    for (size_t i = 0; i < n; i++)
        if (!isnan(self->estimates[i].value) && isnan(pareto_k[i]))
            of_refits = hypot(of_refits, self->estimates[i].mcse);
    if (result->loo_shifts)
        replace_shifts(self, result->loo_shifts);
    const tk_entry *entries = result->entries;
    const double mcse =
        hypot(of_refits, error_of_rest(self, pareto_k, entries[TK_ELPD_LOO].estimate.mcse));
    tk_result_set(result, TK_ELPD_LOO, tk_total(series[TK_POINTWISE_ELPD_LOO], NULL, n, mcse));
    tk_result_set(result, TK_CV_LOSS,
                  tk_scaled(tk_total(series[TK_POINTWISE_ELPD_IS], NULL, n, mcse), -1 / (double)n));
    tk_result_set(
        result, TK_P_LOO,
        tk_total(series[TK_POINTWISE_P_LOO], NULL, n, hypot(mcse, entries[TK_LPPD].estimate.mcse)));
    tk_assess_pareto(result, n, result->chains * result->draws, NULL, TK_REFIT_ADVICE);
    if (result->refitted_rows == n)
        tk_result_set_null(result, TK_MAX_PARETO_K, "every observation was refitted");
    return TOKUI_OK;
}

static void warn_of_flexibility(const repair *self)
{
    tk_model_result *result = self->of->result;
    bool is_heavy = false;
    for (size_t i = 0; i < self->n; i++)
        is_heavy |= isnan(self->estimates[i].value) &&
                    result->pointwise[TK_POINTWISE_PARETO_K][i] > INFINITE_VARIANCE &&
                    isfinite(result->pointwise[TK_POINTWISE_PARETO_K][i]);
    if (is_heavy && self->is_flexible && !tk_is_doubtful(result, TK_ELPD_LOO) &&
        !(self->of->study->settings.options.refit && result->refitted_rows > 0))
        TK_WARN(
            result, "few_rows",
            "it has %.1f effective parameters for %zu observations, so elpd_loo and WAIC may be "
            "too optimistic, though Pareto k is under its limit. Check with --kfold, or go by "
            "the free energy.",
            tk_result_value(result, TK_P_LOO), self->n);
}

static void warn_of_rest(const repair *self)
{
    const tk_assessment *of = self->of;
    tk_model_result *result = of->result;
    const bool is_asked = of->study->settings.options.refit;
    const bool is_covered = count_open(self, self->is_uncovered) == 0;
    const char *advice = of->model->improper          ? "Give every parameter a proper prior."
                         : can_refit(of) && !is_asked ? "Repair them with --refit."
                                                      : "Go by the free energy.";
    if (!can_refit(of) && result->warnings.count > 0)
        tk_assess_pareto(result, self->n, result->chains * result->draws, NULL,
                         of->model->is_series ? TK_OUTLIER_ADVICE " Or go by --future."
                                              : TK_OUTLIER_ADVICE);
    if (is_asked && result->refitted_rows > 0)
        TK_WARN(result, "refitted",
                "%zu observation%s refitted, which repairs elpd_loo and the cross-validation loss. "
                "WAIC stays doubtful: go by elpd_loo.",
                result->refitted_rows, result->refitted_rows == 1 ? " was" : "s were");
    if (self->binding > 0 && !is_covered)
        TK_WARN(result, "uncovered_support",
                "the parameters' range is bounded by %zu observation%s, so elpd_loo and WAIC are "
                "too optimistic, which Pareto k cannot show. %s",
                self->binding, self->binding == 1 ? "" : "s", advice);
    if (self->pivotal > 0 && !is_covered && !tk_is_doubtful(result, TK_ELPD_LOO))
        TK_WARN(result, "uncovered_mode",
                "without any one of %zu observation%s, a mode that the draws do not visit would "
                "matter, so elpd_loo and WAIC are too optimistic. %s",
                self->pivotal, self->pivotal == 1 ? "" : "s", advice);
    if (!of->inference.marginal) /* whose effects are integrated out row by row */
        warn_of_flexibility(self);
}

static tokui_status repair_rows(repair *self, tokui_error *err)
{
    tk_assessment *of = self->of;
    const tk_settings *settings = &of->study->settings;
    self->is_chosen = TK_NEW(&self->arena, bool, self->n);
    self->is_uncovered = TK_NEW(&self->arena, bool, self->n);
    self->estimates = TK_NEW(&self->arena, tk_estimate, self->n);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < self->n; i++)
        self->estimates[i].value = NAN;
    TK_TRY(find_uncovered(self, err));
    choose_by_pareto_k(self);
    /* No repair mends draws that are themselves in doubt, or too few to have a Pareto tail. */
    const bool is_worthwhile =
        settings->options.refit || (settings->repairs && !tk_is_doubtful(of->result, TK_LPPD) &&
                                    tk_draws_count(&of->inference.draws) >= MIN_DRAWS);
    if (is_worthwhile && !settings->options.refit)
        TK_TRY(match(self, err));
    if (is_worthwhile)
        TK_TRY(refit(self, err));
    if (of->result->matched_rows + of->result->refitted_rows > 0)
        TK_TRY(take_repairs(self, err));
    warn_of_rest(self);
    return TOKUI_OK;
}

tokui_status tk_repair_leave_one_out(tk_assessment *of, tokui_error *err)
{
    if (of->model->dim == 0 || of->model->n < 2 || of->inference.exact ||
        !of->model->type->pointwise)
        return TOKUI_OK;
    repair self = {.of = of,
                   .n = of->model->n,
                   .is_flexible = is_flexible(of->result, of->model->n),
                   .budget = tk_effort_of(of->model, &of->plan)};
    const tokui_status status = repair_rows(&self, err);
    if (status != TOKUI_OK)
        of->result->matched_rows = of->result->refitted_rows = 0;
    tk_arena_free(&self.arena);
    return status;
}
