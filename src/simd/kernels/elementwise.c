#include "simd/elementwise.h"

#include "simd/kernels/vec.h"

static void exp_array(const double *x, size_t count, double *out)
{
    for (size_t i = 0; i < count; i += LANES)
        vec_store_some(out + i, count - i, vec_exp(vec_load_some(x + i, count - i, 0)));
}

static void log_array(const double *x, size_t count, double *out)
{
    for (size_t i = 0; i < count; i += LANES)
        vec_store_some(out + i, count - i, vec_log(vec_load_some(x + i, count - i, 1)));
}

TK_KERNELS(tk_elementwise_kernels) = {.exp = exp_array, .log = log_array};
