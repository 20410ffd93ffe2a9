/* Polynomials as products of factors, up to a constant. */
#ifndef TK_EXACT_PRODUCT_H
#define TK_EXACT_PRODUCT_H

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

#endif
