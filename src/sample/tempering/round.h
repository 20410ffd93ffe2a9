/* One round of warm-up: the chains run with tuning steps, and what they learn is pooled. */
#ifndef TK_SAMPLE_TEMPERING_ROUND_H
#define TK_SAMPLE_TEMPERING_ROUND_H

#include "sample/tempering/ensemble.h"

typedef struct tk_round {
    size_t scans;
    bool top_only;    /* the other rungs rest, and nothing swaps */
    bool keep_metric; /* tune the steps alone */
    /* Optional: the top rung's log-likelihood by chain and scan, and each chain's likeliest state,
     * which must start with a density and room for w. */
    double *log_lik;
    tk_state *best;
} tk_round;

tokui_status tk_round_run(tk_ensemble *ensemble, const tk_round *round, tokui_error *err);

#endif
