/* A Markov chain on k hidden states, seen through emissions: the forward and backward recursions.
 */
#ifndef TK_MODEL_FAMILIES_MARKOV_H
#define TK_MODEL_FAMILIES_MARKOV_H

#include <stdbool.h>
#include <stddef.h>

enum { TK_MAX_STATES = 20 };

typedef struct tk_markov {
    size_t k;
    double transition[TK_MAX_STATES * TK_MAX_STATES]; /* k x k, from row to column */
    double initial[TK_MAX_STATES];
    double *emission; /* [j * stride + t], in any unit for each t */
    size_t stride;
} tk_markov;

/* Sets `initial` to the stationary distribution. */
void tk_markov_settle(tk_markov *chain);

/* Adds to `counts`, the slopes in the logs of the transitions, what the stationary distribution
 * carries over from `slopes`, those in its own entries. */
void tk_markov_settle_slopes(const tk_markov *chain, const double *slopes, double *counts);

/* From the state's law at time t given the earlier emissions, to that at t + 1. */
void tk_markov_forward(const tk_markov *chain, size_t t, double *law);

/* From the likelihood of the emissions after t by the state at t, summing to 1, to the same at t
 * - 1. */
void tk_markov_backward(const tk_markov *chain, size_t t, double *future);

/* The log-likelihood of n emissions. Leaves in `laws` k numbers a time, for tk_markov_smooth. */
double tk_markov_filter(const tk_markov *chain, size_t n, double *laws);

/* Turns the emissions into the states' posterior chances, and sets the slopes of the log-likelihood
 * in the logs of the transitions and in the initial law: all times `power`. */
void tk_markov_smooth(const tk_markov *chain, size_t n, const double *laws, double power,
                      double *counts, double *slopes);

#endif
