/* With a standard normal prior in d dimensions and log-likelihood -c |w|^2 / 2, the posterior at
 * beta is normal with precision 1 + beta c, and everything is known. */
#include "base/random.h"
#include "criteria/mbar.h"
#include "support/check.h"

enum { RUNGS = 7, CHAINS = 4, DRAWS = 250, DIM = 3, REPEATS = 150 };
static const double C = 50, BETAS[RUNGS] = {0, 0.015, 0.05, 0.12, 0.25, 0.5, 1}, AT = 0.2;

/* Autoregressive chains; coupled rungs share part of their noise. */
static tk_mbar_estimates estimate(bool coupled, tk_random *random)
{
    static double log_lik[RUNGS][CHAINS * DRAWS];
    tk_tempered_draws rungs[RUNGS];
    double state[RUNGS][DIM] = {{0}};
    for (size_t s = 0; s < (size_t)CHAINS * DRAWS; s++) {
        const double memory = s % DRAWS ? 0.7 : 0, shared = coupled ? 0.8 : 0;
        for (size_t k = 0; k < RUNGS; k++)
            log_lik[k][s] = 0;
        for (size_t i = 0; i < DIM; i++) {
            const double common = tk_random_normal(random);
            for (size_t k = 0; k < RUNGS; k++) {
                const double noise =
                    shared * common + sqrt(1 - shared * shared) * tk_random_normal(random);
                state[k][i] = memory * state[k][i] + sqrt(1 - memory * memory) * noise;
                log_lik[k][s] -= C * state[k][i] * state[k][i] / (2 * (1 + BETAS[k] * C));
            }
        }
    }
    for (size_t k = 0; k < RUNGS; k++)
        rungs[k] = (tk_tempered_draws){BETAS[k], CHAINS, DRAWS, log_lik[k]};
    tk_mbar_estimates found;
    tokui_error err;
    assert_ok(tk_mbar(rungs, RUNGS, coupled, AT, &found, &err), err);
    return found;
}

TEST(estimates_are_centred_and_their_errors_calibrated_slow)
{
    const double shrink = C / (1 + AT * C);
    const double truth[] = {DIM * log(1 + C) / 2, DIM * shrink / 2, DIM * pow(AT * shrink, 2) / 2};
    for (int coupled = 0; coupled < 2; coupled++) {
        tk_random random = tk_random_seed(3);
        double sum[3] = {0}, squares[3] = {0};
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            const tk_mbar_estimates found = estimate(coupled, &random);
            const tk_estimate all[] = {found.free_energy, found.mean_loss, found.lambda_hat};
            for (size_t q = 0; q < 3; q++) {
                const double z = (all[q].value - truth[q]) / all[q].mcse;
                sum[q] += z / REPEATS;
                squares[q] += z * z / REPEATS;
            }
        }
        for (size_t q = 0; q < 3; q++) {
            assert_near(sum[q], 0, 4 / sqrt(REPEATS));
            assert_near(squares[q], 1, 4 * sqrt(2.0 / REPEATS));
        }
    }
}

TEST(a_likelihood_that_is_zero_on_a_quarter_of_the_prior_costs_its_log)
{
    double prior[400], posterior[400] = {0};
    for (size_t s = 0; s < COUNT(prior); s++)
        prior[s] = s % 4 ? 0 : -INFINITY;
    const tk_tempered_draws rungs[] = {{0, 4, 100, prior}, {1, 4, 100, posterior}};
    tk_mbar_estimates found;
    tokui_error err;
    assert_ok(tk_mbar(rungs, 2, true, 0.5, &found, &err), err);
    assert_near(found.free_energy.value, -log(0.75), 1e-6);
    assert_near(found.mean_loss.value, 0, 1e-12);
}

TEST_MAIN(CASE(estimates_are_centred_and_their_errors_calibrated_slow),
          CASE(a_likelihood_that_is_zero_on_a_quarter_of_the_prior_costs_its_log))
