/* Two distributions of several numbers. A cross-entropy is linear in Q, so a mixture Q goes by
 * components. Against independent elements it is a sum over Q's marginals, and against a normal
 * distribution it needs only their first two moments. What has no formula and no such reduction is
 * by Monte Carlo. */
#include "study/kl/joint.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/special.h"

enum { MAX_DRAWS = 400000, MIN_DRAWS = 4000, POLL_EVERY = 64, TEXT_ROOM = 128 };

/* Rough operations of all the draws together, and those of one element besides its matrix. */
static const double OPERATIONS = 4e9, ELEMENT_OPERATIONS = 50;

/* One draw with this share of the squares shows a variance that is infinite, or not yet seen. */
static const double DOMINANT = 0.05;

typedef struct comparison {
    uint64_t seed;
    tk_pool pool; /* without a share of the progress */
    tk_divergence *found;
    tokui_error *err;
} comparison;

static const tk_information UNKNOWN = {NAN, NAN, NULL, NULL},
                            NOTHING = {0, 0, TK_CLOSED_FORM, NULL};

/* The method of a sum is its least exact one. */
static void add_term(tk_information *sum, double factor, tk_information term)
{
    sum->value += factor * term.value;
    sum->error += fabs(factor) * term.error;
    sum->reason = sum->reason ? sum->reason : term.reason;
    const bool is_random = sum->method && strcmp(sum->method, TK_MONTE_CARLO) == 0;
    if (term.method && strcmp(term.method, TK_CLOSED_FORM) != 0 && !is_random)
        sum->method = term.method;
}

/* A distribution of one number, which is given or else spelt out. */
typedef struct marginal {
    tk_scalar_distribution *scalar;
    char text[TEXT_ROOM];
} marginal;

static marginal marginal_of(const tk_joint *joint, size_t j)
{
    marginal own = {.scalar = joint->parts ? joint->parts[j] : NULL};
    if (joint->kind == TK_JOINT_NORMAL)
        snprintf(own.text, TEXT_ROOM, "normal(%.17g, %.17g)", joint->vector[j],
                 sqrt(tk_joint_diagonal(joint, j)));
    else if (joint->kind == TK_JOINT_STUDENT)
        snprintf(own.text, TEXT_ROOM, "student_t(%.17g, %.17g, %.17g)", joint->shape,
                 joint->vector[j], sqrt(tk_joint_diagonal(joint, j)));
    else if (joint->kind == TK_JOINT_MULTINOMIAL)
        snprintf(own.text, TEXT_ROOM, "binomial(%.17g, %.17g)", joint->shape, joint->vector[j]);
    return own;
}

static tokui_status cross_marginals(comparison *self, marginal q, marginal p, tk_information *cross)
{
    tk_arena arena = {0};
    tk_divergence found = {0};
    tokui_status status =
        q.scalar ? TOKUI_OK
                 : tk_scalar_distribution_parse("Q", q.text, &arena, &q.scalar, self->err);
    if (status == TOKUI_OK && !p.scalar)
        status = tk_scalar_distribution_parse("P", p.text, &arena, &p.scalar, self->err);
    if (status == TOKUI_OK)
        status = tk_measure_scalars(q.scalar, p.scalar, self->seed, &self->pool, &found, self->err);
    tk_arena_free(&arena);
    *cross = found.of[TK_CROSS_ENTROPY];
    if (found.warning.message)
        self->found->warning = found.warning;
    return status;
}

/* With z = (x - mu) / s for an element, the cross-entropies against N(mu, s) and N(mu + s, s) give
 * E[z^2] and E[z]. Then E[m] is m at the mean, plus each variance times its entry of Sigma^-1. */
static tokui_status cross_independent_normal(comparison *self, const tk_joint *q, const tk_joint *p,
                                             tk_information *cross)
{
    double mean[TK_MAX_JOINT_SIZE];
    *cross = NOTHING;
    for (size_t j = 0; j < q->size && isfinite(cross->value); j++) {
        const double sd = sqrt(tk_joint_diagonal(p, j));
        const double weight = sd * sd * tk_joint_inverse_diagonal(p, j);
        marginal shifted = {0};
        tk_information near, far;
        snprintf(shifted.text, TEXT_ROOM, "normal(%.17g, %.17g)", p->vector[j] + sd, sd);
        TK_TRY(cross_marginals(self, marginal_of(q, j), marginal_of(p, j), &near));
        TK_TRY(cross_marginals(self, marginal_of(q, j), shifted, &far));
        const double z = isfinite(near.value) ? near.value - far.value + 0.5 : 0;
        mean[j] = p->vector[j] + sd * z;
        near.value -= TK_LOG_2PI / 2 + log(sd) + z * z / 2;
        near.error += (1 + 2 * fabs(z)) * (near.error + far.error);
        add_term(cross, weight, near);
    }
    cross->value -= isfinite(cross->value) ? tk_joint_log_density(p, mean) : 0;
    return TOKUI_OK;
}

/* E[log x!] is the cross-entropy of a count against a Poisson distribution of its mean m, less
 * m - m log m. */
static tokui_status add_log_factorials(comparison *self, const tk_joint *q, tk_information *cross)
{
    for (size_t j = 0; j < q->size; j++) {
        const double mean = q->shape * q->vector[j];
        marginal poisson = {0};
        tk_information term;
        if (mean == 0)
            continue;
        snprintf(poisson.text, TEXT_ROOM, "poisson(%.17g)", mean);
        TK_TRY(cross_marginals(self, marginal_of(q, j), poisson, &term));
        term.value -= mean - mean * log(mean);
        add_term(cross, 1, term);
    }
    return TOKUI_OK;
}

static bool is_all_normal(const tk_joint *joint)
{
    bool all = joint->components || joint->kind == TK_JOINT_NORMAL;
    for (size_t k = 0; k < joint->count; k++)
        all &= joint->vector[k] == 0 || is_all_normal(&joint->components[k]);
    return all;
}

static tokui_status cross_entropy(comparison *self, const tk_joint *q, const tk_joint *p,
                                  tk_information *cross);

/* A mixture of normal distributions has the tails of one, so Q needs a variance for either. */
static tokui_status cross_mixture(comparison *self, const tk_joint *q, const tk_joint *p,
                                  tk_information *cross)
{
    *cross = UNKNOWN;
    for (size_t k = 0; k < p->count && is_all_normal(p); k++)
        if (p->vector[k] > 0) {
            TK_TRY(cross_entropy(self, q, &p->components[k], cross));
            *cross = isinf(cross->value) ? *cross : UNKNOWN;
            break;
        }
    return TOKUI_OK;
}

/* NaN where it needs Monte Carlo. */
static tokui_status cross_entropy(comparison *self, const tk_joint *q, const tk_joint *p,
                                  tk_information *cross)
{
    tk_information term;
    *cross = NOTHING;
    if (q->components || p->parts) {
        for (size_t k = 0; k < (q->components ? q->count : q->size); k++) {
            if (q->components && q->vector[k] == 0)
                continue;
            TK_TRY(q->components
                       ? cross_entropy(self, &q->components[k], p, &term)
                       : cross_marginals(self, marginal_of(q, k), marginal_of(p, k), &term));
            if (isinf(term.value)) {
                *cross = term;
                break;
            }
            add_term(cross, q->components ? q->vector[k] : 1, term);
        }
        return TOKUI_OK;
    }
    if (p->components)
        return cross_mixture(self, q, p, cross);
    if (q->parts && p->kind == TK_JOINT_NORMAL)
        return cross_independent_normal(self, q, p, cross);
    *cross = q->parts ? UNKNOWN : tk_joint_formula(q, p);
    cross->reason = !isinf(cross->value)              ? NULL
                    : p->kind == TK_JOINT_MULTINOMIAL ? TK_UNCOVERED
                                                      : TK_TOO_LIGHT;
    return p->kind == TK_JOINT_MULTINOMIAL && isfinite(cross->value)
               ? add_log_factorials(self, q, cross)
               : TOKUI_OK;
}

static double operations_of(const tk_joint *joint)
{
    double sum =
        (double)joint->size * (ELEMENT_OPERATIONS + (joint->lower ? (double)joint->size : 0));
    for (size_t k = 0; k < joint->count; k++)
        sum += operations_of(&joint->components[k]);
    return sum;
}

/* Sets those that are NaN. */
static tokui_status draw_the_rest(const comparison *self, const tk_joint *q, const tk_joint *p,
                                  tk_pool *pool)
{
    const double affordable = OPERATIONS / (2 * operations_of(q) + operations_of(p));
    const size_t draws = (size_t)fmin(MAX_DRAWS, fmax(MIN_DRAWS, affordable));
    tk_random random = tk_random_seed(self->seed);
    tk_integrals sums = {0};
    double x[TK_MAX_JOINT_SIZE], largest[TK_INFORMATIONS] = {0};
    for (size_t d = 1; d <= draws; d++) {
        if (d % POLL_EVERY == 0) {
            tk_pool_advance(pool, POLL_EVERY / (double)draws);
            TK_TRY(tk_pool_poll(pool, self->err));
        }
        tk_joint_draw(q, &random, x);
        const double log_q = tk_joint_log_density(q, x), log_p = tk_joint_log_density(p, x);
        if (!isfinite(log_q) || !(log_p < INFINITY))
            return tk_fail(self->err, TOKUI_ENUMERIC,
                           "these laws need Monte Carlo, and a draw of Q has no finite density; "
                           "give them milder arguments");
        const tk_integrals before = sums;
        tk_add_log_densities(&sums, d, log_q, log_p);
        for (size_t t = 0; t < TK_INFORMATIONS; t++)
            largest[t] = fmax(largest[t], sums.error[t] - before.error[t]);
    }
    for (size_t t = 0; t < TK_INFORMATIONS; t++) {
        if (!isnan(self->found->of[t].value))
            continue;
        const double error = sqrt(sums.error[t]) / (double)draws;
        self->found->of[t] = (tk_information){sums.value[t], error, TK_MONTE_CARLO, NULL};
        if (largest[t] > DOMINANT * sums.error[t] && error > 1e-12)
            self->found->warning =
                (tk_warning){"heavy_terms", "a few draws dominate the Monte Carlo mean, so its "
                                            "error is too small and the true value may be "
                                            "infinite. Compare runs with other --seed values."};
    }
    return TOKUI_OK;
}

tokui_status tk_measure_joints(const tk_joint *q, const tk_joint *p, uint64_t seed, tk_pool *pool,
                               tk_divergence *found, tokui_error *err)
{
    if (!tk_joints_share_measure(q, p)) {
        char of_q[TEXT_ROOM], of_p[TEXT_ROOM];
        tk_joint_describe(q, of_q, TEXT_ROOM);
        tk_joint_describe(p, of_p, TEXT_ROOM);
        return tk_fail(err, TOKUI_EINVAL,
                       "Q is a law of %s and P of %s%s, so they have no common density", of_q, of_p,
                       strcmp(of_q, of_p) == 0 ? " in other places" : "");
    }
    comparison self = {seed, .found = found, .err = err};
    tk_information *of = found->of;
    tk_pool_part(pool, 0, &self.pool);
    TK_TRY(cross_entropy(&self, q, q, &of[TK_ENTROPY]));
    TK_TRY(cross_entropy(&self, q, p, &of[TK_CROSS_ENTROPY]));
    of[TK_KL] = of[TK_CROSS_ENTROPY];
    if (q->kind == TK_JOINT_MULTINOMIAL && p->kind == q->kind) {
        of[TK_KL] = tk_joint_formula(q, p);
        add_term(&of[TK_KL], -1, tk_joint_formula(q, q));
    } else if (isfinite(of[TK_KL].value)) {
        add_term(&of[TK_KL], -1, of[TK_ENTROPY]);
    }
    if (isnan(of[TK_ENTROPY].value) || isnan(of[TK_KL].value))
        TK_TRY(q->space < TK_ON_COVARIANCES
                   ? draw_the_rest(&self, q, p, pool)
                   : tk_fail(err, TOKUI_ENUMERIC, "the formula overflows for these arguments"));
    const char *reason = of[TK_CROSS_ENTROPY].reason;
    tk_settle_informations(of, reason ? reason : TK_UNCOVERED);
    return TOKUI_OK;
}
