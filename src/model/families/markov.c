/* The recursions of a hidden Markov model (Zucchini and MacDonald 2009). With the transitions G and
 * the emission densities e_t, `chances` is a_t and `future` is b_t, each up to a factor:
 *   a_(t+1)(j) = sum_i a_t(i) e_t(i) G_ij,      from the initial distribution;
 *   b_(t-1)(i) = sum_j G_ij e_t(j) b_t(j),      from ones.
 * The state at t has the posterior a_t e_t b_t, normalised. The emission at t has the density
 * sum(a_t e_t b_t) / sum(a_t b_t) given all the others.
 *
 * A time costs O(k^2), or O(k^3) in tk_markov_run. The stationary distribution is O(k^3). */
#include "model/families/markov.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"

/* Eliminates the states down to state 0, last first, without a subtraction, so that rare
 * transitions keep their digits (Grassmann, Taksar and Heyman 1985). Leaves the factors in `a`. */
static void reduce_states(const tk_markov *chain, double *a, double *leaving)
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

void tk_markov_stationary(tk_markov *chain)
{
    const size_t k = chain->k;
    double a[TK_MAX_STATES * TK_MAX_STATES], leaving[TK_MAX_STATES], *chances = chain->initial,
                                                                     sum = 1;
    reduce_states(chain, a, leaving);
    chances[0] = 1;
    for (size_t j = 1; j < k; j++) {
        chances[j] = 0;
        for (size_t i = 0; i < j; i++)
            chances[j] += chances[i] * a[i * k + j];
        sum += chances[j];
    }
    for (size_t j = 0; j < k; j++)
        chances[j] /= sum;
}

/* The stationary distribution a changes by a dG v, where v solves Poisson's equation
 * (I - G) v = derivatives - their mean. */
void tk_markov_stationary_derivatives(const tk_markov *chain, const double *derivatives,
                                      double *counts)
{
    const size_t k = chain->k;
    const double mean = tk_dot(chain->initial, derivatives, k);
    double a[TK_MAX_STATES * TK_MAX_STATES], leaving[TK_MAX_STATES], v[TK_MAX_STATES];
    reduce_states(chain, a, leaving);
    for (size_t j = 0; j < k; j++)
        v[j] = derivatives[j] - mean;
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

UNROLLED double forward(const tk_markov *chain, size_t k, size_t t, double *chances)
{
    double joint[TK_MAX_STATES], evidence = 0;
    for (size_t i = 0; i < k; i++) {
        joint[i] = chances[i] * chain->emission[i * chain->stride + t];
        evidence += joint[i];
    }
    for (size_t j = 0; j < k; j++) {
        chances[j] = 0;
        for (size_t i = 0; i < k; i++)
            chances[j] += joint[i] * chain->transition[i * k + j];
    }
    return evidence;
}

UNROLLED double backward(const tk_markov *chain, size_t k, size_t t, double *joint, double *future)
{
    double sum = 0;
    for (size_t j = 0; j < k; j++)
        joint[j] = future[j] * chain->emission[j * chain->stride + t];
    for (size_t i = 0; i < k; i++) {
        future[i] = tk_dot(chain->transition + i * k, joint, k);
        sum += future[i];
    }
    return sum;
}

UNROLLED void divide(double *x, size_t k, double by)
{
    for (size_t j = 0; j < k; j++)
        x[j] /= by;
}

void tk_markov_forward(const tk_markov *chain, size_t t, double *chances)
{
    divide(chances, chain->k, forward(chain, chain->k, t, chances));
}

void tk_markov_step(const tk_markov *chain, double *chances)
{
    double next[TK_MAX_STATES] = {0};
    for (size_t i = 0; i < chain->k; i++)
        tk_add_scaled(next, chances[i], chain->transition + i * chain->k, chain->k);
    memcpy(chances, next, chain->k * sizeof *chances);
}

/* Whether the rows of a matrix are all in proportion to the first. */
UNROLLED bool has_forgotten(const double *matrix, size_t k)
{
    static const double AGREEMENT = 1e-12;
    for (size_t entry = k; entry < k * k; entry++) {
        const double own = matrix[entry] * *matrix,
                     first = matrix[entry % k] * matrix[entry / k * k];
        if (!(fabs(own - first) < AGREEMENT * first))
            return false;
    }
    return true;
}

/* Row i of the product is the outcome from state i at the far end, which moves out step by step. */
UNROLLED bool run(const tk_markov *chain, size_t k, size_t from, size_t to, bool is_forward,
                  const double *start, double *out)
{
    enum { STEPS_A_CHECK = 4 };
    double product[TK_MAX_STATES * TK_MAX_STATES], next[TK_MAX_STATES * TK_MAX_STATES];
    bool is_done = false;
    for (size_t entry = 0; entry < k * k; entry++)
        product[entry] = entry / k == entry % k;
    for (size_t step = 0; step < to - from && !is_done; step++) {
        const double *emission = chain->emission + (is_forward ? to - 1 - step : from + step);
        double total = 0;
        for (size_t entry = 0; entry < k * k; entry++) {
            const size_t i = entry / k;
            double sum = 0;
            for (size_t j = 0; j < k; j++)
                sum += chain->transition[is_forward ? i * k + j : j * k + i] *
                       product[j * k + entry % k];
            next[entry] = sum;
            total += sum;
        }
        is_done = step % STEPS_A_CHECK == 0 && has_forgotten(next, k);
        const double scale = 1 / total;
        for (size_t entry = 0; entry < k * k; entry++)
            product[entry] =
                next[entry] * scale * (is_done ? 1 : emission[entry / k * chain->stride]);
    }
    if (!is_done && !start)
        return false;
    double total = 0;
    memset(out, 0, k * sizeof *out);
    for (size_t entry = 0; entry < k * k; entry++) {
        const double term = (is_done ? 1 : start[entry / k]) * product[entry];
        out[entry % k] += term;
        total += term;
    }
    divide(out, k, total);
    return true;
}

/* Whole passes rescale only below this, which keeps divisions out of their chain of dependencies.
 */
static const double RESCALE_BELOW = 1e-30;

UNROLLED double filter(const tk_markov *chain, size_t k, size_t from, size_t to,
                       const double *first_chances, double *predicted)
{
    double chances[TK_MAX_STATES], log_scale = 0, evidence = 1;
    memcpy(chances, first_chances, k * sizeof *chances);
    for (size_t t = from; t < to; t++) {
        if (evidence < RESCALE_BELOW) {
            divide(chances, k, evidence);
            log_scale += log(evidence);
        }
        for (size_t j = 0; j < k; j++)
            predicted[t * k + j] = chances[j];
        evidence = forward(chain, k, t, chances);
    }
    return log_scale + log(evidence);
}

UNROLLED void smooth(const tk_markov *chain, size_t k, size_t from, size_t to,
                     const double *predicted, double *restrict counts, double *restrict derivatives)
{
    double future[TK_MAX_STATES], ahead[TK_MAX_STATES] = {0}, scale = 0;
    for (size_t j = 0; j < k; j++)
        future[j] = 1;
    for (size_t t = to; t-- > from;) {
        double past[TK_MAX_STATES], posterior[TK_MAX_STATES], total = 0;
        for (size_t i = 0; i < k; i++) {
            past[i] = predicted[t * k + i] * chain->emission[i * chain->stride + t];
            posterior[i] = past[i] * future[i];
            total += posterior[i];
        }
        scale = 1 / total;
        for (size_t i = 0; i < k; i++)
            for (size_t j = 0; j < k; j++)
                counts[i * k + j] += past[i] * scale * ahead[j];
        const double sum = backward(chain, k, t, ahead, future);
        if (sum < RESCALE_BELOW && t > from) {
            divide(future, k, sum);
            divide(ahead, k, sum);
        }
        for (size_t j = 0; j < k; j++)
            chain->emission[j * chain->stride + t] = posterior[j] * scale;
    }
    for (size_t j = 0; j < k; j++)
        derivatives[j] += ahead[j] * scale;
}

UNROLLED void leave_out(const tk_markov *chain, size_t k, size_t from, size_t to,
                        const double *first_chances, const double *last_future, double *predicted)
{
    double future[TK_MAX_STATES], joint[TK_MAX_STATES];
    filter(chain, k, from, to, first_chances, predicted);
    memcpy(future, last_future, k * sizeof *future);
    for (size_t t = to; t-- > from;) {
        const double without = tk_dot(predicted + t * k, future, k);
        const double sum = backward(chain, k, t, joint, future);
        predicted[t * k] = tk_dot(predicted + t * k, joint, k) / without;
        if (sum < RESCALE_BELOW)
            divide(future, k, sum);
    }
}

#define BY_SIZE(function, chain, ...)                                                              \
    ((chain)->k == 1   ? function(chain, 1, __VA_ARGS__)                                           \
     : (chain)->k == 2 ? function(chain, 2, __VA_ARGS__)                                           \
     : (chain)->k == 3 ? function(chain, 3, __VA_ARGS__)                                           \
     : (chain)->k == 4 ? function(chain, 4, __VA_ARGS__)                                           \
     : (chain)->k == 5 ? function(chain, 5, __VA_ARGS__)                                           \
                       : function(chain, (chain)->k, __VA_ARGS__))

bool tk_markov_run(const tk_markov *chain, size_t from, size_t to, bool is_forward,
                   const double *start, double *out)
{
    return is_forward ? BY_SIZE(run, chain, from, to, true, start, out)
                      : BY_SIZE(run, chain, from, to, false, start, out);
}

double tk_markov_filter(const tk_markov *chain, size_t from, size_t to, double *predicted)
{
    return BY_SIZE(filter, chain, from, to, chain->initial, predicted);
}

void tk_markov_smooth(const tk_markov *chain, size_t from, size_t to, const double *predicted,
                      double *counts, double *derivatives)
{
    BY_SIZE(smooth, chain, from, to, predicted, counts, derivatives);
}

void tk_markov_leave_out(const tk_markov *chain, size_t from, size_t to, const double *chances,
                         const double *future, double *predicted)
{
    BY_SIZE(leave_out, chain, from, to, chances, future, predicted);
}

void tk_markov_decode(const tk_markov *chain, size_t from, size_t to, unsigned char *back,
                      size_t *path)
{
    const size_t k = chain->k;
    double best[TK_MAX_STATES], joint[TK_MAX_STATES] = {0};
    size_t last = 0;
    memcpy(best, chain->initial, k * sizeof *best);
    for (size_t t = from; t < to; t++) {
        for (size_t j = 0; j < k; j++)
            joint[j] = best[j] * chain->emission[j * chain->stride + t];
        for (size_t j = 0; j < k; j++)
            last = joint[j] > joint[last] ? j : last;
        for (size_t j = 0; j < k; j++) {
            size_t origin = 0;
            for (size_t i = 1; i < k; i++)
                if (joint[i] * chain->transition[i * k + j] >
                    joint[origin] * chain->transition[origin * k + j])
                    origin = i;
            best[j] = joint[origin] / joint[last] * chain->transition[origin * k + j];
            back[t * k + j] = (unsigned char)origin;
        }
    }
    for (size_t t = to; t-- > from;) {
        path[t] = last;
        last = t > from ? back[(t - 1) * k + last] : 0;
    }
}
