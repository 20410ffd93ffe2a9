/* A model in which all is known. Each of its rates x = exp(w) has the prior gamma(SHAPE, 1) and the
 * likelihood x^count exp(-EXPOSURE x), and so at beta is gamma(SHAPE + beta count, 1 + beta
 * EXPOSURE). */
#ifndef TESTS_GAMMAS_H
#define TESTS_GAMMAS_H

#include "model/model.h"

static const double SHAPE = 2, EXPOSURE = 3;

typedef struct gammas {
    tk_model base;
    double count;
} gammas;

gammas gammas_of(size_t dim, double count);
double gammas_free_energy(const gammas *model);

#endif
