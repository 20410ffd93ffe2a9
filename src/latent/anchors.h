/* A reference for a posterior with labels: a mixture of anchors, each a conjugate posterior under
 * one labelling.
 *
 * The target is the same under all k! labellings, and an anchor is not. So a state x is paired with
 * an anchor m, and the pair's target is k! p(x) c(m, identity | x), where c is any distribution of
 * an anchor and a labelling that does not itself depend on x's labels. That has p's integral, and
 * no symmetry. Here c is nearly the posterior of the pair under the mixture. */
#ifndef TK_LATENT_ANCHORS_H
#define TK_LATENT_ANCHORS_H

#include "model/families/classes.h"

enum { TK_MAX_ANCHORS = 16 };

typedef struct tk_anchor {
    double *sums, *theta; /* the second is theta's mean */
    double log_marginal, weight, log_weight;
    double min_weight;                 /* above 0 for one that is never dropped */
    size_t by_size[TK_MAX_COMPONENTS]; /* its classes, the largest first */
} tk_anchor;

typedef struct tk_anchors {
    const tk_components *components;
    size_t count;
    tk_anchor items[TK_MAX_ANCHORS];
    double *scratch;
    double log_labellings; /* log k! */
} tk_anchors;

/* With none yet. NULL if the arena fails. */
tk_anchors *tk_anchors_new(const tk_components *components, tk_arena *arena);

/* Does nothing if there is no room, or the sums give no proper posterior. */
void tk_anchors_add(tk_anchors *self, const double *sums, double weight, double min_weight);

/* Of those that may be dropped, keeps the `max_count` heaviest that have `min_weight`. Then
 * normalises the weights. */
void tk_anchors_prune(tk_anchors *self, size_t max_count, double min_weight);

size_t tk_anchors_draw(const tk_anchors *self, tk_random *random);

/* How one state fits each anchor. The distribution c picks an anchor, and then choosers pick
 * partners in turn, each among those left and with chances exp(score). The choosers are the
 * anchor's classes and the partners the state's, or the other way about. */
typedef struct tk_fit_to_anchors {
    size_t k, count;
    double *scores;                      /* by anchor, chooser and partner */
    const size_t *turns[TK_MAX_ANCHORS]; /* the choosers' order, which labels must not affect */
    double log_chances[TK_MAX_ANCHORS];  /* of the anchors, up to a constant */
} tk_fit_to_anchors;

/* Sets each chooser's likeliest partner in turn. Returns the sum of their scores less the log of
 * that outcome's chance, which is about the log of the sum of exp(scores) over all pairings. */
double tk_pair_greedily(const tk_fit_to_anchors *fit, size_t anchor, size_t *partners);

/* log c(anchor, identity). */
double tk_log_chance_of_labels(const tk_fit_to_anchors *fit, size_t anchor);

/* Draws from c. Returns the anchor, and sets whether any partner differs from its chooser. */
size_t tk_draw_labels(const tk_fit_to_anchors *fit, tk_random *random, size_t *partners,
                      bool *differs);

#endif
