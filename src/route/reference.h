/* The reference's route without the maximum likelihood, for a route that samples another model. */
#ifndef TK_ROUTE_REFERENCE_H
#define TK_ROUTE_REFERENCE_H

#include "route/route.h"
#include "sample/optimize/mode_search.h"

typedef struct tk_reference_request {
    const tk_model *model;
    const tk_plan *plan;
    const tk_mode *mode; /* of the posterior; its `w` may be NULL */
    size_t starts;       /* of the search for other modes */
    size_t min_draws;    /* in each chain, where the plan allows fewer */
    bool needs_proposals; /* it declines where Markov chains would be needed */
} tk_reference_request;

/* As a route's `run`. It declines a posterior with several modes, if the ladder may be taken and would
 * finish. Independent proposals that are dear give fewer draws than the plan asks, if it allows. */
tokui_status tk_sample_reference(const tk_reference_request *request, tk_pool *pool,
                                 tk_inference *inference, tokui_error *err);

#endif
