#include "model/families/markov.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"

/* Folds the states into state 0, last first, without a subtraction, so that rare transitions keep
 * their digits (Grassmann, Taksar and Heyman 1985). Leaves the folding's factors in `a`. */
static void fold(const tk_markov *chain, double *a, double *leaving)
{
    const size_t k = chain->k;
    memcpy(a, chain->transition, k * k * sizeof *a);
    for (size_t last = k; last-- > 1;) {
        leaving[last] = 0;
        for (size_t j = 0; j < last; j++)
            leaving[last] += a[last * k + j];
        for (size_t i = 0; i < last; i++) {
            a[i * k + last] /= leaving[last];
            for (size_t j = 0; j < last; j++)
                a[i * k + j] += a[i * k + last] * a[last * k + j];
        }
    }
}

void tk_markov_settle(tk_markov *chain)
{
    const size_t k = chain->k;
    double a[TK_MAX_STATES * TK_MAX_STATES], leaving[TK_MAX_STATES], *law = chain->initial, sum = 1;
    fold(chain, a, leaving);
    law[0] = 1;
    for (size_t j = 1; j < k; j++) {
        law[j] = 0;
        for (size_t i = 0; i < j; i++)
            law[j] += law[i] * a[i * k + j];
        sum += law[j];
    }
    for (size_t j = 0; j < k; j++)
        law[j] /= sum;
}

/* The law changes by law dP v, where v solves Poisson's equation (I - P) v = slopes - their mean.
 */
void tk_markov_settle_slopes(const tk_markov *chain, const double *slopes, double *counts)
{
    const size_t k = chain->k;
    const double mean = tk_dot(chain->initial, slopes, k);
    double a[TK_MAX_STATES * TK_MAX_STATES], leaving[TK_MAX_STATES], v[TK_MAX_STATES];
    fold(chain, a, leaving);
    for (size_t j = 0; j < k; j++)
        v[j] = slopes[j] - mean;
    for (size_t last = k; last-- > 1;)
        for (size_t i = 0; i < last; i++)
            v[i] += a[i * k + last] * v[last];
    v[0] = 0;
    for (size_t j = 1; j < k; j++)
        v[j] = (v[j] + tk_dot(a + j * k, v, j)) / leaving[j];
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < k; j++)
            counts[i * k + j] += chain->initial[i] * chain->transition[i * k + j] * v[j];
}

/* The callers below give `k` as a constant where it is small, so that the loops unroll. */
#define UNROLLED static inline __attribute__((always_inline))

UNROLLED double forward(const tk_markov *chain, size_t k, size_t t, double *law)
{
    double joint[TK_MAX_STATES], chance = 0;
    for (size_t i = 0; i < k; i++)
        chance += joint[i] = law[i] * chain->emission[i * chain->stride + t];
    for (size_t j = 0; j < k; j++) {
        law[j] = 0;
        for (size_t i = 0; i < k; i++)
            law[j] += joint[i] * chain->transition[i * k + j];
    }
    return chance;
}

UNROLLED double backward(const tk_markov *chain, size_t k, size_t t, double *joint, double *future)
{
    double sum = 0;
    for (size_t j = 0; j < k; j++)
        joint[j] = future[j] * chain->emission[j * chain->stride + t];
    for (size_t i = 0; i < k; i++)
        sum += future[i] = tk_dot(chain->transition + i * k, joint, k);
    return sum;
}

UNROLLED void divide(double *x, size_t k, double by)
{
    for (size_t j = 0; j < k; j++)
        x[j] /= by;
}

void tk_markov_forward(const tk_markov *chain, size_t t, double *law)
{
    divide(law, chain->k, forward(chain, chain->k, t, law));
}

void tk_markov_backward(const tk_markov *chain, size_t t, double *future)
{
    double joint[TK_MAX_STATES];
    divide(future, chain->k, backward(chain, chain->k, t, joint, future));
}

/* Whole passes rescale only below this, which keeps divisions out of their chain of dependencies.
 */
static const double SMALL = 1e-30;

UNROLLED double filter(const tk_markov *chain, size_t k, size_t n, double *laws)
{
    double law[TK_MAX_STATES], log_scale = 0, chance = 1;
    memcpy(law, chain->initial, k * sizeof *law);
    for (size_t t = 0; t < n; t++) {
        if (chance < SMALL) {
            divide(law, k, chance);
            log_scale += log(chance);
        }
        for (size_t j = 0; j < k; j++)
            laws[t * k + j] = law[j];
        chance = forward(chain, k, t, law);
    }
    return log_scale + log(chance);
}

UNROLLED void smooth(const tk_markov *chain, size_t k, size_t n, const double *laws, double power,
                     double *restrict counts, double *restrict slopes)
{
    double future[TK_MAX_STATES], ahead[TK_MAX_STATES] = {0}, scale = 0;
    for (size_t j = 0; j < k; j++)
        future[j] = 1;
    for (size_t t = n; t-- > 0;) {
        double past[TK_MAX_STATES], posterior[TK_MAX_STATES], total = 0;
        for (size_t i = 0; i < k; i++) {
            past[i] = laws[t * k + i] * chain->emission[i * chain->stride + t];
            total += posterior[i] = past[i] * future[i];
        }
        scale = power / total;
        for (size_t i = 0; i < k; i++)
            for (size_t j = 0; j < k; j++)
                counts[i * k + j] += past[i] * scale * ahead[j];
        const double sum = backward(chain, k, t, ahead, future);
        if (sum < SMALL && t > 0) {
            divide(future, k, sum);
            divide(ahead, k, sum);
        }
        for (size_t j = 0; j < k; j++)
            chain->emission[j * chain->stride + t] = posterior[j] * scale;
    }
    for (size_t j = 0; j < k; j++)
        slopes[j] = ahead[j] * scale;
}

double tk_markov_filter(const tk_markov *chain, size_t n, double *laws)
{
    return chain->k == 2   ? filter(chain, 2, n, laws)
           : chain->k == 3 ? filter(chain, 3, n, laws)
           : chain->k == 4 ? filter(chain, 4, n, laws)
                           : filter(chain, chain->k, n, laws);
}

void tk_markov_smooth(const tk_markov *chain, size_t n, const double *laws, double power,
                      double *counts, double *slopes)
{
    const size_t k = chain->k;
    memset(counts, 0, k * k * sizeof *counts);
    k == 2   ? smooth(chain, 2, n, laws, power, counts, slopes)
    : k == 3 ? smooth(chain, 3, n, laws, power, counts, slopes)
    : k == 4 ? smooth(chain, 4, n, laws, power, counts, slopes)
             : smooth(chain, k, n, laws, power, counts, slopes);
    for (size_t entry = 0; entry < k * k; entry++)
        counts[entry] *= chain->transition[entry];
}
