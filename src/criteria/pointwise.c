#include "criteria/pointwise.h"

#include <float.h>
#include <math.h>

#include "criteria/ess.h"
#include "criteria/pareto.h"
#include "criteria/smallest.h"
#include "data/draws/values.h"
#include "simd/elementwise.h"
#include "simd/importance.h"

/* Log-likelihoods that vary less than this differ by rounding only. */
static const double NEGLIGIBLE_RANGE = 1e-12;

struct tk_pointwise_work {
    const tk_series_kernels *series;
    const tk_importance_kernels *importance;
    const tk_elementwise_kernels *elementwise;
    size_t count;
    tk_ess_work *ess;
    tk_pareto_work *pareto;
    tk_smallest_work smallest;
    double *densities, *ratios; /* one a draw */
    double *tail, *smoothed;
};

tk_pointwise_work *tk_pointwise_work_new(tk_arena *arena, size_t chains, size_t draws)
{
    const size_t count = chains * draws, longest_tail = count / 5 + 2;
    const tk_isa isa = tk_isa_best();
    tk_pointwise_work *work = TK_NEW(arena, tk_pointwise_work, 1);
    if (!work)
        return NULL;
    *work = (tk_pointwise_work){.series = tk_series_kernels_for(isa),
                                .importance = tk_importance_kernels_for(isa),
                                .elementwise = tk_elementwise_kernels_for(isa),
                                .count = count,
                                .ess = tk_ess_work_new(arena, chains, draws),
                                .pareto = tk_pareto_work_new(arena, longest_tail),
                                .smallest = tk_smallest_work_new(arena, count),
                                .densities = TK_NEW(arena, double, count),
                                .ratios = TK_NEW(arena, double, count),
                                .tail = TK_NEW(arena, double, longest_tail + 1),
                                .smoothed = TK_NEW(arena, double, longest_tail)};
    return arena->failed ? NULL : work;
}

/* Importance weights: `length` smoothed ones, and the raw ratios up to `cutoff` for the rest. */
typedef struct weights {
    size_t length;
    double cutoff, largest, sum;
} weights;

/* Fills in elpd_loo and its errors. Each weight times its density is `cutoff` outside the tail and
 * work->tail within it, in units of exp(log_unit). */
static void weigh(tk_pointwise_work *work, weights *w, double log_unit, tk_pointwise *point)
{
    const double body = (double)(work->count - w->length), scale = 1 / w->largest;
    const double cutoff = w->cutoff * scale;
    /* Summing the body apart avoids subtracting a tail that may dwarf it. */
    const tk_power_sums under =
        work->importance->shortfalls(work->ratios, work->count, w->cutoff, scale);
    double total = body * cutoff + under.first, weighted = body * cutoff;
    double squares = cutoff * (body * cutoff + 2 * under.first) + under.second;
    for (size_t m = 0; m < w->length; m++) {
        const double weight = work->smoothed[m] * scale;
        total += weight;
        squares += weight * weight;
        weighted += work->tail[m] * scale;
    }
    const double gain = total / weighted, gap = cutoff * (gain - 1);
    double misses = gap * (body * gap - 2 * under.first) + under.second;
    for (size_t m = 0; m < w->length; m++) {
        const double miss = (work->tail[m] * gain - work->smoothed[m]) * scale;
        misses += miss * miss;
    }
    w->sum = total * w->largest;
    point->elpd_loo = log_unit - log(gain);
    point->n_eff = point->r_eff * total * total / squares;
    point->mcse = sqrt(log1p(fmax(0, misses) / (total * total * point->r_eff)));
}

/* exp(sign (x - origin)) */
static void exp_about(const tk_pointwise_work *work, const double *x, size_t count, double origin,
                      double sign, double *out)
{
    for (size_t m = 0; m < count; m++)
        out[m] = sign * (x[m] - origin);
    work->elementwise->exp(out, count, out);
}

static void weigh_tail_densities(tk_pointwise_work *work, const double *lowest, size_t length)
{
    double *tail = work->tail;
    const double cutoff = tail[length];
    if (cutoff > DBL_MIN) {
        for (size_t m = 0; m < length; m++)
            tail[m] = work->smoothed[m] * (cutoff / tail[m]);
        return;
    }
    exp_about(work, lowest, length, lowest[length], 1, tail);
    for (size_t m = 0; m < length; m++)
        tail[m] *= work->smoothed[m];
}

static weights leave_out(tk_pointwise_work *work, const double *log_lik, const tk_extent *extent,
                         tk_pointwise *point)
{
    const size_t length = tk_pareto_tail_length(work->count, point->r_eff);
    const bool varies = extent->high > extent->low;
    weights w = {.cutoff = 1, .largest = 1};
    double log_unit = extent->low;
    point->pareto_k = INFINITY;
    if (length >= TK_SHORTEST_TAIL && varies) {
        const double *lowest =
            tk_smallest(&work->smallest, log_lik, work->count, extent, length + 1);
        exp_about(work, lowest, length + 1, extent->low, -1, work->tail);
        if (lowest[length - 1] - lowest[0] >= DBL_EPSILON / 100)
            point->pareto_k = tk_pareto_smooth(work->pareto, work->tail, length, work->smoothed);
        if (isfinite(point->pareto_k)) {
            w = (weights){length, work->tail[length], work->smoothed[0], 0};
            log_unit = lowest[length];
            weigh_tail_densities(work, lowest, length);
        }
    }
    if (isinf(point->pareto_k) && extent->high - extent->low < NEGLIGIBLE_RANGE)
        point->pareto_k = NAN;
    weigh(work, &w, log_unit, point);
    return w;
}

/* The ratios are capped at their mean times the root of their number. */
static double truncated(const tk_pointwise_work *work, double ratio_sum, double low, double plain)
{
    const double cap = ratio_sum / sqrt((double)work->count);
    if (cap >= 1)
        return plain;
    double total = ratio_sum, weighted = (double)work->count;
    for (size_t s = 0; s < work->count; s++)
        if (work->ratios[s] > cap) {
            total -= work->ratios[s] - cap;
            weighted -= 1 - cap / work->ratios[s];
        }
    return low + log(weighted / total);
}

bool tk_pointwise_of(tk_pointwise_work *work, const double *log_lik, double r_eff,
                     tk_pointwise *point, const tk_influence *influence)
{
    const tk_importance_kernels *kernels = work->importance;
    const size_t count = work->count;
    const double draws = (double)count;
    const tk_extent extent = work->series->extent(log_lik, count);
    if (!tk_extent_is_usable(&extent))
        return false;
    const tk_draw_sums sums =
        kernels->exponentiate(log_lik, count, &extent, work->densities, work->ratios);
    if (r_eff == 0)
        r_eff = tk_split_ess(work->ess, work->densities, DBL_EPSILON) / draws;
    *point = (tk_pointwise){.lpd = extent.high + log(sums.density / draws),
                            .variance = sums.squares / (draws - 1),
                            .elpd_is = extent.low - log(sums.ratio / draws),
                            .r_eff = isnan(r_eff) ? 1 : r_eff};
    point->elpd_tis = truncated(work, sums.ratio, extent.low, point->elpd_is);
    const weights w = leave_out(work, log_lik, &extent, point);
    if (influence) {
        kernels->add_relative(work->densities, count, 1, draws / sums.density, influence->lpd);
        kernels->add_relative(work->ratios, count, 1, draws / sums.ratio, influence->loss_is);
        kernels->add_relative(work->ratios, count, w.largest, draws / w.sum, influence->loss_loo);
        kernels->add_squares(log_lik, count, extent.mean, point->variance, influence->variance);
    }
    return true;
}
