/* With S draws, densities p_s = exp(l_s) and importance ratios r_s = 1 / p_s:
 *   lpd      = log mean p,   variance = sum (l - mean l)^2 / (S - 1)         (Watanabe 2010)
 *   elpd_is  = -log mean r                                                   (Gelfand 1996)
 *   elpd_tis = log(sum w p / sum w),  w = min(r, sqrt(S) mean r)             (Ionides 2008)
 *   elpd_loo = log(sum w p / sum w),  w = r with its largest Pareto-smoothed (Vehtari et al. 2024)
 *   n_eff    = r_eff (sum w)^2 / sum w^2
 *   mcse^2   = log(1 + sum w^2 (p / E - 1)^2 / ((sum w)^2 r_eff)),  E = exp(elpd_loo).
 * Outside the tail, in the `body`, w p is constant, so only the tail is sorted. O(S), and the cost
 * of ess.c for r_eff.
 *
 * Smoothing shrinks k toward 1/2, and so overstates a light tail: at S = 1,000 it lowers elpd_loo
 * by about p_loo / 200. With thousands of group effects that is several Monte Carlo errors, so such
 * models take elpd_is - mcse^2 / 2, which is unbiased to order 1 / S, for rows with a light tail.
 */
#include "criteria/pointwise.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "criteria/ess.h"
#include "criteria/pareto.h"
#include "criteria/smallest.h"
#include "data/draws/values.h"
#include "simd/importance.h"

/* Log-likelihoods that vary less than the first differ by rounding only. The second is R loo's. */
static const double NEGLIGIBLE_RANGE = 1e-12, NEGLIGIBLE_TAIL_RANGE = DBL_EPSILON / 100;

/* Up to this Pareto k the ratios have a variance, and smoothing hardly changes their influence. */
static const double LIGHT_TAIL = 0.5;

struct tk_pointwise_work {
    const tk_series_kernels *series;
    const tk_importance_kernels *importance;
    size_t count;
    tk_batching batching;
    tk_ess_work *ess;
    tk_pareto_work *pareto;
    tk_smallest_work smallest;
    double *densities, *ratios; /* one a draw */
    double top_ratio;           /* the largest of them; weights are in units of it */
    tk_upcoming upcoming;
    size_t batch_count;
    tk_batch_sums batches;
    double *batch_sizes;
    double stretch_shares[TK_STRETCHES]; /* of the draws */
    double *tail, *smoothed;
};

tk_pointwise_work *tk_pointwise_work_new(tk_arena *arena, size_t chains, size_t draws)
{
    const size_t count = chains * draws, max_tail = tk_pareto_tail_length(count, 0) + 2;
    const tk_batching batching = tk_batching_of(chains, draws);
    const size_t batches = chains * batching.count;
    tk_pointwise_work *work = TK_NEW(arena, tk_pointwise_work, 1);
    if (!work)
        return NULL;
    *work = (tk_pointwise_work){.series = tk_series_kernels_for(tk_isa_best()),
                                .importance = tk_importance_kernels_for(tk_isa_best()),
                                .count = count,
                                .batching = batching,
                                .ess = tk_ess_work_new(arena, chains, draws),
                                .pareto = tk_pareto_work_new(arena, max_tail),
                                .smallest = tk_smallest_work_new(arena, count),
                                .densities = TK_NEW(arena, double, count),
                                .ratios = TK_NEW(arena, double, count),
                                .batch_count = batches,
                                .batches = {TK_NEW(arena, double, batches),
                                            TK_NEW(arena, double, batches),
                                            TK_NEW(arena, double, batches)},
                                .batch_sizes = TK_NEW(arena, double, batches),
                                .tail = TK_NEW(arena, double, max_tail + 1),
                                .smoothed = TK_NEW(arena, double, max_tail)};
    if (arena->failed)
        return NULL;
    for (size_t b = 0; b < batches; b++)
        work->batch_sizes[b] =
            (double)(batching.size + ((b + 1) % batching.count ? 0 : draws % batching.size));
    for (size_t s = 0, b = 0; s < TK_STRETCHES; s++) {
        for (; b < (s + 1) * batches / TK_STRETCHES; b++)
            work->stretch_shares[s] += work->batch_sizes[b];
        work->stretch_shares[s] /= (double)count;
    }
    return work;
}

void tk_pointwise_prefetch(tk_pointwise_work *work, uintptr_t first, ptrdiff_t step)
{
    work->upcoming = (tk_upcoming){first, (uintptr_t)step};
}

/* For batches of one draw, which the kernel would take a vector at a time. */
static void exponentiate_singly(tk_pointwise_work *work, const double *log_lik,
                                const tk_origins *origins)
{
    const tk_batch_sums *batches = &work->batches;
    work->importance->exponentiate(log_lik, work->count, work->count, origins, work->upcoming,
                                   work->densities, work->ratios, batches);
    for (size_t s = 0; s < work->count; s++) {
        batches->density[s] = work->densities[s];
        batches->ratio[s] = work->ratios[s];
        batches->squares[s] = (log_lik[s] - origins->mean) * (log_lik[s] - origins->mean);
    }
}

static double sum_of_batches(const tk_pointwise_work *work, const double *sums)
{
    return work->importance->capped_sums(sums, work->batch_count, INFINITY, 0, 1).first;
}

/* The densities are kept only if asked for, as they would crowd the nearest cache. */
static tk_draw_sums exponentiate(tk_pointwise_work *work, const double *log_lik,
                                 const tk_origins *origins, bool keeps_densities)
{
    const tk_batching *batching = &work->batching;
    const tk_batch_sums *all = &work->batches;
    if (batching->size == 1)
        exponentiate_singly(work, log_lik, origins);
    for (size_t chain = 0; chain < batching->chains && batching->size > 1; chain++) {
        const size_t at = chain * batching->draws, b = chain * batching->count;
        const tk_upcoming upcoming = {
            work->upcoming.first + at / TK_MAX_LANES * work->upcoming.step, work->upcoming.step};
        work->importance->exponentiate(
            log_lik + at, batching->draws, batching->size, origins, upcoming,
            keeps_densities ? work->densities + at : NULL, work->ratios + at,
            &(tk_batch_sums){all->density + b, all->ratio + b, all->squares + b});
    }
    return (tk_draw_sums){sum_of_batches(work, all->density), sum_of_batches(work, all->ratio),
                          sum_of_batches(work, all->squares)};
}

/* Importance weights: `length` smoothed ones, and the raw ratios up to `cutoff` for the rest. */
typedef struct weights {
    size_t length;
    double cutoff, largest;
} weights;

/* Fills in elpd_loo, n_eff and mcse. In units of exp(log_unit), w p is `cutoff` outside the tail
 * and work->tail within it. Weights are divided by the largest, so that their squares cannot
 * underflow. */
static void weighted_mean(tk_pointwise_work *work, const weights *w, double log_unit,
                          tk_pointwise *point)
{
    const tk_importance_kernels *kernels = work->importance;
    const double body = (double)(work->count - w->length), scale = 1 / w->largest;
    const double cutoff = w->cutoff * scale, cap = w->cutoff * work->top_ratio;
    double *tail = work->tail;
    /* Of w - cutoff in the body. Summing that apart avoids subtracting a tail that may dwarf it. */
    const tk_power_sums under =
        kernels->capped_sums(work->ratios, work->count, cap, cap, scale / work->top_ratio);
    const tk_power_sums smoothed = kernels->capped_sums(work->smoothed, w->length, 1, 0, scale);
    const double sum_w = body * cutoff + under.first + smoothed.first;
    const double sum_w2 =
        cutoff * (body * cutoff + 2 * under.first) + under.second + smoothed.second;
    const double sum_wp = body * cutoff + kernels->capped_sums(tail, w->length, 1, 0, scale).first;
    const double inverse_mean = sum_w / sum_wp;

    /* The residuals w (p / E - 1): offset - (w - cutoff) in the body. */
    const double offset = cutoff * (inverse_mean - 1);
    for (size_t m = 0; m < w->length; m++)
        tail[m] = (tail[m] * inverse_mean - work->smoothed[m]) * scale;
    const double residual_squares = offset * (body * offset - 2 * under.first) + under.second +
                                    work->series->dot(tail, tail, w->length);
    point->elpd_loo = log_unit - log(inverse_mean);
    point->n_eff = point->r_eff * sum_w * sum_w / sum_w2;
    point->mcse = sqrt(log1p(fmax(0, residual_squares) / (sum_w * sum_w * point->r_eff)));
}

/* Pareto-smoothed importance sampling. Returns the largest weight. */
static double psis(tk_pointwise_work *work, const double *log_lik, const tk_extent *extent,
                   tk_pointwise *point)
{
    const size_t length = tk_pareto_tail_length(work->count, point->r_eff);
    const bool varies = extent->high > extent->low;
    weights w = {.cutoff = 1, .largest = 1};
    double log_unit = extent->low;
    point->pareto_k = INFINITY;
    if (length >= TK_MIN_TAIL && varies) {
        const double *lowest =
            tk_smallest(&work->smallest, log_lik, work->count, extent, length + 1);
        work->importance->exp_about(lowest, length + 1, extent->low, -1, work->tail);
        if (lowest[length - 1] - lowest[0] >= NEGLIGIBLE_TAIL_RANGE)
            point->pareto_k = tk_pareto_smooth(work->pareto, work->tail, length, work->smoothed);
        if (isfinite(point->pareto_k)) {
            w = (weights){length, work->tail[length], work->smoothed[0]};
            log_unit = lowest[length];
            work->importance->exp_about(lowest, length, log_unit, 1, work->tail);
            for (size_t m = 0; m < length; m++)
                work->tail[m] *= work->smoothed[m];
        }
    }
    if (isinf(point->pareto_k) && extent->high - extent->low < NEGLIGIBLE_RANGE)
        point->pareto_k = NAN;
    weighted_mean(work, &w, log_unit, point);
    return w.largest;
}

/* What capping the ratios at their mean times the root of their number adds to elpd_is. */
static double truncation(const tk_pointwise_work *work, double ratio_sum)
{
    const double draws = (double)work->count, cap = ratio_sum / sqrt(draws);
    double total = ratio_sum, weighted = draws;
    if (cap >= work->top_ratio)
        return 0;
    for (size_t s = 0; s < work->count; s++)
        if (work->ratios[s] > cap) {
            total -= work->ratios[s] - cap;
            weighted -= 1 - cap / work->ratios[s];
        }
    return log(weighted / draws * (ratio_sum / total));
}

/* Adds each batch's sum over the mean, less its size: the derivative of the log of a mean. */
static void add_ratio_influence(const tk_pointwise_work *work, double ratio_sum, double *series)
{
    work->importance->add_influence(work->batches.ratio, (double)work->count / ratio_sum,
                                    work->batch_sizes, -1, work->batch_count, series);
}

/* No draw weighs more than the largest smoothed weight. Returns the new sum. */
static double cap_batches(const tk_pointwise_work *work, double cap)
{
    const double *ratios = work->ratios;
    double sum = 0;
    for (size_t b = 0; b < work->batch_count; b++) {
        const size_t size = (size_t)work->batch_sizes[b];
        if (work->batches.ratio[b] > cap)
            work->batches.ratio[b] = work->importance->capped_sums(ratios, size, cap, 0, 1).first;
        sum += work->batches.ratio[b];
        ratios += size;
    }
    return sum;
}

static void add_fit_influence(const tk_pointwise_work *work, const tk_draw_sums *sums,
                              const tk_influence *influence)
{
    const double draws = (double)work->count;
    work->importance->add_influence(work->batches.density, draws / sums->density, work->batch_sizes,
                                    -1, work->batch_count, influence->lpd);
    work->importance->add_influence(work->batches.squares, 1, work->batch_sizes,
                                    -sums->squares / draws, work->batch_count, influence->variance);
}

/* One series of log densities, with the sums of their exponentials. */
typedef struct summed {
    const double *values;
    tk_extent extent;
    tk_origins origins;
    tk_draw_sums sums;
} summed;

/* Sets the work's ratios and batches too, and its densities if r_eff is to be estimated. */
static bool sum_series(tk_pointwise_work *work, const double *values, double r_eff, summed *series)
{
    series->values = values;
    series->extent = work->series->extent(values, work->count);
    if (!tk_extent_is_usable(&series->extent))
        return false;
    series->origins = tk_origins_for(&series->extent);
    series->sums = exponentiate(work, values, &series->origins, r_eff == 0);
    return true;
}

static void cross_validate(tk_pointwise_work *work, const summed *series, double r_eff,
                           tk_pointwise *point, const tk_influence *influence)
{
    const double draws = (double)work->count, ratio_sum = series->sums.ratio;
    work->top_ratio = exp(series->origins.ratio - series->extent.low);
    if (r_eff == 0)
        r_eff = tk_split_ess(work->ess, work->densities,
                             DBL_EPSILON * exp(series->extent.high - series->origins.density)) /
                draws;
    point->r_eff = isnan(r_eff) ? 1 : r_eff;
    point->elpd_is = series->origins.ratio - log(ratio_sum / draws);
    point->elpd_tis = point->elpd_is + truncation(work, ratio_sum);
    const double largest = psis(work, series->values, &series->extent, point);
    add_ratio_influence(work, ratio_sum, influence->loss_is);
    add_ratio_influence(work,
                        point->pareto_k > LIGHT_TAIL && largest < 1
                            ? cap_batches(work, largest * work->top_ratio)
                            : ratio_sum,
                        influence->loss_loo);
}

bool tk_pointwise_of(tk_pointwise_work *work, const double *log_lik, const double *integrated,
                     double r_eff, tk_pointwise *point, const tk_influence *influence)
{
    const double draws = (double)work->count;
    summed series;
    if (!sum_series(work, log_lik, r_eff, &series))
        return false;
    *point = (tk_pointwise){.lpd = series.origins.density + log(series.sums.density / draws),
                            .variance = series.sums.squares / (draws - 1)};
    add_fit_influence(work, &series.sums, influence);
    if (integrated && memcmp(integrated, log_lik, work->count * sizeof *log_lik) != 0 &&
        !sum_series(work, integrated, r_eff, &series))
        return false;
    cross_validate(work, &series, r_eff, point, influence);
    if (integrated && point->pareto_k <= LIGHT_TAIL)
        point->elpd_loo = point->elpd_is - point->mcse * point->mcse / 2;
    return true;
}

tk_shifts tk_pointwise_shifts(const tk_pointwise_work *work)
{
    const double scale = TK_STRETCHES / sqrt(TK_STRETCHES - 1);
    double ratios[TK_STRETCHES] = {0}, total = 0;
    for (size_t s = 0, b = 0; s < TK_STRETCHES; s++) {
        for (; b < (s + 1) * work->batch_count / TK_STRETCHES; b++)
            ratios[s] += work->batches.ratio[b];
        total += ratios[s];
    }
    tk_shifts shifts;
    for (size_t s = 0; s < TK_STRETCHES; s++)
        shifts.by[s] = (float)(scale * (work->stretch_shares[s] - ratios[s] / total));
    return shifts;
}
