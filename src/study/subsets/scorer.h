/* The free energy of one subset, and its posterior moments. */
#ifndef TK_SUBSETS_SCORER_H
#define TK_SUBSETS_SCORER_H

#include "base/pool.h"
#include "study/subsets/space.h"

/* The arrays have an entry for each averaged coefficient; the last is NULL where they are exact. */
typedef struct tk_subset_fit {
    double energy, mcse; /* F, up to a constant */
    double *means, *variances, *mcse_of_means;
    double pilot_variance; /* of a closed form: the subset's own */
} tk_subset_fit;

typedef struct tk_subset_scorer {
    const tk_subset_space *space;
    size_t width; /* the averaged coefficients */
    const char **names;

    /* The state of one walk over the subsets; NULL if the arena fails. */
    void *(*work_new)(const struct tk_subset_scorer *self, tk_arena *arena);

    /* The fit lasts until the work's next. Its moments are set only `with_moments`. */
    tokui_status (*score)(struct tk_subset_scorer *self, void *work, const tk_subset *set,
                          bool with_moments, tk_pool *pool, const tk_subset_fit **fit,
                          tokui_error *err);

    double pilot_variance; /* of the closed form's prior, which all the subsets share; else 0 */
} tk_subset_scorer;

#endif
