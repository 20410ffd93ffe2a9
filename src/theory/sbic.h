/* The singular BIC of Drton and Plummer (2017), for a chain of nested models. */
#ifndef TK_THEORY_SBIC_H
#define TK_THEORY_SBIC_H

#include "theory/catalogue.h"

/* Model j is nested in model i for j < i, and all are equally likely beforehand.
 * known[i * count + j], for j <= i, is model i's coefficient when the truth is in model j.
 *
 * Fills `sbic` on the free energy's scale: nats, lower is better. A model whose maximum is not
 * finite gets NaN, as do the larger ones, which depend on it; so does every model if n < 2. */
void tk_sbic(size_t count, const double *max_log_lik, const tk_coefficient *known, size_t n,
             double *sbic);

#endif
