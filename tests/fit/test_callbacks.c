/* Models given as functions, through the public API alone. y_i ~ N(w, 1) with w ~ N(0, 2^2). */
#include <string.h>

#include "support/check.h"
#include "tokui/model.h"

enum { N = 6 };
static const double Y[N] = {0.3, 1.9, 1.1, -0.4, 2.2, 0.8}, HALF_LOG_2PI = 0.9189385332046727;

static int log_prior(void *user, const double *w, double *value, double *gradient)
{
    (void)user;
    *value = -w[0] * w[0] / 8 - HALF_LOG_2PI - log(2);
    if (gradient)
        gradient[0] = -w[0] / 4;
    return 0;
}

static int pointwise(void *user, const double *w, const size_t *rows, size_t count, double *values)
{
    (void)user;
    for (size_t i = 0; i < count; i++)
        values[i] = -pow(Y[rows[i]] - w[0], 2) / 2 - HALF_LOG_2PI;
    return 0;
}

static int log_lik_of(void *user, const double *w, const size_t *rows, size_t count, double *value,
                      double *gradient)
{
    double terms[N], slope = 0;
    pointwise(user, w, rows, count, terms);
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        *value += terms[i];
        slope += Y[rows[i]] - w[0];
    }
    if (gradient)
        gradient[0] = slope;
    return 0;
}

/* `user` may point to a count of the calls that are left before it fails. */
static int log_lik(void *user, const double *w, double *value, double *gradient)
{
    if (user && --*(int *)user < 0)
        return 1;
    return log_lik_of(user, w, (const size_t[]){0, 1, 2, 3, 4, 5}, N, value, gradient);
}

static tokui_model whole_model(void)
{
    tokui_model model = TOKUI_MODEL_INIT;
    model.dim = 1;
    model.n = N;
    model.log_prior = log_prior;
    model.log_lik = log_lik;
    model.pointwise = pointwise;
    model.log_lik_of = log_lik_of;
    return model;
}

/* Of all rows but `skipped`, from their joint normal law. */
static double exact_free_energy(size_t skipped)
{
    double n = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < N; i++)
        if (i != skipped) {
            n++;
            sum += Y[i];
            squares += Y[i] * Y[i];
        }
    return n * HALF_LOG_2PI + log(1 + 4 * n) / 2 + (squares - sum * sum / (n + 0.25)) / 2;
}

static void assert_estimate(const tokui_result *result, const char *key, const char *mcse_key,
                            double truth)
{
    double value = NAN, mcse = NAN;
    assert_int_equal(tokui_result_number(result, 0, key, &value, NULL), TOKUI_OK);
    assert_int_equal(tokui_result_number(result, 0, mcse_key, &mcse, NULL), TOKUI_OK);
    assert_near(value, truth, 4 * mcse);
}

TEST(functions_get_the_free_energy_and_cross_validation)
{
    const tokui_model model = whole_model(), *models[] = {&model};
    tokui_options options = TOKUI_OPTIONS_INIT;
    options.kfold = N;
    tokui_result *result = NULL;
    tokui_error err;
    double elpd = 0;
    for (size_t i = 0; i < N; i++)
        elpd += exact_free_energy(i) - exact_free_energy(N);
    assert_ok(tokui_compare_models(models, 1, &options, &result, &err), err);
    assert_estimate(result, "free_energy", "mcse_free_energy", exact_free_energy(N));
    assert_estimate(result, "elpd_loo", "mcse_elpd_loo", elpd);
    assert_estimate(result, "elpd_kfold", "mcse_elpd_kfold", elpd);
    tokui_result_free(result);
}

TEST(the_posterior_hands_out_its_draws)
{
    tokui_model model = whole_model();
    model.parameter_names = (const char *[]){"centre"};
    tokui_result *result = NULL;
    tokui_posterior *posterior = NULL;
    tokui_error err;
    double terms[N], lp[4000], prior = 0, likelihood = 0;
    assert_ok(tokui_fit_model(&model, NULL, &result, &posterior, &err), err);
    assert_int_equal(tokui_posterior_chains(posterior) * tokui_posterior_draws(posterior),
                     COUNT(lp));
    assert_string_equal(tokui_posterior_name(posterior, 0), "centre");
    assert_null(tokui_posterior_values(posterior, 1));
    const double *w = tokui_posterior_values(posterior, 0) + 7;
    assert_ok(tokui_posterior_log_lik(posterior, 7, 1, terms, &err), err);
    assert_ok(tokui_posterior_statistic(posterior, "lp__", lp, &err), err);
    assert_close(terms[1], -pow(Y[1] - *w, 2) / 2 - HALF_LOG_2PI, 1e-15);
    log_prior(NULL, w, &prior, NULL);
    log_lik(NULL, w, &likelihood, NULL);
    assert_close(lp[7], prior + likelihood, 1e-15);
    tokui_posterior_free(posterior);
    tokui_result_free(result);
}

TEST(a_local_run_starts_where_it_is_told_to)
{
    tokui_model model = whole_model();
    const double optimum = (0.3 + 1.9 + 1.1 - 0.4 + 2.2 + 0.8) / N, stiffness = N / log(N);
    model.start = &optimum;
    tokui_options options = TOKUI_OPTIONS_INIT;
    options.local = 1;
    options.step = 0.2;
    options.batch = 2;
    tokui_result *result = NULL;
    tokui_error err;
    assert_ok(tokui_fit_model(&model, &options, &result, NULL, &err), err);
    assert_estimate(result, "local_lambda", "mcse_local_lambda", stiffness / (stiffness + 1) / 2);
    tokui_result_free(result);
}

static int stop_at_once(void *user, double done)
{
    (void)user, (void)done;
    return 1;
}

TEST(failures_end_the_run_with_their_cause)
{
    int calls = 500;
    tokui_model model = whole_model();
    tokui_options options = TOKUI_OPTIONS_INIT;
    tokui_result *result = NULL;
    tokui_error err;
    options.threads = 1;
    model.user = &calls;
    assert_int_equal(tokui_fit_model(&model, &options, &result, NULL, &err), TOKUI_ENUMERIC);
    assert_non_null(strstr(err.message, "function failed"));
    options.progress = stop_at_once;
    assert_int_equal(tokui_fit_model(&model, &options, &result, NULL, &err), TOKUI_ECANCELLED);
    model.log_prior = NULL;
    assert_int_equal(tokui_fit_model(&model, &options, &result, NULL, &err), TOKUI_EINVAL);
    assert_null(result);
}

TEST_MAIN(CASE(functions_get_the_free_energy_and_cross_validation),
          CASE(the_posterior_hands_out_its_draws), CASE(a_local_run_starts_where_it_is_told_to),
          CASE(failures_end_the_run_with_their_cause))
