/* Each chain is cut in two, which gives M halves of N draws. With W the mean of their variances, B
 * the variance of their means and c_t the mean of their autocovariances at lag t:
 *   V     = (N - 1) W / N + B,    R-hat = sqrt(V / W)
 *   rho_t = 1 - (W - c_t) / V,    P_k   = rho_2k + rho_2k+1
 *   tau   = -1 + 2 sum_k P_k,     ESS   = M N / max(tau, 1 / log10(M N))
 * The sum stops at the first P_k that is not positive, and no P_k counts for more than one before
 * it (Geyer 1992; Vehtari et al. 2021). O(M N lags), and at most O(M N log N). */
#include "criteria/ess.h"

#include <math.h>
#include <string.h>

#include "base/fft.h"
#include "simd/series.h"

/* Past about this many lags, one transform is quicker than the direct sums. */
enum { DIRECT_LAGS = 320 };

struct tk_ess_work {
    const tk_series_kernels *series;
    size_t halves, draws, length, stride;
    double *centred; /* each half chain about its own mean, `stride` apart */
    double *means;
    double *lag_sums;
    size_t lags_known;
    size_t transform_length;
    bool has_roots;
    tk_complex_array signal, roots;
    double *power;
};

tk_ess_work *tk_ess_work_new(tk_arena *arena, size_t chains, size_t draws)
{
    tk_ess_work *work = TK_NEW(arena, tk_ess_work, 1);
    if (!work)
        return NULL;
    work->series = tk_series_kernels_for(tk_isa_best());
    work->halves = 2 * chains;
    work->draws = draws;
    work->length = draws / 2;
    work->stride = tk_padded(work->length) + TK_LAG_PADDING;
    work->centred = TK_NEW(arena, double, work->halves * work->stride);
    work->means = TK_NEW(arena, double, work->halves);
    work->lag_sums = TK_NEW(arena, double, work->stride);
    const size_t size = work->length > DIRECT_LAGS ? tk_power_of_two_from(2 * work->length) : 0;
    double *spectral = TK_NEW(arena, double, 5 * size);
    if (arena->failed)
        return NULL;
    work->transform_length = size;
    work->signal = (tk_complex_array){spectral, spectral + size};
    work->roots = (tk_complex_array){spectral + 2 * size, spectral + 3 * size};
    work->power = spectral + 4 * size;
    return work;
}

/* Two real series share one transform: the real part of the autocorrelation of a + ib is the sum of
 * their own. */
static void sum_all_lags(tk_ess_work *work)
{
    const size_t size = work->transform_length, bytes = size * sizeof(double);
    const tk_complex_array signal = work->signal;
    if (!work->has_roots)
        tk_fft_roots(work->roots, size);
    work->has_roots = true;
    memset(work->power, 0, bytes);
    for (size_t h = 0; h < work->halves; h += 2) {
        const double *pair = work->centred + h * work->stride;
        memset(signal.real, 0, bytes);
        memset(signal.imaginary, 0, bytes);
        memcpy(signal.real, pair, work->length * sizeof *pair);
        memcpy(signal.imaginary, pair + work->stride, work->length * sizeof *pair);
        tk_fft_forward(signal, work->roots, size);
        for (size_t f = 0; f < size; f++)
            work->power[f] +=
                signal.real[f] * signal.real[f] + signal.imaginary[f] * signal.imaginary[f];
    }
    memset(signal.imaginary, 0, bytes);
    tk_fft_inverse((tk_complex_array){work->power, signal.imaginary}, work->roots, size);
    for (; work->lags_known < work->length; work->lags_known++)
        work->lag_sums[work->lags_known] = work->power[work->lags_known] / (double)size;
}

/* Most series need few lags, so they are summed only when asked for, in order. */
static double autocovariance(tk_ess_work *work, size_t lag)
{
    if (lag >= work->lags_known && lag < DIRECT_LAGS)
        work->lags_known +=
            work->series->lag_products(work->centred, work->halves, work->length, work->stride,
                                       work->lags_known, work->lag_sums + work->lags_known);
    else if (lag >= work->lags_known)
        sum_all_lags(work);
    return work->lag_sums[lag] / (double)(work->halves * work->length);
}

typedef struct variances {
    double within, pooled;
} variances;

static const double *half_chain(const tk_ess_work *work, const double *x, size_t h)
{
    return x + h / 2 * work->draws + h % 2 * (work->draws - work->length);
}

static double span(const tk_ess_work *work, const double *x)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t h = 0; h < work->halves; h++) {
        const tk_extent extent = work->series->extent(half_chain(work, x, h), work->length);
        low = fmin(low, extent.low);
        high = fmax(high, extent.high);
    }
    return high - low;
}

static bool split_and_centre(tk_ess_work *work, const double *x, double min_span, variances *v)
{
    if (work->length < 3 || work->halves == 0)
        return false;
    double mean = 0, between = 0;
    for (size_t h = 0; h < work->halves; h++) {
        work->means[h] = work->series->centre(half_chain(work, x, h), work->length,
                                              work->centred + h * work->stride);
        mean += work->means[h] / (double)work->halves;
    }
    for (size_t h = 0; h < work->halves; h++)
        between += (work->means[h] - mean) * (work->means[h] - mean) / (double)(work->halves - 1);
    work->lags_known = 0;
    const double variance = autocovariance(work, 0), length = (double)work->length;
    *v = (variances){variance * length / (length - 1), variance + between};
    /* The span is at least the standard deviation, so it seldom needs a pass of its own. */
    return v->pooled > 0 && isfinite(v->pooled) &&
           (sqrt(variance) >= min_span || span(work, x) >= min_span);
}

static double correlation(tk_ess_work *work, const variances *v, size_t lag)
{
    return lag == 0 ? 1 : 1 - (v->within - autocovariance(work, lag)) / v->pooled;
}

/* Geyer's initial monotone sequence, ended as R's posterior package ends it. */
static double autocorrelation_time(tk_ess_work *work, const variances *v)
{
    double time = -1, least_pair = INFINITY;
    for (size_t lag = 0;; lag += 2) {
        const double even = correlation(work, v, lag), pair = even + correlation(work, v, lag + 1);
        if (pair <= 0 || lag + 5 >= work->length)
            return lag == 0 ? 2 : time + (even > 0 || pair >= 0 ? even : 0);
        least_pair = pair < least_pair ? pair : least_pair;
        time += 2 * least_pair;
    }
}

double tk_split_ess(tk_ess_work *work, const double *x, double min_span)
{
    variances v;
    if (!split_and_centre(work, x, min_span, &v))
        return NAN;
    const double kept = (double)(work->halves * work->length);
    return kept / fmax(autocorrelation_time(work, &v), 1 / log10(kept));
}

double tk_split_rhat(tk_ess_work *work, const double *x, double min_span)
{
    variances v;
    return split_and_centre(work, x, min_span, &v) ? sqrt(v.pooled / v.within) : NAN;
}
