/* One vector of doubles, as wide as the instruction set being compiled for. Arithmetic and
 * comparisons are the compiler's vector extension; this adds what that lacks. */
#ifndef TK_SIMD_VEC_H
#define TK_SIMD_VEC_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "simd/isa.h"

#ifdef TK_WITHOUT_SLEEF
#include "platform/gamma.h"
#else
#include <sleef.h>
#endif

#if defined(TK_BUILD_AVX512)
#include <immintrin.h>
#define LANES 8
#define INTRINSIC(name) _mm512_##name##_pd
#define SLEEF(name) Sleef_##name##d8_u10avx512f
#elif defined(TK_BUILD_AVX2)
#include <immintrin.h>
#define LANES 4
#define INTRINSIC(name) _mm256_##name##_pd
#define SLEEF(name) Sleef_##name##d4_u10avx2
#else
#define LANES TK_PORTABLE_LANES
#if LANES == 2 && (defined(__x86_64__) || defined(__aarch64__))
#define SLEEF(name) Sleef_##name##d2_u10
#endif
#endif

/* SCALAR(exp) is one lane's function. Without SLEEF it is the C library's, which is slower. */
#ifdef TK_WITHOUT_SLEEF
#undef SLEEF
#define SCALAR(name) name
#else
#define SCALAR(name) Sleef_##name##_u10
#endif

#define VEC_INLINE static inline __attribute__((always_inline))

typedef double vec __attribute__((vector_size(LANES * sizeof(double))));
/* What comparisons give: all bits set in a lane where they hold. */
typedef __typeof__((vec){0} < (vec){0}) vec_mask;
typedef uint64_t vec_bits __attribute__((vector_size(LANES * sizeof(double))));

VEC_INLINE vec vec_all(double x)
{
    return x - (vec){0};
}

VEC_INLINE vec vec_load(const double *from)
{
    vec x;
    memcpy(&x, from, sizeof x);
    return x;
}

VEC_INLINE void vec_store(double *to, vec x)
{
    memcpy(to, &x, sizeof x);
}

/* The first `count` lanes, or all if there are more; the rest hold `filler`. */
VEC_INLINE vec vec_load_some(const double *from, size_t count, double filler)
{
    if (count >= LANES)
        return vec_load(from);
#ifdef TK_BUILD_AVX512
    return _mm512_mask_loadu_pd(vec_all(filler), (__mmask8)((1U << count) - 1), from);
#else
    vec x = vec_all(filler);
    for (size_t lane = 0; lane < count; lane++)
        x[lane] = from[lane];
    return x;
#endif
}

VEC_INLINE void vec_store_some(double *to, size_t count, vec x)
{
    if (count >= LANES) {
        vec_store(to, x);
        return;
    }
#ifdef TK_BUILD_AVX512
    _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), x);
#else
    for (size_t lane = 0; lane < count; lane++)
        to[lane] = x[lane];
#endif
}

VEC_INLINE vec vec_select(vec_mask where, vec yes, vec no)
{
    return (vec)((where & (vec_mask)yes) | (~where & (vec_mask)no));
}

/* Bit i is set where lane i of the mask is. */
VEC_INLINE unsigned vec_mask_bits(vec_mask mask)
{
#if defined(TK_BUILD_AVX512)
    return _mm512_movepi64_mask((__m512i)mask);
#elif defined(TK_BUILD_AVX2)
    return (unsigned)_mm256_movemask_pd((vec)mask);
#else
    unsigned bits = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        bits |= (unsigned)(mask[lane] & 1) << lane;
    return bits;
#endif
}

/* a b + c, rounded once where the instruction set can. */
VEC_INLINE vec vec_fma(vec a, vec b, vec c)
{
#ifdef INTRINSIC
    return INTRINSIC(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

/* Where either is NaN, these give b. */
VEC_INLINE vec vec_max(vec a, vec b)
{
#ifdef INTRINSIC
    return INTRINSIC(max)(a, b);
#else
    return vec_select(a > b, a, b);
#endif
}

VEC_INLINE vec vec_min(vec a, vec b)
{
#ifdef INTRINSIC
    return INTRINSIC(min)(a, b);
#else
    return vec_select(a < b, a, b);
#endif
}

VEC_INLINE vec vec_abs(vec x)
{
    return (vec)((vec_bits)x & INT64_MAX);
}

VEC_INLINE vec vec_sqrt(vec x)
{
#ifdef INTRINSIC
    return INTRINSIC(sqrt)(x);
#else
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
#endif
}

VEC_INLINE double vec_sum(vec x)
{
    double sum = 0;
    for (int lane = 0; lane < LANES / 2; lane++)
        sum += x[lane] + x[lane + LANES / 2];
    return sum;
}

/* Defines vec_NAME as SLEEF's function of that name, good to 1 ulp. */
#ifdef SLEEF
#define VEC_FROM_SLEEF(name)                                                                       \
    VEC_INLINE vec vec_##name(vec x)                                                               \
    {                                                                                              \
        return SLEEF(name)(x);                                                                     \
    }
#else
#define VEC_FROM_SLEEF(name)                                                                       \
    VEC_INLINE vec vec_##name(vec x)                                                               \
    {                                                                                              \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            x[lane] = SCALAR(name)(x[lane]);                                                       \
        return x;                                                                                  \
    }
#endif

VEC_FROM_SLEEF(exp)
VEC_FROM_SLEEF(expm1)
VEC_FROM_SLEEF(log)
VEC_FROM_SLEEF(log1p)
VEC_FROM_SLEEF(tanh)
#ifdef TK_WITHOUT_SLEEF
VEC_INLINE vec vec_lgamma(vec x)
{
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = tk_reentrant_lgamma(x[lane]);
    return x;
}
#else
VEC_FROM_SLEEF(lgamma)
#endif

/* exp for x up to 709, good to 2 ulp; below -708 it gives e^-708, not 0. A call into SLEEF spills
 * every vector register, which in the fused loops costs more than the exponential itself. */
VEC_INLINE vec vec_exp_inline(vec x)
{
    const vec rounder = vec_all(0x1.8p52);
    x = vec_max(vec_all(-708), x);
    const vec shifted = vec_fma(x, vec_all(0x1.71547652b82fep0), rounder), k = shifted - rounder;
    vec r = vec_fma(k, vec_all(-0x1.62e42feep-1), x);
    r = vec_fma(k, vec_all(-0x1.a39ef35793c76p-33), r);
    /* Taylor's series to r^12, in Estrin's order for a short chain of dependencies. */
    const vec r2 = r * r, r4 = r2 * r2;
    const vec low = vec_fma(r2, vec_fma(r, vec_all(1.0 / 120), vec_all(1.0 / 24)),
                            vec_fma(r, vec_all(1.0 / 6), vec_all(0.5)));
    const vec middle = vec_fma(r2, vec_fma(r, vec_all(1.0 / 362880), vec_all(1.0 / 40320)),
                               vec_fma(r, vec_all(1.0 / 5040), vec_all(1.0 / 720)));
    const vec high = vec_fma(r2, vec_all(1.0 / 479001600),
                             vec_fma(r, vec_all(1.0 / 39916800), vec_all(1.0 / 3628800)));
    const vec series = vec_fma(r2, vec_fma(r4, vec_fma(r4, high, middle), low), r);
    const vec power = (vec)(((vec_bits)shifted + 1023) << 52);
    return vec_fma(series, power, power);
}

#endif
