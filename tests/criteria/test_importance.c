/* Draws of N(0, 1) for the target exp(-800) N(MEAN, SD^2). */
#include "base/random.h"
#include "criteria/importance.h"
#include "support/check.h"

enum { DRAWS = 1000, REPEATS = 300 };
static const double MEAN = 0.4, SD = 0.8;

TEST(efficiency_is_by_the_squared_weights)
{
    const double log_ratios[] = {-800, -800 + log(9), -INFINITY, -INFINITY};
    double weights[4];
    assert_near(tk_importance_efficiency(log_ratios, 4, 0.5, weights), 16.0 / 10 / 4, 1e-12);
    assert_near(weights[1], 0.75, 1e-12);
}

TEST(estimates_are_centred_and_their_errors_calibrated)
{
    const double truth[] = {800, MEAN, SD * SD};
    tk_random random = tk_random_seed(1);
    double sum[3] = {0}, squares[3] = {0};
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double x[DRAWS], log_ratios[DRAWS];
        tk_controls controls[DRAWS];
        for (size_t s = 0; s < DRAWS; s++) {
            x[s] = tk_random_normal(&random);
            log_ratios[s] = (x[s] * x[s] - pow((x[s] - MEAN) / SD, 2)) / 2 - log(SD) - 800;
            controls[s] = (tk_controls){{x[s], x[s] * x[s] - 1, 0}};
        }
        tk_estimate found[3] = {tk_importance_free_energy(log_ratios, DRAWS)};
        tk_importance_moments(log_ratios, x, controls, DRAWS, &found[1], &found[2]);
        for (size_t q = 0; q < 3; q++) {
            const double z = (found[q].value - truth[q]) / found[q].mcse;
            sum[q] += z / REPEATS;
            squares[q] += z * z / REPEATS;
        }
    }
    for (size_t q = 0; q < 3; q++) {
        assert_near(sum[q], 0, 4 / sqrt(REPEATS));
        assert_near(squares[q], 1, 4 * sqrt(2.0 / REPEATS));
    }
}

TEST_MAIN(CASE(efficiency_is_by_the_squared_weights),
          CASE(estimates_are_centred_and_their_errors_calibrated))
