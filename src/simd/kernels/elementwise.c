#include "simd/elementwise.h"

#include "simd/kernels/vec.h"

enum { TOGETHER = 4 };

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

VEC_INLINE void combine_some(const double *runs, size_t stride, const double *weights,
                             size_t run_count, size_t vectors, double *out)
{
    vec sums[TOGETHER] = {0};
    for (size_t j = 0; j < run_count; j++)
        for (size_t v = 0; v < vectors; v++)
            sums[v] =
                vec_fma(vec_all(weights[j]), vec_load(runs + j * stride + v * LANES), sums[v]);
    for (size_t v = 0; v < vectors; v++)
        vec_store(out + v * LANES, sums[v]);
}

static void combine(const double *runs, size_t stride, const double *weights, size_t run_count,
                    size_t count, double *out)
{
    size_t i = 0;
    for (; i + (TOGETHER - 1) * (size_t)LANES < count; i += TOGETHER * (size_t)LANES)
        combine_some(runs + i, stride, weights, run_count, TOGETHER, out + i);
    for (; i < count; i += LANES)
        combine_some(runs + i, stride, weights, run_count, 1, out + i);
}

TK_KERNELS(tk_elementwise_kernels) = {.exp = exp_array, .log = log_array, .combine = combine};
