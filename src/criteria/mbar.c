/* Rung k has N_k draws of the log-likelihood l at beta_k. With o_k = log N_k - log Z_k, the chance
 * that rung k produced a draw is
 *   P_k(l) = exp(o_k + beta_k l) / m(l),   m(l) = sum_j exp(o_j + beta_j l),
 * and the Z_k solve  sum over all draws of P_k(l) = N_k,  by Newton's method with the Hessian
 *   H = sum over all draws of diag(P) - P P'.
 * A moment at any beta weights each draw by exp(beta l) / m(l). A draw's influence on an estimate
 * is its direct effect plus g' H^-1 P(l), where g is the estimate's derivative in o. A step costs
 * O(draws band^2 + rungs^3), where the band is the rungs whose P_k is not negligible. */
#include "criteria/mbar.h"

#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/linalg.h"
#include "base/special.h"
#include "criteria/convergence.h"
#include "simd/elementwise.h"

enum { FREE_ENERGY, MEAN, VARIANCE, TARGETS, MAX_NEWTON_STEPS = 60 };

/* Rungs whose probability of a draw is this many nats below the largest are left out. */
static const double NEGLIGIBLE = 25;

/* Convergence is quadratic, so after a step of this size about its square remains. */
static const double LAST_STEP = 1e-3;

typedef struct solver {
    tk_arena arena;
    const tk_tempered_draws *rungs;
    size_t count, total;
    const tk_elementwise_kernels *kernels;
    double *offset;      /* log(number of draws) - log Z, by rung */
    double *hessian;     /* of the estimating equations, as its Cholesky factor */
    double *probability; /* of the draw at hand, by rung, from `low` to `high` - 1 */
    size_t low, high;
} solver;

static size_t size_of(const tk_tempered_draws *rung)
{
    return rung->chains * rung->draws;
}

static double power(double beta, double log_lik)
{
    return beta == 0 ? 0 : beta * log_lik;
}

/* Sets the chance that each rung produced a draw of rung `own`, and returns the log of the
 * mixture's density. The log P_k are concave in beta, so they fall away on each side. */
static double set_probabilities(solver *self, size_t own, double log_lik)
{
    double *probability = self->probability;
    double top = probability[own] = self->offset[own] + power(self->rungs[own].beta, log_lik);
    size_t low = own, high = own + 1;
    for (; low > 0 && probability[low] > top - NEGLIGIBLE; low--) {
        probability[low - 1] = self->offset[low - 1] + power(self->rungs[low - 1].beta, log_lik);
        top = probability[low - 1] > top ? probability[low - 1] : top;
    }
    for (; high < self->count && probability[high - 1] > top - NEGLIGIBLE; high++) {
        probability[high] = self->offset[high] + self->rungs[high].beta * log_lik;
        top = probability[high] > top ? probability[high] : top;
    }
    for (size_t k = low; k < high; k++)
        probability[k] -= top;
    self->kernels->exp(probability + low, high - low, probability + low);
    double sum = 0;
    for (size_t k = low; k < high; k++)
        sum += probability[k];
    const double inverse = 1 / sum;
    for (size_t k = low; k < high; k++)
        probability[k] *= inverse;
    self->low = low;
    self->high = high;
    return top + log(sum);
}

/* The start: each rung's draws, reweighted to the next (Xie et al. 2011). */
static void stepping_stones(solver *self, double *scratch)
{
    double log_z = 0;
    for (size_t k = 0; k < self->count; k++) {
        const tk_tempered_draws *rung = &self->rungs[k];
        const size_t size = size_of(rung);
        self->offset[k] = log((double)size) - log_z;
        if (k + 1 == self->count)
            break;
        for (size_t s = 0; s < size; s++)
            scratch[s] = power(rung[1].beta - rung->beta, rung->log_lik[s]);
        log_z += tk_log_sum_exp(scratch, size) - log((double)size);
    }
}

/* Sets each rung's N_k - sum P_k, and the Hessian with the first rung pinned. */
static bool linearise(solver *self, double *residual)
{
    const size_t count = self->count;
    double *hessian = self->hessian;
    memset(hessian, 0, count * count * sizeof *hessian);
    for (size_t k = 0; k < count; k++)
        residual[k] = (double)size_of(&self->rungs[k]);
    for (size_t own = 0; own < count; own++)
        for (size_t s = 0; s < size_of(&self->rungs[own]); s++) {
            set_probabilities(self, own, self->rungs[own].log_lik[s]);
            for (size_t k = self->low; k < self->high; k++) {
                const double probability = self->probability[k];
                residual[k] -= probability;
                for (size_t j = self->low; j < k; j++)
                    hessian[k * count + j] -= probability * self->probability[j];
            }
        }
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < k; j++) {
            hessian[j * count + k] = hessian[k * count + j];
            hessian[k * count + k] -= hessian[k * count + j];
            hessian[j * count + j] -= hessian[k * count + j];
        }
    hessian[0] += 1;
    return tk_cholesky(hessian, count);
}

/* Newton's method. False where neighbouring rungs do not overlap. */
static bool solve(solver *self, double *step)
{
    for (int iteration = 0; iteration < MAX_NEWTON_STEPS; iteration++) {
        if (!linearise(self, step))
            return false;
        tk_cholesky_solve(self->hessian, self->count, step);
        double largest = 0;
        for (size_t k = 1; k < self->count; k++)
            largest = fmax(largest, fabs(step[k] - step[k - 1]));
        for (size_t k = 0; k < self->count; k++)
            self->offset[k] += step[k] / fmax(1, largest);
        if (largest < LAST_STEP)
            return true;
    }
    return false;
}

/* Sets the mean and variance at `beta`, and each draw's direct effect on them. */
static void reweight(solver *self, double beta, double *const influence[TARGETS],
                     double value[TARGETS])
{
    double *weight = influence[MEAN], *log_lik = influence[VARIANCE];
    for (size_t own = 0, at = 0; own < self->count; own++)
        for (size_t s = 0; s < size_of(&self->rungs[own]); s++, at++) {
            const double drawn = self->rungs[own].log_lik[s];
            weight[at] = power(beta, drawn) - set_probabilities(self, own, drawn);
            log_lik[at] = drawn;
        }
    const double log_total = tk_log_sum_exp(weight, self->total);
    double mean = 0, variance = 0, sum = 0;
    /* Twice, as the rounding of a huge log-likelihood leaves the first sum well off 1. */
    for (size_t at = 0; at < self->total; at++) {
        weight[at] = exp(weight[at] - log_total);
        sum += weight[at];
    }
    for (size_t at = 0; at < self->total; at++) {
        weight[at] /= sum;
        log_lik[at] = weight[at] > 0 ? log_lik[at] : 0;
        mean += weight[at] * log_lik[at];
    }
    for (size_t at = 0; at < self->total; at++)
        variance += weight[at] * (log_lik[at] - mean) * (log_lik[at] - mean);
    for (size_t at = 0; at < self->total; at++) {
        const double deviation = log_lik[at] - mean;
        influence[VARIANCE][at] = weight[at] * (deviation * deviation - variance);
        influence[MEAN][at] = weight[at] * deviation;
    }
    value[MEAN] = mean;
    value[VARIANCE] = variance;
}

/* Adds each draw's effect through the estimated constants Z. `derivatives` holds, by target and
 * rung, minus the derivative in the rung's offset that the direct effects do not already imply. */
static void add_indirect(solver *self, double *const influence[TARGETS], double *derivatives)
{
    const size_t count = self->count;
    for (size_t own = 0, at = 0; own < count; own++)
        for (size_t s = 0; s < size_of(&self->rungs[own]); s++, at++) {
            set_probabilities(self, own, self->rungs[own].log_lik[s]);
            for (size_t t = 0; t < TARGETS; t++)
                for (size_t k = self->low; k < self->high; k++)
                    derivatives[t * count + k] += influence[t][at] * self->probability[k];
        }
    for (size_t t = 0; t < TARGETS; t++)
        tk_cholesky_solve(self->hessian, count, derivatives + t * count);
    for (size_t own = 0, at = 0; own < count; own++)
        for (size_t s = 0; s < size_of(&self->rungs[own]); s++, at++) {
            set_probabilities(self, own, self->rungs[own].log_lik[s]);
            for (size_t t = 0; t < TARGETS; t++)
                influence[t][at] += tk_dot(derivatives + t * count + self->low,
                                           self->probability + self->low, self->high - self->low);
        }
}

/* The Monte Carlo error of the sum of `influence`, which this destroys. */
static tokui_status error_of(const solver *self, bool coupled, double *influence, double *mcse,
                             tokui_error *err)
{
    const size_t first_size = size_of(self->rungs);
    for (size_t at = first_size; coupled && at < self->total; at++)
        influence[at % first_size] += influence[at];
    *mcse = 0;
    for (size_t k = 0; k < (coupled ? 1 : self->count); k++) {
        const tk_tempered_draws *rung = &self->rungs[k];
        double of_mean = NAN;
        TK_TRY(tk_mcse_of_mean(influence, rung->chains, rung->draws, &of_mean, err));
        *mcse = hypot(*mcse, of_mean * (double)size_of(rung));
        influence += size_of(rung);
    }
    return TOKUI_OK;
}

static tokui_status estimate(solver *self, bool coupled, double beta, tk_mbar_estimates *estimates,
                             tokui_error *err)
{
    const size_t count = self->count, last = count - 1;
    self->offset = TK_NEW(&self->arena, double, count);
    self->probability = TK_NEW(&self->arena, double, count);
    self->hessian = TK_NEW(&self->arena, double, count *count);
    double *step = TK_NEW(&self->arena, double, count);
    double *derivatives = TK_NEW(&self->arena, double, TARGETS *count);
    double *influence[TARGETS], value[TARGETS] = {NAN, NAN, NAN}, mcse[TARGETS] = {NAN, NAN, NAN};
    for (size_t t = 0; t < TARGETS; t++)
        influence[t] = TK_NEW(&self->arena, double, self->total);
    if (self->arena.failed)
        return tk_no_memory(err);

    stepping_stones(self, influence[VARIANCE]);
    if (isfinite(self->offset[last]) && solve(self, step)) {
        value[FREE_ENERGY] =
            self->offset[last] - self->offset[0] -
            log((double)size_of(self->rungs + last) / (double)size_of(self->rungs));
        derivatives[FREE_ENERGY * count] += 1;
        derivatives[FREE_ENERGY * count + last] -= 1;
        const size_t wanted = isnan(beta) ? MEAN : TARGETS;
        if (wanted == TARGETS)
            reweight(self, beta, influence, value);
        add_indirect(self, influence, derivatives);
        for (size_t t = 0; t < wanted; t++)
            TK_TRY(error_of(self, coupled, influence[t], &mcse[t], err));
    }
    *estimates = (tk_mbar_estimates){
        .free_energy = {value[FREE_ENERGY], mcse[FREE_ENERGY], NAN},
        .mean_loss = {-value[MEAN], mcse[MEAN], NAN},
        .lambda_hat = {beta * beta * value[VARIANCE], beta * beta * mcse[VARIANCE], NAN}};
    return TOKUI_OK;
}

tokui_status tk_mbar(const tk_tempered_draws *rungs, size_t count, bool coupled, double beta,
                     tk_mbar_estimates *estimates, tokui_error *err)
{
    solver self = {
        .rungs = rungs, .count = count, .kernels = tk_elementwise_kernels_for(tk_isa_best())};
    for (size_t k = 0; k < count; k++)
        self.total += size_of(&rungs[k]);
    if (self.total == 0)
        return tk_fail(err, TOKUI_EINVAL, "there are no draws to estimate the free energy from");
    const tokui_status status = estimate(&self, coupled, beta, estimates, err);
    tk_arena_free(&self.arena);
    return status;
}
