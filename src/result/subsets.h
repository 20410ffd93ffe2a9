/* What a search over the subsets of a regression's terms found. */
#ifndef TK_RESULT_SUBSETS_H
#define TK_RESULT_SUBSETS_H

#include "base/warnings.h"
#include "criteria/estimate.h"

typedef struct tk_inclusion {
    const char *term;
    tk_estimate probability;
} tk_inclusion;

/* Over all the subsets, as 0 in those that lack it. */
typedef struct tk_averaged {
    const char *name;
    tk_estimate mean, sd;
} tk_averaged;

/* From tk_arena_owner. */
typedef struct tk_subsets {
    tk_arena arena;
    const char *model; /* with every term */
    bool is_exhaustive;
    size_t count; /* of all the subsets; or of the draws from them */
    size_t term_count, coefficient_count;
    tk_inclusion *terms;
    tk_averaged *coefficients;
    tk_estimate
        listed; /* the probability of the result's models together; NaN if it is too small */
    tk_warnings warnings;
} tk_subsets;

#endif
