/* Adaptive multiple importance sampling (Cornuet, Marin, Mira and Robert 2012). It starts from the
 * normal approximation at the mode, widened by 1 / beta or, where that is poor, found afresh at
 * beta and given a funnel. Round r takes n_r draws from the reference q_r. All draws so far are
 * then weighted by w = target / sum over r of n_r q_r, and the next reference is fitted to them.
 * Uneven weights are first raised to the largest power that leaves enough effective draws (Koblents
 * and Miguez 2012). The same weights give each reference's efficiency, 1 / E[target / q] under the
 * normalised target, so tails that one round finds count against all. The weights favour the
 * references that were fitted to them, so they enter no estimate. It costs one evaluation a draw,
 * and a few thousand at most. */
#include "sample/reference/adaptation.h"

#include <string.h>

#include "base/special.h"
#include "criteria/importance.h"
#include "sample/budget.h"
#include "sample/reference/fit.h"
#include "sample/reference/funnel.h"
#include "sample/reference/proposals.h"

enum {
    MAX_ROUNDS = 10,
    MAX_IDLE_ROUNDS = 2,
    EFFECTIVE_PER_DIM = 16, /* draws that a fit needs before its efficiency is believed */
    MIN_TRIAL = 24,         /* draws that assess the first reference */
    MAX_TRIAL = 256,
    MIN_ROUND = 80, /* draws of a later round; */
    ROUND_PER_DIM = 12,
    CHEAP_ROUND = 2000 /* or up to this many, if they are cheap */
};

static const double TRIAL_SECONDS = 0.08, ROUND_SECONDS = 0.02, EXPENSIVE_SECONDS = 0.08;

/* Efficiencies: not worth more draws where they are cheap, where they are not, and where a round
 * takes over EXPENSIVE_SECONDS; and the least that tempered weights may have. */
static const double NEARLY_EXACT = 0.9, EXCELLENT = 0.85, GOOD = 0.6, FAIR = 0.3,
                    MIN_TEMPERED = 0.15;

/* A round is idle unless it multiplies the efficiency by this. */
static const double MIN_GAIN = 1.15;

/* The power that tempers the weights is about 1.4 over the standard deviation of their logs. Below
 * the first, no few rounds would close the gap. The second is over the root of the dimension. */
static const double HOPELESS_POWER = 0.3, NEAR_NORMAL_POWER = 1.6;

typedef struct round_of_draws {
    tk_reference reference;
    size_t count;
    double *log_densities; /* of the reference, at the draws of all rounds */
    size_t evaluated;
} round_of_draws;

typedef struct adaptation {
    const tk_model *model;
    double beta;
    const tk_random *random;
    tk_pool *pool;
    tk_arena *arena, scratch;
    size_t round_count, count;
    round_of_draws rounds[MAX_ROUNDS];
    double *w, *log_targets, *log_weights;
    size_t streams;
} adaptation;

static tokui_status weigh(adaptation *self, tokui_error *err)
{
    for (round_of_draws *own = self->rounds; own < self->rounds + self->round_count; own++) {
        tk_reference_work work = tk_reference_work_new(&own->reference, &self->scratch);
        own->log_densities =
            tk_arena_resize(&self->scratch, own->log_densities, self->count, sizeof(double));
        if (self->scratch.failed)
            return tk_no_memory(err);
        for (; own->evaluated < self->count; own->evaluated++)
            own->log_densities[own->evaluated] = tk_reference_log_density(
                &own->reference, &work, self->w + own->evaluated * self->model->dim, NULL);
    }
    for (size_t s = 0; s < self->count; s++) {
        double terms[MAX_ROUNDS];
        for (size_t r = 0; r < self->round_count; r++)
            terms[r] = self->rounds[r].log_densities[s] + log((double)self->rounds[r].count);
        const double weight = self->log_targets[s] - tk_log_sum_exp(terms, self->round_count);
        self->log_weights[s] = isfinite(weight) ? weight : -INFINITY;
    }
    return TOKUI_OK;
}

static tokui_status keep(adaptation *self, const tk_proposals *drawn, tokui_error *err)
{
    const size_t dim = self->model->dim, total = self->count + drawn->count;
    self->w = tk_arena_resize(&self->scratch, self->w, total * dim, sizeof(double));
    self->log_targets = tk_arena_resize(&self->scratch, self->log_targets, total, sizeof(double));
    self->log_weights = tk_arena_resize(&self->scratch, self->log_weights, total, sizeof(double));
    if (self->scratch.failed)
        return tk_no_memory(err);
    memcpy(self->w + self->count * dim, drawn->w, drawn->count * dim * sizeof(double));
    for (size_t s = 0; s < drawn->count; s++)
        self->log_targets[self->count++] = tk_tempered(drawn->densities[s], self->beta);
    self->rounds[self->round_count - 1].count += drawn->count;
    return weigh(self, err);
}

/* From the latest reference. */
static tokui_status draw_more(adaptation *self, size_t count, tokui_error *err)
{
    tk_proposals drawn = {self->model,
                          self->beta,
                          {1, &self->rounds[self->round_count - 1].reference, NULL},
                          tk_random_child(self->random, self->streams++),
                          .keeps_points = true};
    tokui_status status = tk_proposals_extend(&drawn, count, count, self->pool, err);
    if (status == TOKUI_OK && count > 0)
        status = keep(self, &drawn, err);
    tk_arena_free(&drawn.arena);
    return status;
}

static tokui_status add_round(adaptation *self, tk_reference reference, size_t count,
                              tokui_error *err)
{
    reference.wide_share = TK_WIDE_SHARE;
    self->rounds[self->round_count++] = (round_of_draws){.reference = reference};
    return self->arena->failed ? tk_no_memory(err) : draw_more(self, count, err);
}

static double efficiency_of(const adaptation *self, const round_of_draws *round)
{
    const double log_total = tk_log_sum_exp(self->log_weights, self->count);
    double mean_ratio = 0;
    for (size_t s = 0; s < self->count; s++)
        if (self->log_weights[s] > -INFINITY)
            mean_ratio += exp(self->log_weights[s] + self->log_targets[s] -
                              round->log_densities[s] - 2 * log_total);
    return mean_ratio > 0 ? fmin(1, 1 / mean_ratio) : 0;
}

static void choose_best(const adaptation *self, tk_adapted *adapted)
{
    for (size_t r = 0; r < self->round_count; r++) {
        const double efficiency = efficiency_of(self, &self->rounds[r]);
        if (r == 0 || efficiency > adapted->efficiency) {
            adapted->reference = self->rounds[r].reference;
            adapted->efficiency = efficiency;
        }
    }
}

static double tempering_power(const adaptation *self)
{
    static const double MIN_POWER = 1e-3, POWER_RATIO = 0.85;
    double power = 1;
    while (power > MIN_POWER &&
           !(tk_importance_efficiency(self->log_weights, self->count, power, NULL) >= MIN_TEMPERED))
        power *= POWER_RATIO;
    return power;
}

static tokui_status refit(adaptation *self, size_t count, tokui_error *err)
{
    double *weights = TK_NEW(&self->scratch, double, self->count);
    if (!weights)
        return tk_no_memory(err);
    const double efficiency =
        tk_importance_efficiency(self->log_weights, self->count, tempering_power(self), weights);
    const tk_weighted_draws draws = {self->count, self->model->dim, self->w, weights,
                                     .effective_size = efficiency * (double)self->count};
    tk_reference fitted;
    TK_TRY(tk_reference_fit(&draws, &self->rounds[self->round_count - 1].reference, self->pool,
                            self->arena, &fitted, err));
    return add_round(self, fitted, count, err);
}

static size_t trial_size(const adaptation *self)
{
    return tk_evaluations_in(self->model, TRIAL_SECONDS, MIN_TRIAL, MAX_TRIAL);
}

static tokui_status start_from_mode(adaptation *self, const tk_mode *mode, tk_adapted *adapted,
                                    tokui_error *err)
{
    const size_t entries = mode->axes.dim * mode->axes.dim;
    tk_mode widened = *mode;
    widened.axes.forward = TK_NEW(self->arena, double, entries);
    if (!widened.axes.forward)
        return tk_no_memory(err);
    for (size_t at = 0; at < entries; at++)
        widened.axes.forward[at] = mode->axes.forward[at] / sqrt(self->beta);
    adapted->mode = widened;
    TK_TRY(add_round(self, tk_reference_at(&widened, self->arena), trial_size(self), err));
    if (efficiency_of(self, self->rounds) >=
        (self->beta < 1 && !self->model->is_scale ? GOOD : NEARLY_EXACT))
        return TOKUI_OK;
    tk_mode own = {0};
    if (self->beta < 1)
        TK_TRY(tk_mode_find(self->model, self->beta, &widened, self->pool, self->arena, &own, err));
    adapted->mode = own.w ? own : widened;
    tk_reference reference = tk_reference_at(&adapted->mode, self->arena);
    TK_TRY(self->arena->failed ? tk_no_memory(err)
                               : tk_reference_add_funnel(self->model, self->beta, self->pool,
                                                         self->arena, &reference, err));
    return own.w || reference.funnel.scales > 0 ? add_round(self, reference, trial_size(self), err)
                                                : TOKUI_OK;
}

static double effective_draws(const adaptation *self)
{
    return (double)self->count * tk_importance_efficiency(self->log_weights, self->count, 1, NULL);
}

/* The rounds take O(dim) draws at O(dim^2) each, so among many parameters they cost more than a run
 * of NUTS, unless its gradients are costlier still. */
static bool are_chains_cheaper(const tk_model *model)
{
    return model->dim > TK_MAX_FUNNEL_DIM &&
           tk_cost_of(tk_smooth_version(model)) < (double)(model->dim * model->dim);
}

static tokui_status improve(adaptation *self, tk_adapted *adapted, tokui_error *err)
{
    const size_t dim = self->model->dim, needed = MIN_ROUND + ROUND_PER_DIM * dim;
    const size_t count =
        tk_evaluations_in(self->model, ROUND_SECONDS, needed, tk_max_size(needed, CHEAP_ROUND));
    const bool is_expensive = tk_evaluations_in(self->model, EXPENSIVE_SECONDS, 0, needed) < needed;
    const double enough = count > needed ? EXCELLENT : is_expensive && self->beta < 1 ? FAIR : GOOD;
    const double power = tempering_power(self);
    choose_best(self, adapted);
    adapted->is_near_normal =
        adapted->mode.w && (power == 1 || power > NEAR_NORMAL_POWER / sqrt((double)dim));
    const bool gives_up = power < HOPELESS_POWER ||
                          (adapted->efficiency < EXCELLENT && are_chains_cheaper(self->model));
    if (gives_up)
        adapted->efficiency = 0;
    if (gives_up || (adapted->efficiency >= (self->beta < 1 ? GOOD : EXCELLENT) && count == needed))
        return TOKUI_OK;

    TK_TRY(draw_more(self, count - tk_min_size(count, self->count), err));
    choose_best(self, adapted);
    for (int idle = 0; self->round_count < MAX_ROUNDS && idle < MAX_IDLE_ROUNDS;) {
        const bool is_believed = effective_draws(self) > (double)(EFFECTIVE_PER_DIM * dim);
        if (adapted->efficiency >= (self->round_count > 1 && is_believed ? enough : EXCELLENT))
            break;
        TK_TRY(refit(self, count, err));
        double before = 0;
        for (size_t r = 0; r + 1 < self->round_count; r++)
            before = fmax(before, efficiency_of(self, &self->rounds[r]));
        choose_best(self, adapted);
        idle += adapted->efficiency < MIN_GAIN * before;
    }
    return TOKUI_OK;
}

tokui_status tk_reference_adapt(const tk_model *model, double beta, const tk_mode *mode,
                                const tk_random *random, tk_pool *pool, tk_arena *arena,
                                tk_adapted *adapted, tokui_error *err)
{
    adaptation self = {model, beta, random, pool, .arena = arena};
    tokui_status status = mode ? start_from_mode(&self, mode, adapted, err)
                               : add_round(&self, adapted->reference, trial_size(&self), err);
    if (status == TOKUI_OK)
        status = improve(&self, adapted, err);
    tk_arena_free(&self.scratch);
    return status;
}
