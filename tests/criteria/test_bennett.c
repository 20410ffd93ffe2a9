/* Works that are N(log Z - SD^2 / 2, SD^2) forward and N(log Z + SD^2 / 2, SD^2) in reverse have
 * densities in the ratio exp(W) / Z. */
#include "base/random.h"
#include "criteria/bennett.h"
#include "support/check.h"

enum { FORWARD_RUNS = 600, CHAINS = 4, LENGTH = 100, REPEATS = 200 };
static const double LOG_Z = -800, SD = 2;

static tk_bennett estimate(double reverse_shift, tk_random *random)
{
    double forward[FORWARD_RUNS], reverse[CHAINS * LENGTH];
    for (size_t s = 0; s < COUNT(forward); s++)
        forward[s] = LOG_Z - SD * SD / 2 + SD * tk_random_normal(random);
    for (size_t s = 0; s < COUNT(reverse); s++)
        reverse[s] = LOG_Z + SD * SD / 2 + reverse_shift + SD * tk_random_normal(random);
    tk_bennett found;
    tokui_error err;
    assert_ok(tk_bennett_estimate(&(tk_works){1, FORWARD_RUNS, forward},
                                  &(tk_works){CHAINS, LENGTH, reverse}, &found, &err),
              err);
    return found;
}

TEST(the_ratio_is_centred_and_its_error_calibrated)
{
    tk_random random = tk_random_seed(1);
    double mean = 0, square = 0, mean_score = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const tk_bennett found = estimate(0, &random);
        const double z = (found.log_ratio.value - LOG_Z) / found.log_ratio.mcse;
        mean += z / REPEATS;
        square += z * z / REPEATS;
        mean_score += found.score / REPEATS;
    }
    assert_near(mean, 0, 4 / sqrt(REPEATS));
    assert_near(square, 1, 4 * sqrt(2.0 / REPEATS));
    assert_near(mean_score, 0, 4 / sqrt(REPEATS));
}

/* The slope of the logistic regression is then 1/2, where Crooks's relation needs 1. */
TEST(works_of_another_density_fail_the_score_test)
{
    tk_random random = tk_random_seed(1);
    assert_true(estimate(-SD * SD / 2, &random).score < -4);
}

TEST_MAIN(CASE(the_ratio_is_centred_and_its_error_calibrated),
          CASE(works_of_another_density_fail_the_score_test))
