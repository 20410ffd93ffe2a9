/* The search for modes that goes before sampling: how long it is, and what it decides. */
#ifndef TK_ROUTE_SEARCH_H
#define TK_ROUTE_SEARCH_H

#include "route/reference.h"

/* As a route's `run`: calls `sample` with a request that has no modes yet, and frees them. */
typedef tokui_status (*tk_searching_sampler)(const tk_reference_request *request, tk_pool *pool,
                                             tk_inference *inference, tokui_error *err);
tokui_status tk_with_mode_search(tk_searching_sampler sample, const tk_model *model,
                                 const tk_plan *plan, tk_pool *pool, tk_inference *inference,
                                 tokui_error *err);

bool tk_can_search_for_modes(const tk_reference_request *request);

/* Whether the user has left tokui free to sample from the modes. */
bool tk_may_repair(const tk_plan *plan);

/* The two halves of tk_search_for_modes. */
tokui_status tk_begin_mode_search(const tk_reference_request *request, const tk_mode *known,
                                  size_t starts, tk_pool *pool, tokui_error *err);
tokui_status tk_complete_mode_search(const tk_reference_request *request, size_t starts,
                                     tk_pool *pool, tokui_error *err);

/* How many starts a search of this model gets, unless it finds several modes. */
size_t tk_starts_for(const tk_model *model);

/* Begins the request's search with `known`, which may be NULL or lack its `w`, and climbs from
 * `starts` more points; from further ones while there seem to be modes left to find. */
tokui_status tk_search_for_modes(const tk_reference_request *request, const tk_mode *known,
                                 size_t starts, tk_pool *pool, tokui_error *err);

/* How much of the prior lies under one of the modes found. */
tokui_status tk_log_prior_mass_of(const tk_mode_search *modes, size_t mode, double *log_mass,
                                  tokui_error *err);

/* Searches before a ladder or plain chains are run. If they would be unlikely to reach the heaviest
 * mode, it samples from a reference at the modes instead, and so sets the method. */
tokui_status tk_search_before_ladder(const tk_reference_request *request, tk_pool *pool,
                                     tk_inference *inference, tokui_error *err);

#endif
