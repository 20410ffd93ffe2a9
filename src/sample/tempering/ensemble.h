/* Independent chains on one ladder of temperatures. */
#ifndef TK_SAMPLE_TEMPERING_ENSEMBLE_H
#define TK_SAMPLE_TEMPERING_ENSEMBLE_H

#include "base/pool.h"
#include "sample/moves/sgld.h"
#include "sample/plan.h"
#include "sample/tempering/ladder.h"

typedef struct tk_chain {
    _Alignas(64) tk_random random; /* for starts and swaps */
    tk_random *of_rung;
    size_t scans, gradients, round_trips;
    size_t prior_draws, undefined; /* of those, how many had a likelihood of NaN */
} tk_chain;

/* What a move's context needs of memory. */
typedef struct tk_scratch {
    void *model_work, *move_work;
    double *spare;
} tk_scratch;

/* Its moves point to one another, so it must stay where it was made. */
typedef struct tk_ensemble {
    tk_arena arena;
    const tk_model *model;
    const tk_plan *plan;
    tk_pool *pool;
    tk_ladder ladder;
    tk_chain *chains;
    size_t lower_depth;

    /* `general` serves the rungs where the model cannot draw for itself. */
    tk_move prior, gibbs, trajectory, delayed_acceptance, slice, sgld;
    const tk_move *general;
    tk_batches batches;

    bool shares_rungs;   /* one chain's rungs may run on several threads */
    tk_scratch *scratch; /* one a chain, and with `shares_rungs` one a thread */
} tk_ensemble;

/* With an empty ladder. Free it after a failure too. */
tokui_status tk_ensemble_new(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                             tk_ensemble *ensemble, tokui_error *err);
void tk_ensemble_free(tk_ensemble *ensemble);

const tk_move *tk_ensemble_move(const tk_ensemble *ensemble, const tk_rung *rung);

/* From now on slice sampling follows each trajectory, unless that is on a surrogate. The ladder
 * needs two rungs. */
void tk_ensemble_add_slices(tk_ensemble *ensemble);

/* From now on SGLD takes the place of trajectories. */
tokui_status tk_ensemble_use_sgld(tk_ensemble *ensemble, tokui_error *err);

typedef struct tk_scan {
    size_t chain, first_rung;
    bool is_tuning;     /* each replica's tuner sets its step, and learns */
    double *jumps;      /* NULL, or the first rung's `jump`, */
    size_t jump_stride; /* and how far apart the rungs' are */
} tk_scan;

/* One move of one chain on each rung from the first up. Each is a step of the pool's stage. */
tokui_status tk_ensemble_explore(tk_ensemble *ensemble, const tk_scan *scan, tokui_error *err);

/* Offers swaps to the even pairs of rungs or the odd ones, in turn, and counts round trips. */
void tk_ensemble_swap(tk_ensemble *ensemble, size_t chain);

/* Starts the counts of swaps, divergences and round trips again. */
void tk_ensemble_clear_counts(tk_ensemble *ensemble);

size_t tk_ensemble_round_trips(const tk_ensemble *ensemble);

#endif
