/* How much of a library call is done, and stopping it on request or at a time limit.
 *
 * A pool stands for the whole call, and a part of it for some share of the work on the same
 * threads. Work goes in stages. Each takes a fraction of what is left of its pool's share, so any
 * number of them can follow, and is paid out over its steps. Every function takes a NULL pool. */
#ifndef TK_BASE_PROGRESS_H
#define TK_BASE_PROGRESS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"
#include "platform/threads.h"

typedef struct tk_pool tk_pool;

/* Of the whole call. Times are in seconds since it began. */
typedef struct tk_progress {
    tokui_progress callback;
    tokui_monitor monitor; /* called in place of `callback` */
    void *user;
    double time_limit; /* 0 for none */

    tk_thread caller;
    double origin, reported_at;
    atomic_llong done;
    atomic_bool is_interrupted, is_out_of_time;
    _Atomic(const char *) subject, stage; /* of the latest step on any thread */
} tk_progress;

/* Of one pool or part. */
typedef struct tk_portion {
    const char *subject, *stage;
    double unclaimed, stage_share, expected_steps;
    atomic_size_t steps;
    size_t steps_per_payment;
    double started_at, time_allowed; /* 0 for any */
    bool ignores_stop;               /* for what must still be done after a stop */
} tk_portion;

/* For the thread that makes the pool. */
void tk_progress_start(tk_progress *progress, tokui_progress callback, void *user);

/* A part of `pool` with `share` of the whole call. It needs no freeing. */
void tk_pool_part(const tk_pool *pool, double share, tk_pool *part);

/* A part with no share, for what must still be done after a stop. */
void tk_pool_past_stop(const tk_pool *pool, tk_pool *part);

/* Ends any stage, and hands out `fraction` of the share that is left, for parts. */
double tk_pool_claim(tk_pool *pool, double fraction);

/* Ends any stage and begins one. It may take more steps than expected, or fewer. */
void tk_pool_stage(tk_pool *pool, const char *name, double fraction, double expected_steps);

/* Counts one step of the stage, from any thread, and polls. */
tokui_status tk_pool_step(tk_pool *pool, tokui_error *err);

/* Counts all that is left of the pool's share as done. */
void tk_pool_finish(tk_pool *pool);

/* Adds to the share of the whole call that is done, for work that has no stages. */
void tk_pool_advance(tk_pool *pool, double share);

/* Fails with TOKUI_ECANCELLED once the callback has asked to stop, or the time limit has passed.
 * Costs one clock reading; call it from any thread, every few milliseconds of work. */
tokui_status tk_pool_poll(tk_pool *pool, tokui_error *err);

/* Allows the part `fraction` of the time that is left before the limit, if there is one. */
void tk_pool_allow_time(tk_pool *part, double fraction);

/* The fraction of that time which has passed; 0 without a limit. */
double tk_pool_time_used(const tk_pool *pool);

#endif
