#include "simd/importance.h"

#include "simd/kernels/vec.h"

/* Up to this range of log-likelihoods, no density or ratio underflows. */
static const double NARROW = 700;
static const double LOG_2 = 0x1.62e42fefa39efp-1;

/* exp(x) and exp(-x) for |x| up to NARROW. They share the reduction and both halves of Taylor's
 * series, so the second is nearly free. */
VEC_INLINE void exp_both_ways(vec x, vec *up, vec *down)
{
    const vec rounder = vec_all(0x1.8p52);
    const vec shifted = vec_fma(x, vec_all(1 / LOG_2), rounder);
    const vec r = vec_fma(shifted - rounder, vec_all(-LOG_2), x), r2 = r * r;
    vec even = vec_fma(r2, vec_all(1.0 / 479001600), vec_all(1.0 / 3628800));
    even = vec_fma(r2, vec_fma(r2, even, vec_all(1.0 / 40320)), vec_all(1.0 / 720));
    even = vec_fma(r2, vec_fma(r2, even, vec_all(1.0 / 24)), vec_all(0.5));
    even = vec_fma(r2, even, vec_all(1));
    vec odd = vec_fma(r2, vec_all(1.0 / 39916800), vec_all(1.0 / 362880));
    odd = vec_fma(r2, vec_fma(r2, odd, vec_all(1.0 / 5040)), vec_all(1.0 / 120));
    odd = r * vec_fma(r2, vec_fma(r2, odd, vec_all(1.0 / 6)), vec_all(1));
    const vec_bits exponent = (vec_bits)shifted << 52;
    *up = (vec)((vec_bits)(even + odd) + exponent);
    *down = (vec)((vec_bits)(even - odd) - exponent);
}

static tk_draw_sums exponentiate(const double *log_lik, size_t count, const tk_extent *extent,
                                 double *densities, double *ratios)
{
    const double low = extent->low, high = extent->high, mean = extent->mean;
    const double least_ratio = exp(low - high);
    vec density_sum = {0}, ratio_sum = {0}, squares = {0};
    size_t i = 0;
    for (; i + LANES <= count && high - low <= NARROW; i += LANES) {
        const vec l = vec_load(log_lik + i), offset = l - mean;
        vec density, ratio;
        exp_both_ways(l - high, &density, &ratio);
        ratio *= least_ratio;
        vec_store(densities + i, density);
        vec_store(ratios + i, ratio);
        density_sum += density;
        ratio_sum += ratio;
        squares = vec_fma(offset, offset, squares);
    }
    for (; i < count; i += LANES) {
        const vec density = vec_exp(vec_load_some(log_lik + i, count - i, -INFINITY) - high);
        const vec ratio = vec_exp(low - vec_load_some(log_lik + i, count - i, INFINITY));
        const vec offset = vec_load_some(log_lik + i, count - i, mean) - mean;
        vec_store_some(densities + i, count - i, density);
        vec_store_some(ratios + i, count - i, ratio);
        density_sum += density;
        ratio_sum += ratio;
        squares = vec_fma(offset, offset, squares);
    }
    return (tk_draw_sums){vec_sum(density_sum), vec_sum(ratio_sum), vec_sum(squares)};
}

static tk_power_sums shortfalls(const double *x, size_t count, double cap, double scale)
{
    enum { CHAINS = 4, STEP = CHAINS * LANES };
    vec first[CHAINS] = {{0}}, second[CHAINS] = {{0}};
    size_t i = 0;
    for (; i + STEP <= count; i += STEP)
        for (size_t c = 0; c < CHAINS; c++) {
            const vec d = (vec_min(vec_load(x + i + c * LANES), vec_all(cap)) - cap) * scale;
            first[c] += d;
            second[c] = vec_fma(d, d, second[c]);
        }
    for (; i < count; i += LANES) {
        const vec d = (vec_min(vec_load_some(x + i, count - i, cap), vec_all(cap)) - cap) * scale;
        first[0] += d;
        second[0] = vec_fma(d, d, second[0]);
    }
    return (tk_power_sums){vec_sum((first[0] + first[1]) + (first[2] + first[3])),
                           vec_sum((second[0] + second[1]) + (second[2] + second[3]))};
}

/* Moves the binary exponent of positive x into `exponents`, and returns what is left. */
VEC_INLINE vec take_exponent(vec x, vec *exponents)
{
    const vec_bits bits = (vec_bits)x, one = (vec_bits)vec_all(1);
    *exponents += (vec)(bits >> 52 | (vec_bits)vec_all(0x1p52)) - (0x1p52 + 1023);
    return (vec)((bits << 12 >> 12) | one);
}

/* The logarithm of a product costs one multiplication a term, not one logarithm. */
static void log_products(const double *x, size_t count, const double *slopes, size_t slope_count,
                         double widest, double *out)
{
    enum { CHAINS = 4 };
    const size_t safe_run = (size_t)(1020 / (ilogb(widest) + 1));
    const vec one = vec_all(1);
    for (size_t g = 0; g < slope_count; g += LANES) {
        const vec slope = vec_load(slopes + g);
        vec product = one, exponents = {0};
        for (size_t m = 0; m < count;) {
            const size_t end = count - m > safe_run ? m + safe_run : count;
            vec partial[CHAINS] = {product, one, one, one};
            for (; m + CHAINS <= end; m += CHAINS)
                for (size_t c = 0; c < CHAINS; c++)
                    partial[c] *= vec_fma(slope, vec_all(x[m + c]), one);
            for (; m < end; m++)
                partial[0] *= vec_fma(slope, vec_all(x[m]), one);
            product =
                take_exponent((partial[0] * partial[1]) * (partial[2] * partial[3]), &exponents);
        }
        vec_store(out + g, vec_fma(exponents, vec_all(LOG_2), vec_log(product)));
    }
}

static void pareto_quantiles(const double *x, size_t count, double origin, double shape,
                             double scale, double base, double *out)
{
    /* Subtracting 1 loses the digits of a small shape, and the inline exp cannot overflow. */
    const bool plain = fabs(shape) > 1e-3 && fabs(shape) < 20;
    for (size_t i = 0; i < count; i += LANES) {
        const vec power = shape * (origin - vec_load_some(x + i, count - i, origin));
        const vec growth = plain ? vec_exp_inline(power) - 1 : vec_expm1(power);
        vec_store_some(out + i, count - i, vec_min(vec_all(1), base + scale * growth));
    }
}

static void add_relative(const double *x, size_t count, double cap, double scale, double *sums)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += scale * (x[i] < cap ? x[i] : cap) - 1;
}

static void add_squares(const double *x, size_t count, double mean, double variance, double *sums)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += (x[i] - mean) * (x[i] - mean) - variance;
}

TK_KERNELS(tk_importance_kernels) = {.exponentiate = exponentiate,
                                     .shortfalls = shortfalls,
                                     .log_products = log_products,
                                     .pareto_quantiles = pareto_quantiles,
                                     .add_relative = add_relative,
                                     .add_squares = add_squares};
