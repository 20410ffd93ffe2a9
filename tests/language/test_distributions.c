/* Every density has mass 1 and agrees with its generator, by itself and as a prior. */
#include "language/models.h"
#include "model/language/scalar_distribution.h"

enum { DRAWS = 20000, GRID = 40000 };

/* The Kolmogorov distance that a right generator passes once in 100,000 tries. */
static double distance_limit(size_t draws)
{
    return 2.47 / sqrt((double)draws);
}

/* clang-format off */
static const char *const CONTINUOUS[] = {
    "normal(1, 2)", "std_normal()", "student_t(3, -1, 2)", "student_t(0.8, 0, 1)",
    "student_t(1e12, 0, 1)", "cauchy(1, 0.5)", "double_exponential(0, 2)", "logistic(1, 2)",
    "gumbel(1, 2)", "half_normal(3)", "half_cauchy(5)", "half_student_t(3, 2.5)",
    "lognormal(1, 0.7)", "exponential(3)", "gamma(2.5, 4)", "gamma(0.3, 2)", "inv_gamma(3, 20)",
    "chi_square(5)", "weibull(1.5, 2)", "pareto(2, 3)", "beta(2, 5)", "beta(0.4, 0.9)",
    "uniform(-2, 3)", "mixture([0.3, 0.7], normal([0, 3], 1))",
    "mixture(0.4, gamma(3, 1), mixture([0.5, 0.5], lognormal([0, 1], 1)))",
    "mixture(0.5, normal(0, 1), gamma(4, 2))", "mixture([0.3, 0.7], normal([0, 3], 1)) T[1, 4]",
    "normal(0, 1) T[0.5, ]", "normal(0, 1) T[, -1]", "normal(1, 2) T[-1, 2]",
    "normal(0, 1) T[50, ]", "normal(0, 1) T[-9, -8]", "normal(0, 1) T[8, 9]",
    "normal(0, 1) T[, -6]", "std_normal() T[-1, 3]", "student_t(3, 0, 2.5) T[0, ]",
    "student_t(4, 1, 2) T[-2, 0]", "student_t(4, 1, 2) T[30, 40]", "cauchy(0, 5) T[0, ]",
    "cauchy(0, 1) T[-300, -200]", "double_exponential(0, 1) T[1, 3]",
    "double_exponential(0, 1) T[-3, -1]", "logistic(0, 1) T[-3, -1]", "logistic(0, 1) T[4, ]",
    "gumbel(0, 1) T[-1, 0]", "gumbel(0, 1) T[5, ]", "half_normal(1) T[, 0.01]",
    "half_normal(1) T[2, ]", "half_cauchy(2) T[, 3]", "half_cauchy(2) T[100, ]",
    "half_student_t(3, 1) T[, 1]", "half_student_t(3, 1) T[2, 9]", "lognormal(0, 1) T[, 1]",
    "lognormal(0, 1) T[3, ]", "exponential(2) T[-1, 1]", "exponential(2) T[5, ]",
    "gamma(3, 2) T[, 1]", "gamma(3, 2) T[8, 12]", "inv_gamma(3, 2) T[, 1]",
    "inv_gamma(3, 2) T[2, ]", "chi_square(3) T[, 1]", "chi_square(3) T[4, ]",
    "weibull(2, 1) T[, 1]", "weibull(2, 1) T[2, ]", "pareto(1, 2) T[, 2]", "pareto(1, 2) T[3, ]",
    "beta(2, 3) T[, 0.2]", "beta(2, 3) T[0.9, ]", "uniform(0, 4) T[1, 2]", "uniform(0, 4) T[3, 9]"};

static const char *const DISCRETE[] = {
    "bernoulli(0.3)", "bernoulli(1)", "bernoulli_logit(1)", "bernoulli_probit(-0.5)",
    "binomial(12, 0.3)", "binomial(900, 0.85)", "binomial(5, 0)", "binomial(5, 1)",
    "binomial_logit(40, -1)", "beta_binomial(30, 2, 0.7)", "poisson(3.5)", "poisson(700)",
    "poisson(0)", "poisson_log(3)", "neg_binomial_2(6, 1.5)", "neg_binomial_2(6, 1e14)",
    "neg_binomial_2_log(2, 4)", "ordered_logistic(0.5, [-1, 0, 2])",
    "categorical([0.2, 0.5, 0.3])", "categorical_logit([1, 0, -1, 2])",
    "mixture(0.3, poisson(0), poisson(4))", "mixture(0.3, binomial(3, 0.5), poisson(9))",
    "poisson(0.5) T[1, ]", "poisson(2) T[12, ]", "poisson(30) T[, 9.5]", "poisson_log(2) T[2.5, 6]",
    "binomial(20, 0.3) T[2, 5]", "binomial(20, 0.3) T[17, ]", "binomial_logit(20, 1) T[, 12]",
    "binomial_logit(20, 1) T[18, ]", "neg_binomial_2(5, 2) T[1, ]", "neg_binomial_2(5, 2) T[, 3]",
    "neg_binomial_2_log(1, 2) T[4, 9]", "neg_binomial_2_log(1, 2) T[, 2]"};
/* clang-format on */

static int compare_numbers(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Points in ascending order with their masses, against sorted draws. */
typedef struct tally {
    double *draws;
    size_t count, passed;
    double mass, mean, distance;
} tally;

static void add_mass(tally *t, double x, double up_to, double mass)
{
    t->mass += mass;
    t->mean += mass > 0 ? mass * x : 0;
    while (t->passed < t->count && t->draws[t->passed] <= up_to)
        t->passed++;
    t->distance = fmax(t->distance, fabs(t->mass - (double)t->passed / (double)t->count));
}

static tally draw_many(tk_scalar_distribution *scalar, tk_arena *arena, size_t index)
{
    const tk_random seed = tk_random_seed(3);
    tk_random random = tk_random_child(&seed, index);
    const tally t = {TK_NEW(arena, double, DRAWS),
                     .count = scalar->dist->is_truncated ? DRAWS / 10 : DRAWS};
    for (size_t i = 0; i < t.count; i++)
        t.draws[i] = tk_scalar_distribution_draw(scalar, &random);
    qsort(t.draws, t.count, sizeof *t.draws, compare_numbers);
    return t;
}

static void check_tally(const char *text, const tk_scalar_distribution *scalar, const tally *t,
                        double tolerance)
{
    const double mean = scalar->values[scalar->model.responses->mean];
    expect_near(text, "the mass", t->mass, 1, tolerance);
    expect_near(text, "the Kolmogorov distance", t->distance, 0, distance_limit(t->count));
    if (!scalar->dist->is_truncated && !isnan(mean))
        expect_near(text, "the mean", mean, t->mean, 10 * tolerance * (1 + fabs(mean)));
}

/* The double-exponential substitutions of Takahasi and Mori, for t from -4.5 to 4.5. */
static double substitute(double t, double low, double high)
{
    const double u = sinh(t) * 1.5;
    if (isinf(low) && isinf(high))
        return sinh(u);
    if (isinf(low) || isinf(high))
        return isinf(low) ? high - exp(-u) : low + exp(u);
    return low + (high - low) / (1 + exp(-u));
}

TEST(continuous_distributions_have_mass_one_and_match_their_draws)
{
    for (size_t k = 0; k < COUNT(CONTINUOUS); k++) {
        tk_arena arena = {0};
        tk_scalar_distribution *scalar = NULL;
        tokui_error err;
        assert_ok(tk_scalar_distribution_parse("Q", CONTINUOUS[k], &arena, &scalar, &err), err);
        const double low = scalar->values[scalar->dist->low],
                     high = scalar->values[scalar->dist->high];
        tally t = draw_many(scalar, &arena, k);
        for (int i = -GRID / 2; i < GRID / 2; i++) {
            const double from = substitute(9.0 * i / GRID, low, high);
            const double x = substitute(9.0 * (i + 0.5) / GRID, low, high);
            const double to = substitute(9.0 * (i + 1) / GRID, low, high);
            add_mass(&t, x, to, exp(tk_scalar_distribution_log_density(scalar, x)) * (to - from));
        }
        check_tally(CONTINUOUS[k], scalar, &t, 2e-5);
        assert_true(isinf(low) ||
                    tk_scalar_distribution_log_density(scalar, low - 0.01) == -INFINITY);
        assert_true(isinf(high) ||
                    tk_scalar_distribution_log_density(scalar, high + 0.01) == -INFINITY);
        tk_arena_free(&arena);
    }
}

TEST(discrete_distributions_sum_to_one_and_match_their_draws)
{
    for (size_t k = 0; k < COUNT(DISCRETE); k++) {
        tk_arena arena = {0};
        tk_scalar_distribution *scalar = NULL;
        tokui_error err;
        assert_ok(tk_scalar_distribution_parse("Q", DISCRETE[k], &arena, &scalar, &err), err);
        tally t = draw_many(scalar, &arena, k);
        for (int y = -2; y < 1500; y++)
            add_mass(&t, y, y, exp(tk_scalar_distribution_log_density(scalar, y)));
        check_tally(DISCRETE[k], scalar, &t, 1e-10);
        assert_true(tk_scalar_distribution_log_density(scalar, 1.5) == -INFINITY);
        tk_arena_free(&arena);
    }
}

/* Mass 1 cannot tell a scale from a rate. These are from SciPy, with Stan's conventions. */
TEST(arguments_mean_what_they_do_in_stan)
{
    static const struct {
        const char *text;
        double x, log_density;
    } CASES[] = {{"ordered_logistic(0, [0, 1])", 1, -M_LN2},
                 {"normal(1, 2)", 0.3, -1.6733357137646179},
                 {"student_t(3, -1, 2)", 0.3, -1.9575540092081694},
                 {"cauchy(1, 0.5)", 0.3, -1.5367719736254237},
                 {"double_exponential(1, 2)", 0.3, -1.7362943611198904},
                 {"logistic(1, 2)", 0.3, -2.1099114913974995},
                 {"gumbel(1, 2)", 0.3, -1.7622147291532024},
                 {"half_normal(3)", 0.3, -1.3294036413128372},
                 {"half_cauchy(5)", 0.3, -2.0646141532336855},
                 {"lognormal(1, 0.7)", 0.3, -4.3149194810709535},
                 {"exponential(3)", 0.3, 0.19861228866810976},
                 {"gamma(2.5, 4)", 0.3, 0.17509382583790334},
                 {"inv_gamma(3, 2)", 0.3, -0.46448108824303247},
                 {"chi_square(5)", 0.3, -3.9735100283616864},
                 {"weibull(1.5, 2)", 0.3, -1.2943368150878327},
                 {"pareto(2, 3)", 2.5, -0.48710909714867456},
                 {"beta(2, 5)", 0.3, 0.7705248015812898},
                 {"uniform(-2, 3)", 0.3, -1.6094379124341003},
                 {"bernoulli_logit(1)", 1, -0.3132616875182228},
                 {"binomial(12, 0.3)", 4, -1.4647330062449155},
                 {"binomial_logit(12, -1)", 4, -1.5545824876499852},
                 {"beta_binomial(12, 2, 0.7)", 4, -3.2582765082658964},
                 {"poisson_log(1)", 4, -1.8963356588069908},
                 {"neg_binomial_2(6, 1.5)", 4, -2.4061886990019734},
                 {"neg_binomial_2_log(0, 40)", 4, -4.118725345984846}};
    for (size_t k = 0; k < COUNT(CASES); k++) {
        tk_arena arena = {0};
        tk_scalar_distribution *scalar = NULL;
        tokui_error err;
        assert_ok(tk_scalar_distribution_parse("Q", CASES[k].text, &arena, &scalar, &err), err);
        expect_near(CASES[k].text, "the log density",
                    tk_scalar_distribution_log_density(scalar, CASES[k].x), CASES[k].log_density,
                    1e-12);
        tk_arena_free(&arena);
    }
}

static subject prior_model(const char *lines, char *text, size_t size)
{
    snprintf(text, size, "%s\ny ~ normal(0, 1)", lines);
    return build(text, 1);
}

/* Integrates over the coordinates, and compares the margin of coordinate `axis` with the draws. */
static void check_prior(const char *lines, size_t axis, uint64_t seed)
{
    char text[256];
    const subject s = prior_model(lines, text, sizeof text);
    const int half = s.model->dim == 1 ? 2000 : 150;
    const double step = (s.model->dim == 1 ? 4.5 : 2.7) / half;
    tk_random random = tk_random_seed(seed);
    tally t = {TK_NEW(&s.model->arena, double, DRAWS / 10), .count = DRAWS / 10};
    double w[2];
    for (size_t i = 0; i < t.count; i++) {
        s.model->type->draw_prior(s.model, s.work, &random, w);
        t.draws[i] = w[axis];
    }
    qsort(t.draws, t.count, sizeof *t.draws, compare_numbers);
    for (int i = -half; i <= half; i++) {
        double margin = 0;
        for (int j = s.model->dim == 1 ? half : -half; j <= half; j++) {
            w[axis] = sinh(2 * step * i);
            w[1 - axis] = sinh(2 * step * j);
            const double density = exp(density_at(s, w).log_prior);
            const double width = s.model->dim == 1 ? 1 : 2 * step * cosh(2 * step * j);
            margin += isnan(density) ? 0 : density * width;
        }
        add_mass(&t, 0, sinh(2 * step * (i + 0.5)), margin * 2 * step * cosh(2 * step * i));
    }
    /* The grid reaches 4,000, past which the heaviest tails here keep 0.1%. */
    const bool is_heavy = strstr(lines, "~ cauchy(1") || strstr(lines, "student_t(0.8");
    expect_near(text, "the prior's mass", t.mass, 1, is_heavy ? 2e-3 : 1e-5);
    expect_near(text, "the Kolmogorov distance", t.distance, 0, distance_limit(t.count));
    tk_model_free(s.model);
}

TEST(priors_have_mass_one_over_the_coordinates_and_match_their_draws)
{
    static const char *const PAIRS[] = {
        "param w[3] ~ dirichlet([2, 1, 0.7])",
        "param w[2, 2] ~ dirichlet([[2, 1], [3, 4]])",
        "param t[2] ~ multi_normal([0, 1], [[2, 1], [1, 3]])",
        "param e ~ gamma(8, 4)\nparam R[2, 2] ~ lkj_corr(e)",
        "param ordered t[2] ~ normal(1, 2)",
        "param t[2] ~ ordered(gamma(2, 3))",
        "param ordered t[2] ~ beta(2, 3)",
        "param ordered t[2] ~ normal(0, 1) T[, 1]",
        "param m ~ normal(1, sqrt(v))\nparam v ~ inv_gamma(5, 4)",
        "param a ~ gamma(4, 2)\nparam b ~ uniform(-a, a^2)",
        "param a ~ normal(0, 1)\nparam b ~ normal(0, 1) T[a, a + 1]",
        "param p ~ beta(2, 2)\nparam b ~ mixture(p, normal([-1, 2], 1))"};
    for (size_t k = 0; k < COUNT(CONTINUOUS); k++) {
        char line[200];
        snprintf(line, sizeof line, "param t ~ %s", CONTINUOUS[k]);
        check_prior(line, 0, k);
    }
    for (size_t k = 0; k < 2 * COUNT(PAIRS); k++)
        check_prior(PAIRS[k / 2], k % 2, k);
}

/* Under the prior the score g has E[g] = 0 and E[w g] = -1, also where a draw would underflow. */
TEST(draws_of_extreme_priors_satisfy_steins_identity)
{
    static const char *const PRIORS[] = {
        "param t ~ gamma(0.002, 0.001)", "param t ~ beta(0.01, 0.02)",
        "param w[6] ~ dirichlet(0.01)", "param ordered t[5] ~ logistic(0, 1)"};
    for (size_t k = 0; k < COUNT(PRIORS); k++) {
        char text[256];
        const subject s = prior_model(PRIORS[k], text, sizeof text);
        tk_random random = tk_random_seed(4);
        double w[MAX_DIM], g[MAX_DIM], sums[MAX_DIM][2] = {{0}}, squares[MAX_DIM][2] = {{0}};
        for (int draw = 0; draw < DRAWS; draw++) {
            tk_density density;
            s.model->type->draw_prior(s.model, s.work, &random, w);
            s.model->type->evaluate(s.model, s.work, w, (tk_powers){1, 0}, &density, g);
            expect_near(text, "the log prior", density.log_prior, 0, 200);
            for (size_t i = 0; i < 2 * s.model->dim; i++) {
                const double term = i % 2 ? w[i / 2] * g[i / 2] + 1 : g[i / 2];
                sums[i / 2][i % 2] += term;
                squares[i / 2][i % 2] += term * term;
            }
        }
        for (size_t i = 0; i < 2 * s.model->dim; i++)
            expect_near(text, "a Stein sum", sums[i / 2][i % 2], 0,
                        4.5 * sqrt(squares[i / 2][i % 2]));
        tk_model_free(s.model);
    }
}

/* Under LKJ every correlation is Beta(a, a) on (-1, 1), with a = eta - 1 + K / 2. */
TEST(every_correlation_has_the_same_margin)
{
    char text[256];
    const subject s = prior_model("param R[4, 4] ~ lkj_corr(1.5)", text, sizeof text);
    tk_random random = tk_random_seed(5);
    double w[6], r[16], sums[16] = {0}, squares[16] = {0};
    assert_int_equal(s.model->output_count, 16);
    for (int draw = 0; draw < DRAWS; draw++) {
        s.model->type->draw_prior(s.model, s.work, &random, w);
        s.model->type->outputs(s.model, s.work, w, r);
        for (size_t i = 0; i < 16; i++) {
            const double miss = r[i] * r[i] - (i / 4 == i % 4 ? 1 : 1.0 / 6);
            sums[i] += miss;
            squares[i] += miss * miss;
        }
    }
    for (size_t i = 0; i < 16; i++)
        assert_near(sums[i], 0, 4.5 * sqrt(squares[i]));
    tk_model_free(s.model);
}

TEST_MAIN(CASE(continuous_distributions_have_mass_one_and_match_their_draws),
          CASE(discrete_distributions_sum_to_one_and_match_their_draws),
          CASE(arguments_mean_what_they_do_in_stan),
          CASE(priors_have_mass_one_over_the_coordinates_and_match_their_draws),
          CASE(draws_of_extreme_priors_satisfy_steins_identity),
          CASE(every_correlation_has_the_same_margin))
