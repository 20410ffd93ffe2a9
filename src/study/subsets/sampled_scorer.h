/* Subsets without a closed form. Each takes a short run of its own route, whose random stream
 * follows from its spec, and is kept. So its estimate is the same whenever, and on whichever
 * thread, a search meets it. */
#ifndef TK_SUBSETS_SAMPLED_SCORER_H
#define TK_SUBSETS_SAMPLED_SCORER_H

#include "study/setup/settings.h"
#include "study/subsets/scorer.h"

/* It borrows the model, which has every term. NULL if the arena fails. */
tk_subset_scorer *tk_sampled_scorer_new(const tk_subset_space *space, const tk_model *whole,
                                        const tk_settings *settings, tk_arena *arena);

/* How many subsets it has run. */
size_t tk_sampled_scorer_runs(const tk_subset_scorer *base);

#endif
