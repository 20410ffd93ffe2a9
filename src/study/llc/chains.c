/* The chains branch from the one that warmed up, and take turns. Their length doubles until the
 * mean of the loss is precise and steady. Each holds one displacement, and no draws are kept. */
#include "study/llc/chains.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "study/llc/warmup.h"
#include "study/local/estimate.h"

enum { MIN_RECORDS = 48, MAX_RESTARTS = 8, WARMUP_STEPS_EXPECTED = 4000, VARIATION_SHARE = 6 };

static const double BRANCH_RELAXATIONS = 1, MIN_RELAXATIONS = 4, VARIATION_RELAXATIONS = 1.5;
static const double TOLERATED_DRIFT = 0.02;

/* Errors from fewer independent records than this are too rough to stop by. */
static const double MIN_EFFECTIVE = 100, FINE_SHARE = 0.3;

/* The sums of some chains under one setting. */
typedef struct sample {
    tk_dynamics_setting setting;
    size_t chains, length, room; /* records in each chain */
    float *u;                    /* chains end to end */
    double *rises, *packed;      /* `room` and `length` apart */
    double work;
    double curvature; /* the largest of n L */
    double allowance; /* by which the rises count from below L(w*) */
    tk_record_sums sums;
} sample;

typedef struct measurement {
    tk_arena arena;
    const tokui_llc_options *options;
    tk_tuner tuner;
    sample main, side;
    tk_llc_fall fall;
} measurement;

static size_t records_for(double steps)
{
    return (size_t)ceil(steps / TK_RECORD_STEPS);
}

static void forget(sample *self)
{
    self->length = 0;
    self->work = 0;
    self->sums = (tk_record_sums){.has_diverged = self->sums.has_diverged};
}

static tokui_status extend(tk_dynamics *dynamics, sample *self, size_t records, bool is_kept,
                           tokui_error *err)
{
    for (size_t c = 0; c < self->chains && !self->sums.has_diverged; c++) {
        float *u = self->u + c * dynamics->loss.dim;
        double *rises = is_kept ? self->rises + c * self->room + self->length : NULL;
        double before = NAN, after = NAN;
        tk_dynamics_refresh(dynamics, &self->setting);
        TK_TRY(tk_dynamics_potential(dynamics, &self->setting, u, &before, err));
        TK_TRY(tk_dynamics_run(dynamics, &self->setting, u, records, rises, &self->sums, err));
        if (!self->sums.has_diverged)
            TK_TRY(tk_dynamics_potential(dynamics, &self->setting, u, &after, err));
        self->work += after - before;
    }
    self->length += records;
    if (!is_kept)
        forget(self);
    return TOKUI_OK;
}

static tk_local_trace trace_of(const sample *self, double earlier_variance)
{
    const double steps = self->sums.records * TK_RECORD_STEPS;
    for (size_t c = 0; c < self->chains; c++)
        for (size_t r = 0; r < self->length; r++)
            self->packed[c * self->length + r] = self->rises[c * self->room + r] + self->allowance;
    /* The errors heat the stiff directions, where this share of V is the loss's. */
    const double stiffness = self->setting.beta * self->curvature;
    const double share = stiffness / (stiffness + self->setting.localization);
    return (tk_local_trace){
        .chains = self->chains,
        .length = self->length,
        .rises = self->packed,
        .iterations_a_record = TK_RECORD_STEPS,
        .step_bias =
            share * tk_heating_bias(&self->setting, (self->work + self->sums.kinetic_work) / steps),
        .squared_distance = self->sums.squared_distance / self->sums.records,
        .free_variance = earlier_variance + (double)self->length * TK_RECORD_STEPS / 2 *
                                                tk_free_variance(&self->setting),
        .has_diverged = self->sums.has_diverged};
}

static bool is_precise(const tk_local_trace *trace, tk_estimate mean, double precision)
{
    const size_t count = trace->chains * trace->length;
    double variance = 0;
    for (size_t i = 0; i < count; i++)
        variance += pow(trace->rises[i] - trace->step_bias - mean.value, 2) / (double)count;
    const double wanted = precision * fabs(mean.value);
    return mean.mcse <= FINE_SHARE * wanted ||
           (mean.mcse <= wanted && variance >= MIN_EFFECTIVE * mean.mcse * mean.mcse);
}

/* `*is_done` is false where the tuner has had to change the setting. */
static tokui_status sample_chains(measurement *self, bool *is_done, tokui_error *err)
{
    tk_tuner *tuner = &self->tuner;
    tk_dynamics *dynamics = tuner->dynamics;
    sample *run = &self->main;
    const size_t dim = dynamics->loss.dim;
    tk_tuner_finish(tuner);
    const double relaxation = tk_relaxation_steps(tuner);
    run->setting = tuner->setting;
    run->allowance = (double)dynamics->loss.n * run->setting.beta * self->fall.of_noise;
    run->curvature = self->side.curvature = (double)dynamics->loss.n * tuner->curvature;
    run->sums.has_diverged = false;
    for (size_t c = 0; c < run->chains; c++)
        memcpy(run->u + c * dim, self->side.u, dim * sizeof *run->u);
    TK_TRY(extend(dynamics, run,
                  tk_min_size(records_for(BRANCH_RELAXATIONS * relaxation) + 2, run->room / 4),
                  false, err));
    size_t more = self->options->iterations
                      ? run->room
                      : tk_max_size(MIN_RECORDS, records_for(MIN_RELAXATIONS * relaxation));
    for (size_t left = run->room; left > 0; more *= run->length > more ? 2 : 1) {
        tk_estimate mean;
        double drift = 0;
        bool has_changed = false;
        more = 2 * more > left ? left : more;
        left -= more;
        TK_TRY(extend(dynamics, run, more, true, err));
        const tk_local_trace trace = trace_of(run, 0);
        TK_TRY(tk_local_mean(&trace, &mean, &drift, err));
        tuner->rise = mean.value + trace.step_bias;
        tuner->bias = trace.step_bias / 2; /* as starting again is dear */
        if (trace.has_diverged)
            has_changed = tk_tuner_back_off(tuner);
        else
            TK_TRY(tk_tuner_cool(tuner, run->u, &has_changed, err));
        *is_done = !has_changed;
        if (has_changed || trace.has_diverged || mean.value < -4 * mean.mcse)
            break;
        if (fabs(drift) > TOLERATED_DRIFT * fabs(mean.value) && left >= 2 * more) {
            tuner->free_variance = trace_of(run, tuner->free_variance).free_variance;
            forget(run);
        } else if (is_precise(&trace, mean, self->options->precision))
            break;
    }
    return TOKUI_OK;
}

static void branch_aside(measurement *self)
{
    memcpy(self->side.u, self->main.u, self->tuner.dynamics->loss.dim * sizeof *self->side.u);
}

static tk_local_setting local_setting_of(const tk_dynamics_setting *setting)
{
    return (tk_local_setting){setting->beta, setting->localization, pow(setting->time_step, 2)};
}

static tokui_status vary(void *context, tk_variation variation, tk_local_trace *trace,
                         tokui_error *err)
{
    measurement *self = context;
    sample *side = &self->side;
    const tk_dynamics_setting *usual = &self->main.setting;
    const tk_local_setting varied = tk_varied_setting(local_setting_of(usual), variation);
    const size_t burn_in = tk_min_size(
        records_for(VARIATION_RELAXATIONS * tk_relaxation_steps(&self->tuner)) + 4, side->room);
    const size_t share = self->main.chains * self->main.length / VARIATION_SHARE;
    const size_t slowing = variation == TK_SMALLER_STEP && !self->tuner.is_sgld ? 2 : 1;
    const size_t records = slowing * tk_max_size(tk_max_size(share, burn_in), MIN_RECORDS);
    side->setting = *usual;
    side->setting.beta = varied.beta;
    side->setting.localization = varied.localization;
    side->setting.time_step = sqrt(varied.step);
    side->setting.persistence = pow(usual->persistence, side->setting.time_step / usual->time_step);
    side->allowance = self->main.allowance * varied.beta / usual->beta;
    side->sums.has_diverged = false;
    branch_aside(self);
    tk_pool_stage(self->tuner.dynamics->pool, "checking", 0.3,
                  (double)(burn_in + records) * TK_RECORD_STEPS);
    TK_TRY(extend(self->tuner.dynamics, side, burn_in, false, err));
    TK_TRY(extend(self->tuner.dynamics, side, tk_min_size(records, side->room), true, err));
    *trace = trace_of(side, NAN);
    return TOKUI_OK;
}

static tokui_status descend(void *context, double *drop, bool *is_saddle, tokui_error *err)
{
    measurement *self = context;
    const tk_dynamics_setting *setting = &self->main.setting;
    tk_descent found;
    branch_aside(self);
    TK_TRY(tk_tuner_descend(&self->tuner, setting->localization, self->side.u, &found, err));
    const double fall = fmax(self->fall.found.fall, found.fall) - self->fall.of_noise;
    *drop = (double)self->tuner.dynamics->loss.n * setting->beta * fall;
    *is_saddle = found.is_saddle || self->fall.found.is_saddle;
    return TOKUI_OK;
}

static sample sample_new(size_t chains, size_t room, size_t dim, tk_arena *arena)
{
    return (sample){.chains = chains,
                    .room = room,
                    .u = TK_NEW(arena, float, chains *dim),
                    .rises = TK_NEW(arena, double, chains *room),
                    .packed = TK_NEW(arena, double, chains *room)};
}

static tokui_status measure(measurement *self, double max_beta, tokui_llc_result *result,
                            tk_local *local, tokui_error *err)
{
    const tokui_llc_options *options = self->options;
    tk_tuner *tuner = &self->tuner;
    tk_dynamics *dynamics = tuner->dynamics;
    const size_t dim = dynamics->loss.dim, chains = options->chains;
    const size_t steps = options->iterations ? options->iterations : options->budget / chains;
    const size_t room = tk_max_size(records_for((double)steps), MIN_RECORDS / 4);
    self->main = sample_new(chains, room, dim, &self->arena);
    self->side = sample_new(1, tk_max_size(chains * room / 2, MIN_RECORDS), dim, &self->arena);
    tuner->stiffest.direction = TK_NEW(&self->arena, float, dim);
    if (self->arena.failed)
        return tk_no_memory(err);
    tk_pool_stage(dynamics->pool, "warming up", 0.4, WARMUP_STEPS_EXPECTED);
    TK_TRY(tk_llc_warm_up(tuner, options, max_beta, self->side.u, &self->fall, err));
    if (result->count > 1) /* checkpoints are measured alike */
        self->fall.of_noise = 0;
    tk_pool_stage(dynamics->pool, "sampling", 0.6,
                  (double)(chains * steps) / (options->iterations ? 1 : 4));
    self->main.setting = tuner->setting;
    self->main.sums.has_diverged = tuner->has_diverged;
    bool is_done = tuner->has_diverged;
    for (size_t attempt = 0; attempt < MAX_RESTARTS && !is_done; attempt++)
        TK_TRY(sample_chains(self, &is_done, err));
    const tk_local_trace trace =
        trace_of(&self->main, tuner->has_relaxed && !tuner->has_step ? NAN : tuner->free_variance);
    const tk_local_sampler sampler = {self, dim, local_setting_of(&self->main.setting),
                                      options->quick ? NULL : vary, descend};
    TK_TRY(tk_estimate_local(&sampler, &trace, local, &result->arena, &result->warnings, err));
    local->sampler = tuner->is_sgld ? "sgld" : "kinetic";
    local->allowance = self->main.allowance;
    local->batch = self->main.setting.batch;
    local->gradients = dynamics->loss.gradients;
    local->loss = dynamics->loss.at_centre;
    return TOKUI_OK;
}

tokui_status tk_llc_measure(tk_dynamics *dynamics, const tokui_llc_options *options,
                            double max_beta, tokui_llc_result *result, tk_local *local,
                            tokui_error *err)
{
    measurement self = {
        .options = options,
        .tuner = {.dynamics = dynamics, .is_sgld = strcmp(options->sampler, "sgld") == 0}};
    const tokui_status status = measure(&self, max_beta, result, local, err);
    tk_arena_free(&self.arena);
    return status;
}
