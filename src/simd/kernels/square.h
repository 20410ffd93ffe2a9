/* Transposing a square of LANES rows of LANES doubles in registers. */
#ifndef TK_SIMD_SQUARE_H
#define TK_SIMD_SQUARE_H

#include "simd/kernels/vec.h"

/* columns[c][r] = rows[r * stride + c]. Loading halves from rows two apart saves one round of the
 * slow shuffles across 128-bit lanes. */
VEC_INLINE void vec_load_columns(const double *rows, size_t stride, vec *columns)
{
#if defined(TK_BUILD_AVX512)
    enum { HALF = LANES / 2, EVEN_PAIRS = 0x88, ODD_PAIRS = 0xDD };
#pragma GCC unroll 2
    for (size_t c = 0; c < LANES; c += HALF) {
        vec joined[HALF];
#pragma GCC unroll 4
        for (size_t j = 0; j < HALF; j++) {
            const double *at = rows + (j + (j & 2)) * stride + c;
            joined[j] = _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(at)),
                                           _mm256_loadu_pd(at + 2 * stride), 1);
        }
        const vec even[] = {_mm512_unpacklo_pd(joined[0], joined[1]),
                            _mm512_unpacklo_pd(joined[2], joined[3])};
        const vec odd[] = {_mm512_unpackhi_pd(joined[0], joined[1]),
                           _mm512_unpackhi_pd(joined[2], joined[3])};
        columns[c] = _mm512_shuffle_f64x2(even[0], even[1], EVEN_PAIRS);
        columns[c + 1] = _mm512_shuffle_f64x2(odd[0], odd[1], EVEN_PAIRS);
        columns[c + 2] = _mm512_shuffle_f64x2(even[0], even[1], ODD_PAIRS);
        columns[c + 3] = _mm512_shuffle_f64x2(odd[0], odd[1], ODD_PAIRS);
    }
#elif defined(TK_BUILD_AVX2)
    for (size_t c = 0; c < LANES; c += 2) {
        const vec even = _mm256_loadu2_m128d(rows + c + 2 * stride, rows + c);
        const vec odd = _mm256_loadu2_m128d(rows + c + 3 * stride, rows + c + stride);
        columns[c] = _mm256_unpacklo_pd(even, odd);
        columns[c + 1] = _mm256_unpackhi_pd(even, odd);
    }
#else
    for (size_t c = 0; c < LANES; c++) {
        double column[LANES];
        for (size_t r = 0; r < LANES; r++)
            column[r] = rows[r * stride + c];
        columns[c] = vec_load(column);
    }
#endif
}

VEC_INLINE void vec_transpose(const double *rows, size_t row_stride, double *columns,
                              size_t column_stride)
{
    vec turned[LANES];
    vec_load_columns(rows, row_stride, turned);
#pragma GCC unroll 8
    for (size_t c = 0; c < LANES; c++)
        vec_store(columns + c * column_stride, turned[c]);
}

/* Lane r is the sum of row r. */
VEC_INLINE vec vec_row_sums(const vec *rows)
{
    vec columns[LANES];
    vec_load_columns((const double *)rows, LANES, columns);
#pragma GCC unroll 3
    for (size_t half = LANES / 2; half > 0; half /= 2)
#pragma GCC unroll 4
        for (size_t c = 0; c < half; c++)
            columns[c] += columns[c + half];
    return columns[0];
}

#endif
