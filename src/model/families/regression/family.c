/* regression(), and its short forms linear(), logistic() and poisson(). */
#include <strings.h>

#include "model/families/regression/regression.h"
#include "model/language/model.h"
#include "model/language/syntax/printer.h"

/* Of the response's spread: a smaller sigma is a perfect fit. */
static const double MIN_NOISE = 1e-10;

/* NULL for regression() itself. */
static const char *family_of(const tk_spec *spec)
{
    return strcasecmp(spec->head, "regression") == 0 ? NULL
           : strcasecmp(spec->head, "linear") == 0   ? "normal"
                                                     : spec->head;
}

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    tk_regression self = {{table, .err = err, .builder.arena = arena}, .spec = spec};
    return tk_regression_read(&self, family_of(spec), columns);
}

/* Sets `*closed` where the model has closed forms. */
static tokui_status start(tk_regression *self, tk_model_matrix *matrix, tk_model **closed)
{
    tk_columns columns;
    TK_TRY(tk_regression_read(self, family_of(self->spec), &columns));
    tk_read_response(self);
    *matrix = tk_model_matrix_of(&self->reader, &self->mean);
    if (tk_formula_failed(&self->reader))
        return self->reader.status;
    return tk_has_closed_form(self, matrix) ? tk_closed_regression(self, &columns, matrix, closed)
                                            : TOKUI_OK;
}

static void describe(const tk_regression *self, tk_model *model)
{
    const tk_response_family *family = self->likelihood.family;
    model->prior = tk_arena_strdup(&model->arena, self->words ? self->words : "no parameters");
    model->coefficient_outputs = self->coefficients;
    tk_warnings_copy(&model->arena, &model->warnings, &self->warnings);
    if (self->has_effects || self->likelihood.zeros == TK_ZERO_INFLATED)
        return;
    tk_language_model_declare_regular(
        model, self->noise - (self->noise > 0),
        self->noise > 0 && !self->line.clauses[TK_UPPER_END] ? MIN_NOISE * self->response_sd : 0);
    if (family->is_log_concave && self->likelihood.link == family->link &&
        self->likelihood.zeros == TK_NO_EXTRA_ZEROS &&
        (!family->dispersion || self->noise_sd > 0 || self->se.expr) && self->prior_count == 0)
        model->geometry = TK_GEOMETRY_LOG_CONCAVE;
}

static tokui_status compile(tk_regression *self, const tk_model_matrix *matrix, tk_model **model)
{
    tk_formula_reader *r = &self->reader;
    tk_regression_lines(self, matrix, NULL);
    for (size_t k = 0; k < self->effects.count; k++)
        tk_report_as(self, &self->population, self->effects.items[k]);
    if (tk_formula_failed(r))
        return r->status;
    const tk_model_text text = {{"the formula", r->main},
                                .syntax = &r->builder.syntax,
                                .reported_count = self->population.count,
                                .reported = self->population.items,
                                .first_effect = self->population.count - self->effects.count};
    tk_model *made = NULL;
    TK_TRY(tk_language_model_new(&text, r->frame, &made, r->err));
    describe(self, made);
    return tk_model_finish(made, TOKUI_OK, model, r->err);
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    (void)columns;
    tk_arena scratch = {0};
    tk_regression self = {{frame->table, frame, err, .builder.arena = &scratch}, .spec = spec};
    tk_model_matrix matrix;
    tk_model *made = NULL;
    tokui_status status = start(&self, &matrix, &made);
    if (status == TOKUI_OK && !made)
        status = compile(&self, &matrix, &made);
    if (status == TOKUI_OK)
        *model = made;
    tk_arena_free(&scratch);
    return status;
}

static tokui_status write_file(const tk_spec *spec, const tk_frame *frame, tk_text *text,
                               tokui_error *err)
{
    tk_arena scratch = {0};
    tk_regression self = {{frame->table, frame, err, .builder.arena = &scratch}, .spec = spec};
    tk_model_matrix matrix;
    tk_model *model = NULL;
    tokui_status status = start(&self, &matrix, &model);
    if (status == TOKUI_OK && model)
        tk_regression_lines(&self, &matrix, (const tk_conjugate *)model);
    else if (status == TOKUI_OK)
        status = compile(&self, &matrix, &model);
    const char *title = tk_formula_text(&self.reader, "%s on %s", spec->text, frame->table->name);
    if (status == TOKUI_OK && tk_formula_failed(&self.reader))
        status = self.reader.status;
    if (status == TOKUI_OK)
        tk_print_model(title, &self.reader.builder.syntax, text);
    tk_model_free(model);
    tk_arena_free(&scratch);
    return status;
}

/* clang-format off */
#define PRIOR_SD {"prior_sd", "N(0, prior_sd^2) on every raw coefficient, the intercept too", 0}
#define OF_NOISE                                                                                   \
    {"noise_scale", "a half-normal prior of this scale on the residual sd", 0},                    \
    {"noise_sd", "a known residual sd", TK_FIXES_SPREAD}
#define OF_ALL                                                                                     \
    {"group_sd", "a half-normal prior of this scale on each group sd", 0},                         \
    {"priors", "in quotes, those that replace the defaults: \"shape ~ gamma(2, 1); x = 1\"",       \
     TK_FIXES_SPREAD},                                                                             \
    {"weights", "a column that says how often each row occurs", TK_NAMES_COLUMN}

static const tk_family_option OPTIONS[] = {
    {"family", "normal, student, lognormal, gamma, weibull, loglogistic, exponential, beta,\n"
               "                  bernoulli, binomial, poisson, negative_binomial, ordinal or categorical;\n"
               "                  zero_inflated_ or hurdle_ may stand before it", TK_SETS_FORM},
    {"link", "identity, log, inverse, logit, probit or cloglog, where the family has it", TK_SETS_FORM},
    {"dispersion", "a formula for the log of sigma or the shape, as in dispersion=~x", TK_SETS_FORM},
    {"zero", "a formula for the logit of an extra zero, as in zero=~x", TK_SETS_FORM},
    {"trials", "a binomial's number of trials, or a column of them", TK_NAMES_COLUMN | TK_SETS_FORM},
    {"se", "a column of known standard errors, for a meta-analysis", TK_NAMES_COLUMN | TK_SETS_FORM},
    {"levels", "the order of a response's words, as in \"low < middle < high\"", TK_SETS_FORM},
    {"event", "1 where the response was seen, and 0 where it is right-censored", TK_NAMES_COLUMN},
    {"right_censored", "a column or a condition: 1 where the value is at least the one given", TK_NAMES_COLUMN},
    {"left_censored", "likewise, where it is at most that", TK_NAMES_COLUMN},
    {"upper", "a column of the upper ends of intervals; a missing end is open", TK_NAMES_COLUMN},
    PRIOR_SD, OF_NOISE, OF_ALL, {0}};
static const tk_family_option LINEAR_OPTIONS[] = {PRIOR_SD, OF_NOISE, OF_ALL, {0}};
static const tk_family_option LINKED_OPTIONS[] = {PRIOR_SD, OF_ALL, {0}};

#define FAMILY(name, usage, example, summary, options)                                             \
    const tk_family tk_##name##_family = {#name, usage, example, summary, options, columns_of,    \
                                          build, write_file, NULL}

FAMILY(regression, "y ~ x*z + (1 | g)", "regression(count ~ dose + (1 | site), family=negative_binomial)",
       "A regression, with a formula as R and lme4 read it. A formula alone is the same.", OPTIONS);
FAMILY(linear, "y ~ a + b", "linear(dist ~ speed)", "regression() with normal noise.", LINEAR_OPTIONS);
FAMILY(logistic, "y ~ .", "logistic(flooded ~ height + soil)", "regression() with family=bernoulli.", LINKED_OPTIONS);
FAMILY(poisson, "y ~ a", "poisson(weeds ~ height)", "regression() with family=poisson.", LINKED_OPTIONS);
/* clang-format on */
