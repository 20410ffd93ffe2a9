/* The difference estimator (Magnusson, Andersen, Jonasson and Vehtari 2020), from N of n rows:
 *   sum_i x_i = sum_i m_i + (n / N) sum over the sample of (x_i - m_i).
 * Here m_i is the row's mean log-likelihood over the draws. Its total is that of the whole
 * likelihood, which the sampler has recorded, and each criterion differs from it by a term of order
 * 1 / n, for singular models too. The error of sampling the rows is part of the Monte Carlo error.
 *
 * The other rows' series, for standard errors and weights, are m_i over a few draws plus a constant
 * that gives the total. O(draws x N + n). */
#include "study/validation/subsample.h"

#include "base/special.h"
#include "criteria/total.h"
#include "model/assembly.h"
#include "predictive/densities.h"
#include "predictive/totals.h"

enum { FEW_DRAWS = 16 };

typedef struct subsample {
    tk_arena arena;
    tk_assessment *of;
    size_t count, *places;
    tk_model_result part; /* the criteria of the sample alone */
    double *means;        /* m_i of the sample */
    double *rough;        /* m_i of every row, over a few draws */
    tk_estimate total;    /* of the m_i */
} subsample;

/* Over `count` of the draws. */
static tokui_status mean_log_lik(subsample *self, const tk_draws *draws, size_t count,
                                 double **means, tokui_error *err)
{
    const tk_model *model = draws->model;
    double *log_lik = TK_NEW(&self->arena, double, tk_padded(model->n));
    void *work = model->type->work_new(model, &self->arena);
    if (!(*means = TK_NEW(&self->arena, double, model->n)) || self->arena.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        if (!model->type->pointwise(model, work,
                                    tk_draws_at(draws, s * tk_draws_count(draws) / count), 0,
                                    model->n, log_lik))
            return tk_model_failed(model, err);
        for (size_t i = 0; i < model->n; i++)
            (*means)[i] += log_lik[i] / (double)count;
        TK_TRY(tk_pool_poll(&self->of->pool, err));
    }
    return TOKUI_OK;
}

/* Where effects were integrated out, the records hold the marginal likelihood. */
static tokui_status find_total(subsample *self, tokui_error *err)
{
    const tk_inference *inference = &self->of->inference;
    const tk_draws *draws = &inference->draws;
    const tk_model *model = draws->model;
    const size_t count = tk_draws_count(draws);
    double *series = TK_NEW(&self->arena, double, count);
    void *work = model->type->work_new(model, &self->arena);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        tk_density density = draws->records[s].density;
        if (inference->marginal || model->approximation || self->of->plan.sampler == TK_SGLD)
            TK_TRY(tk_evaluate(model, work, tk_draws_at(draws, s), &density, err));
        series[s] = density.log_lik;
        self->total.value += series[s] / (double)count;
        TK_TRY(tk_pool_poll(&self->of->pool, err));
    }
    return tk_mcse_of_mean(series, draws->chains, draws->length, &self->total.mcse, err);
}

/* Every candidate takes the same rows, by selection sampling (Knuth's algorithm S). */
static tokui_status assess_sample(subsample *self, tokui_error *err)
{
    tk_assessment *of = self->of;
    const tk_frame *whole = &of->study->candidates.frame;
    const tk_random root = tk_random_seed(of->study->settings.options.seed);
    tk_random random = tk_random_for(&root, TK_STREAM_SUBSAMPLE, 0);
    size_t *rows = TK_NEW(&self->arena, size_t, self->count);
    if (!(self->places = TK_NEW(&self->arena, size_t, self->count)) || !rows)
        return tk_no_memory(err);
    for (size_t i = 0, taken = 0; taken < self->count; i++)
        if (tk_random_index(&random, whole->n - i) < self->count - taken) {
            self->places[taken] = i;
            rows[taken++] = tk_frame_row(whole, i);
        }
    tk_model *sample = NULL;
    TK_TRY(of->model->type->rebind(of->model, &(tk_frame){whole->table, rows, self->count}, true,
                                   &sample, err));
    if (!tk_model_adopt(&self->arena, sample))
        return tk_no_memory(err);
    tk_draws draws = of->inference.draws;
    draws.model = sample;
    TK_TRY(tk_predictive_of_draws(&draws, NULL, &of->pool, &self->part, err));
    return mean_log_lik(self, &draws, tk_draws_count(&draws), &self->means, err);
}

/* The estimate of the sum of x - y over all the rows, from the sample's. */
static tk_estimate scaled_up(const subsample *self, const double *x, const double *y, double mcse)
{
    const double factor = (double)self->of->model->n / (double)self->count;
    const tk_estimate sum = tk_total(x, y, self->count, mcse);
    return (tk_estimate){factor * sum.value, factor * hypot(mcse, sum.se * sqrt(1 - 1 / factor)),
                         sqrt(factor) * sum.se};
}

/* Sets `series` for every row, and returns its total. The errors of the two terms are correlated,
 * as both grow with the draws' spread, so they are added. */
static tk_estimate extend(const subsample *self, const double *sampled, double *series)
{
    const size_t n = self->of->model->n;
    const double of_variance = self->part.entries[TK_P_WAIC].estimate.mcse / 2;
    const tk_estimate rest = scaled_up(self, sampled, self->means, of_variance);
    double missing = self->total.value + rest.value;
    for (size_t i = 0; i < n; i++)
        missing -= self->rough[i];
    for (size_t k = 0; k < self->count; k++)
        missing -= sampled[k] - self->rough[self->places[k]];
    for (size_t i = 0; i < n; i++)
        series[i] = self->rough[i] + missing / (double)(n - self->count);
    for (size_t k = 0; k < self->count; k++)
        series[self->places[k]] = sampled[k];
    return tk_total(series, NULL, n, self->total.mcse + rest.mcse);
}

static tokui_status set_totals(subsample *self, tokui_error *err)
{
    tk_model_result *result = self->of->result;
    double *const *part = self->part.pointwise;
    const size_t n = self->of->model->n;
    const double each = 1 / (double)n;
    double *lpd = TK_NEW(&self->arena, double, self->count),
           *spare = TK_NEW(&self->arena, double, n);
    double *loo = TK_NEW(&result->arena, double, n), *k = TK_NEW(&result->arena, double, n);
    if (self->arena.failed || result->arena.failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++)
        k[i] = NAN;
    for (size_t j = 0; j < self->count; j++) {
        lpd[j] = part[TK_POINTWISE_ELPD_LOO][j] + part[TK_POINTWISE_P_LOO][j];
        k[self->places[j]] = part[TK_POINTWISE_PARETO_K][j];
    }
    const tk_estimate lppd = extend(self, lpd, spare);
    const tk_estimate waic = extend(self, part[TK_POINTWISE_ELPD_WAIC], spare);
    const tk_estimate p_waic = scaled_up(self, lpd, part[TK_POINTWISE_ELPD_WAIC],
                                         self->part.entries[TK_P_WAIC].estimate.mcse);
    tk_result_set(result, TK_LPPD, lppd);
    tk_result_set(result, TK_TRAINING_LOSS, tk_scaled(lppd, -each));
    tk_result_set(result, TK_ELPD_WAIC, waic);
    tk_result_set(result, TK_WAIC_LOSS, tk_scaled(waic, -each));
    tk_result_set(result, TK_P_WAIC, p_waic);
    tk_result_set(result, TK_FUNCTIONAL_VARIANCE, tk_scaled(p_waic, each));
    tk_result_set(result, TK_NU_HAT, tk_scaled(p_waic, 0.5));
    tk_result_set(result, TK_CV_LOSS,
                  tk_scaled(extend(self, part[TK_POINTWISE_ELPD_IS], spare), -each));
    tk_result_set(result, TK_ELPD_LOO, extend(self, part[TK_POINTWISE_ELPD_LOO], loo));
    tk_result_set(result, TK_P_LOO,
                  scaled_up(self, part[TK_POINTWISE_P_LOO], NULL,
                            self->part.entries[TK_P_LOO].estimate.mcse));
    result->pointwise[TK_POINTWISE_ELPD_LOO] = loo;
    result->pointwise[TK_POINTWISE_PARETO_K] = k;
    result->subsample = self->count;
    tk_assess_pareto(result, n, result->chains * result->draws, NULL,
                     TK_OUTLIER_ADVICE " Without --subsample they are repaired.");
    return TOKUI_OK;
}

static tokui_status estimate(subsample *self, tokui_error *err)
{
    const tk_draws *draws = &self->of->inference.draws;
    TK_TRY(assess_sample(self, err));
    TK_TRY(find_total(self, err));
    TK_TRY(mean_log_lik(self, draws, tk_min_size(FEW_DRAWS, tk_draws_count(draws)), &self->rough,
                        err));
    return set_totals(self, err);
}

tokui_status tk_validate_subsample(tk_assessment *of, tokui_error *err)
{
    subsample self = {.of = of, .count = of->study->settings.options.subsample};
    const tokui_status status = estimate(&self, err);
    tk_arena_free(&self.part.arena);
    tk_arena_free(&self.arena);
    return status;
}
