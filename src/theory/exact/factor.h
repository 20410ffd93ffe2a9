/* Factorisation and FLINT's other costly operations, which cannot be interrupted and so are tried
 * only on inputs of modest size. */
#ifndef TK_EXACT_FACTOR_H
#define TK_EXACT_FACTOR_H

#include "theory/exact/product.h"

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
