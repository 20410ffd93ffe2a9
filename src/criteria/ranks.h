/* Sorting values with their places, and turning ranks into normal scores. */
#ifndef TK_CRITERIA_RANKS_H
#define TK_CRITERIA_RANKS_H

#include <stddef.h>

typedef struct tk_ranked {
    double value;
    size_t place;
} tk_ranked;

/* Sorts upwards and stably. No value is NaN; `spare` is as long as `items`. */
void tk_sort_ranked(tk_ranked *items, size_t count, tk_ranked *spare);

/* The quantile of sorted values that R and NumPy give by default. */
double tk_ranked_quantile(const tk_ranked *sorted, size_t count, double probability);

/* scores[place] is the normal quantile of (rank - 3/8) / (count + 1/4); ties share their mean rank
 * (Blom 1958). */
void tk_normal_scores(const tk_ranked *sorted, size_t count, double *scores);

#endif
