/* Leave-one-out for a sample whose density can be evaluated: its log-likelihoods are worked out at
 * the draws, and rows of high Pareto k are then repaired by moment matching. */
#include <string.h>

#include "base/special.h"
#include "criteria/total.h"
#include "model/assembly.h"
#include "model/callbacks.h"
#include "predictive/moment_matching.h"
#include "sample/bridge/bridge.h"
#include "study/loo/state.h"

enum { BLOCK_VALUES = 1 << 20 };

/* No refit can follow a failure here, so matching takes more draws than for our own models. */
enum { EFFORT = 5 };

/* Where one of a few rows has ratios of infinite variance, the others' Pareto k is often low by
 * luck and their estimates too optimistic, so all are matched. */
static const double INFINITE_VARIANCE = 0.5;
enum { FEW_ROWS = 20 };

static const char REMEDY[] =
    "Moment matching did not repair them. Check them for errors, or refit without each.";

/* The sample as a model whose prior is the whole density, which is all that matching needs. */
typedef struct adapter {
    tk_given *given;
    double *point, *log_lik;
} adapter;

static int whole_density(void *user, const double *w, double *value, double *gradient)
{
    const adapter *self = user;
    return tk_given_evaluate(self->given, w, 1, value, gradient, NULL) != TOKUI_OK;
}

static int nothing_more(void *user, const double *w, double *value, double *gradient)
{
    const adapter *self = user;
    (void)w;
    if (gradient)
        memset(gradient, 0, self->given->dim * sizeof *gradient);
    *value = 0;
    return 0;
}

static int of_rows(void *user, const double *w, const size_t *rows, size_t count, double *values)
{
    const adapter *self = user;
    const tokui_sample *sample = &self->given->sample;
    const bool is_inside = isfinite(tk_given_constrain(self->given, w, self->point));
    const int failed = is_inside && sample->pointwise(sample->user, self->point, self->log_lik);
    for (size_t k = 0; k < count; k++)
        values[k] = is_inside ? self->log_lik[rows[k]] : NAN;
    return failed;
}

tokui_status tk_loo_feed_sample(tokui_loo *loo, const tk_given *given, tokui_error *err)
{
    const tokui_sample *sample = &given->sample;
    const size_t most = tk_min_size(BLOCK_VALUES / sample->n + 1, sample->draws);
    double *values = TK_NEW(&loo->draws.arena, double, most * sample->n);
    tokui_log_lik block = {sizeof block, values, .chains = 1, .observations = sample->n};
    if (!values)
        return tk_no_memory(err);
    for (; block.chain < sample->chains; block.chain++)
        for (size_t first = 0; first < sample->draws; first += block.draws) {
            const double *points =
                sample->values + (block.chain * sample->draws + first) * sample->dim;
            block.draws = tk_min_size(most, sample->draws - first);
            for (size_t s = 0; s < block.draws; s++)
                if (sample->pointwise(sample->user, points + s * sample->dim,
                                      values + s * sample->n))
                    return tk_fail(err, TOKUI_ECANCELLED, "the log-likelihood asked to stop");
            TK_TRY(tk_loo_feed_draws(loo, &block, err));
            loo->feed = TK_FEED_DRAWS;
        }
    return TOKUI_OK;
}

/* The errors of the totals keep what the repaired rows had added to them. */
static void take_matches(tk_loo_model *model, size_t n, const tk_matched_row *rows, size_t count)
{
    tk_model_result *result = &model->result;
    double **series = result->pointwise, mcse = result->entries[TK_ELPD_LOO].estimate.mcse;
    series[TK_POINTWISE_INFLUENCE] =
        tk_arena_copy(&result->arena, series[TK_POINTWISE_PARETO_K], n, sizeof(double));
    for (const tk_matched_row *own = rows; own < rows + count; own++) {
        const size_t i = own->row;
        if (isnan(own->elpd.value))
            continue;
        tk_replace_loo_density(result, i, own->elpd.value);
        series[TK_POINTWISE_MCSE_ELPD_LOO][i] = own->elpd.mcse;
        series[TK_POINTWISE_PARETO_K][i] = own->pareto_k;
        series[TK_POINTWISE_N_EFF][i] = NAN;
        if (result->loo_shifts)
            result->loo_shifts[i] = own->shifts;
        mcse = hypot(mcse, own->elpd.mcse);
        result->matched_rows++;
    }
    if (result->matched_rows > 0) {
        const tk_estimate plain = tk_total(series[TK_POINTWISE_ELPD_IS], NULL, n, mcse);
        tk_result_set(result, TK_ELPD_LOO, tk_total(series[TK_POINTWISE_ELPD_LOO], NULL, n, mcse));
        tk_result_set(result, TK_P_LOO, tk_total(series[TK_POINTWISE_P_LOO], NULL, n, mcse));
        tk_result_set(result, TK_ELPD_IS, plain);
        tk_result_set(result, TK_CV_LOSS, tk_scaled(plain, -1 / (double)n));
        tk_result_set_null(result, TK_ELPD_TIS, "truncation cannot serve the matched observations");
    }
    if (result->matched_rows > 0 &&
        tk_result_value(result, TK_MAX_PARETO_K) > tk_result_value(result, TK_K_THRESHOLD)) {
        tk_warnings_withdraw(&result->warnings, "high_p_waic");
        TK_WARN(result, "moment_matched",
                "Moment matching repaired elpd_loo in %zu of %zu observations. WAIC stays "
                "doubtful: go by elpd_loo.",
                result->matched_rows, n);
    }
    const bool is_reliable =
        tk_assess_pareto(result, n, result->chains * result->draws, result->labels, REMEDY);
    model->conventional_mcse = is_reliable ? mcse : NAN;
}

static size_t choose_rows(const tk_model_result *result, size_t n, tk_matched_row *rows)
{
    const double *pareto_k = result->pointwise[TK_POINTWISE_PARETO_K];
    const bool takes_all =
        n <= FEW_ROWS && tk_result_value(result, TK_MAX_PARETO_K) > INFINITE_VARIANCE;
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        if (takes_all || pareto_k[i] > tk_result_value(result, TK_K_THRESHOLD))
            rows[count++].row = i;
    return count;
}

tokui_status tk_loo_match_moments(tokui_loo *loo, tk_given *given, tk_arena *arena,
                                  tokui_error *err)
{
    tk_model_result *result = &tk_loo_current(loo)->result;
    const size_t n = given->sample.n;
    adapter user = {given, TK_NEW(arena, double, given->dim), TK_NEW(arena, double, n)};
    tk_matched_row *rows = TK_NEW(arena, tk_matched_row, n);
    if (arena->failed)
        return tk_no_memory(err);
    const size_t count = choose_rows(result, n, rows);
    /* R's convention leaves out the correlation between observations, and does not bind here. */
    if (!isnan(tk_loo_current(loo)->conventional_mcse))
        tk_loo_current(loo)->conventional_mcse = result->entries[TK_ELPD_LOO].estimate.mcse;
    if (count == 0)
        return TOKUI_OK;
    /* A density that is not the draws' own would give a wrong repair, and no sign of it. */
    tk_bridge bridge;
    given->has_gradient = false;
    TK_TRY(tk_bridge_run(given, &(tk_bridge_plan){1, 0, loo->options.seed, 1}, &bridge, err));
    if (bridge.mismatch > 0) {
        TK_WARN(result, "draws_mismatch", "There is no moment matching, as " TK_MISMATCH_FORMAT,
                bridge.mismatch);
        return TOKUI_OK;
    }
    const tokui_model functions = {
        sizeof functions,    .dim = given->dim,          .n = n,
        .user = &user,       .log_prior = whole_density, .log_lik = nothing_more,
        .pointwise = of_rows};
    tk_model *model = NULL;
    const char *name = NULL;
    TK_TRY(tk_callback_model(&functions, &model, &name, err));
    if (!tk_model_adopt(arena, model))
        return tk_no_memory(err);
    const tk_draws draws = {model, 1, given->chains, given->length, .w = (double *)given->w};
    if (tk_matching_evaluations(&draws) == 0) {
        tk_assess_pareto(result, n, result->chains * result->draws, result->labels,
                         "Moment matching needs 256 draws or more, and 8 for each parameter.");
        return TOKUI_OK;
    }
    TK_TRY(tk_match_moments(&draws, rows, count, EFFORT, loo->pool, err));
    take_matches(tk_loo_current(loo), n, rows, count);
    return result->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}
