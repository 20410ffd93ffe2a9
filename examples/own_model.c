/* A model of your own through the C API: counts ~ Poisson(exp(w)), with w ~ N(0, 2^2). */
#include <math.h>
#include <stdio.h>

#include <tokui/model.h>

static const double COUNTS[] = {3, 1, 4, 1, 5, 9, 2, 6};
enum { N = sizeof COUNTS / sizeof *COUNTS };

static int log_prior(void *user, const double *w, double *value, double *gradient)
{
    (void)user;
    *value = -w[0] * w[0] / 8 - log(2 * sqrt(2 * acos(-1)));
    if (gradient)
        gradient[0] = -w[0] / 4;
    return 0;
}

static double log_poisson(double count, double log_rate)
{
    return count * log_rate - exp(log_rate) - log(tgamma(count + 1));
}

static int log_lik(void *user, const double *w, double *value, double *gradient)
{
    (void)user;
    double slope = *value = 0;
    for (size_t i = 0; i < N; i++) {
        *value += log_poisson(COUNTS[i], w[0]);
        slope += COUNTS[i] - exp(w[0]);
    }
    if (gradient)
        gradient[0] = slope;
    return 0;
}

static int pointwise(void *user, const double *w, const size_t *rows, size_t count, double *values)
{
    (void)user;
    for (size_t i = 0; i < count; i++)
        values[i] = log_poisson(COUNTS[rows[i]], w[0]);
    return 0;
}

int main(void)
{
    tokui_model model = TOKUI_MODEL_INIT;
    model.name = "poisson";
    model.dim = 1;
    model.n = N;
    model.log_prior = log_prior;
    model.log_lik = log_lik;
    model.pointwise = pointwise;

    tokui_options options = TOKUI_OPTIONS_INIT;
    options.temper = 1;
    tokui_result *result = NULL;
    tokui_error err;
    double energy = NAN, error = NAN;
    if (tokui_fit_model(&model, &options, &result, NULL, &err) != TOKUI_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    tokui_result_number(result, 0, "free_energy", &energy, NULL);
    tokui_result_number(result, 0, "mcse_free_energy", &error, NULL);
    printf("free energy %.3f +- %.3f\n", energy, error);
    tokui_result_free(result);
    return 0;
}
