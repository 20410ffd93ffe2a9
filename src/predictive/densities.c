/* The predictive density of a new row is the mean of its likelihood over the S draws:
 *   log p(y_i) = log mean_s p(y_i | w_s).
 * By the delta method its error is that of the mean of p(y_i | w_s) / p(y_i), and the error of a
 * sum over rows is that of the mean of those ratios' sum. O(S n). */
#include "predictive/densities.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "criteria/pareto.h"
#include "effects/pointwise.h"
#include "predictive/predictive.h"
#include "simd/elementwise.h"

enum { BLOCK_ROWS = 64 };

typedef struct source {
    const tk_draws *draws;
    const tk_model *model;
    const size_t *order;
    void **works; /* one a thread */
    tk_integrated_rows integrated;
} source;

static tokui_status fetch(void *context, size_t thread, size_t first, size_t count, double *block,
                          double *integrated, tokui_error *err)
{
    const source *self = context;
    const tk_model *model = self->model;
    if (integrated)
        tk_integrated_rows_fetch(&self->integrated, thread, first, count, block, integrated);
    for (size_t s = 0; !integrated && s < tk_draws_count(self->draws); s++)
        if (!model->type->pointwise(model, self->works[thread], tk_draws_at(self->draws, s), first,
                                    count, block + s * count))
            return tk_model_failed(model, err);
    return TOKUI_OK;
}

tokui_status tk_predictive_of_draws(const tk_draws *draws, const tk_marginal_model *marginal,
                                    tk_pool *pool, tk_model_result *result, tokui_error *err)
{
    const tk_model *model = draws->model;
    const char *reason = draws->beta != 1          ? "it needs the posterior at beta = 1"
                         : !model->type->pointwise ? "the model has no pointwise function"
                                                   : NULL;
    if (reason) {
        tk_result_set_null(result, TK_ELPD_LOO, reason);
        return TOKUI_OK;
    }
    tk_arena arena = {0};
    source self = {draws, .model = model};
    if (marginal) {
        self.integrated = tk_integrated_rows_new(marginal, draws, tk_pool_threads(pool), &arena);
        self.order = marginal->integrand.layout.rows;
    } else {
        self.works = tk_works_new(model, tk_pool_threads(pool), &arena);
    }
    /* Each call of `pointwise` may pass over all the parameters. */
    const tk_block_source blocks = {
        draws->chains,
        draws->length,
        model->n,
        fetch,
        &self,
        marginal != NULL,
        self.order,
        marginal && !arena.failed ? tk_integrated_block_rows(&self.integrated) : model->dim};
    const size_t warnings = result->warnings.count;
    tokui_status status =
        arena.failed ? tk_no_memory(err) : tk_predictive_from_blocks(&blocks, pool, result, err);
    if (status == TOKUI_OK && marginal &&
        tk_integrate_also(&self.integrated, result->pointwise[TK_POINTWISE_PARETO_K],
                          tk_pareto_threshold(tk_draws_count(draws)))) {
        result->warnings.count = warnings;
        status = tk_predictive_from_blocks(&blocks, pool, result, err);
    }
    tk_arena_free(&arena);
    return status;
}

/* Overwrites log-likelihoods with the likelihoods over their mean, whose log it returns. */
static double normalise(double *x, size_t count)
{
    double top = -INFINITY, sum = 0;
    for (size_t s = 0; s < count; s++)
        top = x[s] > top ? x[s] : top;
    for (size_t s = 0; s < count; s++)
        x[s] = x[s] > -INFINITY ? x[s] - top : -INFINITY;
    tk_elementwise_kernels_for(tk_isa_best())->exp(x, count, x);
    for (size_t s = 0; s < count; s++)
        sum += x[s];
    for (size_t s = 0; s < count && sum > 0; s++)
        x[s] *= (double)count / sum;
    return top + log(sum / (double)count);
}

static tokui_status average(source *self, tk_pool *pool, tk_arena *arena,
                            tk_log_predictive *densities, tokui_error *err)
{
    const size_t draws = tk_draws_count(self->draws), n = self->model->n;
    const size_t chains = self->draws->chains, length = self->draws->length;
    double *block = TK_NEW(arena, double, draws *BLOCK_ROWS);
    double *column = TK_NEW(arena, double, draws), *influence = TK_NEW(arena, double, draws);
    self->works = tk_works_new(self->model, 1, arena);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t first = 0; first < n; first += BLOCK_ROWS) {
        const size_t count = tk_min_size(BLOCK_ROWS, n - first);
        TK_TRY(tk_pool_poll(pool, err));
        TK_TRY(fetch(self, 0, first, count, block, NULL, err));
        for (size_t i = 0; i < count; i++) {
            for (size_t s = 0; s < draws; s++)
                column[s] = block[s * count + i];
            densities->value[first + i] = normalise(column, draws);
            for (size_t s = 0; s < draws; s++)
                influence[s] += column[s];
            if (densities->mcse)
                TK_TRY(tk_mcse_of_mean(column, chains, length, &densities->mcse[first + i], err));
        }
    }
    return tk_mcse_of_mean(influence, chains, length, &densities->mcse_of_sum, err);
}

tokui_status tk_predict_densities(const tk_model *model, const tk_draws *draws,
                                  const tk_model *rebound, tk_pool *pool,
                                  tk_log_predictive *densities, tokui_error *err)
{
    if (!draws) {
        densities->mcse_of_sum = 0;
        if (densities->mcse)
            memset(densities->mcse, 0, rebound->n * sizeof *densities->mcse);
        return model->type->conjugacy.predict(model, rebound, densities->value, err);
    }
    tk_arena arena = {0};
    const tokui_status status =
        average(&(source){.draws = draws, .model = rebound}, pool, &arena, densities, err);
    tk_arena_free(&arena);
    return status;
}
