#include "base/progress.h"

#include <math.h>

#include "base/pool.h"
#include "platform/clock.h"

static const double REPORT_SECONDS = 0.05;
static const double DONE_UNITS = 1e15;

/* A stage is paid out evenly up to this fraction, and ever more slowly after it. */
static const double EVEN_UNTIL = 0.85;

/* Threads that paid after every short step would compete for the counter. */
enum { PAYMENTS = 4096 };

void tk_progress_start(tk_progress *progress, tokui_progress callback, void *user)
{
    *progress = (tk_progress){.callback = callback,
                              .user = user,
                              .caller = tk_thread_current(),
                              .origin = tk_elapsed_seconds(),
                              .reported_at = -INFINITY};
}

void tk_pool_advance(tk_pool *pool, double share)
{
    if (pool && pool->progress && share > 0)
        atomic_fetch_add(&pool->progress->done, (long long)(share * DONE_UNITS));
}

static double paid_after(const tk_portion *portion, size_t steps)
{
    const double x = (double)steps / portion->expected_steps, rest = 1 - EVEN_UNTIL;
    return portion->stage_share * (x < EVEN_UNTIL ? x : 1 - rest * rest / (x - EVEN_UNTIL + rest));
}

double tk_pool_claim(tk_pool *pool, double fraction)
{
    if (!pool)
        return 0;
    tk_portion *own = &pool->portion;
    if (own->stage_share > 0) {
        const size_t steps = atomic_load(&own->steps);
        tk_pool_advance(pool,
                        own->stage_share - paid_after(own, steps - steps % own->steps_per_payment));
    }
    const double share = own->unclaimed * fraction;
    own->stage_share = 0;
    own->unclaimed -= share;
    return share;
}

void tk_pool_finish(tk_pool *pool)
{
    tk_pool_advance(pool, tk_pool_claim(pool, 1));
}

void tk_pool_part(const tk_pool *pool, double share, tk_pool *part)
{
    *part = (tk_pool){0};
    if (!pool)
        return;
    part->workers = pool->workers;
    part->progress = pool->progress;
    part->portion.subject = pool->portion.subject;
    part->portion.stage = pool->portion.stage;
    part->portion.unclaimed = share;
    part->portion.started_at = pool->portion.started_at;
    part->portion.time_allowed = pool->portion.time_allowed;
    part->portion.ignores_stop = pool->portion.ignores_stop;
}

void tk_pool_past_stop(const tk_pool *pool, tk_pool *part)
{
    tk_pool_part(pool, 0, part);
    part->portion.ignores_stop = true;
}

static void announce(const tk_pool *pool)
{
    if (pool->progress && pool->portion.subject) {
        atomic_store(&pool->progress->subject, pool->portion.subject);
        atomic_store(&pool->progress->stage, pool->portion.stage);
    }
}

void tk_pool_stage(tk_pool *pool, const char *name, double fraction, double expected_steps)
{
    if (!pool)
        return;
    tk_portion *own = &pool->portion;
    own->stage_share = tk_pool_claim(pool, fraction);
    own->stage = name;
    own->expected_steps = fmax(expected_steps, 1);
    own->steps_per_payment = (size_t)(own->expected_steps / PAYMENTS) + 1;
    atomic_store(&own->steps, 0);
    announce(pool);
}

static bool is_watched(const tk_pool *pool)
{
    return pool && pool->progress &&
           (pool->progress->callback || pool->progress->monitor || pool->progress->time_limit > 0);
}

tokui_status tk_pool_step(tk_pool *pool, tokui_error *err)
{
    if (is_watched(pool) && pool->portion.stage_share > 0) {
        tk_portion *own = &pool->portion;
        const size_t steps = atomic_fetch_add_explicit(&own->steps, 1, memory_order_relaxed) + 1;
        if (steps % own->steps_per_payment == 0) {
            tk_pool_advance(pool, paid_after(own, steps) -
                                      paid_after(own, steps - own->steps_per_payment));
            announce(pool);
        }
    }
    return tk_pool_poll(pool, err);
}

/* The time left supposes that the rest goes at the pace so far. */
static bool report(const tk_pool *pool, double now)
{
    tk_progress *progress = pool->progress;
    const double done = fmin(1, (double)atomic_load(&progress->done) / DONE_UNITS);
    if (!progress->monitor)
        return progress->callback && progress->callback(progress->user, done);
    double left = done > 0 ? now * (1 - done) / done : NAN;
    if (progress->time_limit > 0)
        left = fmin(left, fmax(0, progress->time_limit - now));
    const tk_portion *own = &pool->portion;
    return progress->monitor(progress->user, done, left,
                             own->subject ? own->subject : atomic_load(&progress->subject),
                             own->subject ? own->stage : atomic_load(&progress->stage));
}

tokui_status tk_pool_poll(tk_pool *pool, tokui_error *err)
{
    if (!is_watched(pool))
        return TOKUI_OK;
    tk_progress *progress = pool->progress;
    if (tk_thread_is_current(&progress->caller)) {
        const double now = tk_elapsed_seconds() - progress->origin;
        if (progress->time_limit > 0 && now > progress->time_limit)
            atomic_store(&progress->is_out_of_time, true);
        if (now - progress->reported_at >= REPORT_SECONDS) {
            progress->reported_at = now;
            if (report(pool, now))
                atomic_store(&progress->is_interrupted, true);
        }
    }
    if (pool->portion.ignores_stop)
        return TOKUI_OK;
    if (atomic_load(&progress->is_interrupted))
        return tk_fail(err, TOKUI_ECANCELLED, "interrupted");
    if (atomic_load(&progress->is_out_of_time))
        return tk_fail(err, TOKUI_ECANCELLED, "the time limit was reached");
    return TOKUI_OK;
}

void tk_pool_allow_time(tk_pool *part, double fraction)
{
    if (!is_watched(part) || part->progress->time_limit == 0)
        return;
    const double now = tk_elapsed_seconds() - part->progress->origin;
    part->portion.started_at = now;
    part->portion.time_allowed = fmax(1e-9, fraction * (part->progress->time_limit - now));
}

double tk_pool_time_used(const tk_pool *pool)
{
    if (!is_watched(pool) || pool->portion.time_allowed == 0)
        return 0;
    const double now = tk_elapsed_seconds() - pool->progress->origin;
    return (now - pool->portion.started_at) / pool->portion.time_allowed;
}
