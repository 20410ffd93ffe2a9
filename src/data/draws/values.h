/* Which numbers can be log-likelihoods, and what to tell the user of the others. */
#ifndef TK_DATA_DRAWS_VALUES_H
#define TK_DATA_DRAWS_VALUES_H

#include <math.h>
#include <stdbool.h>

#include "base/error.h"
#include "simd/series.h"

/* Whether a log-likelihood is finite, and small enough for its square to be. */
static inline bool tk_log_lik_is_usable(double value)
{
    return value >= -1e150 && value <= 1e150;
}

static inline bool tk_extent_is_usable(const tk_extent *extent)
{
    return !isnan(extent->mean) && tk_log_lik_is_usable(extent->low) &&
           tk_log_lik_is_usable(extent->high);
}

/* Explains an unusable value. `draw` and `observation` count from 0; `label` may be NULL. */
tokui_status tk_refuse_log_lik(double value, size_t draw, size_t observation, const char *label,
                               tokui_error *err);

/* Fails on the first unusable value among one observation's draws, if there is one. */
tokui_status tk_check_column(const double *column, size_t chains, size_t draws, size_t observation,
                             const char *label, bool from_prior, tokui_error *err);

#endif
