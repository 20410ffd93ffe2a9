/* The threads of one library call. Its progress and stopping are in progress.h. */
#ifndef TK_BASE_POOL_H
#define TK_BASE_POOL_H

#include "base/progress.h"

enum { TK_MAX_THREADS = 1024 };

/* Every function but tk_pool_new takes NULL as a pool of one thread that is never stopped. */
struct tk_pool {
    struct tk_workers *workers;
    tk_progress *progress;
    tk_portion portion;
};

/* `threads` counts the caller; 0 means one for each processor. `progress` may be NULL. */
tokui_status tk_pool_new(size_t threads, tokui_progress progress, void *user, tk_pool **pool,
                         tokui_error *err);
void tk_pool_free(tk_pool *pool);
size_t tk_pool_threads(const tk_pool *pool);

/* `thread` is below tk_pool_threads, and no two items of one loop run under it at once, so it can
 * index scratch space. Results must not depend on it. */
typedef tokui_status (*tk_task)(void *context, size_t item, size_t thread, tokui_error *err);

/* Runs items 0 to count - 1, starting them in order. A task may run a loop of its own, which idle
 * threads join. After a failure no more items start, and the lowest failed item's error returns. */
tokui_status tk_pool_for(tk_pool *pool, size_t count, tk_task task, void *context,
                         tokui_error *err);

#endif
