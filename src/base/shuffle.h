/* Random permutations. */
#ifndef TK_BASE_SHUFFLE_H
#define TK_BASE_SHUFFLE_H

#include "base/random.h"

/* Puts 0 to count - 1 in uniformly random order, by the inside-out Fisher-Yates shuffle. */
static inline void tk_shuffle(size_t *order, size_t count, tk_random *random)
{
    for (size_t i = 0; i < count; i++) {
        const size_t place = tk_random_index(random, i + 1);
        order[i] = place < i ? order[place] : i;
        order[place] = i;
    }
}

#endif
