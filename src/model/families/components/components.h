/* The k classes of a mixture or a hidden Markov model, as conjugate parts.
 *
 * Sums and theta share one layout: a run of `width` for each class, whose first entry goes with the
 * constant feature, and then those of any distribution of the labels that needs more. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_COMPONENTS_H
#define TK_MODEL_FAMILIES_COMPONENTS_COMPONENTS_H

#include "model/families/components/emission.h"
#include "model/families/parts/simplex.h"

enum { TK_MAX_EMISSIONS = 2 };

typedef struct tk_components {
    size_t k, width, size;             /* `size` is that of the sums */
    size_t dim, class_dim, common_dim; /* the last two are the emissions' */
    size_t cell_count, response_count, name_count, scratch_size;
    size_t emission_count, part_count;
    tk_emission *emissions[TK_MAX_EMISSIONS];
    tk_part *parts;
} tk_components;

/* Once k and the emissions are set, gives them their places and their parts. */
tokui_status tk_components_lay_out(tk_components *self, tk_arena *arena, tokui_error *err);

/* Adds a Dirichlet part over the classes; there is room for k + 1. With `first` at `size` its
 * statistics are k new ones, and with 0 they are the classes' counts. */
void tk_components_add_label_part(tk_components *self, const tk_simplex *prior, size_t owner,
                                  size_t first);

/* Check the arena. */
tk_natural tk_natural_new(const tk_components *self, tk_arena *arena);

/* Each does for all the parts what their slot of that name does for one. */
double tk_components_expand(const tk_components *self, const double *w, const tk_natural *at);
void tk_components_gradient(const tk_components *self, const double *w, const tk_natural *at,
                            const double *sums, double prior_power, double *gradient);
double tk_components_log_marginal(const tk_components *self, const double *sums, double *scratch);
void tk_components_draw(const tk_components *self, const double *sums, double *scratch,
                        tk_random *random, double *w);
void tk_components_mean_theta(const tk_components *self, const double *sums, double *scratch,
                              double *theta);

/* The point whose class j is class order[j] of `from`. */
void tk_components_permute(const tk_components *self, const double *from, const size_t *order,
                           double *w);

/* Sets scores[j k + l] to the product of class j's run of the sums with class l's of theta. */
void tk_components_match(const tk_components *self, const double *theta, const double *sums,
                         double *scores);

/* The rest of theta . sums, past the classes' runs, with class order[j] of theta in place j. */
double tk_components_match_transitions(const tk_components *self, const double *theta,
                                       const size_t *order, const double *sums);

#endif
