/* Gradient-based transitions on prior x likelihood^beta: the no-U-turn sampler with multinomial
 * draws (Hoffman and Gelman 2014; Betancourt 2017), and Metropolis-adjusted Langevin dynamics. */
#ifndef TK_SAMPLE_HAMILTONIAN_H
#define TK_SAMPLE_HAMILTONIAN_H

#include "model/model.h"
#include "sample/metric.h"

enum { TK_MAX_TREE_DEPTH = 15 };

/* One chain's scratch space. */
typedef struct tk_hamiltonian tk_hamiltonian;

typedef struct tk_dynamics {
    double beta, step;
    const tk_metric *metric;
    size_t max_depth; /* 0 takes one Langevin step */
} tk_dynamics;

typedef struct tk_transition {
    tk_density from, to; /* under the model that was given to tk_hamiltonian_new */
    double acceptance, energy;
    size_t depth, gradients;
    bool diverged, failed; /* `failed`: the model itself did */
} tk_transition;

/* NULL if the arena fails. */
tk_hamiltonian *tk_hamiltonian_new(const tk_model *model, tk_arena *arena);

/* Moves `w`. Unless `jump` is NULL, it receives the change in w, then in the gradient. */
tk_transition tk_hamiltonian_move(tk_hamiltonian *self, const tk_dynamics *dynamics,
                                  tk_random *random, double *w, double *jump);

static inline double tk_tempered(tk_density density, double beta)
{
    return density.log_prior + (beta == 0 ? 0 : beta * density.log_lik);
}

#endif
