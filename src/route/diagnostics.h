/* What a run of chains adds to an inference. */
#ifndef TK_ROUTE_DIAGNOSTICS_H
#define TK_ROUTE_DIAGNOSTICS_H

#include "route/inference.h"
#include "sample/tempering/run.h"

/* Takes the draws of an assessed run, with its counts, its convergence and their warnings. Up to
 * `tolerated` of the transitions may diverge without one. Takes the run's memory too. */
void tk_adopt_run(tk_run *run, double tolerated, tk_inference *inference);

/* The mean and the scaled variance of a rung's loss, with no swap rate. */
tokui_status tk_summarise_rung(const tk_tempered_draws *rung, tk_rung_summary *summary,
                               tokui_error *err);

/* Where the free energy has an error above the plan's after `scans`. */
void tk_warn_of_precision(const tk_plan *plan, size_t scans, tk_inference *inference);

/* Whether the draws' density varies as it does in a funnel whose neck matters. */
bool tk_shows_funnel(const tk_draws *draws);

#endif
