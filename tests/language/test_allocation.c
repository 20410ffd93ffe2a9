/* A failed allocation anywhere in the compiler or the engine is reported, and leaks nothing. */
#include "base/text.h"
#include "language/models.h"
#include "support/starve.h"

typedef struct job {
    const char *text;
    const tokui_table *table;
} job;

/* The density and gradient at one point, and a draw of the responses, stand for the model. */
static tokui_status describe(tk_model *model, char **report, tokui_error *err)
{
    void *work = model->type->work_new(model, &model->arena);
    if (!work)
        return tk_no_memory(err);
    double w[MAX_DIM], gradient[MAX_DIM], responses[256], means[256];
    tk_random random = tk_random_seed(1);
    tk_density density;
    model->type->draw_prior(model, work, &random, w);
    model->type->evaluate(model, work, w, (tk_powers){1, 1}, &density, gradient);
    model->type->draw_responses(model, work, w, &random, responses, means);
    tk_text text = {0};
    tk_text_printf(&text, "%s %a %a %a", model->prior, density.log_prior, density.log_lik, *means);
    for (size_t i = 0; i < model->dim; i++)
        tk_text_printf(&text, " %a", gradient[i]);
    for (size_t i = 0; i < model->output_count; i++)
        tk_text_printf(&text, " %s", model->output_names[i]);
    return tk_text_finish(&text, report, err);
}

static tokui_status compile(const void *input, char **report, tokui_error *err)
{
    const job *asked = input;
    tk_arena arena = {0};
    tk_columns columns;
    tk_model *model = NULL;
    tokui_status status = tk_compile_columns(&(tk_model_text){.source = {"m", asked->text}},
                                             asked->table, &arena, &columns, err);
    if (status == TOKUI_OK)
        status = try_model(asked->text, asked->table, &model, err);
    if (status == TOKUI_OK)
        status = describe(model, report, err);
    tk_model_free(model);
    tk_arena_free(&arena);
    return status;
}

TEST(in_every_kind_of_line)
{
    static const char *const TEXTS[] = {
        "log(positive) ~ normal(X * b + u[group] + (group == \"a\"), s)\n"
        "X = [1, (x - mean(x)) / sd(x), by_level(kind, group)[group]]\n"
        "param b[size(X)], u[group] ~ student_t(3, 0, 1); param s ~ cauchy(0, 1) T[0, ]",
        "const k = 2; param w[k] ~ dirichlet(1); param ordered m[k] ~ normal(0, 1)\n"
        "y ~ mixture(w, normal(m, x > 0 ? 1 : 2)) T[-9, 9]\n"
        "count ~ mixture(w[1], poisson(0), neg_binomial_2_log(m[1:2]' * w, 2))",
        "param R[2, 2] ~ lkj_corr(2); param s[2] ~ half_normal(1)\n"
        "param u[group, 2] ~ multi_normal(0, quad_form_diag(R, s))\n"
        "[x, y] ~ multi_normal(u[group], R)",
        "param ordered c[2] ~ normal(0, 1); param A[group, year] ~ normal(0, 1)\n"
        "year ~ categorical_logit(A[\"a\"]); p = softmax(cumulative_sum(c))\n"
        "kind ~ ordered_logistic(A[group, year], c); flag ~ bernoulli(inv_logit(sum(append_row(p, "
        "x))))"};
    tokui_table *table = sample_table(60);
    for (size_t i = 0; i < COUNT(TEXTS); i++)
        fail_each_place(compile, &(job){TEXTS[i], table});
    tokui_table_free(table);
}

TEST_MAIN(CASE(in_every_kind_of_line))
