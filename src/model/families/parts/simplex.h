/* `count` probabilities with a symmetric Dirichlet prior, from count - 1 free numbers. The map is
 * the isometric log-ratio (Egozcue et al. 2003), which treats all components alike. */
#ifndef TK_MODEL_FAMILIES_PARTS_SIMPLEX_H
#define TK_MODEL_FAMILIES_PARTS_SIMPLEX_H

#include "base/arena.h"
#include "base/random.h"

typedef struct tk_simplex {
    size_t count;
    double alpha, log_normaliser; /* Gamma(count alpha) / Gamma(alpha)^count */
    double log_constant;          /* the same with the Jacobian's */
    double *norms;                /* of Helmert's contrasts */
} tk_simplex;

/* Check the arena. */
tk_simplex tk_simplex_new(size_t count, double alpha, tk_arena *arena);

/* Sets the probabilities and their logs; returns the log prior of `w`. */
double tk_simplex_expand(const tk_simplex *simplex, const double *w, double *probability,
                         double *log_probability);

/* The gradient in `w` of sum(counts x log probability) + prior_power x log prior. */
void tk_simplex_gradient(const tk_simplex *simplex, const double *probability, const double *counts,
                         double prior_power, double *gradient);

/* A draw of `w` from the posterior after `counts`; from the prior if that is NULL. */
void tk_simplex_draw(const tk_simplex *simplex, const double *counts, tk_random *random, double *w);

/* The `w` whose probability number j is number order[j] of those of `from`. */
void tk_simplex_permute(const tk_simplex *simplex, const double *from, const size_t *order,
                        double *w);

/* An index drawn with these probabilities. */
size_t tk_draw_category(const double *probability, size_t count, tk_random *random);

#endif
