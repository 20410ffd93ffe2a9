/* Monte Carlo errors of totals over observations. The observations share their draws, so their
 * errors do not add as if independent. Instead, how far each draw moves a total, to first order, is
 * summed over the observations, and the total's error is that of this series' mean. Summing
 * neighbouring draws in batches first loses little, and makes the series cheap to keep. */
#ifndef TK_CRITERIA_INFLUENCE_H
#define TK_CRITERIA_INFLUENCE_H

#include "base/arena.h"

/* The last batch of each chain takes the draws that are left over. */
typedef struct tk_batching {
    size_t chains, draws; /* `draws` in each chain */
    size_t size, count;   /* `count` in each chain */
} tk_batching;

tk_batching tk_batching_of(size_t chains, size_t draws);

/* Each has one value a batch. */
typedef struct tk_influence {
    double *lpd, *variance;
    double *loss_is, *loss_loo; /* of -elpd_is and -elpd_loo */
} tk_influence;

typedef struct tk_total_errors {
    double lppd, p_waic, elpd_waic, elpd_is, elpd_loo, p_loo;
} tk_total_errors;

/* Zeros. Check the arena's `failed`. */
tk_influence tk_influence_new(tk_arena *arena, const tk_batching *batching);

void tk_influence_add(const tk_influence *sum, const tk_influence *part,
                      const tk_batching *batching);

/* Destroys the series. */
tokui_status tk_influence_errors(const tk_influence *influence, const tk_batching *batching,
                                 tk_total_errors *errors, tokui_error *err);

#endif
