/* With H the K x (K - 1) matrix of Helmert's orthonormal contrasts, p = softmax(H w), and so
 * w = H' log p. The Jacobian is sqrt(K) prod p, which gives w the prior density
 *   sqrt(K) Gamma(K alpha) / Gamma(alpha)^K x prod p^alpha.
 * Running sums apply H and H' in O(K). */
#include "model/families/parts/simplex.h"

#include <math.h>

#include "base/special.h"
#include "simd/linear_mixture.h"

tk_simplex tk_simplex_new(size_t count, double alpha, tk_arena *arena)
{
    const double k = (double)count, log_normaliser = tk_lgamma(k * alpha) - k * tk_lgamma(alpha);
    tk_simplex simplex = {.count = count,
                          .alpha = alpha,
                          .log_normaliser = log_normaliser,
                          .log_constant = log_normaliser + log(k) / 2,
                          .norms = TK_NEW(arena, double, count)};
    for (size_t j = 1; simplex.norms && j < count; j++)
        simplex.norms[j] = 1 / sqrt((double)(j * (j + 1)));
    return simplex;
}

double tk_simplex_expand(const tk_simplex *simplex, const double *w, double *probability,
                         double *log_probability)
{
    const size_t count = simplex->count;
    double later = 0, top = 0, sum = 0;
    for (size_t j = count; j-- > 0;) {
        const double contrast = j > 0 ? w[j - 1] * simplex->norms[j] : 0;
        log_probability[j] = later - (double)j * contrast;
        top = log_probability[j] > top ? log_probability[j] : top;
        later += contrast;
    }
    for (size_t j = 0; j < count; j++) {
        probability[j] = exp(log_probability[j] - top);
        sum += probability[j];
    }
    const double log_sum = top + log(sum), inverse = 1 / sum;
    for (size_t j = 0; j < count; j++) {
        probability[j] *= inverse;
        log_probability[j] -= log_sum;
    }
    /* The contrasts sum to zero. */
    return simplex->log_constant - simplex->alpha * (double)count * log_sum;
}

void tk_simplex_gradient(const tk_simplex *simplex, const double *probability, const double *counts,
                         double prior_power, double *gradient)
{
    double total = prior_power * simplex->alpha * (double)simplex->count, earlier = 0;
    for (size_t j = 0; j < simplex->count; j++)
        total += counts[j];
    for (size_t j = 0; j < simplex->count; j++) {
        const double derivative = counts[j] - total * probability[j];
        if (j > 0)
            gradient[j - 1] = (earlier - (double)j * derivative) * simplex->norms[j];
        earlier += derivative;
    }
}

void tk_simplex_draw(const tk_simplex *simplex, const double *counts, tk_random *random, double *w)
{
    double earlier = 0;
    for (size_t j = 0; j < simplex->count; j++) {
        const double drawn = tk_random_log_gamma(random, simplex->alpha + (counts ? counts[j] : 0));
        if (j > 0)
            w[j - 1] = (earlier - (double)j * drawn) * simplex->norms[j];
        earlier += drawn;
    }
}

void tk_simplex_permute(const tk_simplex *simplex, const double *from, const size_t *order,
                        double *w)
{
    double probability[TK_MAX_COMPONENTS], logs[TK_MAX_COMPONENTS], earlier = 0;
    tk_simplex_expand(simplex, from, probability, logs);
    for (size_t j = 0; j < simplex->count; j++) {
        if (j > 0)
            w[j - 1] = (earlier - (double)j * logs[order[j]]) * simplex->norms[j];
        earlier += logs[order[j]];
    }
}

size_t tk_draw_category(const double *probability, size_t count, tk_random *random)
{
    double left = tk_random_uniform(random);
    size_t drawn = 0;
    while (drawn + 1 < count && (left -= probability[drawn]) > 0)
        drawn++;
    return drawn;
}
