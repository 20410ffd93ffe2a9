/* A failed allocation in work on another sampler's posterior is reported, and leaks nothing. */
#include <jansson.h>

#include "base/random.h"
#include "support/check.h"
#include "support/starve.h"

enum { DIM = 40, DRAWS = 400, N = 2 };

/* The first coordinate is exponential, and the others are normal and share one factor. */
static const double SHARED = 0.5;

static int log_density(void *user, const double *points, size_t count, double *values,
                       double *gradients)
{
    (void)user;
    for (size_t s = 0; s < count; s++) {
        const double *x = points + s * DIM;
        double pull = 0;
        for (size_t j = 1; j < DIM; j++)
            pull += x[j] * SHARED / (1 + SHARED * (DIM - 1));
        values[s] = -x[0];
        for (size_t j = 1; j < DIM; j++)
            values[s] -= x[j] * (x[j] - pull) / 2;
        for (size_t j = 0; gradients && j < DIM; j++)
            gradients[s * DIM + j] = j == 0 ? -1 : pull - x[j];
    }
    return 0;
}

static int pointwise(void *user, const double *x, double *values)
{
    (void)user;
    values[0] = -0.97 * x[0];
    values[1] = -0.01 * x[1] * x[1];
    return 0;
}

static tokui_sample sample_of_draws(void)
{
    static double values[DRAWS * DIM], lower[DIM];
    tk_random random = tk_random_seed(1);
    for (size_t s = 0; s < DRAWS; s++) {
        const double factor = sqrt(SHARED) * tk_random_normal(&random);
        values[s * DIM] = -log(tk_random_uniform(&random));
        for (size_t j = 1; j < DIM; j++) {
            values[s * DIM + j] = factor + tk_random_normal(&random);
            lower[j] = -INFINITY;
        }
    }
    return (tokui_sample){sizeof(tokui_sample),
                          "normal",
                          1,
                          DRAWS,
                          DIM,
                          values,
                          .log_density = log_density,
                          .has_gradient = 1,
                          .lower = lower,
                          .n = N,
                          .stan_program =
                              "parameters { real<lower=0> a; } model { a ~ cauchy(0, 1); }",
                          .pointwise = pointwise};
}

/* Jansson's parser does not report its own failures to allocate, so it is spared them. */
static void *unfailing(size_t size)
{
    void *memory = NULL;
    return posix_memalign(&memory, _Alignof(max_align_t), size) == 0 ? memory : NULL;
}

static tokui_status find_and_compare(const void *sample, char **report, tokui_error *err)
{
    const tokui_evidence_options options = {sizeof options, .threads = 1, .precision = 0.01,
                                            .budget = 2000};
    tokui_result *own = NULL, *both = NULL;
    char *json = NULL;
    tokui_status status = tokui_evidence(sample, &options, &own, err);
    if (status == TOKUI_OK)
        status = tokui_result_json(own, 0, &json, err);
    json_set_alloc_funcs(unfailing, free);
    if (status == TOKUI_OK)
        status = tokui_evidence_compare((const char *[]){json, json}, NULL, 2, &both, err);
    json_set_alloc_funcs(malloc, free);
    tokui_text_free(json);
    tokui_result_free(own);
    return report_on(status, both, report, err);
}

static tokui_status match_moments(const void *sample, char **report, tokui_error *err)
{
    tokui_loo *loo = NULL;
    tokui_result *result = NULL;
    tokui_status status =
        tokui_loo_new(&(tokui_loo_options){sizeof(tokui_loo_options), .threads = 1}, &loo, err);
    if (status == TOKUI_OK)
        status = tokui_loo_add_sample(loo, sample, err);
    if (status == TOKUI_OK)
        status = tokui_loo_finish(loo, &result, err);
    tokui_loo_free(loo);
    return report_on(status, result, report, err);
}

TEST(evidence)
{
    const tokui_sample sample = sample_of_draws();
    fail_each_place(find_and_compare, &sample);
}

TEST(moment_matching)
{
    const tokui_sample sample = sample_of_draws();
    fail_each_place(match_moments, &sample);
}

TEST_MAIN(CASE(evidence), CASE(moment_matching))
