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

double tk_markov_forward(const tk_markov *chain, size_t t, double *law)
{
    const size_t k = chain->k;
    double joint[TK_MAX_STATES], chance = 0;
    for (size_t i = 0; i < k; i++)
        chance += joint[i] = law[i] * chain->emission[i * chain->stride + t];
    const double inverse = 1 / chance;
    for (size_t j = 0; j < k; j++) {
        double sum = 0;
        for (size_t i = 0; i < k; i++)
            sum += joint[i] * chain->transition[i * k + j];
        law[j] = sum * inverse;
    }
    return chance;
}

double tk_markov_backward(const tk_markov *chain, size_t t, double *future)
{
    const size_t k = chain->k;
    double joint[TK_MAX_STATES], sum = 0;
    for (size_t j = 0; j < k; j++)
        joint[j] = future[j] * chain->emission[j * chain->stride + t];
    for (size_t i = 0; i < k; i++)
        sum += future[i] = tk_dot(chain->transition + i * k, joint, k);
    const double inverse = 1 / sum;
    for (size_t i = 0; i < k; i++)
        future[i] *= inverse;
    return sum;
}
