/* Rows and effects in the order in which they are integrated.
 *
 * The rows fall into groups. A term is local if each of its effects occurs in one group alone, and
 * shared otherwise, so given the shared effects the groups are independent. A cell is a run of a
 * group's rows with the same local effects, and a chunk a run of groups that fits in the cache.
 * Each array of starts has one entry more than there are things. */
#ifndef TK_EFFECTS_LAYOUT_H
#define TK_EFFECTS_LAYOUT_H

#include "model/language/effects/effects.h"
#include "model/model.h"

/* The coordinate of an effect that has none. */
#define TK_NO_COORDINATE SIZE_MAX

enum { TK_CHUNK_ROWS = 512 }; /* or one group, if that is longer */

typedef struct tk_group_layout {
    size_t n;
    size_t *rows; /* of the model, in this order */
    size_t term_count, local_terms;
    size_t terms[TK_MAX_EFFECT_TERMS]; /* the local ones first */

    size_t group_count, cell_count, chunk_count;
    uint32_t *labels; /* of each group, in the partition */
    uint32_t *group_rows, *group_cells, *group_effects, *cell_rows, *chunk_groups; /* starts */
    size_t *group_blocks; /* starts of the groups' square matrices */

    /* The effects are numbered group by group, then the shared ones, and then those of no row. */
    size_t local_count, shared_count, effect_count, max_local;
    size_t *coordinates;

    /* For a local term the effect of each cell, and for a shared one that of each row. */
    uint32_t *effect_of[TK_MAX_EFFECT_TERMS];
} tk_group_layout;

/* With one group for each of the `labels` that the model's rows have. */
tokui_status tk_layout_by(const tk_model *model, const tk_effects *effects, const size_t *labels,
                          tk_arena *arena, tk_group_layout *layout, tokui_error *err);

/* With the groups of the term that leaves the fewest effects shared. A group has at most
 * `max_local` effects, or one for each local term. */
tokui_status tk_layout_best(const tk_model *model, const tk_effects *effects, size_t max_local,
                            tk_arena *arena, tk_group_layout *layout, tokui_error *err);

/* Each of `n` rows as a group with one effect of its own. Check the arena. */
tk_group_layout tk_layout_of_single_rows(size_t n, tk_arena *arena);

static inline size_t tk_local_dim(const tk_group_layout *layout, size_t group)
{
    return layout->group_effects[group + 1] - layout->group_effects[group];
}

#endif
