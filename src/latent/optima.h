/* The search for a model's best variational optima, with each number of occupied classes. */
#ifndef TK_LATENT_OPTIMA_H
#define TK_LATENT_OPTIMA_H

#include "base/pool.h"
#include "latent/variational.h"

/* So large an inverse temperature makes the optima those of the likelihood. */
#define TK_MAXIMISING_BETA 1e8

/* Starts with its model and beta. Free its arena after a failure too. */
typedef struct tk_optima {
    const tk_classes *model;
    double beta;
    tk_arena arena;
    size_t count;
    tk_variational *items; /* the heaviest first */
    size_t *hits;          /* the climbs that ended at each */
} tk_optima;

/* Climbs from the optima of `known`, unless that is NULL; and unless `random` is NULL, from starts
 * of its own. Each climb is a step of the pool's stage. */
tokui_status tk_optima_search(tk_optima *found, const tk_optima *known, const tk_random *random,
                              tk_pool *pool, tokui_error *err);

/* About how many climbs a search from its own starts makes. */
size_t tk_optima_climbs(const tk_classes *model);

/* The bound, with the labellings that the optimum stands for. */
double tk_optimum_log_mass(const tk_optima *self, const tk_variational *optimum);

/* Whether the heaviest has every class occupied, and is so many nats above any other. */
bool tk_optima_are_regular(const tk_optima *self, double nats);

#endif
