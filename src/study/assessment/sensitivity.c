/* Under another prior p', F' = F - log E[p'(w) / p(w)] over the posterior. The mean is by
 * Pareto-smoothed importance sampling, at one evaluation of the prior a draw. */
#include "study/assessment/sensitivity.h"

#include "criteria/pareto.h"
#include "criteria/pointwise.h"

/* In nats: the least ratio that stands for 0, and a range of ratios that needs no check. */
static const double MIN_LOG_RATIO = -200, SMALL_RANGE = 2;

/* Doubling the width of a parameter that the data say nothing of gives ratios of Pareto k 3/4, and
 * a few thousand draws then miss about a tenth of their mean. Heavier tails give no estimate. */
static const double UNSEEN_TAIL = 0.1, MAX_PARETO_K = 1, MIN_EFFECTIVE = 10;

typedef struct reweighting {
    const tk_draws *draws;
    void *work;
    double *inverse_ratios; /* as logs, which is how leave-one-out takes them */
    tk_pointwise_work *pointwise;
    tk_influence influence;
} reweighting;

/* Leaves the quantity out where the prior has no width. */
static void reweight(const reweighting *self, double factor, tk_quantity quantity,
                     tk_model_result *result)
{
    const tk_model *model = self->draws->model;
    const size_t count = tk_draws_count(self->draws);
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t s = 0; s < count; s++) {
        const double ratio =
            model->type->widen_prior(model, self->work, tk_draws_at(self->draws, s), factor);
        if (isnan(ratio))
            return;
        self->inverse_ratios[s] = -ratio;
        lowest = fmin(lowest, ratio);
        highest = fmax(highest, ratio);
    }
    for (size_t s = 0; s < count; s++)
        self->inverse_ratios[s] = fmin(self->inverse_ratios[s], -highest - MIN_LOG_RATIO);
    tk_pointwise change;
    /* A flat tail cannot be fitted, and is bounded. */
    if (!isfinite(highest) ||
        !tk_pointwise_of(self->pointwise, self->inverse_ratios, NULL, 0, &change,
                         &self->influence) ||
        (highest - lowest > SMALL_RANGE && isfinite(change.pareto_k) &&
         (change.pareto_k > MAX_PARETO_K || change.n_eff < MIN_EFFECTIVE))) {
        tk_result_set_null(result, quantity,
                           "the posterior under that prior is too far from the draws; give the "
                           "prior as a candidate of its own");
        return;
    }
    if (highest - lowest > SMALL_RANGE && isfinite(change.pareto_k) &&
        change.pareto_k > tk_pareto_threshold(count))
        change.mcse = hypot(change.mcse, UNSEEN_TAIL);
    const tk_estimate *energy = &result->entries[TK_FREE_ENERGY].estimate;
    tk_result_set(
        result, quantity,
        (tk_estimate){energy->value + change.elpd_loo, hypot(energy->mcse, change.mcse), NAN});
}

tokui_status tk_assess_sensitivity(const tk_inference *inference, tk_pool *pool,
                                   tk_model_result *result, tokui_error *err)
{
    const tk_draws *draws = &inference->draws;
    if (isnan(tk_result_value(result, TK_FREE_ENERGY)))
        return TOKUI_OK;
    if (inference->exact) {
        tk_result_set_exact(result, TK_NARROWER_ENERGY, inference->exact->narrower_energy);
        tk_result_set_exact(result, TK_WIDER_ENERGY, inference->exact->wider_energy);
        return TOKUI_OK;
    }
    if (!draws->model->type->widen_prior || tk_draws_count(draws) < 2)
        return TOKUI_OK;
    TK_TRY(tk_pool_poll(pool, err));
    tk_arena arena = {0};
    const tk_batching batching = tk_batching_of(draws->chains, draws->length);
    const reweighting self = {draws, draws->model->type->work_new(draws->model, &arena),
                              TK_NEW(&arena, double, tk_padded(tk_draws_count(draws))),
                              tk_pointwise_work_new(&arena, draws->chains, draws->length),
                              tk_influence_new(&arena, &batching)};
    const bool failed = arena.failed;
    if (!failed) {
        reweight(&self, 0.5, TK_NARROWER_ENERGY, result);
        reweight(&self, 2, TK_WIDER_ENERGY, result);
    }
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}
