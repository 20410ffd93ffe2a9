/* Scalar special functions. */
#ifndef TK_BASE_SPECIAL_H
#define TK_BASE_SPECIAL_H

#include <stddef.h>

#define TK_PI 3.14159265358979323846
#define TK_LOG_2PI 1.83787706640934548356

/* Unlike libm's lgamma, this writes no global. */
double tk_lgamma(double x);

/* The first and second derivatives of lgamma, for x > 0. */
double tk_digamma(double x);
double tk_trigamma(double x);

/* The standard normal's quantile function, for 0 < p < 1. */
double tk_normal_quantile(double p);

/* log(sum(exp(x))), without overflow. */
double tk_log_sum_exp(const double *x, size_t count);

/* Ascending, with NaN last. */
void tk_sort_numbers(double *values, size_t count);

/* How many of `count` values, `stride` apart, come before number `index` in ascending order. */
size_t tk_place_among(const double *values, size_t stride, size_t count, size_t index);

static inline size_t tk_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t tk_max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

#endif
