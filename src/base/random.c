#include "base/random.h"

#include <Random123/philox.h>
#include <math.h>
#include <string.h>

/* Up to this many trials, or this mean, counts are drawn one event at a time. */
enum { MAX_DIRECT_COUNT = 16 };
/* Of a Poisson mean, the share of arrivals that one gamma variate skips. */
static const double SKIPPED_SHARE = 0.875;

static philox4x64_ctr_t encrypt_counter(const tk_random *random, uint64_t low, uint64_t purpose)
{
    const philox4x64_ctr_t counter = {{low, purpose, 0, 0}};
    const philox4x64_key_t key = {{random->key[0], random->key[1]}};
    return philox4x64(counter, key);
}

tk_random tk_random_seed(uint64_t seed)
{
    return (tk_random){.key = {seed, 0}};
}

tk_random tk_random_child(const tk_random *parent, uint64_t index)
{
    const philox4x64_ctr_t bits = encrypt_counter(parent, index, 1);
    return (tk_random){.key = {bits.v[0], bits.v[1]}};
}

void tk_random_refill(tk_random *random)
{
    const philox4x64_ctr_t bits = encrypt_counter(random, ++random->counter, 0);
    memcpy(random->buffer, bits.v, sizeof random->buffer);
    random->left = 4;
}

size_t tk_random_index(tk_random *random, size_t count)
{
    return (size_t)(tk_random_uniform(random) * (double)count);
}

/* The polar method of Marsaglia and Bray (1964). */
double tk_random_normal(tk_random *random)
{
    if (random->has_spare) {
        random->has_spare = false;
        return random->spare_normal;
    }
    for (;;) {
        const double u = 2 * tk_random_uniform(random) - 1, v = 2 * tk_random_uniform(random) - 1;
        const double radius2 = u * u + v * v;
        if (radius2 < 1) {
            const double factor = sqrt(-2 * log(radius2) / radius2);
            random->spare_normal = v * factor;
            random->has_spare = true;
            return u * factor;
        }
    }
}

/* Marsaglia and Tsang (2000); below shape 1, by Gamma(a) = Gamma(a + 1) U^(1/a). */
double tk_random_log_gamma(tk_random *random, double shape)
{
    const double boost = shape < 1 ? log(tk_random_uniform(random)) / shape : 0;
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        const double z = tk_random_normal(random), root = 1 + c * z;
        if (root <= 0)
            continue;
        const double log_v = 3 * log(root);
        /* Written so that a NaN shape returns NaN instead of looping. */
        if (!(log(tk_random_uniform(random)) >= z * z / 2 + d * (log_v - expm1(log_v))))
            return log(d) + log_v + boost;
    }
}

/* Counts uniforms below `chance`, halving them at their median, which is a beta variate
 * (Devroye 1986, X.4.3). */
double tk_random_binomial(tk_random *random, double trials, double chance)
{
    if (!(chance >= 0 && chance <= 1 && trials >= 0 && isfinite(trials)))
        return NAN;
    double count = 0;
    while (trials > MAX_DIRECT_COUNT) {
        const double rank = floor(trials / 2) + 1, log_below = tk_random_log_gamma(random, rank);
        const double median =
            1 / (1 + exp(tk_random_log_gamma(random, trials + 1 - rank) - log_below));
        if (median < chance) {
            count += rank;
            trials -= rank;
            chance = (chance - median) / (1 - median);
        } else {
            trials = rank - 1;
            chance /= median;
        }
    }
    for (int trial = 0; trial < (int)trials; trial++)
        count += tk_random_uniform(random) < chance;
    return count;
}

/* Counts a Poisson process's arrivals, skipping most with one gamma variate (Ahrens and Dieter
 * 1974). */
double tk_random_poisson(tk_random *random, double mean)
{
    if (!(mean >= 0 && isfinite(mean)))
        return NAN;
    double count = 0;
    while (mean > MAX_DIRECT_COUNT) {
        const double arrivals = floor(mean * SKIPPED_SHARE);
        const double time = exp(tk_random_log_gamma(random, arrivals));
        if (time >= mean)
            return count + tk_random_binomial(random, arrivals - 1, mean / time);
        count += arrivals;
        mean -= time;
    }
    const double limit = exp(-mean);
    double product = tk_random_uniform(random);
    while (product > limit) {
        product *= tk_random_uniform(random);
        count++;
    }
    return count;
}

tk_random tk_random_at(const tk_random *parent, const double *point, size_t dim)
{
    tk_random random = *parent;
    for (size_t i = 0; i < dim; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &point[i], sizeof bits);
        random = tk_random_child(&random, bits);
    }
    return random;
}
