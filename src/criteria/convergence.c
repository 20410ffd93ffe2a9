/* With z the normal scores of the ranks of x, and ESS and R-hat as in ess.c:
 *   bulk ESS = ESS(z),   tail ESS = the smaller ESS(x <= q) at the 5% and the 95% quantile q,
 *   R-hat = the larger of R-hat(z) and the same for |x - median|,
 *   the error of a mean = sd(x) / sqrt(ESS(x)).
 * One sort, and the cost of ess.c. */
#include "criteria/convergence.h"

#include <float.h>
#include <math.h>

#include "criteria/ess.h"
#include "criteria/ranks.h"
#include "simd/series.h"

static const double TAIL = 0.05, MAX_RHAT = 1.01, MIN_ESS = 400;

static double ess_of_quantile(tk_ess_work *work, const double *x, const tk_ranked *sorted,
                              size_t count, double probability, double *indicators)
{
    const double quantile = tk_ranked_quantile(sorted, count, probability);
    for (size_t s = 0; s < count; s++)
        indicators[s] = x[s] <= quantile;
    return tk_split_ess(work, indicators, DBL_EPSILON);
}

/* Splitting a chain of odd length leaves out its middle draw. */
static size_t drop_middle_draws(tk_ranked *sorted, size_t count, size_t draws)
{
    if (draws % 2 == 0)
        return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (sorted[i].place % draws != draws / 2)
            sorted[kept++] = sorted[i];
    return kept;
}

/* Distances from the median, sorted by merging inwards from both ends. */
static void fold(const tk_ranked *sorted, size_t count, double median, tk_ranked *folded)
{
    for (size_t low = 0, end = count; low < end;) {
        const bool lower = fabs(sorted[low].value - median) > fabs(sorted[end - 1].value - median);
        const tk_ranked farthest = lower ? sorted[low] : sorted[end - 1];
        low += lower;
        end -= !lower;
        folded[end - low] = (tk_ranked){fabs(farthest.value - median), farthest.place};
    }
}

static void diagnose(const double *x, size_t chains, size_t draws, tk_arena *arena,
                     tk_convergence *convergence)
{
    const size_t count = chains * draws;
    tk_ess_work *work = tk_ess_work_new(arena, chains, draws);
    tk_ranked *sorted = TK_NEW(arena, tk_ranked, count), *spare = TK_NEW(arena, tk_ranked, count);
    double *scores = TK_NEW(arena, double, count);
    if (arena->failed)
        return;
    for (size_t s = 0; s < count; s++) {
        if (!isfinite(x[s]))
            return;
        sorted[s] = (tk_ranked){x[s], s};
    }
    tk_sort_ranked(sorted, count, spare);
    convergence->ess_tail = fmin(ess_of_quantile(work, x, sorted, count, TAIL, scores),
                                 ess_of_quantile(work, x, sorted, count, 1 - TAIL, scores));

    const double median = tk_ranked_quantile(sorted, count, 0.5);
    const size_t kept = drop_middle_draws(sorted, count, draws);
    tk_normal_scores(sorted, kept, scores);
    convergence->ess_bulk = tk_split_ess(work, scores, DBL_EPSILON);
    const double bulk_rhat = tk_split_rhat(work, scores, DBL_EPSILON);
    fold(sorted, kept, median, spare);
    tk_normal_scores(spare, kept, scores);
    convergence->rhat = fmax(bulk_rhat, tk_split_rhat(work, scores, DBL_EPSILON));
}

tokui_status tk_convergence_of(const double *x, size_t chains, size_t draws,
                               tk_convergence *convergence, tokui_error *err)
{
    tk_arena arena = {0};
    *convergence = (tk_convergence){NAN, NAN, NAN};
    if (chains > 0 && draws > 0)
        diagnose(x, chains, draws, &arena, convergence);
    const bool failed = arena.failed;
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_convergence_update_worst(const double *x, size_t chains, size_t draws,
                                         tk_convergence *worst, tokui_error *err)
{
    tk_convergence found;
    TK_TRY(tk_convergence_of(x, chains, draws, &found, err));
    *worst = (tk_convergence){fmax(worst->rhat, found.rhat), fmin(worst->ess_bulk, found.ess_bulk),
                              fmin(worst->ess_tail, found.ess_tail)};
    return TOKUI_OK;
}

bool tk_has_mixed(const tk_convergence *found)
{
    return !(found->rhat > MAX_RHAT || fmin(found->ess_bulk, found->ess_tail) < MIN_ESS);
}

tokui_status tk_mcse_of_mean(const double *x, size_t chains, size_t draws, double *mcse,
                             tokui_error *err)
{
    const size_t count = chains * draws;
    *mcse = NAN;
    if (count < 2)
        return TOKUI_OK;
    const tk_extent extent = tk_series_kernels_for(tk_isa_best())->extent(x, count);
    if (isfinite(extent.mean) && extent.low == extent.high) {
        *mcse = 0;
        return TOKUI_OK;
    }
    double squares = 0;
    for (size_t s = 0; s < count; s++)
        squares += (x[s] - extent.mean) * (x[s] - extent.mean);
    tk_arena arena = {0};
    tk_ess_work *work = tk_ess_work_new(&arena, chains, draws);
    if (work)
        *mcse = sqrt(squares / (double)(count - 1) / tk_split_ess(work, x, DBL_MIN));
    tk_arena_free(&arena);
    return work ? TOKUI_OK : tk_no_memory(err);
}
