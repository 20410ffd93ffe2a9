/* A failed allocation in a page or a simulation is reported, and leaks nothing. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "result/result.h"
#include "support/check.h"
#include "support/starve.h"
#include "tokui/tokui.h"

#define EXAMPLES SOURCE_DIR "/examples/"

/* The page holds every table and figure. */
static tokui_status take_page(tokui_status status, tokui_report *page, char **report,
                              tokui_error *err)
{
    tk_text html = {0};
    if (status != TOKUI_OK)
        return status;
    tk_text_printf(&html, "%s", tokui_report_html(page));
    tokui_report_free(page);
    return tk_text_finish(&html, report, err);
}

static tokui_status study(const char *spec, tokui_result **result, tokui_error *err)
{
    tokui_options options = brief();
    options.figures = 1;
    tokui_table *table = NULL;
    TK_TRY(tokui_table_read(EXAMPLES "eight_schools.csv", NULL, &table, err));
    const tokui_status status = strchr(spec, ':')
                                    ? tokui_compare(table, &spec, 1, &options, result, err)
                                    : tokui_fit(table, spec, &options, result, NULL, err);
    tokui_table_free(table);
    return status;
}

/* Another form of figure must not stand in for one that ran out of memory. */
static tokui_status make_plot_data(const void *spec, char **report, tokui_error *err)
{
    tokui_result *result = NULL;
    tk_text text = {0};
    TK_TRY(study(spec, &result, err));
    const tk_plot_data *found = result->models->plot;
    tk_text_printf(&text, "%d %s %zu %a %zu", found->form, found->x_name, found->count, found->x[0],
                   found->trace_count);
    tokui_result_free(result);
    return tk_text_finish(&text, report, err);
}

TEST(in_each_form_of_sketch)
{
    static const char *const SPECS[] = {"linear(y ~ sigma)", "linear(y ~ school)",
                                        "mixture(y, k=1)", "mixture(y + sigma, k=1)"};
    for (size_t s = 0; s < COUNT(SPECS); s++) {
        print_message("%s\n", SPECS[s]);
        fail_each_place(make_plot_data, SPECS[s]);
    }
}

static tokui_status page_of_result(const void *result, char **report, tokui_error *err)
{
    tokui_report *page = NULL;
    const tokui_status status = tokui_result_report(result, "tokui", &page, err);
    return take_page(status, page, report, err);
}

TEST(in_the_pages_of_compare_and_fit)
{
    static const char *const SPECS[] = {"mixture(y, k=1:2)", EXAMPLES "schools.model"};
    for (size_t s = 0; s < COUNT(SPECS); s++) {
        tokui_result *result = NULL;
        tokui_error err;
        assert_ok(study(SPECS[s], &result, &err), err);
        fail_each_place(page_of_result, result);
        tokui_result_free(result);
    }
}

static tokui_status design_of(tokui_table **table, tokui_error *err)
{
    static const char *const LEVELS[] = {"2", "1"};
    TK_TRY(tokui_table_read(EXAMPLES "eight_schools.csv", NULL, table, err));
    return tokui_table_add_levels(*table, "群", (const int[]){0, 1, 0, 1, 0, 1, 0, 1}, LEVELS, 2,
                                  err);
}

static tokui_status write_each(const tokui_simulation *result, char **report, tokui_error *err)
{
    tokui_status (*const WRITERS[])(const tokui_simulation *, char **, tokui_error *) = {
        tokui_simulation_text, tokui_simulation_json, tokui_simulation_csv, tokui_simulation_data};
    for (size_t w = 0; w < COUNT(WRITERS); w++) {
        char *text = NULL;
        TK_TRY(WRITERS[w](result, &text, err));
        tokui_text_free(text);
    }
    tokui_report *page = NULL;
    const tokui_status status = tokui_simulation_report(result, NULL, &page, err);
    return take_page(status, page, report, err);
}

static tokui_status simulation(const void *input, char **report, tokui_error *err)
{
    tokui_options options = brief();
    options.figures = 1;
    tokui_experiment asked = *(const tokui_experiment *)input;
    tokui_table *design = NULL;
    tokui_simulation *result = NULL;
    tokui_status status = asked.inputs ? TOKUI_OK : design_of(&design, err);
    asked.size = sizeof asked;
    asked.design = design;
    asked.n = &(size_t){16};
    asked.n_count = 1;
    asked.test_rows = 8;
    if (status == TOKUI_OK)
        status = tokui_simulate(&asked, &options, &result, err);
    if (status == TOKUI_OK)
        status = write_each(result, report, err);
    tokui_simulation_free(result);
    tokui_table_free(design);
    return status;
}

/* What a failed run leaves behind, the next resumes from. */
static tokui_status saved_simulation(const void *path, char **report, tokui_error *err)
{
    tokui_experiment asked = {.truth = "polynomial(y ~ x, degree=1)",
                              .at = "sigma=1",
                              .inputs = "x ~ uniform(0, 1)",
                              .models = (const char *const[]){"polynomial(y ~ x, degree=1:2)"},
                              .model_count = 1,
                              .repeats = 2,
                              .csv = path};
    TK_TRY(simulation(&asked, report, err));
    unlink(path);
    return TOKUI_OK;
}

TEST(in_simulate)
{
    char path[] = "/tmp/tokui-repeats-XXXXXX";
    close(mkstemp(path));
    fail_each_place(saved_simulation, path);
    fail_each_place(simulation,
                    &(tokui_experiment){.truth = "linear(y ~ sigma + 群)", .repeats = 1});
    fail_each_place(
        simulation,
        &(tokui_experiment){.truth = "param a ~ normal(0, 1)\ny ~ normal(a, sigma)", .repeats = 1});
}

TEST_MAIN(CASE(in_each_form_of_sketch), CASE(in_the_pages_of_compare_and_fit), CASE(in_simulate))
