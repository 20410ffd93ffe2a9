/* Annealed runs between a reference and another sampler's posterior, in either direction. */
#ifndef TK_SAMPLE_BRIDGE_ANNEALING_H
#define TK_SAMPLE_BRIDGE_ANNEALING_H

#include "criteria/estimate.h"
#include "sample/bridge/given.h"
#include "sample/reference/reference.h"

typedef struct tk_annealer tk_annealer;

/* NULL if the arena fails. */
tk_annealer *tk_annealer_new(tk_given *given, const tk_reference *reference, uint64_t seed,
                             tk_arena *arena);

/* Prepares for runs with rungs, by moves at the posterior from draws of `part`. `sd_ratio`
 * is that of the works without rungs, forward over reverse. Sets `drift` to the mean change of the
 * log density in those moves, which is 0 if the draws are from the posterior. */
tokui_status tk_annealer_tune(tk_annealer *self, tk_chain_part part, double sd_ratio,
                              tk_estimate *drift, tokui_error *err);

/* The works of `count` runs through so many inner rungs: in reverse from the draws of these
 * numbers, or with NULL forward from the reference. Each costs rungs + 1 evaluations. */
tokui_status tk_anneal(tk_annealer *self, size_t rungs, const size_t *draws, size_t count,
                       double *works, tokui_error *err);

#endif
