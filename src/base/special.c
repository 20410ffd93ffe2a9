/* Digamma and trigamma by their asymptotic series, with the Bernoulli numbers B:
 *   psi(x)  = log x - 1 / (2 x) - sum_k B_2k / (2 k x^(2 k)),
 *   psi'(x) = 1 / x + 1 / (2 x^2) + sum_k B_2k / x^(2 k + 1).
 *
 * A small x is first raised by psi(x) = psi(x + 1) - 1 / x. O(1). */
#include "base/special.h"

#include <math.h>
#include <stdlib.h>

#include "platform/gamma.h"

/* From here up, the asymptotic series below are good to 1e-15. */
static const double SERIES_FROM = 12;

/* B_2, B_4, ..., B_14 */
static const double BERNOULLI[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6};
enum { TERMS = sizeof BERNOULLI / sizeof *BERNOULLI };

double tk_lgamma(double x)
{
    return tk_reentrant_lgamma(x);
}

double tk_digamma(double x)
{
    if (!(x > 0))
        return NAN;
    double shift = 0, series = 0;
    while (x < SERIES_FROM)
        shift += 1 / x++;
    for (int k = TERMS; k > 0; k--)
        series = (series + BERNOULLI[k - 1] / (2 * k)) / (x * x);
    return log(x) - 0.5 / x - series - shift;
}

double tk_trigamma(double x)
{
    if (!(x > 0))
        return NAN;
    double shift = 0, series = 0;
    while (x < SERIES_FROM)
        shift += pow(x++, -2);
    for (int k = TERMS; k > 0; k--)
        series = (series + BERNOULLI[k - 1]) / (x * x);
    return (1 + 0.5 / x + series) / x + shift;
}

/* Abramowitz and Stegun 26.2.23, then Halley's iteration, which triples the digits. */
double tk_normal_quantile(double p)
{
    const double tail = p < 0.5 ? p : 1 - p, t = sqrt(-2 * log(tail));
    double x = (2.515517 + t * (0.802853 + t * 0.010328)) /
                   (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
               t;
    for (int step = 0; step < 2; step++) {
        const double newton_step = (erfc(-x / sqrt(2)) / 2 - tail) * exp((x * x + TK_LOG_2PI) / 2);
        x -= newton_step / (1 + x * newton_step / 2);
    }
    return p < 0.5 ? x : -x;
}

double tk_log_sum_exp(const double *x, size_t count)
{
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        top = x[i] > top || isnan(x[i]) ? x[i] : top;
    if (!isfinite(top))
        return top;
    for (size_t i = 0; i < count; i++)
        sum += exp(x[i] - top);
    return top + log(sum);
}

size_t tk_place_among(const double *values, size_t stride, size_t count, size_t index)
{
    const double own = values[index * stride];
    size_t place = 0;
    for (size_t other = 0; other < count; other++)
        place += values[other * stride] < own || (values[other * stride] == own && other < index);
    return place;
}

static int ascending(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
}

void tk_sort_numbers(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
}
