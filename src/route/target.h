/* One temperature on the reference's route: the posterior, or the target of WBIC. */
#ifndef TK_ROUTE_TARGET_H
#define TK_ROUTE_TARGET_H

#include "route/reference.h"
#include "sample/reference/adaptation.h"
#include "sample/tempering/warmup.h"

typedef struct tk_target {
    const tk_reference_request *request;
    tk_plan plan; /* at its beta */
    tk_pool pool;
    tk_adapted adapted;            /* all 0 without a mode */
    bool keeps_to_mode;            /* chains must start at it, or they may end in a minor one */
    bool by_proposals;             /* from the adapted reference; else by NUTS, */
    tk_start start;                /* from here, */
    const tk_reference *reference; /* and where that is not NULL, with a path from it for F */

    tk_inference found; /* the draws, and for the posterior F */
    tk_rung_summary summary;
} tk_target;

/* Each fills in `found` and `summary`. A stop gives TOKUI_ECANCELLED unless there are estimates. */
tokui_status tk_target_by_proposals(tk_target *target, tokui_error *err);
tokui_status tk_target_by_nuts(tk_target *target, tokui_error *err);

#endif
