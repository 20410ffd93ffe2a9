/* Filling in a result's predictive criteria. */
#ifndef TK_PREDICTIVE_PREDICTIVE_H
#define TK_PREDICTIVE_PREDICTIVE_H

#include "base/pool.h"
#include "result/result.h"

/* Log-likelihoods that are made on demand, a block of observations at a time. */
typedef struct tk_block_source {
    size_t chains, draws, n; /* `draws` in each chain */
    /* Writes block[s * count + i] for each draw s, chains end to end, and place first + i; and
     * `integrated` likewise, as tk_pointwise_of takes it. `first` is a multiple of TK_MAX_LANES.
     * Threads call it at once, each with its own `thread`. */
    tokui_status (*fetch)(void *context, size_t thread, size_t first, size_t count, double *block,
                          double *integrated, tokui_error *err);
    void *context;
    bool integrates;     /* else `integrated` is NULL */
    const size_t *order; /* the observation at each place; NULL for their own order */
    size_t good_width;   /* of a block, where narrow ones would repeat work; or 0 */
} tk_block_source;

/* Sets the losses, the elpd totals, nu and the pointwise series, each with a Monte Carlo error that
 * allows for the correlation between observations, and warns of high Pareto k. The blocks in memory
 * do not grow with n. It takes all that is left of the pool's share. */
tokui_status tk_predictive_from_blocks(const tk_block_source *source, tk_pool *pool,
                                       tk_model_result *model, tokui_error *err);

/* The same from exact values, one an observation: log E[p], leave-one-out and V[log p]. */
tokui_status tk_predictive_from_exact(size_t n, const double *log_predictive,
                                      const double *log_leave_one_out, const double *variance,
                                      tk_model_result *model, tokui_error *err);

#endif
