/* The pair of a monomial ideal, from its Newton polyhedron (Lin 2011, theorem 4.18).
 *
 * The threshold is the least of cost.w over weights w >= 0 that give every monomial a weight of at
 * least 1, where a variable's cost is one more than its exponent in the prior. The multiplicity is
 * one more than the dimension of the set of optimal weights. */
#ifndef TK_EXACT_NEWTON_H
#define TK_EXACT_NEWTON_H

#include "theory/exact/monomial.h"
#include "theory/exact/pair.h"
#include "theory/exact/simplex.h"

typedef struct tk_newton {
    tk_pair pair;   /* with multiplicity 1, and one divisor, until it is completed */
    int *variables; /* of each row of the program */
    tk_linear_program program;
} tk_newton;

/* `costs` has an entry for each of the ring's variables. No monomials give 0; 1 gives infinity. */
tk_newton tk_newton_solve(tk_ring *ring, tk_monomials monomials, const tk_rational *costs);

/* The pair with its true multiplicity. */
tk_pair tk_newton_complete(tk_ring *ring, const tk_newton *newton);

#endif
