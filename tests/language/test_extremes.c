/* Values and derivatives where doubles overflow or underflow, against the plain definitions in long
 * double, whose range reaches exp(11000). */
#include <float.h>

#include "language/models.h"

enum { ROWS = 11 };

typedef long double wide;

static wide logistic(wide x)
{
    return 1 / (1 + expl(-x));
}

static wide normal_cdf(wide x)
{
    return erfcl(-x / sqrtl(2)) / 2;
}

/* The chance that a Poisson count is from `first` to `last`. */
static wide poisson_between(wide mean, int first, int last)
{
    wide total = 0;
    for (int k = first; k <= last; k++)
        total += expl(k * logl(mean) - mean - lgammal(k + 1));
    return total;
}

static wide binomial_from(int first, int trials, wide p)
{
    wide total = 0;
    for (int k = first; k <= trials; k++)
        total += expl(lgammal(trials + 1) - lgammal(k + 1) - lgammal(trials - k + 1)) * powl(p, k) *
                 powl(1 - p, trials - k);
    return total;
}

/* The integral of a density that falls steeply, over `span` from `start`, by Simpson's rule. */
static wide integral(wide (*density)(wide, wide), wide shape, wide start, wide span)
{
    enum { STEPS = 10000 };
    wide total = 0;
    for (int i = 0; i <= STEPS; i++)
        total += (i % STEPS == 0 ? 1 : i % 2 ? 4 : 2) * density(start + span * i / STEPS, shape);
    return total * span / STEPS / 3;
}

static wide gamma_density(wide x, wide shape)
{
    return expl((shape - 1) * logl(x) - x - lgammal(shape));
}

static wide student_density(wide x, wide nu)
{
    return expl(lgammal((nu + 1) / 2) - lgammal(nu / 2)) / sqrtl(nu * acosl(-1)) *
           powl(1 + x * x / nu, -(nu + 1) / 2);
}

/* A line in t, the t at which it is tried, and each row's log-likelihood. */
#define FUNCTION(call) "one ~ log_density(" call ")"
/* clang-format off */
#define EXTREMES(X)                                                                                \
    X(small_first, FUNCTION("log_sum_exp(t - 1e20, t)"), 1, t)                                     \
    X(small_second, FUNCTION("log_sum_exp(t, t - 1e20)"), 1, t)                                    \
    X(none_first, FUNCTION("log_sum_exp(-inf, t)"), 1, t)                                          \
    X(none_second, FUNCTION("log_sum_exp(t, -inf)"), 1, t)                                         \
    X(none_twice, FUNCTION("log_sum_exp(log_sum_exp(-inf + t, -inf), t)"), 1, t)                   \
    X(none_in_list, FUNCTION("log_sum_exp(log_sum_exp([-inf + t, -inf]), t)"), 1, t)               \
    X(tie, FUNCTION("log_sum_exp(t, 3 * t - 2)"), 1, logl(expl(t) + expl(3 * t - 2)))              \
    X(large_pair, FUNCTION("log_sum_exp(t, 801)"), 800, logl(expl(t) + expl(801)))                 \
    X(one_plus_exp, FUNCTION("log(1 + exp(t)) + log1p(exp(t))"), 800, 2 * log1pl(expl(t)))         \
    X(spelt_logistic, FUNCTION("log(1 / (1 + exp(-t)))"), -800, logl(logistic(t)))                 \
    X(levelled, FUNCTION("t + tanh(exp(t)) + exp(-t * exp(t)) + inv_cloglog(t)"), 800, t + 2)      \
    X(log_of_phi, FUNCTION("log(Phi(t)) + log(1 - Phi(-t))"), -50, 2 * logl(normal_cdf(t)))        \
    X(log_of_gamma, FUNCTION("log(gamma_q(2, t)) + log1m(gamma_p(2, t))"), 800,                    \
      2 * (log1pl(t) - t))                                                                         \
    X(far_phi, FUNCTION("log_Phi(1e9 * t) / 1e18"), -1, -t * t / 2)                                \
    X(lowest_rank, "one ~ ordered_logistic(t, [0, 1])", 800, logl(logistic(-t)))                   \
    X(middle_rank, "two ~ ordered_logistic(t, [0, 1])", 800,                                       \
      logl(logistic(1 - t) - logistic(-t)))                                                        \
    X(highest_rank, "three ~ ordered_logistic(t, [0, 1])", -800, logl(logistic(t - 1)))            \
    X(fixed_rank, "one ~ ordered_logistic(800, [0, t])", 1, logl(logistic(-800)))                  \
    X(probit, "one ~ binomial(2, Phi(t))", 50, logl(2 * normal_cdf(t) * normal_cdf(-t)))           \
    X(cloglog_miss, "zero ~ bernoulli(inv_cloglog(t))", 5, -expl(t))                               \
    X(cloglog_hit, "one ~ bernoulli(inv_cloglog(t))", -800, logl(-expm1l(-expl(t))))               \
    X(cloglog_sure, "one ~ bernoulli(inv_cloglog(t))", 800, logl(-expm1l(-expl(t))))               \
    X(hurdle, "one ~ hurdle(0.5, poisson_log(t))", -800,                                           \
      logl(poisson_between(expl(t), 1, 1) / poisson_between(expl(t), 1, 9) / 2))                   \
    X(gumbel, "one ~ gumbel(t, 1), right_censored = 1", -800, logl(-expm1l(-expl(t - 1))))         \
    X(weibull, "one ~ weibull(t, 3), left_censored = 1", 800, logl(-expm1l(-powl(3, -t))))         \
    X(gamma_rate, "one ~ gamma(3, t), right_censored = 1", 800, logl(poisson_between(t, 0, 2)))    \
    X(gamma_shape, "one ~ gamma(t, 800), right_censored = 1", 2.5,                                 \
      logl(integral(gamma_density, t, 800, 40)))                                                   \
    X(gamma_cut, "one ~ gamma(2, t) T[0.9, ]", 1000, logl(t * t * expl(-t / 10) / (1 + 0.9L * t))) \
    X(poisson_many, "many ~ poisson(t), right_censored = 1", 2,                                    \
      logl(poisson_between(t, 300, 400)))                                                          \
    X(poisson_few, "one ~ poisson(t), left_censored = 1", 800, logl(poisson_between(t, 0, 1)))     \
    X(binomial, "many ~ binomial(1000, t), right_censored = 1", 0.005,                             \
      logl(binomial_from(300, 1000, t)))                                                           \
    X(student_mean, "one ~ student_t(900, t, 1), right_censored = 1", -99,                         \
      logl(integral(student_density, 900, 1 - t, 6)))                                              \
    X(student_shape, "one ~ student_t(t, -99, 1), right_censored = 1", 900,                        \
      logl(integral(student_density, t, 100, 6)))
/* clang-format on */

#define ORACLE(name, line, at, log_lik)                                                            \
    static wide name##_oracle(wide t)                                                              \
    {                                                                                              \
        (void)t;                                                                                   \
        return log_lik;                                                                            \
    }
EXTREMES(ORACLE)

typedef struct extreme {
    const char *line;
    double at;
    wide (*log_lik)(wide);
} extreme;

#define ENTRY(name, line, at, log_lik) {line, at, name##_oracle},
static const extreme CASES[] = {EXTREMES(ENTRY)};

/* Each column holds one number throughout. */
static tokui_table *level_table(void)
{
    static const struct {
        const char *name;
        double value;
    } COLUMNS[] = {{"zero", 0}, {"one", 1}, {"two", 2}, {"three", 3}, {"many", 300}, {"unit", 1}};
    tokui_table *table = NULL;
    tokui_error err;
    assert_ok(tokui_table_new("data", ROWS, &table, &err), err);
    for (size_t c = 0; c < COUNT(COLUMNS); c++) {
        double values[ROWS];
        for (size_t i = 0; i < ROWS; i++)
            values[i] = COLUMNS[c].value;
        assert_ok(tokui_table_add_numbers(table, COLUMNS[c].name, values, &err), err);
    }
    return table;
}

static void check_model(const char *text, double at, double value, double derivative)
{
    tokui_table *table = level_table();
    tk_model *model = NULL;
    tokui_error err;
    assert_ok(try_model(text, table, &model, &err), err);
    const subject s = with_work(model, text);
    double w[MAX_DIM] = {at}, gradient[MAX_DIM], rows[ROWS];
    tk_density density;
    s.model->type->evaluate(s.model, s.work, w, (tk_powers){0, 1}, &density, gradient);
    s.model->type->pointwise(s.model, s.work, w, 0, ROWS, rows);
    const double tolerance = 1e-11 * (1 + fabs(value));
    expect_near(text, "the mean log-likelihood", density.log_lik / ROWS, value, tolerance);
    expect_near(text, "the last row's", rows[ROWS - 1], value, tolerance);
    expect_near(text, "the derivative", gradient[0] / ROWS, derivative,
                1e-7 * (1 + fabs(derivative)));
    tk_model_free(s.model);
    tokui_table_free(table);
}

TEST(far_points_keep_their_values_and_derivatives)
{
    /* The engine treats one number and one a row apart. */
    static const char *const DEFINITIONS[] = {"t = p", "t = p * unit"};
    if (LDBL_MAX_EXP <= DBL_MAX_EXP)
        skip();
    for (const extreme *c = CASES; c < CASES + COUNT(CASES); c++) {
        const wide h = 1e-6L * fminl(1, fabsl(c->at)),
                   derivative = (c->log_lik(c->at + h) - c->log_lik(c->at - h)) / (2 * h);
        const double value = (double)c->log_lik(c->at);
        for (tk_isa isa = TK_ISA_PORTABLE; isa <= TK_ISA_AVX512; isa++)
            for (size_t d = 0; d < COUNT(DEFINITIONS); d++) {
                char text[512];
                use_isa(isa);
                snprintf(text, sizeof text, "param p ~ normal(0, 1)\n%s\n%s", DEFINITIONS[d],
                         c->line);
                check_model(text, c->at, value, (double)derivative);
            }
    }
}

TEST_MAIN(CASE(far_points_keep_their_values_and_derivatives))
