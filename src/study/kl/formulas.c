/* Cross-entropies in closed form. The log density of an exponential family is linear in a few
 * statistics, so any q whose means of those are known gives a formula with any such p. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "study/kl/kl.h"

/* A distribution under the name of the widest family that holds it. */
typedef struct family {
    const char *name;
    double a, b;
} family;

/* Of y, log y, 1 / y and log(1 - y). NaN where it is not known. */
typedef struct moments {
    double mean, sd, log_mean, log_sd, inverse, log_rest;
} moments;

static bool is(family of, const char *name)
{
    return strcmp(of.name, name) == 0;
}

static family family_of(const tk_dist *dist, const double *values)
{
    const family plain = {dist->is_truncated ? "" : dist->distribution->name,
                          dist->count > 0 ? values[dist->arguments[0]] : 0,
                          dist->count > 1 ? values[dist->arguments[1]] : 0};
    return is(plain, "std_normal")    ? (family){"normal", 0, 1}
           : is(plain, "exponential") ? (family){"gamma", 1, plain.a}
           : is(plain, "chi_square")  ? (family){"gamma", plain.a / 2, 0.5}
                                      : plain;
}

static moments moments_of(family q)
{
    const double a = q.a, b = q.b;
    if (is(q, "normal"))
        return (moments){a, b, NAN, NAN, NAN, NAN};
    if (is(q, "double_exponential"))
        return (moments){a, sqrt(2) * b, NAN, NAN, NAN, NAN};
    if (is(q, "logistic"))
        return (moments){a, TK_PI * b / sqrt(3), NAN, NAN, NAN, NAN};
    if (is(q, "uniform"))
        return (moments){(a + b) / 2, (b - a) / sqrt(12), NAN, NAN, NAN, NAN};
    if (is(q, "lognormal"))
        return (moments){exp(a + b * b / 2),
                         sqrt(-expm1(-b * b)) * exp(a + b * b),
                         a,
                         b,
                         exp(b * b / 2 - a),
                         NAN};
    if (is(q, "gamma"))
        return (moments){a / b,
                         sqrt(a) / b,
                         tk_digamma(a) - log(b),
                         sqrt(tk_trigamma(a)),
                         a > 1 ? b / (a - 1) : INFINITY,
                         NAN};
    if (is(q, "inv_gamma"))
        return (moments){a > 1 ? b / (a - 1) : INFINITY,
                         a > 2 ? b / (a - 1) / sqrt(a - 2) : INFINITY,
                         log(b) - tk_digamma(a),
                         sqrt(tk_trigamma(a)),
                         a / b,
                         NAN};
    if (is(q, "beta"))
        return (moments){a / (a + b),
                         sqrt(a * b / (a + b + 1)) / (a + b),
                         tk_digamma(a) - tk_digamma(a + b),
                         sqrt(tk_trigamma(a) - tk_trigamma(a + b)),
                         a > 1 ? (a + b - 1) / (a - 1) : INFINITY,
                         tk_digamma(b) - tk_digamma(a + b)};
    return (moments){NAN, NAN, NAN, NAN, NAN, NAN};
}

static double against_normal(double mean, double sd, family p)
{
    return TK_LOG_2PI / 2 + log(p.b) + (pow(sd / p.b, 2) + pow((mean - p.a) / p.b, 2)) / 2;
}

static double cross_entropy(family q, family p)
{
    const moments of = moments_of(q);
    const double a = p.a, b = p.b, apart = fabs(q.a - a);
    if (is(p, "uniform"))
        return log(b - a);
    if (is(p, "normal"))
        return against_normal(of.mean, of.sd, p);
    if (is(p, "lognormal"))
        return against_normal(of.log_mean, of.log_sd, p) + of.log_mean;
    if (is(p, "gamma"))
        return tk_lgamma(a) - a * log(b) - (a == 1 ? 0 : (a - 1) * of.log_mean) + b * of.mean;
    if (is(p, "inv_gamma"))
        return tk_lgamma(a) - a * log(b) + (a + 1) * of.log_mean + b * of.inverse;
    if (is(p, "beta"))
        return tk_lgamma(a) + tk_lgamma(b) - tk_lgamma(a + b) - (a - 1) * of.log_mean -
               (b - 1) * of.log_rest;
    if (is(p, "cauchy") && is(q, "cauchy"))
        return log(TK_PI / b) + 2 * log(hypot(q.b + b, apart));
    if (is(p, "double_exponential") && is(q, "double_exponential"))
        return log(2 * b) + (apart + q.b * exp(-apart / q.b)) / b;
    return NAN;
}

static double over_components(const tk_dist *q, const double *values, family p)
{
    if (!q->components || q->is_truncated)
        return cross_entropy(family_of(q, values), p);
    double sum = 0;
    for (size_t k = 0; k < q->count; k++)
        if (values[q->arguments[k]] > 0)
            sum += values[q->arguments[k]] * over_components(&q->components[k], values, p);
    return sum;
}

double tk_cross_entropy_formula(const tk_scalar_distribution *q, const tk_scalar_distribution *p)
{
    return over_components(q->dist, q->values, family_of(p->dist, p->values));
}

double tk_formula_rounding(const tk_scalar_distribution *p)
{
    const family own = family_of(p->dist, p->values);
    const double shape = is(own, "beta")                            ? own.a + own.b
                         : is(own, "gamma") || is(own, "inv_gamma") ? own.a
                                                                    : 0;
    if (shape == 0)
        return 0;
    const double lost = 4 * DBL_EPSILON * shape * (1 + fabs(log(shape)) + fabs(log(own.b)));
    return lost > 1e-10 ? lost : 0;
}
