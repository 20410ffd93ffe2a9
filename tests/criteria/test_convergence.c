#include "criteria/convergence.h"
#include "support/check.h"

typedef struct example {
    size_t chains, draws;
    double memory, chain_shift, grain;
    double rhat, ess_bulk, ess_tail, mcse;
} example;

/* The last four columns are from R's posterior package, on the series that `generate` makes. */
static const example EXAMPLES[] = {
    {4, 1000, 0.5, 0, 0, 1.002775047459, 1391.453905426, 2184.501446935, 0.008657183759864},
    {3, 333, -0.6, 0, 0, 0.9980453558528, 2986.26630107, 857.1342051069, 0.006211172322485},
    {1, 20000, 0.998, 0, 0, 1.111540488177, 9.730736504536, 31.00089831946, 1.360489560438},
    {4, 1501, 0.3, 0.4, 0, 1.812630275865, 5.870218742889, 30.61844869459, 0.2290724940534},
    {2, 400, 0.8, 0, 0.25, 1.022433787657, 104.4401688489, 274.5568276024, 0.1877674617003},
    {2, 13, 0, 0, 0, 1.203870429854, 14.62680812392, 33.12506980108, 0.08368244449681},
};

/* AR(1) noise from Park and Miller's generator, rounded down to `grain` to make ties. */
static void generate(const example *e, double *x)
{
    uint64_t seed = 1;
    double level = 0;
    for (size_t chain = 0; chain < e->chains; chain++)
        for (size_t s = 0; s < e->draws; s++) {
            seed = seed * 16807 % 2147483647;
            level = e->memory * level + (double)seed / 2147483647 - 0.5;
            const double value = level + e->chain_shift * (double)chain;
            *x++ = e->grain > 0 ? floor(value / e->grain) : value;
        }
}

TEST(diagnostics_match_r_posterior)
{
    static double x[20000];
    for (const example *e = EXAMPLES; e < EXAMPLES + COUNT(EXAMPLES); e++) {
        tk_convergence got;
        double mcse = NAN;
        tokui_error err;
        generate(e, x);
        assert_ok(tk_convergence_of(x, e->chains, e->draws, &got, &err), err);
        assert_ok(tk_mcse_of_mean(x, e->chains, e->draws, &mcse, &err), err);
        assert_close(got.rhat, e->rhat, 1e-9);
        assert_close(got.ess_bulk, e->ess_bulk, 1e-9);
        assert_close(got.ess_tail, e->ess_tail, 1e-9);
        assert_close(mcse, e->mcse, 1e-11);
    }
}

TEST(constant_short_and_infinite_series_are_undefined)
{
    double x[40], mcse = NAN;
    tk_convergence got;
    tokui_error err;
    for (size_t s = 0; s < COUNT(x); s++)
        x[s] = 0.1;
    assert_ok(tk_convergence_of(x, 2, 20, &got, &err), err);
    assert_true(isnan(got.rhat) && isnan(got.ess_bulk) && isnan(got.ess_tail));
    assert_ok(tk_mcse_of_mean(x, 2, 20, &mcse, &err), err);
    assert_near(mcse, 0, 0);

    x[1] = 3;
    assert_ok(tk_mcse_of_mean(x, 1, 4, &mcse, &err), err);
    assert_true(isnan(mcse));
    x[1] = INFINITY;
    assert_ok(tk_convergence_of(x, 2, 20, &got, &err), err);
    assert_ok(tk_mcse_of_mean(x, 2, 20, &mcse, &err), err);
    assert_true(isnan(got.rhat) && isnan(mcse));
}

TEST_MAIN(CASE(diagnostics_match_r_posterior),
          CASE(constant_short_and_infinite_series_are_undefined))
