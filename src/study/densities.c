#include "study/densities.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "simd/elementwise.h"
#include "study/predictive.h"

enum { BLOCK_ROWS = 64 };

typedef struct source {
    const tk_run *run;
    const tk_model *model;
    const double *known;
    void **works; /* one a thread */
} source;

static size_t draws_of(const tk_run *run)
{
    return run->ensemble.plan->chains * run->kept;
}

static tokui_status fetch(void *context, size_t thread, size_t first, size_t count, double *block,
                          tokui_error *err)
{
    const source *self = context;
    const tk_model *model = self->model;
    for (size_t s = 0; s < draws_of(self->run); s++, block += count) {
        if (!model->type->pointwise(model, self->works[thread], self->run->w + s * model->dim,
                                    first, count, block))
            return tk_model_failed(err);
        for (size_t i = 0; self->known && i < count; i++)
            block[i] = isnan(self->known[first + i]) ? block[i] : self->known[first + i];
    }
    return TOKUI_OK;
}

tokui_status tk_predictive_of_run(const tk_run *run, const double *known, tk_model_result *result,
                                  tokui_error *err)
{
    const tk_ensemble *ensemble = &run->ensemble;
    const tk_model *model = ensemble->model;
    const char *reason = ensemble->plan->beta != 1 ? "it needs the posterior at beta = 1"
                         : !model->type->pointwise ? "the model has no pointwise function"
                                                   : NULL;
    if (reason) {
        tk_result_set_null(result, TK_ELPD_LOO, reason);
        return TOKUI_OK;
    }
    tk_arena arena = {0};
    source self = {run, model, known, tk_works_new(model, tk_pool_threads(ensemble->pool), &arena)};
    const tk_block_source blocks = {ensemble->plan->chains, run->kept, model->n, fetch, &self};
    const tokui_status status =
        arena.failed ? tk_no_memory(err)
                     : tk_predictive_from_blocks(&blocks, ensemble->pool, result, err);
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

static tokui_status average(source *self, tk_arena *arena, tk_log_predictive *densities,
                            tokui_error *err)
{
    const tk_run *run = self->run;
    const size_t draws = draws_of(run), chains = run->ensemble.plan->chains, n = self->model->n;
    double *block = TK_NEW(arena, double, draws *BLOCK_ROWS);
    double *column = TK_NEW(arena, double, draws), *influence = TK_NEW(arena, double, draws);
    self->works = tk_works_new(self->model, 1, arena);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t first = 0; first < n; first += BLOCK_ROWS) {
        const size_t count = tk_min_size(BLOCK_ROWS, n - first);
        TK_TRY(tk_pool_poll(run->ensemble.pool, err));
        TK_TRY(fetch(self, 0, first, count, block, err));
        for (size_t i = 0; i < count; i++) {
            for (size_t s = 0; s < draws; s++)
                column[s] = block[s * count + i];
            densities->value[first + i] = normalise(column, draws);
            for (size_t s = 0; s < draws; s++)
                influence[s] += column[s];
            if (densities->mcse)
                TK_TRY(
                    tk_mcse_of_mean(column, chains, run->kept, &densities->mcse[first + i], err));
        }
    }
    return tk_mcse_of_mean(influence, chains, run->kept, &densities->mcse_of_sum, err);
}

tokui_status tk_predict_densities(const tk_model *model, const tk_run *run, const tk_model *rebound,
                                  tk_log_predictive *densities, tokui_error *err)
{
    if (!run) {
        densities->mcse_of_sum = 0;
        if (densities->mcse)
            memset(densities->mcse, 0, rebound->n * sizeof *densities->mcse);
        return model->type->predict_exactly(model, rebound, densities->value, err);
    }
    tk_arena arena = {0};
    const tokui_status status =
        average(&(source){.run = run, .model = rebound}, &arena, densities, err);
    tk_arena_free(&arena);
    return status;
}
