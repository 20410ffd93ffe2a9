/* Entropy, cross-entropy and Kullback-Leibler divergence of two distributions. */
#ifndef TOKUI_KL_H
#define TOKUI_KL_H

#include "tokui/core.h"

typedef struct tokui_divergence tokui_divergence;

/** Measures `p` against the truth `q`, in nats. Each is a distribution of one number as a model
 *  file spells it, such as "mixture([0.3, 0.7], normal([0, 3], 1))". `seed` matters only where
 *  the method is Monte Carlo. */
TOKUI_API tokui_status tokui_kl(const char *q, const char *p, uint64_t seed,
                                tokui_divergence **result, tokui_error *err);

/** "entropy", "cross_entropy" or "kl", which may be infinite, and its numerical error. Either
 *  pointer may be NULL. */
TOKUI_API tokui_status tokui_divergence_number(const tokui_divergence *result, const char *key,
                                               double *value, double *error, tokui_error *err);

/** Free these with tokui_text_free. */
TOKUI_API tokui_status tokui_divergence_json(const tokui_divergence *result, char **text,
                                             tokui_error *err);
TOKUI_API tokui_status tokui_divergence_text(const tokui_divergence *result, char **text,
                                             tokui_error *err);

TOKUI_API void tokui_divergence_free(tokui_divergence *result);

#endif
