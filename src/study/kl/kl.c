/* tokui_kl: formulas where there are any; else quadrature, a sum, or Monte Carlo. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/options.h"
#include "base/special.h"
#include "base/suggest.h"
#include "model/language/graph/draw.h"
#include "study/kl/kl.h"

enum {
    QUIET_RUN = 1000,
    MAX_LANDMARKS = 1000,
    MAX_TERMS = 2000000,
    MONTE_CARLO_DRAWS = 400000,
    POLL_EVERY = 256,
    TYPICAL_DRAWS = 9
};

const char *const tk_information_keys[TK_INFORMATIONS] = {"entropy", "cross_entropy", "kl"};

typedef struct problem {
    tk_lone_law *q, *p;
    size_t count;
    double cuts[MAX_LANDMARKS]; /* where a density has its mass, an end or a corner */
    bool too_many;
    tk_pool *pool;
} problem;

static void add_cut(problem *self, double x)
{
    for (size_t c = 0; c < self->count; c++)
        if (self->cuts[c] == x)
            return;
    self->too_many |= self->count == MAX_LANDMARKS;
    if (isfinite(x) && !self->too_many)
        self->cuts[self->count++] = x;
}

static void add_landmarks(problem *self, const tk_lone_law *whole, const tk_law *law)
{
    const double *values = whole->values;
    add_cut(self, values[law->low]);
    add_cut(self, values[law->high]);
    if (law->components) {
        for (size_t k = 0; k < law->count; k++)
            add_landmarks(self, whole, &law->components[k]);
        return;
    }
    if (strcmp(law->distribution->name, "double_exponential") == 0)
        add_cut(self, values[law->arguments[0]]);
    tk_random random = tk_random_seed(0);
    double draws[TYPICAL_DRAWS];
    for (size_t d = 0; d < TYPICAL_DRAWS; d++)
        draws[d] = tk_law_draw(&whole->model.graph, law, values, &random);
    tk_sort_numbers(draws, TYPICAL_DRAWS);
    add_cut(self, draws[TYPICAL_DRAWS / 2]);
}

static bool spans(const tk_law *law, const double *values, double x)
{
    bool inside = !law->components;
    for (size_t k = 0; !inside && k < law->count; k++)
        inside = values[law->arguments[k]] > 0 && spans(&law->components[k], values, x);
    return inside && values[law->low] <= x && x <= values[law->high];
}

/* A continuous density can underflow or overflow inside its support, so its ends are asked. */
static bool has_mass(tk_lone_law *law, double x)
{
    return law->law->is_discrete ? tk_lone_law_log_density(law, x) > -INFINITY
                                 : spans(law->law, law->values, x);
}

/* Whether q has mass where p has none. Supports change only at the cuts, so their neighbours tell.
 */
static bool is_uncovered(const problem *self)
{
    for (size_t c = 0; c < self->count; c++)
        for (int side = -1; side <= 1; side++) {
            const double x = self->q->law->is_discrete
                                 ? self->cuts[c] + side
                                 : nextafter(self->cuts[c], side < 0 ? -INFINITY : INFINITY);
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
    for (size_t vanished = 0; (last - x) * step >= 0 && *budget > 0 && vanished < QUIET_RUN;) {
        double terms[TK_INTEGRALS];
        tk_information_terms(self->q, self->p, x, 0, terms);
        for (size_t t = 0; t < TK_INTEGRALS; t++)
            sum->value[t] += terms[t];
        vanished = terms[TK_MASS] < 1e-30 ? vanished + 1 : 0;
        *budget = is_cancelled(self, *budget) ? 0 : *budget - 1;
        x += step;
    }
    return x - step;
}

/* False if the terms are too many. */
static bool sum_terms(const problem *self, tk_integrals *sum)
{
    const double high = self->q->values[self->q->law->high];
    double covered = self->q->values[self->q->law->low] - 1;
    size_t budget = MAX_TERMS;
    for (size_t c = 0; c < self->count; c++) {
        if (self->cuts[c] <= covered || self->cuts[c] > high)
            continue;
        walk(self, self->cuts[c] - 1, -1, covered + 1, &budget, sum);
        covered = walk(self, self->cuts[c], 1, high, &budget, sum);
    }
    return budget > 0;
}

static tk_integrals monte_carlo(const problem *self, uint64_t seed)
{
    tk_random random = tk_random_seed(seed);
    tk_integrals found = {.value[TK_MASS] = 1};
    /* The log density of a count x is a difference of terms as large as x log x. */
    const double largest = self->cuts[self->count - 1],
                 rounding = DBL_EPSILON * largest * log1p(largest);
    for (size_t d = 1; d <= MONTE_CARLO_DRAWS && !is_cancelled(self, d); d++) {
        const double x = tk_lone_law_draw(self->q, &random);
        const double log_q = tk_lone_law_log_density(self->q, x);
        const double log_p = tk_lone_law_log_density(self->p, x);
        const double terms[] = {-log_q, -log_p, log_q - log_p};
        for (size_t t = 0; t < TK_INFORMATIONS; t++) {
            const double away = terms[t] - found.value[t];
            found.value[t] += isinf(found.value[t]) ? 0 : away / (double)d;
            found.error[t] += away * (terms[t] - found.value[t]);
        }
    }
    for (size_t t = 0; t < TK_INFORMATIONS; t++)
        found.error[t] = sqrt(found.error[t]) / MONTE_CARLO_DRAWS + rounding;
    return found;
}

/* Returns the mass of q that the method missed. */
static double measure_numerically(const problem *self, uint64_t seed, tk_information *of)
{
    tk_integrals found = {0};
    const char *method = self->q->law->is_discrete ? "sum" : "quadrature";
    if (!self->q->law->is_discrete) {
        found = tk_integrate_information(self->q, self->p, self->cuts, self->count, self->pool);
    } else if (!sum_terms(self, &found)) {
        found = monte_carlo(self, seed);
        method = "Monte Carlo";
    }
    /* What is missed lies within rounding of a pole, where log densities are some tens. */
    const double missed = fabs(1 - found.value[TK_MASS]);
    for (size_t t = 0; t < TK_INFORMATIONS; t++)
        of[t] = (tk_information){
            found.value[t], found.error[t] + missed * (100 + fabs(found.value[t])), method, NULL};
    return missed;
}

static void measure(const problem *self, uint64_t seed, tokui_kl_result *result)
{
    tk_information *of = result->of;
    const bool uncovered = is_uncovered(self);
    const double entropy = tk_cross_entropy_formula(self->q, self->q);
    const double cross = uncovered ? INFINITY : tk_cross_entropy_formula(self->q, self->p);
    const double exact[] = {entropy, cross, isinf(cross) ? cross : cross - entropy};
    const double of_q = tk_formula_rounding(self->q), of_p = tk_formula_rounding(self->p);
    const double rounding[] = {of_q, of_p, of_q + of_p};
    if (isnan(entropy + cross) && measure_numerically(self, seed, of) > 1e-6)
        result->warning = "part of Q's mass lies closer to a point than doubles can resolve, so "
                          "the errors are large. Shift or mirror both so that the point is 0.";
    for (size_t t = 0; t < TK_INFORMATIONS; t++) {
        if (!isnan(exact[t]))
            of[t] = (tk_information){exact[t], rounding[t], "closed form", NULL};
        if (!isinf(of[t].value))
            continue;
        of[t].error = 0;
        of[t].reason = uncovered ? "it is infinite: Q has mass where P has none"
                                 : "it is infinite or past 1e308: P falls off too fast for Q";
    }
    /* The difference of the two can be the more accurate, where one of them has a formula. */
    const double error = of[TK_ENTROPY].error + of[TK_CROSS_ENTROPY].error;
    if (error < of[TK_KL].error) {
        of[TK_KL].value = of[TK_CROSS_ENTROPY].value - of[TK_ENTROPY].value;
        of[TK_KL].error = error;
    }
    if (of[TK_KL].value < 0)
        of[TK_KL].value = 0;
}

static tokui_status find(tokui_kl_result *result, const char *q, const char *p, uint64_t seed,
                         tk_pool *pool, tk_arena *scratch, tokui_error *err)
{
    problem self = {.pool = pool};
    TK_TRY(tk_lone_law_parse("Q", q, scratch, &self.q, err));
    TK_TRY(tk_lone_law_parse("P", p, scratch, &self.p, err));
    if (self.q->law->is_discrete != self.p->law->is_discrete)
        return tk_fail(err, TOKUI_EINVAL,
                       "%s is discrete and %s is continuous, so they have no common density",
                       self.q->law->is_discrete ? "Q" : "P", self.q->law->is_discrete ? "P" : "Q");
    add_landmarks(&self, self.q, self.q->law);
    add_landmarks(&self, self.p, self.p->law);
    if (self.too_many)
        return tk_fail(err, TOKUI_EINVAL,
                       "Q and P have more than %d distinct components and ends, the limit",
                       MAX_LANDMARKS);
    tk_sort_numbers(self.cuts, self.count);
    measure(&self, seed, result);
    TK_TRY(tk_pool_poll(pool, err));
    result->q = tk_arena_strdup(&result->arena, q);
    result->p = tk_arena_strdup(&result->arena, p);
    return result->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tokui_kl(const char *q, const char *p, const tokui_kl_options *given,
                      tokui_kl_result **result, tokui_error *err)
{
    if (!q || !p || !result)
        return tk_fail(err, TOKUI_EINVAL,
                       "two distributions and a place for the result are needed");
    tokui_kl_options options = TOKUI_KL_OPTIONS_INIT;
    if (given)
        TK_TRY(tk_options_copy(&options, sizeof options, given, err));
    tokui_kl_result *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_arena scratch = {0};
    tk_pool *pool = NULL;
    tokui_status status = tk_pool_new(1, options.progress, options.user, &pool, err);
    if (status == TOKUI_OK)
        status = find(self, q, p, options.seed, pool, &scratch, err);
    tk_pool_free(pool);
    tk_arena_free(&scratch);
    if (status == TOKUI_OK)
        *result = self;
    else
        tokui_kl_free(self);
    return status;
}

tokui_status tokui_kl_number(const tokui_kl_result *result, const char *key, double *value,
                             double *error, tokui_error *err)
{
    tk_suggest suggest = {.typed = key};
    for (size_t t = 0; t < TK_INFORMATIONS; t++) {
        tk_suggest_offer(&suggest, tk_information_keys[t]);
        if (strcmp(key, tk_information_keys[t]) != 0)
            continue;
        if (value)
            *value = result->of[t].value;
        if (error)
            *error = result->of[t].error;
        return TOKUI_OK;
    }
    return tk_fail(err, TOKUI_EINVAL, "there is no number '%s'%s", key, tk_suggest_hint(&suggest));
}

const char *tokui_kl_warning(const tokui_kl_result *result, size_t index, const char **code)
{
    if (index > 0 || !result->warning)
        return NULL;
    if (code)
        *code = "missed_mass";
    return result->warning;
}

void tokui_kl_free(tokui_kl_result *result)
{
    if (result)
        tk_arena_free(&result->arena);
}
