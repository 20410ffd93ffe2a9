/* A germ written out in a way that seldom depends on its variables' names or signs.
 * Equal keys prove two germs equivalent; unequal keys prove nothing. */
#ifndef TK_EXACT_CANONICAL_H
#define TK_EXACT_CANONICAL_H

#include "theory/exact/germ.h"

typedef struct tk_key {
    unsigned char *bytes;
    size_t length, capacity;
    uint64_t hash;
} tk_key;

bool tk_key_equal(tk_key a, tk_key b);

tk_key tk_germ_key(tk_ring *ring, const tk_germ *germ);

/* For each variable with a positive weight, the first that a symmetry of the germ and of the
 * weights is known to take it to. */
int *tk_germ_orbits(tk_ring *ring, const tk_germ *germ, const int *weights);

/* The root of a variable's set in a union-find forest. */
static inline int tk_find_root(int *parents, int item)
{
    while (parents[item] != item)
        item = parents[item] = parents[parents[item]];
    return item;
}

static inline void tk_unite(int *parents, int a, int b)
{
    a = tk_find_root(parents, a);
    b = tk_find_root(parents, b);
    parents[FLINT_MAX(a, b)] = FLINT_MIN(a, b);
}

int *tk_singletons(tk_ring *ring);

#endif
