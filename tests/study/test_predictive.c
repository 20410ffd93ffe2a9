/* Normal data of known variance under a flat prior on the mean, where all is in closed form. */
#include "base/random.h"
#include "base/special.h"
#include "predictive/predictive.h"
#include "result/ranking.h"
#include "support/check.h"

enum { N = 150, CHAINS = 2, DRAWS = 1001, ALL_DRAWS = CHAINS * DRAWS, REPEATS = 200 };

typedef struct posterior {
    double y[N], mean, draws[ALL_DRAWS];
} posterior;

static double log_normal(double offset, double variance)
{
    return -(offset * offset / variance + log(variance) + TK_LOG_2PI) / 2;
}

static void sample(posterior *p, uint64_t seed)
{
    const double memory = 0.6;
    tk_random data = tk_random_seed(0), random = tk_random_seed(seed);
    p->mean = 0;
    for (size_t i = 0; i < N; i++) {
        p->y[i] = tk_random_normal(&data);
        p->mean += p->y[i] / N;
    }
    double z = tk_random_normal(&random);
    for (size_t s = 0; s < ALL_DRAWS; s++) {
        z = memory * z + sqrt(1 - memory * memory) * tk_random_normal(&random);
        p->draws[s] = p->mean + z / sqrt(N);
    }
}

static tokui_status fetch(void *context, size_t thread, size_t first, size_t count, double *block,
                          double *integrated, tokui_error *err)
{
    assert_null(integrated);
    const posterior *p = context;
    (void)thread, (void)err;
    for (size_t s = 0; s < ALL_DRAWS; s++)
        for (size_t i = 0; i < count; i++)
            block[s * count + i] = log_normal(p->y[first + i] - p->draws[s], 1);
    return TOKUI_OK;
}

static void from_draws(posterior *p, tk_pool *pool, tk_model_result *model)
{
    const tk_block_source source = {CHAINS, DRAWS, N, fetch, .context = p};
    tokui_error err;
    assert_ok(tk_predictive_from_blocks(&source, pool, model, &err), err);
}

static void from_formulas(const posterior *p, tk_model_result *model)
{
    double predictive[N], left_out[N], variance[N];
    tokui_error err;
    for (size_t i = 0; i < N; i++) {
        const double offset = p->y[i] - p->mean;
        predictive[i] = log_normal(offset, 1 + 1.0 / N);
        left_out[i] = log_normal(offset * N / (N - 1), 1 + 1.0 / (N - 1));
        variance[i] = (offset * offset + 0.5 / N) / N;
    }
    assert_ok(tk_predictive_from_exact(N, predictive, left_out, variance, model, &err), err);
}

TEST(errors_match_the_scatter_about_the_exact_values_slow)
{
    static const tk_quantity CHECKED[] = {TK_TRAINING_LOSS, TK_CV_LOSS, TK_WAIC_LOSS,
                                          TK_ELPD_LOO,      TK_P_LOO,   TK_NU_HAT};
    double missed[COUNT(CHECKED)] = {0}, stated[COUNT(CHECKED)] = {0};
    static posterior p;
    tk_model_result exact = {0};
    sample(&p, 1);
    from_formulas(&p, &exact);
    for (uint64_t seed = 1; seed <= REPEATS; seed++) {
        tk_model_result model = {0};
        sample(&p, seed);
        from_draws(&p, NULL, &model);
        for (size_t q = 0; q < COUNT(CHECKED); q++) {
            const tk_estimate got = model.entries[CHECKED[q]].estimate;
            missed[q] += pow(got.value - tk_result_value(&exact, CHECKED[q]), 2);
            stated[q] += got.mcse * got.mcse;
        }
        tk_arena_free(&model.arena);
    }
    /* A root mean square of REPEATS errors is itself uncertain by 1 / sqrt(2 REPEATS). */
    for (size_t q = 0; q < COUNT(CHECKED); q++) {
        assert_near(sqrt(missed[q] / stated[q]), 1, 4 / sqrt(2 * REPEATS));
        assert_near(exact.entries[CHECKED[q]].estimate.mcse, 0, 0);
    }
    tk_arena_free(&exact.arena);
}

TEST(threads_do_not_change_a_bit)
{
    static posterior p;
    tk_model_result one = {0}, five = {0};
    tk_pool *pool = NULL;
    tokui_error err;
    sample(&p, 1);
    assert_ok(tk_pool_new(5, NULL, NULL, &pool, &err), err);
    from_draws(&p, NULL, &one);
    from_draws(&p, pool, &five);
    for (size_t q = 0; q < TK_QUANTITY_COUNT; q++)
        assert_memory_equal(&one.entries[q].estimate, &five.entries[q].estimate,
                            sizeof(tk_estimate));
    tk_pool_free(pool);
    tk_arena_free(&one.arena);
    tk_arena_free(&five.arena);
}

TEST(ranking_skips_models_without_a_value_and_says_why)
{
    const double zero[] = {0, 0}, elpd[2][2] = {{log(0.1), log(0.4)}, {log(0.3), log(0.2)}};
    tokui_result *result = NULL;
    tokui_error err;
    assert_ok(tk_result_new(TK_COMPARE, 2, &result, &err), err);
    tk_model_result *models = result->models;
    result->n = 2;
    for (size_t m = 0; m < 2; m++)
        assert_ok(tk_predictive_from_exact(2, zero, elpd[m], zero, &models[m], &err), err);
    tk_result_set_exact(&models[0], TK_FREE_ENERGY, 12);
    tk_result_set_null(&models[1], TK_FREE_ENERGY, "improper");
    assert_ok(tk_rank_models(result, NULL, &err), err);

    assert_ptr_equal(result->best_prediction, &models[1]);
    assert_ptr_equal(result->best_evidence, &models[0]);
    assert_string_equal(models[1].entries[TK_PROBABILITY].reason, "improper");
    assert_near(tk_result_value(&models[0], TK_ELPD_DIFF), log(2.0 / 3), 1e-14);
    assert_near(models[0].entries[TK_ELPD_DIFF].estimate.se, log(6), 1e-14);
    assert_near(tk_result_value(&models[0], TK_PSEUDO_BMA_WEIGHT), 0.4, 1e-14);
    /* (0.3 - 0.2 z) (0.2 + 0.2 z) is largest at z = 1/4. */
    assert_near(tk_result_value(&models[0], TK_STACKING_WEIGHT), 0.25, 1e-10);
    tokui_result_free(result);
}

TEST_MAIN(CASE(errors_match_the_scatter_about_the_exact_values_slow),
          CASE(threads_do_not_change_a_bit),
          CASE(ranking_skips_models_without_a_value_and_says_why))
