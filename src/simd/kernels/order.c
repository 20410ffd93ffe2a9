#include "simd/order.h"

#include "simd/kernels/square.h"

static size_t count_below(const double *x, size_t count, double bound)
{
    vec_bits tally = {0};
    size_t i = 0, below = 0;
    for (; i + LANES <= count; i += LANES)
        tally -= (vec_bits)(vec_load(x + i) < vec_all(bound));
    for (; i < count; i++)
        below += x[i] < bound;
    for (int lane = 0; lane < LANES; lane++)
        below += tally[lane];
    return below;
}

/* Stores the lanes below `bound` side by side, and anything after them. Returns their number. */
VEC_INLINE size_t store_below(double *out, vec x, double bound)
{
#if defined(TK_BUILD_AVX512)
    const __mmask8 bits = _mm512_cmp_pd_mask(x, vec_all(bound), _CMP_LT_OQ);
    /* Merging into x, as zeroing would wait for the register's last use on AMD's processors. */
    vec_store(out, _mm512_mask_compress_pd(x, bits, x));
    return (size_t)__builtin_popcount(bits);
#elif defined(TK_BUILD_AVX2)
#define LANE(lane) ((2LL * (lane) + 1) << 32 | 2LL * (lane))
#define PICK(a, b, c)                                                                              \
    {                                                                                              \
        LANE(a), LANE(b), LANE(c), LANE(3)                                                         \
    }
    static const __m256i PICKS[16] = {PICK(0, 0, 0), PICK(0, 0, 0), PICK(1, 0, 0), PICK(0, 1, 0),
                                      PICK(2, 0, 0), PICK(0, 2, 0), PICK(1, 2, 0), PICK(0, 1, 2),
                                      PICK(3, 0, 0), PICK(0, 3, 0), PICK(1, 3, 0), PICK(0, 1, 3),
                                      PICK(2, 3, 0), PICK(0, 2, 3), PICK(1, 2, 3), PICK(0, 1, 2)};
    const unsigned bits = vec_mask_bits(x < vec_all(bound));
    vec_store(out, (vec)_mm256_permutevar8x32_ps((__m256)x, PICKS[bits]));
    return (size_t)__builtin_popcount(bits);
#else
    size_t kept = 0;
    for (int lane = 0; lane < LANES; lane++) {
        out[kept] = x[lane];
        kept += x[lane] < bound;
    }
    return kept;
#endif
}

static size_t keep_below(const double *x, size_t count, double bound, double *out)
{
    size_t i = 0, kept = 0;
#pragma GCC unroll 4
    for (; i + LANES <= count; i += LANES)
        kept += store_below(out + kept, vec_load(x + i), bound);
    for (; i < count; i++)
        if (x[i] < bound)
            out[kept++] = x[i];
    return kept;
}

/* The sort is Batcher's bitonic network, with rank r at vector r % vectors and lane r / vectors.
 * Nearly every step then compares whole vectors, eight of them at a time in registers.
 * O(count log(count)^2). */
enum { GROUP = 8 };

VEC_INLINE void order_pair(vec *low, vec *high)
{
    const vec least = vec_min(*low, *high);
    *high = vec_max(*low, *high);
    *low = least;
}

/* Orders each member of the group with the one whose index differs by the bits of `flip`. */
VEC_INLINE void order_group(vec *group, size_t flip)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++)
        if (i < (i ^ flip))
            order_pair(&group[i], &group[i ^ flip]);
}

/* The last three steps of a merge; with `from_scratch`, the steps before them too. */
VEC_INLINE void finish_groups(double *x, size_t vectors, bool from_scratch)
{
    for (size_t first = 0; first < vectors; first += GROUP) {
        vec group[GROUP];
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            group[i] = vec_load(x + (first + i) * LANES);
        if (from_scratch) {
            order_group(group, 1);
            order_group(group, 3);
            order_group(group, 1);
        }
        order_group(group, from_scratch ? 7 : 4);
        order_group(group, 2);
        order_group(group, 1);
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            vec_store(x + (first + i) * LANES, group[i]);
    }
}

/* One step within each run of 2 `half` vectors: across the middle, or mirrored about it. */
VEC_INLINE void order_runs(double *x, size_t vectors, size_t half, bool mirrored)
{
    for (size_t run = 0; run < vectors; run += 2 * half)
#pragma GCC unroll 4
        for (size_t i = 0; i < half; i++) {
            double *low = x + (run + i) * LANES;
            double *high = x + (run + (mirrored ? 2 * half - 1 - i : half + i)) * LANES;
            vec a = vec_load(low), b = vec_load(high);
            order_pair(&a, &b);
            vec_store(low, a);
            vec_store(high, b);
        }
}

static void finish_merge(double *x, size_t vectors, size_t half)
{
    for (; half >= GROUP; half /= 2)
        order_runs(x, vectors, half, false);
    finish_groups(x, vectors, false);
}

VEC_INLINE vec flip_lanes(vec x, size_t flip)
{
    vec flipped = x;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++)
        flipped[lane] = x[lane ^ flip];
    return flipped;
}

/* One step between lanes `half` apart, or mirrored within runs of 2 `half` lanes. */
VEC_INLINE void order_lanes(double *x, size_t vectors, size_t half, bool mirrored)
{
    const size_t flip = mirrored ? 2 * half - 1 : half;
    vec_bits upper_lanes = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        upper_lanes[lane] = lane & half ? UINT64_MAX : 0;
    const vec_mask upper = (vec_mask)upper_lanes;
    for (size_t i = 0; i < (mirrored ? vectors / 2 : vectors); i++) {
        double *here = x + i * LANES, *there = mirrored ? x + (vectors - 1 - i) * LANES : here;
        vec low = vec_load(here), high = flip_lanes(vec_load(there), flip);
        order_pair(&low, &high);
        vec_store(here, vec_select(upper, high, low));
        if (mirrored)
            vec_store(there, flip_lanes(vec_select(upper, low, high), flip));
    }
}

static void sort(double *x, size_t count, double *out)
{
    const size_t vectors = count / LANES;
    finish_groups(x, vectors, true);
    for (size_t half = GROUP; half < vectors; half *= 2) {
        order_runs(x, vectors, half, true);
        finish_merge(x, vectors, half / 2);
    }
#pragma GCC unroll 3
    for (size_t lanes = 1; lanes < LANES; lanes *= 2) {
        order_lanes(x, vectors, lanes, true);
#pragma GCC unroll 2
        for (size_t half = lanes / 2; half > 0; half /= 2)
            order_lanes(x, vectors, half, false);
        finish_merge(x, vectors, vectors / 2);
    }
    for (size_t i = 0; i < vectors; i += LANES)
        vec_transpose(x + i * LANES, LANES, out + i, vectors);
}

TK_KERNELS(tk_order_kernels) = {.count_below = count_below, .keep_below = keep_below, .sort = sort};
