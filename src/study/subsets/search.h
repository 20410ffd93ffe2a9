/* The two ways over the subsets, each of which has the same prior probability. */
#ifndef TK_SUBSETS_SEARCH_H
#define TK_SUBSETS_SEARCH_H

#include "study/setup/settings.h"
#include "study/subsets/tally.h"

/* Starts with its first four fields. */
typedef struct tk_subset_search {
    tk_subset_scorer *scorer;
    const tk_settings *settings;
    tk_pool *pool;
    tk_arena *arena;

    size_t count;          /* of the subsets, or of the draws */
    const double *centres; /* as in a tally */
    tk_estimate *averages; /* of a tally's quantities */
    tk_best_subsets best;
    tk_estimate listed; /* their probability together */
    double target;      /* for the errors of the inclusion probabilities; 0 where there is none */
} tk_subset_search;

/* Visits all `count` of them. A closed form takes the least of their pilot variances, as the
 * candidates of any comparison do. */
tokui_status tk_enumerate_subsets(tk_subset_search *search, size_t count, tokui_error *err);

/* Draws from their posterior. */
tokui_status tk_sample_subsets(tk_subset_search *search, tokui_error *err);

#endif
