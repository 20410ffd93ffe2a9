/* A smooth version of the marginal likelihood, with its gradient. */
#ifndef TK_EFFECTS_SCORE_H
#define TK_EFFECTS_SCORE_H

#include "effects/likelihood.h"

/* After tk_likelihood_at, under a rule with no draws of the shared effects. Returns log L, which
 * for normal rows is exact, and for others has Laplace's approximation in the shared effects and
 * the nodes of `random`. Sets the likelihood's `shift`, and unless it is NULL the gradient in
 * theta. */
double tk_smooth_log_likelihood(tk_likelihood *self, const tk_random *random, double *gradient);

#endif
