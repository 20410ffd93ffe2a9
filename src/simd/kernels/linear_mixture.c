/* With the features x_i of row i, and the coefficients theta_j of component j:
 *   l_ij = theta_j . x_i + offset_ij,   log density_i = log sum_j exp(l_ij),
 *   share_ij = exp(l_ij) / density_i,   sums_j = sum_i weight_i share_ij x_i.
 *
 * O(rows components features). */
#include "simd/linear_mixture.h"

#include "simd/kernels/functions.h"

/* Two vectors of rows at a time, where the padding allows, to keep two chains of sums in flight. */
enum { WAYS = TK_MAX_LANES / LANES > 1 ? 2 : 1 };

/* This floor keeps later products clear of subnormal numbers, which are slow. */
static const double MIN_LOG_SHARE = -600;

/* Sets the shares of WAYS vectors of rows from `i`. Their density is total x exp(top). */
VEC_INLINE void split_rows(const double *theta, const tk_features *rows, const tk_shares *shares,
                           size_t i, vec top[WAYS], vec total[WAYS])
{
    const size_t stride = tk_padded(rows->n), components = shares->components;
    const double *x = rows->values + shares->first + i;
    vec terms[TK_MAX_COMPONENTS][WAYS];
    for (size_t u = 0; u < WAYS; u++) {
        top[u] = vec_all(-INFINITY);
        total[u] = vec_all(0);
    }
    for (size_t j = 0; j < components; j++, theta += rows->count) {
        vec sum[WAYS];
        for (size_t u = 0; u < WAYS; u++)
            sum[u] = shares->offsets
                         ? theta[0] + vec_load(shares->offsets + j * shares->stride + i + u * LANES)
                         : vec_all(theta[0]);
        for (size_t f = 1; f < rows->count; f++)
            for (size_t u = 0; u < WAYS; u++)
                sum[u] = vec_fma(vec_all(theta[f]), vec_load(x + f * stride + u * LANES), sum[u]);
        for (size_t u = 0; u < WAYS; u++)
            top[u] = vec_max(top[u], terms[j][u] = sum[u]);
    }
    for (size_t j = 0; j < components; j++)
        for (size_t u = 0; u < WAYS; u++)
            total[u] += terms[j][u] =
                vec_exp_inline(vec_max(vec_all(MIN_LOG_SHARE), terms[j][u] - top[u]));
    vec inverse[WAYS];
    for (size_t u = 0; u < WAYS; u++)
        inverse[u] = 1 / total[u];
    for (size_t j = 0; j < components; j++)
        for (size_t u = 0; u < WAYS; u++)
            vec_store(shares->values + j * shares->stride + i + u * LANES,
                      terms[j][u] * inverse[u]);
}

static void split(const double *theta, const tk_features *rows, const tk_shares *shares,
                  double *log_density)
{
    vec top[WAYS], total[WAYS];
    for (size_t i = 0; i < shares->count; i += (size_t)WAYS * LANES) {
        split_rows(theta, rows, shares, i, top, total);
        for (size_t u = 0; u < WAYS; u++)
            vec_store(log_density + i + u * LANES, top[u] + vec_log_any(total[u]));
    }
}

static double split_and_sum(const double *theta, const tk_features *rows, const tk_shares *shares)
{
    vec top[WAYS], total[WAYS], tops = {0}, product = vec_all(1);
    for (size_t i = 0; i < shares->count; i += (size_t)WAYS * LANES) {
        split_rows(theta, rows, shares, i, top, total);
        for (size_t u = 0; u < WAYS; u++) {
            const vec_mask real =
                vec_load(rows->weight + shares->first + i + u * LANES) > vec_all(0);
            tops += vec_where(real, top[u]);
            product *= vec_select(real, total[u], vec_all(1));
        }
    }
    return vec_sum(tops + vec_log_any(product));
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

TK_KERNELS(tk_linear_mixture_kernels) = {
    .split = split, .split_and_sum = split_and_sum, .gather = gather};
