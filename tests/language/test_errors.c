/* What is refused, and in which words. */
#include "base/text.h"
#include "language/models.h"
#include "model/language/scalar_distribution.h"

static void check_refusal(const char *text, const char *want)
{
    tokui_table *table = sample_table(12);
    tk_model *model = NULL;
    tokui_error err = {0};
    if (try_model(text, table, &model, &err) != TOKUI_EDATA || !strstr(err.message, want))
        fail_msg("for\n%.300s\nwanted \"%s\" in\n%s", text, want, err.message);
    tokui_table_free(table);
}

TEST(a_message_has_the_place_a_caret_and_a_suggestion)
{
    check_refusal("param sigma ~ half_normal(1)\ny ~ normal(身長, sgima) # spread",
                  "m, line 2, column 16: 'sgima' is not declared, and data has no such column; did "
                  "you mean 'sigma'?\n"
                  "    y ~ normal(身長, sgima) # spread\n"
                  "                     ^");
}

/* clang-format off */
TEST(syntax)
{
    static const char *const CASES[][2] = {
        {"", "m: there is no response"},
        {"y ~ normal(0, 1\nparam a ~ flat()", "line 1, column 11: this '(' is not closed"},
        {"y ~ normal(0, 1))", "column 17: expected an operator or the end of the line, not ')'"},
        {"y ~ normal(0 1)", "expected ',' or ')', not '1'"},
        {"y ~ normal(0, )", "expected a number, a name or '('"},
        {"y ~", "column 4: expected a number, a name or '(' before the end"},
        {"y ~ normal(2x, 1)", "write 2 * x"},
        {"y ~ normal(1e999, 1)", "too large"},
        {"y ~ normal(`x, 1)", "quotation is not closed"},
        {"/* y", "comment is not closed"},
        {"y ~ normal(x $ 2, 1)", "no meaning here"},
        {"y \uFF5E normal(0, 1)", "not ASCII"},
        {"y ~ normal(mu = 0, sigma = 1)", "by position"},
        {"y ~ normal((1, 2), 1)", "a vector is written [a, b]"},
        {"y ~ normal(0 < x < 1, 1)", "do not chain"},
        {"y ~ normal(0, 1) T[0]", "two bounds"},
        {"param a\ny ~ normal(a, 1)", "line 1, column 8: expected '~' and a prior"},
        {"param s<lower=0> ~ normal(0, 1)", "T[0, ]"},
        {"parm a ~ normal(0, 1)", "a line starts with `param`"},
        {"m <- 1", "write = for <-"},
        {"b[1] = 2", "only a plain name"},
        {"data {\n int N;\n}", "no blocks"},
        {"real<lower=0> s;", "no types"},
        {"vector[3] b;", "no types"},
        {"for (i in 1:N) y[i] ~ normal(0, 1)", "no loops"},
        {"generated quantities {}", "no blocks"},
        {"param a = normal(0, 1)", "normal(0, 1) or flat(), not '='"},
        {"logit(p) = x", "p = inv_logit("},
        {"y ~ x + (1 | group)", "`param a[group] ~ normal(0, tau)`"},
        {"y ~ normal(x > 0 & x < 1, 1)", "write &&"},
        {"y ~ normal(1 if x else 0, 1)", "condition ? a : b"},
        {"y ~ normal(my x, 1)", "with spaces goes in `backticks`"},
        {"y ~ normal(0, 1) T(0, )", "T[0, ]"},
        {"target += 1", "no target"}};
    for (size_t i = 0; i < COUNT(CASES); i++)
        check_refusal(CASES[i][0], CASES[i][1]);
}

TEST(meaning)
{
    static const char *const CASES[][2] = {
        {"mu ~ normal(0, 1)", "a parameter's line starts with `param`"},
        {"a ~ normal(0, 2)", "its one prior"},
        {"param a ~ flat()", "already declared on line 1"},
        {"p = q + 1\nq = p", "in terms of itself"},
        {"param s ~ normal(0, s)", "in terms of itself"},
        {"const c = a", "a const cannot depend"},
        {"y ~ nromal(0, 1)", "did you mean 'normal'?"},
        {"y ~ normal", "expected '('"},
        {"y ~ a + x", "'regression(y ~ x)'"},
        {"y ~ dnorm(0, 1)", "not the precision"},
        {"count ~ negbinomial(1, 1)", "write neg_binomial_2(mean, phi)"},
        {"count ~ pm.ZeroInflatedPoisson(0.5, 1)", "zero_inflated(p, poisson(mean))"},
        {"y ~ censored(normal(0, 1), flag)", "right_censored = !event"},
        {"m = normal_lccdf(y, 0, 1)", "right_censored"},
        {"m = pm.HalfNormal(\"m\", 1)", "only to the right of ~"},
        {"m = plogis(x)", "write inv_logit"},
        {"m = np.exp(x)", "did you mean 'exp'?"},
        {"m = a(x - 1)", "a product needs *"},
        {"m = b[i]", "a[group] for a[group[i]]"},
        {"m = group == north", "a level goes in quotes"},
        {"param c[J] ~ flat()", "a size is a number, a const, or a column"},
        {"param c[gruop] ~ flat()", "did you mean 'group'?"},
        {"y ~ normal_id_glm(x, a, b, 1)", "write normal(a + X * b, sigma)"},
        {"y ~ multi_normal(b, 1)", "for a vector"},
        {"[x, y] ~ multi_normal(0, 1)", "expected a 2 by 2 matrix, not a number"},
        {"[x, y] ~ multi_normal(0, [[1, 2], [2, 1]])", "positive definite"},
        {"[x, y] ~ multi_normal(0, [[1, 0], [0.5, 1]])", "symmetric"},
        {"[x, y] ~ multi_normal(0, [[1, a], [0.5, 1]])", "symmetric"},
        {"[x, y] ~ multi_normal_cholesky(0, [[1, 0.5], [0, 1]])", "0 above its diagonal"},
        {"y ~ mixture(0.5, multi_normal(0, 1), normal(0, 1))", "truncated, ordered or mixed"},
        {"param L[2, 3] ~ lkj_corr(1)", "a square matrix"},
        {"param L[2, 2] ~ lkj_corr(0)", "eta must be positive"},
        {"group ~ ordered_logistic(a, [0, 1])", "text has no order"},
        {"kind ~ ordered_logistic(a, [1, 0])", "above the last"},
        {"y ~ normal(0)", "normal(mu, sigma) takes 2 arguments, not 1"},
        {"y ~ normal(0, -1)", "normal's sigma must be positive, not -1"},
        {"y ~ normal(inf, 1)", "must be finite"},
        {"y ~ uniform(3, -3)", "above the first argument"},
        {"y ~ normal(thanh(x), 1)", "did you mean 'tanh'?"},
        {"y ~ normal(exp(x, 2), 1)", "exp takes 1 argument, not 2"},
        {"y ~ normal(normal(0, 1), 1)", "only to the right of ~"},
        {"y ~ normal(log(-1), 1)", "the result of 'log' must be a finite number, not nan"},
        {"y ~ normal(sum(x), 1)", "over a column's rows"},
        {"y ~ normal(mean(a * x), 1)", "depends on a parameter"},
        {"y ~ normal(b * x, 1)", "a vector of 3, but the response is a number"},
        {"y ~ normal(z, 1)", "as in theta[group]"},
        {"y ~ normal(sum(b + [1, 2]), 1)", "a vector of 3 and a vector of 2"},
        {"y ~ normal([x, y] * b, 1)", "no matrix product"},
        {"y ~ normal(b[0], 1)", "from 1 to 3, not 0"},
        {"y ~ normal(b[a], 1)", "cannot depend on a parameter"},
        {"y ~ normal(b[1, 1], 1)", "takes one index"},
        {"y ~ normal(a[1], 1)", "takes no index"},
        {"y[1] ~ normal(a, 1)", "a line holds for every row"},
        {"y ~ normal(z[\"d\"], 1)", "column 'group' has no level 'd'"},
        {"y ~ normal(group == \"A\", 1)", "has no level 'A'"},
        {"y ~ normal(b[1:2][group], 1)", "has 3 levels, but there are 2 elements"},
        {"y ~ normal(\"x\", 1)", "`backticks`"},
        {"y ~ normal(y * a, 1)", "depends on that column itself"},
        {"y ~ normal(x, 1)\nx ~ normal(0, 1)", "must come after"},
        {"y ~ normal(0, 1)\n2 * y ~ normal(0, 1)", "already has a distribution"},
        {"cos(y) ~ normal(0, 1)", "must be a column"},
        {"y ~ flat()", "only a prior"},
        {"y ~ mixture([0.5, 0.6], normal([0, 1], 1))", "must sum to 1, not 1.1"},
        {"y ~ mixture(exp(b), normal(b, 1))", "give them a dirichlet prior"},
        {"y ~ mixture([0.5, 0.5], normal(b, 1))", "there are 3 components"},
        {"y ~ mixture(0.5, normal(0, 1), poisson(1))", "a discrete and a continuous"},
        {"y ~ normal(0, 1) T[2, 1]", "leaves nothing"},
        {"flag ~ bernoulli(0.5) T[1, ]", "cannot be truncated"},
        {"count ~ binomial(a, 0.5)", "trials cannot depend"},
        {"param k ~ poisson(3)", "must be continuous"},
        {"param c ~ normal(x, 1)", "cannot change from row to row"},
        {"param c ~ normal(b, 1)", "'c' is declared as a number"},
        {"param c[2.5] ~ flat()", "a size must be a whole number"},
        {"param c[2, 2, 2] ~ flat()", "one size"},
        {"param w ~ dirichlet(1)", "of a vector"},
        {"param w[2] ~ dirichlet([1, 1, 1])", "the simplex has 2"},
        {"param ordered c ~ flat()", "only a vector"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "param a, b[3], z[group] ~ normal(0, 1)\n%s\nshare ~ beta(1, 1)", CASES[i][0]);
        check_refusal(text, CASES[i][1]);
    }
}

TEST(data)
{
    static const char *const CASES[][2] = {
        {"\nkind ~ bernoulli(0.5)",
         "data, row 2, column 'kind': bernoulli needs a value of at most 1, not 2 (m, line 2)"},
        {"share ~ poisson(1)", "row 1, column 'share': poisson needs a whole number"},
        {"count ~ gamma(1, 1)", "gamma needs a value above 0, not 0"},
        {"count ~ binomial(kind, 0.5)", "row 2, column 'count': binomial needs a value of at most"},
        {"flag ~ binomial(positive, 0.5)", "binomial's N must be a whole number"},
        {"y ~ normal(0, 1) T[0, ]", "row 2, column 'y': normal needs a value of at least 0"},
        {"param a ~ flat()\ny ~ uniform(0, a)", "uniform needs a value of at least 0"},
        {"count ~ mixture(0.5, uniform(0, 1), uniform(5, 9))", "some component's support, not 3"},
        {"y ~ normal(0, count)", "row 1, column 'count': normal's sigma must be positive, not 0"},
        {"y ~ normal(log(count), 1)",
         "column 'count': the result of 'log' must be a finite number"},
        {"param a ~ flat()\ny ~ normal(a / count, 1)", "a divisor must be above or below 0"},
        {"y ~ normal([1, 2][kind], 1)", "row 3, column 'kind': an index or a category goes by"},
        {"kind ~ binomial(2, 0.5)\ncount ~ gamma(1, 1)", "row 3, column 'kind'"},
        {"count ~ categorical([0.5, 0.5])", "from 1 to 2, not 0"},
        {"[share, positive] ~ dirichlet(1)", "dirichlet needs a value below 1"},
        {"y ~ normal(by_level(x, group)[group], 1)", "row 4, column 'x': by_level needs the same"},
        {"y ~ normal(group, 1)", "row 1, column 'group': 'b' is not a finite number"},
        {"group ~ bernoulli(0.5)", "or as (group == \"a\")"},
        {"param b[group] ~ flat()\ny ~ normal(b[kind], 1)", "'1' is not a level"}};
    for (size_t i = 0; i < COUNT(CASES); i++)
        check_refusal(CASES[i][0], CASES[i][1]);
}
/* clang-format on */

static void check_repeated(const char *start, const char *piece, size_t count, const char *want)
{
    tk_text text = {0};
    tk_text_printf(&text, "%s", start);
    for (size_t i = 0; i < count; i++)
        for (const char *at = piece; *at; at++)
            if (*at == '%' || *at == '$')
                tk_text_printf(&text, "%zu", i + (*at == '$'));
            else
                tk_text_append(&text, at, 1);
    check_refusal(text.data, want);
    tk_text_free(&text);
}

TEST(limits)
{
    static const char *const NESTING[] = {"(", "-", "[", "exp(", "2^", "1?1:", "x[", "mixture(1,"};
    for (size_t i = 0; i < COUNT(NESTING); i++)
        check_repeated("y ~ ", NESTING[i], 50000, "nested more than 200 deep");
    check_repeated("y ~ x", "'", 50000, "nested more than 200 deep");
    check_repeated("", "# comment\n", 110000, "larger than 1 MB");
    check_refusal("param b[1000, 101] ~ flat()\ny ~ normal(0, 1)", "the limit is 100000");
    check_refusal("param b[1e9] ~ flat()\ny ~ normal(0, 1)", "from 1 to 100000");
    check_repeated("y ~ normal(0, 1)\n", "v% = rep_vector(1, 100000)\n", 400,
                   "elements, the limit");
}

TEST(too_much_derived_data_is_refused_before_it_is_computed)
{
    tokui_table *table = sample_table(50000);
    tk_model *model = NULL;
    tokui_error err;
    assert_int_equal(
        try_model("knots = cumulative_sum(rep_vector(1, 50000))\ny ~ normal(sum(x - knots), 1)",
                  table, &model, &err),
        TOKUI_EDATA);
    assert_non_null(strstr(err.message, "the limit is 2000000000 in all"));
    tokui_table_free(table);
}

TEST(a_long_sum_is_not_nesting)
{
    tk_text text = {0};
    tk_text_printf(&text, "param a ~ flat()\ny ~ normal(0");
    for (int i = 0; i < 5000; i++)
        tk_text_printf(&text, " + a * x");
    tk_text_printf(&text, ", 1)");
    const subject s = build(text.data, 1);
    assert_near(density_at(s, &(double){1e-3}).log_lik,
                -pow(y_at(0) - 5 * x_at(0), 2) / 2 - log(2 * M_PI) / 2, 1e-11);
    tk_model_free(s.model);
    tk_text_free(&text);
}

TEST(a_lone_distribution_has_numbers_for_arguments)
{
    static const char *const CASES[][2] = {
        {"normal(mu, 1)", "Q, line 1, column 8: expected a number"},
        {"normal([0, 1], 1)", "one proper distribution"},
        {"flat()", "one proper distribution"},
        {"normal(0, 1) 2", "expected an operator or the end"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        tk_arena arena = {0};
        tk_scalar_distribution *scalar = NULL;
        tokui_error err;
        assert_int_equal(tk_scalar_distribution_parse("Q", CASES[i][0], &arena, &scalar, &err),
                         TOKUI_EDATA);
        assert_non_null(strstr(err.message, CASES[i][1]));
        tk_arena_free(&arena);
    }
}

TEST_MAIN(CASE(a_message_has_the_place_a_caret_and_a_suggestion), CASE(syntax), CASE(meaning),
          CASE(data), CASE(limits), CASE(too_much_derived_data_is_refused_before_it_is_computed),
          CASE(a_long_sum_is_not_nesting), CASE(a_lone_distribution_has_numbers_for_arguments))
