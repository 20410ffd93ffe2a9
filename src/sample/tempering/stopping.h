/* How long to draw for. */
#ifndef TK_SAMPLE_TEMPERING_STOPPING_H
#define TK_SAMPLE_TEMPERING_STOPPING_H

#include "sample/tempering/run.h"

/* The scans that would bring a Monte Carlo error from `scans` down to `precision`; 0 if it is. */
double tk_scans_for_precision(size_t scans, double error, double precision);

/* The scans that an assessed run should have for its chains to mix; no more than it has if they
 * have, or if more would not help. */
tokui_status tk_scans_for_mixing(const tk_run *run, size_t *scans, tokui_error *err);

/* Starts a run, and extends and assesses it until the plan is met or its budget spent. After
 * TOKUI_ECANCELLED its estimates still hold if it has TK_MIN_SCANS. */
tokui_status tk_run_sampler(const tk_model *model, const tk_plan *plan, tk_pool *pool, tk_run *run,
                            tokui_error *err);

#endif
