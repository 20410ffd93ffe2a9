/* A failed allocation while draws are read from files is reported, and leaks nothing. */
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "support/check.h"
#include "support/starve.h"
#include "tokui/loo.h"

#define FIXTURES SOURCE_DIR "/tests/fixtures/loo/"

enum { MAX_FILES = 3 };

typedef struct job {
    const char *files[MAX_FILES];
    bool is_tempered; /* then the files are at beta = 0, 1/2 and 1 */
    const char *variable, *groups, *encoding;
} job;

static tokui_status compare_files(const void *input, char **report, tokui_error *err)
{
    const job *asked = input;
    const tokui_loo_options options = {sizeof options, .threads = 1, .groups_file = asked->groups,
                                       .encoding = asked->encoding};
    const tokui_draws_options of_files = {sizeof of_files, .variable = asked->variable};
    tokui_loo *loo = NULL;
    tokui_result *result = NULL;
    tokui_status status = tokui_loo_new(&options, &loo, err);
    for (size_t f = 0; f < MAX_FILES && asked->files[f] && status == TOKUI_OK; f++) {
        if (asked->is_tempered)
            status = tokui_loo_set_beta(loo, (double)f / 2, err);
        if (status == TOKUI_OK)
            status = tokui_loo_add_file(loo, asked->files[f], &of_files, err);
    }
    if (status == TOKUI_OK)
        status = tokui_loo_finish(loo, &result, err);
    status = report_on(status, result, report, err);
    tokui_loo_free(loo);
    return status;
}

/* A file of `text` and then `rows` draws of four observations. `path` is a template for mkstemp. */
static char *write_file(char *path, const char *text, int rows)
{
    FILE *file = fdopen(mkstemp(path), "w");
    assert_non_null(file);
    fputs(text, file);
    for (int at = 0; at < 4 * rows; at++)
        fprintf(file, "%.4f%c", sin(at * at) - 2, at % 4 < 3 ? ',' : '\n');
    fclose(file);
    return path;
}
#define TEMPORARY(text, rows) write_file((char[]){"/tmp/tokui-test-XXXXXX"}, text, rows)

TEST(stan_chains)
{
    fail_each_place(compare_files, &(job){.files = {FIXTURES "stan_matrix_1.csv.gz",
                                                    FIXTURES "stan_matrix_2.csv.gz"}});
}

TEST(arrays)
{
    fail_each_place(compare_files,
                    &(job){.files = {FIXTURES "npy_ties.npy", FIXTURES "npy_ties.npy"}});
}

TEST(netcdf)
{
    fail_each_place(compare_files,
                    &(job){.files = {FIXTURES "coordinates.nc.gz"}, .variable = "y"});
}

TEST(plain_files_paired_by_label)
{
    const char *first = TEMPORARY("a,b,c,d\n", 30), *second = TEMPORARY("d,c,b,a\n", 30);
    fail_each_place(compare_files, &(job){.files = {first, second}, .encoding = "latin1"});
    unlink(first);
    unlink(second);
}

TEST(groups_of_an_interrupted_run_on_disk)
{
    const char *draws = TEMPORARY("# num_samples = 40\nlp__,y.1,y.2,y.3\n", 30);
    const char *groups[] = {TEMPORARY("school\na\nA\na\n", 0), TEMPORARY(",x\n0,7\n1,8\n2,7\n", 0)};
    setenv("TOKUI_MEMORY_MB", "0", 1);
    for (size_t g = 0; g < COUNT(groups); g++) {
        fail_each_place(compare_files,
                        &(job){.files = {draws}, .variable = "y", .groups = groups[g]});
        unlink(groups[g]);
    }
    unsetenv("TOKUI_MEMORY_MB");
    unlink(draws);
}

TEST(tempered_draws)
{
    const char *draws = TEMPORARY("", 100);
    fail_each_place(compare_files, &(job){.files = {draws, draws, draws}, .is_tempered = true});
    unlink(draws);
}

TEST(generated_quantities)
{
    const char *origin = TEMPORARY("# stan_version_major = 2\nlp__,a,b,c\n", 30);
    char header[128];
    snprintf(header, sizeof header,
             "# stan_version_major = 2\n# method = generate_quantities\n# fitted_params = %s\n"
             "y.1,y.2,y.3,y.4\n",
             origin);
    const char *draws = TEMPORARY(header, 30);
    fail_each_place(compare_files, &(job){.files = {draws}, .variable = "y"});
    unlink(origin);
    unlink(draws);
}

static tokui_status expect(const void *input, char **report, tokui_error *err)
{
    enum { DRAWS = 60, N = 2 };
    double values[DRAWS * N], means[N];
    for (int at = 0; at < DRAWS * N; at++)
        values[at] = -exp(3 * sin(at * at));
    const tokui_log_lik block = {sizeof block, values, .chains = 1, .draws = DRAWS,
                                 .observations = N};
    const tokui_loo_query query = {sizeof query, input, &block, .estimates = means};
    return tokui_loo_expect(&block, &query, NULL, report, err);
}

TEST(expectations)
{
    fail_each_place(expect, "mean");
}

TEST_MAIN(CASE(stan_chains), CASE(arrays), CASE(netcdf), CASE(plain_files_paired_by_label),
          CASE(groups_of_an_interrupted_run_on_disk), CASE(tempered_draws),
          CASE(generated_quantities), CASE(expectations))
