/* Over held-out draws, the mean of l = log p - log q is log Z plus the divergence of the reference
 * q from the posterior, so the candidate with the least mean is the closest. Half the variance of l
 * estimates the divergence itself, and says whether a costlier candidate could pay.
 *
 * 1. Sparse conditionals, which suit hierarchical and nearly independent parameters.
 * 2. A dense normal by moments, and one by score matching. Where the caller has no gradient and the
 *    divergence is large, finite differences stand in at a few of the draws, for O(dim^2) calls.
 * 3. The better of those two, with conditionals for what is left. */
#include "sample/bridge/choice.h"

#include <string.h>

#include "base/special.h"
#include "sample/bridge/normal.h"

/* Longer runs are thinned to these, as more draws cost time and gain little. */
enum { MAX_FITTED = 5000, FITTED_A_DIMENSION = 10, MAX_HELD_OUT = 512, MAX_DENSE_DIM = 2000 };

/* Divergences in nats: below the first nothing is left to gain, and the second does not pay for the
 * gradients. */
static const double NEGLIGIBLE = 0.02, WORTH_GRADIENTS = 0.125;

/* Differences are taken at so many draws for each dimension, with this part of the budget at most,
 * and over this part of a conditional standard deviation. */
static const double DIFFERENCED = 2, BUDGET_SHARE = 0.6, DIFFERENCE_STEP = 1e-3;

/* A covariance needs this many draws for each dimension. */
static const double DENSE_MARGIN = 1.2;

typedef struct candidate {
    tk_reference reference;
    double mean, divergence;
} candidate;

typedef struct comparison {
    tk_arena scratch;
    tk_given *given;
    const tk_choice_plan *plan;
    size_t *fitted; /* the numbers of `draws` */
    tk_weighted_draws draws;
    size_t held_out_count;
    double *w, *log_density; /* of the held-out draws */
} comparison;

static tokui_status evaluate_all(tk_given *given, const size_t *draws, size_t count, double *w,
                                 double *values, double *gradients, tokui_error *err)
{
    for (size_t s = 0; s < count; s += TK_GIVEN_BATCH)
        TK_TRY(tk_given_evaluate_draws(given, draws + s, tk_min_size(TK_GIVEN_BATCH, count - s),
                                       w + s * given->dim, values + s,
                                       gradients ? gradients + s * given->dim : NULL, err));
    return TOKUI_OK;
}

static tokui_status gather(comparison *self, tokui_error *err)
{
    const tk_given *given = self->given;
    const tk_chain_part fitting = self->plan->fitting;
    const double efficiency = self->plan->efficiency;
    const size_t dim = given->dim, all = given->chains * fitting.length;
    const double wanted = (double)tk_max_size(MAX_FITTED, FITTED_A_DIMENSION * dim) / efficiency;
    const size_t count = (size_t)fmin((double)all, wanted);
    size_t held_out[MAX_HELD_OUT];
    self->held_out_count =
        tk_given_evenly_spaced(given, self->plan->held_out, MAX_HELD_OUT, held_out);
    self->fitted = TK_NEW(&self->scratch, size_t, count);
    self->w = TK_NEW(&self->scratch, double, self->held_out_count *dim);
    self->log_density = TK_NEW(&self->scratch, double, self->held_out_count);
    double *w = TK_NEW(&self->scratch, double, count *dim);
    if (self->scratch.failed)
        return tk_no_memory(err);
    tk_given_evenly_spaced(given, fitting, count, self->fitted);
    for (size_t s = 0; s < count; s++)
        memcpy(w + s * dim, given->w + self->fitted[s] * dim, dim * sizeof *w);
    self->draws = (tk_weighted_draws){
        count, dim, w, NULL, fmin((double)count, efficiency * (double)all), true};
    return evaluate_all(self->given, held_out, self->held_out_count, self->w, self->log_density,
                        NULL, err);
}

/* Makes `best` the better of itself and the reference, which may be absent. */
static void offer(comparison *self, const tk_reference *reference, candidate *best)
{
    if (reference->dim == 0)
        return;
    tk_reference_work work = tk_reference_work_new(reference, &self->scratch);
    double mean = 0, squares = 0;
    for (size_t s = 0; s < self->held_out_count && !self->scratch.failed; s++) {
        const double *w = self->w + s * reference->dim;
        const double l = self->log_density[s] - tk_reference_log_density(reference, &work, w, NULL);
        const double gap = l - mean;
        mean += gap / (double)(s + 1);
        squares += gap * (l - mean);
    }
    if (best->reference.dim == 0 || mean < best->mean || isnan(best->mean))
        *best = (candidate){*reference, mean, squares / (double)(2 * self->held_out_count)};
}

static tokui_status offer_conditionals(comparison *self, const tk_reference *base, tk_arena *arena,
                                       candidate *best, tokui_error *err)
{
    tk_reference fitted;
    TK_TRY(tk_reference_fit(&self->draws, base, self->given->pool, arena, &fitted, err));
    offer(self, &fitted, best);
    return TOKUI_OK;
}

static tokui_status offer_scores(comparison *self, const tk_reference *moments, tk_arena *arena,
                                 candidate *best, tokui_error *err)
{
    const size_t count = self->draws.count, size = count * self->draws.dim;
    double *gradients = TK_NEW(&self->scratch, double, size);
    double *values = TK_NEW(&self->scratch, double, count);
    if (self->scratch.failed)
        return tk_no_memory(err);
    tk_reference normal;
    TK_TRY(evaluate_all(self->given, self->fitted, count, (double *)self->draws.w, values,
                        gradients, err));
    TK_TRY(tk_normal_by_scores(&self->draws, gradients, moments, arena, &normal, err));
    offer(self, &normal, best);
    return TOKUI_OK;
}

/* `shifted` has room for a batch. */
static tokui_status differentiate(tk_given *given, const double *w, const double *scales,
                                  double *shifted, double *gradient, tokui_error *err)
{
    const size_t dim = given->dim;
    double value = 0;
    TK_TRY(tk_given_evaluate(given, w, 1, &value, NULL, err));
    for (size_t first = 0; first < dim; first += TK_GIVEN_BATCH) {
        const size_t count = tk_min_size(TK_GIVEN_BATCH, dim - first);
        for (size_t k = 0; k < count; k++) {
            memcpy(shifted + k * dim, w, dim * sizeof *w);
            shifted[k * dim + first + k] += DIFFERENCE_STEP * scales[first + k];
        }
        TK_TRY(tk_given_evaluate(given, shifted, count, gradient + first, NULL, err));
    }
    for (size_t j = 0; j < dim; j++) {
        gradient[j] = (gradient[j] - value) / (DIFFERENCE_STEP * scales[j]);
        gradient[j] = isfinite(gradient[j]) ? gradient[j] : 0;
    }
    return TOKUI_OK;
}

static tokui_status offer_differences(comparison *self, const double *scales, tk_arena *arena,
                                      candidate *best, tokui_error *err)
{
    const size_t dim = self->draws.dim;
    const double affordable = BUDGET_SHARE * (double)self->plan->budget / (double)(dim + 1);
    const size_t count =
        tk_min_size(self->draws.count, (size_t)fmin(DIFFERENCED * (double)dim, affordable));
    if ((double)count < DENSE_MARGIN * (double)dim)
        return TOKUI_OK;
    double *w = TK_NEW(&self->scratch, double, count *dim);
    double *gradients = TK_NEW(&self->scratch, double, count *dim);
    double *shifted = TK_NEW(&self->scratch, double, TK_GIVEN_BATCH *dim);
    if (self->scratch.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        memcpy(w + s * dim, self->draws.w + s * self->draws.count / count * dim, dim * sizeof *w);
        TK_TRY(differentiate(self->given, w + s * dim, scales, shifted, gradients + s * dim, err));
    }
    const tk_weighted_draws few = {count, dim, .w = w};
    tk_reference moments, normal = {0};
    TK_TRY(tk_normal_by_moments(&few, &self->scratch, &moments, err));
    if (moments.dim > 0)
        TK_TRY(tk_normal_by_scores(&few, gradients, &moments, arena, &normal, err));
    offer(self, &normal, best);
    return TOKUI_OK;
}

static tokui_status choose(comparison *self, tk_arena *arena, candidate *best, tokui_error *err)
{
    TK_TRY(offer_conditionals(self, NULL, arena, best, err));
    const double dim = (double)self->draws.dim;
    const double of_moments = dim * dim / (4 * self->draws.effective_size);
    const bool has_gradient = self->given->has_gradient;
    const bool with_scores =
        !(best->divergence < (has_gradient ? WORTH_GRADIENTS : self->plan->tolerable));
    if (dim > MAX_DENSE_DIM || (double)self->draws.count < DENSE_MARGIN * dim ||
        (!with_scores && best->divergence < of_moments + NEGLIGIBLE))
        return TOKUI_OK;
    candidate dense = {0};
    tk_reference moments;
    TK_TRY(tk_normal_by_moments(&self->draws, arena, &moments, err));
    if (moments.dim == 0)
        return TOKUI_OK;
    offer(self, &moments, &dense);
    if (with_scores && has_gradient)
        TK_TRY(offer_scores(self, &moments, arena, &dense, err));
    else if (with_scores && dense.divergence > self->plan->tolerable)
        TK_TRY(offer_differences(self, moments.diagonal, arena, &dense, err));
    const tk_reference base = dense.reference;
    if (dense.divergence > WORTH_GRADIENTS)
        TK_TRY(offer_conditionals(self, &base, arena, &dense, err));
    if (dense.mean < best->mean)
        *best = dense;
    return TOKUI_OK;
}

tokui_status tk_choose_reference(tk_given *given, const tk_choice_plan *plan, tk_arena *arena,
                                 tk_reference *reference, tokui_error *err)
{
    comparison self = {.given = given, .plan = plan};
    candidate best = {0};
    tokui_status status = gather(&self, err);
    if (status == TOKUI_OK)
        status = choose(&self, arena, &best, err);
    if (status == TOKUI_OK && self.scratch.failed)
        status = tk_no_memory(err);
    *reference = best.reference;
    tk_arena_free(&self.scratch);
    return status;
}
