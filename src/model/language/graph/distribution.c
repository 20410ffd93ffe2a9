#include "model/language/graph/distribution.h"

#include <math.h>
#include <string.h>

#include "base/special.h"

static double inv_logit(double x)
{
    return 1 / (1 + exp(-x));
}

double tk_constrain(double u, double low, double high)
{
    if (isfinite(low))
        return low + (isfinite(high) ? (high - low) * inv_logit(u) : exp(u));
    return isfinite(high) ? high - exp(u) : u;
}

double tk_unconstrain(double x, double low, double high)
{
    /* A value that has rounded onto an end counts as one step inside. */
    const double above = log(fmax(x, nextafter(low, high)) - low);
    const double below = log(high - fmin(x, nextafter(high, low)));
    if (isnan(x) || (isinf(low) && isinf(high)))
        return x;
    return isinf(high) ? above : isinf(low) ? below : above - below;
}

static double log_exponential(tk_random *random)
{
    return log(-log(tk_random_uniform(random)));
}

static double standard_cauchy(tk_random *random)
{
    return tan(TK_PI * (tk_random_uniform(random) - 0.5));
}

static double standard_t(tk_random *random, double nu)
{
    const double z = tk_random_normal(random);
    return z * exp((log(nu / 2) - tk_random_log_gamma(random, nu / 2)) / 2);
}

static double gamma_poisson(tk_random *random, double log_mean, double phi)
{
    return tk_random_poisson(random, exp(log_mean - log(phi) + tk_random_log_gamma(random, phi)));
}

static double log_gamma_ratio(tk_random *random, double a, double b)
{
    const double first = tk_random_log_gamma(random, a);
    return first - tk_random_log_gamma(random, b);
}

static double standard_logistic(tk_random *random)
{
    const double u = tk_random_uniform(random);
    return log(u / (1 - u));
}

static double standard_laplace(tk_random *random)
{
    const double u = tk_random_uniform(random);
    return u < 0.5 ? log(2 * u) : -log(2 * (1 - u));
}

#define GENERATOR(name, variate)                                                                   \
    static double draw_##name(tk_random *r, const double *a)                                       \
    {                                                                                              \
        (void)a;                                                                                   \
        return variate;                                                                            \
    }

/* clang-format off */
GENERATOR(normal, a[0] + a[1] * tk_random_normal(r))
GENERATOR(std_normal, tk_random_normal(r))
GENERATOR(student_t, a[1] + a[2] * standard_t(r, a[0]))
GENERATOR(cauchy, a[0] + a[1] * standard_cauchy(r))
GENERATOR(double_exponential, a[0] + a[1] * standard_laplace(r))
GENERATOR(logistic, a[0] + a[1] * standard_logistic(r))
GENERATOR(gumbel, a[0] - a[1] * log_exponential(r))
GENERATOR(half_normal, log(a[0] * fabs(tk_random_normal(r))))
GENERATOR(half_cauchy, log(a[0] * fabs(standard_cauchy(r))))
GENERATOR(half_student_t, log(a[1] * fabs(standard_t(r, a[0]))))
GENERATOR(exponential, log_exponential(r) - log(a[0]))
GENERATOR(gamma, tk_random_log_gamma(r, a[0]) - log(a[1]))
GENERATOR(inv_gamma, log(a[1]) - tk_random_log_gamma(r, a[0]))
GENERATOR(chi_square, tk_random_log_gamma(r, a[0] / 2) + log(2))
GENERATOR(weibull, log(a[1]) + log_exponential(r) / a[0])
GENERATOR(loglogistic, log(a[0]) + standard_logistic(r) / a[1])
GENERATOR(pareto, log(a[0] * expm1(-log(tk_random_uniform(r)) / a[1])))
GENERATOR(beta, log_gamma_ratio(r, a[0], a[1]))
GENERATOR(uniform, standard_logistic(r))
GENERATOR(bernoulli, tk_random_binomial(r, 1, a[0]))
GENERATOR(bernoulli_logit, tk_random_binomial(r, 1, inv_logit(a[0])))
GENERATOR(bernoulli_probit, tk_random_normal(r) < a[0])
GENERATOR(binomial, tk_random_binomial(r, a[0], a[1]))
GENERATOR(binomial_logit, tk_random_binomial(r, a[0], inv_logit(a[1])))
GENERATOR(beta_binomial, tk_random_binomial(r, a[0], inv_logit(log_gamma_ratio(r, a[1], a[2]))))
GENERATOR(poisson, tk_random_poisson(r, a[0]))
GENERATOR(poisson_log, tk_random_poisson(r, exp(a[0])))
GENERATOR(neg_binomial_2, gamma_poisson(r, log(a[0]), a[1]))
GENERATOR(neg_binomial_2_log, gamma_poisson(r, a[0], a[1]))

#define Z "((y - mu) / sigma)"
#define LOG_Z "((log(y) - mu) / sigma)"
#define WEIBULL_Z "alpha * (log(y) - log(sigma))"
#define LOG_ODDS "beta * (log(y) - log(alpha))"
#define GAUSS(z) "-0.5 * " z "^2 - 0.5 * log(2 * pi)"
#define STUDENT(z) \
    "log_rising(nu / 2, 0.5) - 0.5 * log(2 * pi) - log(sigma) - (nu + 1) / 2 * log1p(" z "^2 / nu)"
#define STUDENT_OUTSIDE(z) "log_inc_beta(nu / 2, 0.5, nu / (nu + " z "^2))"
/* Near 0 the tail's derivative is 0 times infinity, and the tangent is as exact. */
#define STUDENT_BELOW(z) \
    "abs(" z ") < 1e-5 ? log(0.5 + " z " * exp(log_rising(nu / 2, 0.5)) / sqrt(2 * pi)) : " \
    z " < 0 ? " STUDENT_OUTSIDE(z) " - log(2) : log1m(exp(" STUDENT_OUTSIDE(z) ") / 2)"
#define CAUCHY_BELOW(z) "log(" z " < -1 ? atan(-1 / " z ") / pi : 0.5 + atan(" z ") / pi)"
#define LAPLACE_BELOW(z) z " < 0 ? " z " - log(2) : log1m(exp(-" z ") / 2)"
#define BINOMIAL_TAILS(p, q) \
    .log_below = "log_inc_beta(N - y, y + 1, " q ")", \
    .log_above = "log_inc_beta(y + 1, N - y, " p ")"
#define POISSON_TAILS(mean) \
    .log_below = "log_gamma_q(y + 1, " mean ")", .log_above = "log_gamma_p(y + 1, " mean ")"
#define NEG_BINOMIAL_TAILS(mean) \
    .log_below = "log_inc_beta(phi, y + 1, phi / (phi + " mean "))", \
    .log_above = "log_inc_beta(y + 1, phi, " mean " / (phi + " mean "))"
#define LOCATION_SCALE {"mu", "sigma"}, {TK_IS_FINITE, TK_IS_POSITIVE}
#define TWO_POSITIVE(a, b) {a, b}, {TK_IS_POSITIVE, TK_IS_POSITIVE}

const tk_distribution tk_distributions[] = {
    {"normal", LOCATION_SCALE, .draw = draw_normal, .mean = "mu",
     .log_density = GAUSS(Z) " - log(sigma)",
     .log_below = "log_Phi(" Z ")", .log_above = "log_Phi(-" Z ")"},
    {"std_normal", .draw = draw_std_normal, .mean = "0",
     .log_density = GAUSS("y"), .log_below = "log_Phi(y)", .log_above = "log_Phi(-y)"},
    {"student_t", {"nu", "mu", "sigma"}, {TK_IS_POSITIVE, TK_IS_FINITE, TK_IS_POSITIVE},
     .draw = draw_student_t, .mean = "nu > 1 ? mu : 0 / 0", .log_density = STUDENT(Z),
     .log_below = STUDENT_BELOW(Z), .log_above = STUDENT_BELOW("(-" Z ")")},
    {"cauchy", LOCATION_SCALE, .draw = draw_cauchy,
     .log_density = "-log(pi) - log(sigma) - log1p(" Z "^2)",
     .log_below = CAUCHY_BELOW(Z), .log_above = CAUCHY_BELOW("(-" Z ")")},
    {"double_exponential", LOCATION_SCALE, .draw = draw_double_exponential, .mean = "mu",
     .log_density = "-log(2) - log(sigma) - abs(y - mu) / sigma",
     .log_below = LAPLACE_BELOW(Z), .log_above = LAPLACE_BELOW("(-" Z ")")},
    {"logistic", LOCATION_SCALE, .draw = draw_logistic, .mean = "mu",
     .log_density = Z " - 2 * log1p_exp(" Z ") - log(sigma)",
     .log_below = "-log1p_exp(-" Z ")", .log_above = "-log1p_exp(" Z ")"},
    {"gumbel", LOCATION_SCALE, .draw = draw_gumbel, .mean = "mu + 0.5772156649015329 * sigma",
     .log_density = "-" Z " - exp(-" Z ") - log(sigma)",
     .log_below = "-exp(-" Z ")", .log_above = "log1m_exp(-exp(-" Z "))"},
    {"half_normal", {"sigma"}, {TK_IS_POSITIVE}, .low = "0", .draw = draw_half_normal,
     .mean = "sigma * sqrt(2 / pi)", .log_density = GAUSS("(y / sigma)") " - log(sigma) + log(2)",
     .log_below = "log(erf(y / sigma / sqrt(2)))", .log_above = "log(2) + log_Phi(-y / sigma)"},
    {"half_cauchy", {"sigma"}, {TK_IS_POSITIVE}, .low = "0", .draw = draw_half_cauchy,
     .log_density = "log(2 / pi) - log(sigma) - log1p((y / sigma)^2)",
     .log_below = "log(2 / pi * atan(y / sigma))",
     .log_above = "log(2) + (" CAUCHY_BELOW("(-y / sigma)") ")"},
    {"half_student_t", TWO_POSITIVE("nu", "sigma"), .low = "0", .draw = draw_half_student_t,
     .mean = "nu > 1 ? sigma * sqrt(2 / pi) * nu / (nu - 1) * exp(log_rising(nu / 2, 0.5)) : 0 / 0",
     .log_density = STUDENT("(y / sigma)") " + log(2)",
     .log_below = "log_inc_beta(0.5, nu / 2, y^2 / (nu * sigma^2 + y^2))",
     .log_above = STUDENT_OUTSIDE("(y / sigma)")},
    {"lognormal", LOCATION_SCALE, .low = "0", .is_open = true, .draw = draw_normal,
     .mean = "exp(mu + sigma^2 / 2)", .log_density = GAUSS(LOG_Z) " - log(sigma) - log(y)",
     .log_below = "log_Phi(" LOG_Z ")", .log_above = "log_Phi(-" LOG_Z ")"},
    {"exponential", {"beta"}, {TK_IS_POSITIVE}, .low = "0", .draw = draw_exponential,
     .mean = "1 / beta", .log_density = "log(beta) - beta * y",
     .log_below = "log1m_exp(-beta * y)", .log_above = "-beta * y"},
    {"gamma", TWO_POSITIVE("alpha", "beta"), .low = "0", .is_open = true, .draw = draw_gamma,
     .mean = "alpha / beta",
     .log_density = "alpha * log(beta) - lgamma(alpha) + (alpha - 1) * log(y) - beta * y",
     .log_below = "log_gamma_p(alpha, beta * y)", .log_above = "log_gamma_q(alpha, beta * y)"},
    {"inv_gamma", TWO_POSITIVE("alpha", "beta"), .low = "0", .is_open = true,
     .draw = draw_inv_gamma, .mean = "alpha > 1 ? beta / (alpha - 1) : 0 / 0",
     .log_density = "alpha * log(beta) - lgamma(alpha) - (alpha + 1) * log(y) - beta / y",
     .log_below = "log_gamma_q(alpha, beta / y)", .log_above = "log_gamma_p(alpha, beta / y)"},
    {"chi_square", {"nu"}, {TK_IS_POSITIVE}, .low = "0", .is_open = true, .draw = draw_chi_square,
     .mean = "nu",
     .log_density = "(nu / 2 - 1) * log(y) - y / 2 - nu / 2 * log(2) - lgamma(nu / 2)",
     .log_below = "log_gamma_p(nu / 2, y / 2)", .log_above = "log_gamma_q(nu / 2, y / 2)"},
    {"weibull", TWO_POSITIVE("alpha", "sigma"), .low = "0", .is_open = true, .draw = draw_weibull,
     .mean = "sigma * exp(lgamma(1 + 1 / alpha))",
     .log_density = "log(alpha) - log(y) + " WEIBULL_Z " - exp(" WEIBULL_Z ")",
     .log_below = "log1m_exp(-exp(" WEIBULL_Z "))", .log_above = "-exp(" WEIBULL_Z ")"},
    {"loglogistic", TWO_POSITIVE("alpha", "beta"), .low = "0", .is_open = true,
     .draw = draw_loglogistic, .mean = "beta > 1 ? alpha * pi / beta / sin(pi / beta) : 0 / 0",
     .log_density = "log(beta) - log(y) + " LOG_ODDS " - 2 * log1p_exp(" LOG_ODDS ")",
     .log_below = "-log1p_exp(-" LOG_ODDS ")", .log_above = "-log1p_exp(" LOG_ODDS ")"},
    {"pareto", TWO_POSITIVE("y_min", "alpha"), .low = "y_min", .draw = draw_pareto,
     .mean = "alpha > 1 ? alpha * y_min / (alpha - 1) : 0 / 0",
     .log_density = "log(alpha) + alpha * log(y_min) - (alpha + 1) * log(y)",
     .log_below = "log1m_exp(alpha * log(y_min / y))", .log_above = "alpha * log(y_min / y)"},
    {"beta", TWO_POSITIVE("alpha", "beta"), .low = "0", .high = "1", .is_open = true,
     .draw = draw_beta, .mean = "alpha / (alpha + beta)",
     .log_density = "(alpha - 1) * log(y) + (beta - 1) * log1m(y) - lbeta(alpha, beta)",
     .log_below = "log_inc_beta(alpha, beta, y)",
     .log_above = "log_inc_beta(beta, alpha, 1 - y)"},
    {"uniform", {"alpha", "beta"}, {TK_IS_FINITE, TK_IS_ABOVE_FIRST}, .low = "alpha",
     .high = "beta",
     .draw = draw_uniform, .mean = "(alpha + beta) / 2", .log_density = "-log(beta - alpha)",
     .log_below = "log((y - alpha) / (beta - alpha))",
     .log_above = "log((beta - y) / (beta - alpha))"},

    {"bernoulli", {"theta"}, {TK_IS_PROBABILITY}, .is_discrete = true, .low = "0", .high = "1",
     .draw = draw_bernoulli, .mean = "theta",
     .log_density = "weigh(y, log(theta)) + weigh(1 - y, log1m(theta))"},
    {"bernoulli_logit", {"alpha"}, .is_discrete = true, .low = "0", .high = "1",
     .draw = draw_bernoulli_logit, .mean = "inv_logit(alpha)",
     .log_density = "-log1p_exp((1 - 2 * y) * alpha)"},
    {"bernoulli_probit", {"alpha"}, .is_discrete = true, .low = "0", .high = "1",
     .draw = draw_bernoulli_probit, .mean = "Phi(alpha)",
     .log_density = "log_Phi((2 * y - 1) * alpha)"},
    {"binomial", {"N", "theta"}, {TK_IS_COUNT, TK_IS_PROBABILITY}, .is_discrete = true, .low = "0",
     .high = "N", .draw = draw_binomial, .mean = "N * theta", BINOMIAL_TAILS("theta", "1 - theta"),
     .log_density = "lchoose(N, y) + weigh(y, log(theta)) + weigh(N - y, log1m(theta))"},
    {"binomial_logit", {"N", "alpha"}, {TK_IS_COUNT}, .is_discrete = true, .low = "0", .high = "N",
     .draw = draw_binomial_logit, .mean = "N * inv_logit(alpha)",
     BINOMIAL_TAILS("inv_logit(alpha)", "inv_logit(-alpha)"),
     .log_density = "lchoose(N, y) + y * alpha - N * log1p_exp(alpha)"},
    {"beta_binomial", {"N", "alpha", "beta"}, {TK_IS_COUNT, TK_IS_POSITIVE, TK_IS_POSITIVE},
     .is_discrete = true, .low = "0", .high = "N", .draw = draw_beta_binomial,
     .mean = "N * alpha / (alpha + beta)",
     .log_density = "lchoose(N, y) + log_rising(alpha, y) + log_rising(beta, N - y) - "
                    "log_rising(alpha + beta, N) + y * log(alpha / (alpha + beta)) + "
                    "(N - y) * log(beta / (alpha + beta))"},
    {"poisson", {"lambda"}, {TK_IS_FROM_ZERO}, .is_discrete = true, .low = "0",
     .draw = draw_poisson,
     .mean = "lambda", POISSON_TAILS("lambda"),
     .log_density = "weigh(y, log(lambda)) - lambda - lgamma(y + 1)"},
    {"poisson_log", {"alpha"}, .is_discrete = true, .low = "0", .draw = draw_poisson_log,
     .mean = "exp(alpha)", POISSON_TAILS("exp(alpha)"),
     .log_density = "y * alpha - exp(alpha) - lgamma(y + 1)"},
    {"neg_binomial_2", {"mu", "phi"}, {TK_IS_FROM_ZERO, TK_IS_POSITIVE}, .is_discrete = true,
     .low = "0", .draw = draw_neg_binomial_2, .mean = "mu", NEG_BINOMIAL_TAILS("mu"),
     .log_density = "log_rising(phi, y) - lgamma(y + 1) + weigh(y, log(mu)) - "
                    "(y + phi) * log1p(mu / phi)"},
    {"neg_binomial_2_log", {"eta", "phi"}, {TK_IS_FINITE, TK_IS_POSITIVE}, .is_discrete = true,
     .low = "0", .draw = draw_neg_binomial_2_log, .mean = "exp(eta)",
     NEG_BINOMIAL_TAILS("exp(eta)"),
     .log_density = "log_rising(phi, y) - lgamma(y + 1) + y * eta - "
                    "(y + phi) * log1p_exp(eta - log(phi))"},

    {"categorical", {"theta"}, {TK_IS_FROM_ZERO}, TK_FORM_CATEGORICAL, .is_discrete = true},
    {"categorical_logit", {"beta"}, {TK_IS_FINITE}, TK_FORM_CATEGORICAL_LOGIT, .is_discrete = true},
    {"dirichlet", {"alpha"}, {TK_IS_POSITIVE}, TK_FORM_DIRICHLET, .is_open = true},
    {"mixture", {"weights"}, {TK_IS_FROM_ZERO}, .form = TK_FORM_MIXTURE},
    {"zero_inflated", {"p", "distribution"}, .form = TK_FORM_ZERO_INFLATED},
    {"hurdle", {"p", "distribution"}, .form = TK_FORM_HURDLE},
    {"log_density", {"formula"}, .form = TK_FORM_USER_DEFINED, .log_density = "formula"},
    {"log_probability", {"formula"}, .form = TK_FORM_USER_DEFINED, .is_discrete = true, .low = "0",
     .log_density = "formula"},
    {"ordered_logistic", {"eta", "c"}, .form = TK_FORM_ORDINAL},
    {"multi_normal", {"mu", "Sigma"}, .form = TK_FORM_MULTI_NORMAL},
    {"multi_normal_cholesky", {"mu", "L"}, .form = TK_FORM_MULTI_NORMAL},
    {"lkj_corr", {"eta"}, .form = TK_FORM_CORRELATION},
    {"lkj_corr_cholesky", {"eta"}, .form = TK_FORM_CORRELATION},
    {"flat", .form = TK_FORM_FLAT, .log_density = "0"},
    {0}};
/* clang-format on */

const tk_distribution *tk_find_distribution(const char *name)
{
    for (const tk_distribution *d = tk_distributions; d->name; d++)
        if (strcmp(d->name, name) == 0)
            return d;
    return NULL;
}
