/* Adaptive Gauss-Kronrod quadrature outward from each breakpoint, in the logarithm of the distance.
 * There a narrow peak, a pole at an end and a heavy tail are all smooth. */
#include <float.h>
#include <math.h>

#include "study/kl/kl.h"

enum { PANEL_WIDTH = 8, MAX_DEPTH = 24, MAX_SPLITS = 200 };

/* The logarithms of the least and the greatest distance, whose square must not overflow. */
static const double MIN_LOG_DISTANCE = -640, MAX_LOG_DISTANCE = 280;

/* A panel is split while its error is above the sum of these. */
static const double ABSOLUTE_TOLERANCE = 1e-13, RELATIVE_TOLERANCE = 1e-11;
/* Of a tail's series: a term that adds nothing, and a ratio that counts as 1. */
static const double NEGLIGIBLE_TERM = 1e-18, MAX_RATIO = 1 - 1e-9;

/* The 15-point Kronrod rule on [-1, 1] from the outside in, with the 7-point Gauss rule within. */
static const struct {
    double node, kronrod, gauss;
} RULE[] = {{0.9914553711208126, 0.02293532201052922, 0},
            {0.9491079123427585, 0.06309209262997855, 0.1294849661688697},
            {0.8648644233597691, 0.1047900103222502, 0},
            {0.7415311855993944, 0.1406532597155259, 0.2797053914892767},
            {0.5860872354676911, 0.1690047266392679, 0},
            {0.4058451513773972, 0.1903505780647854, 0.3818300505051189},
            {0.2077849550078985, 0.2044329400752989, 0},
            {0, 0.2094821410847278, 0.4179591836734694}};

typedef struct ray {
    tk_scalar_distribution *q, *p;
    tk_pool *pool;
    double origin, direction;
    size_t splits; /* left to spend, as rounding noise would take any number */
} ray;

void tk_information_terms(tk_scalar_distribution *q, tk_scalar_distribution *p, double x,
                          double log_width, double terms[TK_INTEGRALS])
{
    const double log_q = tk_scalar_distribution_log_density(q, x), log_mass = log_q + log_width;
    for (size_t t = 0; t < TK_INTEGRALS; t++)
        terms[t] = 0;
    if (!isfinite(log_q))
        return;
    const double log_p = tk_scalar_distribution_log_density(p, x), mass = exp(log_mass);
    terms[TK_MASS] = mass;
    terms[TK_ENTROPY] = -mass * log_q;
    if (isfinite(log_p)) {
        terms[TK_CROSS_ENTROPY] = -mass * log_p;
        terms[TK_KL] = mass * (log_q - log_p);
    } else if (log_mass + log(DBL_MAX) > log(DBL_EPSILON)) {
        /* log p has overflowed, and q is too large for that to pass unnoticed. */
        terms[TK_CROSS_ENTROPY] = terms[TK_KL] = INFINITY;
    }
}

static void add(tk_integrals *sum, const tk_integrals *part)
{
    for (size_t t = 0; t < TK_INTEGRALS; t++) {
        sum->value[t] += part->value[t];
        sum->error[t] += part->error[t];
    }
}

static tk_integrals panel(ray *self, double from, double to, int depth)
{
    const double middle = (from + to) / 2, half = (to - from) / 2;
    tk_integrals found = {0};
    if (tk_pool_poll(self->pool, NULL) != TOKUI_OK)
        return found;
    for (int i = -7; i <= 7; i++) {
        const size_t at = (size_t)(i < 0 ? 7 + i : 7 - i);
        const double u = middle + half * copysign(RULE[at].node, i);
        const double x = self->origin + self->direction * exp(u);
        double terms[TK_INTEGRALS];
        tk_information_terms(self->q, self->p, x, u, terms);
        for (size_t t = 0; t < TK_INTEGRALS; t++) {
            found.value[t] += half * RULE[at].kronrod * terms[t];
            found.error[t] += half * (RULE[at].kronrod - RULE[at].gauss) * terms[t];
        }
    }
    bool rough = false;
    for (size_t t = 0; t < TK_INTEGRALS; t++) {
        found.error[t] = isfinite(found.value[t]) ? fabs(found.error[t]) : 0;
        rough |= found.error[t] > ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * fabs(found.value[t]);
    }
    if (!rough || depth == MAX_DEPTH || self->splits == 0)
        return found;
    self->splits--;
    found = panel(self, from, middle, depth + 1);
    const tk_integrals rest = panel(self, middle, to, depth + 1);
    add(&found, &rest);
    return found;
}

/* A power law makes the panels a geometric series, which is summed, or found to diverge. The
 * change in its ratio gives the error. */
static void add_tail(ray *self, double edge, double outward, tk_integrals *sum)
{
    tk_integrals last[3];
    for (int i = 0; i < 3; i++) {
        const double a = edge - outward * PANEL_WIDTH * i, b = a - outward * PANEL_WIDTH;
        self->splits = MAX_SPLITS;
        last[i] = panel(self, fmin(a, b), fmax(a, b), 0);
    }
    for (size_t t = 0; t < TK_INTEGRALS; t++) {
        const double term = last[0].value[t], ratio = term / last[1].value[t];
        const double drift = fabs(ratio - last[1].value[t] / last[2].value[t]);
        if (!isfinite(term) || fabs(term) < NEGLIGIBLE_TERM || !isfinite(drift))
            continue;
        const bool diverges = ratio > MAX_RATIO;
        sum->value[t] += diverges ? copysign(INFINITY, term) : term * ratio / (1 - ratio);
        sum->error[t] += diverges ? 0 : 4 * fabs(term) * drift / pow(1 - ratio, 3);
    }
}

static void add_ray(ray self, double length, tk_integrals *sum)
{
    const double spacing = fabs(nextafter(self.origin, self.direction * INFINITY) - self.origin);
    const double far = fmin(log(length), MAX_LOG_DISTANCE),
                 near = fmax(log(spacing / 2), MIN_LOG_DISTANCE);
    for (int step = 0; far - step * PANEL_WIDTH > near; step++) {
        const double to = far - step * PANEL_WIDTH;
        self.splits = MAX_SPLITS;
        const tk_integrals part = panel(&self, fmax(to - PANEL_WIDTH, near), to, 0);
        add(sum, &part);
    }
    if (isinf(length))
        add_tail(&self, far, 1, sum);
    if (near == MIN_LOG_DISTANCE && far > near + 3 * PANEL_WIDTH)
        add_tail(&self, near, -1, sum);
}

tk_integrals tk_integrate_information(tk_scalar_distribution *q, tk_scalar_distribution *p,
                                      const double *breakpoints, size_t count, tk_pool *pool)
{
    tk_integrals sum = {0};
    for (size_t c = 0; c < count; c++) {
        add_ray((ray){q, p, pool, breakpoints[c], -1, 0},
                c > 0 ? (breakpoints[c] - breakpoints[c - 1]) / 2 : INFINITY, &sum);
        add_ray((ray){q, p, pool, breakpoints[c], 1, 0},
                c + 1 < count ? (breakpoints[c + 1] - breakpoints[c]) / 2 : INFINITY, &sum);
        tk_pool_advance(pool, 1 / (double)count);
    }
    return sum;
}
