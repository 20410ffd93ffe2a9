/* Inline vector functions over the whole range of doubles, good to a few ulp. */
#ifndef TK_SIMD_FUNCTIONS_H
#define TK_SIMD_FUNCTIONS_H

#include <float.h>

#include "simd/isa.h"
#include "simd/kernels/vec.h"

VEC_INLINE bool vec_every(vec_mask mask)
{
    return vec_mask_bits(mask) == (1u << LANES) - 1;
}

VEC_INLINE vec vec_where(vec_mask mask, vec x)
{
    return (vec)(mask & (vec_mask)x);
}

/* Set in the lanes that hold rows, when `left` of them remain. */
VEC_INLINE vec_mask vec_within(size_t left)
{
    static const double LANE[TK_MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vec_load(LANE) < (double)(int)left;
}

VEC_INLINE vec_mask vec_is_normal(vec x)
{
    return (x >= DBL_MIN) & (x <= DBL_MAX);
}

/* exp for x up to 709, with 0 below -708. */
VEC_INLINE vec vec_exp_down(vec x)
{
    return vec_where(~(x < -708), vec_exp_inline(x));
}

VEC_INLINE vec vec_exp_any(vec x)
{
    return __builtin_expect(vec_every(vec_abs(x) < 708), 1) ? vec_exp_inline(x) : vec_exp(x);
}

/* With x = 2^k m and s = (m - 1) / (m + 1), log m is 2 atanh s, and |s| < 0.172. */
VEC_INLINE vec vec_log_normal(vec x)
{
    const uint64_t root_half = 0x3FE6A09E667F3BCD, one = 0x3FF0000000000000;
    const vec_bits shifted = (vec_bits)x + (one - root_half);
    const vec k = (vec)(shifted >> 52 | (vec_bits)vec_all(0x1p52)) - (0x1p52 + 1023);
    const vec m = (vec)((shifted & ((1ull << 52) - 1)) + root_half);
    const vec s = (m - 1) / (m + 1), z = s * s, z2 = z * z, z4 = z2 * z2;
    const vec low = vec_fma(z2, vec_fma(z, vec_all(2.0 / 9), vec_all(2.0 / 7)),
                            vec_fma(z, vec_all(2.0 / 5), vec_all(2.0 / 3)));
    const vec high = vec_fma(z2, vec_fma(z, vec_all(2.0 / 17), vec_all(2.0 / 15)),
                             vec_fma(z, vec_all(2.0 / 13), vec_all(2.0 / 11)));
    const vec series = vec_fma(z4, vec_fma(z4, vec_all(2.0 / 19), high), low);
    return vec_fma(k, vec_all(M_LN2), s * vec_fma(z, series, vec_all(2)));
}

VEC_INLINE vec vec_log_any(vec x)
{
    return __builtin_expect(vec_every(vec_is_normal(x)), 1) ? vec_log_normal(x) : vec_log(x);
}

/* The second term puts back what rounding 1 + x lost. */
VEC_INLINE vec vec_log1p_any(vec x)
{
    const vec u = 1 + x;
    return vec_log_any(u) + vec_where(vec_is_normal(u), (x - (u - 1)) / u);
}

/* With 2x = k log 2 + r, Pade's e^r = (p + q) / (p - q) turns tanh into one quotient, which keeps
 * its digits near 0. */
VEC_INLINE vec vec_tanh_any(vec x)
{
    const vec rounder = vec_all(0x1.8p52);
    x = vec_min(vec_all(20), vec_max(vec_all(-20), x));
    const vec shifted = vec_fma(x, vec_all(2 / M_LN2), rounder);
    const vec h = vec_fma(shifted - rounder, vec_all(-M_LN2 / 2), x), z = h * h; /* h is r / 2 */
    const vec p = vec_fma(z, vec_fma(z, z + 210, vec_all(4725)), vec_all(10395));
    const vec q = h * vec_fma(z, vec_fma(z, vec_all(21), vec_all(1260)), vec_all(10395));
    const vec power = (vec)(((vec_bits)shifted + 1023) << 52), less = power - 1, more = power + 1;
    return vec_fma(less, p, more * q) / vec_fma(more, p, less * q);
}

/* The gamma function's relatives are shifted up by this, to where Stirling's series serves. */
enum { GAMMA_SHIFT = 10 };

typedef struct vec_rise {
    vec shifted; /* x, or x + GAMMA_SHIFT */
    vec product; /* of the values stepped over, and its derivative */
    vec derivative;
} vec_rise;

VEC_INLINE vec_rise vec_shift_up(vec x, vec_mask is_small)
{
    vec product = x, derivative = vec_all(1);
    for (int j = 1; j < GAMMA_SHIFT; j++) {
        derivative = vec_fma(derivative, x + (double)j, product);
        product *= x + (double)j;
    }
    return (vec_rise){x + vec_where(is_small, vec_all(GAMMA_SHIFT)),
                      vec_select(is_small, product, vec_all(1)), vec_where(is_small, derivative)};
}

VEC_INLINE vec vec_stirling_rest(vec x)
{
    const vec r = 1 / x, z = r * r;
    return r *
           (1.0 / 12 +
            z * (-1.0 / 360 +
                 z * (1.0 / 1260 + z * (-1.0 / 1680 + z * (1.0 / 1188 + z * (-691.0 / 360360))))));
}

VEC_INLINE vec vec_stirling_rest_derivative(vec x)
{
    const vec z = 1 / (x * x);
    return z * (-1.0 / 12 +
                z * (1.0 / 120 +
                     z * (-1.0 / 252 + z * (1.0 / 240 + z * (-1.0 / 132 + z * (691.0 / 32760))))));
}

/* These four are good to about 1e-14 in absolute terms, for positive arguments. */
VEC_INLINE vec vec_lgamma_positive(vec x)
{
    const vec_rise up = vec_shift_up(x, x < (double)GAMMA_SHIFT);
    return (up.shifted - 0.5) * vec_log_any(up.shifted) - up.shifted + 0.91893853320467274178 +
           vec_stirling_rest(up.shifted) - vec_log_any(up.product);
}

VEC_INLINE vec vec_digamma_positive(vec x)
{
    const vec_rise up = vec_shift_up(x, x < (double)GAMMA_SHIFT);
    return vec_log_any(up.shifted) - 0.5 / up.shifted + vec_stirling_rest_derivative(up.shifted) -
           up.derivative / up.product;
}

VEC_INLINE vec vec_log_rising(vec a, vec b)
{
    const vec_mask is_small = a < (double)GAMMA_SHIFT;
    const vec_rise from = vec_shift_up(a, is_small), to = vec_shift_up(a + b, is_small);
    return (to.shifted - 0.5) * vec_log1p_any(b / from.shifted) - b +
           (vec_stirling_rest(to.shifted) - vec_stirling_rest(from.shifted)) +
           b * vec_log_any(from.shifted / a) - vec_log_any(to.product / from.product);
}

VEC_INLINE vec vec_log_rising_derivative(vec a, vec b)
{
    const vec_mask is_small = a < (double)GAMMA_SHIFT;
    const vec_rise from = vec_shift_up(a, is_small), to = vec_shift_up(a + b, is_small);
    return vec_log1p_any(b / from.shifted) - b / a + b / (2 * from.shifted * to.shifted) +
           (vec_stirling_rest_derivative(to.shifted) - vec_stirling_rest_derivative(from.shifted)) +
           (from.derivative / from.product - to.derivative / to.product);
}

#endif
