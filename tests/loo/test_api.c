/* Every way of handing the same draws to tokui_loo gives the same criteria. */
#include <string.h>

#include "base/random.h"
#include "support/check.h"
#include "tokui/loo.h"

enum { CHAINS = 3, DRAWS = 70, N = 21 };

typedef struct fixture {
    double rows[CHAINS][DRAWS][N];
    float columns[N][CHAINS][DRAWS];
} fixture;

static const fixture *draws(void)
{
    static fixture f;
    tk_random random = tk_random_seed(1);
    for (size_t c = 0; c < CHAINS; c++)
        for (size_t s = 0; s < DRAWS; s++)
            for (size_t i = 0; i < N; i++) {
                const double last = s > 0 ? f.rows[c][s - 1][i] : -1;
                f.columns[i][c][s] = (float)(last / 2 - pow(tk_random_normal(&random), 2) / 8);
                f.rows[c][s][i] = f.columns[i][c][s];
            }
    return &f;
}

static tokui_log_lik whole(void)
{
    return (tokui_log_lik){sizeof(tokui_log_lik),
                           draws()->rows,
                           TOKUI_FLOAT64,
                           CHAINS,
                           DRAWS,
                           N,
                           .chain_stride = sizeof draws()->rows[0],
                           .draw_stride = sizeof draws()->rows[0][0],
                           .observation_stride = sizeof(double)};
}

static tokui_loo *start(const tokui_loo_options *options)
{
    tokui_loo *loo = NULL;
    tokui_error err;
    assert_ok(tokui_loo_new(options, &loo, &err), err);
    return loo;
}

static void add_model(tokui_loo *loo, const char *name, tokui_log_lik block)
{
    tokui_error err;
    assert_ok(tokui_loo_begin_model(loo, name, &err), err);
    assert_ok(tokui_loo_add_observations(loo, &block, &err), err);
}

static void add_in_blocks_of_observations(tokui_loo *loo)
{
    tokui_error err;
    tokui_log_lik block = whole();
    assert_ok(tokui_loo_begin_model(loo, NULL, &err), err);
    for (size_t first = 0; first < N; first += block.observations) {
        block.values = &draws()->rows[0][0][first];
        block.observations = first == 0 ? 1 : 10;
        assert_ok(tokui_loo_add_observations(loo, &block, &err), err);
    }
}

static void add_in_blocks_of_draws(tokui_loo *loo, size_t chains_at_once)
{
    tokui_error err;
    tokui_log_lik block = whole();
    block.chains = chains_at_once;
    block.draws = 10;
    assert_ok(tokui_loo_begin_model(loo, NULL, &err), err);
    for (block.chain = 0; block.chain < CHAINS; block.chain += chains_at_once)
        for (size_t first = 0; first < DRAWS; first += block.draws) {
            block.values = draws()->rows[block.chain][first];
            assert_ok(tokui_loo_add_draws(loo, &block, &err), err);
        }
}

static tokui_result *finish(tokui_loo *loo)
{
    tokui_result *result = NULL;
    tokui_error err;
    assert_ok(tokui_loo_finish(loo, &result, &err), err);
    tokui_loo_free(loo);
    return result;
}

static double number(const tokui_result *result, size_t model, const char *key)
{
    double value = NAN;
    tokui_error err;
    assert_ok(tokui_result_number(result, model, key, &value, &err), err);
    return value;
}

static tokui_result *feed_every_way(const tokui_loo_options *options)
{
    tokui_loo *loo = start(options);
    const fixture *f = draws();
    add_model(loo, "packed",
              (tokui_log_lik){sizeof(tokui_log_lik), f->rows, .chains = CHAINS, .draws = DRAWS,
                              .observations = N});
    add_model(loo, "columns",
              (tokui_log_lik){sizeof(tokui_log_lik), f->columns, TOKUI_FLOAT32, CHAINS, DRAWS, N,
                              .chain_stride = sizeof f->columns[0][0], .draw_stride = sizeof(float),
                              .observation_stride = sizeof f->columns[0]});
    add_in_blocks_of_observations(loo);
    add_in_blocks_of_draws(loo, CHAINS);
    add_in_blocks_of_draws(loo, 1);
    tokui_result *result = finish(loo);
    const size_t bytes = tokui_result_observations(result) * sizeof(double);
    assert_int_equal(tokui_result_models(result), 5);
    for (size_t m = 1; m < 5; m++) {
        assert_memory_equal(tokui_result_pointwise(result, m, "elpd_loo"),
                            tokui_result_pointwise(result, 0, "elpd_loo"), bytes);
        assert_close(number(result, m, "mcse_lppd"), number(result, 0, "mcse_lppd"), 1e-12);
    }
    return result;
}

static double log_mean_density(size_t first, size_t step)
{
    const fixture *f = draws();
    double sum = 0;
    for (size_t c = 0; c < CHAINS; c++)
        for (size_t s = 0; s < DRAWS; s++) {
            double log_density = 0;
            for (size_t i = first; i < N; i += step)
                log_density += f->rows[c][s][i];
            sum += exp(log_density);
        }
    return log(sum / (CHAINS * DRAWS));
}

TEST(arrays_and_blocks_agree)
{
    tokui_result *result = feed_every_way(NULL);
    double lppd = 0;
    for (size_t i = 0; i < N; i++)
        lppd += log_mean_density(i, N);
    assert_close(number(result, 0, "lppd"), lppd, 1e-13);
    assert_string_equal(tokui_result_name(result, 1), "columns");
    assert_string_equal(tokui_result_name(result, 2), "model3");
    tokui_result_free(result);
}

TEST(arrays_and_blocks_agree_in_groups)
{
    const char *groups[N];
    for (size_t i = 0; i < N; i++)
        groups[i] = i % 2 ? "odd" : "even";
    tokui_result *result = feed_every_way(
        &(tokui_loo_options){sizeof(tokui_loo_options), .groups = groups, .group_count = N});
    assert_close(number(result, 0, "lppd"), log_mean_density(0, 2) + log_mean_density(1, 2), 1e-13);
    assert_string_equal(tokui_result_label(result, 4, 1), "odd");
    tokui_result_free(result);
}

TEST(a_reversed_view_is_paired_by_its_labels)
{
    char names[N][2] = {{0}};
    const char *forwards[N], *backwards[N];
    double r_eff[N];
    for (size_t i = 0; i < N; i++) {
        names[i][0] = (char)('a' + i);
        forwards[i] = backwards[N - 1 - i] = names[i];
        r_eff[i] = 0.5;
    }
    tokui_loo *loo = start(NULL);
    tokui_log_lik block = whole();
    block.labels = forwards;
    block.r_eff = r_eff;
    add_model(loo, "forwards", block);
    block.labels = backwards;
    block.values = &draws()->rows[0][0][N - 1];
    block.observation_stride *= -1;
    add_model(loo, "backwards", block);
    tokui_result *result = finish(loo);
    assert_near(number(result, 0, "se_diff") + number(result, 1, "se_diff"), 0, 0);
    assert_near(tokui_result_pointwise(result, 1, "r_eff")[3], 0.5, 0);
    assert_string_equal(tokui_result_label(result, 1, 0), "u");
    tokui_result_free(result);
}

static void assert_refused(tokui_loo *loo, tokui_status status, const tokui_error *err,
                           const char *cause)
{
    tokui_result *result = NULL;
    assert_int_not_equal(status, TOKUI_OK);
    if (!strstr(err->message, cause))
        fail_msg("%s", err->message);
    assert_int_equal(tokui_loo_finish(loo, &result, NULL), TOKUI_EINVAL);
    tokui_loo_free(loo);
}

TEST(misuse_is_refused_and_spends_the_handle)
{
    tokui_error err;
    tokui_result *result = NULL;
    tokui_log_lik shorter = whole();
    shorter.draws--;
    tokui_loo *loo = start(NULL);
    assert_refused(loo, tokui_loo_finish(loo, &result, &err), &err, "needs draws");
    loo = start(NULL);
    assert_refused(loo, tokui_loo_add_observations(loo, NULL, &err), &err, "needs values");
    add_model(loo = start(NULL), "a", whole());
    assert_refused(loo, tokui_loo_add_observations(loo, &shorter, &err), &err,
                   "the first had 3 of 70");
    add_model(loo = start(NULL), "a", whole());
    assert_refused(loo, tokui_loo_add_draws(loo, &shorter, &err), &err, "not mixed");
    add_model(loo = start(NULL), "a", whole());
    assert_refused(loo, tokui_loo_set_beta(loo, 0.5, &err), &err, "before a model's first draws");
}

TEST(dimensions_must_make_up_the_observations)
{
    tokui_error err;
    tokui_log_lik block = whole();
    tokui_dimension dimension = {"site", .length = block.observations + 1};
    block.dimensions = &dimension;
    block.dimension_count = 1;
    tokui_loo *loo = start(NULL);
    assert_refused(loo, tokui_loo_add_observations(loo, &block, &err), &err, "dimensions make");
    dimension = (tokui_dimension){.length = block.observations};
    loo = start(NULL);
    assert_refused(loo, tokui_loo_add_observations(loo, &block, &err), &err, "has no name");
}

TEST(a_query_must_be_whole)
{
    tokui_error err;
    double estimate = 0;
    tokui_log_lik block = whole();
    block.observations = 1;
    const struct {
        tokui_loo_query query;
        const char *cause;
    } cases[] = {{{sizeof(tokui_loo_query), .kind = "mean"}, "a place for its estimates"},
                 {{sizeof(tokui_loo_query), "meen", .estimates = &estimate}, "did you mean 'mean'"},
                 {{sizeof(tokui_loo_query), "mean", .estimates = &estimate}, "needs values"},
                 {{sizeof(tokui_loo_query), "pit", &block, .estimates = &estimate}, "observed"}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        assert_int_equal(tokui_loo_expect(&block, &cases[c].query, NULL, NULL, &err), TOKUI_EINVAL);
        assert_non_null(strstr(err.message, cases[c].cause));
    }
}

static int stop(void *user, double done)
{
    (void)user, (void)done;
    return 1;
}

TEST(the_callback_cancels)
{
    tokui_error err;
    const tokui_log_lik block = whole();
    tokui_loo *loo = start(&(tokui_loo_options){sizeof(tokui_loo_options), .progress = stop});
    assert_refused(loo, tokui_loo_add_observations(loo, &block, &err), &err, "interrupted");
}

TEST_MAIN(CASE(arrays_and_blocks_agree), CASE(arrays_and_blocks_agree_in_groups),
          CASE(a_reversed_view_is_paired_by_its_labels),
          CASE(misuse_is_refused_and_spends_the_handle),
          CASE(dimensions_must_make_up_the_observations), CASE(a_query_must_be_whole),
          CASE(the_callback_cancels))
