/* What lines mean: values worked out by hand, names, simulation and other rows. */
#include "language/models.h"
#include "model/language/effects/effects.h"

enum { ROWS = 12 };
static const double W[] = {0.3, -0.7, 1.1, 0.5, -0.2, 0.9, 0.4, -1.3};

static double log_normal(double y, double mean, double sd)
{
    return -pow((y - mean) / sd, 2) / 2 - log(sd * sqrt(2 * M_PI));
}

/* Checks rows 4 and 5 of a model that ends in `y ~ normal(m, 1)`. */
static void check_mean(const char *lines, double fourth, double fifth)
{
    char text[512];
    double rows[ROWS];
    snprintf(text, sizeof text, "%s\ny ~ normal(m, 1)", lines);
    const subject s = build(text, ROWS);
    s.model->type->pointwise(s.model, s.work, W, 0, ROWS, rows);
    expect_near(text, "row 4", rows[4], log_normal(y_at(4), fourth, 1), 1e-12);
    expect_near(text, "row 5", rows[5], log_normal(y_at(5), fifth, 1), 1e-12);
    tk_model_free(s.model);
}

TEST(operators_bind_as_in_stan)
{
    static const struct {
        const char *text;
        double value;
    } CASES[] = {{"m = 1 + 2 * 3", 7},        {"m = -2^2", -4},
                 {"m = 2^-1", 0.5},           {"m = 2^3^0", 2},
                 {"m = 2 ** 3", 8},           {"m = 8 / 4 / 2", 1},
                 {"m = 1 - 2 - 3", -4},       {"m = 1 / 2", 0.5},
                 {"m = 1 < 2 && 3 < 2", 0},   {"m = 1 || 0 && 0", 1},
                 {"m = !0 + 1", 2},           {"m = 0 ? 1 : 0 ? 2 : 3", 3},
                 {"m = .5 + 1e-1 + 2.", 2.6}, {"m = pi - pi()", 0},
                 {"m = round(-2.5)", -3},     {"m = 1 +\n 2\n + 3", 6},
                 {"m = (1 # a\n + 2)", 3},    {"m = 1 /* a */ + 2 // b", 3},
                 {"m = a + 1; a = 2;", 3},    {"\uFEFFm\u00A0=\u3000\u22122\r", -2}};
    for (size_t i = 0; i < COUNT(CASES); i++)
        check_mean(CASES[i].text, CASES[i].value, CASES[i].value);
}

TEST(vectors_and_matrices)
{
    static const struct {
        const char *text;
        double value;
    } CASES[] = {{"A[2, 3]", 6},
                 {"A[2][1]", 4},
                 {"sum(A[:, 2])", 7},
                 {"sum(A[1, 2:])", 5},
                 {"A[1:2, 2:3][2, 1]", 5},
                 {"A'[3, 1]", 3},
                 {"(A * v)[2]", 0},
                 {"(A * A')[1, 2]", 32},
                 {"([1, 1] * A)[3]", 9},
                 {"(A .* v)[2, 2]", -10},
                 {"(A + v)[2, 3]", 7},
                 {"sum(v * v)", 6},
                 {"v' * v", 6},
                 {"v @ v", 6},
                 {"sd(A[1])", 1},
                 {"size(A)", 6},
                 {"append_row(0, v)[3]", -2},
                 {"sum(rep_vector(2, 4))", 8}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        char lines[200];
        snprintf(lines, sizeof lines, "const A = [[1, 2, 3], [4, 5, 6]]\nv = [1, -2, 1]\nm = %s",
                 CASES[i].text);
        check_mean(lines, CASES[i].value, CASES[i].value);
    }
}

TEST(columns_and_levels)
{
    const double x4 = x_at(4), x5 = x_at(5);
    double mean = 0, squares = 0;
    for (size_t i = 0; i < ROWS; i++)
        mean += x_at(i) / ROWS;
    for (size_t i = 0; i < ROWS; i++)
        squares += pow(x_at(i) - mean, 2);
    const double sd = sqrt(squares / (ROWS - 1));
    check_mean("m = `my x` + Sepal.Length + 身長 + X", 4 * x4, 4 * x5);
    check_mean("x = (x - mean(x)) / sd(x)\nm = x", (x4 - mean) / sd, (x5 - mean) / sd);
    check_mean("m = max(count) + min(trials) + max(kind, 2.5)", 14.5, 15);
    check_mean("m = (group == \"a\") + 2 * ('c' != group)", 3, 0);
    check_mean("param b[group] ~ flat()\nm = b[group]", W[1], W[2]);
    check_mean("param b[group] ~ flat()\nm = b[\"c\"] + b[1]", W[2] + W[0], W[2] + W[0]);
    check_mean("param b[3] ~ flat()\nm = b[group] + b[kind]", 2 * W[1], 2 * W[2]);
    check_mean("param b[year] ~ flat()\nm = b[year] - b[1990]", W[1] - W[0], 0);
    check_mean("param b[2] ~ flat()\nm = b[flag + 1]", W[0], W[1]);
    check_mean("param b[group, 2] ~ flat()\nm = dot(b[group], [1, x])", W[2] + W[3] * x4,
               W[4] + W[5] * x5);
    check_mean("param b[group, year] ~ flat()\nm = b[group, year]", W[3], W[4]);
    check_mean("param b[2] ~ flat()\nZ = [1, x]\nm = Z * b + sum(Z * b) + sum(b * Z)",
               3 * (W[0] + W[1] * x4), 3 * (W[0] + W[1] * x5));
    check_mean("u = by_level(kind^2, group)\nm = u[group]", 4, 9);
}

TEST(a_transformed_response_keeps_its_jacobian)
{
    const subject plain = build("param a ~ normal(0, 1)\npositive ~ lognormal(2 * a + 1, 6)", ROWS);
    const subject logged =
        build("param a ~ normal(0, 1)\nz = (log(positive) - 1) / 2\nz ~ normal(a, 3)", ROWS);
    assert_near(density_at(logged, W).log_lik, density_at(plain, W).log_lik, 1e-12);
    assert_string_equal(logged.model->response_names[0], "positive");
    double draws[2][ROWS], means[ROWS];
    for (int k = 0; k < 2; k++) {
        const subject s = k ? logged : plain;
        tk_random random = tk_random_seed(1);
        s.model->type->draw_responses(s.model, s.work, W, &random, draws[k], means);
        tk_model_free(s.model);
    }
    for (size_t i = 0; i < ROWS; i++)
        assert_close(draws[1][i], draws[0][i], 1e-12);
}

TEST(a_mean_is_the_columns_own_or_missing)
{
    static const char *const MODELS[] = {"(y - 1) / 2 ~ normal(3, 1)", "y ~ cauchy(0, 1) T[-9, ]",
                                         "log(positive) ~ student_t(4, 0, 1)"};
    for (size_t i = 0; i < COUNT(MODELS); i++) {
        const subject s = build(MODELS[i], 1);
        tk_random random = tk_random_seed(1);
        double draw = NAN, mean = 0;
        s.model->type->draw_responses(s.model, s.work, W, &random, &draw, &mean);
        assert_true(isfinite(draw) && (i == 0 ? mean == 7 : isnan(mean)));
        tk_model_free(s.model);
    }
}

TEST(outputs_come_in_the_files_order_with_their_levels)
{
    const subject s =
        build("const k = 2\ny ~ normal(theta[group] + m, s)\ntheta = 2 * z\nm = x * s\n"
              "param z[group] ~ normal(0,   # comment\n s)\nparam s ~ half_normal(k)\n"
              "param ordered B[year, k] ~ flat()",
              ROWS);
    static const char *const NAMES[] = {"z[b]",      "z[a]",      "z[c]",      "s",
                                        "B[1990,1]", "B[1990,2]", "B[2000,1]", "B[2000,2]",
                                        "theta[b]",  "theta[a]",  "theta[c]"};
    const double want[] = {
        W[1],     W[2],     W[3],    exp(W[0]), W[4], W[4] + exp(W[5]), W[6], W[6] + exp(W[7]),
        2 * W[1], 2 * W[2], 2 * W[3]};
    double values[COUNT(NAMES)];
    assert_int_equal(s.model->output_count, COUNT(NAMES));
    s.model->type->outputs(s.model, s.work, W, values);
    for (size_t i = 0; i < COUNT(NAMES); i++) {
        assert_string_equal(s.model->output_names[i], NAMES[i]);
        assert_near(values[i], want[i], 1e-15);
    }
    assert_string_equal(s.model->prior, "z[group] ~ normal(0, s); s ~ half_normal(k); "
                                        "ordered B[year, k] ~ flat(); k = 2");
    assert_string_equal(s.model->improper, "the prior of 'B' is flat");
    tk_model_free(s.model);
}

TEST(labels_and_unknown_constants_are_declared)
{
    static const struct {
        const char *line;
        bool has_labels, is_improper;
    } CASES[] = {{"param m[2] ~ normal(0, 1)", true, false},
                 {"param ordered m[2] ~ normal(0, 1)", false, false},
                 {"param ordered m[2] ~ normal([0, 3], 1)", false, true},
                 {"m = [0, 3]", false, false},
                 {"param a[2] ~ normal(0, 1); m = [0, sum(tanh(a * x))]", true, false},
                 {"param a[2] ~ normal(0, 1); m = [0, sum(a * [x, kind])]", false, false}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        char text[200];
        snprintf(text, sizeof text, "%s\ny ~ mixture(0.5, normal(m, 1))", CASES[i].line);
        const subject s = build(text, ROWS);
        assert_int_equal(tk_has_labels(s.model), CASES[i].has_labels);
        assert_int_equal(s.model->improper != NULL, CASES[i].is_improper);
        tk_model_free(s.model);
    }
}

/* A sweep over k reaches such a simplex, which shares its first coordinate with what follows. */
TEST(a_simplex_of_one_element_is_no_group_effect)
{
    static const char *const ORDERS[] = {
        "param w[year, 1] ~ dirichlet(1)\nparam z[group] ~ normal(0, 1)",
        "param z[group] ~ normal(0, 1)\nparam w[year, 1] ~ dirichlet(1)"};
    for (size_t i = 0; i < COUNT(ORDERS); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "param s ~ half_normal(1)\n%s\nv = s * w\ny ~ normal(s * z[group], 1)", ORDERS[i]);
        const subject s = build(text, ROWS);
        const tk_effects *effects = tk_language_model_effects(s.model);
        assert_non_null(effects);
        assert_int_equal(effects->count, 3);
        assert_int_equal(s.model->output_count, 6);
        for (size_t o = 0; o < s.model->output_count; o++)
            assert_int_equal(s.model->is_of_group[o], *s.model->output_names[o] == 'z');
        tk_model_free(s.model);
    }
}

TEST(impossible_points_have_no_density)
{
    static const char *const MODELS[] = {
        "param a ~ flat()\npositive ~ uniform(0, a)",
        "param a ~ flat()\ny ~ normal(0, a - 1)",
        "param a ~ flat()\nflag ~ bernoulli(a * kind * 2)",
        "param a ~ flat()\ny ~ normal(0, 1) T[a, ]",
        "param a ~ flat()\ncount ~ poisson(a * x)",
        "param a ~ flat()\ny ~ normal(0, -a * kind)",
        "param a ~ flat()\nkind ~ categorical([a, a, a] * flag + 0.3)"};
    for (size_t i = 0; i < COUNT(MODELS); i++) {
        const subject s = build(MODELS[i], ROWS);
        assert_false(density_at(s, W).log_lik > -INFINITY);
        tk_model_free(s.model);
    }
}

TEST(large_offsets_and_far_tails_keep_their_digits)
{
    const subject s = build("param a ~ flat()\nyear + 1e9 ~ normal(a, 1e-3)", 1);
    assert_near(density_at(s, &(double){1e9 + 2000}).log_lik, log_normal(0, 0, 1e-3), 1e-12);
    const subject far = build("param a ~ flat()\ny ~ mixture(0.5, normal([a, 3 * a], 1.1))", 1);
    assert_close(density_at(far, &(double){1e12}).log_lik, log_normal(y_at(0), 1e12, 1.1), 1e-14);
    const subject sure = build("param a ~ flat()\nflag ~ bernoulli(inv_logit(a))", 3);
    assert_near(density_at(sure, &(double){800}).log_lik, -800, 1e-12);
    tk_model_free(s.model);
    tk_model_free(far.model);
    tk_model_free(sure.model);
}

/* The sum comes from a factorisation; the residuals here are a billionth of the columns. */
TEST(a_sum_of_squares_keeps_its_digits_beside_an_offset)
{
    enum { MANY = 5000 };
    const subject s = build("param a, b ~ flat()\ny + 3e9 ~ normal(a + b * (x + 1e9), 1)", MANY);
    double want = 0;
    for (size_t i = 0; i < MANY; i++)
        want += log_normal(y_at(i), 0.5 + 3 * x_at(i), 1);
    assert_close(density_at(s, (double[]){0.5, 3}).log_lik, want, 1e-6);
    tk_model_free(s.model);
}

static tokui_table *table_of(const char *const *names, const double (*columns)[2], size_t count)
{
    tokui_table *table = NULL;
    tokui_error err;
    assert_ok(tokui_table_new("new", 2, &table, &err), err);
    for (size_t c = 0; c < count; c++)
        assert_ok(tokui_table_add_numbers(table, names[c], columns[c], &err), err);
    return table;
}

TEST(other_rows_keep_the_fitted_levels_and_statistics)
{
    const subject s =
        build("param b[year] ~ flat()\ny ~ normal(b[year] + x - max(count), 1)", ROWS);
    static const char *const NAMES[] = {"x", "year", "y"};
    static const double COLUMNS[][2] = {{1, 2}, {2000, 2000}, {0, 1}};
    for (int with_responses = 0; with_responses < 2; with_responses++) {
        tokui_table *table = table_of(NAMES, COLUMNS, with_responses ? 3 : 2);
        const tk_frame frame = {table, (const size_t[]){1}, 1};
        tk_model *moved = NULL;
        tokui_error err;
        assert_ok(s.model->type->rebind(s.model, &frame, with_responses, &moved, &err), err);
        const subject other = with_work(moved, "");
        tk_random random = tk_random_seed(1);
        double draw = NAN, mean = NAN;
        moved->type->draw_responses(moved, other.work, W, &random, &draw, &mean);
        assert_near(mean, W[1] + 2 - 6, 1e-15);
        if (with_responses)
            assert_near(density_at(other, W).log_lik, log_normal(1, mean, 1), 1e-13);
        tk_model_free(moved);
        tokui_table_free(table);
    }
    tk_model_free(s.model);
}

TEST(a_multivariate_normal_has_its_quadratic_form)
{
    const subject s =
        build("[x, y] ~ multi_normal([1, 2], quad_form_diag([[1, 0.6], [0.6, 1]], [2, 3]))", 1);
    const double u = (x_at(0) - 1) / 2, v = (y_at(0) - 2) / 3;
    assert_near(density_at(s, W).log_lik,
                -(u * u - 1.2 * u * v + v * v) / (2 * 0.64) - log(2 * M_PI * 6 * 0.8), 1e-14);
    tk_model_free(s.model);
}

TEST(shares_follow_a_dirichlet)
{
    static const double COLUMNS[][2] = {{0.2, 0.6}, {0.8, 0.4}};
    tokui_table *table = table_of((const char *[]){"p", "q"}, COLUMNS, 2);
    tk_model *model = NULL;
    tokui_error err;
    assert_ok(try_model("[p, q] ~ dirichlet([2, 3])", table, &model, &err), err);
    const subject s = with_work(model, "");
    assert_near(density_at(s, W).log_lik, log(12 * 0.2 * 0.64) + log(12 * 0.6 * 0.16), 1e-14);
    tk_random random = tk_random_seed(1);
    double draws[4], means[4];
    model->type->draw_responses(model, s.work, W, &random, draws, means);
    assert_near(draws[0] + draws[2], 1, 1e-15);
    assert_near(means[3], 0.6, 1e-15);
    tk_model_free(model);
    tokui_table_free(table);
}

TEST(later_responses_are_drawn_given_earlier_ones)
{
    enum { MANY = 4000 };
    const subject s = build("param b[group] ~ flat()\ngroup ~ categorical([0.2, 0.5, 0.3])\n"
                            "x ~ normal(b[group] + (group == \"a\"), 2)\ny ~ normal(3 * x, 1)",
                            MANY);
    double *draws = TK_NEW(&s.model->arena, double, (size_t)3 * MANY);
    double *means = TK_NEW(&s.model->arena, double, (size_t)3 * MANY), seconds = 0, squares = 0;
    tk_random random = tk_random_seed(1);
    s.model->type->draw_responses(s.model, s.work, W, &random, draws, means);
    for (size_t i = 0; i < MANY; i++) {
        assert_near(means[MANY + i], W[(size_t)draws[i] - 1] + (draws[i] == 2), 1e-15);
        assert_near(means[(size_t)2 * MANY + i], 3 * draws[MANY + i], 1e-14);
        seconds += draws[i] == 2;
        squares += pow((draws[MANY + i] - means[MANY + i]) / 2, 2);
    }
    assert_near(seconds / MANY, 0.5, 4 * sqrt(0.25 / MANY));
    assert_near(squares / MANY, 1, 4 * sqrt(2.0 / MANY));
    tk_model_free(s.model);
}

TEST(callers_override_constants)
{
    tokui_table *table = sample_table(3);
    const tk_frame frame = {table, (const size_t[]){2, 0}, 2};
    const tk_model_text text = {{"m", "const k = 9\nparam b[k] ~ flat()\ny ~ normal(sum(b), 5)"},
                                1,
                                .options = &(tk_option){"k", "2", 2}};
    tk_model *model = NULL;
    tokui_error err;
    assert_ok(tk_language_model_new(&text, &frame, &model, &err), err);
    assert_near(density_at(with_work(model, ""), W).log_lik,
                log_normal(y_at(2), W[0] + W[1], 5) + log_normal(y_at(0), W[0] + W[1], 5), 1e-13);
    tk_model_free(model);
    tokui_table_free(table);
}

TEST(columns_are_named_with_the_responses_first)
{
    tokui_table *table = sample_table(3);
    const tk_model_text text = {.source = {"m",
                                           "param b[group] ~ normal(mean(count), 1)\n"
                                           "z = log(positive)\nz ~ normal(b[group] * pi * x, 1)"}};
    static const char *const WANT[] = {"positive", "group", "count", "x"};
    tk_arena arena = {0};
    tk_columns columns;
    tokui_error err;
    assert_ok(tk_compile_columns(&text, table, &arena, &columns, &err), err);
    assert_int_equal(columns.responses, 1);
    assert_int_equal(columns.count, COUNT(WANT));
    for (size_t i = 0; i < COUNT(WANT); i++)
        assert_string_equal(table->columns[columns.index[i]].name, WANT[i]);
    tk_arena_free(&arena);
    tokui_table_free(table);
}

TEST(a_graph_needs_no_data_and_shares_its_parts)
{
    const tk_model_text text = {.source = {"m", "param a ~ flat()\n"
                                                "y ~ normal(tanh(a * x) + tanh(x * a), 6 / 3)"}};
    tk_arena arena = {0};
    tk_model_graph model;
    tokui_error err;
    assert_ok(tk_compile_model(&text, NULL, &arena, &model, &err), err);
    const tk_node *nodes = model.graph.nodes, *mean = &nodes[model.responses->dist.arguments[0]];
    assert_true(tk_equals(&model.graph, model.responses->dist.arguments[1], 2));
    assert_true(mean->op == TK_OP_ADD && mean->operand[0] == mean->operand[1]);
    const tk_node *product = &nodes[nodes[mean->operand[0]].operand[0]];
    assert_int_equal(product->operand[0], model.outputs[0].ref);
    assert_string_equal(model.inputs[nodes[product->operand[1]].index].name, "x");
    tk_arena_free(&arena);
}

TEST_MAIN(CASE(operators_bind_as_in_stan), CASE(vectors_and_matrices), CASE(columns_and_levels),
          CASE(a_transformed_response_keeps_its_jacobian),
          CASE(a_mean_is_the_columns_own_or_missing),
          CASE(outputs_come_in_the_files_order_with_their_levels),
          CASE(labels_and_unknown_constants_are_declared),
          CASE(a_simplex_of_one_element_is_no_group_effect),
          CASE(impossible_points_have_no_density),
          CASE(large_offsets_and_far_tails_keep_their_digits),
          CASE(a_sum_of_squares_keeps_its_digits_beside_an_offset),
          CASE(other_rows_keep_the_fitted_levels_and_statistics),
          CASE(a_multivariate_normal_has_its_quadratic_form), CASE(shares_follow_a_dirichlet),
          CASE(later_responses_are_drawn_given_earlier_ones), CASE(callers_override_constants),
          CASE(columns_are_named_with_the_responses_first),
          CASE(a_graph_needs_no_data_and_shares_its_parts))
