/* A model's residuals: the differences and comparisons in a row's density that have the data on one
 * side and parameters on the other, such as y - mu, x - centre or t < change. A narrow peak of the
 * likelihood lies where some of them are zero for some rows. */
#ifndef TK_LANGUAGE_RESIDUALS_H
#define TK_LANGUAGE_RESIDUALS_H

#include "base/random.h"
#include "model/language/graph/model_graph.h"

typedef struct tk_residuals {
    const tk_graph *graph;
    size_t count;
    struct tk_residual *items; /* inner ones first */
} tk_residuals;

/* The first few hundred. Check the arena. */
tk_residuals tk_residuals_find(const tk_model_graph *model, tk_arena *arena);

/* Makes a random set of them zero in one row, each by one coordinate of `w`. `values` has room for
 * every node. */
void tk_residuals_solve(const tk_residuals *residuals, const double *const *inputs, size_t row,
                        double *values, tk_random *random, double *w);

#endif
