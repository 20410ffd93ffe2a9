/* Loops over rows that lie in consecutive segments: number k has the rows from starts[k] up to
 * starts[k + 1]. Every array of rows has TK_MAX_LANES of padding past its last. */
#ifndef TK_SIMD_SEGMENTS_H
#define TK_SIMD_SEGMENTS_H

#include <stdint.h>

#include "simd/isa.h"

typedef struct tk_segments {
    const uint32_t *starts;
    size_t count;
} tk_segments;

typedef struct tk_segment_kernels {
    /* sums[k] = the sum of x, or unless y is NULL of x y, over segment k. */
    void (*sum)(tk_segments segments, const double *x, const double *y, double *sums);

    /* Gives each row of segment k the value table[index[k]], or if `index` is NULL table[k]. It may
     * overwrite TK_MAX_LANES rows past the last. */
    void (*fill)(tk_segments segments, const double *table, const uint32_t *index, double *out);

    /* out = x y + base over `count` rows, where `base` may be NULL or `out`. */
    void (*multiply_add)(const double *x, const double *y, const double *base, size_t count,
                         double *out);

    /* y += factor x over `count` rows. */
    void (*add_scaled)(double *y, double factor, const double *x, size_t count);

    /* out = max(0, (x - y) / step) over `count` rows, where `out` may be y. */
    void (*positive_slopes)(const double *x, const double *y, const double *step, size_t count,
                            double *out);

    /* out = base + factor |x| over `count` rows, where `base` may be NULL or `out`. */
    void (*add_absolute)(const double *base, double factor, const double *x, size_t count,
                         double *out);

    /* For u strictly between 0 and 1: x = scale logit(u), and the log of dx / du. These take whole
     * vectors, as do the next two, for which `out` may be x. */
    void (*logistic_quantiles)(const double *u, size_t count, double scale, double *x,
                               double *log_jacobian);
    void (*exp)(const double *x, size_t count, double *out);
    void (*log)(const double *x, size_t count, double *out);
} tk_segment_kernels;

TK_DECLARE_KERNELS(tk_segment_kernels)

#endif
