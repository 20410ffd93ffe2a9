/* The reference that lies closest to another sampler's posterior. */
#ifndef TK_SAMPLE_BRIDGE_CHOICE_H
#define TK_SAMPLE_BRIDGE_CHOICE_H

#include "sample/bridge/given.h"
#include "sample/reference/reference.h"

typedef struct tk_choice_plan {
    tk_chain_part fitting, held_out;
    double efficiency; /* a typical coordinate's effective sample size over the number of draws */
    double tolerable;  /* the divergence up to which the precision needs no further evaluations */
    size_t budget;
} tk_choice_plan;

/* Fits candidates to one part of the draws and compares them on another. The result has no funnel
 * and no wide part, and lives in `arena`. */
tokui_status tk_choose_reference(tk_given *given, const tk_choice_plan *plan, tk_arena *arena,
                                 tk_reference *reference, tokui_error *err);

#endif
