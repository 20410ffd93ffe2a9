/* Any text gets a verdict as a Stan program, and is refused or ranked as a result's JSON. */
#include <stdio.h>

#include "fuzz/fuzz.h"
#include "study/evidence/stan_constants.h"
#include "support/check.h"

static const char *try_program(fuzz_bytes input, const char *path, void *context)
{
    static const char *const NAMES[] = {"a", "b.1", "b.2", "s"};
    const tokui_sample sample = {.dim = COUNT(NAMES),
                                 .parameter_names = NAMES,
                                 .stan_program = input.data,
                                 .stan_propto = input.size % 4 == 0};
    tokui_error *err = context;
    tk_arena arena = {0};
    tk_constants found = {0};
    (void)path;
    if (tk_check_stan_constants(&sample, &arena, &found, err) == TOKUI_OK)
        snprintf(err->message, sizeof err->message, "%.40s %.60s",
                 found.improper ? found.improper : "",
                 found.unnormalised ? found.unnormalised : "");
    tk_arena_free(&arena);
    return err->message;
}

TEST(mutated_stan_programs)
{
    const fuzz_bytes samples[] = {
        FUZZ_LITERAL("functions { real f_lpdf(real x) { return normal_lupdf(x | 0, 1); } }\n"
                     "parameters { real a; array[2] real<lower=0, upper=1> b; real<lower=0> s; }\n"
                     "model { a ~ f(); b[1] ~ uniform(0, 1); s ~ cauchy(0, 1) T[0, ]; }"),
        FUZZ_LITERAL("parameters { ordered[2] b; real<lower=0> s; } /* x */ model { for (k in 1:2)"
                     " target += normal_lpdf(to_vector(b) | 0, 1); target += lgamma(3); // y\n"
                     "target += normal_lpdf(s | 0, 1) + log(2); }")};
    const char *const words[] = {"~",        "{",      "}",       "(",  ")",  "[",  "]",
                                 "<",        ">",      "|",       ";",  ",",  "\"", "/*",
                                 "#include", "_lpdf(", "simplex", " a", " b", NULL};
    tokui_error err;
    const fuzz_plan plan = {"stan_programs", try_program, &err, samples,
                            COUNT(samples),  words,       3000};
    assert_true(fuzz_run(&plan) > 8);
}

static const char *try_results(fuzz_bytes input, const char *path, void *context)
{
    tokui_error *err = context;
    tokui_result *result = NULL;
    char *text = NULL;
    (void)path;
    if (tokui_evidence_compare((const char *[]){input.data, input.data}, NULL, 2, &result, err) !=
        TOKUI_OK)
        return err->message;
    assert_ok(tokui_result_text(result, &text, err), *err);
    snprintf(err->message, sizeof err->message, "%s", text);
    tokui_text_free(text);
    tokui_result_free(result);
    return err->message;
}

TEST(mutated_results)
{
    const fuzz_bytes samples[] = {FUZZ_LITERAL(
        "{\"n\":3,\"models\":[{\"name\":\"a\",\"free_energy\":1.5,\"mcse_free_energy\":0.1,"
        "\"warnings\":[{\"code\":\"unnormalised\",\"message\":\"m\"}]},"
        "{\"name\":\"b\",\"free_energy\":null,\"reasons\":{\"free_energy\":\"r\"}}]}")};
    const char *const words[] = {"null", "1e308", "-", "[]", "{}", ",{}", "\"\"", NULL};
    tokui_error err;
    const fuzz_plan plan = {"results", try_results, &err, samples, COUNT(samples), words, 2000};
    assert_true(fuzz_run(&plan) > 3);
}

TEST_MAIN(CASE(mutated_stan_programs), CASE(mutated_results))
