/* The regularised incomplete gamma and beta functions (Abramowitz and Stegun 6.5 and 26.5):
 *   P(a, x)   = the integral from 0 to x of t^(a - 1) exp(-t) / Gamma(a),
 *   I_x(a, b) = the integral from 0 to x of t^(a - 1) (1 - t)^(b - 1) / B(a, b).
 *
 * The logarithm of the tail on x's side of the mean comes from a series or a continued fraction,
 * and the other tail is its complement. O(sqrt(a)) terms, for the larger shape a. */
#include "base/tails.h"

#include <math.h>
#include <stdbool.h>

#include "base/special.h"

/* Past this many terms, a series or a continued fraction gives NaN. */
enum { MAX_TERMS = 100000 };
static const double STIRLING_FROM = 30, MILLS_FROM = -35;
static const double SERIES_TOLERANCE = 1e-16, FRACTION_TOLERANCE = 1e-15;
static const double TINY = 1e-300; /* stands for 0 in a divisor */

/* Where erfc nears underflow, Mills' series (Abramowitz and Stegun 26.2.12) takes over. */
double tk_log_normal_cdf(double x)
{
    if (x > 0)
        return log1p(-erfc(x * M_SQRT1_2) / 2);
    if (x > MILLS_FROM)
        return log(erfc(-x * M_SQRT1_2) / 2);
    const double r = 1 / (x * x);
    return -(x * x + TK_LOG_2PI) / 2 - log(-x) +
           log1p(r * (-1 + r * (3 + r * (-15 + r * (105 - r * 945)))));
}

/* What Stirling's formula leaves of lgamma, and its derivative. */
static double stirling_rest(double x)
{
    const double r = 1 / (x * x);
    return (1.0 / 12 + r * (-1.0 / 360 + r * (1.0 / 1260 - r / 1680))) / x;
}

static double stirling_rest_derivative(double x)
{
    const double r = 1 / (x * x);
    return r * (-1.0 / 12 + r * (1.0 / 120 + r * (-1.0 / 252 + r / 240)));
}

double tk_log_rising(double a, double b)
{
    if (a < STIRLING_FROM)
        return tk_lgamma(a + b) - tk_lgamma(a) - b * log(a);
    return (a + b - 0.5) * log1p(b / a) - b + (stirling_rest(a + b) - stirling_rest(a));
}

double tk_log_rising_derivative(double a, double b)
{
    if (a < STIRLING_FROM)
        return tk_digamma(a + b) - tk_digamma(a) - b / a;
    return log1p(b / a) - b / a + b / (2 * a * (a + b)) +
           (stirling_rest_derivative(a + b) - stirling_rest_derivative(a));
}

/* A continued fraction 1 / (b0 + a1 / (b1 + ...)) by Lentz's method (1976). */
typedef struct fraction {
    double value, above, below;
} fraction;

static double off_zero(double x)
{
    return fabs(x) < TINY ? TINY : x;
}

static fraction fraction_start(double b0)
{
    return (fraction){.value = 1 / off_zero(b0), .above = 1e300, .below = 1 / off_zero(b0)};
}

/* Whether the term changed the value no more. */
static bool fraction_extend(fraction *f, double a, double b)
{
    f->below = 1 / off_zero(b + a * f->below);
    f->above = off_zero(b + a / f->above);
    f->value *= f->above * f->below;
    return !(fabs(f->above * f->below - 1) > FRACTION_TOLERANCE);
}

/* Abramowitz and Stegun 6.5.29 for the lower tail and 6.5.31 for the upper. */
static double log_gamma_tail(double a, double x, bool lower)
{
    const double log_front = a * log(x) - x - tk_lgamma(a);
    fraction f = fraction_start(x + 1 - a);
    double term = 1 / a, sum = term;
    for (int k = 1; k < MAX_TERMS; k++) {
        if (lower) {
            term *= x / (a + k);
            sum += term;
            if (!(term > sum * SERIES_TOLERANCE))
                return log_front + log(sum);
        } else if (fraction_extend(&f, k * (a - k), x + 1 - a + 2 * k)) {
            return log_front + log(f.value);
        }
    }
    return NAN;
}

/* log(1 - exp(x)), by Maechler's (2012) two cases. A tail may have rounded to just above 1. */
static double log_complement(double x)
{
    return x > -M_LN2 ? log(-expm1(fmin(x, 0))) : log1p(-exp(x));
}

static double log_incomplete_gamma(double a, double x, bool lower)
{
    if (a <= 0 || x == INFINITY)
        return lower ? 0 : -INFINITY;
    if (x <= 0)
        return lower ? -INFINITY : 0;
    const bool sum_lower = x < a + 1;
    const double tail = log_gamma_tail(a, x, sum_lower);
    return sum_lower == lower ? tail : log_complement(tail);
}

double tk_log_gamma_p(double a, double x)
{
    return log_incomplete_gamma(a, x, true);
}

double tk_log_gamma_q(double a, double x)
{
    return log_incomplete_gamma(a, x, false);
}

double tk_gamma_p(double a, double x)
{
    return exp(tk_log_gamma_p(a, x));
}

double tk_gamma_q(double a, double x)
{
    return exp(tk_log_gamma_q(a, x));
}

/* Abramowitz and Stegun 26.5.8, for x below about the mean; `rest` is 1 - x. */
static double log_beta_tail(double a, double b, double x, double rest)
{
    const double large = fmax(a, b), small = fmin(a, b);
    const double log_beta = tk_lgamma(small) - tk_log_rising(large, small) - small * log(large);
    const double log_front = a * log(x) + b * log(rest) - log_beta;
    fraction f = fraction_start(1 - (a + b) * x / (a + 1));
    f.above = 1; /* the start has taken the first two terms at once */
    for (int k = 1; k < MAX_TERMS; k++) {
        const double at = a + 2 * k;
        fraction_extend(&f, k * (b - k) * x / ((at - 1) * at), 1);
        if (fraction_extend(&f, -(a + k) * (a + b + k) * x / (at * (at + 1)), 1))
            return log_front + log(f.value / a);
    }
    return NAN;
}

static bool beta_is_lower(double a, double b, double x)
{
    return x < (a + 1) / (a + b + 2);
}

double tk_log_beta_i(double a, double b, double x)
{
    if (a <= 0 || b <= 0)
        return a <= 0 ? 0 : -INFINITY;
    if (x <= 0 || x >= 1)
        return x >= 1 ? 0 : -INFINITY;
    return beta_is_lower(a, b, x) ? log_beta_tail(a, b, x, 1 - x)
                                  : log_complement(log_beta_tail(b, a, 1 - x, x));
}

double tk_beta_i(double a, double b, double x)
{
    return exp(tk_log_beta_i(a, b, x));
}

/* Derivatives in a shape have no closed form. A tail's logarithm is nearly linear in the shape,
 * so a five-point difference of it is good to about 1e-9. */
static const double STENCIL[4][2] = {{-2, 1}, {-1, -8}, {1, 8}, {2, -1}};
static const double RELATIVE_STEP = 1e-3;

static double shape_step(double a)
{
    return RELATIVE_STEP * fmin(a, sqrt(a));
}

double tk_gamma_p_derivative(double a, double x)
{
    const bool lower = x < a + 1;
    const double tail = exp(log_incomplete_gamma(a, x, lower)), step = shape_step(a);
    if (a <= 0 || tail < TINY)
        return 0;
    double sum = 0;
    for (int k = 0; k < 4; k++)
        sum += STENCIL[k][1] * log_gamma_tail(a + STENCIL[k][0] * step, x, lower);
    return (lower ? tail : -tail) * sum / (12 * step);
}

double tk_beta_i_derivative(double a, double b, double x)
{
    if (a <= 0 || b <= 0 || x <= 0 || x >= 1)
        return 0;
    const bool lower = beta_is_lower(a, b, x);
    const double tail = exp(lower ? log_beta_tail(a, b, x, 1 - x) : log_beta_tail(b, a, 1 - x, x));
    const double step = shape_step(a);
    if (tail < TINY)
        return 0;
    double sum = 0;
    for (int k = 0; k < 4; k++) {
        const double moved = a + STENCIL[k][0] * step;
        sum += STENCIL[k][1] *
               (lower ? log_beta_tail(moved, b, x, 1 - x) : log_beta_tail(b, moved, 1 - x, x));
    }
    return (lower ? tail : -tail) * sum / (12 * step);
}
