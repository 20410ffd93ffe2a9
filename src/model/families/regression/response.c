/* A regression's response: its levels, its censoring, and the scale that default priors take. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/linalg.h"
#include "model/families/regression/regression.h"
#include "model/formula/arithmetic.h"
#include "model/language/graph/data.h"

/* On a link's scale: of a coefficient of an orthonormal predictor, which is weakly informative
 * (Gelman, Jakulin, Pittau and Su 2008); and of the half-normal prior on a group sd. */
static const double LINKED_SD = 2.5, LINKED_GROUP_SD = 1.5;

/* A guess at the share of the variance that the predictors leave. */
static const double RESIDUAL_SHARE = 0.25;

/* Words whose order needs no telling. Each is followed by a comma. */
static const char *const USUAL_ORDERS[] = {
    "none,very low,low,lo,medium,med,mid,middle,moderate,high,hi,very high,",
    ("strongly disagree,disagree,somewhat disagree,neutral,neither agree nor disagree,"
     "somewhat agree,agree,strongly agree,"),
    "very dissatisfied,dissatisfied,neutral,satisfied,very satisfied,",
    "never,rarely,seldom,sometimes,often,usually,always,",
    "very poor,very bad,poor,bad,fair,average,ok,good,very good,excellent,",
    "none,absent,mild,moderate,severe,very severe,",
    "small,medium,large,",
    "worse,same,better,"};

/* SIZE_MAX if the word is not in the list. */
static size_t rank_in(const char *order, const char *word)
{
    for (size_t rank = 0; *order; order = strchr(order, ',') + 1, rank++) {
        size_t at = 0;
        while (word[at] && order[at] != ',' &&
               (strchr("_-.", word[at]) ? order[at] == ' '
                                        : strncasecmp(word + at, order + at, 1) == 0))
            at++;
        if (!word[at] && order[at] == ',')
            return rank;
    }
    return SIZE_MAX;
}

static bool take_usual_order(tk_levels *levels)
{
    for (size_t o = 0; o < sizeof USUAL_ORDERS / sizeof *USUAL_ORDERS; o++) {
        const char *order = USUAL_ORDERS[o];
        size_t known = 0;
        while (known < levels->count && rank_in(order, levels->names[known]) != SIZE_MAX)
            known++;
        if (known < levels->count)
            continue;
        for (size_t k = 1; k < levels->count; k++)
            for (const char **at = levels->names + k;
                 at > levels->names && rank_in(order, *at) < rank_in(order, at[-1]); at--) {
                const char *lower = *at;
                *at = at[-1];
                at[-1] = lower;
            }
        return true;
    }
    return false;
}

/* levels="low < middle < high", or with commas. */
static void take_given_order(tk_regression *self, const char *text, tk_factor_of *factor)
{
    tk_formula_reader *r = &self->reader;
    const char *marks = strchr(text, '<') ? "<" : ",";
    tk_levels given = {.names = TK_NEW(r->builder.arena, const char *, strlen(text) + 1)};
    while (given.names && *(text += strspn(text, " "))) {
        const size_t whole = strcspn(text, marks);
        size_t length = whole;
        while (length > 0 && text[length - 1] == ' ')
            length--;
        given.names[given.count++] = tk_formula_text(r, "%.*s", (int)length, text);
        text += whole + (text[whole] != '\0');
    }
    tk_formula_reorder(r, factor, &given);
}

static const char *joined(tk_formula_reader *r, const tk_levels *levels)
{
    const char *words = "";
    for (size_t k = 0; k < levels->count; k++)
        words = tk_formula_text(r, "%s%s%s", words, k ? " < " : "", levels->names[k]);
    return words;
}

/* Ranks that are whole numbers in a row keep their values in predictions. */
static const tk_expr *as_ranks(tk_regression *self, tk_factor_of *factor)
{
    tk_formula_reader *r = &self->reader;
    const tk_levels *levels = &factor->levels;
    if (!factor->has_own_order && !take_usual_order(&factor->levels))
        tk_warn(r->builder.arena, &self->warnings, "order_assumed",
                "the words of '%s' are taken in alphabetical order, %.300s. Give their order as "
                "levels=\"a < b < c\".",
                factor->column, joined(r, levels));
    self->level_words = tk_formula_text(r, "for the order %.300s", joined(r, levels));
    enum { MAX_FIRST_RANK = 1000000 };
    const long long first = strtoll(levels->names[0], NULL, 10);
    bool are_in_a_row = first > -MAX_FIRST_RANK && first < MAX_FIRST_RANK &&
                        !tk_formula_is_factor(r, self->response.expr);
    for (size_t k = 0; k < levels->count && are_in_a_row; k++)
        are_in_a_row =
            strcmp(levels->names[k], tk_formula_text(r, "%lld", first + (long long)k)) == 0;
    if (!are_in_a_row)
        return tk_formula_places(r, factor);
    const tk_expr *column = tk_build_name(&r->builder, factor->column);
    return first == 1 ? column
                      : tk_build_join(&r->builder, column, first < 1 ? "+" : "-",
                                      tk_build_number(&r->builder, fabs((double)first - 1)));
}

static const tk_expr *read_levels(tk_regression *self)
{
    enum { MAX_LEVELS = 100 };
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const tk_support support = self->likelihood.family->support;
    const tk_option *order = tk_spec_option(self->spec, "levels");
    tk_factor_of factor = tk_formula_factor(r, self->response.expr);
    const size_t count = factor.levels.count;
    const bool is_binary = support != TK_RANKS && support != TK_CATEGORIES;
    if (order)
        take_given_order(self, order->text, &factor);
    if (!tk_formula_failed(r) && (count < 2 || count > (is_binary ? 2 : MAX_LEVELS)))
        r->status =
            tk_fail(r->err, TOKUI_EDATA,
                    is_binary ? "'%s' has %zu distinct values; a logistic response has two, "
                                "and more take family=categorical or ordinal"
                              : "'%s' has %zu distinct values; this family takes from 2 to 100",
                    factor.column, count);
    if (tk_formula_failed(r))
        return &b->spare;
    const tk_expr *places =
        support == TK_RANKS ? as_ranks(self, &factor) : tk_formula_places(r, &factor);
    self->levels = factor.levels;
    if (support != TK_RANKS)
        self->level_words =
            tk_formula_text(r, is_binary ? "for the odds of '%s'" : "for the odds against '%s'",
                            factor.levels.names[is_binary]);
    return is_binary ? tk_build_join(b, tk_build_name(b, factor.column),
                                     "==", tk_build_node(b, TK_EXPR_STRING, factor.levels.names[1]))
                     : places;
}

/* Runs of n, with NaN at an interval's open ends; NULL after an error. */
static double *evaluate(tk_regression *self, const tk_expr *const *exprs, size_t count)
{
    tk_formula_reader *r = &self->reader;
    tk_model_graph graph;
    double *values = TK_NEW(r->builder.arena, double, count * r->frame->n);
    if (!tk_formula_compile(r, exprs, count, r->builder.arena, &graph, NULL))
        return NULL;
    for (tk_input *input = graph.inputs;
         self->upper.expr && input < graph.inputs + graph.input_count; input++)
        input->may_be_missing = input->may_be_infinite =
            strcmp(input->name, self->upper.expr->text) == 0 ||
            strcmp(input->name, self->response.expr->text) == 0;
    return tk_formula_succeeds(r, tk_data_outputs(&graph, r->frame, values, r->err)) ? values
                                                                                     : NULL;
}

/* 1 where the event was not seen. Surv also takes 2 for an event, where 1 is none. */
static const tk_expr *is_censored(tk_regression *self)
{
    tk_formula_reader *r = &self->reader;
    const tk_expr *event = tk_written_value(self, self->event);
    const double *values = evaluate(self, &event, 1);
    double least = 1, most = 1;
    for (size_t i = 0; values && i < r->frame->n; i++) {
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    const bool counts_from_one = self->is_surv && least == 1 && most == 2;
    if (values && !counts_from_one && (least < 0 || most > 1))
        tk_formula_refuse(
            r, self->event.expr->at,
            "an event is 1 where it was seen and 0 where the row is censored, and this "
            "has %g; write a condition, as in event=status == 2",
            most > 1 ? most : least);
    return tk_build_pattern(&r->builder, counts_from_one ? "2 - _" : "1 - _", event);
}

static void read_clauses(tk_regression *self)
{
    tk_builder *b = &self->reader.builder;
    const tk_expr **clauses = self->line.clauses, *signs = tk_written_value(self, self->signs);
    clauses[TK_RIGHT_CENSORED] = tk_written_value(self, self->right_censored);
    clauses[TK_LEFT_CENSORED] = tk_written_value(self, self->left_censored);
    clauses[TK_UPPER_END] = tk_written_value(self, self->upper);
    clauses[TK_FREQUENCY] = tk_written_value(self, self->weights);
    if (self->event.expr)
        clauses[self->is_left_surv ? TK_LEFT_CENSORED : TK_RIGHT_CENSORED] = is_censored(self);
    if (signs) {
        clauses[TK_RIGHT_CENSORED] = tk_build_pattern(b, "max(_, 0)", signs);
        clauses[TK_LEFT_CENSORED] = tk_build_pattern(b, "max(-_, 0)", signs);
    }
}

/* Says more plainly than the model language would what a count must be. */
static void check_counts(tk_regression *self, bool is_binary)
{
    tk_formula_reader *r = &self->reader;
    const tk_expr *exprs[] = {self->line.left,
                              is_binary ? tk_build_number(&r->builder, 1) : self->trials_value};
    const double *values = evaluate(self, exprs, exprs[1] ? 2 : 1);
    if (values &&
        !tk_formula_succeeds(r, tk_check_counts(r->frame, self->response.expr->text, values,
                                                exprs[1] ? values + r->frame->n : NULL, r->err)) &&
        r->err && is_binary && self->likelihood.family->support == TK_SUCCESSES) {
        const tokui_error cause = *r->err;
        tk_error_set(r->err, cause.status, "%s; give trials=, or write cbind(successes, failures)",
                     cause.message);
    }
}

void tk_read_response(tk_regression *self)
{
    tk_formula_reader *r = &self->reader;
    const tk_expr *written = self->response.expr;
    const tk_support support = self->likelihood.family->support;
    const bool has_trials = self->trials.expr || self->failures.expr;
    const bool is_binary = support == TK_YES_OR_NO || (support == TK_SUCCESSES && !has_trials);
    r->source = self->response.source;
    const bool is_factor = tk_formula_is_factor(r, written);
    const bool has_levels =
        support >= TK_RANKS || (is_binary && (is_factor || tk_spec_option(self->spec, "levels")));
    if (is_factor && !has_levels)
        tk_formula_refuse(r, written->at,
                          "'%s' holds labels, not numbers; they take family=bernoulli, ordinal or "
                          "categorical",
                          r->used[0]);
    if (!has_levels && tk_spec_option(self->spec, "levels"))
        tk_formula_reject(r, "levels is for family=bernoulli, ordinal and categorical");
    self->line = (tk_statement){TK_STATEMENT_RESPONSE,
                                .left = has_levels ? read_levels(self)
                                                   : tk_written_value(self, self->response)};
    self->trials_value = self->failures.expr
                             ? tk_build_pattern(&r->builder, "total(_, _)", self->line.left,
                                                tk_written_value(self, self->failures))
                             : tk_written_value(self, self->trials);
    if (!has_levels && support >= TK_YES_OR_NO && tk_is_column_leaf(written) && !self->upper.expr)
        check_counts(self, is_binary);
    if (support == TK_SUCCESSES && !has_trials)
        self->trials_value = tk_build_number(&r->builder, 1);
    read_clauses(self);
    r->builder.at = 0;
}

/* The response of each row that has a usable one; an interval's is its middle, or its one end. */
static void gather_values(const tk_regression *self, double *y, const double *upper)
{
    const bool is_of_logs = self->likelihood.family->is_of_logs;
    for (size_t i = 0; i < self->reader.frame->n; i++) {
        y[i] = isnan(y[i]) ? upper[i] : isnan(upper[i]) ? y[i] : (y[i] + upper[i]) / 2;
        if ((is_of_logs && !(y[i] > 0)) || (self->likelihood.zeros == TK_HURDLE && y[i] == 0))
            y[i] = NAN;
        y[i] = is_of_logs ? log(y[i]) : y[i];
    }
}

/* Of the values that are not NaN. `scratch` has room for n. */
static tk_scaling observed_scaling(const double *y, size_t n, double *scratch)
{
    const size_t count = tk_keep_observed(memcpy(scratch, y, n * sizeof *y), n);
    return count > 0 ? tk_scaling_of(scratch, count) : (tk_scaling){0, 1};
}

const char *tk_scaled_name(tk_regression *self, const tk_expr *offset)
{
    return tk_formula_text(&self->reader, "%s%s", self->reader.used[0],
                           offset && self->likelihood.link == TK_IDENTITY ? " - offset" : "");
}

double tk_mean_offset(tk_regression *self, const tk_expr *offset)
{
    const double *values = offset ? evaluate(self, &offset, 1) : NULL;
    return values ? tk_scaling_of(values, self->reader.frame->n).centre : 0;
}

/* One row's Fisher information about the linear predictor, roughly. */
static double row_information(const tk_response_form *likelihood, double mean, double sd)
{
    if (likelihood->link >= TK_LOGIT)
        return TK_LOGIT_INFORMATION;
    if (likelihood->link != TK_LOG)
        return 1 / (RESIDUAL_SHARE * sd * sd);
    if (likelihood->family->support != TK_COUNT)
        return 1 / RESIDUAL_SHARE;
    return likelihood->family->dispersion ? mean / (1 + mean) : mean;
}

tk_response_scale tk_response_scale_of(tk_regression *self, const tk_expr *offset)
{
    tk_formula_reader *r = &self->reader;
    const size_t n = r->frame->n;
    const tk_link link = self->likelihood.link;
    const tk_expr *zero = tk_build_number(&r->builder, 0),
                  *y = link < TK_LOGIT ? self->line.left : zero;
    const tk_expr *exprs[] = {y, offset ? offset : zero,
                              self->upper.expr ? self->line.clauses[TK_UPPER_END] : y,
                              self->se.expr ? tk_written_value(self, self->se) : zero};
    tk_response_scale scale = {0, LINKED_SD, LINKED_GROUP_SD, 1, {0, 1}, evaluate(self, exprs, 4)};
    double *seen = TK_NEW(r->builder.arena, double, n), exposure = 0;
    if (!scale.values || !seen)
        return scale;
    const double *offsets = scale.values + n;
    gather_values(self, scale.values, scale.values + 2 * n);
    scale.own = observed_scaling(scale.values, n, seen);
    if (offset && link == TK_IDENTITY) {
        tk_add_scaled(scale.values, -1, offsets, n);
        scale.own = tk_scaling_with_offset(scale.own, observed_scaling(scale.values, n, seen));
    }
    const tk_scaling errors = tk_scaling_of(scale.values + 3 * n, n);
    const double typical_offset = tk_scaling_of(offsets, n).centre;
    scale.own.sd = hypot(scale.own.sd, hypot(errors.centre, errors.sd));
    for (size_t i = 0; i < n; i++)
        exposure += exp(offsets[i] - typical_offset) / (double)n;
    const double mean = self->likelihood.family->support == TK_COUNT
                            ? fmax(scale.own.centre, 0.5 / (double)n)
                            : fabs(scale.own.centre);
    if (link == TK_IDENTITY) {
        scale.centre = scale.own.centre;
        scale.coefficient_sd = scale.group_scale = scale.own.sd;
    } else if (link == TK_INVERSE) {
        scale.coefficient_sd = scale.group_scale = mean > 0 ? 1 / mean : 1;
        scale.centre = scale.coefficient_sd - typical_offset;
    } else {
        scale.centre = (link == TK_LOG && mean > 0 ? log(mean / exposure) : 0) - typical_offset;
    }
    scale.information = row_information(&self->likelihood, mean, scale.coefficient_sd);
    return scale;
}
