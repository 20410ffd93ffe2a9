/* The reference's route without the maximum likelihood, for a route that samples another model. */
#ifndef TK_ROUTE_REFERENCE_H
#define TK_ROUTE_REFERENCE_H

#include "route/route.h"
#include "sample/optimize/mode_search.h"

typedef struct tk_reference_request {
    const tk_model *model;
    const tk_plan *plan;
    tk_mode_search *modes; /* empty where they cannot be searched for */
    size_t min_draws;      /* in each chain, where the plan allows fewer */
    double cost_of_use;    /* of each draw afterwards, in rough nanoseconds */
    bool needs_proposals;  /* it declines where Markov chains would be needed */

    /* Or NULL: a model with cheaper gradients whose marginal this is, and where each coordinate
     * lies in it. */
    const tk_model *joint;
    const size_t *coordinates;
} tk_reference_request;

/* Nanoseconds of a gradient: past which chains are kept short, and past which they are not run. */
#define TK_EXPENSIVE_GRADIENT 2e5
#define TK_PROHIBITIVE_GRADIENT 1.5e6

/* 0 where the plan insists on its number of draws. */
static inline double tk_gradient_cost(const tk_reference_request *request)
{
    return request->plan->may_draw_fewer ? tk_cost_of(tk_smooth_version(request->model)) : 0;
}

static inline bool tk_has_expensive_gradients(const tk_reference_request *request)
{
    return tk_gradient_cost(request) > TK_EXPENSIVE_GRADIENT;
}

/* As a route's `run`. It declines a posterior whose several modes it cannot serve, if the ladder
 * may be taken and would finish. Independent proposals that are expensive give fewer draws than the
 * plan asks, if it allows. */
tokui_status tk_sample_reference(const tk_reference_request *request, tk_pool *pool,
                                 tk_inference *inference, tokui_error *err);

#endif
