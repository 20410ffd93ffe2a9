/* The reference that lies closest to another sampler's posterior. */
#ifndef TK_SAMPLE_BRIDGE_CHOICE_H
#define TK_SAMPLE_BRIDGE_CHOICE_H

#include "sample/bridge/given.h"
#include "sample/reference/reference.h"

/* Fits candidates to one part of the draws and judges them on another. `efficiency` is a typical
 * coordinate's effective sample size over the number of draws. The result has no funnel and no wide
 * part, and lives in `arena`. */
tokui_status tk_choose_reference(tk_given *given, tk_chain_part fitting, tk_chain_part judging,
                                 double efficiency, tk_arena *arena, tk_reference *reference,
                                 tokui_error *err);

#endif
