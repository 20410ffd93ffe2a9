/* Importance sampling and the independence sampler (Tierney 1994), which moves from w to a proposal
 * w' with probability min(1, r(w') / r(w)), for the importance ratios r. No proposal depends on a
 * chain's state, so all are evaluated first, at one evaluation each, on any number of threads.
 *
 * Near a normal posterior the loss is close to a constant plus |z|^2 / (2 beta). With u the ratio
 * of the reference's first normal part to its whole density, the functions u, u |z|^2 and u |z|^4
 * have the known means 1, d and d (d + 2), and as control variates take out most of the error of
 * the loss's moments. */
#include "sample/reference/proposals.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "criteria/total.h"
#include "sample/budget.h"

/* The threads meet after this many proposals, or this part of those so far. */
enum { MIN_STRETCH = 32, STRETCH_PART = 4 };

/* A thread takes proposals that cost about this much at a time, in nanoseconds. */
static const double BATCH_COST = 20000;

/* The log of a proper prior over the reference is above t with a chance under exp(-t). Above this,
 * the density is the rounding error of a far point, as that of gamma(1e20, 1e20) is. */
static const double IMPOSSIBLE_PRIOR_RATIO = 25;

/* One thread's scratch space. */
typedef struct tk_proposer {
    _Alignas(64) tk_mixture_work reference_work;
    void *model_work;
    double *w;
} tk_proposer;

typedef struct stretch {
    tk_proposals *proposals;
    tk_pool *pool;
    size_t end, batch;
} stretch;

static tokui_status propose(tk_proposals *self, size_t s, tk_proposer *own, tokui_error *err)
{
    double *w = self->keeps_points ? self->w + s * self->model->dim : own->w;
    tk_random random = tk_random_child(&self->random, s);
    tk_mixture_draw(&self->reference, &own->reference_work, &random, w);
    TK_TRY(tk_evaluate(self->model, own->model_work, w, &self->densities[s], err));
    const double ratio = tk_tempered(self->densities[s], self->beta) -
                         tk_mixture_log_density(&self->reference, &own->reference_work, w);
    const double prior_ratio = ratio - self->beta * self->densities[s].log_lik;
    const bool is_rounding = !self->model->improper && prior_ratio > IMPOSSIBLE_PRIOR_RATIO;
    self->log_ratios[s] = isfinite(ratio) && !is_rounding ? ratio : -INFINITY;
    const tk_reference_work *first = own->reference_work.parts;
    const double d = (double)self->model->dim;
    const double u = first->normal_ratio * own->reference_work.responsibilities[0] /
                     (self->reference.count > 1 ? self->reference.shares[0] : 1);
    const double squares = u > 0 ? first->squares : 0;
    self->controls[s] =
        (tk_controls){{u - 1, u * (squares - d), u * (squares * squares - d * (d + 2))}};
    return TOKUI_OK;
}

static tokui_status propose_batch(void *context, size_t item, size_t thread, tokui_error *err)
{
    const stretch *self = context;
    const size_t first = self->proposals->count + item * self->batch;
    for (size_t s = first; s < tk_min_size(first + self->batch, self->end); s++) {
        TK_TRY(propose(self->proposals, s, &self->proposals->proposers[thread], err));
        TK_TRY(tk_pool_step(self->pool, err));
    }
    return TOKUI_OK;
}

static tokui_status make_room(tk_proposals *self, size_t count, size_t threads, tokui_error *err)
{
    tk_arena *arena = &self->arena;
    const tk_model *model = self->model;
    if (!self->proposers) {
        self->proposers = TK_NEW(arena, tk_proposer, threads);
        for (size_t t = 0; !arena->failed && t < threads; t++)
            self->proposers[t] = (tk_proposer){tk_mixture_work_new(&self->reference, arena),
                                               model->type->work_new(model, arena),
                                               TK_NEW(arena, double, model->dim)};
    }
    if (self->keeps_points)
        self->w = tk_arena_resize(arena, self->w, count * model->dim, sizeof *self->w);
    self->densities = tk_arena_resize(arena, self->densities, count, sizeof *self->densities);
    self->log_ratios = tk_arena_resize(arena, self->log_ratios, count, sizeof *self->log_ratios);
    self->controls = tk_arena_resize(arena, self->controls, count, sizeof *self->controls);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_proposals_extend(tk_proposals *proposals, size_t count, size_t at_least,
                                 tk_pool *pool, tokui_error *err)
{
    if (count <= proposals->count)
        return TOKUI_OK;
    TK_TRY(make_room(proposals, count, tk_pool_threads(pool), err));
    const size_t batch = 1 + (size_t)fmin(BATCH_COST / tk_cost_of(proposals->model), MIN_STRETCH);
    while (proposals->count < count) {
        const size_t length = tk_max_size(tk_max_size(MIN_STRETCH, batch * tk_pool_threads(pool)),
                                          proposals->count / STRETCH_PART);
        stretch next = {proposals, pool, tk_min_size(proposals->count + length, count), batch};
        if (proposals->count >= at_least)
            TK_TRY(tk_check_sampling_time(pool, err));
        TK_TRY(tk_pool_for(pool, (next.end - proposals->count + batch - 1) / batch, propose_batch,
                           &next, err));
        proposals->count = next.end;
    }
    return TOKUI_OK;
}

tokui_status tk_proposals_masses(const tk_proposals *proposals, double *masses, tokui_error *err)
{
    const size_t parts = proposals->reference.count;
    const double log_total = tk_log_sum_exp(proposals->log_ratios, proposals->count);
    tk_arena arena = {0};
    tk_mixture_work work = tk_mixture_work_new(&proposals->reference, &arena);
    const bool failed = arena.failed;
    memset(masses, 0, parts * sizeof *masses);
    for (size_t s = 0; s < proposals->count && !failed; s++)
        if (proposals->log_ratios[s] > -INFINITY) {
            tk_mixture_log_density(&proposals->reference, &work,
                                   proposals->w + s * proposals->model->dim);
            tk_add_scaled(masses, exp(proposals->log_ratios[s] - log_total), work.responsibilities,
                          parts);
        }
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

/* A proposal drawn in proportion to its ratio, so that a chain starts in equilibrium. */
static size_t resample(const tk_proposals *self, tk_random *random)
{
    const double log_total = tk_log_sum_exp(self->log_ratios, self->count);
    double left = tk_random_uniform(random);
    size_t chosen = 0;
    for (size_t s = 0; s < self->count && left > 0; s++) {
        left -= exp(self->log_ratios[s] - log_total);
        chosen = self->log_ratios[s] > -INFINITY ? s : chosen;
    }
    return chosen;
}

tokui_status tk_proposals_to_chains(const tk_proposals *proposals, tk_arena *arena, tk_draws *draws,
                                    tokui_error *err)
{
    const size_t dim = proposals->model->dim, total = tk_draws_count(draws);
    const size_t steps = proposals->count / draws->chains;
    const double *log_ratios = proposals->log_ratios;
    draws->model = proposals->model;
    draws->beta = proposals->beta;
    draws->w = TK_NEW(arena, double, total *dim);
    draws->records = TK_NEW(arena, tk_draw_record, total);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t c = 0; c < draws->chains; c++) {
        tk_random random = tk_random_child(&proposals->random, UINT64_MAX - c);
        size_t state = resample(proposals, &random), step = 0;
        for (size_t i = 0; i < draws->length; i++) {
            double acceptance = 0;
            for (; step < (i + 1) * steps / draws->length; step++) {
                const size_t offered = step * draws->chains + c;
                acceptance = fmin(1, exp(log_ratios[offered] - log_ratios[state]));
                if (tk_random_uniform(&random) < acceptance)
                    state = offered;
            }
            const tk_density density = proposals->densities[state];
            memcpy(tk_draws_at(draws, c * draws->length + i), proposals->w + state * dim,
                   dim * sizeof *draws->w);
            draws->records[c * draws->length + i] =
                (tk_draw_record){density, acceptance, .energy = -tk_tempered(density, draws->beta)};
        }
    }
    return TOKUI_OK;
}

tokui_status tk_proposals_loss(const tk_proposals *proposals, tk_estimate *mean_loss,
                               tk_estimate *lambda_hat, tokui_error *err)
{
    tk_arena arena = {0};
    double *loss = TK_NEW(&arena, double, proposals->count);
    if (!loss)
        return tk_no_memory(err);
    for (size_t s = 0; s < proposals->count; s++)
        loss[s] = -proposals->densities[s].log_lik;
    tk_importance_moments(proposals->log_ratios, loss, proposals->controls, proposals->count,
                          mean_loss, lambda_hat);
    *lambda_hat = tk_scaled(*lambda_hat, proposals->beta * proposals->beta);
    tk_arena_free(&arena);
    return TOKUI_OK;
}
