/* Tables and specs: any bytes give a result or a message. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "model/families/parts/columns.h"
#include "model/family.h"
#include "support/check.h"

static const char *read_table(fuzz_bytes input, const char *path, void *context)
{
    /* The input's length picks the options, which are mostly left out. */
    static const tokui_table_options OPTIONS[8] = {
        {sizeof *OPTIONS, .encoding = "cp932", .separator = ';', .decimal = ','},
        {sizeof *OPTIONS, .separator = ' ', .decimal = '.'}};
    const tokui_table_options *options = &OPTIONS[input.size % COUNT(OPTIONS)];
    tokui_error *err = context;
    tokui_table *table = NULL;
    if (tokui_table_read(path, options->size ? options : NULL, &table, err) != TOKUI_OK)
        return err->message;
    tk_arena arena = {0};
    const tk_frame frame = tk_frame_whole(table);
    strcpy(err->message, "read");
    assert_true(table->rows > 0);
    for (size_t c = 0; c < table->width; c++) {
        double *values = NULL;
        tk_levels levels;
        if (tk_frame_numbers(&frame, c, &arena, &values, err) == TOKUI_OK)
            for (size_t i = 0; i < frame.n; i++)
                assert_true(isfinite(values[i]));
        if (tk_sorted_levels(&frame, c, &arena, &levels, err) == TOKUI_OK)
            assert_in_range(levels.count, 1, frame.n);
    }
    tk_arena_free(&arena);
    tokui_table_free(table);
    return err->message;
}

TEST(mutated_tables)
{
    static const fuzz_bytes SAMPLES[] = {
        FUZZ_LITERAL("x,y,site\n1,2.5,a\n3,4e2,\"b,c\"\n5,NA,a\n"),
        FUZZ_LITERAL("Title;\r\n;\r\nx;y\r\n1,5;1.200,5\r\n2,5;3\r\n"),
        FUZZ_LITERAL("\"x\" \"y\"\n\"1\" 2 yes\n\"2\"  3 no\n")};
    static const char *const WORDS[] = {",", ";", "\t", "\"", "\n", "NA", "#", " ", "\uFEFF", NULL};
    tokui_error err;
    assert_true(fuzz_run(&(fuzz_plan){"tables", read_table, &err, SAMPLES, COUNT(SAMPLES), WORDS,
                                      3000}) > 10);
}

typedef struct spec_context {
    tokui_table *table;
    tokui_error err;
} spec_context;

static const char *build_spec(fuzz_bytes input, const char *path, void *context)
{
    (void)path;
    spec_context *self = context;
    tk_arena arena = {0};
    tk_spec_list list = {0}, again = {0};
    const tk_family *family = NULL;
    const tk_frame frame = tk_frame_whole(self->table);
    tk_columns columns;
    tk_model *model = NULL;
    strcpy(self->err.message, "built");
    if (tk_spec_expand(input.data, &arena, &list, &self->err) == TOKUI_OK && !list.specs->is_file &&
        tk_family_find(list.specs, &family, &self->err) == TOKUI_OK &&
        family->columns(list.specs, self->table, &arena, &columns, &self->err) == TOKUI_OK &&
        family->build(list.specs, &columns, &frame, &model, &self->err) == TOKUI_OK) {
        assert_ok(tk_spec_expand(list.specs->name, &arena, &again, &self->err), self->err);
        assert_int_equal(again.count, 1);
    }
    tk_model_free(model);
    tk_arena_free(&arena);
    return self->err.message;
}

static void fuzz_specs(fuzz_plan plan)
{
    static const double VALUES[] = {1, 0, 3, 2, 2, 5, 4, 6};
    spec_context context = {0};
    assert_ok(tokui_table_new("t", 5, &context.table, &context.err), context.err);
    for (size_t c = 0; c < 3; c++)
        assert_ok(tokui_table_add_numbers(context.table, (const char *[]){"a", "b", "c"}[c],
                                          VALUES + c, &context.err),
                  context.err);
    assert_ok(
        tokui_table_add_numbers(context.table, "d", (const double[]){0, 1, 1, 0, 1}, &context.err),
        context.err);
    assert_ok(tokui_table_add_text(context.table, "e", (const char *[]){"p", "q", "p", "r", "q"},
                                   &context.err),
              context.err);
    plan.context = &context;
    assert_true(fuzz_run(&plan) > 10);
    tokui_table_free(context.table);
}

TEST(mutated_specs)
{
    static const fuzz_bytes SAMPLES[] = {
        FUZZ_LITERAL("mixture(a + `b`, k=1:3, alpha=[0.5, 2], covariance=diagonal)"),
        FUZZ_LITERAL("polynomial(a ~ b, degree=2, prior=watanabe)"),
        FUZZ_LITERAL("reduced_rank(a + b ~ ., rank=1, intercept=false)"),
        FUZZ_LITERAL("hmm(a, states=2, family=binomial, trials=c)"),
        FUZZ_LITERAL("hmm(a + d, states=2, categorical=d, sequence=e, weights=c, initial=free)"),
        FUZZ_LITERAL("mixture(a + b ~ e, k=2, covariance=spherical, equal=true)"),
        FUZZ_LITERAL("network(a ~ ., hidden=2)"),
        FUZZ_LITERAL("logistic(d ~ a + e, prior_sd=2)"),
        FUZZ_LITERAL("poisson(a ~ e)"),
        FUZZ_LITERAL("latent_class(d + e, k=2)"),
        FUZZ_LITERAL("some/file.model(k=1:2, s=[0.5, 1])"),
        FUZZ_LITERAL("factor(a + b + c, k=1, rotation=promax)")};
    static const char *const WORDS[] = {"(", ")", "[", "]", ":", ",", "=",
                                        "~", "+", "`", ".", "1", NULL};
    fuzz_specs((fuzz_plan){"specs", build_spec, NULL, SAMPLES, COUNT(SAMPLES), WORDS, 5000});
}

TEST(mutated_formulas)
{
    static const fuzz_bytes SAMPLES[] = {
        FUZZ_LITERAL("a ~ b * e - 1 + offset(log(c))"),
        FUZZ_LITERAL("log(c) ~ (b + d)^2 + b %in% e + I(a^2 > 3)"),
        FUZZ_LITERAL("own = a ~ poly(b, 2) + scale(c) + (1 + b | e) + (0 + c || e/d)"),
        FUZZ_LITERAL("a ~ s(b, k=3) + relevel(factor(e), ref=\"q\") + ordered(d)"),
        FUZZ_LITERAL("regression(cbind(a, c - a) ~ ., family=binomial, link=probit, prior_sd=2)"),
        FUZZ_LITERAL("regression(Surv(c, d) ~ a, family=weibull, dispersion=~b)"),
        FUZZ_LITERAL("regression(a | se(c) + cens(d) ~ 1 + (1 | e), group_sd=1)"),
        FUZZ_LITERAL("regression(a ~ b | c, family=hurdle_negative_binomial, weights=d)"),
        FUZZ_LITERAL("regression(e ~ a, family=ordinal, levels=\"r < q < p\")"),
        FUZZ_LITERAL("regression(e ~ ifelse(a > 1, b, 0), family=categorical)"),
        FUZZ_LITERAL("regression(a ~ b + d, upper=c, priors=\"b ~ normal(0, 1) T[0, ]; d = 2\")")};
    static const char *const WORDS[] = {"(", ")",  ":",       "*",  "/",   "^2", " - ", " + ",
                                        "|", "||", "~",       ",",  "=",   "`",  "\"",  ".",
                                        "0", "I(", "factor(", "s(", "(1|", "e",  "b",   NULL};
    fuzz_specs((fuzz_plan){"formulas", build_spec, NULL, SAMPLES, COUNT(SAMPLES), WORDS, 5000});
}

TEST_MAIN(CASE(mutated_tables), CASE(mutated_specs), CASE(mutated_formulas))
