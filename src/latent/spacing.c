/* Rungs are equally spaced in the path's length by total variation. Between two rungs, their draws
 * of the log ratio u are pooled, and weighted to each point x of the way as Bennett (1976) does:
 *   exp(x d u) / (1 + exp(d u - c)),
 * for the distance d between the rungs and the log c of the ratio of their integrals. A mode that
 * the anchors lack appears only very near t = 1, so the points x crowd toward both ends, where a
 * spacing by swap rates would need many rounds. O(draws) for each point. */
#include "latent/spacing.h"

#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/special.h"
#include "simd/elementwise.h"

enum { POINTS = 32, BISECTIONS = 24 };

/* The points' log odds reach this far each way. */
static const double REACH = 12;

/* A normal u gives rungs this far apart a swap rate of about a half. */
static const double RUNG_LENGTH = 0.4;

typedef struct pool {
    size_t count;
    double *u, *base; /* d u, and the log weight at x = 0 */
    double *weights, *before;
} pool;

static double point_at(size_t index)
{
    const double log_odds = REACH * (2 * (double)index / POINTS - 1);
    return index == 0 ? 0 : index == POINTS ? 1 : 1 / (1 + exp(-log_odds));
}

static void fill(pool *self, const tk_tempered_draws *lower)
{
    const size_t each = lower->chains * lower->draws;
    const double distance = lower[1].beta - lower->beta;
    self->count = 0;
    for (size_t s = 0; s < 2 * each; s++) {
        const double u = lower[s / each].log_lik[s % each];
        if (isfinite(u))
            self->u[self->count++] = distance * u;
    }
    if (self->count == 0)
        return;
    /* At c the two rungs take equal shares of the pool, so it is near the median. */
    tk_sort_numbers(self->u, self->count);
    const double margin = log((double)self->count) + 1;
    double low = self->u[(self->count - 1) / 2] - margin, high = self->u[self->count / 2] + margin;
    for (int step = 0; step < BISECTIONS; step++) {
        double upper_share = 0, c = (low + high) / 2;
        for (size_t s = 0; s < self->count; s++)
            upper_share += 1 / (1 + exp(c - self->u[s]));
        if (2 * upper_share > (double)self->count)
            low = c;
        else
            high = c;
    }
    for (size_t s = 0; s < self->count; s++) {
        self->u[s] -= low;
        self->base[s] = -fmax(self->u[s], 0) - log1p(exp(-fabs(self->u[s])));
    }
}

/* Returns the total variation from the last weights. */
static double weigh(pool *self, double x)
{
    double top = -INFINITY, total = 0, variation = 0;
    memcpy(self->before, self->weights, self->count * sizeof(double));
    for (size_t s = 0; s < self->count; s++) {
        self->weights[s] = x * self->u[s] + self->base[s];
        top = fmax(top, self->weights[s]);
    }
    for (size_t s = 0; s < self->count; s++)
        self->weights[s] -= top;
    tk_elementwise_kernels_for(tk_isa_best())->exp(self->weights, self->count, self->weights);
    for (size_t s = 0; s < self->count; s++)
        total += self->weights[s];
    for (size_t s = 0; s < self->count; s++) {
        self->weights[s] /= total;
        variation += fabs(self->weights[s] - self->before[s]) / 2;
    }
    return variation;
}

static void divide(const double *t, const double *length, size_t last, double *spaced,
                   size_t *count)
{
    const size_t gaps =
        (size_t)fmin(fmax(ceil(length[last] / RUNG_LENGTH), 1), TK_MAX_ANCHORED_RUNGS - 1);
    *count = 0;
    spaced[(*count)++] = 0;
    for (size_t gap = 1, at = 1; gap < gaps; gap++) {
        const double wanted = length[last] * (double)gap / (double)gaps;
        while (length[at] < wanted)
            at++;
        const double place = t[at - 1] + (t[at] - t[at - 1]) * (wanted - length[at - 1]) /
                                             (length[at] - length[at - 1]);
        if (place > spaced[*count - 1] && place < 1)
            spaced[(*count)++] = place;
    }
    spaced[(*count)++] = 1;
}

tokui_status tk_space_rungs(const tk_tempered_draws *rungs, size_t count, double *spaced,
                            size_t *spaced_count, tokui_error *err)
{
    const size_t size = 2 * rungs->chains * rungs->draws, last = (count - 1) * POINTS;
    tk_arena arena = {0};
    double *block = TK_NEW(&arena, double, 4 * size + 2 * (last + 1));
    if (!block)
        return tk_no_memory(err);
    pool self = {0, block, block + size, block + 2 * size, block + 3 * size};
    double *t = block + 4 * size, *length = t + last + 1;
    for (size_t k = 0; k + 1 < count; k++) {
        fill(&self, &rungs[k]);
        weigh(&self, 0);
        for (size_t point = 1, at = k * POINTS + 1; point <= POINTS; point++, at++) {
            t[at] = rungs[k].beta + point_at(point) * (rungs[k + 1].beta - rungs[k].beta);
            length[at] = length[at - 1] + weigh(&self, point_at(point));
        }
    }
    divide(t, length, last, spaced, spaced_count);
    tk_arena_free(&arena);
    return TOKUI_OK;
}
