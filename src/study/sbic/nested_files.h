/* Which model files contain one another, and their learning coefficients at generic truths. */
#ifndef TK_STUDY_SBIC_NESTED_FILES_H
#define TK_STUDY_SBIC_NESTED_FILES_H

#include "base/pool.h"
#include "study/setup/candidates.h"
#include "theory/catalogue.h"

typedef struct tk_nested_files {
    size_t count;
    size_t *members;              /* among the candidates, ascending in dimension */
    tk_coefficient *coefficients; /* as tk_sbic takes them */
    bool *is_related;             /* it contains another, is in one, or is of the same file */
    const char **reasons;         /* why a member's coefficients are not all known; or NULL */
} tk_nested_files;

/* The algebra's effort is counted, not timed, so the result is the same in every run. It lives in
 * `arena`. Only a lack of memory is a failure. */
tokui_status tk_find_nested_files(const tk_candidate *candidates, tk_model *const *models,
                                  size_t count, tk_pool *pool, tk_arena *arena,
                                  tk_nested_files *found, tokui_error *err);

#endif
