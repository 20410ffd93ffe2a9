/* The pattern of the Schur complement S of shared.c, which does not depend on theta. */
#ifndef TK_EFFECTS_COUPLING_H
#define TK_EFFECTS_COUPLING_H

#include "algebra/sparse.h"
#include "effects/layout.h"

/* Which groups meet which shared effects, numbered here from 0. Threads share it. */
typedef struct tk_coupling {
    const tk_group_layout *layout;
    uint32_t *group_links, *link_effects; /* starts; and ascending within each group */
    size_t *group_entries;                /* starts of the groups' matrices, local effect by link */
    uint32_t *effect_links;               /* starts, into the next two */
    uint32_t *links_by_effect, *groups_by_effect;
    uint32_t *link_of_row[TK_MAX_EFFECT_TERMS]; /* for each shared term */
    bool is_complete; /* every group counts as meeting every one, so that dense algebra serves */
    tk_pattern pattern;
    double cost; /* of forming and factoring S, in rough nanoseconds; infinite if it is too large */
} tk_coupling;

tokui_status tk_coupling_make(const tk_group_layout *layout, tk_arena *arena, tk_coupling *coupling,
                              tokui_error *err);

#endif
