#include "base/jobs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "platform/clock.h"
#include "platform/threads.h"

static const uint64_t NO_MORE = UINT64_MAX;
static const double FIRST_PAUSE = 2e-5, MAX_PAUSE = 2e-3; /* seconds */
static const double PAUSE_GROWTH = 1.25;

/* Opens a reply. The result follows, or the message of the failure. */
typedef struct reply_header {
    uint64_t item, status;
} reply_header;

typedef struct run {
    const tk_jobs *jobs;
    const tokui_cluster *cluster;
    tk_pool *pool;
    tk_mutex lock;
    char *message; /* the last one received, with a NUL after it */
    size_t from, length;
} run;

#define lost_contact(err) tk_fail(err, TOKUI_EIO, "contact with another rank was lost")

tokui_status tk_cluster_check(const tokui_cluster *cluster, tokui_error *err)
{
    if (cluster && (cluster->size < sizeof *cluster || cluster->rank >= cluster->ranks ||
                    !cluster->send || !cluster->probe || !cluster->receive))
        return tk_fail(err, TOKUI_EINVAL,
                       "a cluster needs its size, a rank below `ranks` and all three functions");
    return TOKUI_OK;
}

static tokui_status work(const tk_jobs *jobs, size_t item, tk_text *bytes, tokui_error *err)
{
    TK_TRY(jobs->work(jobs->context, item, bytes, err));
    return bytes->failed ? tk_no_memory(err) : TOKUI_OK;
}

static bool is_done(const tk_jobs *jobs, size_t item)
{
    return jobs->is_done && jobs->is_done(jobs->context, item);
}

static tokui_status run_here(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    run *self = context;
    if (is_done(self->jobs, item))
        return TOKUI_OK;
    tk_text bytes = {0};
    tokui_status status = work(self->jobs, item, &bytes, err);
    if (status == TOKUI_OK) {
        tk_mutex_lock(&self->lock);
        status = self->jobs->collect(self->jobs->context, item, bytes.data, bytes.length, err);
        tk_mutex_unlock(&self->lock);
    }
    tk_text_free(&bytes);
    return status;
}

/* Sleeps between looks, where a blocking receive would keep a core busy. */
static tokui_status await(run *self, size_t least, tokui_error *err)
{
    const tokui_cluster *cluster = self->cluster;
    double pause = FIRST_PAUSE;
    for (;;) {
        if (cluster->probe(cluster->user, &self->from, &self->length))
            return lost_contact(err);
        if (self->length > 0)
            break;
        (void)tk_pool_poll(self->pool, NULL); /* keeps the progress bar alive */
        tk_sleep(pause);
        pause = fmin(PAUSE_GROWTH * pause, MAX_PAUSE);
    }
    free(self->message);
    if (!(self->message = calloc(self->length + 1, 1)))
        return tk_no_memory(err);
    const bool failed = cluster->receive(cluster->user, self->from, self->message, self->length);
    return failed || self->length < least ? lost_contact(err) : TOKUI_OK;
}

static tokui_status reply(run *self, uint64_t item, tokui_error *err)
{
    tokui_error failure = {0};
    tk_text result = {0}, whole = {0};
    const reply_header header = {item, work(self->jobs, (size_t)item, &result, &failure)};
    tk_text_append(&whole, (const char *)&header, sizeof header);
    if (header.status == TOKUI_OK)
        tk_text_append(&whole, tk_text_string(&result), result.length);
    else
        tk_text_printf(&whole, "%s", failure.message);
    const tokui_status status =
        whole.failed                                                            ? tk_no_memory(err)
        : self->cluster->send(self->cluster->user, 0, whole.data, whole.length) ? lost_contact(err)
                                                                                : TOKUI_OK;
    tk_text_free(&result);
    tk_text_free(&whole);
    return status;
}

static tokui_status follow(run *self, tokui_error *err)
{
    for (uint64_t item = 0;;) {
        TK_TRY(await(self, sizeof item, err));
        memcpy(&item, self->message, sizeof item);
        if (item == NO_MORE)
            return TOKUI_OK;
        TK_TRY(reply(self, item, err));
    }
}

static tokui_status take_reply(run *self, uint64_t *item, tokui_error *err)
{
    reply_header header;
    memcpy(&header, self->message, sizeof header);
    const char *rest = self->message + sizeof header;
    if ((*item = header.item) >= self->jobs->count)
        return lost_contact(err);
    if (header.status != TOKUI_OK)
        return tk_fail(err, (tokui_status)header.status, "%s", rest);
    TK_TRY(self->jobs->collect(self->jobs->context, (size_t)header.item, rest,
                               self->length - sizeof header, err));
    return tk_pool_poll(self->pool, err);
}

/* After a failure the jobs that are under way still come in, so that no rank is left waiting. */
static tokui_status lead(run *self, tokui_error *err)
{
    const tokui_cluster *cluster = self->cluster;
    tokui_error first = {0}, latest = {0};
    uint64_t next = 0, failed = NO_MORE, item = 0;
    for (size_t unasked = cluster->ranks - 1, busy = 0; unasked > 0 || busy > 0;) {
        if (unasked > 0) {
            self->from = unasked--;
        } else {
            TK_TRY(await(self, sizeof(reply_header), err));
            busy--;
            if (take_reply(self, &item, &latest) != TOKUI_OK && item <= failed) {
                failed = item;
                first = latest;
            }
        }
        while (next < self->jobs->count && is_done(self->jobs, (size_t)next))
            next++;
        const uint64_t order = !first.status && next < self->jobs->count ? next++ : NO_MORE;
        if (cluster->send(cluster->user, self->from, &order, sizeof order))
            return lost_contact(err);
        busy += order != NO_MORE;
    }
    return first.status ? tk_fail(err, first.status, "%s", first.message) : TOKUI_OK;
}

tokui_status tk_jobs_run(const tk_jobs *jobs, const tokui_cluster *cluster, tk_pool *pool,
                         tokui_error *err)
{
    run self = {jobs, cluster, pool, .lock = TK_MUTEX_INIT};
    const tokui_status status = !tk_is_shared(cluster)
                                    ? tk_pool_for(pool, jobs->count, run_here, &self, err)
                                : tk_is_leader(cluster) ? lead(&self, err)
                                                        : follow(&self, err);
    free(self.message);
    return status;
}
