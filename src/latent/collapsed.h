/* Moves of a mixture's labels z with its parameters integrated out. They leave
 *   p(y, z)^t x prod r_i(z_i)^(1 - t)
 * as it is, for given chances r. */
#ifndef TK_LATENT_COLLAPSED_H
#define TK_LATENT_COLLAPSED_H

#include "model/families/classes.h"

typedef unsigned char tk_label;

/* One chain's scratch space. It starts at t = 1, and the caller sets the last four fields
 * otherwise. */
typedef struct tk_collapsed {
    const tk_classes *model;
    const double *log_counts; /* log(alpha + count) */
    size_t state_size;
    double *state, *spare_states;  /* the emissions' predictives, end to end */
    double *sums, *rest, *scratch; /* the first are those of the labels that a move leaves */
    size_t counts[TK_MAX_COMPONENTS];
    size_t *rows;
    tk_label *reallocated;
    double *shares;

    double t;
    const double *log_r; /* row i's start at i x stride */
    size_t stride;
    const double *visits; /* the chance that a sweep visits each row */
} tk_collapsed;

/* Check the arena. */
tk_collapsed tk_collapsed_new(const tk_classes *model, tk_arena *arena);

/* Draws each row's label, and sets the sums. Row i's chance of class j is chances[i by_row + j
 * by_class]. */
void tk_collapsed_draw(tk_collapsed *self, const double *chances, size_t by_row, size_t by_class,
                       tk_random *random, tk_label *labels);

/* One attempt to split and merge. The sums must be the labels'. */
void tk_collapsed_reallocate(tk_collapsed *self, tk_random *random, tk_label *labels);

/* One sweep of Gibbs sampling, and `reallocations` attempts to split and merge. Together they are
 * reversible. `sums` are those of the labels as they come. */
void tk_collapsed_move(tk_collapsed *self, const double *sums, size_t reallocations,
                       tk_random *random, tk_label *labels);

#endif
