/* Each error comes from that of a mean over the chains (Vehtari et al. 2021):
 *   sd:          mcse of the mean of (x - mean)^2, over 2 sd,
 *   quantile q:  mcse of the mean of [x <= q], times the slope of the sample's quantile function.
 * O(draws log draws). */
#include "study/fit/marginal.h"

#include <math.h>

#include "criteria/ranks.h"

typedef struct series {
    const double *x;
    size_t chains, draws, count;
    double *scratch;
    tk_ranked *sorted;
} series;

/* The slope is taken over two errors each way. */
static tokui_status quantile(const series *self, double probability, tk_estimate *estimate,
                             tokui_error *err)
{
    double share = 0;
    estimate->value = tk_ranked_quantile(self->sorted, self->count, probability);
    for (size_t s = 0; s < self->count; s++)
        self->scratch[s] = self->x[s] <= estimate->value;
    TK_TRY(tk_mcse_of_mean(self->scratch, self->chains, self->draws, &share, err));
    const double low = fmax(0, probability - 2 * share), high = fmin(1, probability + 2 * share);
    estimate->mcse = share > 0 ? (tk_ranked_quantile(self->sorted, self->count, high) -
                                  tk_ranked_quantile(self->sorted, self->count, low)) *
                                     share / (high - low)
                               : share;
    return TOKUI_OK;
}

static tokui_status summarise(const series *self, double level, tk_marginal *marginal,
                              tokui_error *err)
{
    const double *x = self->x, count = (double)self->count;
    double shift = 0, variance = 0, of_variance = 0;
    for (size_t s = 0; s < self->count; s++)
        shift += (x[s] - x[0]) / count;
    if (!isfinite(shift))
        return TOKUI_OK;
    const double mean = marginal->mean.value = x[0] + shift;
    for (size_t s = 0; s < self->count; s++) {
        self->scratch[s] = (x[s] - mean) * (x[s] - mean);
        variance += self->scratch[s] / (count - 1);
        self->sorted[s] = (tk_ranked){x[s], s};
    }
    TK_TRY(tk_mcse_of_mean(x, self->chains, self->draws, &marginal->mean.mcse, err));
    TK_TRY(tk_mcse_of_mean(self->scratch, self->chains, self->draws, &of_variance, err));
    marginal->sd.value = sqrt(variance);
    marginal->sd.mcse = variance > 0 ? of_variance / (2 * sqrt(variance)) : 0;
    tk_sort_ranked(self->sorted, self->count, self->sorted + self->count);
    TK_TRY(quantile(self, 0.05, &marginal->q05, err));
    TK_TRY(quantile(self, 0.5, &marginal->q50, err));
    TK_TRY(quantile(self, 0.95, &marginal->q95, err));
    marginal->lower = marginal->q05;
    marginal->upper = marginal->q95;
    if (level == 0.9)
        return TOKUI_OK;
    TK_TRY(quantile(self, (1 - level) / 2, &marginal->lower, err));
    return quantile(self, (1 + level) / 2, &marginal->upper, err);
}

tokui_status tk_marginal_of(const double *x, size_t chains, size_t draws, double level,
                            tk_marginal *marginal, tokui_error *err)
{
    marginal->mean = marginal->sd = marginal->q05 = marginal->q50 = marginal->q95 =
        marginal->lower = marginal->upper = (tk_estimate){NAN, NAN, NAN};
    tk_arena arena = {0};
    const size_t count = chains * draws;
    const series self = {x,
                         chains,
                         draws,
                         count,
                         TK_NEW(&arena, double, count),
                         TK_NEW(&arena, tk_ranked, 2 * count)};
    const tokui_status status =
        arena.failed ? tk_no_memory(err) : summarise(&self, level, marginal, err);
    tk_arena_free(&arena);
    return status;
}
