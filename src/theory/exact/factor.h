/* Polynomials as products of factors, up to a constant; and FLINT's costlier operations, which
 * cannot be interrupted and so are tried only on inputs of modest size. */
#ifndef TK_EXACT_FACTOR_H
#define TK_EXACT_FACTOR_H

#include "theory/exact/poly.h"

typedef struct tk_factor {
    const tk_poly *base;
    int exponent;
} tk_factor;

/* Starts as {0}, which is 1. Copies share their factors, so only a new product may be extended. */
typedef struct tk_product {
    tk_factor *factors;
    int count, capacity;
    bool normal; /* tk_normalise has nothing to do */
} tk_product;

/* Multiplies by base^exponent as it stands. */
void tk_product_push(tk_ring *ring, tk_product *product, const tk_poly *base, int64_t exponent);
tk_product tk_product_of(tk_ring *ring, const tk_poly *base);
tk_product tk_product_copy(tk_ring *ring, tk_product product);

int tk_product_exponent(const tk_ring *ring, tk_product product, const tk_poly *base);
const tk_poly *tk_product_expand(tk_ring *ring, tk_product product);

/* The factors that are variables. */
tk_monomial tk_product_monomial(tk_ring *ring, tk_product product);
bool tk_product_is_monomial(tk_product product);

/* Multiplies `product` by the variables that divide `p`, and returns what is left of `p`. */
const tk_poly *tk_extract_variables(tk_ring *ring, const tk_poly *p, int exponent,
                                    tk_product *product);

/* Primitive factors of a nonzero polynomial, irreducible unless it is very large. */
tk_product tk_factorise(tk_ring *ring, const tk_poly *p);

const tk_poly *tk_resultant(tk_ring *ring, const tk_poly *a, const tk_poly *b, int variable);

/* A common divisor: the greatest, unless the polynomials are very large. */
const tk_poly *tk_common_divisor(tk_ring *ring, const tk_poly *a, const tk_poly *b);

/* NULL unless b divides a. */
const tk_poly *tk_quotient(tk_ring *ring, const tk_poly *a, const tk_poly *b);

#endif
