/* The group effects of a model graph.
 *
 * They are parameters u with normal priors, whose means are affine in earlier effects and whose
 * standard deviations are free of them, so u_j = mean_j + sd_j z_j with z standard normal. That
 * holds whether they are written centred or not, nested or correlated. The responses depend on them
 * only through one number a row, the linear predictor
 *   eta_i = offset_i + sum_t Z_it z[effect_t(i)],
 * where the offset and the coefficients Z depend on the data and on the other parameters, theta. */
#ifndef TK_MODEL_LANGUAGE_EFFECTS_EFFECTS_H
#define TK_MODEL_LANGUAGE_EFFECTS_EFFECTS_H

#include "model/language/graph/model_graph.h"

enum { TK_MAX_EFFECT_TERMS = 48 };

typedef struct tk_effect_term {
    tk_ref coefficient;
    tk_ref position; /* a row's level, from 1 */
    size_t levels;
    const uint32_t *effect_of_level;
} tk_effect_term;

typedef struct tk_effects {
    const tk_model_graph *model;

    /* Effects from `count` up to `padded_count` have a coefficient of 0, and no coordinate. They
     * fill the levels that a term lacks. */
    size_t count, padded_count, population_dim;
    size_t *coordinates, *population; /* in w, of each effect and of each element of theta */
    size_t *places;                   /* of each coordinate, among the effects or in theta */
    bool *is_effect;                  /* by coordinate */
    tk_ref *mean, *sd;                /* of each effect */
    tk_ref_list prior_nodes;          /* all that those need; none where u is z */

    tk_ref log_prior; /* of theta */
    tk_ref offset;
    size_t term_count;
    tk_effect_term terms[TK_MAX_EFFECT_TERMS];
    tk_ref log_lik;   /* of a row, with eta as variable 0 */
    tk_ref precision; /* where that is a normal density about eta; else TK_ZERO */

    bool *moves_covariance; /* by element of theta: Z or the row's density depends on it */
    bool may_change_sign;   /* Z depends on a parameter that is not positive */
} tk_effects;

/* `effects` may be NULL. A simplex of one element has no coordinate to ask about. */
static inline bool tk_is_effect(const tk_effects *effects, const tk_parameter *p)
{
    return effects && p->dists->distribution->form != TK_FORM_DIRICHLET &&
           effects->is_effect[p->first_coordinate];
}

/* Sets `*found` to NULL if there are none. Adds nodes to the graph. O(nodes) for each declaration.
 */
tokui_status tk_effects_find(tk_model_graph *model, tk_arena *arena, const tk_effects **found,
                             tokui_error *err);

/* Turn each effect in `w` from z into u, and back. `values` has room for every node. */
void tk_effects_from_standard(const tk_effects *effects, double *values, double *w);
void tk_effects_to_standard(const tk_effects *effects, double *values, double *w);

#endif
