/* The marginal likelihood L(theta) of a model with group effects, its gradient, and their draws. */
#ifndef TK_EFFECTS_LIKELIHOOD_H
#define TK_EFFECTS_LIKELIHOOD_H

#include "effects/quadrature.h"
#include "effects/shared.h"

/* How the integral is taken where the rows are not normal. */
typedef struct tk_rule {
    tk_lattice lattice;
    size_t shared_draws; /* 0 takes Laplace's approximation in the shared effects */
    double tolerance;    /* of the modes, in nats */

    /* From a typical theta, or NULL: the joint mode, which searches start from; and for each shared
     * effect the way from there to its mode with the local effects integrated out. */
    const double *mode, *shift;
    const double *theta,
        *mode_derivatives; /* or NULL: that theta, and the mode's derivative in each element */
    bool corrects_skew;
    bool takes_diagonal; /* for S in the smooth likelihood's determinant, which is then rough */
} tk_rule;

/* One thread's. It must stay where it is. */
typedef struct tk_likelihood {
    const tk_rule *rule;
    tk_integration integration;
    tk_quadrature quadrature;
    tk_schur schur;
    double *centres, *change, *normal, *drawn; /* by effect */
    double *shift, *skew;                      /* by shared effect */
    double *adjoints[TK_MAX_EFFECT_TERMS + 1]; /* of the offset, and of each coefficient */
    double *moved_theta;
    double log_joint; /* the joint log density at the mode */
} tk_likelihood;

/* NULL if the arena fails. */
tk_likelihood *tk_likelihood_new(const tk_integrand *integrand, const tk_coupling *coupling,
                                 const tk_rule *rule, size_t max_nodes, tk_arena *arena);

/* Finds the effects' mode at `theta`, which must stay as it is. False where the likelihood is 0. */
bool tk_likelihood_at(tk_likelihood *self, const double *theta);

/* The log of L for normal rows. For others, the log of an estimate of L that is unbiased over the
 * streams of `random`, if the rule draws the shared effects. */
double tk_likelihood_estimate(tk_likelihood *self, const tk_random *random);

/* Draws the effects into `z`, in the layout's order, with `chooser`. With `random` as it was for
 * the estimate that a sampler accepted, that is a draw from their posterior. */
void tk_likelihood_draw(tk_likelihood *self, const tk_random *random, tk_random *chooser,
                        double *z);

/* Sets the base and the centres for the shared effects at their mode plus `change`. */
void tk_likelihood_move(tk_likelihood *self, const double *change);

#endif
