/* Jobs whose results are bytes, so that they can run on threads or on other processes. */
#ifndef TK_BASE_JOBS_H
#define TK_BASE_JOBS_H

#include "base/pool.h"
#include "base/text.h"
#include "tokui/cluster.h"

typedef struct tk_jobs {
    size_t count;
    void *context;
    /* Appends job number `item`'s result to `bytes`. Several run at once. */
    tokui_status (*work)(void *context, size_t item, tk_text *bytes, tokui_error *err);
    /* Takes a result in: on the leading rank, one at a time, in any order. */
    tokui_status (*collect)(void *context, size_t item, const char *bytes, size_t length,
                            tokui_error *err);
    /* Whether the leader has the result already. May be NULL. */
    bool (*is_done)(void *context, size_t item);
} tk_jobs;

/* `cluster` may be NULL. Fails on one that is malformed. */
tokui_status tk_cluster_check(const tokui_cluster *cluster, tokui_error *err);

static inline bool tk_is_shared(const tokui_cluster *cluster)
{
    return cluster && cluster->ranks > 1;
}

static inline bool tk_is_leader(const tokui_cluster *cluster)
{
    return !cluster || cluster->rank == 0;
}

/* As tk_pool_for. Only the leader's `count` matters, and only the leader learns of a failed job. */
tokui_status tk_jobs_run(const tk_jobs *jobs, const tokui_cluster *cluster, tk_pool *pool,
                         tokui_error *err);

#endif
