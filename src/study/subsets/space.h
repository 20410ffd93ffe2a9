/* The subsets of a regression's terms in which every interaction has the terms that it contains
 * (Nelder 1977). Offsets and group effects stay in all of them. */
#ifndef TK_SUBSETS_SPACE_H
#define TK_SUBSETS_SPACE_H

#include "model/formula/terms.h"
#include "study/setup/candidates.h"

enum { TK_SUBSET_WORDS = 4, TK_MAX_SUBSET_TERMS = 64 * TK_SUBSET_WORDS };

typedef struct tk_subset {
    uint64_t words[TK_SUBSET_WORDS];
} tk_subset;

typedef struct tk_subset_space {
    const tk_candidate *whole;
    const tk_frame *frame;
    size_t count; /* of the terms, each after those that it needs */
    const char **labels;
    tk_subset *needs, *needed_by;
    const char *left, *kept; /* the formula up to its ~, and what follows the terms */
} tk_subset_space;

static inline bool tk_subset_has(const tk_subset *set, size_t term)
{
    return set->words[term / 64] >> term % 64 & 1;
}

static inline tk_subset tk_subset_flipped(tk_subset set, size_t term)
{
    set.words[term / 64] ^= (uint64_t)1 << term % 64;
    return set;
}

tokui_status tk_subset_space_of(const tk_candidates *candidates, tk_arena *arena,
                                tk_subset_space *space, tokui_error *err);

/* Whether the term may join the subset, or leave it. */
bool tk_subset_may_flip(const tk_subset_space *space, const tk_subset *set, size_t term);

/* Steps to the next subset from the empty one on, depth first; false after the last. */
bool tk_subset_next(const tk_subset_space *space, tk_subset *set);

/* The candidate of one subset, in the arena. */
tokui_status tk_subset_candidate(const tk_subset_space *space, const tk_subset *set,
                                 tk_arena *arena, tk_candidate *candidate, tokui_error *err);

#endif
