/* Functions of whole arrays, of any length and alignment. `out` may be `x`. */
#ifndef TK_SIMD_ELEMENTWISE_H
#define TK_SIMD_ELEMENTWISE_H

#include "simd/isa.h"

typedef struct tk_elementwise_kernels {
    void (*exp)(const double *x, size_t count, double *out);
    void (*log)(const double *x, size_t count, double *out);

    /* out = the sum of weights[j] x run j. Here the runs and `out`, which is none of them, must be
     * padded. */
    void (*combine)(const double *runs, size_t stride, const double *weights, size_t run_count,
                    size_t count, double *out);
} tk_elementwise_kernels;

TK_DECLARE_KERNELS(tk_elementwise_kernels)

#endif
