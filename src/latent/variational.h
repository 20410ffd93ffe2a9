/* Local optima of the variational bound of a model with hidden classes. */
#ifndef TK_LATENT_VARIATIONAL_H
#define TK_LATENT_VARIATIONAL_H

#include "model/families/classes.h"

/* The conjugate posterior q of these sums, as an approximation of prior x likelihood^beta. */
typedef struct tk_variational {
    double *sums, *theta; /* the second is theta's mean under q */
    double bound;         /* on the log of the target's integral over one labelling; or -infinity */
    size_t occupied;      /* the classes that hold half a row or more */
} tk_variational;

/* One thread's scratch space. */
typedef struct tk_variational_work {
    const tk_classes *model;
    tk_classes_work *of_model;
    double *scores, *w;
} tk_variational_work;

/* For both, check the arena. */
tk_variational tk_variational_new(const tk_components *components, tk_arena *arena);
tk_variational_work tk_variational_work_new(const tk_classes *model, tk_arena *arena);

void tk_variational_copy(const tk_components *components, tk_variational *to,
                         const tk_variational *from);

/* Climbs from the sums, until a step gains under `tolerance` nats of log-likelihood. */
void tk_variational_climb(const tk_variational_work *work, double beta, size_t max_steps,
                          double tolerance, tk_variational *q);

/* KL(a, b) + KL(b, a) of the classes' parts, under the labels that make it least. */
double tk_variational_divergence(const tk_variational_work *work, const tk_variational *a,
                                 const tk_variational *b);

/* How far each coordinate of the conjugate posterior lies from `centre`, up to 1. `scratch` has
 * room for a point more than the components need. */
void tk_conjugate_scales(const tk_components *components, const double *sums, const double *centre,
                         tk_random *random, double *scratch, double *scales);

#endif
