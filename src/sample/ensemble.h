/* Independent chains of non-reversible parallel tempering (Syed et al. 2022) on one ladder. */
#ifndef TK_SAMPLE_ENSEMBLE_H
#define TK_SAMPLE_ENSEMBLE_H

#include "base/pool.h"
#include "sample/hamiltonian.h"
#include "sample/ladder.h"
#include "sample/laplace.h"
#include "sample/minibatch.h"
#include "sample/plan.h"

typedef struct tk_chain {
    _Alignas(64) tk_random random;
    tk_hamiltonian *hamiltonian;
    tk_minibatch_chain *minibatch; /* for SGLD */
    void *work;
    double *proposal;
    tk_transition last; /* on the rung explored last */
    size_t scans, gradients, round_trips;
    size_t prior_draws, undefined; /* of those, how many had a likelihood of NaN */
} tk_chain;

typedef struct tk_ensemble {
    tk_arena arena;
    const tk_model *model;
    const tk_model *judge; /* of the states' densities: the model, or its stand-in */
    const tk_plan *plan;
    tk_pool *pool;
    tk_ladder ladder;
    size_t lower_depth;
    bool is_slicing; /* a sweep of slice sampling follows each trajectory; needs two rungs */
    tk_batches batches;
    tk_laplace laplace; /* with a mode, it makes every move */
    tk_chain *chains;
} tk_ensemble;

/* With an empty ladder. Free it after a failure too. */
tokui_status tk_ensemble_new(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                             tk_ensemble *ensemble, tokui_error *err);
void tk_ensemble_free(tk_ensemble *ensemble);

/* The densities at `w`, with a likelihood of NaN as zero. */
tokui_status tk_ensemble_evaluate(tk_ensemble *ensemble, size_t chain, const double *w,
                                  tk_density *density, tokui_error *err);

/* Whether the rung's moves are exact draws, or Gibbs sweeps. Neither needs tuning. */
bool tk_ensemble_is_exact(const tk_ensemble *ensemble, const tk_rung *rung);
bool tk_ensemble_is_gibbs(const tk_ensemble *ensemble, const tk_rung *rung);

/* One move of one chain on one rung. With `tuning`, the seat's tuner sets the step and learns.
 * `jump` is NULL, or as for tk_hamiltonian_move; exact draws leave it alone. */
tokui_status tk_ensemble_explore(tk_ensemble *ensemble, size_t chain, tk_rung *rung, bool tuning,
                                 double *jump, tokui_error *err);

/* Offers swaps to the even pairs of rungs or the odd ones, in turn, and counts round trips. */
void tk_ensemble_swap(tk_ensemble *ensemble, size_t chain);

/* Starts the counts of swaps, divergences and round trips again. */
void tk_ensemble_clear_counts(tk_ensemble *ensemble);
size_t tk_ensemble_round_trips(const tk_ensemble *ensemble);

#endif
