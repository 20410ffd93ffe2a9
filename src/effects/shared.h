/* The normal approximation to the shared effects, once the local ones are eliminated. */
#ifndef TK_EFFECTS_SHARED_H
#define TK_EFFECTS_SHARED_H

#include "effects/coupling.h"
#include "effects/local.h"

/* One thread's. */
typedef struct tk_schur {
    tk_integration *of;
    const tk_coupling *coupling;
    double *entries;         /* R^-1 C */
    double *values, *column; /* the last is a whole matrix where the coupling is complete */
    tk_factor *factor;
    bool is_out_of_memory;
} tk_schur;

/* Check the arena. */
tk_schur tk_schur_new(tk_integration *of, const tk_coupling *coupling, tk_arena *arena);

/* Forms and factors S from the curvature and the inverse roots. False if it cannot. */
bool tk_schur_factor(tk_schur *self);

/* The sum of log S_jj, which is a little above log det S, in one pass over the rows. It leaves the
 * factor as it was, but not the entries. */
double tk_schur_log_diagonal(tk_schur *self);

/* Sets `gradient`, one a shared effect, to that of the rows' `derivatives` and the prior at `z`. */
void tk_shared_gradient(const tk_integration *of, const double *derivatives, const double *z,
                        double *gradient);

/* Adds `change` to the shared effects of `z`, and moves its local ones as their mode would move. */
void tk_schur_move(tk_schur *self, const double *change, double *z);

/* Moves the integration's `z` to the joint mode, to within `tolerance` nats, and leaves S factored.
 * Returns the joint log density there, or -infinity. The groups' own are not kept up to date. */
double tk_joint_mode(tk_schur *self, double tolerance);

#endif
