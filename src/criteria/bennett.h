/* The ratio of two normalising constants from the works of runs in both directions. */
#ifndef TK_CRITERIA_BENNETT_H
#define TK_CRITERIA_BENNETT_H

#include "base/error.h"
#include "criteria/estimate.h"

/* Chains end to end. Forward works may be -infinity. */
typedef struct tk_works {
    size_t chains, length;
    const double *values;
} tk_works;

typedef struct tk_bennett {
    tk_estimate log_ratio; /* NaN where no forward work is finite */
    double shared;         /* how many runs, in effect, could have come from either direction */

    /* Against Crooks's relation: a standard normal score, and roughly the nats that are at stake.
     */
    double score, discrepancy;
} tk_bennett;

tokui_status tk_bennett_estimate(const tk_works *forward, const tk_works *reverse,
                                 tk_bennett *found, tokui_error *err);

#endif
