/* Weights for averaging models (Yao, Vehtari, Simpson and Gelman 2018). `elpd[j]` holds model j's
 * finite log predictive densities, one for each of n observations. */
#ifndef TK_CRITERIA_WEIGHTS_H
#define TK_CRITERIA_WEIGHTS_H

#include "base/pool.h"
#include "base/random.h"
#include "criteria/estimate.h"

/* Weights in proportion to exp(score). Their Monte Carlo errors follow to first order from those of
 * the scores, which are independent. */
void tk_softmax(const tk_estimate *scores, size_t models, tk_estimate *weights);

/* The mixture of the models that predicts best. Models that predict alike share their weight. */
tokui_status tk_stacking_weights(const double *const *elpd, size_t models, size_t n, tk_pool *pool,
                                 double *weights, tokui_error *err);

/* The spread of those weights when the densities move by each of their Monte Carlo shifts in turn.
 * Solving afresh allows for weights that reach 0. `shifts[j]` is NULL where a model is exact. */
tokui_status tk_stacking_errors(const double *const *elpd, const tk_shifts *const *shifts,
                                size_t models, size_t n, tk_pool *pool, double *mcse,
                                tokui_error *err);

/* Pseudo-BMA+: the mean of the softmax of the totals over Bayesian bootstraps of the observations.
 * Its errors are the bootstrap's own and those that follow from `total_mcse`, one a model. */
tokui_status tk_bootstrap_weights(const double *const *elpd, const double *total_mcse,
                                  size_t models, size_t n, const tk_random *random, tk_pool *pool,
                                  tk_estimate *weights, tokui_error *err);

#endif
