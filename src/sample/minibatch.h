/* Stochastic-gradient Langevin dynamics (Welling and Teh 2011). Nothing corrects its steps, so two
 * things keep their bias small: each batch's gradient is taken relative to a recent point whose
 * full gradient is known (Dubey et al. 2016), and successive noises are averaged, which is exact
 * for a normal target (Leimkuhler and Matthews 2013). */
#ifndef TK_SAMPLE_MINIBATCH_H
#define TK_SAMPLE_MINIBATCH_H

#include "sample/hamiltonian.h"

/* A model on disjoint random parts of its rows. Starts as {0}. */
typedef struct tk_batches {
    tk_arena arena;
    const tk_model *whole;
    size_t count; /* 0 where one batch would hold every row */
    tk_model **parts;
} tk_batches;

/* Parts of about `size` rows of `frame`, which is the model's own. Free them after a failure too.
 */
tokui_status tk_batches_new(const tk_model *model, const tk_frame *frame, size_t size,
                            tk_random *random, tk_batches *batches, tokui_error *err);
void tk_batches_free(tk_batches *batches);

/* One chain's state. NULL if the arena fails. */
typedef struct tk_minibatch_chain tk_minibatch_chain;
tk_minibatch_chain *tk_minibatch_chain_new(const tk_batches *batches, tk_arena *arena);

/* Moves `w` by a run of steps, and sets `density` to the whole model's there. */
tokui_status tk_minibatch_move(tk_minibatch_chain *self, const tk_dynamics *dynamics,
                               tk_random *random, double *w, tk_density *density, size_t *gradients,
                               tokui_error *err);

#endif
