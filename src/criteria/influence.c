/* By the delta method, draw s moves the estimates of observation i by 1 / S times
 *   p_is / mean p_i - 1            for lpd,
 *   r_is / mean r_i - 1            for -elpd, where r = 1 / p,
 *   (l_is - mean l_i)^2 - V_i      for the variance V of l = log p.
 * pointwise.c adds these up over i, by batch. O(batches log batches). */
#include "criteria/influence.h"

#include <math.h>

#include "base/special.h"
#include "criteria/convergence.h"

/* With TARGET_BATCHES an error is itself good to about a tenth. A batch is whole pairs of vectors.
 */
enum { TARGET_BATCHES = 120, MIN_BATCHES = 60, MIN_IN_A_CHAIN = 12, GRAIN = 16, MAX_BATCH = 64 };

tk_batching tk_batching_of(size_t chains, size_t draws)
{
    const size_t count = chains * draws, aim = tk_max_size(count / TARGET_BATCHES, GRAIN);
    const size_t most = tk_min_size(count / MIN_BATCHES, draws / MIN_IN_A_CHAIN);
    const size_t whole = tk_min_size(tk_min_size(aim, most), MAX_BATCH) / GRAIN * GRAIN;
    const size_t size = tk_max_size(whole, 1);
    return (tk_batching){chains, draws, size, draws / size};
}

tk_influence tk_influence_new(tk_arena *arena, const tk_batching *batching)
{
    const size_t count = batching->chains * batching->count;
    return (tk_influence){TK_NEW(arena, double, count), TK_NEW(arena, double, count),
                          TK_NEW(arena, double, count), TK_NEW(arena, double, count)};
}

void tk_influence_add(const tk_influence *sum, const tk_influence *part,
                      const tk_batching *batching)
{
    for (size_t b = 0; b < batching->chains * batching->count; b++) {
        sum->lpd[b] += part->lpd[b];
        sum->variance[b] += part->variance[b];
        sum->loss_is[b] += part->loss_is[b];
        sum->loss_loo[b] += part->loss_loo[b];
    }
}

/* A variance from B batches of kurtosis K has the relative variance (K - 1 + LAG_NOISE) / B, the
 * last term for the estimated autocorrelations. That is 2 / df, and Student's 97.5% point is about
 * the normal's times 1 + 1.2 / df. */
static double student_widening(const double *series, size_t count)
{
    static const double LAG_NOISE = 8, STUDENT_EXCESS = 1.2, MAX_WIDENING = 1.25;
    double mean = 0, second = 0, fourth = 0;
    for (size_t b = 0; b < count; b++)
        mean += series[b] / (double)count;
    for (size_t b = 0; b < count; b++)
        second += pow(series[b] - mean, 2) / (double)count;
    for (size_t b = 0; b < count && second > 0; b++)
        fourth += pow(pow(series[b] - mean, 2) / second, 2) / (double)count;
    return fmin(1 + STUDENT_EXCESS / 2 * (fourth - 1 + LAG_NOISE) / (double)count, MAX_WIDENING);
}

static tokui_status error_of(const double *series, const tk_batching *batching, double *mcse,
                             tokui_error *err)
{
    TK_TRY(tk_mcse_of_mean(series, batching->chains, batching->count, mcse, err));
    *mcse *= (double)batching->count / (double)batching->draws *
             student_widening(series, batching->chains * batching->count);
    return TOKUI_OK;
}

tokui_status tk_influence_errors(const tk_influence *influence, const tk_batching *batching,
                                 tk_total_errors *errors, tokui_error *err)
{
    TK_TRY(error_of(influence->lpd, batching, &errors->lppd, err));
    TK_TRY(error_of(influence->variance, batching, &errors->p_waic, err));
    TK_TRY(error_of(influence->loss_is, batching, &errors->elpd_is, err));
    TK_TRY(error_of(influence->loss_loo, batching, &errors->elpd_loo, err));
    for (size_t b = 0; b < batching->chains * batching->count; b++) {
        influence->variance[b] -= influence->lpd[b];
        influence->loss_loo[b] += influence->lpd[b];
    }
    TK_TRY(error_of(influence->variance, batching, &errors->elpd_waic, err));
    return error_of(influence->loss_loo, batching, &errors->p_loo, err);
}
