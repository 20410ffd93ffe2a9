/* Chains that tune the reference's route, and enter no estimate. */
#ifndef TK_ROUTE_PILOT_H
#define TK_ROUTE_PILOT_H

#include "route/reference.h"
#include "sample/tempering/run.h"

/* Starts as {0}. It must stay where it is, and its run must be freed. */
typedef struct tk_pilot {
    tk_plan plan;
    tk_pool pool;
    tk_run run;
    tk_draws draws; /* of the request's model; without records if the chains ran on the joint one */
} tk_pilot;

/* From `start` with `warmup` iterations, or if that is NULL from scattered points. */
tokui_status tk_pilot_run(const tk_reference_request *request, const tk_start *start, size_t warmup,
                          tk_pool *pool, tk_inference *inference, tk_pilot *pilot,
                          tokui_error *err);

/* Whether its chains lie in different modes. */
bool tk_pilot_is_split(const tk_pilot *pilot);

/* For `chains` new ones. With `is_same_target` they keep any tuning that holds for them. Check the
 * arena. */
tk_start tk_pilot_start(const tk_pilot *pilot, size_t chains, bool is_same_target, tk_arena *arena);

#endif
