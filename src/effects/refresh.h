/* Further draws of the effects at one theta, where the rows are not normal. */
#ifndef TK_EFFECTS_REFRESH_H
#define TK_EFFECTS_REFRESH_H

#include "effects/likelihood.h"

/* After tk_likelihood_at, moves `z` by steps that leave its posterior given theta as it is. */
void tk_refresh_effects(tk_likelihood *self, tk_random *random, double *z);

#endif
