/* Moves of a mixture's labels z with its parameters integrated out. They leave
 *   p(y, z)^t x prod r_i(z_i)^(1 - t)
 * as it is, for given chances r. */
#ifndef TK_LATENT_COLLAPSED_H
#define TK_LATENT_COLLAPSED_H

#include "model/families/classes.h"

typedef unsigned char tk_label;

/* One chain's scratch space. The caller sets the last four fields before each move. */
typedef struct tk_collapsed {
    const tk_classes *model;
    const double *log_counts; /* log(alpha + count) */
    size_t state_size;
    double *state, *spare_states; /* the emissions' predictives, end to end */
    double *sums, *rest, *scratch; /* the first are those of the labels that a move leaves */
    size_t counts[TK_MAX_COMPONENTS];
    size_t *rows;
    tk_label *dealt;

    double t;
    const double *log_r; /* row i's start at i x stride */
    size_t stride;
    const double *visits; /* the chance that a sweep visits each row */
} tk_collapsed;

/* Check the arena. */
tk_collapsed tk_collapsed_new(const tk_classes *model, tk_arena *arena);

/* One sweep of Gibbs sampling, and `deals` attempts to split and merge. Together they are
 * reversible. `sums` are those of the labels as they come. */
void tk_collapsed_move(tk_collapsed *self, const double *sums, size_t deals, tk_random *random,
                       tk_label *labels);

/* From the sums of the labels `before` to those of `after`. */
void tk_collapsed_update_sums(const tk_classes *model, const tk_label *before, const tk_label *after,
                              double *sums);

#endif
