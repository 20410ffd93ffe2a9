/* From specs to models that describe the same responses on the same rows. */
#ifndef TK_STUDY_SETUP_CANDIDATES_H
#define TK_STUDY_SETUP_CANDIDATES_H

#include "model/family.h"

typedef struct tk_candidate {
    const tk_spec *spec;
    const tk_family *family;
    tk_columns columns;
} tk_candidate;

typedef struct tk_candidates {
    size_t count;
    tk_candidate *items;
    tk_frame frame;
} tk_candidates;

/* Leaves the frame as the whole table. */
tokui_status tk_candidates_read(const tokui_table *table, const char *const *specs, size_t count,
                                tk_arena *arena, tk_candidates *candidates, tokui_error *err);

tokui_status tk_candidate_build(const tk_candidates *candidates, size_t index, tk_model **model,
                                tokui_error *err);

/* Gives all the models whose default prior rests on an estimate of a response's noise the least of
 * their estimates, so that no difference between those decides the ranking. */
tokui_status tk_share_pilots(tk_model *const *models, size_t count, tokui_error *err);

/* Puts the candidate's name before the message, unless the failure is no fault of its own. */
tokui_status tk_blame_candidate(const char *name, tokui_status status, tokui_error *err);

#endif
