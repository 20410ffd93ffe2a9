/* A reference's funnel, from how the target's curvature changes with its scale parameters. */
#ifndef TK_SAMPLE_REFERENCE_FUNNEL_H
#define TK_SAMPLE_REFERENCE_FUNNEL_H

#include "sample/reference/reference.h"

/* For a `reference` from a mode of prior x likelihood^beta. Does nothing unless the model names a
 * few scale parameters. The funnel lives in `arena`. */
tokui_status tk_reference_add_funnel(const tk_model *model, double beta, tk_pool *pool,
                                     tk_arena *arena, tk_reference *reference, tokui_error *err);

#endif
