/* A regression's formulas and options, and the columns that they name. */
#include <string.h>

#include "model/families/regression/regression.h"
#include "model/formula/arithmetic.h"
#include "model/formula/parser.h"

const tk_expr *tk_written_value(tk_regression *self, tk_written written)
{
    self->reader.source = written.expr ? written.source : self->reader.source;
    return written.expr ? tk_formula_arithmetic(&self->reader, written.expr) : NULL;
}

static void set(tk_regression *self, tk_written *field, const tk_expr *expr, const char *name)
{
    if (expr && field->expr)
        tk_formula_reject(&self->reader, "%s is given twice: in the formula, and as an option",
                          name);
    if (expr)
        *field = (tk_written){expr, self->reader.source};
}

/* brms writes y | trials(n) + weights(w). */
static void read_addition(tk_regression *self, const tk_expr *call)
{
    const struct {
        const char *name;
        tk_written *field;
    } known[] = {{"trials", &self->trials},
                 {"se", &self->se},
                 {"weights", &self->weights},
                 {"cens", &self->signs}};
    for (size_t k = 0; k < sizeof known / sizeof *known; k++)
        if (tk_is_call_of(call, known[k].name) && call->count == 1) {
            set(self, known[k].field, call->first, known[k].name);
            return;
        }
    tk_formula_refuse(&self->reader, call->at,
                      "after | may stand trials(n), se(s), weights(w) and cens(c); the ends of "
                      "intervals are the option upper=");
}

static const tk_expr *read_surv(tk_regression *self, const tk_expr *call)
{
    tk_formula_reader *r = &self->reader;
    const tk_expr *given[4];
    if (!tk_match_arguments(r, call, (const char *[]){"time", "time2", "event", "type", NULL}, 1,
                            given))
        return call;
    const char *type = given[3] ? given[3]->text : "right";
    const bool is_interval = strcmp(type, "interval2") == 0;
    self->is_surv = true;
    self->is_left_surv = strcmp(type, "left") == 0;
    if ((given[1] && given[2]) || (is_interval && !given[1]) ||
        !(is_interval || self->is_left_surv || strcmp(type, "right") == 0))
        tk_formula_refuse(r, call->at,
                          "write Surv(time, event), Surv(time, event, type = \"left\") or "
                          "Surv(lower, upper, type = \"interval2\")");
    set(self, is_interval ? &self->upper : &self->event, given[1] ? given[1] : given[2],
        "the censoring");
    return given[0];
}

/* cbind(y, n - y) has n trials. */
static const tk_expr *read_cbind(tk_regression *self, const tk_expr *call)
{
    tk_formula_reader *r = &self->reader;
    if (call->count != 2 || !tk_is_column_leaf(call->first) ||
        self->likelihood.family->support != TK_SUCCESSES) {
        tk_formula_refuse(r, call->at,
                          "cbind(successes, failures) starts with a column, and is for "
                          "family=binomial; several responses take reduced_rank() or a model file");
        return call;
    }
    const tk_expr *failures = call->last;
    const bool is_rest = tk_is_chain_of(failures, "-") && failures->count == 2 &&
                         tk_is_column_leaf(failures->last) &&
                         strcmp(failures->last->text, call->first->text) == 0;
    set(self, is_rest ? &self->trials : &self->failures, is_rest ? failures->first : failures,
        "trials");
    return call->first;
}

static void read_left(tk_regression *self, const tk_expr *left)
{
    if (tk_is_chain_of(left, "|") && left->count == 2 && !tk_is_column_leaf(left->last)) {
        const bool are_several = tk_is_chain_of(left->last, "+");
        for (const tk_expr *call = are_several ? left->last->first : left->last; call;
             call = call->next)
            read_addition(self, call);
        left = left->first;
    }
    const tk_expr *inner = tk_is_call_of(left, "I") && left->count == 1 ? left->first : left;
    if (tk_is_call_of(left, "Surv")) {
        left = read_surv(self, left);
    } else if (tk_is_call_of(left, "cbind")) {
        left = read_cbind(self, left);
    } else if (self->likelihood.family->support == TK_SUCCESSES && tk_is_chain_of(inner, "/") &&
               inner->count == 2) {
        set(self, &self->trials, inner->last, "trials");
        left = inner->first;
    }
    self->response = (tk_written){left, self->reader.source};
}

static void read_option(tk_regression *self, const char *name, tk_written *field)
{
    const tk_option *option = tk_spec_option(self->spec, name);
    if (!option)
        return;
    const tk_formula_tree tree = tk_parse_formula(&self->reader, name, option->text);
    if (tree.right)
        tk_formula_refuse(&self->reader, tree.right->at, "%s takes a column, not a formula", name);
    set(self, field, tree.left, name);
}

static tk_side read_formula_option(tk_regression *self, const char *name)
{
    tk_formula_reader *r = &self->reader;
    const tk_option *option = tk_spec_option(self->spec, name);
    const tk_formula_tree tree =
        option ? tk_parse_formula(r, name, option->text) : (tk_formula_tree){0};
    if (tree.left && tree.right)
        tk_formula_refuse(r, tree.left->at, "this formula has nothing before its ~, as in %s=~x",
                          name);
    return tree.left || tree.right ? tk_side_of(r, tree.right ? tree.right : tree.left)
                                   : (tk_side){r->source, .has_intercept = true};
}

static void use_censoring(tk_regression *self)
{
    const tk_written all[] = {self->event, self->left_censored, self->right_censored, self->signs,
                              self->upper};
    for (size_t k = 0; k < sizeof all / sizeof *all; k++)
        tk_formula_use(&self->reader, all[k].expr);
}

static void use_givens(tk_regression *self)
{
    const tk_written all[] = {self->trials, self->failures, self->se};
    for (size_t k = 0; k < sizeof all / sizeof *all; k++)
        tk_formula_use(&self->reader, all[k].expr);
}

/* As in pscl, y ~ x | z gives the zeros the formula z. */
static void read_sides(tk_regression *self, const tk_expr *right, tk_source source)
{
    tk_formula_reader *r = &self->reader;
    const bool has_two_parts = self->likelihood.zeros != TK_NO_EXTRA_ZEROS &&
                               tk_is_chain_of(right, "|") && right->count == 2;
    use_givens(self);
    use_censoring(self);
    tk_formula_use(r, self->weights.expr);
    r->source = source;
    self->mean = tk_side_of(r, has_two_parts ? right->first : right);
    self->zero = has_two_parts ? tk_side_of(r, right->last) : read_formula_option(self, "zero");
    self->dispersion = read_formula_option(self, "dispersion");
    self->has_dispersion_formula = self->dispersion.term_count + self->dispersion.extra_count > 0;
    if (tk_spec_option(self->spec, "zero") &&
        (has_two_parts || self->likelihood.zeros == TK_NO_EXTRA_ZEROS))
        tk_formula_reject(
            r, has_two_parts
                   ? "the zeros have two formulas: after |, and as zero="
                   : "zero= is for a family such as zero_inflated_poisson or hurdle_gamma");
}

static void check_request(tk_regression *self)
{
    tk_formula_reader *r = &self->reader;
    const tk_response_family *family = self->likelihood.family;
    const bool has_sigma = family->dispersion && !family->dispersion_prior;
    const int noises = (self->se.expr != NULL) + (self->noise_sd > 0) + (self->noise_scale > 0);
    if ((self->trials.expr || self->failures.expr) && family->support != TK_SUCCESSES)
        tk_formula_reject(r, "trials are for family=binomial");
    if (self->trials.expr && self->failures.expr)
        tk_formula_reject(r, "trials is given twice: in the formula, and as an option");
    if (noises > has_sigma)
        tk_formula_reject(r, has_sigma
                                 ? "se, noise_sd and noise_scale each settle the noise; give one"
                                 : "se, noise_sd and noise_scale are for normal, student and "
                                   "lognormal responses; set a shape's prior with priors=");
    if (self->has_dispersion_formula &&
        (!family->dispersion || self->se.expr || self->noise_sd > 0))
        tk_formula_reject(
            r, "there is no dispersion to give a formula: it is known, or this family has none");
    if (self->weights.expr && !tk_is_column_leaf(self->weights.expr))
        tk_formula_reject(r, "weights is a column that says how often each row occurs; for known "
                             "precisions give se=");
    if (self->upper.expr &&
        !(tk_is_column_leaf(self->upper.expr) && tk_is_column_leaf(self->response.expr)))
        tk_formula_reject(r, "the ends of intervals are columns as they stand; for their logarithm "
                             "take family=lognormal");
    if ((self->event.expr != NULL) + (self->right_censored.expr != NULL) +
            (self->signs.expr != NULL) >
        1)
        tk_formula_reject(r, "event and right_censored say the same; give one");
}

static void list_columns(tk_regression *self, tk_columns *columns)
{
    tk_formula_reader *r = &self->reader;
    const tk_side *const sides[] = {&self->mean, &self->dispersion, &self->zero};
    r->used_count = 1;
    for (size_t s = 0; s < 3; s++) {
        r->source = sides[s]->source;
        tk_refuse_response_among(r, sides[s], 1);
        tk_use_side(r, sides[s]);
    }
    use_givens(self);
    const size_t count = r->used_count;
    use_censoring(self);
    tk_list_used_columns(r, 1, columns);
    columns->predictors = tk_arena_copy(r->builder.arena, &self->mean, 1, sizeof self->mean);
    if (tk_formula_failed(r))
        return;
    columns->aside = columns->count - count;
    columns->count = count;
    columns->has_weights = self->weights.expr != NULL;
    if (columns->has_weights)
        columns->index[count + columns->aside++] = tk_formula_column_of(r, self->weights.expr);
    columns->has_intervals = self->upper.expr != NULL;
    if (columns->has_intervals)
        columns->upper = tk_formula_column_of(r, self->upper.expr);
    columns->skips_blank_rows = r->has_r_names && !columns->has_intervals;
}

static tokui_status read_numbers(tk_regression *self, const char *family)
{
    const tk_spec *spec = self->spec;
    tokui_error *err = self->reader.err;
    const tk_option *named = tk_spec_option(spec, "family");
    if (!spec->has_tilde)
        return tk_fail(err, TOKUI_EINVAL,
                       "this family takes a formula with '~', as in %s(y ~ a + b)", spec->head);
    TK_TRY(tk_response_form_of(family  ? family
                               : named ? named->text
                                       : "normal",
                               spec, &self->likelihood, err));
    TK_TRY(tk_spec_positive(spec, "prior_sd", &self->prior_sd, err));
    TK_TRY(tk_spec_positive(spec, "group_sd", &self->group_sd, err));
    TK_TRY(tk_spec_positive(spec, "noise_scale", &self->noise_scale, err));
    return tk_spec_positive(spec, "noise_sd", &self->noise_sd, err);
}

tokui_status tk_regression_read(tk_regression *self, const char *family, tk_columns *columns)
{
    tk_formula_reader *r = &self->reader;
    r->has_r_names = !family;
    TK_TRY(read_numbers(self, family));
    const tk_formula_tree tree = tk_parse_formula(r, "the formula", self->spec->formula);
    const tk_source source = r->source;
    if (!tree.left || !tree.right) {
        tk_formula_reject(r, "a formula has a response, a ~ and terms, as in y ~ a + b");
        return r->status;
    }
    read_left(self, tree.left);
    tk_formula_use(r, self->response.expr);
    if (r->used_count != 1)
        tk_formula_refuse(r, self->response.expr->at,
                          "the formula has %zu responses, and a regression takes one column or a "
                          "function of it; for a rate write y ~ x + offset(log(n)), and for shares "
                          "family=binomial",
                          r->used_count);
    const bool is_share =
        self->trials.expr && tk_is_column_leaf(self->trials.expr) && tk_is_chain_of(tree.left, "/");
    read_option(self, "trials", &self->trials);
    read_option(self, "se", &self->se);
    read_option(self, "event", &self->event);
    read_option(self, "left_censored", &self->left_censored);
    read_option(self, "right_censored", &self->right_censored);
    read_option(self, "upper", &self->upper);
    read_option(self, "weights", &self->weights);
    /* glm's y / n with weights = n. */
    if (is_share && self->weights.expr &&
        strcmp(self->weights.expr->text, self->trials.expr->text) == 0)
        self->weights.expr = NULL;
    read_sides(self, tree.right, source);
    check_request(self);
    tk_read_priors(self);
    if (!tk_formula_failed(r))
        list_columns(self, columns);
    return tk_formula_failed(r) ? r->status : TOKUI_OK;
}
