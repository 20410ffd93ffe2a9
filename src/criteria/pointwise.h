/* The predictive criteria of one observation, from its log-likelihood under each posterior draw. */
#ifndef TK_CRITERIA_POINTWISE_H
#define TK_CRITERIA_POINTWISE_H

#include <stdint.h>

#include "criteria/estimate.h"
#include "criteria/influence.h"

typedef struct tk_pointwise {
    double lpd;      /* log E[p] */
    double variance; /* V[log p] */
    /* Leave-one-out by importance sampling: plain, truncated (Ionides 2008) and Pareto-smoothed. */
    double elpd_is, elpd_tis, elpd_loo;
    double pareto_k; /* infinity where no tail can be fitted; NaN where l is constant */
    double r_eff, n_eff;
    double mcse; /* of elpd_loo, as R's loo defines it */
} tk_pointwise;

/* Scratch space for one thread, for `chains` runs of `draws` values; 2 or more in all. */
typedef struct tk_pointwise_work tk_pointwise_work;

/* NULL, with the arena's `failed` set, for lack of memory. */
tk_pointwise_work *tk_pointwise_work_new(tk_arena *arena, size_t chains, size_t draws);

/* Has the next call fetch a cache line for every TK_MAX_LANES draws while it computes: the one at
 * the address `first`, and then every `step` bytes. They need not exist. */
void tk_pointwise_prefetch(tk_pointwise_work *work, uintptr_t first, ptrdiff_t step);

/* Unless `integrated` is NULL, leave-one-out rests on it: the observation's log density given the
 * other observations and a part of each draw. An `r_eff` of 0 is estimated from the chains. Adds to
 * `influence`. False if a value fails tk_log_lik_is_usable. */
bool tk_pointwise_of(tk_pointwise_work *work, const double *log_lik, const double *integrated,
                     double r_eff, tk_pointwise *point, const tk_influence *influence);

/* Of the last call's elpd_loo. It needs TK_STRETCHES batches or more. */
tk_shifts tk_pointwise_shifts(const tk_pointwise_work *work);

#endif
