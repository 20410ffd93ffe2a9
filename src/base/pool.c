#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity */
#endif
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const long REPORT_NANOSECONDS = 50000000, NANOSECONDS = 1000000000;

typedef struct loop {
    struct loop *older, *parent;
    tk_task task;
    void *context;
    size_t count, started, running, failed_item;
    tokui_error error;
} loop;

typedef struct worker {
    tk_pool *pool;
    pthread_t id;
    loop *inside; /* the loop whose item this thread is running */
} worker;

struct tk_pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    loop *newest;
    bool closing;
    tokui_progress progress;
    void *user;
    long long reported_at;
    atomic_llong done_billionths;
    atomic_bool cancelled;
    size_t threads;
    worker workers[]; /* the first is the caller */
};

static size_t processors(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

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
    tk_pool *pool = self->pool;
    loop *chosen = NULL;
    for (loop *open = pool->newest; open; open = open->older)
        if (open->started < open->count && descends_from(open, within))
            chosen = open;
    if (!chosen)
        return false;
    const size_t item = chosen->started++;
    loop *outside = self->inside;
    chosen->running++;
    self->inside = chosen;
    pthread_mutex_unlock(&pool->lock);

    tokui_error error;
    error.message[0] = '\0';
    error.status = tk_pool_poll(pool, &error);
    if (error.status == TOKUI_OK)
        error.status = chosen->task(chosen->context, item, (size_t)(self - pool->workers), &error);

    pthread_mutex_lock(&pool->lock);
    self->inside = outside;
    if (error.status != TOKUI_OK && item < chosen->failed_item) {
        chosen->failed_item = item;
        chosen->error = error;
        chosen->started = chosen->count;
    }
    if (--chosen->running == 0 && chosen->started == chosen->count)
        pthread_cond_broadcast(&pool->changed);
    return true;
}

static void *serve(void *argument)
{
    worker *self = argument;
    tk_pool *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing)
        if (!run_one(self, NULL))
            pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

tokui_status tk_pool_new(size_t threads, tokui_progress progress, void *user, tk_pool **pool,
                         tokui_error *err)
{
    if (threads > TK_MAX_THREADS)
        return tk_fail(err, TOKUI_EINVAL, "%zu threads were asked for; the limit is %d", threads,
                       TK_MAX_THREADS);
    if (threads == 0)
        threads = processors();
    tk_pool *self = calloc(1, sizeof *self + threads * sizeof(worker));
    if (!self)
        return tk_no_memory(err);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    self->progress = progress;
    self->user = user;
    self->workers[0] = (worker){.pool = self, .id = pthread_self()};
    /* Results do not depend on the number of threads, so make do with those that start. */
    for (self->threads = 1; self->threads < threads; self->threads++) {
        worker *next = &self->workers[self->threads];
        next->pool = self;
        if (pthread_create(&next->id, NULL, serve, next) != 0)
            break;
    }
    *pool = self;
    return TOKUI_OK;
}

void tk_pool_free(tk_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t t = 1; t < pool->threads; t++)
        pthread_join(pool->workers[t].id, NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

size_t tk_pool_threads(const tk_pool *pool)
{
    return pool ? pool->threads : 1;
}

/* Wakes in time to report progress, which only the caller's thread may do. */
static void wait_for_change(tk_pool *pool)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += REPORT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    if (pthread_cond_timedwait(&pool->changed, &pool->lock, &until) == 0)
        return;
    pthread_mutex_unlock(&pool->lock);
    (void)tk_pool_poll(pool, NULL);
    pthread_mutex_lock(&pool->lock);
}

tokui_status tk_pool_for(tk_pool *pool, size_t count, tk_task task, void *context, tokui_error *err)
{
    if (!pool) {
        for (size_t item = 0; item < count; item++)
            TK_TRY(task(context, item, 0, err));
        return TOKUI_OK;
    }
    worker *self = pool->workers;
    while (self + 1 < pool->workers + pool->threads && !pthread_equal(self->id, pthread_self()))
        self++;
    loop mine = {.task = task, .context = context, .count = count, .failed_item = count};

    pthread_mutex_lock(&pool->lock);
    mine.parent = self->inside;
    mine.older = pool->newest;
    pool->newest = &mine;
    if (count > 1)
        pthread_cond_broadcast(&pool->changed);
    while (mine.started < mine.count || mine.running > 0)
        if (!run_one(self, &mine))
            wait_for_change(pool);
    loop **link = &pool->newest;
    while (*link != &mine)
        link = &(*link)->older;
    *link = mine.older;
    pthread_mutex_unlock(&pool->lock);

    if (mine.error.status != TOKUI_OK && err)
        *err = mine.error;
    return mine.error.status; /* NOLINT(clang-analyzer-core.StackAddressEscape): unlinked above */
}

void tk_pool_advance(tk_pool *pool, double share)
{
    if (pool && share > 0)
        atomic_fetch_add(&pool->done_billionths, (long long)(share * 1e9));
}

tokui_status tk_pool_poll(tk_pool *pool, tokui_error *err)
{
    if (!pool || !pool->progress)
        return TOKUI_OK;
    if (pthread_equal(pool->workers[0].id, pthread_self())) {
        struct timespec clock;
        clock_gettime(CLOCK_MONOTONIC, &clock);
        const long long now = (long long)clock.tv_sec * NANOSECONDS + clock.tv_nsec;
        if (now - pool->reported_at >= REPORT_NANOSECONDS) {
            const double done = (double)atomic_load(&pool->done_billionths) / 1e9;
            pool->reported_at = now;
            if (pool->progress(pool->user, done < 1 ? done : 1))
                atomic_store(&pool->cancelled, true);
        }
    }
    return atomic_load(&pool->cancelled) ? tk_fail(err, TOKUI_ECANCELLED, "interrupted") : TOKUI_OK;
}
