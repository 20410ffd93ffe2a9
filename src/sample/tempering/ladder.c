/* Spacing the rungs (Syed et al. 2022, section 5). If the log-likelihood is normal with standard
 * deviation s, rungs at beta and beta' lie d = s |beta' - beta| apart, and swap at the rate
 *   r = 2 Phi(-d / sqrt 2).
 * Each measured rate thus gives a distance, which unlike the rejection rate keeps adding up across
 * wide gaps. New rungs are evenly spaced in that distance. O(rungs) apart from copying states. */
#include "sample/tempering/ladder.h"

#include <math.h>
#include <string.h>

#include "base/special.h"

/* Between rungs, in standard deviations of the log-likelihood; swaps then succeed half the time. */
static const double SPACING = 0.95;

/* A gap may be this much longer, in spacings, where that saves a rung. */
static const double SLACK = 0.25;

/* Measured rates of 0 and 1 would be infinitely far and near. */
static const double MIN_RATE = 0.002, MAX_RATE = 0.999;

static const double FIRST_STEP = 0.5;

/* The range in which the log of a rise in beta is sought, and how closely. */
static const double MIN_LOG_GAP = -690, MAX_LOG_GAP = 10, LOG_GAP_TOLERANCE = 0.05;

tokui_status tk_ladder_add(tk_ladder *ladder, double beta, const tk_rung *like, tokui_error *err)
{
    tk_arena *arena = &ladder->arena;
    if (!ladder->rungs)
        ladder->rungs = TK_NEW(arena, tk_rung, TK_MAX_RUNGS);
    tk_rung rung = {.beta = beta,
                    .tuning = {like ? like->tuning.step : FIRST_STEP,
                               tk_metric_new(ladder->dim, ladder->form, arena)},
                    .replicas = TK_NEW(arena, tk_replica, ladder->chains)};
    for (size_t c = 0; rung.replicas && c < ladder->chains; c++)
        rung.replicas[c].state.w = TK_NEW(arena, double, ladder->dim);
    if (arena->failed || !rung.replicas || !ladder->rungs)
        return tk_no_memory(err);
    for (size_t c = 0; like && c < ladder->chains; c++) {
        tk_state *state = &rung.replicas[c].state;
        memcpy(state->w, like->replicas[c].state.w, ladder->dim * sizeof *state->w);
        state->density = like->replicas[c].state.density;
        rung.replicas[c].direction = like->replicas[c].direction;
    }
    if (like)
        tk_metric_copy(&rung.tuning.metric, &like->tuning.metric);
    ladder->rungs[ladder->count++] = rung;
    return TOKUI_OK;
}

double tk_ladder_next_gap(const double *log_lik, size_t count)
{
    double best = -INFINITY, finite = 0;
    for (size_t s = 0; s < count; s++) {
        best = fmax(best, log_lik[s]);
        finite += isfinite(log_lik[s]);
    }
    double low = MIN_LOG_GAP, high = MAX_LOG_GAP;
    while (high - low > LOG_GAP_TOLERANCE) {
        const double middle = (low + high) / 2, gap = exp(middle);
        double sum = 0, squares = 0;
        for (size_t s = 0; s < count; s++) {
            const double weight = exp(gap * (log_lik[s] - best));
            sum += weight;
            squares += weight * weight;
        }
        if (sum * sum > squares * finite / 2)
            low = middle;
        else
            high = middle;
    }
    return exp(low);
}

double tk_ladder_swap_rate(const tk_ladder *ladder, size_t rung)
{
    double chance = 0, offers = 0;
    for (size_t c = 0; c < ladder->chains; c++) {
        chance += ladder->rungs[rung].replicas[c].swap_chance;
        offers += ladder->rungs[rung].replicas[c].swap_offers;
    }
    return offers > 0 ? chance / offers : NAN;
}

/* The distance of each rung from the first. */
static void measure(const tk_ladder *ladder, double *distance)
{
    distance[0] = 0;
    for (size_t k = 0; k + 1 < ladder->count; k++) {
        const double measured = tk_ladder_swap_rate(ladder, k);
        const double rate = isnan(measured) ? 0.5 : fmin(fmax(measured, MIN_RATE), MAX_RATE);
        distance[k + 1] = distance[k] - sqrt(2) * tk_normal_quantile(rate / 2);
    }
}

/* Between rungs, distance is taken as linear in log beta, or in beta next to the prior. */
static double beta_between(const tk_rung *below, double share)
{
    return below->beta == 0 ? share * below[1].beta
                            : below->beta * pow(below[1].beta / below->beta, share);
}

static double distance_at(const tk_ladder *ladder, const double *distance, double beta)
{
    size_t k = 0;
    while (k + 2 < ladder->count && ladder->rungs[k + 1].beta < beta)
        k++;
    const double low = ladder->rungs[k].beta, high = ladder->rungs[k + 1].beta;
    const double share = low == 0 ? beta / high : log(beta / low) / log(high / low);
    return distance[k] + share * (distance[k + 1] - distance[k]);
}

/* Adds rungs evenly spaced above the top of `fresh`, the last at `end`. */
static tokui_status extend(tk_ladder *fresh, const tk_ladder *old, const double *distance,
                           double end, tokui_error *err)
{
    const double spacing = fmax(SPACING, distance[old->count - 1] / (TK_MAX_RUNGS - 4));
    const double from = distance_at(old, distance, fresh->rungs[fresh->count - 1].beta);
    const double length = distance_at(old, distance, end) - from;
    const size_t steps = (size_t)fmax(1, ceil(length / spacing - SLACK));
    for (size_t step = 1, k = 0; step <= steps; step++) {
        const double goal = from + length * (double)step / (double)steps;
        while (k + 2 < old->count && distance[k + 1] < goal)
            k++;
        const double share = (goal - distance[k]) / (distance[k + 1] - distance[k]);
        const tk_rung *below = &old->rungs[k];
        /* The prior's states may have no likelihood at all. */
        const tk_rung *nearest = share > 0.5 || below->beta == 0 ? below + 1 : below;
        TK_TRY(
            tk_ladder_add(fresh, step == steps ? end : beta_between(below, share), nearest, err));
    }
    return TOKUI_OK;
}

tokui_status tk_ladder_respace(tk_ladder *ladder, double pinned, tokui_error *err)
{
    if (ladder->count < 2)
        return TOKUI_OK;
    double distance[TK_MAX_RUNGS];
    measure(ladder, distance);
    const double bottom = ladder->rungs[0].beta, top = ladder->rungs[ladder->count - 1].beta;
    tk_ladder fresh = {.dim = ladder->dim, .chains = ladder->chains, .form = ladder->form};
    tokui_status status = tk_ladder_add(&fresh, bottom, ladder->rungs, err);
    if (status == TOKUI_OK && bottom < pinned && pinned < top)
        status = extend(&fresh, ladder, distance, pinned, err);
    if (status == TOKUI_OK)
        status = extend(&fresh, ladder, distance, top, err);
    tk_arena_free(&ladder->arena);
    *ladder = fresh;
    return status;
}
