/* Whether a Stan program's target is a normalised prior times a normalised likelihood. */
#ifndef TK_STUDY_EVIDENCE_STAN_CONSTANTS_H
#define TK_STUDY_EVIDENCE_STAN_CONSTANTS_H

#include "base/arena.h"
#include "tokui/evidence.h"

/* As the fields of these names in tokui_sample. */
typedef struct tk_constants {
    const char *improper, *unnormalised;
} tk_constants;

/* Fills in each field that is still NULL with the first fault of its kind in the sample's program.
 */
tokui_status tk_check_stan_constants(const tokui_sample *sample, tk_arena *arena,
                                     tk_constants *constants, tokui_error *err);

#endif
