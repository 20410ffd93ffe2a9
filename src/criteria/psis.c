/* The largest min(S / 5, 3 sqrt(S / r_eff)) of S ratios are replaced by the quantiles of a
 * generalised Pareto distribution that is fitted to them (Vehtari et al. 2024). O(S). */
#include "criteria/psis.h"

#include <math.h>

#include "criteria/ranks.h"
#include "simd/elementwise.h"

/* Of the log ratios: less differs by rounding only, and past the second a weight is 0. */
static const double NEGLIGIBLE_RANGE = 1e-12, WIDEST_RANGE = 800;

tk_psis_work tk_psis_work_new(tk_arena *arena, size_t count)
{
    const size_t longest = tk_pareto_tail_length(count, 0) + 2;
    return (tk_psis_work){count,
                          tk_pareto_work_new(arena, longest),
                          tk_smallest_work_new(arena, count),
                          TK_NEW(arena, double, count),
                          TK_NEW(arena, double, longest + 1),
                          TK_NEW(arena, double, longest),
                          TK_NEW(arena, tk_ranked, 2 * longest)};
}

/* `losses` are the log ratios' distances below the largest. */
static double smooth_tail(const tk_psis_work *work, const tk_extent *extent, size_t length,
                          double *weights)
{
    const double *least =
        tk_smallest(&work->smallest, work->losses, work->count, extent, length + 1);
    if (!(least[length - 1] > least[0]))
        return INFINITY;
    for (size_t m = 0; m <= length; m++)
        work->tail[m] = exp(-least[m]);
    const double k = tk_pareto_smooth(work->pareto, work->tail, length, work->smoothed);
    size_t found = 0;
    /* Of equal ratios the later counts as the larger, as in R's loo. */
    for (int takes_ties = 0; takes_ties < 2; takes_ties++)
        for (size_t s = work->count; s-- > 0 && found < length;)
            if (takes_ties ? work->losses[s] == least[length] : work->losses[s] < least[length])
                work->ranked[found++] = (tk_ranked){work->losses[s], s};
    tk_sort_ranked(work->ranked, found, work->ranked + found);
    for (size_t m = 0; m < found && isfinite(k); m++)
        weights[work->ranked[m].place] = work->smoothed[m];
    return k;
}

tk_weighting tk_psis_weights(const tk_psis_work *work, const double *log_ratios, double r_eff,
                             double *weights)
{
    const size_t count = work->count, length = tk_pareto_tail_length(count, r_eff);
    double top = -INFINITY, sum = 0, squares = 0;
    for (size_t s = 0; s < count; s++)
        top = isfinite(log_ratios[s]) && log_ratios[s] > top ? log_ratios[s] : top;
    for (size_t s = 0; s < count; s++) {
        const double loss = top - log_ratios[s];
        work->losses[s] = loss >= 0 && loss < WIDEST_RANGE ? loss : isinf(top) ? 0 : WIDEST_RANGE;
        weights[s] = -work->losses[s];
    }
    tk_elementwise_kernels_for(tk_isa_best())->exp(weights, count, weights);
    const tk_extent extent = tk_series_kernels_for(tk_isa_best())->extent(work->losses, count);
    const double k = extent.high < NEGLIGIBLE_RANGE ? NAN
                     : length < TK_MIN_TAIL         ? INFINITY
                                                    : smooth_tail(work, &extent, length, weights);
    for (size_t s = 0; s < count; s++)
        sum += weights[s];
    for (size_t s = 0; s < count; s++) {
        weights[s] /= sum;
        squares += weights[s] * weights[s];
    }
    return (tk_weighting){k, isinf(top) ? 0 : 1 / (squares * (double)count)};
}
