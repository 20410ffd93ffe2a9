/* Chains of parallel tempering along an anchored path. */
#ifndef TK_LATENT_EXCHANGE_H
#define TK_LATENT_EXCHANGE_H

#include "base/pool.h"
#include "latent/path.h"
#include "latent/spacing.h"
#include "sample/draws.h"

/* What one chain has seen of its top rung since the last restart, for fitting the anchors. */
typedef struct tk_top_tally {
    double visits[TK_MAX_ANCHORS];
    double *sums;       /* added up for each anchor */
    double *worst_sums; /* of the state that the anchors cover least */
    double worst_ratio;
} tk_top_tally;

typedef struct tk_exchange_chain {
    tk_random random;
    void *work;
    tk_anchored_state *states[TK_MAX_ANCHORED_RUNGS];
    tk_anchored_tuning tunings[TK_MAX_ANCHORED_RUNGS];
    bool is_rising[TK_MAX_ANCHORED_RUNGS]; /* its state was at t = 0 later than at t = 1 */
    size_t scans, round_trips, gradients;
    tk_top_tally tally;
} tk_exchange_chain;

/* Starts with its first three fields. Free its arena after a failure too. */
typedef struct tk_exchange {
    tk_anchored_path *path;
    size_t chain_count;
    size_t max_kept; /* of the top rung's parameters, in each chain */

    tk_arena arena;
    tk_exchange_chain *chains;
    size_t rung_count, scans;
    double t[TK_MAX_ANCHORED_RUNGS];
    bool is_warming_up;

    /* Since the last restart: the log ratios of each rung, and past those the top rung's
     * log-likelihoods; and the top rung's parameters at every `thin` scans. */
    tk_tempered_draws series[TK_MAX_ANCHORED_RUNGS + 1];
    double *values;
    tk_draws draws;
    size_t thin;
} tk_exchange;

/* Fills the first rungs from the path's anchors. */
tokui_status tk_exchange_start(tk_exchange *self, const tk_random *random, tokui_error *err);

/* Forgets the draws, and takes new rungs, each with the states of the nearest old one. With
 * `has_new_anchors` those are fitted to them. */
tokui_status tk_exchange_restart(tk_exchange *self, const double *t, size_t count,
                                 bool has_new_anchors, tokui_error *err);

/* Runs until each chain has made `scans`, each a step of the pool's stage. If that is cut short by
 * a stop, or by the time allowed, it gives TOKUI_ECANCELLED and keeps the scans that all have made.
 */
tokui_status tk_exchange_extend(tk_exchange *self, size_t scans, tk_pool *pool, tokui_error *err);

#endif
