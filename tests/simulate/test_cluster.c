/* The public calls over a cluster whose ranks are threads, so that the sanitizers see it. */
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "support/check.h"
#include "tokui/model.h"
#include "tokui/report.h"

enum { RANKS = 3, MAX_LETTERS = 64 };

typedef struct letter {
    size_t from, to, length;
    void *bytes; /* NULL once it is read */
} letter;

typedef struct post {
    pthread_mutex_t lock;
    size_t count;
    letter letters[MAX_LETTERS];
} post;

typedef struct rank {
    post *post;
    tokui_cluster cluster;
    tokui_options options;
    void (*call)(struct rank *self);
    tokui_error err;
    char *page; /* NULL without a result */
} rank;

static int send_letter(void *user, size_t to, const void *bytes, size_t length)
{
    rank *self = user;
    pthread_mutex_lock(&self->post->lock);
    void *copy = self->post->count < MAX_LETTERS ? malloc(length) : NULL;
    if (copy)
        self->post->letters[self->post->count++] =
            (letter){self->cluster.rank, to, length, memcpy(copy, bytes, length)};
    pthread_mutex_unlock(&self->post->lock);
    return !copy;
}

/* Only its reader changes a letter once it is posted. */
static letter *first_letter(const rank *self)
{
    letter *found = NULL;
    pthread_mutex_lock(&self->post->lock);
    for (size_t at = self->post->count; at-- > 0;)
        if (self->post->letters[at].to == self->cluster.rank && self->post->letters[at].bytes)
            found = &self->post->letters[at];
    pthread_mutex_unlock(&self->post->lock);
    return found;
}

static int probe(void *user, size_t *from, size_t *length)
{
    const letter *found = first_letter(user);
    *from = found ? found->from : 0;
    *length = found ? found->length : 0;
    return 0;
}

static int receive(void *user, size_t from, void *bytes, size_t length)
{
    letter *found = first_letter(user);
    if (!found || found->from != from || found->length != length)
        return 1;
    memcpy(bytes, found->bytes, length);
    free(found->bytes);
    found->bytes = NULL;
    return 0;
}

static void keep_page(rank *self, tokui_report *report)
{
    self->page = report ? strdup(tokui_report_html(report)) : NULL;
    tokui_report_free(report);
}

static void compare(rank *self)
{
    const char *const specs[] = {"mixture(velocity, k=1:2)"};
    tokui_table *table = NULL;
    tokui_result *result = NULL;
    tokui_report *report = NULL;
    if (!tokui_table_read(SOURCE_DIR "/examples/galaxies.csv", NULL, &table, &self->err) &&
        !tokui_compare(table, specs, 1, &self->options, &result, &self->err) && result)
        tokui_result_report(result, NULL, &report, &self->err);
    keep_page(self, report);
    tokui_result_free(result);
    tokui_table_free(table);
}

static void simulate(rank *self)
{
    const tokui_experiment experiment = {sizeof experiment, "tanh",       .n = (size_t[]){10, 20},
                                         .n_count = 2,      .repeats = 3, .test_rows = 50};
    tokui_simulation *result = NULL;
    tokui_report *report = NULL;
    if (!tokui_simulate(&experiment, &self->options, &result, &self->err) && result)
        tokui_simulation_report(result, NULL, &report, &self->err);
    keep_page(self, report);
    tokui_simulation_free(result);
}

static int bell(void *user, const double *w, double *value, double *gradient)
{
    *value = -*w * *w / 2;
    if (gradient)
        *gradient = -*w;
    return user != NULL;
}

static void compare_with_a_broken_model(rank *self)
{
    const tokui_model sound = {sizeof sound,      "sound",        1, 5, NULL,
                               .log_prior = bell, .log_lik = bell};
    const tokui_model broken = {sizeof broken,     "broken",       1, 5, self,
                                .log_prior = bell, .log_lik = bell};
    const tokui_model *const models[] = {&sound, &sound, &broken, &sound};
    tokui_result *result = NULL;
    tokui_compare_models(models, 4, &self->options, &result, &self->err);
    tokui_result_free(result);
}

static void *run_rank(void *user)
{
    ((rank *)user)->call(user);
    return NULL;
}

/* Checks that the ranks end as one process does, and returns that one. */
static rank check_against_one_process(void (*call)(rank *self))
{
    const tokui_options options = {sizeof options, .seed = 3, .threads = 1, .budget = 50,
                                   .figures = 1};
    post office = {.lock = PTHREAD_MUTEX_INITIALIZER};
    rank alone = {.options = options}, ranks[RANKS];
    pthread_t threads[RANKS];
    call(&alone);
    for (size_t r = 0; r < RANKS; r++) {
        ranks[r] = (rank){&office,
                          {sizeof(tokui_cluster), r, RANKS, &ranks[r], send_letter, probe, receive},
                          options,
                          .call = call};
        ranks[r].options.cluster = &ranks[r].cluster;
        assert_int_equal(pthread_create(&threads[r], NULL, run_rank, &ranks[r]), 0);
    }
    for (size_t r = 0; r < RANKS; r++)
        pthread_join(threads[r], NULL);
    for (size_t r = 1; r < RANKS; r++)
        assert_true(ranks[r].err.status == TOKUI_OK && !ranks[r].page);
    assert_true(office.count > (size_t)2 * RANKS - 1);
    assert_string_equal(ranks->err.message, alone.err.message);
    assert_string_equal(ranks->page ? ranks->page : "", alone.page ? alone.page : "");
    free(ranks->page);
    return alone;
}

static void check_page(rank alone, const char *part)
{
    const bool found = alone.page && strstr(alone.page, part);
    free(alone.page);
    assert_true(found);
}

TEST(ranks_compare_as_one_process_does)
{
    check_page(check_against_one_process(compare), "id=\"traces\"");
}

TEST(ranks_simulate_as_one_process_does)
{
    check_page(check_against_one_process(simulate), "id=\"evidence\"");
}

TEST(a_failure_on_another_rank_reaches_the_leader)
{
    const rank alone = check_against_one_process(compare_with_a_broken_model);
    free(alone.page);
    assert_non_null(strstr(alone.err.message, "broken"));
}

TEST_MAIN(CASE(ranks_compare_as_one_process_does), CASE(ranks_simulate_as_one_process_does),
          CASE(a_failure_on_another_rank_reaches_the_leader))
