/* From one complete set of draws to a model's criteria and warnings. */
#include <math.h>

#include "base/special.h"
#include "criteria/pareto.h"
#include "criteria/total.h"
#include "study/loo/state.h"

enum { GROUP_BATCH_VALUES = 1 << 23, FEW_EFFECTIVE_DRAWS = 100 };

/* Above this posterior variance of one log-likelihood, WAIC is unreliable (Vehtari et al. 2017). */
static const double LARGE_P_WAIC = 0.4;

/* Chains mix slowly below this relative efficiency. */
static const double LOW_R_EFF = 0.05;

static tokui_status pair_observations(tokui_loo *loo, tk_loo_model *model, tokui_error *err)
{
    const size_t n = loo->draws.matrix.n;
    if (loo->n == 0) {
        loo->n = n;
        return loo->groups.source ? tk_groups_for(&loo->groups, n, &loo->levels, err) : TOKUI_OK;
    }
    const char *first = tk_loo_mention(loo, 0);
    if (!first)
        return tk_no_memory(err);
    if (n != loo->n)
        return tk_fail(
            err, TOKUI_EDATA,
            "it has %zu observations, but %s has %zu; models can only be compared on the "
            "same observations",
            n, first, loo->n);
    size_t *partners = TK_NEW(&loo->arena, size_t, n);
    if (!partners)
        return tk_no_memory(err);
    const tokui_status status =
        tk_pair_observations(&loo->labels, &loo->draws.labels, n, partners, &model->pairing, err);
    if (status == TOKUI_EDATA)
        tk_error_prefix(err, "its observations are not those of %s", first);
    if (isnan(loo->beta) || loo->beta == 1)
        model->partners = partners;
    return status;
}

static tokui_status add_rung(tokui_loo *loo, tk_loo_model *model, tokui_error *err)
{
    const tk_matrix *matrix = &loo->draws.matrix;
    const tk_group_range all = {.count = 1, .from_prior = loo->beta == 0};
    for (size_t r = 0; r < model->rung_count; r++)
        if (model->rungs[r].beta == loo->beta)
            return tk_fail(err, TOKUI_EINVAL, "beta = %g comes twice; give its chains in a row",
                           loo->beta);
    double *totals = TK_NEW(&loo->arena, double, matrix->chains * matrix->draws);
    tk_tempered_draws *rungs =
        tk_arena_grow(&loo->arena, model->rungs, model->rung_count, sizeof *rungs);
    if (!totals || !rungs)
        return tk_no_memory(err);
    model->rungs = rungs;
    rungs[model->rung_count++] =
        (tk_tempered_draws){loo->beta, matrix->chains, matrix->draws, totals};
    return tk_sum_groups(&loo->draws, &all, loo->pool, totals, err);
}

/* Takes as many groups at a time as memory allows. */
static tokui_status sweep_groups(tokui_loo *loo, const size_t *partners, tokui_error *err)
{
    const tk_matrix *matrix = &loo->draws.matrix;
    const size_t count = matrix->chains * matrix->draws, groups = loo->levels->count;
    const size_t batch = tk_min_size(GROUP_BATCH_VALUES / count + 1, groups);
    size_t *codes = TK_NEW(&loo->draws.arena, size_t, loo->n);
    double *sums = TK_NEW(&loo->draws.arena, double, batch *count);
    if (!codes || !sums)
        return tk_no_memory(err);
    for (size_t i = 0; i < loo->n; i++)
        codes[i] = loo->levels->codes[partners ? partners[i] : i];
    for (size_t first = 0; first < groups; first += batch) {
        const tk_group_range range = {codes, first, tk_min_size(batch, groups - first), false};
        const tk_pointwise_pass_input input = {
            tk_matrix_of_columns(sums, matrix->chains, matrix->draws, range.count),
            .labels = loo->levels->names + first, .r_eff = tk_loo_r_eff(loo),
            .share = (double)range.count / (double)groups};
        TK_TRY(tk_sum_groups(&loo->draws, &range, loo->pool, sums, err));
        TK_TRY(tk_pointwise_pass_add(&loo->sweep, &input, loo->pool, err));
    }
    return TOKUI_OK;
}

static void set_series(tk_model_result *result, const tk_pointwise *points, size_t n)
{
    tk_arena *arena = &result->arena;
    const double *plain = result->pointwise[TK_POINTWISE_ELPD_IS];
    double *truncated = TK_FIELD(arena, points, n, elpd_tis);
    result->pointwise[TK_POINTWISE_N_EFF] = TK_FIELD(arena, points, n, n_eff);
    result->pointwise[TK_POINTWISE_MCSE_ELPD_LOO] = TK_FIELD(arena, points, n, mcse);
    result->pointwise[TK_POINTWISE_P_WAIC] = TK_FIELD(arena, points, n, variance);
    if (arena->failed)
        return;
    /* Truncation and smoothing tame the same few ratios, and leave about the same error. */
    const double plain_mcse = (double)n * result->entries[TK_CV_LOSS].estimate.mcse;
    const double tamed_mcse = result->entries[TK_ELPD_LOO].estimate.mcse;
    tk_result_set(result, TK_ELPD_IS, tk_total(plain, NULL, n, plain_mcse));
    tk_result_set(result, TK_ELPD_TIS, tk_total(truncated, NULL, n, tamed_mcse));
}

static void add_warnings(tk_model_result *result, const tk_pointwise *points, size_t n,
                         size_t count)
{
    const double threshold = tk_pareto_threshold(count);
    size_t high_variance = 0, slow_mixing = 0, constant = 0;
    bool unflagged = false;
    for (size_t i = 0; i < n; i++) {
        /* A high or missing Pareto k has its own warning, which covers WAIC. */
        unflagged |= points[i].variance > LARGE_P_WAIC && points[i].pareto_k <= threshold;
        constant += isnan(points[i].pareto_k) != 0;
        high_variance += points[i].variance > LARGE_P_WAIC;
        slow_mixing +=
            points[i].r_eff < LOW_R_EFF && points[i].r_eff * (double)count < FEW_EFFECTIVE_DRAWS;
    }
    if (constant == n)
        TK_WARN(
            result, "identical_draws",
            "Every draw gives the same log-likelihoods, so these are the criteria of one point, "
            "not of a posterior. Check that the sampler moved.");
    if (unflagged)
        TK_WARN(result, "high_p_waic",
                "p_waic is above %.1f for %zu of %zu observations, so WAIC is unreliable. Go by "
                "elpd_loo.",
                LARGE_P_WAIC, high_variance, n);
    if (slow_mixing > 0)
        TK_WARN(result, "low_r_eff",
                "The chains give under %d effective draws for %zu of %zu observations: they mix "
                "slowly or disagree. Check R-hat, and run them longer.",
                FEW_EFFECTIVE_DRAWS, slow_mixing, n);
}

static tokui_status set_criteria(tokui_loo *loo, tk_loo_model *model, tokui_error *err)
{
    const tk_pointwise_pass *sweep = &loo->sweep;
    const size_t count = sweep->chains * sweep->draws;
    tk_model_result *result = &model->result;
    TK_TRY(tk_pointwise_pass_total(&loo->sweep, result, err));
    result->labels = tk_copy_labels(
        &result->arena, loo->levels ? loo->levels->names : loo->draws.labels.shown, sweep->n);
    if (result->arena.failed)
        return tk_no_memory(err);
    set_series(result, sweep->points, sweep->n);
    tk_result_set_exact(result, TK_K_THRESHOLD, tk_pareto_threshold(count));
    const bool reliable = tk_set_pareto(
        result, sweep->points, sweep->n, count, result->labels,
        loo->levels
            ? "Leaving out a whole group moves the posterior too far: refit without each "
              "such group, or integrate the groups' own parameters out of the likelihood."
            : "Check such observations for errors, try a model with heavier tails, or refit "
              "without each of them.");
    add_warnings(result, sweep->points, sweep->n, count);
    double squares = 0;
    for (size_t i = 0; i < sweep->n; i++)
        squares += sweep->points[i].mcse * sweep->points[i].mcse;
    model->conventional_mcse = reliable ? sqrt(squares) : NAN;
    return TOKUI_OK;
}

static tokui_status predict(tokui_loo *loo, tk_loo_model *model, tokui_error *err)
{
    const tk_pointwise_pass_input input = {loo->draws.matrix, .labels = loo->draws.labels.shown,
                                           .r_eff = tk_loo_r_eff(loo), .share = 1};
    if (loo->levels) {
        TK_TRY(sweep_groups(loo, model->partners, err));
        model->partners = NULL;
    } else if (loo->sweep.n == 0) {
        TK_TRY(tk_pointwise_pass_add(&loo->sweep, &input, loo->pool, err));
    }
    return set_criteria(loo, model, err);
}

tokui_status tk_loo_summarise_set(tokui_loo *loo, tokui_error *err)
{
    tk_loo_model *model = tk_loo_current(loo);
    tk_given_draws *draws = &loo->draws;
    const bool is_first = loo->n == 0, is_posterior = isnan(loo->beta) || loo->beta == 1;
    TK_TRY(pair_observations(loo, model, err));
    TK_TRY(tk_loo_check_observed(loo, err));
    for (size_t i = 0; i < draws->note_count; i++)
        TK_WARN(&model->result, draws->notes[i].code, "%s", draws->notes[i].message);
    if (is_posterior || model->result.draws == 0) {
        model->result.chains = draws->matrix.chains;
        model->result.draws = draws->matrix.draws;
    }
    if (!isnan(loo->beta))
        TK_TRY(add_rung(loo, model, err));
    if (is_posterior)
        TK_TRY(predict(loo, model, err));
    if (is_first) {
        loo->labels = draws->labels;
        draws->labels = (tk_observation_labels){0};
    }
    return draws->arena.failed || model->result.arena.failed ? tk_no_memory(err) : TOKUI_OK;
}
