/* What every route gives: estimates with their errors, and a plain view of draws. */
#ifndef TK_ROUTE_INFERENCE_H
#define TK_ROUTE_INFERENCE_H

#include "criteria/estimate.h"
#include "sample/draws.h"

typedef struct tk_rung_summary {
    double beta;
    tk_estimate mean_loss, lambda_hat; /* of -log-likelihood, at this beta */
    double swap_rate;                  /* with the next rung up; NaN at the top */
} tk_rung_summary;

/* What the sampler did. */
typedef struct tk_sampling_summary {
    size_t gradients; /* warm-up included */
    size_t warmup, divergences, round_trips;
    size_t rung_count;
    tk_rung_summary *rungs;
} tk_sampling_summary;

/* Modes that are too light for the draws to visit. */
typedef struct tk_minor_modes {
    size_t count;
    double *w, *log_shares; /* of the posterior's mass, roughly */
} tk_minor_modes;

/* Starts as {0}. What the plan does not want does not apply. */
typedef struct tk_inference {
    tk_arena arena;
    const char *method;   /* NULL until a route has taken the model on */
    bool is_unfinished;   /* a stop or the time limit cut the work short */
    bool is_by_proposals; /* from a reference at the known modes */
    tk_entry free_energy, wbic, lambda_hat, max_log_lik;
    double parameter_count; /* for AIC and BIC */
    tk_warnings warnings;

    tk_draws draws;
    tk_convergence convergence; /* the worst among quantities that do not depend on labels */
    tk_sampling_summary sampling;
    tk_minor_modes minor_modes;

    /* Where these are not NULL, they serve prediction better than the draws alone. */
    const tk_closed_form *exact;
    const struct tk_marginal_model *marginal; /* has the group effects integrated out */
} tk_inference;

static inline bool tk_has_free_energy(const tk_inference *inference)
{
    return inference->free_energy.applies && !inference->free_energy.reason;
}

/* The estimate, or where that is not finite the reason, which must outlive the entry. */
static inline tk_entry tk_entry_of(tk_estimate estimate, const char *reason)
{
    if (isfinite(estimate.value))
        return (tk_entry){true, estimate, NULL, NULL};
    return (tk_entry){true, {NAN, NAN, NAN}, reason, NULL};
}

static inline tk_entry tk_null_entry(const char *reason)
{
    return tk_entry_of((tk_estimate){NAN, NAN, NAN}, reason);
}

#define TK_STOPPED_REASON "the run was stopped before it was reached"
#define TK_UNTEMPERED_REASON "it needs the ladder of temperatures; add --temper"

/* Takes a stop as the end of the work, so that what has been found stands. */
static inline tokui_status tk_absorb_stop(tokui_status status, tk_inference *inference)
{
    inference->is_unfinished |= status == TOKUI_ECANCELLED;
    return status == TOKUI_ECANCELLED ? TOKUI_OK : status;
}

#endif
