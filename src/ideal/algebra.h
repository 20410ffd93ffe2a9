/* Bounds on the pair (lambda, m) of an ideal, by the exact algebra. */
#ifndef TK_IDEAL_ALGEBRA_H
#define TK_IDEAL_ALGEBRA_H

#include "ideal/ideal.h"
#include "theory/threshold.h"

/* What is proved of an ideal's pair. */
typedef struct tk_ideal_value {
    tk_threshold threshold;
    tk_term *point; /* of a global ideal: the parameters at the upper bound; or NULL */
    const char **notes;
    size_t note_count;
    tk_kinks kinks;
} tk_ideal_value;

/* Uses up the ideal. `wanted` is the bounds that are of use. Texts are in the terms' arena. */
tokui_status tk_solve_ideal(tk_ideal *ideal, unsigned wanted, bool rounds_constants,
                            tk_effort effort, tk_ideal_value *value);

/* Below 0, 0 or above 0, as the first's upper bound is less than, at or past the second's. */
int tk_compare_upper(const tk_threshold *a, const tk_threshold *b);

/* Gives `to` the other's upper bound, and adds that one's derivation. */
void tk_take_upper(tk_arena *arena, tk_threshold *to, const tk_threshold *from);

#endif
