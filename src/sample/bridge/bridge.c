/* Each chain is cut in three: to fit references, to choose among them, and to start reverse runs.
 * A draw that had shaped the reference would bias the estimate (Wong et al. 2020).
 *
 * A level is a number of rungs, 0, 3, 15, 63 and so on, with its runs in both directions and their
 * estimate by Bennett's method. Until some level is precise, the one with the least work left has
 * its runs doubled, unless a trial of the next level is cheap beside that work. */
#include "sample/bridge/bridge.h"

#include "base/special.h"
#include "criteria/bennett.h"
#include "sample/bridge/annealing.h"
#include "sample/bridge/choice.h"

static const double FITTED_SHARE = 0.55, HELD_OUT_SHARE = 0.1;

/* Of the progress that is left. */
static const double STAGE_SHARE = 0.25;

/* The least runs each way that a level starts with, without rungs and with them. */
enum { PLAIN_RUNS = 2000, TRIAL_RUNS = 48, RUNG_FACTOR = 4, MAX_LEVELS = 12, MIN_IN_A_CHAIN = 12 };

/* Shared runs: so many make the error trustworthy, and with fewer there is no estimate. */
static const double ENOUGH_SHARED = 25, MIN_SHARED = 5;

/* A test of the draws fails beyond this normal score, where so many nats are at stake. */
static const double MAX_SCORE = 4.5, MIN_DISCREPANCY = 0.01;

/* The density may have been worked out in single precision. */
static const double ROUNDING = 1e-7;

typedef struct level {
    size_t rungs;
    size_t stride; /* between the draws that have started a reverse run; 0 before any */
    size_t forward_count, reverse_count;
    double *forward, *reverse; /* the latter has a place for every draw that can start one */
    tk_bennett found;
} level;

typedef struct planner {
    tk_arena arena;
    tk_given *given;
    const tk_bridge_plan *plan;
    tk_chain_part held_out, starting;
    tk_annealer *annealer;
    size_t *draws;
    double *works;
    size_t level_count;
    level levels[MAX_LEVELS];
} planner;

static size_t starts_at(const planner *self, size_t stride)
{
    return self->given->chains * ((self->starting.length + stride - 1) / stride);
}

static size_t next_stride(const planner *self, const level *own)
{
    if (own->stride > 0)
        return (own->stride + 1) / 2;
    size_t stride = 1;
    while (stride < self->starting.length &&
           starts_at(self, 2 * stride) >= (own->rungs == 0 ? PLAIN_RUNS : TRIAL_RUNS))
        stride *= 2;
    return stride;
}

/* Leaves the reverse works in `works`, in the order of the chains. */
static tokui_status estimate(planner *self, level *own, tokui_error *err)
{
    const size_t length = self->starting.length, each = own->reverse_count / self->given->chains;
    const size_t chains = each < MIN_IN_A_CHAIN ? 1 : self->given->chains;
    for (size_t s = 0; s < own->reverse_count; s++)
        self->works[s] = own->reverse[s / each * length + s % each * own->stride];
    return tk_bennett_estimate(&(tk_works){1, own->forward_count, own->forward},
                               &(tk_works){chains, own->reverse_count / chains, self->works},
                               &own->found, err);
}

static tokui_status add_reverse_runs(planner *self, level *own, tokui_error *err)
{
    const size_t stride = next_stride(self, own), length = self->starting.length;
    const size_t chain_length = self->given->length;
    size_t count = 0;
    for (size_t c = 0; c < self->given->chains; c++)
        for (size_t s = 0; s < length; s += stride)
            if (own->stride == 0 || s % own->stride != 0)
                self->draws[count++] = c * chain_length + self->starting.first + s;
    TK_TRY(tk_anneal(self->annealer, own->rungs, self->draws, count, self->works, err));
    for (size_t k = 0; k < count; k++)
        own->reverse[self->draws[k] / chain_length * length + self->draws[k] % chain_length -
                     self->starting.first] = self->works[k];
    own->stride = stride;
    own->reverse_count += count;
    return TOKUI_OK;
}

static size_t next_forward_count(const planner *self, const level *own)
{
    return own->stride > 0 ? 2 * own->forward_count : starts_at(self, next_stride(self, own));
}

/* Of doubling a level's runs, or of its first ones. */
static double cost_of_growing(const planner *self, const level *own)
{
    const size_t runs = next_forward_count(self, own) + starts_at(self, next_stride(self, own));
    return (double)(runs - own->forward_count - own->reverse_count) * (double)(own->rungs + 1);
}

static tokui_status grow(planner *self, level *own, tokui_error *err)
{
    const size_t count = next_forward_count(self, own), done = own->forward_count;
    double *forward = tk_arena_resize(&self->arena, own->forward, count, sizeof *forward);
    if (!own->reverse)
        own->reverse = TK_NEW(&self->arena, double, starts_at(self, 1));
    if (self->arena.failed)
        return tk_no_memory(err);
    tk_pool_stage(self->given->pool, "bridging", STAGE_SHARE,
                  cost_of_growing(self, own) / TK_GIVEN_BATCH);
    own->forward = forward;
    own->forward_count = count;
    TK_TRY(add_reverse_runs(self, own, err));
    TK_TRY(tk_anneal(self->annealer, own->rungs, NULL, count - done, forward + done, err));
    return estimate(self, own, err);
}

/* The evaluations that a level lacks; 0 or less once it is precise. The variance falls as one over
 * the runs, and once the draws are used up, about as the cube root of that. */
static double work_left(const planner *self, const level *own)
{
    const double error = own->found.log_ratio.mcse / self->plan->precision;
    const double factor = fmax(error * error, ENOUGH_SHARED / own->found.shared);
    const double room = (double)own->stride;
    const double spent = (double)((own->forward_count + own->reverse_count) * (own->rungs + 1));
    return isnan(error) ? INFINITY : spent * (factor * pow(fmax(1, factor / room), 2) - 1);
}

static level *nearest_level(planner *self)
{
    level *nearest = self->levels;
    for (level *own = self->levels; own < self->levels + self->level_count; own++)
        nearest = work_left(self, own) <= work_left(self, nearest) ? own : nearest;
    return nearest;
}

/* Between the 10% and the 90% quantile. It reorders the works. */
static double interdecile_range(double *works, size_t count)
{
    size_t outside = 0;
    tk_sort_numbers(works, count);
    while (outside + 1 < count && isinf(works[outside]))
        outside++;
    const size_t tenth = (count - outside) / 10;
    return works[count - 1 - tenth] - works[outside + tenth];
}

/* Compares the gradient with central differences, a small part of the way between two draws. */
static tokui_status check_gradient(planner *self, bool *is_wrong, tokui_error *err)
{
    enum { POINTS = 8, BOTH_SIDES = 2 * POINTS };
    static const double STEP = 0.05, TOLERANCE = 0.2;
    tk_given *given = self->given;
    const size_t dim = given->dim;
    size_t draws[BOTH_SIDES];
    double values[BOTH_SIDES], predicted[POINTS];
    size_t misses = 0;
    double *w = TK_NEW(&self->arena, double, BOTH_SIDES *dim);
    double *gradients = TK_NEW(&self->arena, double, POINTS *dim);
    if (self->arena.failed)
        return tk_no_memory(err);
    tk_given_evenly_spaced(given, self->starting, BOTH_SIDES, draws);
    TK_TRY(tk_given_evaluate_draws(given, draws, POINTS, w, values, gradients, err));
    for (size_t s = 0; s < POINTS; s++) {
        const double *other = given->w + draws[POINTS + s] * dim;
        predicted[s] = 0;
        for (size_t j = 0, at = s * dim; j < dim; j++, at++) {
            const double step = STEP * (other[j] - w[at]) / sqrt((double)dim);
            predicted[s] += 2 * step * gradients[at];
            w[POINTS * dim + at] = w[at] + step;
            w[at] -= step;
        }
    }
    TK_TRY(tk_given_evaluate(given, w, BOTH_SIDES, values, NULL, err));
    for (size_t s = 0; s < POINTS; s++) {
        const double difference = values[POINTS + s] - values[s];
        misses += fabs(difference - predicted[s]) > TOLERANCE * fabs(difference);
    }
    *is_wrong = 2 * misses > POINTS;
    return TOKUI_OK;
}

static void test_draws(double score, double discrepancy, tk_bridge *bridge)
{
    if (fabs(score) > MAX_SCORE && discrepancy > MIN_DISCREPANCY)
        bridge->mismatch = fmax(bridge->mismatch, fabs(score));
}

/* `works` still holds the first level's reverse works. */
static tokui_status prepare_rungs(planner *self, tk_bridge *bridge, tokui_error *err)
{
    level *plain = self->levels;
    tk_estimate drift;
    double *forward =
        tk_arena_copy(&self->arena, plain->forward, plain->forward_count, sizeof *forward);
    if (!forward)
        return tk_no_memory(err);
    const double ratio = interdecile_range(forward, plain->forward_count) /
                         interdecile_range(self->works, plain->reverse_count);
    TK_TRY(tk_annealer_tune(self->annealer, self->held_out, ratio, &drift, err));
    test_draws(drift.value / drift.mcse, fabs(drift.value), bridge);
    return TOKUI_OK;
}

static tokui_status refine(planner *self, tk_bridge *bridge, tokui_error *err)
{
    for (;;) {
        level *nearest = nearest_level(self), *chosen = nearest;
        level next = {.rungs = (self->levels[self->level_count - 1].rungs + 1) * RUNG_FACTOR - 1};
        const double left = (double)self->plan->budget - (double)self->given->evaluations;
        const double work = work_left(self, nearest), trial = cost_of_growing(self, &next);
        test_draws(nearest->found.score, nearest->found.discrepancy, bridge);
        if (work <= 0 || bridge->mismatch > 0)
            return TOKUI_OK;
        if (self->level_count < MAX_LEVELS && 2 * trial < fmin(work, left)) {
            if (self->level_count == 1)
                TK_TRY(prepare_rungs(self, bridge, err));
            chosen = &self->levels[self->level_count++];
            *chosen = next;
        } else if (cost_of_growing(self, nearest) > left)
            return TOKUI_OK;
        TK_TRY(grow(self, chosen, err));
    }
}

static void set_estimate(planner *self, tk_bridge *bridge)
{
    const level *best = nearest_level(self);
    const double work = work_left(self, best);
    bridge->is_precise = work <= 0;
    bridge->evaluations_needed = (double)self->given->evaluations + work;
    for (const level *own = self->levels; work > 0 && own < self->levels + self->level_count; own++)
        if (own->found.shared >= fmin(best->found.shared, ENOUGH_SHARED) &&
            !(own->found.log_ratio.mcse >= best->found.log_ratio.mcse))
            best = own;
    const tk_estimate found = best->found.log_ratio;
    bridge->rungs = best->rungs;
    if (best->found.shared >= MIN_SHARED)
        bridge->free_energy =
            (tk_estimate){-found.value, hypot(found.mcse, ROUNDING * (1 + fabs(found.value))), NAN};
}

/* Without rungs, N runs each way at a divergence D leave a variance near 2 (exp(D / 3) - 1) / N. */
static double tolerable_divergence(const planner *self)
{
    return 3 * log1p((double)starts_at(self, 1) * pow(self->plan->precision, 2) / 2);
}

static tokui_status run(planner *self, tk_bridge *bridge, tokui_error *err)
{
    tk_given *given = self->given;
    const tk_chain_part fitting = {0, (size_t)(FITTED_SHARE * (double)given->length)};
    self->held_out =
        (tk_chain_part){fitting.length, (size_t)(HELD_OUT_SHARE * (double)given->length)};
    self->starting.first = self->held_out.first + self->held_out.length;
    self->starting.length = given->length - self->starting.first;
    tk_pool_stage(given->pool, "fitting a reference", STAGE_SHARE, 2);
    if (given->has_gradient)
        TK_TRY(check_gradient(self, &bridge->has_wrong_gradient, err));
    given->has_gradient &= !bridge->has_wrong_gradient;
    tk_reference reference;
    const tk_choice_plan choice = {fitting, self->held_out, self->plan->efficiency,
                                   tolerable_divergence(self), self->plan->budget};
    TK_TRY(tk_choose_reference(given, &choice, &self->arena, &reference, err));
    self->annealer = tk_annealer_new(given, &reference, self->plan->seed, &self->arena);
    self->draws = TK_NEW(&self->arena, size_t, starts_at(self, 1));
    self->works = TK_NEW(&self->arena, double, starts_at(self, 1));
    if (self->arena.failed)
        return tk_no_memory(err);
    self->level_count = 1;
    TK_TRY(grow(self, self->levels, err));
    TK_TRY(refine(self, bridge, err));
    set_estimate(self, bridge);
    return TOKUI_OK;
}

tokui_status tk_bridge_run(tk_given *given, const tk_bridge_plan *plan, tk_bridge *bridge,
                           tokui_error *err)
{
    planner self = {.given = given, .plan = plan};
    *bridge = (tk_bridge){.free_energy = {NAN, NAN, NAN}};
    const tokui_status status = run(&self, bridge, err);
    tk_arena_free(&self.arena);
    return status;
}
