/* Pseudo-BMA+ (Yao et al. 2018), by the Bayesian bootstrap (Rubin 1981). Model j's weight is
 *   the mean of softmax_j(n sum_i a_i elpd_ij)   over draws a ~ Dirichlet(1, ..., 1).
 * O(REPLICATES n models). */
#include <math.h>

#include "base/arena.h"
#include "base/special.h"
#include "criteria/weights.h"
#include "simd/elementwise.h"
#include "simd/series.h"

enum { REPLICATES = 1000, BLOCK = 512 };

typedef struct bootstrap {
    const double *const *elpd;
    size_t models, n;
    const tk_random *random;
    double *weights; /* a row a replicate */
} bootstrap;

/* Exponential variates over their sum are a flat Dirichlet vector. */
static tokui_status replicate(void *context, size_t index, size_t thread, tokui_error *err)
{
    const bootstrap *b = context;
    const tk_isa isa = tk_isa_best();
    tk_random random = tk_random_child(b->random, index);
    double *totals = b->weights + index * b->models, mass = 0, variates[BLOCK];
    (void)thread, (void)err;
    for (size_t first = 0; first < b->n; first += BLOCK) {
        const size_t count = tk_min_size(BLOCK, b->n - first);
        for (size_t i = 0; i < count; i += 2) { /* 32 bits a variate are plenty */
            const uint64_t bits = tk_random_bits(&random);
            variates[i] = ((double)(uint32_t)bits + 0.5) * 0x1p-32;
            variates[i + 1] = ((double)(uint32_t)(bits >> 32) + 0.5) * 0x1p-32;
        }
        tk_elementwise_kernels_for(isa)->log(variates, count, variates);
        mass += tk_series_kernels_for(isa)->extent(variates, count).mean * (double)count;
        for (size_t j = 0; j < b->models; j++)
            totals[j] += tk_series_kernels_for(isa)->dot(variates, b->elpd[j] + first, count);
    }
    for (size_t j = 0; j < b->models; j++)
        totals[j] *= (double)b->n / mass;
    const double log_sum = tk_log_sum_exp(totals, b->models);
    for (size_t j = 0; j < b->models; j++)
        totals[j] = exp(totals[j] - log_sum);
    return TOKUI_OK;
}

static tk_estimate summarise(const bootstrap *b, const double *total_mcse, size_t j)
{
    double mean = 0, variance = 0;
    for (size_t r = 0; r < REPLICATES; r++)
        mean += b->weights[r * b->models + j];
    mean /= REPLICATES;
    for (size_t r = 0; r < REPLICATES; r++)
        variance += pow(b->weights[r * b->models + j] - mean, 2) / (REPLICATES - 1) / REPLICATES;
    for (size_t h = 0; h < b->models; h++) {
        double derivative = 0;
        for (size_t r = 0; r < REPLICATES; r++)
            derivative +=
                b->weights[r * b->models + j] * ((h == j) - b->weights[r * b->models + h]);
        variance += pow(derivative / REPLICATES * total_mcse[h], 2);
    }
    return (tk_estimate){mean, sqrt(variance), NAN};
}

tokui_status tk_bootstrap_weights(const double *const *elpd, const double *total_mcse,
                                  size_t models, size_t n, const tk_random *random, tk_pool *pool,
                                  tk_estimate *weights, tokui_error *err)
{
    weights[0] = (tk_estimate){1, 0, NAN};
    if (models == 1)
        return TOKUI_OK;
    tk_arena arena = {0};
    bootstrap b = {elpd, models, n, random, TK_NEW(&arena, double, REPLICATES *models)};
    const tokui_status status =
        b.weights ? tk_pool_for(pool, REPLICATES, replicate, &b, err) : tk_no_memory(err);
    for (size_t j = 0; j < models && status == TOKUI_OK; j++)
        weights[j] = summarise(&b, total_mcse, j);
    tk_arena_free(&arena);
    return status;
}
