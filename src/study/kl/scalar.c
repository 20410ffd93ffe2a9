/* For two distributions of one number,
 *   H(Q) = -E_q[log q],   H(Q, P) = -E_q[log p],   KL(Q || P) = H(Q, P) - H(Q):
 * by formulas where there are any; else by quadrature, by a sum of up to MAX_TERMS terms, or by
 * Monte Carlo. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/language/graph/draw.h"
#include "study/kl/kl.h"

enum {
    NEGLIGIBLE_RUN = 1000,
    MAX_BREAKPOINTS = 1000,
    MAX_TERMS = 2000000,
    MONTE_CARLO_DRAWS = 400000,
    POLL_EVERY = 256,
    TYPICAL_DRAWS = 9
};

/* Masses: of a term that ends a sum, and of all that a method may miss without a warning. */
static const double NEGLIGIBLE_MASS = 1e-30, MAX_MISSED_MASS = 1e-6;

typedef struct problem {
    tk_scalar_distribution *q, *p;
    size_t count;
    double breakpoints[MAX_BREAKPOINTS]; /* where a density has its mass, an end or a corner */
    bool too_many;
    tk_pool *pool;
} problem;

static void add_breakpoint(problem *self, double x)
{
    for (size_t c = 0; c < self->count; c++)
        if (self->breakpoints[c] == x)
            return;
    self->too_many |= self->count == MAX_BREAKPOINTS;
    if (isfinite(x) && !self->too_many)
        self->breakpoints[self->count++] = x;
}

static void add_breakpoints(problem *self, const tk_scalar_distribution *whole, const tk_dist *dist)
{
    const double *values = whole->values;
    add_breakpoint(self, values[dist->low]);
    add_breakpoint(self, values[dist->high]);
    if (dist->components) {
        for (size_t k = 0; k < dist->count; k++)
            add_breakpoints(self, whole, &dist->components[k]);
        return;
    }
    if (strcmp(dist->distribution->name, "double_exponential") == 0)
        add_breakpoint(self, values[dist->arguments[0]]);
    tk_random random = tk_random_seed(0);
    double draws[TYPICAL_DRAWS];
    for (size_t d = 0; d < TYPICAL_DRAWS; d++)
        draws[d] = tk_dist_draw(&whole->model.graph, dist, values, &random);
    tk_sort_numbers(draws, TYPICAL_DRAWS);
    add_breakpoint(self, draws[TYPICAL_DRAWS / 2]);
}

static bool spans(const tk_dist *dist, const double *values, double x)
{
    bool inside = !dist->components;
    for (size_t k = 0; !inside && k < dist->count; k++)
        inside = values[dist->arguments[k]] > 0 && spans(&dist->components[k], values, x);
    return inside && values[dist->low] <= x && x <= values[dist->high];
}

/* A continuous density can underflow or overflow inside its support, so its ends are asked. */
static bool has_mass(tk_scalar_distribution *scalar, double x)
{
    return scalar->dist->is_discrete ? tk_scalar_distribution_log_density(scalar, x) > -INFINITY
                                     : spans(scalar->dist, scalar->values, x);
}

/* Whether q has mass where p has none. Supports change only at the breakpoints, so their neighbours
 * tell.
 */
static bool is_uncovered(const problem *self)
{
    for (size_t c = 0; c < self->count; c++)
        for (int side = -1; side <= 1; side++) {
            const double x = self->q->dist->is_discrete
                                 ? self->breakpoints[c] + side
                                 : nextafter(self->breakpoints[c], side < 0 ? -INFINITY : INFINITY);
            if (has_mass(self->q, x) && !has_mass(self->p, x))
                return true;
        }
    return false;
}

static bool is_cancelled(const problem *self, size_t step)
{
    return step % POLL_EVERY == 0 && tk_pool_poll(self->pool, NULL) != TOKUI_OK;
}

/* Adds terms from `x` on, until they pass `last` or a run of them vanishes. Returns the last
 * one's place. */
static double walk(const problem *self, double x, double step, double last, size_t *budget,
                   tk_integrals *sum)
{
    for (size_t vanished = 0; (last - x) * step >= 0 && *budget > 0 && vanished < NEGLIGIBLE_RUN;) {
        double terms[TK_INTEGRALS];
        tk_information_terms(self->q, self->p, x, 0, terms);
        for (size_t t = 0; t < TK_INTEGRALS; t++)
            sum->value[t] += terms[t];
        vanished = terms[TK_MASS] < NEGLIGIBLE_MASS ? vanished + 1 : 0;
        *budget = is_cancelled(self, *budget) ? 0 : *budget - 1;
        x += step;
    }
    return x - step;
}

/* False if the terms are too many. */
static bool sum_terms(const problem *self, tk_integrals *sum)
{
    const double high = self->q->values[self->q->dist->high];
    double covered = self->q->values[self->q->dist->low] - 1;
    size_t budget = MAX_TERMS;
    for (size_t c = 0; c < self->count; c++) {
        if (self->breakpoints[c] <= covered || self->breakpoints[c] > high)
            continue;
        walk(self, self->breakpoints[c] - 1, -1, covered + 1, &budget, sum);
        covered = walk(self, self->breakpoints[c], 1, high, &budget, sum);
    }
    return budget > 0;
}

static tk_integrals monte_carlo(const problem *self, uint64_t seed)
{
    tk_random random = tk_random_seed(seed);
    tk_integrals found = {.value[TK_MASS] = 1};
    /* The log density of a count x is a difference of terms as large as x log x. */
    const double largest = self->breakpoints[self->count - 1],
                 rounding = DBL_EPSILON * largest * log1p(largest);
    for (size_t d = 1; d <= MONTE_CARLO_DRAWS && !is_cancelled(self, d); d++) {
        const double x = tk_scalar_distribution_draw(self->q, &random);
        tk_add_log_densities(&found, d, tk_scalar_distribution_log_density(self->q, x),
                             tk_scalar_distribution_log_density(self->p, x));
    }
    for (size_t t = 0; t < TK_INFORMATIONS; t++)
        found.error[t] = sqrt(found.error[t]) / MONTE_CARLO_DRAWS + rounding;
    return found;
}

void tk_add_log_densities(tk_integrals *found, size_t draw, double log_q, double log_p)
{
    const double terms[] = {-log_q, -log_p, log_q - log_p};
    for (size_t t = 0; t < TK_INFORMATIONS; t++) {
        const double away = terms[t] - found->value[t];
        found->value[t] += isinf(found->value[t]) ? 0 : away / (double)draw;
        found->error[t] += away * (terms[t] - found->value[t]);
    }
}

/* Returns the mass of q that the method missed. */
static double measure_numerically(const problem *self, uint64_t seed, tk_information *of)
{
    tk_integrals found = {0};
    const char *method = self->q->dist->is_discrete ? "sum" : "quadrature";
    if (!self->q->dist->is_discrete) {
        found =
            tk_integrate_information(self->q, self->p, self->breakpoints, self->count, self->pool);
    } else if (!sum_terms(self, &found)) {
        found = monte_carlo(self, seed);
        method = TK_MONTE_CARLO;
    }
    /* What is missed lies within rounding of a pole, where log densities are some tens. */
    const double missed = fabs(1 - found.value[TK_MASS]);
    for (size_t t = 0; t < TK_INFORMATIONS; t++)
        of[t] = (tk_information){
            found.value[t], found.error[t] + missed * (100 + fabs(found.value[t])), method, NULL};
    return missed;
}

static void measure(const problem *self, uint64_t seed, tk_divergence *found)
{
    tk_information *of = found->of;
    const bool uncovered = is_uncovered(self);
    const double entropy = tk_cross_entropy_formula(self->q, self->q);
    const double cross = uncovered ? INFINITY : tk_cross_entropy_formula(self->q, self->p);
    const double exact[] = {entropy, cross, isinf(cross) ? cross : cross - entropy};
    const double of_q = tk_formula_rounding(self->q), of_p = tk_formula_rounding(self->p);
    const double rounding[] = {of_q, of_p, of_q + of_p};
    if (isnan(entropy + cross) && measure_numerically(self, seed, of) > MAX_MISSED_MASS)
        found->warning = (tk_warning){
            "missed_mass", "part of Q's mass lies closer to a point than doubles can resolve, so "
                           "the errors are large. Shift or mirror both so that the point is 0."};
    for (size_t t = 0; t < TK_INFORMATIONS; t++)
        if (!isnan(exact[t]))
            of[t] = (tk_information){exact[t], rounding[t], TK_CLOSED_FORM, NULL};
    tk_settle_informations(of, uncovered ? TK_UNCOVERED : TK_TOO_LIGHT);
}

tokui_status tk_measure_scalars(tk_scalar_distribution *q, tk_scalar_distribution *p, uint64_t seed,
                                tk_pool *pool, tk_divergence *found, tokui_error *err)
{
    problem self = {q, p, .pool = pool};
    if (q->dist->is_discrete != p->dist->is_discrete)
        return tk_fail(err, TOKUI_EINVAL,
                       "%s is discrete and %s is continuous, so they have no common density",
                       q->dist->is_discrete ? "Q" : "P", q->dist->is_discrete ? "P" : "Q");
    add_breakpoints(&self, q, q->dist);
    add_breakpoints(&self, p, p->dist);
    if (self.too_many)
        return tk_fail(err, TOKUI_EINVAL,
                       "Q and P have more than %d distinct components and ends, the limit",
                       MAX_BREAKPOINTS);
    tk_sort_numbers(self.breakpoints, self.count);
    measure(&self, seed, found);
    return tk_pool_poll(pool, err);
}
