/* With h the largest curvature of L lately seen, and s the root mean square displacement,
 *   e = caution / sqrt(n beta h + gamma),   c = exp(-2 e / s).
 * That step is half the stable limit, and that friction damps a direction of width s critically.
 * Probing h adds three gradients to every 48 steps. */
#include "sample/kinetic/tuner.h"

#include <math.h>
#include <string.h>

#include "base/special.h"

enum {
    BLOCK_RECORDS = 6,
    BLOCK_STEPS = BLOCK_RECORDS * TK_RECORD_STEPS,
    FIRST_ITERATIONS = 12,
    LATER_ITERATIONS = 2,
    DESCENT_RECORDS = 2,
    DESCENT_BLOCKS = 16
};

static const double FIRST_DISTANCE = 0.01;   /* of the first probe */
static const double CURVATURE_MEMORY = 0.95; /* from one block to the next */

/* A larger batch and a shorter step cool at about the same cost. The batch grows only up to so many
 * rows times weights, and within these sizes, as a step has no other bound on its cost. */
static const double BATCH_WORK = 1e6, MIN_LAST_BATCH = 400, MAX_LAST_BATCH = 8192;

static const double CHANCE_GAIN = 10; /* in log-likelihood, however few the weights */
static const double BACK_OFF = 0.7, MIN_CAUTION = 1e-3;
static const double DAMPING = 2; /* the friction times s */

/* The mean of a small rise is noisy, and a higher friction renews it sooner. */
static const double SMALL_RISE = 25, HIGH_DAMPING = 8, HIGH_FRICTION_A_STEP = 0.1;

/* A higher damping is worth a try if it multiplies the friction by this. */
static const double MIN_FRICTION_GAIN = 1.5;

/* The heating that is tolerated: a share of the rise, and of its standard deviation. */
static const double HEATING_SHARE = 0.08, HEATING_NOISE = 0.15;

static double rule_step(const tk_tuner *self)
{
    const tk_dynamics_setting *setting = &self->setting;
    const double n = (double)self->dynamics->loss.n;
    return self->caution / sqrt(n * setting->beta * self->curvature + setting->localization);
}

static double friction_a_step(const tk_tuner *self, double damping)
{
    const double share = fmin(1, self->setting.time_step / self->width);
    return fmax(DAMPING * share, fmin(damping * share, HIGH_FRICTION_A_STEP));
}

static void apply_rules(tk_tuner *self)
{
    tk_dynamics_setting *setting = &self->setting;
    if (!self->has_step)
        setting->time_step = rule_step(self);
    setting->persistence = self->is_sgld ? 0 : exp(-friction_a_step(self, self->damping));
}

static tokui_status probe(tk_tuner *self, float *u, double distance, size_t iterations,
                          tokui_error *err)
{
    TK_TRY(tk_probe_curvature(self->dynamics, u, self->setting.batch, distance, iterations,
                              &self->stiffest, err));
    self->curvature = fmax(self->stiffest.size, CURVATURE_MEMORY * self->curvature);
    apply_rules(self);
    return TOKUI_OK;
}

tokui_status tk_tuner_start(tk_tuner *self, float *u, tokui_error *err)
{
    self->caution = 1;
    self->damping = DAMPING;
    return probe(self, u, FIRST_DISTANCE, FIRST_ITERATIONS, err);
}

bool tk_tuner_back_off(tk_tuner *self)
{
    if (self->has_step || self->caution < MIN_CAUTION)
        return false;
    self->caution *= BACK_OFF;
    apply_rules(self);
    return true;
}

double tk_relaxation_steps(const tk_tuner *self)
{
    const double steps = fmax(1, self->width / self->setting.time_step);
    return self->is_sgld ? steps * steps : steps;
}

/* A block that diverges is taken back. */
static tokui_status run_block(tk_tuner *self, float *u, tk_record_sums *block, tokui_error *err)
{
    tk_dynamics *dynamics = self->dynamics;
    const size_t dim = dynamics->loss.dim;
    if (!self->has_step)
        TK_TRY(probe(self, u, self->setting.time_step, LATER_ITERATIONS, err));
    memcpy(dynamics->spare, u, dim * sizeof *u);
    TK_TRY(tk_dynamics_run(dynamics, &self->setting, u, BLOCK_RECORDS, NULL, block, err));
    if (block->has_diverged) {
        memcpy(u, dynamics->spare, dim * sizeof *u);
        tk_dynamics_refresh(dynamics, &self->setting);
        self->has_diverged = !tk_tuner_back_off(self);
    } else
        self->free_variance += BLOCK_STEPS * tk_free_variance(&self->setting);
    return TOKUI_OK;
}

tokui_status tk_tuner_settle(tk_tuner *self, float *u, double relaxations, size_t min_steps,
                             size_t max_steps, tokui_error *err)
{
    tk_dynamics *dynamics = self->dynamics;
    double before = NAN, after = NAN, work = 0, blocks = 0, steps = 0, rise = 0, squares = 0;
    apply_rules(self);
    tk_dynamics_refresh(dynamics, &self->setting);
    TK_TRY(tk_dynamics_potential(dynamics, &self->setting, u, &before, err));
    while (!self->has_diverged &&
           (blocks == 0 || steps < (double)min_steps ||
            steps < fmin((double)max_steps, relaxations * tk_relaxation_steps(self)))) {
        tk_record_sums block = {0};
        TK_TRY(run_block(self, u, &block, err));
        if (block.has_diverged)
            continue;
        /* Block number k has weight k^2, so that the approach counts for little. */
        blocks++;
        const double weight = 6 * blocks / ((blocks + 1) * (2 * blocks + 1));
        rise += weight * (block.rise / block.records - rise);
        squares += weight * (block.squared_distance / block.records - squares);
        self->width = sqrt(squares / (double)dynamics->loss.dim);
        work += block.kinetic_work;
        steps += BLOCK_STEPS;
    }
    if (self->has_step) /* for the share of the heating that is the loss's */
        TK_TRY(probe(self, u, FIRST_DISTANCE, FIRST_ITERATIONS, err));
    TK_TRY(tk_dynamics_potential(dynamics, &self->setting, u, &after, err));
    self->has_relaxed = steps >= relaxations * tk_relaxation_steps(self);
    self->rise = rise;
    self->bias = tk_heating_bias(&self->setting, (work + after - before) / steps);
    return TOKUI_OK;
}

tokui_status tk_tuner_cool(tk_tuner *self, const float *u, bool *has_changed, tokui_error *err)
{
    tk_dynamics_setting *setting = &self->setting;
    const size_t n = self->dynamics->loss.n;
    const double rise = fmax(fabs(self->rise - self->bias), 1);
    *has_changed = false;
    if (!(self->bias > HEATING_SHARE * rise + HEATING_NOISE * sqrt(rise)))
        return TOKUI_OK;
    const double damping = fmin(2 * self->damping, HIGH_DAMPING);
    if (!self->is_sgld &&
        friction_a_step(self, damping) > MIN_FRICTION_GAIN * friction_a_step(self, self->damping)) {
        self->damping = damping;
        apply_rules(self);
        *has_changed = true;
        return TOKUI_OK;
    }
    const double rows =
        fmin(fmax(BATCH_WORK / (double)self->dynamics->loss.dim, MIN_LAST_BATCH), MAX_LAST_BATCH);
    if (!self->has_batch && setting->batch < tk_min_size(n, (size_t)rows)) {
        const double force = setting->time_step * setting->beta * (double)n;
        double variance = NAN;
        TK_TRY(tk_probe_gradient_noise(self->dynamics, u, setting->batch, &variance, err));
        *has_changed = tk_heating_bias(setting, force * force * variance / 2) > self->bias / 2;
    }
    if (*has_changed)
        setting->batch = 3 * setting->batch < n ? 2 * setting->batch : n;
    else
        *has_changed = tk_tuner_back_off(self);
    return TOKUI_OK;
}

void tk_tuner_finish(tk_tuner *self)
{
    const double damping = HIGH_DAMPING * sqrt(SMALL_RISE / fmax(self->rise, SMALL_RISE));
    self->damping = fmax(self->damping, damping);
    apply_rules(self);
}

/* A convex loss falls by at most its gradient's length times the distance, and fitting noise gains
 * about dim / 2 in log-likelihood. A saddle needs twice each. */
static tokui_status check_saddle(tk_tuner *self, float *u, tk_descent *found, tokui_error *err)
{
    const tk_loss *loss = &self->dynamics->loss;
    double scale = NAN;
    if (!(found->fall > 2 * loss->gradient_norm * sqrt(tk_float_dot(u, u, loss->dim))))
        return TOKUI_OK;
    TK_TRY(probe(self, u, FIRST_DISTANCE, FIRST_ITERATIONS, err));
    TK_TRY(tk_probe_likelihood_scale(self->dynamics, u, &self->stiffest, &scale, err));
    found->is_saddle = (double)loss->n * scale * found->fall > (double)loss->dim + CHANCE_GAIN;
    return TOKUI_OK;
}

/* Momentum builds up as in Nesterov's method, c = k / (k + 3), and starts again with a shorter
 * step when V has risen. */
tokui_status tk_tuner_descend(const tk_tuner *tuner, double localization, float *u,
                              tk_descent *found, tokui_error *err)
{
    tk_tuner self = *tuner;
    tk_dynamics *dynamics = self.dynamics;
    tk_dynamics_setting *setting = &self.setting;
    const size_t dim = dynamics->loss.dim;
    double lowest = INFINITY, steps = 0;
    self.has_step = false;
    self.caution = 1;
    setting->localization = localization;
    setting->is_cold = true;
    tk_dynamics_refresh(dynamics, setting);
    *found = (tk_descent){0};
    for (size_t b = 0; b < DESCENT_BLOCKS; b++) {
        tk_record_sums block = {0};
        double potential = NAN;
        TK_TRY(probe(&self, u, FIRST_DISTANCE, 1, err));
        if (!isfinite(setting->time_step)) /* the loss is flat */
            break;
        steps += DESCENT_RECORDS * TK_RECORD_STEPS / 2.0;
        setting->persistence = steps / (steps + 3);
        memcpy(dynamics->spare, u, dim * sizeof *u);
        TK_TRY(tk_dynamics_run(dynamics, setting, u, DESCENT_RECORDS, NULL, &block, err));
        if (!block.has_diverged)
            TK_TRY(tk_dynamics_potential(dynamics, setting, u, &potential, err));
        if (potential < lowest) {
            lowest = potential;
            potential -= localization * tk_float_dot(u, u, dim) / 2;
            found->fall =
                fmax(found->fall, -potential / (setting->beta * (double)dynamics->loss.n));
        } else {
            memcpy(u, dynamics->spare, dim * sizeof *u);
            tk_dynamics_refresh(dynamics, setting);
            self.caution *= BACK_OFF;
            steps = 0;
        }
    }
    return check_saddle(&self, u, found, err);
}
