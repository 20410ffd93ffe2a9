/* The densities of whole groups as if they were new: with their own effects drawn from the prior.
 */
#ifndef TK_EFFECTS_NEW_GROUPS_H
#define TK_EFFECTS_NEW_GROUPS_H

#include "effects/quadrature.h"
#include "sample/draws.h"

/* It must stay where it is. */
typedef struct tk_new_groups {
    tk_integrand groups, rows; /* the latter has each row as a group */
    tk_lattice of_groups, of_rows;
    struct tk_group_integrator *integrators;
} tk_new_groups;

/* For the groups that `labels` make of the rows of `typical`'s model. Sets `*made` to NULL if they
 * have no effects of their own, or those cannot be integrated. The draws only tune the quadrature.
 */
tokui_status tk_new_groups_make(const tk_draws *typical, const size_t *labels,
                                const tk_random *random, size_t threads, tk_arena *arena,
                                tk_new_groups **made, tokui_error *err);

/* Given theta and the shared effects of a standardised draw, for the groups of `span`, which is
 * within one chunk: the log density of each, or of each of their rows alone, in the layout's order.
 * The result is indexed by the whole layout, and lasts until the thread's next call. */
const double *tk_new_group_densities(const tk_new_groups *self, size_t thread,
                                     const double *standard, tk_span span, bool by_row,
                                     tk_random *random);

#endif
