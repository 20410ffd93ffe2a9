#include "base/random.h"
#include "criteria/weights.h"
#include "support/check.h"

enum { MAX_MODELS = 24, MAX_ROWS = 600 };

/* At the optimum, no model's mean share of the mixture is above 1, and it is 1 where there is
 * weight (the Karush-Kuhn-Tucker conditions). */
static void assert_optimal(const double *const *elpd, size_t models, size_t n,
                           const double *weights)
{
    for (size_t j = 0; j < models; j++) {
        long double share = 0;
        for (size_t i = 0; i < n; i++) {
            long double mixture = 0;
            for (size_t h = 0; h < models; h++)
                if (weights[h] > 0)
                    mixture += weights[h] * expl((long double)elpd[h][i] - elpd[j][i]);
            share += 1 / mixture / (long double)n;
        }
        assert_true(weights[j] >= 0);
        assert_near(weights[j] > 0 ? (double)share : fmax((double)share, 1), 1, 1e-7);
    }
}

TEST(stacking_reaches_the_optimum_on_easy_and_hard_problems)
{
    static double values[MAX_MODELS][MAX_ROWS];
    const double *elpd[MAX_MODELS];
    tk_random random = tk_random_seed(1);
    for (int trial = 0; trial < 400; trial++) {
        const size_t models = 1 + tk_random_index(&random, trial % 4 ? 6 : MAX_MODELS);
        const size_t n = 1 + tk_random_index(&random, trial % 3 ? 20 : MAX_ROWS);
        const double spread = pow(10, 9 * tk_random_uniform(&random) - 6);
        double weights[MAX_MODELS];
        tokui_error err;
        for (size_t j = 0; j < models; j++) {
            const double handicap = trial % 2 * spread * tk_random_normal(&random);
            for (size_t i = 0; i < n; i++)
                values[j][i] = -1000 + handicap + spread * tk_random_normal(&random);
            elpd[j] = values[trial % 5 == 0 ? j / 2 : j];
        }
        assert_ok(tk_stacking_weights(elpd, models, n, NULL, weights, &err), err);
        assert_optimal(elpd, models, n, weights);
        if (trial % 5 == 0 && models > 1)
            assert_near(weights[0], weights[1], 1e-4);
    }
}

TEST(softmax_errors_match_the_logistic_derivative)
{
    const tk_estimate scores[] = {{-2000, 0.03, NAN}, {-2000 + log(3), 0.04, NAN}};
    tk_estimate weights[2];
    tk_softmax(scores, 2, weights);
    assert_near(weights[1].value, 0.75, 1e-12);
    assert_near(weights[0].mcse, 0.25 * 0.75 * 0.05, 1e-12);
}

TEST_MAIN(CASE(stacking_reaches_the_optimum_on_easy_and_hard_problems),
          CASE(softmax_errors_match_the_logistic_derivative))
