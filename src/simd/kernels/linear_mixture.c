#include "simd/linear_mixture.h"

#include "simd/kernels/functions.h"

/* Two vectors of rows at a time, where the padding allows, to keep two chains of sums in flight. */
enum { WAYS = TK_MAX_LANES / LANES > 1 ? 2 : 1 };

static void split(const double *theta, const tk_features *rows, const tk_shares *shares,
                  double *log_density)
{
    const size_t stride = tk_padded(rows->n), components = shares->components;
    for (size_t i = 0; i < shares->count; i += (size_t)WAYS * LANES) {
        const double *x = rows->values + shares->first + i;
        vec terms[TK_MAX_COMPONENTS][WAYS], top[WAYS];
        for (size_t u = 0; u < WAYS; u++)
            top[u] = vec_all(-INFINITY);
        for (size_t j = 0; j < components; j++) {
            vec sum[WAYS] = {{0}};
            for (size_t f = 0; f < rows->count; f++)
                for (size_t u = 0; u < WAYS; u++)
                    sum[u] = vec_fma(vec_all(theta[j * rows->count + f]),
                                     vec_load(x + f * stride + u * LANES), sum[u]);
            for (size_t u = 0; u < WAYS; u++)
                top[u] = vec_max(top[u], terms[j][u] = sum[u]);
        }
        for (size_t u = 0; u < WAYS; u++) {
            vec total = {0};
            for (size_t j = 0; j < components; j++)
                total += terms[j][u] = vec_exp_inline(terms[j][u] - top[u]);
            const vec inverse = 1 / total;
            for (size_t j = 0; j < components; j++)
                vec_store(shares->values + j * shares->stride + i + u * LANES,
                          terms[j][u] * inverse);
            vec_store(log_density + i + u * LANES, top[u] + vec_log_any(total));
        }
    }
}

static void gather(const tk_features *rows, const tk_shares *shares, double *sums)
{
    const size_t stride = tk_padded(rows->n), count = rows->count;
    const double *weight = rows->weight + shares->first;
    for (size_t j = 0; j < shares->components; j++)
        for (size_t f = 0; f < count; f += 3) {
            const double *share = shares->values + j * shares->stride, *x[3];
            vec sum[3] = {{0}};
            for (size_t u = 0; u < 3; u++)
                x[u] = rows->values + (f + u < count ? f + u : f) * stride + shares->first;
            for (size_t i = 0; i < shares->count; i += LANES) {
                const vec part = vec_load(share + i) * vec_load(weight + i);
                for (size_t u = 0; u < 3; u++)
                    sum[u] = vec_fma(part, vec_load(x[u] + i), sum[u]);
            }
            for (size_t u = 0; u < 3 && f + u < count; u++)
                sums[j * count + f + u] += vec_sum(sum[u]);
        }
}

TK_KERNELS(tk_linear_mixture_kernels) = {.split = split, .gather = gather};
