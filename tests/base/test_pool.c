#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/pool.h"
#include "support/check.h"

enum { SIDE = 40, THREADS = 5 };

typedef struct grid {
    tk_pool *pool;
    atomic_int visits[SIDE][SIDE];
} grid;

static tokui_status visit(void *row, size_t item, size_t thread, tokui_error *err)
{
    atomic_fetch_add(&((atomic_int *)row)[item], 1);
    return thread < THREADS ? TOKUI_OK : tk_fail(err, TOKUI_EINVAL, "thread %zu", thread);
}

static tokui_status visit_row(void *context, size_t item, size_t thread, tokui_error *err)
{
    grid *self = context;
    (void)thread;
    return tk_pool_for(self->pool, SIDE, visit, self->visits[item], err);
}

TEST(nested_loops_run_each_item_once)
{
    grid self = {0};
    tokui_error err;
    assert_ok(tk_pool_new(THREADS, NULL, NULL, &self.pool, &err), err);
    assert_ok(tk_pool_for(self.pool, SIDE, visit_row, &self, &err), err);
    tk_pool_free(self.pool);
    for (int i = 0; i < SIDE * SIDE; i++)
        assert_int_equal(atomic_load(&self.visits[i / SIDE][i % SIDE]), 1);
}

static tokui_status fail_from_seven(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)context, (void)thread;
    if (item == 7)
        usleep(20000);
    return item < 7 ? TOKUI_OK : tk_fail(err, TOKUI_EDATA, "item %zu", item);
}

TEST(the_lowest_failure_returns_even_when_it_comes_last)
{
    tk_pool *pool = NULL;
    tokui_error err;
    assert_ok(tk_pool_new(THREADS, NULL, NULL, &pool, &err), err);
    assert_int_equal(tk_pool_for(pool, SIDE, fail_from_seven, NULL, &err), TOKUI_EDATA);
    assert_string_equal(err.message, "item 7");
    tk_pool_free(pool);
}

static int stop_when_half_done(void *caller, double done)
{
    assert_true(pthread_equal(*(pthread_t *)caller, pthread_self()));
    return done >= 0.5;
}

static tokui_status work_for_ever(void *pool, size_t item, size_t thread, tokui_error *err)
{
    (void)item, (void)thread;
    for (;;) {
        tk_pool_advance(pool, 0.01);
        TK_TRY(tk_pool_poll(pool, err));
        usleep(1000);
    }
}

TEST(the_callback_stops_every_thread_from_the_callers)
{
    pthread_t caller = pthread_self();
    tk_pool *pool = NULL;
    tokui_error err;
    assert_ok(tk_pool_new(THREADS, stop_when_half_done, &caller, &pool, &err), err);
    assert_int_equal(tk_pool_for(pool, SIDE, work_for_ever, pool, &err), TOKUI_ECANCELLED);
    tk_pool_free(pool);
}

TEST_MAIN(CASE(nested_loops_run_each_item_once),
          CASE(the_lowest_failure_returns_even_when_it_comes_last),
          CASE(the_callback_stops_every_thread_from_the_callers))
