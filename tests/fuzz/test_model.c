/* Any text is either refused with a message or a model whose engine agrees with its graph. */
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "language/models.h"
#include "model/language/graph/data.h"

enum { ROWS = 11, MAX_NODES = 20000 };

typedef struct fixture {
    tokui_table *table;
    tokui_error err;
    size_t accepted;
} fixture;

/* The graph as it was written, one node and one row at a time. */
static tk_density evaluate_plainly(const tk_model_graph *model, const tk_frame *frame,
                                   const double *w, tk_arena *arena, double *largest)
{
    const double **inputs = NULL;
    tokui_error err;
    assert_ok(tk_data_read(model, frame, true, arena, &inputs, &err), err);
    tk_walk walk = {.graph = &model->graph, .arena = arena};
    tk_density density = {0};
    for (size_t r = 0; r <= model->response_count; r++) {
        const tk_ref root = r ? model->responses[r - 1].log_density : model->log_prior;
        const tk_ref_list nodes = tk_walk_from(&walk, &root, 1);
        for (size_t row = 0; row < (r ? frame->n : 1); row++) {
            tk_evaluate_nodes(&model->graph, nodes, &(tk_leaves){w, NULL, inputs, row},
                              walk.values);
            *(r ? &density.log_lik : &density.log_prior) += walk.values[root];
            for (size_t at = 0; at < nodes.count; at++) {
                const double size = fabs(walk.values[nodes.refs[at]]);
                if (!tk_is_constant(&model->graph, nodes.refs[at]) || isfinite(size))
                    *largest = size > *largest || isnan(size) ? size : *largest;
            }
        }
    }
    return density;
}

static void exercise(subject s, const tk_frame *frame)
{
    const tk_model *model = s.model;
    tk_arena *arena = &s.model->arena;
    double *w = TK_NEW(arena, double, model->dim), largest = 1;
    double *out = TK_NEW(arena, double, model->dim + model->output_count + ROWS);
    double *draws = TK_NEW(arena, double, 2 * model->response_count * ROWS);
    tk_random random = tk_random_seed(1);
    tk_density got;
    if (!model->improper)
        model->type->draw_prior(model, s.work, &random, w);
    for (size_t i = 0; i < model->dim; i++)
        w[i] = tk_random_uniform(&random) - 0.5;
    model->type->outputs(model, s.work, w, out);
    model->type->pointwise(model, s.work, w, 8, ROWS - 8, out);
    model->type->draw_responses(model, s.work, w, &random, draws,
                                draws + model->response_count * ROWS);
    model->type->evaluate(model, s.work, w, (tk_powers){1, 0}, &got, out);
    model->type->evaluate(model, s.work, w, (tk_powers){1, 1}, &got, out);
    const tk_density want =
        evaluate_plainly(tk_language_model_graph(model), frame, w, arena, &largest);
    /* Regrouping changes the rounding, which counts only beside huge or undefined values. */
    if (largest < 1e4 && isfinite(want.log_prior + want.log_lik)) {
        expect_near(s.text, "the log prior", got.log_prior, want.log_prior, 1e-6 * largest);
        expect_near(s.text, "the log-likelihood", got.log_lik, want.log_lik, 1e-6 * largest);
    }
}

static const char *try_text(fuzz_bytes input, const char *path, void *context)
{
    (void)path;
    fixture *f = context;
    const tk_frame frame = tk_frame_whole(f->table);
    tk_model *model = NULL;
    tk_arena arena = {0};
    tk_columns columns;
    const tokui_status named = tk_compile_columns(&(tk_model_text){.source = {"m", input.data}},
                                                  f->table, &arena, &columns, &f->err);
    tk_arena_free(&arena);
    f->err.message[0] = '\0';
    if (try_model(input.data, f->table, &model, &f->err) != TOKUI_OK) {
        assert_true(f->err.status == TOKUI_EDATA && strlen(f->err.message) > 10);
        f->err.message[strcspn(f->err.message, "'\n")] = '\0';
        return f->err.message;
    }
    assert_int_equal(named, TOKUI_OK);
    f->accepted++;
    if (tk_language_model_graph(model)->graph.count < MAX_NODES)
        exercise(with_work(model, input.data), &frame);
    tk_model_free(model);
    return "accepted";
}

TEST(mutated_models)
{
    static const fuzz_bytes SAMPLES[] = {
        FUZZ_LITERAL("const k = 3\nparam w[k] ~ dirichlet(1)\nparam v[k] ~ inv_gamma(3, 20)\n"
                     "param ordered m[k] ~ normal(20, sqrt(v / 0.1))\n"
                     "y ~ mixture(w, normal(m, sqrt(v))) T[-9, ]\n"),
        FUZZ_LITERAL(
            "param t ~ half_cauchy(5) # a\nparam z[group, 2] ~ normal(0, [1, t])\n"
            "e = t * z[:, 1]; log(positive) ~ student_t(3, e[group] + z['a', 2], sd(x))\n"),
        FUZZ_LITERAL("param R[2, 2] ~ lkj_corr(2)\nparam u[3, 2] ~ multi_normal(0, R)\n"
                     "[x, y] ~ multi_normal_cholesky(u[kind], diag_matrix([1, 2]))\n"
                     "flag + 1 ~ ordered_logistic(x, u[1])\n"),
        FUZZ_LITERAL("param A[2, 2], b[2] ~ flat()\n[x, y] ~ normal(A' * [`my x`, 1] - b[1:2], 1)\n"
                     "count ~ binomial(trials, group == \"a\" ? inv_logit([x, y] * b) : 0.5)\n")};
    static const char *const WORDS[] = {
        "param ",     "const ", "ordered ", " ~ ",   " = ",    "[",       "]",
        "(",          ")",      ", ",       ":",     "'",      "T[0, 1]", "\n",
        "-",          "^",      "0",        "1e308", "inf",    "group",   "x",
        "kind",       "sum(",   "`",        "/*",    "flat()", "?",       "mixture(0.5, ",
        "poisson(1)", NULL};
    fixture f = {.table = sample_table(ROWS)};
    const fuzz_plan plan = {"models", try_text, &f, SAMPLES, COUNT(SAMPLES), WORDS, 10000};
    assert_true(fuzz_run(&plan) > 30);
    assert_true(f.accepted > 10);
    tokui_table_free(f.table);
}

/* Mutation seldom gets past the parser, so these follow a grammar. Each capital after $ is a rule:
 * Scalar, Vector, Matrix, Positive, Law, Discrete law, Prior of a scalar. The first two choices of
 * a rule end the recursion. */
/* clang-format off */
static const char *const RULES[][40] = {
    {"S", "a", "x", "s", "0", "1", "-2", "0.5", "kind", "flag", "($S + $S)", "($S - $S)", "$S * $S",
     "$S / $P", "-$S", "($S)^2", "($S)^3", "$P^$S", "log($P)", "tanh($S)", "sum($V)", "$V[2]",
     "$V[kind]", "$V[group]", "$M[kind, 1]", "$M[group, kind]", "($S > 0.123 ? $S : $S)", "abs($S)",
     "max($S, $S)", "log_sum_exp($V)", "dot($V, $V)", "log1p_exp($S)", "log1m(inv_logit($S))",
     "mean($V)", "$P", "$V"},
    {"V", "b", "w", "[$S, $S, $S]", "($V + $V)", "($V .* $V)", "($S * $V)", "exp($V)", "($M * $V)",
     "softmax($V)", "$M[kind]", "$M[:, 2]", "cumulative_sum($V)", "append_row($S, $V[2:3])"},
    {"M", "A", "A'", "[$V, $V, $V]", "($M * $M)", "($M + $V)", "($S * $M)"},
    {"P", "s", "trials", "2", "exp($S)", "inv_logit($S)", "sqrt($P)", "($P + $P)", "($P * $P)",
     "(1 / $P)", "(1 + ($S)^2)", "w[kind]", "Phi($S)"},
    {"L", "normal($S, $P)", "gamma($P, $P)", "student_t($P, $S, $P)", "lognormal($S, $P)",
     "weibull($P, $P)", "uniform(-$P, 3 + $P)", "logistic($S, $P) T[-$P, 3 + $P]",
     "mixture(w, cauchy($V, $P))", "mixture(inv_logit($S), $L, $L)",
     "mixture(w, $L, $L, $L) T[0.1, ]"},
    {"D", "poisson($P)", "neg_binomial_2_log($S, $P)", "binomial(trials, inv_logit($S))",
     "poisson_log($S) T[, 8]",
     "mixture(0.5, ordered_logistic($S, [0, $P]), $D)", "mixture(0.3, $D, $D)",
     "mixture(0.5, categorical_logit($V), $D)"},
    {"R", "normal(0, 1)", "uniform(-s, 1)", "normal(0, s) T[-1, ]", "mixture(w, $R, $R, $R)"}};
/* clang-format on */

static void expand(const char *pattern, int depth, tk_random *random, tk_text *text)
{
    for (const char *at = pattern; *at; at++) {
        if (*at != '$') {
            tk_text_append(text, at, 1);
            continue;
        }
        const char *const *rule = RULES[0];
        for (size_t r = 0; r < COUNT(RULES); r++)
            rule = *RULES[r][0] == at[1] ? RULES[r] : rule;
        size_t choices = 2;
        while (depth > 0 && rule[choices + 1])
            choices++;
        expand(rule[1 + tk_random_index(random, choices)], depth - 1, random, text);
        at++;
    }
}

TEST(grammatical_models)
{
    enum { MODELS = 1000 };
    tk_random random = tk_random_seed(1);
    fixture f = {.table = sample_table(ROWS)};
    for (int i = 0; i < MODELS; i++) {
        tk_text text = {0};
        expand("param a, b[3] ~ $R\nparam s ~ gamma(2, 2)\nparam w[3] ~ dirichlet(s)\n"
               "param A[3, 3] ~ normal(0, 1)\npositive ~ $L\ncount ~ $D\n",
               1 + i % 5, &random, &text);
        use_isa((tk_isa)(i % 3));
        try_text((fuzz_bytes){text.data, text.length}, NULL, &f);
        tk_text_free(&text);
    }
    assert_true(f.accepted > MODELS / 2);
    tokui_table_free(f.table);
}

TEST_MAIN(CASE(mutated_models), CASE(grammatical_models))
