/* A run of the chains: warm-up, and then draws for as long as the caller asks. */
#ifndef TK_SAMPLE_TEMPERING_RUN_H
#define TK_SAMPLE_TEMPERING_RUN_H

#include "criteria/convergence.h"
#include "criteria/mbar.h"
#include "sample/draws.h"
#include "sample/tempering/warmup.h"

/* Fewer scans than this give no estimate. */
enum { TK_MIN_SCANS = 16 };

/* It must stay where it was started. */
typedef struct tk_run {
    tk_ensemble ensemble;
    size_t warmup, scans;     /* in each chain */
    tk_draws draws;           /* of the top rung */
    size_t thin;              /* scans from one of those to the next */
    double *log_lik;          /* by rung, chain and scan */
    tk_tempered_draws *rungs; /* the same, for each rung */

    /* From tk_run_assess. */
    tk_mbar_estimates estimates;
    tk_convergence convergence; /* the worst among quantities that do not depend on labels */
} tk_run;

/* Warms up. `start` may be NULL. `model`, `plan` and `pool` must outlive the run, which must be
 * freed after a failure too. */
tokui_status tk_run_start(const tk_model *model, const tk_plan *plan, const tk_start *start,
                          tk_pool *pool, tk_run *run, tokui_error *err);

/* Draws until each chain has made `scans`. If that is cut short by a stop, or by the time that the
 * pool is allowed, it gives TOKUI_ECANCELLED and keeps the scans that all chains have made. */
tokui_status tk_run_extend(tk_run *run, size_t scans, tokui_error *err);

tokui_status tk_run_assess(tk_run *run, tokui_error *err);

/* The top rung's points now, for `count` chains in turn. NULL if the arena fails. */
double *tk_run_states(const tk_run *run, size_t count, tk_arena *arena);

/* Hands all the run's memory to `arena`, so that its draws outlive it. */
void tk_run_release(tk_run *run, tk_arena *arena);
void tk_run_free(tk_run *run);

/* Over all chains and rungs, with warm-up. */
size_t tk_run_gradients(const tk_run *run);

bool tk_run_has_free_energy(const tk_run *run);
bool tk_run_has_round_trips(const tk_run *run);

#endif
