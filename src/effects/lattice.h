/* A randomly shifted lattice rule for integrals over R^dim (Cranley and Patterson 1976):
 *   u_k = (k g / nodes + U) mod 1,   x_k = scale logit(u_k),   k = 0 ... nodes - 1.
 * With U uniform, the mean of f(x_k) dx / du is unbiased for the integral of any f. Where f is
 * smooth and near a standard normal density, it vanishes with all its derivatives at the ends of
 * (0, 1), so the error falls faster than any power of the nodes. The logistic map's tails are
 * heavier than any normal's, which keeps the variance finite. */
#ifndef TK_EFFECTS_LATTICE_H
#define TK_EFFECTS_LATTICE_H

#include <stddef.h>

enum { TK_MAX_LATTICE_DIM = 48, TK_MAX_NODES_A_GROUP = 1024 };

typedef struct tk_lattice {
    size_t nodes;
    double scale;
    double steps[TK_MAX_LATTICE_DIM]; /* g / nodes */
} tk_lattice;

/* With the scale that suits a standard normal. O(nodes^2 dim). */
tk_lattice tk_lattice_of(size_t dim, size_t nodes);

#endif
