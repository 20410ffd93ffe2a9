/* Gradients against finite differences, and values against a second evaluator. */
#include "base/text.h"
#include "language/models.h"

enum { ROWS = 21 };

static double weighted(subject s, double *w, size_t i, double step, tk_powers powers)
{
    const double kept = w[i];
    w[i] += step;
    const tk_density density = density_at(s, w);
    w[i] = kept;
    return powers.prior * density.log_prior + powers.likelihood * density.log_lik;
}

static void check_at(subject s, double *w, tk_powers powers)
{
    const tk_model *model = s.model;
    const tk_density plain = density_at(s, w);
    const double size = 1 + fabs(plain.log_prior) + fabs(plain.log_lik), h = 1e-4;
    double gradient[MAX_DIM], rows[1100], total = 0;
    tk_density density;
    expect_near(s.text, "the density's size", size, 0, 1e9);
    model->type->evaluate(model, s.work, w, powers, &density, gradient);
    expect_near(s.text, "the log prior", density.log_prior, plain.log_prior, 1e-12 * size);
    expect_near(s.text, "the log-likelihood", density.log_lik, plain.log_lik, 1e-12 * size);
    model->type->pointwise(model, s.work, w, 0, model->n, rows);
    for (size_t i = 0; i < model->n; i++)
        total += rows[i];
    expect_near(s.text, "the sum of the rows", total, plain.log_lik, 1e-12 * size);
    for (size_t i = 0; i < model->dim; i++) {
        const double inner = weighted(s, w, i, h, powers) - weighted(s, w, i, -h, powers);
        const double outer = weighted(s, w, i, 2 * h, powers) - weighted(s, w, i, -2 * h, powers);
        const double want = (8 * inner - outer) / (12 * h);
        expect_near(s.text, "a derivative", gradient[i], want, 1e-7 * fabs(want) + 1e-9 * size);
    }
}

static void check_model(const char *text, size_t n)
{
    static const tk_powers POWERS[] = {{1, 1}, {1, 0.3}, {1, 0}, {0, 1}};
    tk_random random = tk_random_seed(1);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= TK_ISA_AVX512; isa++) {
        use_isa(isa);
        const subject s = build(text, n);
        for (size_t p = 0; p < COUNT(POWERS); p++) {
            double w[MAX_DIM];
            for (size_t i = 0; i < s.model->dim; i++)
                w[i] = 2 * tk_random_uniform(&random) - 1;
            check_at(s, w, POWERS[p]);
        }
        tk_model_free(s.model);
    }
}

/* R is real, P and Q are positive and U is in (0, 1): first as scalars, then varying by row. */
static void check_both_ways(const char *line)
{
    static const char *const DEFINITIONS[] = {
        "R = r; P = p; Q = q; U = u",
        "R = r + q * x / 4; P = p * (1.5 + x / 4); Q = q + u * x^2; U = u * (0.5 + x / 4)"};
    for (size_t i = 0; i < COUNT(DEFINITIONS); i++) {
        char text[1024];
        snprintf(text, sizeof text,
                 "param r ~ normal(0, 1)\nparam p, q ~ gamma(2, 2)\nparam u ~ beta(2, 3)\n%s\n%s",
                 DEFINITIONS[i], line);
        check_model(text, ROWS);
    }
}

TEST(every_function)
{
    /* clang-format off */
    static const char *const CALLS[] = {
        "R + P", "R - P", "R * P", "R / P", "P ^ R", "(R + 3) ^ Q", "R ^ 3", "(R + 3) ^ -2", "-R",
        "(count / P) ^ U", "sqrt(count * P)",
        "2 ^ R", "share ^ P", "exp(R)", "expm1(R)", "log(P)", "log(R + 3)", "log1p(P)", "log1m(U)",
        "log2(P)", "log10(P)", "sqrt(P)", "square(R)", "abs(R)", "sin(R)", "cos(R)", "tan(U)",
        "asin(U)", "acos(U)", "atan(R)", "sinh(R)", "cosh(R)", "tanh(R)", "atanh(U)", "erf(R)",
        "erfc(R)", "Phi(R)", "log_Phi(R)", "log_Phi(R - 40) / 100", "inv_logit(R)", "logit(U)",
        "log1p_exp(R)", "log_inv_logit(R)", "log1m_inv_logit(R)", "log(inv_logit(R))",
        "log(1 - inv_logit(R))", "inv_cloglog(R)", "lgamma(P)", "lgamma(U / 2 - 2.7)", "inv(P)",
        "inv_sqrt(P)", "inv_square(P)", "log1m_exp(-P)", "min(R, U)", "max(R, U)", "relu(R)",
        "hypot(R, P)", "lbeta(P, Q)", "lchoose(P + Q, Q)", "log_sum_exp(R, P)", "floor(x) * R",
        "log_diff_exp(P + Q, Q)", "gamma_p(P, Q)", "gamma_q(P, 4 * Q)", "inc_beta(P, Q, U)",
        "log_gamma_p(P, Q)", "log_gamma_q(P, Q)", "log_inc_beta(P, Q, U)", "1 / (1 + exp(R))",
        "log1m(inc_beta(P, Q, U))", "log1m(gamma_q(P, Q))", "log(inv_cloglog(R))",
        "log_rising(P, Q)", "log_rising(100 * P, Q)", "weigh(R, P)", "R > U ? P : Q",
        "x > 0 ? sqrt(P * x) : R", "x > 0 ? log(x) * R : 0", "log_sum_exp([R, P, 2, x])",
        "sum([R, P] .* [Q, U])", "prod([R, P, U])", "mean([R, P, U])", "sd([R, P, U])",
        "variance([R, P])", "max([R, P, U])", "dot([R, P], [x, Q])", "dot_self([R, P])",
        "softmax([R, P, U])[2]", "log_softmax([R, P])[1]", "cumulative_sum([R, P, U])[kind]",
        "[R, P, U][kind]", "([[R, P], [Q, U]] * [P, R])[2]", "R + R", "R * R", "R - R",
        "R * P + R * P"};
    /* clang-format on */
    for (size_t i = 0; i < COUNT(CALLS); i++) {
        char line[256];
        snprintf(line, sizeof line, "y ~ normal(%s, 2)", CALLS[i]);
        check_both_ways(line);
    }
}

/* Each with a column in its support, and bounds round that column's values. */
static const char *const DISTRIBUTIONS[][4] = {
    {"y", "normal(R, P)", "-3", "2.5"},
    {"y", "std_normal()", "-3", "2.5"},
    {"y", "student_t(Q, R, P)", "-3", "2.5"},
    {"y", "cauchy(R, P)", "-3", "2.5"},
    {"y", "double_exponential(R, P)", "-3", "2.5"},
    {"y", "logistic(R, P)", "-3", "2.5"},
    {"y", "gumbel(R, P + 1)", "-3", "2.5"},
    {"y", "uniform(-4 - P, 3 + Q)", "-3", "2.5"},
    {"y", "mixture(U, normal(R, P), cauchy(0, Q))", "-3", "2.5"},
    {"y", "mixture(softmax([R, U, 0]), normal([R, 1], [P, Q]), exponential(Q))", "-3", "2.5"},
    {"positive", "half_normal(P)", "0.2", "4"},
    {"positive", "half_cauchy(P)", "0.2", "4"},
    {"positive", "half_student_t(Q, P)", "0.2", "4"},
    {"positive", "lognormal(R, P)", "0.2", "4"},
    {"positive", "exponential(P)", "0.2", "4"},
    {"positive", "gamma(P, Q)", "0.2", "4"},
    {"positive", "inv_gamma(P, Q)", "0.2", "4"},
    {"positive", "chi_square(P)", "0.2", "4"},
    {"positive", "weibull(P, Q)", "0.2", "4"},
    {"positive", "pareto(U / 10, P)", "0.2", "4"},
    {"share", "beta(P, Q)", "0.05", "0.95"},
    {"flag", "bernoulli(U)"},
    {"flag", "bernoulli_logit(R)"},
    {"flag", "bernoulli_probit(R)"},
    {"count", "binomial(trials, U)", "0", "6"},
    {"kind", "binomial_logit(trials, R)", "1", "4"},
    {"count", "binomial(trials, inv_logit(R))"},
    {"count", "beta_binomial(trials, P, Q)"},
    {"kind", "poisson(P)", "1", "4"},
    {"count",
     "poisson(P * (abs(x - 1.5 * sin(0.3)) > 1e-12))"}, /* a mean of 0, for the first row's 0 */
    {"kind", "poisson_log(R)", "1", "4"},
    {"kind", "neg_binomial_2(P, Q)", "1", "4"},
    {"kind", "neg_binomial_2_log(R, Q)", "1", "4"},
    {"count", "mixture(U, poisson(0), poisson(P))"},
    {"kind", "categorical([U, 1 - U, 1] / 2)"},
    {"kind", "ordered_logistic(R, [-P, Q])"},
    {"[flag, y]", "multi_normal([R, 0], [[P + 1, U], [U, Q + 1]])"},
    {"group", "categorical_logit([R, P, 0])"}};

TEST(every_distribution_of_a_response)
{
    for (size_t i = 0; i < COUNT(DISTRIBUTIONS); i++) {
        const char *const *entry = DISTRIBUTIONS[i];
        const char *const bounds[][2] = {{entry[2], entry[3]}, {entry[2], ""}, {"", entry[3]}};
        char line[256];
        snprintf(line, sizeof line, "z = %s\nz ~ %s", entry[0], entry[1]);
        check_both_ways(line);
        for (size_t b = 0; b < COUNT(bounds) && entry[2]; b++) {
            snprintf(line, sizeof line, "%s ~ %s T[%s, %s]", entry[0], entry[1], bounds[b][0],
                     bounds[b][1]);
            check_both_ways(line);
        }
    }
}

TEST(every_distribution_of_a_parameter)
{
    static const char *const LINES[] = {
        "param t ~ normal(r, p) T[r - q, r + u]",
        "param t ~ student_t(q, r, p) T[u, ]",
        "param t ~ gamma(p, q) T[, u]",
        "param t ~ beta(p, q) T[u / 2, ]",
        "param t ~ uniform(r, r + p)",
        "param t ~ flat() T[r, ]",
        "param ordered t[3] ~ normal(r, p)",
        "param ordered t[3] ~ beta(p, q)",
        "param ordered t[2, 2] ~ cauchy(r, p) T[, q]",
        "param t[4] ~ dirichlet(p)",
        "param t[4, 4] ~ lkj_corr(p)",
        ("param L[3, 3] ~ lkj_corr_cholesky(2)\nparam t[2, 3] ~ "
         "multi_normal_cholesky(r, diag_pre_multiply([p, q, u], L))"),
        "param t[2, 3] ~ dirichlet([p, q, u])",
        "param t[2] ~ mixture(u, normal([r, 1], p))"};
    char text[512];
    for (size_t i = 0; i < COUNT(LINES) + COUNT(DISTRIBUTIONS); i++) {
        const char *const *entry = i < COUNT(DISTRIBUTIONS) ? DISTRIBUTIONS[i] : NULL;
        if (entry && !strchr("yps", entry[0][0]))
            continue;
        snprintf(text, sizeof text,
                 "param r ~ normal(0, 1)\nparam p, q ~ gamma(2, 2)\nparam u ~ beta(2, 3)\n"
                 "R = r; P = p; Q = q; U = u\n%s%s\ny ~ normal(sum(t^2), 3)",
                 entry ? "param t ~ " : "", entry ? entry[1] : LINES[i - COUNT(DISTRIBUTIONS)]);
        check_model(text, 3);
    }
}

TEST(whole_models_across_blocks_of_rows)
{
    static const char *const MODELS[] = {
        "param a[12], b[12] ~ normal(0, 1)\ny ~ normal(sum(a * tanh(b * x)), 3)",
        "param w[11] ~ dirichlet(2)\nparam m[11] ~ normal(0, 3)\nparam s[11] ~ half_normal(1)\n"
        "y ~ mixture(w, normal(m, s))",
        "param b[10] ~ normal(0, 1)\n"
        "flag ~ bernoulli_logit([1, x, y, share, count, trials, kind, x^2, x^3, x * y] * b)",
        "param s ~ half_cauchy(1)\nparam a[group], b[year] ~ normal(0, s)\n"
        "param c[group, year] ~ exponential(1)\ny ~ normal(a[group] + b[year] * x, c[group, year])",
        "param w[group, 2] ~ dirichlet(1)\nparam m[2] ~ lognormal(0, 1)\n"
        "count ~ mixture(w[group], poisson(m * flag + 1))",
        "param a[group], b[year], c[3] ~ normal(0, 1)\nparam s ~ lognormal(0, 1)\n"
        "y ~ normal(a[group] + b[year] * x + [x, x, 0 * kind + 2] * c - s * (1 + x), s * trials)",
        "param A[2, 1], B[1, 3] ~ normal(0, 1)\n[x, y] ~ normal(A * B * [share, flag, kind], 1)",
        "param a, b ~ normal(0, 1)\nx ~ normal(a, 1)\nlog(positive) ~ student_t(4, a + b * x, 1)"};
    for (size_t i = 0; i < COUNT(MODELS); i++)
        for (size_t k = 0; k < 3; k++)
            check_model(MODELS[i], (size_t[]){3, 130, 1037}[k]);
}

/* A random expression's text, with its value in each row. */
typedef struct sample {
    tk_text text;
    double values[ROWS];
} sample;

static double combine(size_t form, double a, double b, size_t row)
{
    const double results[] = {a + b,
                              a - b,
                              a * b,
                              a / (2 + b * b),
                              tanh(a) * b,
                              exp(sin(a)) - b,
                              log(2 + a * a + b * b),
                              sqrt(1 + a * a) * b,
                              1 / (1 + exp(-a)) + b,
                              log1p(exp(a - b)),
                              pow(2 + cos(a), tanh(b)),
                              x_at(row) > 0 ? a : b,
                              log(exp(a) + exp(b) + 1),
                              -a * 3 + a * b,
                              row % 3 == 0   ? a
                              : row % 3 == 1 ? b
                                             : 1};
    return results[form];
}

static const char *const FORMS[] = {"(A + B)",
                                    "(A - B)",
                                    "(A * B)",
                                    "(A / (2 + B^2))",
                                    "(tanh(A) * B)",
                                    "(exp(sin(A)) - B)",
                                    "log(2 + A^2 + B * B)",
                                    "(sqrt(1 + square(A)) * B)",
                                    "(inv_logit(A) + B)",
                                    "log1p_exp(A - B)",
                                    "((2 + cos(A)) ^ tanh(B))",
                                    "(x > 0 ? A : B)",
                                    "log_sum_exp([A, B, 0])",
                                    "(-A * 3 + A * B)",
                                    "[A, B, 1][kind]"};

static sample random_leaf(tk_random *random, const double *w)
{
    static const char *const LEAVES[] = {"t[1]", "t[2]",  "t[3]", "t[kind]",
                                         "x",    "share", "0.7",  "1"};
    const size_t leaf = tk_random_index(random, COUNT(LEAVES));
    sample s = {0};
    tk_text_printf(&s.text, "%s", LEAVES[leaf]);
    for (size_t i = 0; i < ROWS; i++)
        s.values[i] = (double[]){w[0], w[1], w[2], w[i % 3], x_at(i), share_at(i), 0.7, 1}[leaf];
    return s;
}

static sample random_expression(tk_random *random, const double *w, int depth)
{
    if (depth == 0 || tk_random_uniform(random) < 0.15)
        return random_leaf(random, w);
    sample parts[2], s = {0};
    for (int k = 0; k < 2; k++)
        parts[k] = random_expression(random, w, depth - 1);
    const size_t form = tk_random_index(random, COUNT(FORMS));
    for (const char *at = FORMS[form]; *at; at++)
        if (*at == 'A' || *at == 'B')
            tk_text_printf(&s.text, "%s", parts[*at - 'A'].text.data);
        else
            tk_text_append(&s.text, at, 1);
    for (size_t i = 0; i < ROWS; i++)
        s.values[i] = combine(form, parts[0].values[i], parts[1].values[i], i);
    tk_text_free(&parts[0].text);
    tk_text_free(&parts[1].text);
    return s;
}

TEST(random_expressions)
{
    tk_random random = tk_random_seed(2);
    for (int trial = 0; trial < 1500; trial++) {
        double w[3], rows[ROWS];
        for (size_t i = 0; i < 3; i++)
            w[i] = 2 * tk_random_uniform(&random) - 1;
        sample mean = random_expression(&random, w, 1 + trial % 5);
        tk_text text = {0};
        tk_text_printf(&text, "param t[3] ~ normal(0, 1)\ny ~ normal(%s, 2)", mean.text.data);
        use_isa((tk_isa)(trial % 3));
        const subject s = build(text.data, ROWS);
        s.model->type->pointwise(s.model, s.work, w, 0, ROWS, rows);
        for (size_t i = 0; i < ROWS; i++) {
            const double want = -pow(y_at(i) - mean.values[i], 2) / 8 - log(8 * M_PI) / 2;
            expect_near(text.data, "a row", rows[i], want, 1e-11 * fabs(want));
        }
        check_at(s, w, (tk_powers){1, 0.7});
        tk_model_free(s.model);
        tk_text_free(&text);
        tk_text_free(&mean.text);
    }
}

TEST(a_power_of_zero_silences_an_impossible_likelihood)
{
    const subject s = build("param s ~ normal(0, 2)\ny ~ normal(0, sqrt(s))", ROWS);
    tk_density density;
    double gradient = NAN;
    s.model->type->evaluate(s.model, s.work, &(double){-1}, (tk_powers){1, 0}, &density, &gradient);
    assert_near(gradient, 0.25, 1e-15);
    assert_false(density.log_lik > -INFINITY);
    tk_model_free(s.model);
}

TEST_MAIN(CASE(every_function), CASE(every_distribution_of_a_response),
          CASE(every_distribution_of_a_parameter), CASE(whole_models_across_blocks_of_rows),
          CASE(random_expressions), CASE(a_power_of_zero_silences_an_impossible_likelihood))
