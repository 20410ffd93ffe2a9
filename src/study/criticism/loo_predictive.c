/* With leave-one-out weights w_s and replicates y_s (Vehtari, Gelman and Gabry 2017):
 *   mean = sum w_s E[y | draw s],   F(y) = sum w_s [y_s <= y],
 *   PIT  = F(y-) + U (F(y) - F(y-)),  U uniform               (Czado, Gneiting and Held 2009).
 * Quantiles interpolate F between the sorted replicates, as R's loo does. The error of a weighted
 * mean of x is sqrt(sum w_s^2 (x_s - mean)^2 / r_eff). O(draws) for the sort. */
#include "study/criticism/loo_predictive.h"

#include <math.h>

tk_loo_predictive tk_loo_predictive_new(size_t count, tk_arena *arena)
{
    return (tk_loo_predictive){count, .sorted = TK_NEW(arena, tk_ranked, 2 * count),
                               .below = TK_NEW(arena, double, count + 1)};
}

void tk_loo_predictive_reweigh(tk_loo_predictive *self)
{
    for (size_t j = 0; j < self->count; j++)
        self->below[j + 1] = self->below[j] + self->weights[self->sorted[j].place];
}

bool tk_loo_predictive_sort(tk_loo_predictive *self, const double *replicates)
{
    for (size_t s = 0; s < self->count; s++) {
        if (isnan(replicates[s]))
            return false;
        self->sorted[s] = (tk_ranked){replicates[s], s};
    }
    tk_sort_ranked(self->sorted, self->count, self->sorted + self->count);
    tk_loo_predictive_reweigh(self);
    return true;
}

double tk_loo_quantile(const tk_loo_predictive *self, double probability)
{
    size_t low = 0, high = self->count - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (self->below[middle + 1] >= probability)
            high = middle;
        else
            low = middle + 1;
    }
    const double value = self->sorted[low].value, step = self->below[low + 1] - self->below[low];
    if (low == 0 || !(step > 0) || value == self->sorted[low - 1].value)
        return value;
    return value - (value - self->sorted[low - 1].value) *
                       fmax(0, self->below[low + 1] - probability) / step;
}

/* The replicates that are below the value, or with `or_equal` not above it. */
static size_t count_below(const tk_loo_predictive *self, double value, bool or_equal)
{
    size_t low = 0, high = self->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (self->sorted[middle].value < value || (or_equal && self->sorted[middle].value == value))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

tk_loo_step tk_loo_step_at(const tk_loo_predictive *self, double value)
{
    return (tk_loo_step){self->below[count_below(self, value, false)],
                         self->below[count_below(self, value, true)]};
}

/* Of F where it is `probability`. One more draw on the other side keeps it above 0 at the ends. */
static double error_of_share(const tk_loo_predictive *self, double probability)
{
    double variance = 1 / pow((double)self->count, 2);
    for (size_t j = 0; j < self->count; j++) {
        const double weight = self->below[j + 1] - self->below[j];
        const double residual = self->below[j] < probability ? 1 - probability : probability;
        variance += weight * weight * residual * residual;
    }
    return sqrt(variance / self->r_eff);
}

tk_estimate tk_loo_quantile_estimate(const tk_loo_predictive *self, double probability)
{
    const double error = error_of_share(self, probability);
    const double low = fmax(0, probability - 2 * error), high = fmin(1, probability + 2 * error);
    return (tk_estimate){
        tk_loo_quantile(self, probability),
        (tk_loo_quantile(self, high) - tk_loo_quantile(self, low)) * error / (high - low), NAN};
}

tk_estimate tk_loo_mean(const tk_loo_predictive *self, const double *x)
{
    double mean = 0, variance = 0;
    for (size_t s = 0; s < self->count; s++)
        mean += self->weights[s] * x[s];
    for (size_t s = 0; s < self->count; s++)
        variance += pow(self->weights[s] * (x[s] - mean), 2);
    return (tk_estimate){mean, sqrt(variance / self->r_eff), NAN};
}

tk_estimate tk_loo_variance(const tk_loo_predictive *self, const double *x, double *squares)
{
    const double mean = tk_loo_mean(self, x).value;
    double unshared = 0;
    for (size_t s = 0; s < self->count; s++) {
        squares[s] = (x[s] - mean) * (x[s] - mean);
        unshared += self->weights[s] * (1 - self->weights[s]);
    }
    const tk_estimate moment = tk_loo_mean(self, squares);
    return (tk_estimate){moment.value / unshared, moment.mcse / unshared, NAN};
}

tk_estimate tk_loo_pit(const tk_loo_predictive *self, double observed, double uniform)
{
    const tk_loo_step step = tk_loo_step_at(self, observed);
    const double pit = fmin(1, step.below + uniform * (step.up_to - step.below));
    return (tk_estimate){pit, error_of_share(self, pit), NAN};
}

void tk_loo_summarise(const tk_loo_predictive *self, const double *means, double level,
                      double uniform, tk_loo_prediction *prediction)
{
    prediction->mean = tk_loo_mean(self, means);
    prediction->lower = tk_loo_quantile_estimate(self, (1 - level) / 2);
    prediction->upper = tk_loo_quantile_estimate(self, (1 + level) / 2);
    prediction->pit = tk_loo_pit(self, prediction->observed, uniform);
}

static double share_within(tk_loo_step step, double shift, double level)
{
    const double from = step.below + shift, to = step.up_to + shift;
    const double low = (1 - level) / 2, high = (1 + level) / 2;
    return to > from ? fmax(0, fmin(to, high) - fmax(from, low)) / (to - from)
                     : from >= low && from <= high;
}

tk_estimate tk_loo_covered(const tk_loo_predictive *self, double observed, double level)
{
    const tk_loo_step step = tk_loo_step_at(self, observed);
    const double error =
        error_of_share(self, step.up_to < 1 - step.below ? step.up_to : step.below);
    return (tk_estimate){
        share_within(step, 0, level),
        fabs(share_within(step, error, level) - share_within(step, -error, level)) / 2, NAN};
}
