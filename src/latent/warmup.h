/* From variational optima to chains that are tuned and in equilibrium. */
#ifndef TK_LATENT_WARMUP_H
#define TK_LATENT_WARMUP_H

#include "latent/exchange.h"
#include "latent/optima.h"

/* The optima are at the path's beta, and there is one at least. Adds to `scans` those that each
 * chain took, which are about `planned`. */
tokui_status tk_exchange_warm_up(tk_exchange *exchange, const tk_optima *optima, size_t planned,
                                 const tk_random *random, tk_pool *pool, size_t *scans,
                                 tokui_error *err);

#endif
