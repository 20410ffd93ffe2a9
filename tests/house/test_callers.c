/* The library keeps no globals, so callers on several threads get what each would get alone. */
#include <pthread.h>

#include "support/check.h"
#include "tokui/tokui.h"

enum { CALLERS = 4, CALLS = 3 };

typedef struct caller {
    const tokui_table *table; /* shared */
    tokui_status status;
    tokui_error err;
    char *reports[CALLS];
} caller;

static void *call(void *argument)
{
    caller *self = argument;
    tokui_error *err = &self->err;
    const char *spec = SOURCE_DIR "/examples/schools.model";
    tokui_options options = TOKUI_OPTIONS_INIT;
    options.threads = 2;
    options.warmup = options.iterations = options.budget = 30;
    const tokui_rlct_options question = {.size = sizeof question, .polynomial = "x^2*y^2 + y^6"};
    tokui_result *ranking = NULL;
    tokui_rlct_result *threshold = NULL;
    tokui_report *page = NULL;

    tokui_status status = tokui_compare(self->table, &spec, 1, &options, &ranking, err);
    if (status == TOKUI_OK)
        status = tokui_result_json(ranking, 0, &self->reports[0], err);
    if (status == TOKUI_OK)
        status = tokui_result_text(ranking, &self->reports[1], err);
    if (status == TOKUI_OK)
        status = tokui_result_report(ranking, NULL, &page, err);
    if (status == TOKUI_OK)
        status = tokui_rlct(&question, &threshold, err);
    if (status == TOKUI_OK)
        status = tokui_rlct_render(threshold, TOKUI_RLCT_JSON, &self->reports[2], err);
    self->status = status;
    tokui_report_free(page);
    tokui_rlct_free(threshold);
    tokui_result_free(ranking);
    return NULL;
}

TEST(callers_do_not_disturb_each_other)
{
    tokui_table *table = NULL;
    tokui_error err;
    assert_ok(tokui_table_read(SOURCE_DIR "/examples/eight_schools.csv", NULL, &table, &err), err);
    caller callers[CALLERS], alone = {.table = table};
    pthread_t threads[CALLERS];
    for (size_t c = 0; c < CALLERS; c++) {
        callers[c] = alone;
        assert_int_equal(pthread_create(&threads[c], NULL, call, &callers[c]), 0);
    }
    for (size_t c = 0; c < CALLERS; c++)
        pthread_join(threads[c], NULL);
    call(&alone);
    assert_ok(alone.status, alone.err);
    for (size_t r = 0; r < CALLS; r++) {
        for (size_t c = 0; c < CALLERS; c++) {
            assert_ok(callers[c].status, callers[c].err);
            assert_string_equal(callers[c].reports[r], alone.reports[r]);
            tokui_text_free(callers[c].reports[r]);
        }
        tokui_text_free(alone.reports[r]);
    }
    tokui_table_free(table);
}

TEST_MAIN(CASE(callers_do_not_disturb_each_other))
