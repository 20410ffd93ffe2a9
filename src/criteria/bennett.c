/* Bennett's (1976) acceptance ratio, which is the optimal bridge of Meng and Wong (1996).
 *
 * The works W of reverse and of forward runs have densities in the ratio exp(W) / Z (Crooks 2000).
 * So of N_R and N_F runs, the chance that one with work W is a reverse one (y = 1) is
 *   P = logistic(W - c),   c = log Z + log(N_F / N_R),
 * and c solves  sum (y - P) = 0.  A run's influence on c is (y - P) / S, where S = sum P (1 - P).
 * The root is bracketed, so unlike mbar.c this has an answer however far apart the works lie.
 *
 * The relation also says that the slope of that logistic regression is 1 (Shirts 2013). Its score
 * is  U = sum (y - P) (g - m),  where g is W - c, clipped so that no one run decides, and m is the
 * mean of g under the weights P (1 - P).
 *
 * Each variance is the larger of the terms' own, which allows for autocorrelation, and the one that
 * the regression implies, which holds up where few runs are shared. O(runs). */
#include "criteria/bennett.h"

#include <math.h>

#include "base/arena.h"
#include "criteria/convergence.h"

enum { FORWARD, REVERSE, DIRECTIONS, MAX_STEPS = 200 };

/* In nats: the root lies within MARGIN of the works, and is wanted to TOLERANCE. */
static const double MARGIN = 50, TOLERANCE = 1e-11;

/* On |g|. */
static const double MAX_GAP = 5;

static size_t count_of(const tk_works *works)
{
    return works->chains * works->length;
}

/* y - P, which keeps its digits where it is tiny. */
static double residual(int direction, double work, double c)
{
    return direction == REVERSE ? 1 / (1 + exp(work - c)) : -1 / (1 + exp(c - work));
}

static double gap_of(double work, double c)
{
    return fmax(-MAX_GAP, fmin(MAX_GAP, work - c));
}

/* Sums over both directions, with the weights P (1 - P). */
typedef struct sums {
    double residuals, weights, gaps, squared_gaps;
} sums;

static sums sums_at(const tk_works *const works[DIRECTIONS], double c)
{
    sums total = {0};
    for (int d = 0; d < DIRECTIONS; d++)
        for (size_t s = 0; s < count_of(works[d]); s++) {
            const double work = works[d]->values[s], own = residual(d, work, c);
            const double weight = fabs(own) * (1 - fabs(own));
            total.residuals += own;
            total.weights += weight;
            total.gaps += weight * gap_of(work, c);
            total.squared_gaps += weight * pow(gap_of(work, c), 2);
        }
    return total;
}

/* Newton's method, with bisection where that leaves the bracket or is slow. */
static double solve(const tk_works *const works[DIRECTIONS])
{
    double low = INFINITY, high = -INFINITY, top_forward = -INFINITY;
    for (size_t s = 0; s < count_of(works[FORWARD]); s++)
        top_forward = fmax(top_forward, works[FORWARD]->values[s]);
    for (size_t s = 0; s < count_of(works[REVERSE]); s++) {
        low = fmin(low, works[REVERSE]->values[s]);
        high = fmax(high, works[REVERSE]->values[s]);
    }
    if (!isfinite(top_forward))
        return NAN;
    low = fmin(low, top_forward) - MARGIN;
    high = fmax(high, top_forward) + MARGIN;
    double c = (low + high) / 2, last = high - low;
    for (int step = 0; step < MAX_STEPS && last > TOLERANCE * (1 + fabs(c)); step++) {
        const sums at = sums_at(works, c);
        if (at.residuals < 0)
            low = c;
        else
            high = c;
        double next = c - at.residuals / at.weights;
        if (!(next >= low && next <= high && 2 * fabs(next - c) < last))
            next = (low + high) / 2;
        last = fabs(next - c);
        c = next;
    }
    return c;
}

/* The sum over the runs of (y - P) (g - m)^power, for a power of 0 or 1, with its error. */
static tokui_status total_of(const tk_works *const works[DIRECTIONS], double c, double m, int power,
                             tk_estimate *total, tokui_error *err)
{
    tk_arena arena = {0};
    double *terms = TK_NEW(&arena, double, count_of(works[FORWARD]) + count_of(works[REVERSE]));
    tokui_status status = terms ? TOKUI_OK : tk_no_memory(err);
    *total = (tk_estimate){0, 0, NAN};
    for (int d = 0; d < DIRECTIONS && status == TOKUI_OK; d++) {
        double of_mean = NAN;
        for (size_t s = 0; s < count_of(works[d]); s++) {
            terms[s] = residual(d, works[d]->values[s], c);
            terms[s] *= power == 1 ? gap_of(works[d]->values[s], c) - m : 1;
            total->value += terms[s];
        }
        status = tk_mcse_of_mean(terms, works[d]->chains, works[d]->length, &of_mean, err);
        total->mcse = hypot(total->mcse, of_mean * (double)count_of(works[d]));
    }
    tk_arena_free(&arena);
    return status;
}

tokui_status tk_bennett_estimate(const tk_works *forward, const tk_works *reverse,
                                 tk_bennett *found, tokui_error *err)
{
    const tk_works *const works[DIRECTIONS] = {forward, reverse};
    const double c = solve(works);
    *found = (tk_bennett){.log_ratio = {NAN, NAN, NAN}};
    if (isnan(c))
        return TOKUI_OK;
    const sums at = sums_at(works, c);
    const double m = at.weights > 0 ? at.gaps / at.weights : 0;
    tk_estimate residuals, score;
    TK_TRY(total_of(works, c, m, 0, &residuals, err));
    TK_TRY(total_of(works, c, m, 1, &score, err));
    found->shared = at.weights;
    const double n_forward = (double)count_of(forward), n_reverse = (double)count_of(reverse);
    const double implied = 1 / at.weights - 1 / n_forward - 1 / n_reverse;
    found->log_ratio.value = c - log(n_forward / n_reverse);
    found->log_ratio.mcse = fmax(residuals.mcse / at.weights, sqrt(fmax(implied, 0)));
    score.mcse = fmax(score.mcse, sqrt(fmax(at.squared_gaps - at.gaps * m, 0)));
    found->score = score.mcse > 0 ? score.value / score.mcse : 0;
    found->discrepancy = fabs(score.value) / at.weights;
    return TOKUI_OK;
}
