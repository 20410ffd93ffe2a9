/* For edges of the support, each probe steps from a draw by the difference of two others. If the
 * likelihood is zero there, bisection finds the edge. A row binds if it alone is impossible just
 * outside, and the density just inside is like that of the draws. A probe costs one evaluation, and
 * some twenty at an edge.
 *
 * A mode at w with the share q of the posterior adds q / p(y_i | w) to the mean of 1 / p(y_i), so
 * leaving it out makes elpd_i too high by log(1 + q exp(elpd_i) / p(y_i | w)). */
#include "predictive/coverage.h"

#include "sample/budget.h"

enum { MIN_PROBES = 12, MIN_EDGE_PROBES = 96, MAX_PROBES = 600, BISECTIONS = 16 };

static const double PROBE_SECONDS = 0.003, EDGE_SECONDS = 0.3;

/* In nats below the lowest of the draws: an edge that the posterior does not reach. */
static const double REMOTE = 3;

/* In nats: of one row, and of all together. */
static const double ROW_MISS = 0.02, TOTAL_MISS = 0.25;

typedef struct probe {
    const tk_draws *draws;
    void *work;
    double *w, *log_lik;
    const double *from, *plus, *minus;
} probe;

static tokui_status evaluate_at(const probe *self, double step, tk_density *density,
                                tokui_error *err)
{
    for (size_t i = 0; i < self->draws->model->dim; i++)
        self->w[i] = self->from[i] + step * (self->plus[i] - self->minus[i]);
    return tk_evaluate(self->draws->model, self->work, self->w, density, err);
}

static tokui_status examine_edge(const probe *self, double lowest, bool *is_binding,
                                 tokui_error *err)
{
    const tk_model *model = self->draws->model;
    double inside = 0, outside = 1;
    tk_density density;
    for (int k = 0; k < BISECTIONS; k++) {
        const double middle = (inside + outside) / 2;
        TK_TRY(evaluate_at(self, middle, &density, err));
        if (isfinite(density.log_lik))
            inside = middle;
        else
            outside = middle;
    }
    TK_TRY(evaluate_at(self, inside, &density, err));
    if (!(tk_tempered(density, 1) > lowest - REMOTE))
        return TOKUI_OK;
    TK_TRY(evaluate_at(self, outside, &density, err));
    if (!isfinite(density.log_prior))
        return TOKUI_OK;
    if (!model->type->pointwise(model, self->work, self->w, 0, model->n, self->log_lik))
        return tk_model_failed(model, err);
    size_t impossible = 0, row = 0;
    for (size_t i = 0; i < model->n; i++)
        if (!isfinite(self->log_lik[i])) {
            impossible++;
            row = i;
        }
    is_binding[row] |= impossible == 1;
    return TOKUI_OK;
}

static tokui_status run_probes(probe *self, tk_random random, tk_pool *pool, bool *is_binding,
                               tokui_error *err)
{
    const tk_draws *draws = self->draws;
    const size_t count = tk_draws_count(draws);
    size_t probes = tk_evaluations_in(draws->model, PROBE_SECONDS, MIN_PROBES, MAX_PROBES);
    double lowest = INFINITY;
    for (size_t s = 0; s < count; s++)
        lowest = fmin(lowest, tk_tempered(draws->records[s].density, 1));
    for (size_t k = 0; k < probes; k++) {
        tk_density density;
        self->from = tk_draws_at(draws, tk_random_index(&random, count));
        self->plus = tk_draws_at(draws, tk_random_index(&random, count));
        self->minus = tk_draws_at(draws, tk_random_index(&random, count));
        TK_TRY(tk_pool_poll(pool, err));
        TK_TRY(evaluate_at(self, 1, &density, err));
        if (isfinite(density.log_lik))
            continue;
        probes =
            tk_evaluations_in(draws->model, EDGE_SECONDS / BISECTIONS, MIN_EDGE_PROBES, MAX_PROBES);
        TK_TRY(examine_edge(self, lowest, is_binding, err));
    }
    return TOKUI_OK;
}

tokui_status tk_find_binding_rows(const tk_draws *draws, const tk_random *random, tk_pool *pool,
                                  bool *is_binding, tokui_error *err)
{
    const tk_model *model = draws->model;
    tk_arena arena = {0};
    probe self = {draws, model->type->work_new(model, &arena),
                  TK_NEW(&arena, double, tk_padded(model->dim)),
                  .log_lik = TK_NEW(&arena, double, tk_padded(model->n))};
    const tokui_status status =
        arena.failed
            ? tk_no_memory(err)
            : run_probes(&self, tk_random_for(random, TK_STREAM_SUPPORT, 0), pool, is_binding, err);
    tk_arena_free(&arena);
    return status;
}

static tokui_status sum_missed(const tk_inference *inference, const double *elpd, tk_pool *pool,
                               tk_arena *arena, double *missed, tokui_error *err)
{
    const tk_model *model = inference->draws.model;
    const tk_minor_modes *minor = &inference->minor_modes;
    void *work = model->type->work_new(model, arena);
    double *log_lik = TK_NEW(arena, double, tk_padded(model->n));
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t k = 0; k < minor->count; k++) {
        TK_TRY(tk_pool_poll(pool, err));
        if (!model->type->pointwise(model, work, minor->w + k * model->dim, 0, model->n, log_lik))
            return tk_model_failed(model, err);
        for (size_t i = 0; i < model->n; i++)
            missed[i] +=
                exp(minor->log_shares[k] + elpd[i] - log_lik[i]) - exp(minor->log_shares[k]);
    }
    return TOKUI_OK;
}

tokui_status tk_find_pivotal_rows(const tk_inference *inference, const double *elpd, tk_pool *pool,
                                  bool *is_pivotal, tokui_error *err)
{
    const size_t n = inference->draws.model->n;
    if (inference->minor_modes.count == 0)
        return TOKUI_OK;
    tk_arena arena = {0};
    double *missed = TK_NEW(&arena, double, n), total = 0;
    const tokui_status status = sum_missed(inference, elpd, pool, &arena, missed, err);
    for (size_t i = 0; i < n && status == TOKUI_OK; i++)
        total += missed[i] > ROW_MISS ? log1p(missed[i]) : 0;
    for (size_t i = 0; i < n && total > TOTAL_MISS; i++)
        is_pivotal[i] |= missed[i] > ROW_MISS;
    tk_arena_free(&arena);
    return status;
}
