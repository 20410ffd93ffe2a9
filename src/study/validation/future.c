/*   elpd_future = the sum over i > M of log p(y_i | y_1, ..., y_(i-1)).
 * Draws given the first m rows predict the next ones in turn, under the importance weights of those
 * that they have passed, until the weights fail; the model is then fitted again (Buerkner, Gabry
 * and Vehtari 2020). The densities of such a stretch multiply to a ratio of two evidences, so its
 * total is taken from bridge sampling between the fits at its two ends (Meng and Wong 1996), which
 * holds where the weights have failed. The stretch's last row takes up the difference.
 *
 * In a regular model the refits grow with the parameters and with log(n / M). */
#include "study/validation/future.h"

#include <string.h>

#include "base/special.h"
#include "criteria/importance.h"
#include "criteria/mbar.h"
#include "criteria/total.h"
#include "study/validation/refits.h"

enum { BLOCK_ROWS = 64 };

/* A stretch ends where the share of effective draws falls below the first. Past the second, the
 * error of a bridge is not to be trusted. */
static const double MIN_EFFICIENCY = 0.1, MAX_BRIDGE_ERROR = 0.25;

/* Neighbouring bridges share draws, so their errors are not quite independent. */
static const double ERROR_FACTOR = 1.15;

typedef struct future_validation {
    tk_arena arena;
    tk_refits refits;
    size_t start, end;       /* of the open stretch */
    tk_tempered_draws early; /* its log-likelihood under the draws at its start */
    double *log_density;     /* by row */
    double variance, worst_error;
} future_validation;

/* Adds the rows' log-likelihoods from `start` on to `sums`, by draw. With `log_density` it sets
 * theirs, and stops after the row at which the weights fail. Sets `*end` to where it stopped. */
static tokui_status pass_rows(const tk_assessment *of, const tk_draws *draws, size_t start,
                              size_t *end, double *sums, double *log_density, tk_pool *pool,
                              tokui_error *err)
{
    const tk_model *model = of->model;
    const size_t count = tk_draws_count(draws);
    tk_arena arena = {0};
    void *work = model->type->work_new(model, &arena);
    double *block = TK_NEW(&arena, double, count *BLOCK_ROWS), before = log((double)count);
    tokui_status status = arena.failed ? tk_no_memory(err) : TOKUI_OK;
    for (size_t first = start - start % TK_MAX_LANES; first < *end && status == TOKUI_OK;
         first += BLOCK_ROWS) {
        const size_t rows = tk_min_size(BLOCK_ROWS, *end - first);
        for (size_t s = 0; s < count && status == TOKUI_OK; s++)
            if (!(model->is_series ? model->type->pointwise_in_order : model->type->pointwise)(
                    model, work, tk_draws_at(draws, s), first, rows, block + s * BLOCK_ROWS))
                status = tk_model_failed(model, err);
        for (size_t i = tk_max_size(first, start); i < tk_min_size(first + rows, *end); i++) {
            for (size_t s = 0; s < count; s++) {
                const double log_lik = block[s * BLOCK_ROWS + i - first];
                sums[s] += isfinite(log_lik) ? log_lik : -INFINITY;
            }
            if (!log_density)
                continue;
            log_density[i] = tk_log_sum_exp(sums, count) - before;
            before += log_density[i];
            if (!(tk_importance_efficiency(sums, count, 1, NULL) >= MIN_EFFICIENCY))
                *end = i + 1;
        }
        status = status == TOKUI_OK ? tk_pool_poll(pool, err) : status;
    }
    tk_arena_free(&arena);
    return status;
}

/* `draws` are given the rows up to the stretch's end. */
static tokui_status close_stretch(future_validation *self, const tk_draws *draws, tk_pool *pool,
                                  tokui_error *err)
{
    double *sums = TK_NEW(&self->arena, double, tk_draws_count(draws));
    if (!sums)
        return tk_no_memory(err);
    TK_TRY(pass_rows(self->refits.of, draws, self->start, &self->end, sums, NULL, pool, err));
    tk_mbar_estimates bridge;
    TK_TRY(tk_mbar((tk_tempered_draws[]){self->early, {1, draws->chains, draws->length, sums}}, 2,
                   false, NAN, &bridge, err));
    double *last = &self->log_density[self->end - 1];
    *last = -bridge.free_energy.value;
    for (size_t i = self->start; i + 1 < self->end; i++)
        *last -= self->log_density[i];
    self->variance += pow(bridge.free_energy.mcse, 2);
    self->worst_error = fmax(self->worst_error, bridge.free_energy.mcse);
    tk_arena_release(&self->arena, sums);
    tk_arena_release(&self->arena, (void *)self->early.log_lik);
    return TOKUI_OK;
}

static tokui_status advance(void *context, size_t fold, size_t thread, const tk_model *trained,
                            const tk_inference *found, tk_pool *pool, tokui_error *err)
{
    (void)thread, (void)trained;
    future_validation *self = context;
    const tk_draws *draws = &found->draws;
    if (fold > 0)
        TK_TRY(close_stretch(self, draws, pool, err));
    double *sums = TK_NEW(&self->arena, double, tk_draws_count(draws));
    if (!sums)
        return tk_no_memory(err);
    self->early = (tk_tempered_draws){0, draws->chains, draws->length, sums};
    self->start = self->end;
    self->end = self->refits.of->model->n;
    return pass_rows(self->refits.of, draws, self->start, &self->end, sums, self->log_density, pool,
                     err);
}

static tokui_status refit_in_turn(future_validation *self, tokui_error *err)
{
    tk_assessment *of = self->refits.of;
    const size_t n = of->model->n;
    size_t *count = &of->result->future_refits, unmixed = 0;
    if (!(self->refits.folds.of = TK_NEW(&self->arena, size_t, n)))
        return tk_no_memory(err);
    for (; self->end < n; ++*count) {
        if (*count == TK_MAX_REFITS)
            return tk_fail(err, TOKUI_EINVAL,
                           "leave-future-out needs more than %d refits, the limit; raise --future",
                           TK_MAX_REFITS);
        for (size_t i = 0; i < n; i++)
            self->refits.folds.of[i] = i < self->end ? SIZE_MAX : *count;
        const double stretch = (double)(self->end - self->start + 1);
        const double share =
            tk_pool_claim(&of->pool, stretch / (stretch + (double)(n - self->end)));
        TK_TRY(tk_refit_fold(&self->refits, *count, share, &unmixed, err));
    }
    tk_warn_of_refits(of->result, unmixed, *count);
    TK_TRY(close_stretch(self, &of->inference.draws, &of->pool, err));
    if (self->worst_error > MAX_BRIDGE_ERROR)
        TK_WARN(
            of->result, "rare_prediction",
            "a later observation is so surprising that its density rests on a few draws, so "
            "elpd_future may be off by more than its error. Raise --future or --iterations, and "
            "check the data for errors.");
    return TOKUI_OK;
}

tokui_status tk_validate_future(tk_assessment *of, tokui_error *err)
{
    const tk_model *model = of->model;
    const size_t first = of->study->settings.options.future;
    future_validation self = {
        .refits = {of, .stream = TK_STREAM_FUTURE, .predict = advance, .context = &self},
        .start = first,
        .end = first,
        .log_density = TK_NEW(&of->result->arena, double, model->n)};
    if (!self.log_density)
        return tk_no_memory(err);
    for (size_t i = 0; i < first; i++)
        self.log_density[i] = NAN;
    const tokui_status status =
        of->inference.exact
            ? model->type->conjugacy.predict_in_order(model, first, self.log_density, err)
            : refit_in_turn(&self, err);
    tk_arena_free(&self.arena);
    TK_TRY(status);
    of->result->pointwise[TK_POINTWISE_ELPD_FUTURE] = self.log_density;
    tk_result_set_or_null(of->result, TK_ELPD_FUTURE,
                          tk_total(self.log_density + first, NULL, model->n - first,
                                   ERROR_FACTOR * sqrt(self.variance)),
                          "a later row is impossible under every draw");
    return TOKUI_OK;
}
