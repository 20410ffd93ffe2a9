/* The prior is in conflict with the data if no posterior draw comes within MAX_PRIOR_GAP of the
 * least log prior among PRIOR_DRAWS draws from it. The log-likelihood l is rough if most short
 * steps h from a draw w have
 *   |l(w + h) - l(w) - h . (grad l(w) + grad l(w + h)) / 2| > MAX_DISCREPANCY,
 * whose left side is of order h^3 for a smooth l. That is 30 gradients, and up to 100 densities. */
#include "study/assessment/model_checks.h"

#include <math.h>

#include "base/linalg.h"

enum { PRIOR_DRAWS = 100, ROUGHNESS_PROBES = 15 };

/* In nats. */
static const double MAX_PRIOR_GAP = 8, MAX_DISCREPANCY = 0.01;

/* Of the way to another draw, and at most so many nats. */
static const double PROBE_STEP = 0.05;

typedef struct checker {
    const tk_draws *draws;
    tk_pool *pool;
    const tk_model *model;
    void *work;
    double *w, *gradient, *direction;
} checker;

static tokui_status evaluate(const checker *self, const double *w, tk_density *density,
                             double *gradient, tokui_error *err)
{
    if (!self->model->type->evaluate(self->model, self->work, w, (tk_powers){0, 1}, density,
                                     gradient))
        return tk_model_failed(self->model, err);
    return tk_pool_poll(self->pool, err);
}

static tokui_status check_prior(const checker *self, const tk_random *root, tk_model_result *result,
                                tokui_error *err)
{
    tk_random random = tk_random_for(root, TK_STREAM_PRIOR_CHECK, 0);
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t s = 0; s < tk_draws_count(self->draws); s++)
        highest = fmax(highest, self->draws->records[s].density.log_prior);
    for (int draw = 0; draw < PRIOR_DRAWS && highest < lowest - MAX_PRIOR_GAP; draw++) {
        tk_density density;
        self->model->type->draw_prior(self->model, self->work, &random, self->w);
        TK_TRY(evaluate(self, self->w, &density, NULL, err));
        lowest = fmin(lowest, density.log_prior);
    }
    if (isfinite(lowest) && highest < lowest - MAX_PRIOR_GAP)
        TK_WARN(result, "prior_conflict",
                "the posterior lies far out in the prior's tail, %.3g nats below the least likely "
                "of %d draws from it, so the results say more about the prior than about the "
                "model. Check the data's units and outliers, or give priors on their scale.",
                lowest - highest, PRIOR_DRAWS);
    return TOKUI_OK;
}

/* Over a step this short, from one draw toward another, the trapezoid rule is all but exact. */
static tokui_status measure_roughness(const checker *self, const double *from, const double *toward,
                                      double *discrepancy, tokui_error *err)
{
    const size_t dim = self->model->dim;
    tk_density start, end;
    for (size_t i = 0; i < dim; i++)
        self->direction[i] = toward[i] - from[i];
    TK_TRY(evaluate(self, from, &start, self->gradient, err));
    const double derivative = tk_dot(self->gradient, self->direction, dim);
    const double step = PROBE_STEP / fmax(1, fabs(derivative));
    for (size_t i = 0; i < dim; i++)
        self->w[i] = from[i] + step * self->direction[i];
    TK_TRY(evaluate(self, self->w, &end, self->gradient, err));
    *discrepancy = fabs(end.log_lik - start.log_lik -
                        step * (derivative + tk_dot(self->gradient, self->direction, dim)) / 2);
    return TOKUI_OK;
}

static tokui_status check_roughness(const checker *self, tk_model_result *result, tokui_error *err)
{
    const size_t dim = self->model->dim, last = tk_draws_count(self->draws) - 1;
    int rough = 0;
    for (size_t probe = 0; probe < ROUGHNESS_PROBES; probe++) {
        const double *from = tk_draws_at(self->draws, probe * last / ROUGHNESS_PROBES);
        double discrepancy = 0;
        TK_TRY(measure_roughness(self, from, from + dim, &discrepancy, err));
        rough += isfinite(discrepancy) && discrepancy > MAX_DISCREPANCY;
    }
    if (2 * rough > ROUGHNESS_PROBES)
        TK_WARN(
            result, "rough_likelihood",
            "over very short steps the log-likelihood does not follow its gradient, so the results "
            "may be off by more than their errors. Rounding does this where the data are very "
            "large: centre or rescale them. In a model given as functions, check the gradient.");
    return TOKUI_OK;
}

tokui_status tk_check_model(const tk_draws *draws, const tk_random *random, tk_pool *pool,
                            tk_model_result *result, tokui_error *err)
{
    const tk_model *model = draws->model;
    if (model->dim == 0)
        return TOKUI_OK;
    tk_arena arena = {0};
    const size_t size = tk_padded(model->dim);
    const checker self = {draws,
                          pool,
                          model,
                          model->type->work_new(model, &arena),
                          TK_NEW(&arena, double, size),
                          TK_NEW(&arena, double, size),
                          TK_NEW(&arena, double, size)};
    tokui_status status = arena.failed ? tk_no_memory(err) : check_roughness(&self, result, err);
    if (status == TOKUI_OK && model->type->draw_prior && !model->improper)
        status = check_prior(&self, random, result, err);
    tk_arena_free(&arena);
    return status;
}

/* Under a weak prior the posterior's mean log-likelihood is dim / 2 below the maximum. */
void tk_check_closed_form(const tk_model *model, const tk_closed_form *exact,
                          tk_model_result *result)
{
    const double gap = exact->max_log_lik - exact->mean_log_lik;
    tk_warnings_withdraw(&result->warnings, "prior_conflict");
    if (gap > MAX_PRIOR_GAP + 2 * (double)model->dim)
        TK_WARN(
            result, "prior_conflict",
            "the prior holds the log-likelihood %.3g nats below its maximum, so the results say "
            "more about the prior than about the model. Check the data's units, or give a "
            "wider prior.",
            gap);
}
