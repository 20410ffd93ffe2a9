/* The largest min(S / 5, 3 sqrt(S / r_eff)) of S ratios are replaced by the quantiles of a
 * generalised Pareto distribution that is fitted to them (Vehtari et al. 2024). O(S). */
#include "criteria/psis.h"

#include <float.h>
#include <math.h>

#include "criteria/ranks.h"
#include "simd/elementwise.h"

/* Of the log ratios: less differs by rounding only, and past the second a weight is 0. */
static const double NEGLIGIBLE_RANGE = 1e-12, MAX_RANGE = 800;

/* Below this a weight loses digits, and then underflows. */
static const double MIN_LOG_WEIGHT = -700;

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

/* What divides the smoothed ratios to make the weights: exp(top) sum. */
typedef struct divisor {
    double top, sum;
} divisor;

static tk_weighting weigh(const tk_psis_work *work, const double *log_ratios, double r_eff,
                          double *weights, divisor *by)
{
    const size_t count = work->count, length = tk_pareto_tail_length(count, r_eff);
    double top = -INFINITY, sum = 0, squares = 0;
    for (size_t s = 0; s < count; s++)
        top = isfinite(log_ratios[s]) && log_ratios[s] > top ? log_ratios[s] : top;
    for (size_t s = 0; s < count; s++) {
        const double loss = top - log_ratios[s];
        work->losses[s] = loss >= 0 && loss < MAX_RANGE ? loss : isinf(top) ? 0 : MAX_RANGE;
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
    *by = (divisor){top, sum};
    return (tk_weighting){k, isinf(top) ? 0 : 1 / (squares * (double)count)};
}

tk_weighting tk_psis_weights(const tk_psis_work *work, const double *log_ratios, double r_eff,
                             double *weights)
{
    return weigh(work, log_ratios, r_eff, weights, &(divisor){0});
}

tk_weighting tk_psis_log_weights(const tk_psis_work *work, const double *log_ratios, double r_eff,
                                 double *log_weights)
{
    divisor by;
    const tk_weighting weighting = weigh(work, log_ratios, r_eff, log_weights, &by);
    const double log_sum = log(by.sum);
    tk_elementwise_kernels_for(tk_isa_best())->log(log_weights, work->count, log_weights);
    for (size_t s = 0; s < work->count; s++)
        if (log_weights[s] < MIN_LOG_WEIGHT)
            log_weights[s] = log_ratios[s] - by.top - log_sum;
    return weighting;
}

/* Of the lower tail of work->losses; NaN where its values are all alike. */
static double lower_tail_shape(const tk_psis_work *work, size_t length)
{
    const tk_extent extent =
        tk_series_kernels_for(tk_isa_best())->extent(work->losses, work->count);
    const double *least =
        tk_smallest(&work->smallest, work->losses, work->count, &extent, length + 1);
    if (!(least[length - 1] - least[0] >= DBL_EPSILON))
        return NAN;
    for (size_t m = 0; m <= length; m++)
        work->tail[m] = -least[m];
    return tk_pareto_smooth(work->pareto, work->tail, length, work->smoothed);
}

static bool has_three_values(const double *x, size_t count)
{
    double second = x[0];
    for (size_t s = 1; s < count; s++) {
        if (x[s] != x[0] && x[s] != second && second != x[0])
            return true;
        second = x[s] != x[0] ? x[s] : second;
    }
    return false;
}

double tk_psis_product_shape(const tk_psis_work *work, const double *log_ratios, const double *x,
                             unsigned power, double r_eff)
{
    const size_t count = work->count, length = tk_pareto_tail_length(count, r_eff);
    const tk_series_kernels *series = tk_series_kernels_for(tk_isa_best());
    const tk_extent of_x = series->extent(x, count);
    const double top = series->extent(log_ratios, count).high;
    const double largest = fmax(of_x.high, -of_x.low);
    double *products = work->losses;
    for (size_t s = 0; s < count; s++)
        products[s] = power == 1 ? x[s] / largest : (x[s] / largest) * (x[s] / largest);
    if (length < TK_MIN_TAIL || largest == 0 || !has_three_values(products, count))
        return NAN;
    for (size_t s = 0; s < count; s++)
        products[s] *= exp(log_ratios[s] - top);
    const double lower = lower_tail_shape(work, length);
    for (size_t s = 0; s < count; s++)
        products[s] = -products[s];
    return fmax(lower, lower_tail_shape(work, length));
}
