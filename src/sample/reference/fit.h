/* Fitting a reference to draws. */
#ifndef TK_SAMPLE_REFERENCE_FIT_H
#define TK_SAMPLE_REFERENCE_FIT_H

#include "sample/reference/reference.h"

typedef struct tk_weighted_draws {
    size_t count, dim;
    const double *w;
    const double *weights; /* that sum to 1; NULL for equal ones */
    double effective_size;
    bool may_have_funnel; /* look for one in many dimensions too, at twice the cost */
} tk_weighted_draws;

/* Keeps the centre, the L and the wide share of `base`; if that is NULL, takes the draws' means and
 * standard deviations. The result lives in `arena`. O(count dim^2). */
tokui_status tk_reference_fit(const tk_weighted_draws *draws, const tk_reference *base,
                              tk_pool *pool, tk_arena *arena, tk_reference *reference,
                              tokui_error *err);

#endif
