/* The linear assignment problem. */
#ifndef TK_BASE_ASSIGNMENT_H
#define TK_BASE_ASSIGNMENT_H

#include <stddef.h>

enum { TK_MAX_ASSIGNED = 200 };

/* The permutation that maximises the sum of scores[j count + order[j]]. A score that is not finite
 * counts as very low. */
void tk_best_assignment(const double *scores, size_t count, size_t *order);

#endif
