/* The local learning coefficient (Lau, Furman, Wang, Murfet and Wei 2023) at a point w* is
 *   lambda = n beta (E[L(w)] - L(w*)),   w ~ exp(-n beta L(w) - gamma |w - w*|^2 / 2),
 * for the mean loss L of n rows. A direction in which n beta L has curvature h adds
 * h / (2 (h + gamma)) to it, and a fall of L within reach takes n beta times that fall away.
 *
 * The estimate is null unless the chains are stable, have reached equilibrium, and find no loss
 * much below L(w*). Shorter runs then show how it depends on the step, gamma and beta. */
#include "study/local/estimate.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "criteria/convergence.h"

enum { MAX_TRACE_POINTS = 200 };

/* A difference counts from so many standard errors on. */
static const double SIGNIFICANT = 3;

/* Shares of the estimate: the first of each pair earns a warning, and the second a null. */
static const double NOTABLE_STEP_EFFECT = 0.06, MAX_STEP_EFFECT = 0.25;
static const double NOTABLE_DRIFT = 0.04, MAX_DRIFT = 0.2;
static const double NOTABLE_ERROR = 0.1, MAX_ERROR = 0.35;
static const double NOTABLE_DROP = 0.2, MAX_DROP = 0.5;
static const double NOTABLE_LAG = 0.2, MAX_LAG = 1;
static const double NOTABLE_SETTING_EFFECT = 0.25, MAX_SADDLE_DROP = 0.005;

/* Fitting the noise gives a drop of up to this, however small lambda is. */
static const double NOISE_DROP = 1;

/* The prior alone brings a weight to equilibrium once gamma times the free variance is this. */
static const double RELAXED = 2, BARELY_MOVED = 0.25;

/* A smooth loss has lambda <= dim / 2, and one with kinks lambda <= dim. */
static const double MAX_LAMBDA_A_WEIGHT = 1.25;

/* Of the bias that is taken off, this share counts as an error. */
static const double STEP_BIAS_ERROR = 0.2;

/* Shares are of the estimate, or of this if that is smaller. */
static const double MIN_SCALE = 0.1;

typedef struct checks {
    const tk_local_sampler *sampler;
    const tk_local_trace *trace;
    tk_local *local;
    tk_arena *arena;
    tk_warnings *warnings;
    tk_estimate lambda;
    double drift;
    bool is_saddle;
} checks;

tk_local_setting tk_varied_setting(tk_local_setting setting, tk_variation variation)
{
    if (variation == TK_SMALLER_STEP)
        setting.step /= TK_VARIATION_FACTOR;
    else if (variation == TK_STIFFER_PRIOR)
        setting.localization *= TK_VARIATION_FACTOR;
    else if (variation == TK_LOWER_BETA)
        setting.beta /= TK_VARIATION_FACTOR;
    return setting;
}

static double mean_of(const double *x, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i];
    return sum / (double)count;
}

/* A trend inflates the usual error, so the drift's own comes from the steps between neighbouring
 * stretches of each chain, less their mean (von Neumann 1941). */
static double drift_of(const tk_local_trace *trace)
{
    enum { PARTS = 8 };
    const size_t part = trace->length / PARTS;
    const double chains = (double)trace->chains;
    double drift = 0, sum = 0, squares = 0;
    for (size_t c = 0; part > 0 && c < trace->chains; c++) {
        const double *x = trace->rises + (c + 1) * trace->length - PARTS * part;
        for (size_t k = 0; k < PARTS; k++) {
            const double mean = mean_of(x + k * part, part);
            const double step = k > 0 ? mean - mean_of(x + (k - 1) * part, part) : 0;
            drift += (2 * k < PARTS ? -2 : 2) * mean / (PARTS * chains);
            sum += step;
            squares += step * step;
        }
    }
    const double steps = (PARTS - 1) * chains;
    const double variance = (squares - sum * sum / steps) / (2 * (steps - 1));
    return fabs(drift) > (SIGNIFICANT + 1) * sqrt(4 * variance / (PARTS * chains)) ? drift : 0;
}

/* The error by batch means. The autocorrelations of a loss that oscillates turn negative early, and
 * Geyer's sum then misses their slow part. */
static double batch_means_error(const tk_local_trace *trace)
{
    enum { PARTS = 4 };
    const size_t part = trace->length / PARTS, count = trace->chains * PARTS;
    double mean = 0, squares = 0;
    for (size_t k = 0; part > 0 && k < count; k++) {
        const double x = mean_of(trace->rises + k / PARTS * trace->length + k % PARTS * part, part);
        const double away = x - mean;
        mean += away / (double)(k + 1);
        squares += away * (x - mean);
    }
    return sqrt(squares / (double)(count * (count - 1)));
}

tokui_status tk_local_mean(const tk_local_trace *trace, tk_estimate *mean, double *drift,
                           tokui_error *err)
{
    *mean = (tk_estimate){NAN, NAN, NAN};
    *drift = 0;
    if (trace->has_diverged)
        return TOKUI_OK;
    TK_TRY(tk_mcse_of_mean(trace->rises, trace->chains, trace->length, &mean->mcse, err));
    mean->value = mean_of(trace->rises, trace->chains * trace->length) - trace->step_bias;
    mean->mcse = fmax(mean->mcse, batch_means_error(trace));
    *drift = drift_of(trace);
    return TOKUI_OK;
}

static tokui_status estimate(const tk_local_trace *trace, tk_estimate *lambda, double *drift,
                             tokui_error *err)
{
    TK_TRY(tk_local_mean(trace, lambda, drift, err));
    lambda->mcse = hypot(lambda->mcse, STEP_BIAS_ERROR * trace->step_bias);
    return TOKUI_OK;
}

static void keep_trace(const tk_local_trace *trace, tk_local *local, tk_arena *arena)
{
    const size_t span = (trace->length + MAX_TRACE_POINTS - 1) / MAX_TRACE_POINTS;
    local->chains = trace->chains;
    local->points = span > 0 && !trace->has_diverged ? trace->length / span : 0;
    local->iterations_a_point = (double)span * trace->iterations_a_record;
    local->trace = TK_NEW(arena, double, local->chains * local->points);
    for (size_t c = 0; local->trace && c < local->chains; c++)
        for (size_t k = 0; k < local->points; k++)
            local->trace[c * local->points + k] =
                mean_of(trace->rises + c * trace->length + k * span, span);
}

/* With `is_fatal` the message, less its full stop, is also the reason for a null. */
static void warn(const checks *self, bool is_fatal, const char *code, const char *message)
{
    const char *label = self->local->label;
    if (!message)
        return;
    tk_warn(self->arena, self->warnings, code, "%s%s%s%s", label ? "at checkpoint " : "",
            label ? label : "", label ? ", " : "", message);
    if (is_fatal)
        self->local->lambda =
            (tk_entry){true,
                       {NAN, NAN, NAN},
                       tk_arena_strndup(self->arena, message, strlen(message) - 1),
                       NULL};
}

static bool is_null(const checks *self)
{
    return isnan(self->local->lambda.estimate.value);
}

static void check_stability(const checks *self)
{
    const double bound = MAX_LAMBDA_A_WEIGHT * (double)self->sampler->dim;
    const double step_bias = self->trace->step_bias, size = fmax(fabs(self->lambda.value), 1);
    if (!(self->lambda.value - SIGNIFICANT * self->lambda.mcse <= bound))
        warn(self, true, "step_size",
             "the chains diverged, so the step is too large, or the loss is not finite near the "
             "point. Give a smaller --step or none, or raise --localization.");
    else if (step_bias > MAX_STEP_EFFECT * size && self->lambda.value > 0)
        warn(self, true, "step_size",
             tk_arena_printf(self->arena,
                             "the step is too large: its errors add %.3g to an estimate of %.3g. "
                             "Give a smaller --step or a larger --batch, or neither.",
                             step_bias, self->lambda.value));
}

static void check_optimum(const checks *self)
{
    const double drop = self->local->drop, lambda = self->lambda.value;
    const bool is_fatal =
        lambda < 0 ||
        drop > (self->is_saddle ? MAX_SADDLE_DROP * lambda : fmax(MAX_DROP * lambda, NOISE_DROP));
    if (is_fatal || drop > fmax(NOTABLE_DROP * lambda, NOTABLE_DROP * NOISE_DROP))
        warn(self, is_fatal, "not_an_optimum",
             tk_arena_printf(self->arena,
                             "the point is %s: the loss falls nearby, which takes up to %.3g off "
                             "an estimate of %.3g. Train further, or measure at this point with a "
                             "higher --localization or a lower --beta.",
                             is_fatal ? "a saddle or on a slope, and no optimum"
                                      : "not quite an optimum",
                             fmax(drop, -lambda), lambda));
}

/* A direction that is still diffusing freely adds 1 to |w - w*|^2 over the free variance, and one
 * at equilibrium next to nothing. Each of the former may lack 1/2. */
static void check_movement(const checks *self)
{
    const tk_local_trace *trace = self->trace;
    const double lack = trace->squared_distance / trace->free_variance / 2;
    const double reach = trace->free_variance * self->sampler->setting.localization;
    const double size = fabs(self->lambda.value);
    if (trace->squared_distance == 0 || (reach < BARELY_MOVED && lack > MAX_LAG * size))
        warn(self, true, "step_size",
             "the chains have not moved far enough to reach equilibrium, so the step is too small "
             "for their length. Give a larger --step or none, or raise --warmup or "
             "--localization.");
    else if (reach < RELAXED && lack > NOTABLE_LAG * size)
        warn(self, false, "not_equilibrated",
             "the chains are still spreading in some directions, which matters unless the loss is "
             "flat in those. Raise --warmup or --localization.");
}

static void check_mixing(const checks *self)
{
    const double size = fmax(self->lambda.value, MIN_SCALE), drift = fabs(self->drift) / size;
    const double error = self->lambda.mcse / size;
    if (drift > NOTABLE_DRIFT)
        warn(self, drift > MAX_DRIFT, "not_equilibrated",
             tk_arena_printf(self->arena,
                             "the loss has not reached equilibrium: the estimate still %s by "
                             "%.0f%% from the first half of the run to the second. Raise --warmup "
                             "or --localization.",
                             self->drift > 0 ? "rises" : "falls", 100 * drift));
    else if (error > NOTABLE_ERROR)
        warn(self, error > MAX_ERROR, "not_equilibrated",
             tk_arena_printf(self->arena,
                             "the loss mixes slowly, and leaves an error of %.0f%%. Raise "
                             "--iterations or --localization.",
                             100 * error));
}

/* The share by which a variation differs from the main run; 0 where that is within the noise. */
static double effect_of(const checks *self, tk_variation variation)
{
    const tk_estimate other = self->local->runs[variation].lambda;
    const double gap = fabs(other.value - self->lambda.value);
    return self->local->runs[variation].was_made &&
                   gap > SIGNIFICANT * hypot(other.mcse, self->lambda.mcse)
               ? gap / fmax(self->lambda.value, MIN_SCALE)
               : 0;
}

static void check_variations(const checks *self)
{
    const tk_local_run *runs = self->local->runs;
    const double of_step = effect_of(self, TK_SMALLER_STEP);
    if (of_step > NOTABLE_STEP_EFFECT)
        warn(self, of_step > MAX_STEP_EFFECT, "step_size",
             tk_arena_printf(self->arena,
                             "the estimate depends on the step: it is %.3g ± %.2g, but %.3g ± "
                             "%.2g with a quarter of the step. Change --step until it does not, "
                             "and raise --warmup if it is the smaller step that lags.",
                             self->lambda.value, self->lambda.mcse,
                             runs[TK_SMALLER_STEP].lambda.value,
                             runs[TK_SMALLER_STEP].lambda.mcse));
    const bool is_of_beta = effect_of(self, TK_LOWER_BETA) > effect_of(self, TK_STIFFER_PRIOR);
    const tk_variation worst = is_of_beta ? TK_LOWER_BETA : TK_STIFFER_PRIOR;
    if (!is_null(self) && effect_of(self, worst) > NOTABLE_SETTING_EFFECT)
        warn(self, false, "no_plateau",
             tk_arena_printf(self->arena,
                             "the estimate depends on its settings: it is %.3g, but %.3g at %s. "
                             "Compare it only with others at the same --beta and --localization.",
                             self->lambda.value, runs[worst].lambda.value,
                             is_of_beta ? "a quarter of beta" : "four times the localization"));
}

static tokui_status vary(const checks *self, tokui_error *err)
{
    const tk_local_sampler *sampler = self->sampler;
    for (tk_variation v = TK_SMALLER_STEP; sampler->vary && v < TK_VARIATIONS; v++) {
        tk_local_run *run = &self->local->runs[v];
        tk_local_trace trace = {0};
        double drift = 0;
        if (v == TK_SMALLER_STEP && isnan(sampler->setting.step))
            continue;
        TK_TRY(sampler->vary(sampler->context, v, &trace, err));
        TK_TRY(estimate(&trace, &run->lambda, &drift, err));
        run->setting = tk_varied_setting(sampler->setting, v);
        run->was_made = true;
    }
    return TOKUI_OK;
}

tokui_status tk_estimate_local(const tk_local_sampler *sampler, const tk_local_trace *trace,
                               tk_local *local, tk_arena *arena, tk_warnings *warnings,
                               tokui_error *err)
{
    static void (*const CHECKS[])(const checks *self) = {check_optimum, check_movement,
                                                         check_mixing};
    checks self = {sampler, trace, local, arena, warnings, {NAN, NAN, NAN}, 0, false};
    TK_TRY(estimate(trace, &self.lambda, &self.drift, err));
    local->runs[TK_MAIN_RUN] = (tk_local_run){true, sampler->setting, self.lambda};
    local->lambda = (tk_entry){true, self.lambda, NULL, NULL};
    local->step_bias = trace->has_diverged ? NAN : trace->step_bias;
    local->distance =
        trace->has_diverged ? NAN : sqrt(trace->squared_distance / (double)sampler->dim);
    local->drop = NAN;
    keep_trace(trace, local, arena);
    check_stability(&self);
    if (!is_null(&self))
        TK_TRY(sampler->descend(sampler->context, &local->drop, &self.is_saddle, err));
    for (size_t k = 0; k < sizeof CHECKS / sizeof *CHECKS && !is_null(&self); k++)
        CHECKS[k](&self);
    if (!is_null(&self))
        TK_TRY(vary(&self, err));
    check_variations(&self);
    return TOKUI_OK;
}
