/* The sinh-arcsinh map (Jones and Pewsey 2009) of padded arrays, which makes r standard normal:
 *   z = sinh(y),   y = delta asinh(r) - epsilon
 * The log density of r, without its constant, is f = -z^2 / 2 + log(dz / dr). */
#ifndef TK_SIMD_SINH_ARCSINH_H
#define TK_SIMD_SINH_ARCSINH_H

#include "simd/isa.h"

typedef struct tk_sinh_arcsinh {
    double *r, *delta, *epsilon;
    double *z, *log_jacobian, *asinh_r, *df_dr, *df_dy; /* the results */
} tk_sinh_arcsinh;

typedef struct tk_sinh_arcsinh_kernels {
    void (*apply)(const tk_sinh_arcsinh *arrays, size_t count);
} tk_sinh_arcsinh_kernels;

TK_DECLARE_KERNELS(tk_sinh_arcsinh_kernels)

#endif
