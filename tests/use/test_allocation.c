/* A failed allocation in what follows a fit is reported, and leaks nothing. */
#include <string.h>

#include "support/check.h"
#include "support/starve.h"
#include "tokui/use.h"

#define EXAMPLES SOURCE_DIR "/examples/"

/* Outside the allocator, which is the one that fails. */
typedef struct file {
    size_t length;
    char bytes[1 << 17];
} file;

static int append(void *user, const char *bytes, size_t length)
{
    file *self = user;
    assert_true(self->length + length <= sizeof self->bytes);
    memcpy(self->bytes + self->length, bytes, length);
    self->length += length;
    return 0;
}

static tokui_status reuse(const tokui_result *kept, const tokui_table *table, tokui_result **result,
                          tokui_error *err)
{
    static file saved;
    const tokui_options options = {.size = sizeof options, .threads = 1, .check = "none"};
    tokui_result *loaded = NULL, *fit = NULL;
    tokui_posterior *posterior = NULL;
    saved.length = 0;
    tokui_status status = tokui_result_save(kept, append, &saved, err);
    if (status == TOKUI_OK)
        status = tokui_result_load("saved", saved.bytes, saved.length, &loaded, err);
    if (status == TOKUI_OK)
        status = tokui_result_fit(loaded, 0, &options, &fit, &posterior, err);
    if (status == TOKUI_OK)
        status = tokui_posterior_write_replicates(posterior, append, &saved, err);
    if (status == TOKUI_OK)
        status = tokui_result_predict(loaded, table, &options, result, err);
    tokui_posterior_free(posterior);
    tokui_result_free(fit);
    tokui_result_free(loaded);
    return status;
}

typedef struct job {
    const char *path, *specs[2];
    tokui_options options;
} job;

static tokui_status study(const void *input, char **report, tokui_error *err)
{
    const job *asked = input;
    tokui_table *table = NULL;
    tokui_result *ranked = NULL, *result = NULL;
    tokui_options options = asked->options;
    options.size = sizeof options;
    options.seed = options.threads = options.chains = 1;
    options.warmup = 50;
    options.budget = options.iterations;
    options.criteria = "prediction";
    tokui_status status = tokui_table_read(asked->path, NULL, &table, err);
    if (status == TOKUI_OK)
        status = tokui_compare(table, asked->specs, asked->specs[1] ? 2 : 1, &options,
                               options.keep ? &ranked : &result, err);
    if (status == TOKUI_OK && ranked)
        status = reuse(ranked, table, &result, err);
    tokui_result_free(ranked);
    tokui_table_free(table);
    return report_on(status, result, report, err);
}

TEST(in_checks_repairs_and_saved_fits)
{
    static const job JOBS[] = {
        {EXAMPLES "eight_schools.csv",
         {"linear(y ~ 1, noise_sd=2)"},
         {.iterations = 400, .check = "full"}},
        {EXAMPLES "eight_schools.csv", {"poisson(sigma ~ 1)"}, {.iterations = 20, .future = 2}},
        {EXAMPLES "faithful.csv", {"poisson(waiting ~ 1)"}, {.iterations = 20, .subsample = 100}},
        {EXAMPLES "eight_schools.csv",
         {"mixture(y, k=1)", "y ~ sigma"},
         {.iterations = 20, .keep = 1, .check = "none"}}};
    for (size_t j = 0; j < COUNT(JOBS); j++) {
        print_message("%s\n", JOBS[j].specs[0]);
        fail_each_place(study, &JOBS[j]);
    }
}

TEST_MAIN(CASE(in_checks_repairs_and_saved_fits))
