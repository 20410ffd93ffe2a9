/* Leave-one-out densities from draws that are moved towards the posterior without their row. */
#ifndef TK_PREDICTIVE_MOMENT_MATCHING_H
#define TK_PREDICTIVE_MOMENT_MATCHING_H

#include "base/pool.h"
#include "sample/draws.h"

typedef struct tk_matched_row {
    size_t row;
    tk_estimate elpd; /* NaN where no reliable move was found */
    double pareto_k;
    tk_shifts shifts;
} tk_matched_row;

/* Evaluations of the density that a row usually takes; 0 where the draws are too few for so many
 * parameters, or have labels that can swap. */
size_t tk_matching_evaluations(const tk_draws *draws);

/* The caller sets each `row`. `effort` multiplies the draws that are used, as far as they go. */
tokui_status tk_match_moments(const tk_draws *draws, tk_matched_row *rows, size_t count,
                              size_t effort, tk_pool *pool, tokui_error *err);

#endif
