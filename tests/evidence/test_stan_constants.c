/* What is found against the constants of Stan programs. */
#include <stdio.h>
#include <string.h>

#include "study/evidence/stan_constants.h"
#include "support/check.h"

typedef enum verdict { SOUND, UNNORMALISED, IMPROPER } verdict;

static const struct {
    const char *parameters, *model;
    verdict wanted;
    const char *words;
} PROGRAMS[] = {
    {"real a;", "a ~ normal(0, 1); // b ~ x\n print(\"~ }\");", SOUND, NULL},
    {"real a, c;", "if (N > 0) for (i in 1:N) a ~ normal(0, 1); /* c ~ normal(0, 1); */", IMPROPER,
     "gives 'c' no prior"},
    {"vector[2] b;", "b[1] ~ normal(0, 1);", IMPROPER, "some elements of 'b'"},
    {"vector[2] b;", "b[1] ~ normal(0, 1); b[2] ~ cauchy(0, 1);", SOUND, NULL},
    {"array[2] vector[3] b;", "for (k in 1:2) { target += std_normal_lpdf(b[k]); }", SOUND, NULL},
    {"matrix[2, 2] b;", "to_vector(b) ~ normal({0, 0, 0, 0}, 1);", SOUND, NULL},
    {"real b[2]; vector[0] none;", "b ~ normal(0, 1);", SOUND, NULL},
    {"real<offset=1, multiplier=2> a;", "a ~ normal(1, 2);", SOUND, NULL},
    {"real a;", "a ~ normal(0, 1); a ~ normal(1, 1);", UNNORMALISED, "more than one prior"},
    {"real<lower=0> a;", "log(a) ~ normal(0, 1);", UNNORMALISED, "Jacobian"},
    {"real<lower=0> a;", "\n\na ~ normal(0, 1);", UNNORMALISED, "normal prior in line 3"},
    {"real<lower=0> a;", "a ~ normal(0, 1) T[0, ];", SOUND, NULL},
    {"real<lower=0.0> a;", "a ~ gamma(2, 1);", SOUND, NULL},
    {"real<lower=1> a;", "a ~ gamma(2, 1);", UNNORMALISED, "'a' is bounded"},
    {"real<lower=0, upper=5> a;", "a ~ exponential(1);", UNNORMALISED, "'a' is bounded"},
    {"real<lower=0> a;", "target += normal_lpdf(a | 0, 1); target += log(2);", SOUND, NULL},
    {"real<lower=0> a, c;", "a ~ normal(0, 1); target += cauchy_lpdf(c | 0, 1) + log2();",
     UNNORMALISED, "'a' is bounded"},
    {"vector<lower=0>[2] b;", "target += normal_lpdf(b | 0, 1) - normal_lccdf(0 | 0, 1);",
     UNNORMALISED, "once for each"},
    {"vector<lower=0>[2] b;", "target += normal_lpdf(b | 0, 1) - 2 * normal_lccdf(0 | 0, 1);",
     SOUND, NULL},
    {"real<lower=0, upper=1> a, c;", "a ~ beta(2, 2);", SOUND, NULL},
    {"real<lower=-1, upper=min(y)> a;", "a ~ uniform(-1, min(y));", SOUND, NULL},
    {"real<lower=-1, upper=1> a;", "a ~ uniform(-2, 2);", UNNORMALISED, "'a' is bounded"},
    {"real<lower=-1, upper=1> a;", "", UNNORMALISED, "uniform one lacks"},
    {"real<lower=0> a;", "", IMPROPER, "flat"},
    {"simplex[3] b; cholesky_factor_corr[2] c;", "b ~ dirichlet(y); c ~ lkj_corr_cholesky(1);",
     SOUND, NULL},
    {"simplex[3] b;", "b ~ normal(0, 1);", UNNORMALISED, "declared simplex"},
    {"ordered[2] b;", "b ~ normal(0, 1);", UNNORMALISED, "lgamma(K + 1)"},
    {"ordered[2] b;", "b ~ normal(0, 1); target += lgamma(3);", SOUND, NULL},
    {"real a;", "a ~ normal(0, 1);\n#include more.stan\n", UNNORMALISED, "not all there"}};

static tk_constants check(const char *parameters, const char *model, tokui_sample sample,
                          tk_arena *arena)
{
    static const char *const NAMES[] = {"a", "b.1", "b[2]", "c"};
    tk_constants found = {0};
    tokui_error err;
    sample.dim = COUNT(NAMES);
    sample.parameter_names = NAMES;
    sample.stan_program =
        tk_arena_printf(arena,
                        "data { int N; } parameters { %s } model { %s } generated quantities { "
                        "real l = normal_lpdf(c | 0, 1); }",
                        parameters, model);
    assert_ok(tk_check_stan_constants(&sample, arena, &found, &err), err);
    return found;
}

TEST(priors_are_judged_by_their_supports)
{
    tk_arena arena = {0};
    for (size_t p = 0; p < COUNT(PROGRAMS); p++) {
        const tk_constants found =
            check(PROGRAMS[p].parameters, PROGRAMS[p].model, (tokui_sample){0}, &arena);
        const char *message = found.improper ? found.improper : found.unnormalised;
        const verdict got = found.improper ? IMPROPER : message ? UNNORMALISED : SOUND;
        if (got != PROGRAMS[p].wanted || (message && !strstr(message, PROGRAMS[p].words)))
            fail_msg("%s %s: %s", PROGRAMS[p].parameters, PROGRAMS[p].model,
                     message ? message : "nothing found");
    }
    tk_arena_free(&arena);
}

TEST(trust_does_not_bring_back_dropped_constants)
{
    const tokui_sample trusting = {.stan_propto = 1, .stan_trusted = 1};
    tk_arena arena = {0};
    assert_null(check("real a, c;", "target += normal_lpdf(a | 0, 1);", trusting, &arena).improper);
    assert_non_null(check("real a;", "a ~ normal(0, 1);", trusting, &arena).improper);
    assert_non_null(
        check("real a;", "target += normal_lupdf(a | 0, 1);", trusting, &arena).improper);
    tk_arena_free(&arena);
}

TEST_MAIN(CASE(priors_are_judged_by_their_supports),
          CASE(trust_does_not_bring_back_dropped_constants))
