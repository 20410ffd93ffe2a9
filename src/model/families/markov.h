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
void tk_markov_stationary(tk_markov *chain);

/* Adds to `counts`, the derivatives in the logs of the transitions, what the stationary
 * distribution carries over from `derivatives`, those in its own entries. */
void tk_markov_stationary_derivatives(const tk_markov *chain, const double *derivatives,
                                      double *counts);

/* From the state's distribution at time t given the earlier emissions, to that at t + 1. */
void tk_markov_forward(const tk_markov *chain, size_t t, double *chances);

/* The same, with no emission at time t. */
void tk_markov_step(const tk_markov *chain, double *chances);

/* The rest work on the times from `from` up to `to`. */

/* Runs forward to the state's distribution at `to`, or backward to the likelihood of these
 * emissions and later ones by the state before `from`. It stops where nothing further out can
 * matter. If it gets to the far end first, it takes `start` there, or if that is NULL gives
 * false. */
bool tk_markov_run(const tk_markov *chain, size_t from, size_t to, bool is_forward,
                   const double *start, double *out);

/* The log-likelihood of a whole series. Leaves in `predicted` k numbers a time, for
 * tk_markov_smooth. */
double tk_markov_filter(const tk_markov *chain, size_t from, size_t to, double *predicted);

/* Turns the emissions into the states' posterior chances, and adds the log-likelihood's derivatives
 * in the transitions to `counts` and those in the initial distribution to `derivatives`. */
void tk_markov_smooth(const tk_markov *chain, size_t from, size_t to, const double *predicted,
                      double *counts, double *derivatives);

/* Sets predicted[t k] to the emission's density at t given all the others. `chances` and
 * `future` are what tk_markov_run gives on either side. */
void tk_markov_leave_out(const tk_markov *chain, size_t from, size_t to, const double *chances,
                         const double *future, double *predicted);

/* Viterbi's likeliest path of a whole series. `back` has room for k states a time. */
void tk_markov_decode(const tk_markov *chain, size_t from, size_t to, unsigned char *back,
                      size_t *path);

#endif
