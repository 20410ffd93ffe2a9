/* Which observations' leave-one-out estimates can be trusted, by their Pareto k. */
#ifndef TK_RESULT_RELIABILITY_H
#define TK_RESULT_RELIABILITY_H

#include "result/result.h"

/* Up to the threshold (or exact), up to 1, above 1, and without a fitted tail. */
typedef enum tk_k_class {
    TK_K_GOOD,
    TK_K_BAD,
    TK_K_VERY_BAD,
    TK_K_UNFITTED,
    TK_K_CLASSES
} tk_k_class;

enum { TK_MAX_WORST = 10 };

typedef struct tk_reliability {
    size_t counts[TK_K_CLASSES];
    double least_n_eff; /* among the good; NaN if there are none */
    size_t worst_count;
    size_t worst[TK_MAX_WORST]; /* the observations of highest fitted k, downwards */
} tk_reliability;

/* False unless the model's criteria come from another sampler's draws of the posterior. */
bool tk_reliability_of(const tk_model_result *model, size_t n, tk_reliability *reliability);

#endif
