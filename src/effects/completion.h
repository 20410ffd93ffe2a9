/* Draws of the group effects, given draws of theta. */
#ifndef TK_EFFECTS_COMPLETION_H
#define TK_EFFECTS_COMPLETION_H

#include "base/pool.h"
#include "effects/marginal.h"
#include "sample/draws.h"

/* Draws of the joint model, in `arena`: `length` in each chain, from those of theta in turn, with
 * fresh effects each time. Their log-likelihoods are the joint model's. */
tokui_status tk_marginal_complete(const tk_marginal_model *marginal, const tk_draws *of_theta,
                                  size_t length, tk_pool *pool, tk_arena *arena, tk_draws *draws,
                                  tokui_error *err);

#endif
