/* Importance sampling with ratios r = target / q:
 *   Z = E_q[r],   A_k = E_q[r x^k],   mean = A_1 / A_0,   variance = A_2 / A_0 - mean^2.
 * Each A_k is the intercept of a regression on the control variates (Owen and Zhou 2000), and the
 * errors follow from the residuals by the delta method. Those are leave-one-out residuals, as a few
 * far draws have much of the leverage (MacKinnon and White 1985). O(count). */
#include "criteria/importance.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

enum { POWERS = 3, TERMS = 1 + TK_CONTROLS };

/* In proportion, so that controls that are 0 or alike leave the regression defined. */
static const double RIDGE = 1e-9;

double tk_importance_efficiency(const double *log_ratios, size_t count, double power,
                                double *weights)
{
    double top = -INFINITY, sum = 0, squares = 0;
    for (size_t s = 0; s < count; s++)
        top = fmax(top, log_ratios[s]);
    for (size_t s = 0; s < count; s++) {
        const double weight = exp(power * (log_ratios[s] - top));
        sum += weight;
        squares += weight * weight;
    }
    for (size_t s = 0; weights && s < count; s++)
        weights[s] = exp(power * (log_ratios[s] - top)) / sum;
    return sum * sum / (squares * (double)count);
}

tk_estimate tk_importance_free_energy(const double *log_ratios, size_t count)
{
    const double n = (double)count, log_mean = tk_log_sum_exp(log_ratios, count) - log(n);
    /* Starts with one draw of no weight, as the far draws that make most of it are few. */
    double variance = 1 / n, noise = 0;
    for (size_t s = 0; s < count; s++) {
        const double term = pow(expm1(log_ratios[s] - log_mean), 2) / (n - 1);
        variance += term;
        noise += term * term;
    }
    /* So it is often too low, and is taken one of its own standard errors higher. */
    return (tk_estimate){-log_mean, sqrt((variance + sqrt(noise)) / n), NAN};
}

typedef struct regression {
    const double *log_ratios, *x;
    const tk_controls *controls;
    double log_mean, centre; /* r and x are taken about these */
    double factor[TERMS * TERMS], coefficients[POWERS][TERMS];
} regression;

/* Sets the regressors of draw `s`, and its r x^k. */
static void row_of(const regression *self, size_t s, double *regressors, double *y)
{
    regressors[0] = 1;
    memcpy(regressors + 1, self->controls[s].of, sizeof self->controls[s].of);
    y[0] = exp(self->log_ratios[s] - self->log_mean);
    for (size_t k = 1; k < POWERS; k++)
        y[k] = y[0] > 0 ? y[k - 1] * (self->x[s] - self->centre) : 0;
}

static bool regress(regression *self, size_t count)
{
    double regressors[TERMS], y[POWERS];
    for (size_t s = 0; s < count; s++) {
        row_of(self, s, regressors, y);
        for (size_t a = 0; a < TERMS; a++)
            tk_add_scaled(self->factor + a * TERMS, regressors[a], regressors, TERMS);
        for (size_t k = 0; k < POWERS; k++)
            tk_add_scaled(self->coefficients[k], y[k], regressors, TERMS);
    }
    for (size_t a = 1; a < TERMS; a++)
        self->factor[a * TERMS + a] += RIDGE * (1 + self->factor[a * TERMS + a]);
    if (!tk_cholesky(self->factor, TERMS))
        return false;
    for (size_t k = 0; k < POWERS; k++)
        tk_cholesky_solve(self->factor, TERMS, self->coefficients[k]);
    return true;
}

void tk_importance_moments(const double *log_ratios, const double *x, const tk_controls *controls,
                           size_t count, tk_estimate *mean, tk_estimate *variance)
{
    const double n = (double)count;
    regression self = {log_ratios, x, controls,
                       .log_mean = tk_log_sum_exp(log_ratios, count) - log(n)};
    *mean = *variance = (tk_estimate){NAN, NAN, NAN};
    for (size_t s = 0; s < count; s++) {
        const double weight = exp(log_ratios[s] - self.log_mean) / n;
        self.centre += weight > 0 ? weight * x[s] : 0;
    }
    if (!regress(&self, count))
        return;
    const double total = self.coefficients[0][0], shift = self.coefficients[1][0] / total;
    *mean = (tk_estimate){self.centre + shift, 0, NAN};
    *variance = (tk_estimate){self.coefficients[2][0] / total - shift * shift, 0, NAN};
    for (size_t s = 0; s < count; s++) {
        double regressors[TERMS], solved[TERMS], e[POWERS];
        row_of(&self, s, regressors, e);
        for (size_t k = 0; k < POWERS; k++)
            e[k] -= tk_dot(self.coefficients[k], regressors, TERMS);
        tk_cholesky_solve(self.factor, TERMS, memcpy(solved, regressors, sizeof solved));
        const double effect = solved[0] / (1 - tk_dot(solved, regressors, TERMS)) / total;
        mean->mcse += pow(effect * (e[1] - shift * e[0]), 2);
        variance->mcse +=
            pow(effect * (e[2] - 2 * shift * e[1] + (shift * shift - variance->value) * e[0]), 2);
    }
    mean->mcse = sqrt(mean->mcse);
    variance->mcse = sqrt(variance->mcse);
}
