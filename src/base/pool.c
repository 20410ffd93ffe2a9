#include "base/pool.h"

#include <stdlib.h>

static const double REPORT_SECONDS = 0.05;

typedef struct loop {
    struct loop *older, *parent;
    tk_pool *pool;
    tk_task task;
    void *context;
    size_t count, started, running, failed_item;
    tokui_error error;
} loop;

typedef struct tk_workers tk_workers;

typedef struct worker {
    tk_workers *team;
    tk_thread thread;
    loop *inside; /* the loop whose item this thread is running */
} worker;

struct tk_workers {
    tk_mutex lock;
    tk_condition changed;
    loop *newest;
    bool closing;
    tk_pool whole;
    tk_progress progress;
    size_t threads;
    worker members[]; /* the first is the caller */
};

static bool descends_from(const loop *inner, const loop *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

/* With the lock held, runs one item of `within` or a loop inside it (any loop for NULL). Outer
 * items go first, as they are the larger pieces. */
static bool run_one(worker *self, const loop *within)
{
    tk_workers *team = self->team;
    loop *chosen = NULL;
    for (loop *open = team->newest; open; open = open->older)
        if (open->started < open->count && descends_from(open, within))
            chosen = open;
    if (!chosen)
        return false;
    const size_t item = chosen->started++;
    loop *outside = self->inside;
    chosen->running++;
    self->inside = chosen;
    tk_mutex_unlock(&team->lock);

    tokui_error error;
    error.message[0] = '\0';
    error.status = tk_pool_poll(chosen->pool, &error);
    if (error.status == TOKUI_OK)
        error.status = chosen->task(chosen->context, item, (size_t)(self - team->members), &error);

    tk_mutex_lock(&team->lock);
    self->inside = outside;
    if (error.status != TOKUI_OK && item < chosen->failed_item) {
        chosen->failed_item = item;
        chosen->error = error;
        chosen->started = chosen->count;
    }
    if (--chosen->running == 0 && chosen->started == chosen->count)
        tk_condition_wake_all(&team->changed);
    return true;
}

static void serve(void *argument)
{
    worker *self = argument;
    tk_workers *team = self->team;
    tk_mutex_lock(&team->lock);
    while (!team->closing)
        if (!run_one(self, NULL))
            tk_condition_wait(&team->changed, &team->lock);
    tk_mutex_unlock(&team->lock);
}

tokui_status tk_pool_new(size_t threads, tokui_progress progress, void *user, tk_pool **pool,
                         tokui_error *err)
{
    if (threads > TK_MAX_THREADS)
        return tk_fail(err, TOKUI_EINVAL, "%zu threads were asked for; the limit is %d", threads,
                       TK_MAX_THREADS);
    if (threads == 0)
        threads = tk_processors();
    tk_workers *self = calloc(1, sizeof *self + threads * sizeof(worker));
    if (!self)
        return tk_no_memory(err);
    self->lock = (tk_mutex)TK_MUTEX_INIT;
    self->changed = (tk_condition)TK_CONDITION_INIT;
    tk_progress_start(&self->progress, progress, user);
    self->whole.workers = self;
    self->whole.progress = &self->progress;
    self->whole.portion.unclaimed = 1;
    self->members[0] = (worker){.team = self, .thread = tk_thread_current()};
    /* Results do not depend on the number of threads, so make do with those that start. */
    for (self->threads = 1; self->threads < threads; self->threads++) {
        worker *next = &self->members[self->threads];
        next->team = self;
        if (!tk_thread_start(&next->thread, serve, next))
            break;
    }
    *pool = &self->whole;
    return TOKUI_OK;
}

void tk_pool_free(tk_pool *pool)
{
    if (!pool)
        return;
    tk_workers *team = pool->workers;
    tk_mutex_lock(&team->lock);
    team->closing = true;
    tk_condition_wake_all(&team->changed);
    tk_mutex_unlock(&team->lock);
    for (size_t t = 1; t < team->threads; t++)
        tk_thread_join(&team->members[t].thread);
    free(team);
}

size_t tk_pool_threads(const tk_pool *pool)
{
    return pool && pool->workers ? pool->workers->threads : 1;
}

/* Wakes in time to report progress, which only the caller's thread may do. */
static void wait_for_change(tk_pool *pool)
{
    tk_workers *team = pool->workers;
    if (tk_condition_wait_for(&team->changed, &team->lock, REPORT_SECONDS))
        return;
    tk_mutex_unlock(&team->lock);
    (void)tk_pool_poll(pool, NULL);
    tk_mutex_lock(&team->lock);
}

tokui_status tk_pool_for(tk_pool *pool, size_t count, tk_task task, void *context, tokui_error *err)
{
    if (!pool || !pool->workers) {
        for (size_t item = 0; item < count; item++)
            TK_TRY(task(context, item, 0, err));
        return TOKUI_OK;
    }
    tk_workers *team = pool->workers;
    worker *self = team->members;
    while (self + 1 < team->members + team->threads && !tk_thread_is_current(&self->thread))
        self++;
    loop mine = {
        .pool = pool, .task = task, .context = context, .count = count, .failed_item = count};

    tk_mutex_lock(&team->lock);
    mine.parent = self->inside;
    mine.older = team->newest;
    team->newest = &mine;
    if (count > 1)
        tk_condition_wake_all(&team->changed);
    while (mine.started < mine.count || mine.running > 0)
        if (!run_one(self, &mine))
            wait_for_change(pool);
    loop **link = &team->newest;
    while (*link != &mine)
        link = &(*link)->older;
    *link = mine.older;
    tk_mutex_unlock(&team->lock);

    if (mine.error.status != TOKUI_OK && err)
        *err = mine.error;
    return mine.error.status; /* NOLINT(clang-analyzer-core.StackAddressEscape): unlinked above */
}
