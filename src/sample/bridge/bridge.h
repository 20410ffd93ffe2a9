/* The free energy of another sampler's posterior, to a stated precision. */
#ifndef TK_SAMPLE_BRIDGE_BRIDGE_H
#define TK_SAMPLE_BRIDGE_BRIDGE_H

#include "criteria/estimate.h"
#include "sample/bridge/given.h"

typedef struct tk_bridge_plan {
    double precision;
    size_t budget; /* of evaluations; the runs without rungs are made whatever it is */
    uint64_t seed;
    double efficiency; /* a typical coordinate's effective sample size over the number of draws */
} tk_bridge_plan;

typedef struct tk_bridge {
    tk_estimate free_energy; /* NaN where the two directions have too little in common */
    size_t rungs;            /* between the reference and the posterior */
    bool is_precise;
    double evaluations_needed; /* a guess of what the precision would take */
    double mismatch; /* a normal score that shows the draws not to be from the density; else 0 */
    bool has_wrong_gradient; /* which was then done without */
} tk_bridge;

#define TK_MISMATCH_FORMAT                                                                         \
    "the draws are not from this density (a test of that gives z = %.1f). Check that both are of " \
    "the same model and data, in the same order and on the same scale, that the density has the "  \
    "Jacobian of any transform, and that the sampler had converged."

tokui_status tk_bridge_run(tk_given *given, const tk_bridge_plan *plan, tk_bridge *bridge,
                           tokui_error *err);

#endif
