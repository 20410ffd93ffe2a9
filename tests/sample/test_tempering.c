/* A ladder from the prior, on a model whose free energy is known. */
#include "sample/tempering/stopping.h"
#include "support/check.h"
#include "support/gammas.h"

enum { REPEATS = 40 };

static void assert_calibrated(tk_sampler sampler)
{
    const gammas model = gammas_of(3, 30);
    double mean = 0, square = 0;
    for (size_t r = 0; r < REPEATS; r++) {
        const tk_plan plan = {.random = tk_random_seed(r),
                              .wanted = TK_WANT_EVIDENCE,
                              .sampler = sampler,
                              .temper = true,
                              .beta = 1,
                              .wbic_beta = NAN,
                              .chains = 4,
                              .warmup = 50,
                              .draws = 200,
                              .max_draws = 10000,
                              .max_moves = 1000000,
                              .max_depth = 6,
                              .lower_depth = 3,
                              .acceptance = 0.8,
                              .precision = 0.2};
        tk_run run = {0};
        tokui_error err;
        assert_ok(tk_run_sampler(&model.base, &plan, NULL, &run, &err), err);
        const tk_estimate found = run.estimates.free_energy;
        assert_true(run.ensemble.ladder.count > 2 && found.mcse <= plan.precision);
        const double z = (found.value - gammas_free_energy(&model)) / found.mcse;
        mean += z / REPEATS;
        square += z * z / REPEATS;
        tk_run_free(&run);
    }
    assert_near(mean, 0, 4 / sqrt(REPEATS));
    assert_near(square, 1, 4 * sqrt(2.0 / REPEATS));
}

TEST(tempered_nuts_gives_the_free_energy_slow)
{
    assert_calibrated(TK_NUTS);
}

TEST(tempered_langevin_gives_the_free_energy_slow)
{
    assert_calibrated(TK_LANGEVIN);
}

TEST_MAIN(CASE(tempered_nuts_gives_the_free_energy_slow),
          CASE(tempered_langevin_gives_the_free_energy_slow))
