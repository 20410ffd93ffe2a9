/* Functions of whole arrays, of any length and alignment. `out` may be `x`. */
#ifndef TK_SIMD_ELEMENTWISE_H
#define TK_SIMD_ELEMENTWISE_H

#include "simd/isa.h"

typedef struct tk_elementwise_kernels {
    void (*exp)(const double *x, size_t count, double *out);
    void (*log)(const double *x, size_t count, double *out);
} tk_elementwise_kernels;

TK_DECLARE_KERNELS(tk_elementwise_kernels)

#endif
