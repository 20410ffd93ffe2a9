/* Population Monte Carlo (Cappe et al. 2008). It starts from the normal approximation at the mode,
 * widened by 1 / beta or, where that is poor, found afresh at beta. Each round draws from the
 * reference, and fits the next to those draws under their importance ratios. Uneven ratios are first
 * raised to the largest power that leaves enough effective draws (Koblents and Miguez 2015).
 * It costs one evaluation a draw, and a few thousand at most. */
#include "sample/reference/adaptation.h"

#include <string.h>

#include "base/special.h"
#include "criteria/importance.h"
#include "sample/reference/fit.h"
#include "sample/reference/proposals.h"

enum {
    MAX_ROUNDS = 6,
    MIN_TRIAL = 24, /* draws that judge the first reference */
    MAX_TRIAL = 256,
    MIN_FITTED = 200, /* draws that fit the next; */
    FITTED_PER_DIM = 30,
    CHEAP_FITTED = 2000 /* or up to this many, if they are cheap */
};

static const double WIDE_SHARE = 0.08;
static const double TRIAL_SECONDS = 0.1, FIT_SECONDS = 0.03;

/* Efficiencies: not worth more draws where they are cheap, and where they are dear; and the least
 * that tempered ratios may have. */
static const double EXCELLENT = 0.85, GOOD = 0.6, MIN_TEMPERED = 0.2;

/* A round must multiply the efficiency by this for there to be another. */
static const double MIN_GAIN = 1.15;

/* The power that tempers the ratios is about 1.3 over the standard deviation of their logs. Below
 * the first, no few rounds would close the gap. The second is over the root of the dimension. */
static const double HOPELESS_POWER = 0.3, NEAR_NORMAL_POWER = 1.5;

size_t tk_evaluations_in(const tk_model *model, double seconds, size_t least, size_t most)
{
    return (size_t)fmax((double)least, fmin((double)most, 1e9 * seconds / tk_cost_of(model)));
}

typedef struct adaptation {
    const tk_model *model;
    double beta;
    const tk_random *random;
    tk_pool *pool;
    tk_arena *arena;
    size_t trials;
    tk_reference reference; /* on trial */
    tk_proposals proposals;
} adaptation;

static double efficiency_at(const adaptation *self, double power)
{
    const double efficiency =
        tk_importance_efficiency(self->proposals.log_ratios, self->proposals.count, power, NULL);
    return isnan(efficiency) ? 0 : efficiency;
}

static double tempering_power(const adaptation *self)
{
    double power = 1;
    while (power > 1e-3 && efficiency_at(self, power) < MIN_TEMPERED)
        power *= 0.85;
    return power;
}

static tokui_status try_reference(adaptation *self, size_t count, tokui_error *err)
{
    if (self->arena->failed)
        return tk_no_memory(err);
    self->reference.wide_share = WIDE_SHARE;
    tk_arena_free(&self->proposals.arena);
    self->proposals = (tk_proposals){self->model, self->beta, &self->reference,
                                     tk_random_child(self->random, self->trials++),
                                     .keeps_points = true};
    return tk_proposals_extend(&self->proposals, count, count, self->pool, err);
}

static tokui_status try_normal(adaptation *self, const tk_mode *mode, tokui_error *err)
{
    self->reference = tk_reference_at(mode, self->arena);
    return try_reference(self, tk_evaluations_in(self->model, TRIAL_SECONDS, MIN_TRIAL, MAX_TRIAL),
                         err);
}

static tokui_status refit(adaptation *self, tokui_error *err)
{
    const tk_proposals *drawn = &self->proposals;
    double *weights = TK_NEW(&self->proposals.arena, double, drawn->count);
    if (!weights)
        return tk_no_memory(err);
    const double efficiency =
        tk_importance_efficiency(drawn->log_ratios, drawn->count, tempering_power(self), weights);
    const tk_weighted_draws draws = {drawn->count, self->model->dim, drawn->w, weights,
                                     efficiency * (double)drawn->count};
    const tk_reference base = self->reference;
    return tk_reference_fit(&draws, &base, self->pool, self->arena, &self->reference, err);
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
    TK_TRY(try_normal(self, &widened, err));
    if (self->beta == 1 || efficiency_at(self, 1) >= GOOD)
        return TOKUI_OK;
    tk_mode own;
    TK_TRY(tk_mode_find(self->model, self->beta, &widened, self->pool, self->arena, &own, err));
    if (!own.w)
        return TOKUI_OK;
    adapted->mode = own;
    return try_normal(self, &own, err);
}

static tokui_status adapt(adaptation *self, const tk_mode *mode, tk_adapted *adapted,
                          tokui_error *err)
{
    const size_t dim = self->model->dim, needed = MIN_FITTED + FITTED_PER_DIM * dim;
    const size_t count =
        tk_evaluations_in(self->model, FIT_SECONDS, needed, tk_max_size(needed, CHEAP_FITTED));
    const double enough = count > needed ? EXCELLENT : GOOD;
    TK_TRY(start_from_mode(self, mode, adapted, err));
    const double power = tempering_power(self);
    adapted->reference = self->reference;
    adapted->efficiency = efficiency_at(self, 1);
    adapted->is_near_normal = power == 1 || power > NEAR_NORMAL_POWER / sqrt((double)dim);
    if (power < HOPELESS_POWER)
        adapted->efficiency = 0;
    if (power < HOPELESS_POWER || (adapted->efficiency >= GOOD && count == needed))
        return TOKUI_OK;

    TK_TRY(tk_proposals_extend(&self->proposals, count, count, self->pool, err));
    adapted->efficiency = efficiency_at(self, 1);
    for (int round = 0, idle = 0; round < MAX_ROUNDS && idle < 2; round++) {
        if (adapted->efficiency >= enough)
            break;
        TK_TRY(refit(self, err));
        TK_TRY(try_reference(self, count, err));
        const double efficiency = efficiency_at(self, 1);
        idle += efficiency < MIN_GAIN * adapted->efficiency;
        if (efficiency > adapted->efficiency) {
            adapted->reference = self->reference;
            adapted->efficiency = efficiency;
        }
    }
    return TOKUI_OK;
}

tokui_status tk_reference_adapt(const tk_model *model, double beta, const tk_mode *mode,
                                const tk_random *random, tk_pool *pool, tk_arena *arena,
                                tk_adapted *adapted, tokui_error *err)
{
    adaptation self = {model, beta, random, pool, .arena = arena};
    const tokui_status status = adapt(&self, mode, adapted, err);
    tk_arena_free(&self.proposals.arena);
    return status;
}
