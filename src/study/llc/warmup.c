/* The estimate tends to lambda as n beta grows beside gamma, but the steps that a chain needs grow
 * too. So the chain starts hot and held close, and after each round beta doubles, or failing that
 * gamma halves, until the prior no longer matters or the chain has become slow.
 *
 * Beta stops at omega / log n, where omega makes the loss a log-likelihood: any colder, and the
 * chain would resolve the noise of the data. It also stops where the fall of the loss from w*
 * would take a few percent off the estimate. Gamma stops where the chain is no longer local. */
#include "study/llc/warmup.h"

#include <math.h>
#include <string.h>

#include "base/special.h"

enum {
    MAX_ROUNDS = 60,
    MAX_COOLINGS = 12,
    MIN_ROUND_STEPS = 96,
    MAX_ROUND_STEPS = 800,
    MIN_LAST_STEPS = 192,
    MAX_LAST_STEPS = 4000,
    USUAL_BATCH = 256
};

/* A gradient of so many rows times weights costs little beside a call into Python. */
static const double CHEAP_GRADIENT = 1e6, MAX_CHEAP_ROWS = 2048;

static const double ROUND_RELAXATIONS = 2, LAST_RELAXATIONS = 5;

/* A relaxation is slow from so many steps on. A small lambda needs many, as its mean is noisy. */
static const double SLOW_A_ROOT_OF_LAMBDA = 22, MIN_SLOW = 120, MAX_SLOW = 400;
static const double LOOSENING_COST = 1.5; /* halving gamma slows it at least so much */

static const double FIRST_BETA_SHARE = 1.0 / 8, MAX_BETA_FACTOR = 0x1p16;
static const double MAX_FIRST_LOCALIZATION = 1024;
static const double NEGLIGIBLE_PRIOR = 0.005; /* gamma s^2, the mean of gamma / (h + gamma) */
static const double MAX_DROP_SHARE = 0.06;
static const double MAX_WIDTH = 0.5; /* or this share of the weights' size, if that is above 1 */
static const double PERTURBATION = 1e-3; /* of the prior's width, to leave a stationary point */

typedef struct schedule {
    tk_tuner *tuner;
    bool may_raise_beta, may_lower_localization;
    double max_beta, max_width;
    tk_descent descent;
    double scale; /* omega; infinite where it is not known */
} schedule;

static double power_of_two_near(double x)
{
    return exp2(round(log2(x)));
}

static size_t first_batch(const tk_loss *loss, const tokui_llc_options *options, bool is_sgld)
{
    const double cheap = is_sgld ? 0 : fmin(CHEAP_GRADIENT / (double)loss->dim, MAX_CHEAP_ROWS);
    const size_t rows = tk_max_size(USUAL_BATCH, (size_t)cheap);
    return options->batch        ? tk_min_size(options->batch, loss->n)
           : 2 * rows <= loss->n ? rows
                                 : loss->n;
}

static tokui_status find_fall(schedule *self, double localization, float *u, tokui_error *err)
{
    tk_dynamics *dynamics = self->tuner->dynamics;
    const double perturbation = PERTURBATION / sqrt(self->tuner->setting.localization);
    for (size_t i = 0; i < dynamics->loss.dim; i++)
        u[i] = (float)(perturbation * tk_random_normal(&dynamics->random));
    TK_TRY(tk_tuner_descend(self->tuner, localization, u, &self->descent, err));
    memset(u, 0, dynamics->loss.dim * sizeof *u);
    return TOKUI_OK;
}

/* A given step has a meaning only at a known beta and gamma, and SGLD is too slow to go far. */
static tokui_status start(schedule *self, const tokui_llc_options *options, float *u,
                          tokui_error *err)
{
    tk_tuner *tuner = self->tuner;
    tk_loss *loss = &tuner->dynamics->loss;
    tk_dynamics_setting *setting = &tuner->setting;
    const double usual_beta = 1 / log((double)loss->n), size = tk_loss_weight_variance(loss);
    tuner->has_step = options->step > 0;
    tuner->has_batch = options->batch > 0 || tuner->is_sgld;
    self->may_raise_beta = options->beta == 0 && !tuner->has_step && !tuner->is_sgld;
    self->may_lower_localization =
        options->localization == 0 && !tuner->has_step && !tuner->is_sgld;
    self->max_width = MAX_WIDTH * fmax(1, sqrt(size));
    *setting = (tk_dynamics_setting){.beta = options->beta > 0 ? options->beta : usual_beta,
                                     .localization = options->localization,
                                     .time_step = sqrt(options->step),
                                     .batch = first_batch(loss, options, tuner->is_sgld)};
    if (setting->localization == 0)
        setting->localization = self->may_lower_localization
                                    ? fmin(power_of_two_near(1 / size), MAX_FIRST_LOCALIZATION)
                                    : 1;
    memset(u, 0, loss->dim * sizeof *u);
    TK_TRY(tk_tuner_start(tuner, u, err));
    if (self->may_raise_beta) {
        TK_TRY(tk_probe_likelihood_scale(tuner->dynamics, u, &tuner->stiffest, &self->scale, err));
        /* Where all weights are 0 the rows may have no gradient, however noisy they are. */
        const double scale = fmin(power_of_two_near(self->scale), size > 0 ? MAX_BETA_FACTOR : 1);
        self->max_beta = fmin(self->max_beta, scale * usual_beta);
        setting->beta = fmin(1, FIRST_BETA_SHARE * scale) * usual_beta;
    }
    return find_fall(self, self->may_lower_localization ? 0 : setting->localization, u, err);
}

/* The fall of L that fitting the noise accounts for, lambda / (n omega), at most what was found. */
static double fall_from_noise(const schedule *self)
{
    const double share = self->tuner->setting.beta / self->scale;
    const double lambda = fmax(self->tuner->rise, 0) / (1 - share);
    return fmin(self->descent.fall, lambda / ((double)self->tuner->dynamics->loss.n * self->scale));
}

/* False at the end of the schedule. */
static bool advance(const schedule *self)
{
    tk_tuner *tuner = self->tuner;
    tk_dynamics_setting *setting = &tuner->setting;
    const double unexplained = self->descent.fall - fall_from_noise(self);
    const double drop = (double)tuner->dynamics->loss.n * setting->beta * unexplained;
    const double slow = fmin(fmax(SLOW_A_ROOT_OF_LAMBDA * sqrt(tuner->rise), MIN_SLOW), MAX_SLOW);
    const double room = slow / tk_relaxation_steps(tuner);
    if (room < 1 || setting->localization * tuner->width * tuner->width < NEGLIGIBLE_PRIOR)
        return false;
    const double before = setting->beta;
    for (double factor = 2; self->may_raise_beta && factor <= (room > 2 ? 4 : 2); factor *= 2)
        if (factor * before < 1.5 * self->max_beta && factor * drop < MAX_DROP_SHARE * tuner->rise)
            setting->beta = factor * before;
    if (setting->beta > before)
        return true;
    if (!self->may_lower_localization || room < LOOSENING_COST || tuner->width > self->max_width)
        return false;
    setting->localization /= 2;
    return true;
}

static bool has_failed(const tk_tuner *tuner)
{
    return tuner->has_diverged || tuner->rise < -(double)tuner->dynamics->loss.dim;
}

tokui_status tk_llc_warm_up(tk_tuner *tuner, const tokui_llc_options *options, double max_beta,
                            float *u, tk_llc_fall *fall, tokui_error *err)
{
    schedule self = {.tuner = tuner, .max_beta = max_beta, .scale = INFINITY};
    TK_TRY(start(&self, options, u, err));
    *fall = (tk_llc_fall){self.descent, 0};
    bool goes_on = self.may_raise_beta || self.may_lower_localization;
    for (size_t round = 0; goes_on && round < MAX_ROUNDS; round++) {
        TK_TRY(tk_tuner_settle(tuner, u, ROUND_RELAXATIONS, MIN_ROUND_STEPS, MAX_ROUND_STEPS, err));
        if (has_failed(tuner))
            return TOKUI_OK;
        TK_TRY(tk_tuner_cool(tuner, u, &goes_on, err));
        goes_on = goes_on || advance(&self);
    }
    const size_t least = options->warmup ? options->warmup : MIN_LAST_STEPS;
    const size_t most = options->warmup ? options->warmup : MAX_LAST_STEPS;
    TK_TRY(tk_tuner_settle(tuner, u, LAST_RELAXATIONS, least, most, err));
    for (size_t round = 0; round < MAX_COOLINGS && !has_failed(tuner); round++) {
        TK_TRY(tk_tuner_cool(tuner, u, &goes_on, err));
        if (!goes_on)
            break;
        TK_TRY(tk_tuner_settle(tuner, u, ROUND_RELAXATIONS, MIN_ROUND_STEPS, MAX_ROUND_STEPS, err));
    }
    fall->of_noise = fall_from_noise(&self);
    return TOKUI_OK;
}
