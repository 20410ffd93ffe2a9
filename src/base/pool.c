#include "base/pool.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const long REPORT_NANOSECONDS = 50000000, NANOSECONDS = 1000000000;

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
    pthread_t id;
    loop *inside; /* the loop whose item this thread is running */
} worker;

struct tk_workers {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    loop *newest;
    bool closing;
    tk_pool whole;
    tk_progress progress;
    size_t threads;
    worker members[]; /* the first is the caller */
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
    pthread_mutex_unlock(&team->lock);

    tokui_error error;
    error.message[0] = '\0';
    error.status = tk_pool_poll(chosen->pool, &error);
    if (error.status == TOKUI_OK)
        error.status = chosen->task(chosen->context, item, (size_t)(self - team->members), &error);

    pthread_mutex_lock(&team->lock);
    self->inside = outside;
    if (error.status != TOKUI_OK && item < chosen->failed_item) {
        chosen->failed_item = item;
        chosen->error = error;
        chosen->started = chosen->count;
    }
    if (--chosen->running == 0 && chosen->started == chosen->count)
        pthread_cond_broadcast(&team->changed);
    return true;
}

static void *serve(void *argument)
{
    worker *self = argument;
    tk_workers *team = self->team;
    pthread_mutex_lock(&team->lock);
    while (!team->closing)
        if (!run_one(self, NULL))
            pthread_cond_wait(&team->changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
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
    tk_workers *self = calloc(1, sizeof *self + threads * sizeof(worker));
    if (!self)
        return tk_no_memory(err);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    tk_progress_start(&self->progress, progress, user);
    self->whole.workers = self;
    self->whole.progress = &self->progress;
    self->whole.portion.unclaimed = 1;
    self->members[0] = (worker){.team = self, .id = pthread_self()};
    /* Results do not depend on the number of threads, so make do with those that start. */
    for (self->threads = 1; self->threads < threads; self->threads++) {
        worker *next = &self->members[self->threads];
        next->team = self;
        if (pthread_create(&next->id, NULL, serve, next) != 0)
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
    pthread_mutex_lock(&team->lock);
    team->closing = true;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    for (size_t t = 1; t < team->threads; t++)
        pthread_join(team->members[t].id, NULL);
    pthread_cond_destroy(&team->changed);
    pthread_mutex_destroy(&team->lock);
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
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += REPORT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    if (pthread_cond_timedwait(&team->changed, &team->lock, &until) == 0)
        return;
    pthread_mutex_unlock(&team->lock);
    (void)tk_pool_poll(pool, NULL);
    pthread_mutex_lock(&team->lock);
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
    while (self + 1 < team->members + team->threads && !pthread_equal(self->id, pthread_self()))
        self++;
    loop mine = {
        .pool = pool, .task = task, .context = context, .count = count, .failed_item = count};

    pthread_mutex_lock(&team->lock);
    mine.parent = self->inside;
    mine.older = team->newest;
    team->newest = &mine;
    if (count > 1)
        pthread_cond_broadcast(&team->changed);
    while (mine.started < mine.count || mine.running > 0)
        if (!run_one(self, &mine))
            wait_for_change(pool);
    loop **link = &team->newest;
    while (*link != &mine)
        link = &(*link)->older;
    *link = mine.older;
    pthread_mutex_unlock(&team->lock);

    if (mine.error.status != TOKUI_OK && err)
        *err = mine.error;
    return mine.error.status; /* NOLINT(clang-analyzer-core.StackAddressEscape): unlinked above */
}
