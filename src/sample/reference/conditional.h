/* Fitting one coordinate's conditional distribution in a reference. */
#ifndef TK_SAMPLE_REFERENCE_CONDITIONAL_H
#define TK_SAMPLE_REFERENCE_CONDITIONAL_H

#include "sample/reference/reference.h"

enum { TK_MAX_CANDIDATE_PARENTS = 32 };

/* Standardised draws, with their weighted moments. */
typedef struct tk_columns_of_draws {
    size_t count, dim;
    const double *x; /* a coordinate's values are together, and padded */
    const double *weights, *mean, *sd;
    double effective_size;
} tk_columns_of_draws;

static inline const double *tk_column_at(const tk_columns_of_draws *draws, size_t j)
{
    return draws->x + j * tk_padded(draws->count);
}

/* One thread's scratch space, or NULL if the arena fails. */
typedef struct tk_conditional_work tk_conditional_work;
tk_conditional_work *tk_conditional_work_new(size_t count, tk_arena *arena);

/* Fills in `fitted`, whose coordinate is set and whose `terms` has room for twice the candidates.
 * The scale may follow only the first `scale_candidates` of them. */
void tk_conditional_fit(const tk_columns_of_draws *draws, const size_t *candidates, size_t count,
                        size_t scale_candidates, tk_conditional_work *work, tk_conditional *fitted);

#endif
