#include "simd/decimals.h"

#include <float.h>

#include "simd/kernels/vec.h"

#if defined(TK_BUILD_AVX2) || defined(TK_BUILD_AVX512)

VEC_INLINE unsigned places_of(__m256i text, char wanted)
{
    return (unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(text, _mm256_set1_epi8(wanted)));
}

/* The cell's digits against the right edge, without its sign or the mark at `point` (or -1). */
VEC_INLINE __m128i align_digits(__m128i text, int length, int point, int negative)
{
    const __m128i from_end =
        _mm_setr_epi8(-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1);
    __m128i source = _mm_add_epi8(from_end, _mm_set1_epi8((char)length));
    source = _mm_add_epi8(source, _mm_cmpgt_epi8(_mm_set1_epi8((char)(point + 1)), source));
    source = _mm_or_si128(source, _mm_cmpgt_epi8(_mm_set1_epi8((char)negative), source));
    return _mm_shuffle_epi8(_mm_sub_epi8(text, _mm_set1_epi8('0')), source);
}

VEC_INLINE int64_t join_digits(__m128i digits)
{
    const __m128i twos = _mm_maddubs_epi16(digits, _mm_set1_epi16(1 << 8 | 10));
    const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    const __m128i eights =
        _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    const int64_t both = _mm_cvtsi128_si64(eights);
    return (both & UINT32_MAX) * 100000000 + (both >> 32);
}

/* A number of up to 15 characters as its digits over a power of ten. */
typedef struct fraction {
    int64_t digits;
    int decimals, negative;
    bool has_point;
} fraction;

VEC_INLINE bool are_digits(__m128i values)
{
    return !_mm_movemask_epi8(_mm_adds_epu8(values, _mm_set1_epi8(128 - 10)));
}

VEC_INLINE bool read_fraction(const char *at, int length, char decimal, fraction *f)
{
    const __m128i text = _mm_loadu_si128((const __m128i *)at);
    const int marks = _mm_movemask_epi8(_mm_cmpeq_epi8(text, _mm_set1_epi8(decimal)));
    const int mark = __builtin_ctz((unsigned)(marks | 1 << length));
    const int negative = *at == '-', has_point = mark < length;
    const __m128i digits = align_digits(text, length, has_point ? mark : -1, negative);
    *f = (fraction){join_digits(digits), length - mark - has_point, negative, has_point};
    return length > negative + has_point && are_digits(digits);
}

static const double POWERS[2][23] = {
    {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
     1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22},
    {-1e0,  -1e1,  -1e2,  -1e3,  -1e4,  -1e5,  -1e6,  -1e7,  -1e8,  -1e9,  -1e10, -1e11,
     -1e12, -1e13, -1e14, -1e15, -1e16, -1e17, -1e18, -1e19, -1e20, -1e21, -1e22}};

/* Such digits and their power of ten are exact as doubles, so one division rounds correctly
 * (Clinger 1990). */
VEC_INLINE bool read_short(const char *at, int length, char decimal, double *value)
{
    fraction f;
    if (!read_fraction(at, length, decimal, &f))
        return false;
    *value = (double)f.digits / POWERS[f.negative][f.decimals];
    return true;
}

_Static_assert(LDBL_MANT_DIG == 64, "read_long needs x87's long double");

/* With eight more digits they are exact in x87's 64 bits. Rounding that quotient again can only go
 * wrong if it lies just halfway between two doubles. */
VEC_INLINE bool read_long(const char *at, int length, char decimal, double *value)
{
    const __m128i last_text = _mm_loadl_epi64((const __m128i *)(at + length - 8));
    const __m128i last = _mm_slli_si128(_mm_sub_epi8(last_text, _mm_set1_epi8('0')), 8);
    fraction f;
    if (!read_fraction(at, length - 8, decimal, &f) || !are_digits(last) ||
        f.digits >= INT64_MAX / 100000000)
        return false;
    const long double quotient = (long double)(f.digits * 100000000 + join_digits(last)) /
                                 POWERS[f.negative][f.has_point ? f.decimals + 8 : 0];
    uint64_t mantissa;
    memcpy(&mantissa, &quotient, sizeof mantissa);
    *value = (double)quotient;
    return (mantissa & 0x7FF) != 0x400;
}

static size_t parse(const char **from, const char *end, char separator, char decimal, size_t most,
                    double *values)
{
    const char *at = *from;
    size_t count = 0;
    for (; count < most; count++) {
        const unsigned ends = places_of(_mm256_loadu_si256((const __m256i *)at), separator);
        const int length = __builtin_ctz(ends | 1U << 24);
        if (length == 24 || at + length >= end ||
            !(length < 16 ? read_short(at, length, decimal, &values[count])
                          : read_long(at, length, decimal, &values[count])))
            break;
        at += length + 1;
    }
    *from = at;
    return count;
}

static size_t pass_over(const char **from, const char *end, char separator, size_t most)
{
    size_t count = 0;
    for (const char *at = *from; end - at >= 32; at += 32) {
        const __m256i text = _mm256_loadu_si256((const __m256i *)at);
        const unsigned ends = places_of(text, separator);
        const size_t found = (size_t)__builtin_popcount(ends);
        if (count + found > most || !ends || places_of(text, '"') | places_of(text, '['))
            break;
        count += found;
        *from = at + 32 - __builtin_clz(ends);
    }
    return count;
}

#else

/* Without byte shuffles the general parser is as quick. */
static size_t parse(const char **from, const char *end, char separator, char decimal, size_t most,
                    double *values)
{
    (void)from, (void)end, (void)separator, (void)decimal, (void)most, (void)values;
    return 0;
}

static size_t pass_over(const char **from, const char *end, char separator, size_t most)
{
    size_t count = 0;
    for (const char *at = *from; at < end && count < most && *at != '"' && *at != '['; at++) {
        count += *at == separator;
        *from = *at == separator ? at + 1 : *from;
    }
    return count;
}

#endif

TK_KERNELS(tk_decimals_kernels) = {.parse = parse, .pass_over = pass_over};
