/* Annealed importance sampling (Neal 2001), in the coordinates z in which the reference q is
 * standard normal. With l = log p - log q, the rung at t has the density N(z) exp(t l). A run makes
 * one move at each inner rung, and its work is  W = sum_k (t_(k+1) - t_k) l(z_k),  so that forward
 * runs have E exp(W) = Z. With no inner rungs W is l, and this is bridge sampling.
 *
 * A move is half a kick by t grad l, a rotation of (z, v) through the step, and half a kick (Beskos
 * et al. 2011), under Metropolis's rule. The momentum v persists in part (Horowitz 1991). With no
 * gradient there are no kicks, which leaves preconditioned Crank-Nicolson (Cotter et al. 2013).
 *
 * The rungs are t = (rho^u - 1) / (rho - 1) at even steps of u. Where 1 / sd(l) is linear in t and
 * rho is the ratio of sd(l) at the two ends, each step then adds the same variance to W. A run
 * costs rungs + 1 evaluations. */
#include "sample/bridge/annealing.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

enum { TUNING_RUNS = 64, TUNING_MOVES = 24 };

/* The rates of acceptance to tune for. A rejection reverses the momentum, so kicks need more. */
static const double WITH_KICKS = 0.85, WITHOUT_KICKS = 0.35;

/* The momentum keeps exp(-FRICTION step) of itself in each move. */
static const double FRICTION = 1, FIRST_STEP = 0.5, MAX_STEP = TK_PI / 2, TUNING_GAIN = 2;
static const double MIN_SD_RATIO = 0.1, MAX_SD_RATIO = 1000;

/* A point for each run of a batch. */
typedef struct positions {
    double *z, *v, *gradient; /* the last is that of l in z */
    double l[TK_GIVEN_BATCH], log_density[TK_GIVEN_BATCH];
} positions;

struct tk_annealer {
    tk_given *given;
    const tk_reference *reference;
    tk_reference_work work;
    tk_random random;
    double step, log_sd_ratio;

    size_t count; /* of runs in the batch */
    bool has_kicks;
    positions now, next;
    double *w, *in_w, *of_reference;
};

tk_annealer *tk_annealer_new(tk_given *given, const tk_reference *reference, uint64_t seed,
                             tk_arena *arena)
{
    tk_annealer *self = TK_NEW(arena, tk_annealer, 1);
    if (!self)
        return NULL;
    *self = (tk_annealer){given, reference, tk_reference_work_new(reference, arena),
                          tk_random_seed(seed), .step = FIRST_STEP};
    double **arrays[] = {&self->now.z,  &self->now.v,  &self->now.gradient,
                         &self->next.z, &self->next.v, &self->next.gradient,
                         &self->w,      &self->in_w};
    for (size_t a = 0; a < sizeof arrays / sizeof *arrays; a++)
        *arrays[a] = TK_NEW(arena, double, TK_GIVEN_BATCH * given->dim);
    self->of_reference = TK_NEW(arena, double, given->dim);
    return arena->failed ? NULL : self;
}

/* Sets l and its gradient for run s, from the posterior's log density and gradient at its w. */
static void subtract_reference(tk_annealer *self, size_t s, positions *at)
{
    const size_t dim = self->given->dim;
    double *in_w = self->in_w + s * dim;
    at->l[s] = at->log_density[s] -
               tk_reference_log_density(self->reference, &self->work, self->w + s * dim,
                                        self->has_kicks ? self->of_reference : NULL);
    at->l[s] = isfinite(at->l[s]) ? at->l[s] : -INFINITY;
    if (!self->has_kicks)
        return;
    tk_add_scaled(in_w, -1, self->of_reference, dim);
    tk_reference_pull_back(self->reference, &self->work, in_w, at->gradient + s * dim);
}

static tokui_status evaluate(tk_annealer *self, positions *at, tokui_error *err)
{
    const size_t dim = self->given->dim;
    for (size_t s = 0; s < self->count; s++)
        tk_reference_point(self->reference, &self->work, at->z + s * dim, self->w + s * dim);
    TK_TRY(tk_given_evaluate(self->given, self->w, self->count, at->log_density,
                             self->has_kicks ? self->in_w : NULL, err));
    for (size_t s = 0; s < self->count; s++)
        subtract_reference(self, s, at);
    return TOKUI_OK;
}

static void draw_normals(tk_annealer *self, double kept, double *values)
{
    const double fresh = sqrt(1 - kept * kept);
    for (size_t i = 0; i < self->count * self->given->dim; i++)
        values[i] = (kept > 0 ? kept * values[i] : 0) + fresh * tk_random_normal(&self->random);
}

static tokui_status start(tk_annealer *self, const size_t *draws, size_t count, bool will_move,
                          tokui_error *err)
{
    const size_t dim = self->given->dim;
    self->count = count;
    self->has_kicks = will_move && self->given->has_gradient;
    if (will_move)
        draw_normals(self, 0, self->now.v);
    if (!draws) {
        draw_normals(self, 0, self->now.z);
        return evaluate(self, &self->now, err);
    }
    TK_TRY(tk_given_evaluate_draws(self->given, draws, count, self->w, self->now.log_density,
                                   self->has_kicks ? self->in_w : NULL, err));
    for (size_t s = 0; s < count; s++) {
        subtract_reference(self, s, &self->now);
        memcpy(self->now.z + s * dim, tk_reference_normal(self->reference, &self->work),
               dim * sizeof(double));
    }
    return TOKUI_OK;
}

static double energy_of(const positions *at, size_t s, size_t dim, double t)
{
    const double *z = at->z + s * dim, *v = at->v + s * dim;
    return (tk_long_dot(z, z, dim) + tk_long_dot(v, v, dim)) / 2 - t * at->l[s];
}

/* Accepts run s's proposal or reverses its momentum, and returns the chance of accepting. */
static double accept_or_reverse(tk_annealer *self, size_t s, double t)
{
    const size_t dim = self->given->dim, first = s * dim, bytes = dim * sizeof(double);
    positions *now = &self->now, *next = &self->next;
    const double gain = energy_of(now, s, dim, t) - energy_of(next, s, dim, t);
    const double chance = isnan(gain) ? 0 : exp(fmin(gain, 0));
    if (tk_random_uniform(&self->random) >= chance) {
        for (size_t j = first; j < first + dim; j++)
            now->v[j] = -now->v[j];
        return chance;
    }
    memcpy(now->z + first, next->z + first, bytes);
    memcpy(now->v + first, next->v + first, bytes);
    memcpy(now->gradient + first, next->gradient + first, bytes);
    now->l[s] = next->l[s];
    now->log_density[s] = next->log_density[s];
    return chance;
}

static tokui_status move(tk_annealer *self, double t, double *acceptance, tokui_error *err)
{
    const size_t size = self->count * self->given->dim;
    const double kick = t * self->step / 2, cosine = cos(self->step), sine = sin(self->step);
    const positions *now = &self->now;
    positions *next = &self->next;
    for (size_t i = 0; i < size; i++) {
        const double v = now->v[i] + (self->has_kicks ? kick * now->gradient[i] : 0);
        next->z[i] = cosine * now->z[i] + sine * v;
        next->v[i] = cosine * v - sine * now->z[i];
    }
    TK_TRY(evaluate(self, next, err));
    if (self->has_kicks)
        tk_add_scaled(next->v, kick, next->gradient, size);
    *acceptance = 0;
    for (size_t s = 0; s < self->count; s++)
        *acceptance += accept_or_reverse(self, s, t) / (double)self->count;
    draw_normals(self, self->has_kicks ? exp(-FRICTION * self->step) : 0, self->now.v);
    return TOKUI_OK;
}

tokui_status tk_annealer_tune(tk_annealer *self, tk_chain_part part, double sd_ratio,
                              tk_estimate *drift, tokui_error *err)
{
    size_t draws[TUNING_RUNS];
    double before[TUNING_RUNS], mean = 0, squares = 0;
    const size_t count = tk_given_evenly_spaced(self->given, part, TUNING_RUNS, draws);
    self->log_sd_ratio = log(fmax(MIN_SD_RATIO, fmin(MAX_SD_RATIO, sd_ratio)));
    TK_TRY(start(self, draws, count, true, err));
    memcpy(before, self->now.log_density, count * sizeof *before);
    for (int moves = 1; moves <= TUNING_MOVES; moves++) {
        double acceptance = 0;
        TK_TRY(move(self, 1, &acceptance, err));
        const double excess = acceptance - (self->has_kicks ? WITH_KICKS : WITHOUT_KICKS);
        self->step = fmin(MAX_STEP, self->step * exp(TUNING_GAIN * excess / sqrt(moves)));
    }
    for (size_t s = 0; s < count; s++)
        mean += (self->now.log_density[s] - before[s]) / (double)count;
    for (size_t s = 0; s < count; s++)
        squares += pow(self->now.log_density[s] - before[s] - mean, 2);
    *drift = (tk_estimate){mean, sqrt(squares / (double)(count * (count - 1))), NAN};
    return TOKUI_OK;
}

static double rung_at(const tk_annealer *self, size_t k, size_t rungs)
{
    const double u = (double)k / (double)(rungs + 1), log_ratio = self->log_sd_ratio;
    return log_ratio == 0 ? u : expm1(u * log_ratio) / expm1(log_ratio);
}

static tokui_status run_batch(tk_annealer *self, size_t rungs, const size_t *draws, size_t count,
                              double *works, tokui_error *err)
{
    TK_TRY(start(self, draws, count, rungs > 0, err));
    memset(works, 0, count * sizeof *works);
    double t = draws ? 1 : 0, acceptance = 0;
    for (size_t k = 1; k <= rungs + 1; k++) {
        const double next = rung_at(self, draws ? rungs + 1 - k : k, rungs);
        tk_add_scaled(works, fabs(next - t), self->now.l, count);
        t = next;
        if (k <= rungs)
            TK_TRY(move(self, t, &acceptance, err));
    }
    return TOKUI_OK;
}

tokui_status tk_anneal(tk_annealer *self, size_t rungs, const size_t *draws, size_t count,
                       double *works, tokui_error *err)
{
    for (size_t s = 0; s < count; s += TK_GIVEN_BATCH)
        TK_TRY(run_batch(self, rungs, draws ? draws + s : NULL,
                         tk_min_size(TK_GIVEN_BATCH, count - s), works + s, err));
    return TOKUI_OK;
}
