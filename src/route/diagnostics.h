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

/* The log-likelihoods of draws, in `arena`, which is to be checked. */
tk_tempered_draws tk_log_liks_of(const tk_draws *draws, tk_arena *arena);

/* The chance that draws of the two would swap, were they neighbours on a ladder. */
double tk_swap_rate(const tk_tempered_draws *hot, const tk_tempered_draws *cold);

/* Where the chains have not mixed. */
void tk_warn_of_mixing(const tk_convergence *found, bool crosses_modes, tk_inference *inference);

void tk_warn_of_round_trips(tk_inference *inference);

/* WBIC's chains need only the loss to mix. The warning is for where it has not. */
bool tk_suffices_for_wbic(const tk_convergence *found);
void tk_warn_of_wbic(const tk_convergence *found, tk_inference *inference);

/* Where the free energy has an error above the plan's after `scans`. */
void tk_warn_of_precision(const tk_plan *plan, size_t scans, tk_inference *inference);

/* Whether the draws' density varies as it does in a funnel whose neck matters. */
bool tk_shows_funnel(const tk_draws *draws);

#endif
