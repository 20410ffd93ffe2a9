/* Densities, draws and closed-form cross-entropies of distributions of d numbers, or of d x d
 * matrices.
 *
 *   normal, t:  log p = c - m / 2,  c - (nu + d) log(1 + m / nu) / 2,  m = |L^-1 (x - mu)|^2
 *   Dirichlet:  log p = c + sum (alpha - 1) log x,   E log x = psi(alpha) - psi(sum alpha)
 *   Wishart:    log p = c + (nu - d - 1) log|X| / 2 - tr(S^-1 X) / 2
 *   inverse:    log p = c - (nu + d + 1) log|X| / 2 - tr(S X^-1) / 2
 *   LKJ:        log p = c + (eta - 1) log|R|, where |R| is the product of 1 - r^2 over the partial
 *               correlations r of a C-vine, which are betas (Lewandowski, Kurowicka and Joe 2009)
 *
 * A formula costs O(d^3) at most, and a density or a draw O(d^2). */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/linalg.h"
#include "base/special.h"
#include "base/tails.h"
#include "study/kl/joint.h"

/* An error of rounding that is below this is not stated. */
static const double TEN_DECIMALS = 1e-10;

void tk_joint_describe(const tk_joint *joint, char *words, size_t room)
{
    static const char *const KINDS[] = {"continuous", "discrete", "continuous and discrete"};
    if (joint->space <= TK_ON_BOTH)
        snprintf(words, room, "%zu %s number%s", joint->size, KINDS[joint->space],
                 joint->size == 1 ? "" : "s");
    else if (joint->space == TK_ON_SIMPLEX)
        snprintf(words, room, "%zu shares that sum to 1", joint->size);
    else
        snprintf(words, room, "a %s matrix of size %zu",
                 joint->space == TK_ON_COVARIANCES ? "covariance" : "correlation", joint->size);
}

bool tk_joints_share_measure(const tk_joint *a, const tk_joint *b)
{
    if (a->size != b->size || a->space != b->space)
        return false;
    if (a->space != TK_ON_BOTH)
        return true;
    if (a->components || b->components)
        return tk_joints_share_measure(a->components ? a->components : a,
                                       b->components ? b->components : b);
    for (size_t j = 0; j < a->size; j++)
        if (a->parts[j]->dist->is_discrete != b->parts[j]->dist->is_discrete)
            return false;
    return true;
}

static double log_determinant(const tk_joint *joint)
{
    double sum = 0;
    for (size_t j = 0; j < joint->size; j++)
        sum += 2 * log(joint->lower[j * joint->size + j]);
    return sum;
}

static double sum_of(const tk_joint *joint)
{
    double sum = 0;
    for (size_t j = 0; j < joint->size; j++)
        sum += joint->vector[j];
    return sum;
}

/* The shape of the betas in level k of the vine, of which there are d - k. */
static double vine_shape(const tk_joint *joint, size_t k)
{
    return joint->shape + (double)(joint->size - 1 - k) / 2;
}

double tk_joint_log_constant(const tk_joint *joint)
{
    const double d = (double)joint->size, nu = joint->shape;
    double sum = 0;
    switch (joint->kind) {
    case TK_JOINT_NORMAL:
        return -(d * TK_LOG_2PI + log_determinant(joint)) / 2;
    case TK_JOINT_STUDENT:
        return tk_log_rising(nu / 2, d / 2) - (d * TK_LOG_2PI + log_determinant(joint)) / 2;
    case TK_JOINT_DIRICHLET:
        for (size_t j = 0; j < joint->size; j++)
            sum -= tk_lgamma(joint->vector[j]);
        return sum + tk_lgamma(sum_of(joint));
    case TK_JOINT_MULTINOMIAL:
        return tk_lgamma(nu + 1);
    case TK_JOINT_LKJ:
        for (size_t k = 1; k < joint->size; k++) {
            const double a = vine_shape(joint, k);
            sum -= (d - (double)k) * ((2 * a - 1) * M_LN2 + 2 * tk_lgamma(a) - tk_lgamma(2 * a));
        }
        return sum;
    default:
        for (size_t j = 0; j < joint->size; j++)
            sum -= tk_lgamma((nu - (double)j) / 2);
        return sum - d * (d - 1) / 4 * log(TK_PI) - nu * d / 2 * M_LN2 +
               (joint->kind == TK_JOINT_WISHART ? -nu : nu) / 2 * log_determinant(joint);
    }
}

static size_t draw_component(const tk_joint *joint, tk_random *random)
{
    size_t chosen = 0;
    double left = tk_random_uniform(random);
    for (size_t k = 0; k < joint->count && left > 0; k++) {
        chosen = joint->vector[k] > 0 ? k : chosen;
        left -= joint->vector[k];
    }
    return chosen;
}

static void draw_elliptical(const tk_joint *joint, tk_random *random, double *x)
{
    const double half = joint->shape / 2;
    const double scale = joint->kind == TK_JOINT_NORMAL
                             ? 1
                             : exp((log(half) - tk_random_log_gamma(random, half)) / 2);
    for (size_t j = 0; j < joint->size; j++)
        x[j] = scale * tk_random_normal(random);
    for (size_t j = joint->size; j-- > 0;)
        x[j] = joint->vector[j] + tk_long_dot(joint->lower + j * joint->size, x, j + 1);
}

static void draw_counts(const tk_joint *joint, tk_random *random, double *x)
{
    double trials = joint->shape, cumulative = 0;
    for (size_t j = 0; j < joint->size; j++) {
        cumulative += joint->vector[j];
        x[j] = cumulative;
    }
    for (size_t j = joint->size; j-- > 0;) {
        const double share = trials > 0 && joint->vector[j] > 0 ? joint->vector[j] / x[j] : 0;
        x[j] = share >= 1 ? trials : share > 0 ? tk_random_binomial(random, trials, share) : 0;
        trials -= x[j];
    }
}

void tk_joint_draw(const tk_joint *joint, tk_random *random, double *x)
{
    if (joint->components) {
        tk_joint_draw(&joint->components[draw_component(joint, random)], random, x);
    } else if (joint->parts) {
        for (size_t j = 0; j < joint->size; j++)
            x[j] = tk_scalar_distribution_draw(joint->parts[j], random);
    } else if (joint->kind == TK_JOINT_MULTINOMIAL) {
        draw_counts(joint, random, x);
    } else if (joint->kind == TK_JOINT_DIRICHLET) {
        for (size_t j = 0; j < joint->size; j++)
            x[j] = tk_random_log_gamma(random, joint->vector[j]);
        const double total = tk_log_sum_exp(x, joint->size);
        for (size_t j = 0; j < joint->size; j++)
            x[j] -= total;
    } else {
        draw_elliptical(joint, random, x);
    }
}

static double distance_squared(const tk_joint *joint, const double *x)
{
    double z[TK_MAX_JOINT_SIZE];
    for (size_t j = 0; j < joint->size; j++)
        z[j] = x[j] - joint->vector[j];
    tk_solve_lower(joint->lower, joint->size, z);
    return tk_dot(z, z, joint->size);
}

static double mixture_density(const tk_joint *joint, const double *x)
{
    double terms[TK_MAX_JOINT_SIZE];
    bool has_mass = false;
    for (size_t k = 0; k < joint->count; k++) {
        terms[k] = log(joint->vector[k]) + tk_joint_log_density(&joint->components[k], x);
        has_mass |= terms[k] != -INFINITY;
    }
    return has_mass ? tk_log_sum_exp(terms, joint->count) : -INFINITY;
}

double tk_joint_log_density(const tk_joint *joint, const double *x)
{
    double sum = joint->log_constant, trials = 0;
    switch (joint->kind) {
    case TK_JOINT_MIXTURE:
        return mixture_density(joint, x);
    case TK_JOINT_INDEPENDENT:
        for (size_t j = 0; j < joint->size; j++)
            sum += tk_scalar_distribution_log_density(joint->parts[j], x[j]);
        return sum;
    case TK_JOINT_NORMAL:
        return sum - distance_squared(joint, x) / 2;
    case TK_JOINT_STUDENT:
        return sum - (joint->shape + (double)joint->size) / 2 *
                         log1p(distance_squared(joint, x) / joint->shape);
    case TK_JOINT_DIRICHLET:
        for (size_t j = 0; j < joint->size; j++)
            sum += (joint->vector[j] - 1) * x[j];
        return sum;
    default:
        for (size_t j = 0; j < joint->size; j++) {
            sum += x[j] > 0 ? x[j] * log(joint->vector[j]) - tk_lgamma(x[j] + 1) : 0;
            trials += x[j];
        }
        return trials == joint->shape ? sum : -INFINITY;
    }
}

double tk_joint_diagonal(const tk_joint *joint, size_t j)
{
    return tk_dot(joint->lower + j * joint->size, joint->lower + j * joint->size, j + 1);
}

double tk_joint_inverse_diagonal(const tk_joint *joint, size_t j)
{
    double unit[TK_MAX_JOINT_SIZE] = {0};
    unit[j] = 1;
    tk_solve_lower(joint->lower, joint->size, unit);
    return tk_dot(unit, unit, joint->size);
}

/* tr(A B^-1), for the matrices of the two distributions. */
static double trace_of_ratio(const tk_joint *a, const tk_joint *b)
{
    double column[TK_MAX_JOINT_SIZE], sum = 0;
    for (size_t j = 0; j < a->size; j++) {
        for (size_t i = 0; i < a->size; i++)
            column[i] = i < j ? 0 : a->lower[i * a->size + j];
        tk_solve_lower(b->lower, a->size, column);
        sum += tk_dot(column, column, a->size);
    }
    return sum;
}

static double wishart_kernel(const tk_joint *q, const tk_joint *p)
{
    const double d = (double)q->size, sign = q->kind == TK_JOINT_WISHART ? 1 : -1;
    double log_det = log_determinant(q) + sign * d * M_LN2;
    for (size_t j = 0; j < q->size; j++)
        log_det += sign * tk_digamma((q->shape - (double)j) / 2);
    const bool is_direct = p->kind == TK_JOINT_WISHART;
    const double spare = q->shape - d - 1;
    const double trace =
        trace_of_ratio(is_direct ? q : p, is_direct ? p : q) * (q->kind == p->kind ? q->shape
                                                                : spare > 0        ? 1 / spare
                                                                                   : INFINITY);
    return (trace + (is_direct ? d + 1 - p->shape : d + 1 + p->shape) * log_det) / 2;
}

static bool are_same(const tk_joint *q, const tk_joint *p)
{
    bool same = q->kind == p->kind && q->shape == p->shape;
    for (size_t i = 0; same && i < q->size * q->size; i++)
        same = q->vector[i / q->size] == p->vector[i / q->size] &&
               (i % q->size > i / q->size || q->lower[i] == p->lower[i]);
    return same;
}

/* The mean under q of p's log constant less its log density. */
static double mean_kernel(const tk_joint *q, const tk_joint *p)
{
    const double d = (double)q->size, nu = q->shape;
    double sum = 0;
    switch (p->kind) {
    case TK_JOINT_NORMAL:
        sum = q->kind == TK_JOINT_NORMAL ? 1 : nu > 2 ? nu / (nu - 2) : INFINITY;
        return (sum * trace_of_ratio(q, p) + distance_squared(p, q->vector)) / 2;
    case TK_JOINT_STUDENT:
        return are_same(q, p) ? (nu + d) / 2 * (tk_digamma((nu + d) / 2) - tk_digamma(nu / 2))
                              : NAN;
    case TK_JOINT_DIRICHLET:
        for (size_t j = 0; j < q->size; j++)
            sum -= (p->vector[j] - 1) * (tk_digamma(q->vector[j]) - tk_digamma(sum_of(q)));
        return sum;
    case TK_JOINT_MULTINOMIAL:
        for (size_t j = 0; j < q->size; j++)
            sum -= nu * q->vector[j] > 0 ? nu * q->vector[j] * log(p->vector[j]) : 0;
        return nu == p->shape ? sum : INFINITY;
    case TK_JOINT_LKJ:
        for (size_t k = 1; k < q->size; k++)
            sum += (d - (double)k) * 2 *
                   (M_LN2 + tk_digamma(vine_shape(q, k)) - tk_digamma(2 * vine_shape(q, k)));
        return (1 - p->shape) * sum;
    default:
        return wishart_kernel(q, p);
    }
}

/* By how much the factorisation of its matrix may magnify rounding. */
static double conditioning(const tk_joint *joint)
{
    double worst = 1;
    for (size_t j = 0; joint->lower && j < joint->size; j++)
        worst =
            fmax(worst, tk_joint_diagonal(joint, j) / pow(joint->lower[j * joint->size + j], 2));
    return worst;
}

tk_information tk_joint_formula(const tk_joint *q, const tk_joint *p)
{
    const double kernel = mean_kernel(q, p);
    /* Gamma functions of a large shape cancel, in the constant and in the kernel. */
    const double shape = p->kind == TK_JOINT_DIRICHLET ? sum_of(p) : p->shape * (double)p->size;
    const double terms = fabs(p->log_constant) + shape * log1p(shape) +
                         fabs(kernel) * fmax(conditioning(q), conditioning(p));
    const double lost = 4 * DBL_EPSILON * terms;
    return (tk_information){kernel - p->log_constant, lost > TEN_DECIMALS ? lost : 0,
                            TK_CLOSED_FORM, NULL};
}
