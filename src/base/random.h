/* Counter-based random streams (Philox4x64-10, Salmon et al. 2011) and variates. */
#ifndef TK_BASE_RANDOM_H
#define TK_BASE_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tk_random {
    uint64_t key[2], counter, buffer[4];
    unsigned left;
    bool has_spare;
    double spare_normal;
} tk_random;

tk_random tk_random_seed(uint64_t seed);

/* The independent stream number `index` under `parent`, however much of `parent` has been used.
 * Give each piece of parallel work its own, and the threads cannot change the result. */
tk_random tk_random_child(const tk_random *parent, uint64_t index);

/* What the children of a model's stream are for, so that no two uses share one. */
typedef enum tk_stream_use {
    TK_STREAM_CHAINS,
    TK_STREAM_BATCHES,
    TK_STREAM_MODE_SEARCH,
    TK_STREAM_PILOT,
    TK_STREAM_POSTERIOR,
    TK_STREAM_PATH,
    TK_STREAM_WBIC,
    TK_STREAM_QUADRATURE,
    TK_STREAM_EFFECTS,
    TK_STREAM_MAXIMUM,
    TK_STREAM_LEAVE_ONE_OUT,
    TK_STREAM_GROUPS,
    TK_STREAM_PRIOR_CHECK,
    TK_STREAM_STEP_CHECK,
    TK_STREAM_FOLDS,
    TK_STREAM_REFITS,
    TK_STREAM_FORECAST,
    TK_STREAM_FIGURES,
    TK_STREAM_MODE_CHECK,
    TK_STREAM_REPAIR,
    TK_STREAM_SUPPORT,
    TK_STREAM_REFIT_EVIDENCE,
    TK_STREAM_CENTRING,
    TK_STREAM_SUBSETS,
    TK_STREAM_EXACT_DRAWS,
    TK_STREAM_REPLICATES,
    TK_STREAM_CRITICISM,
    TK_STREAM_FUTURE,
    TK_STREAM_SUBSAMPLE
} tk_stream_use;

/* Stream number `index` among those of `parent` for one use. */
static inline tk_random tk_random_for(const tk_random *parent, tk_stream_use use, uint64_t index)
{
    const tk_random of_use = tk_random_child(parent, use);
    return tk_random_child(&of_use, index);
}

/* The stream under `parent` that belongs to a point. */
tk_random tk_random_at(const tk_random *parent, const double *point, size_t dim);

void tk_random_refill(tk_random *random);

static inline uint64_t tk_random_bits(tk_random *random)
{
    if (random->left == 0)
        tk_random_refill(random);
    return random->buffer[4 - random->left--];
}

/* Strictly between 0 and 1. */
static inline double tk_random_uniform(tk_random *random)
{
    return ((double)(int64_t)(tk_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* One of 0 to count - 1. */
size_t tk_random_index(tk_random *random, size_t count);
double tk_random_normal(tk_random *random);

/* The logarithm of a Gamma(shape, 1) variate, which stays finite for tiny shapes. */
double tk_random_log_gamma(tk_random *random, double shape);

/* Whole numbers, as doubles, in time that grows with the logarithm of the mean. */
double tk_random_binomial(tk_random *random, double trials, double chance);
double tk_random_poisson(tk_random *random, double mean);

#endif
