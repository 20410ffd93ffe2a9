/* The population part of a linear predictor. With the columns X under the default prior, their
 * means m, and the matrix A that makes X - m orthonormal,
 *
 *   eta = a + (X - m) b,   b = s A z,   z ~ N(0, I),   a ~ N(c, s^2),
 *
 * which is Zellner's g-prior about the centre c, with the sd s. Without an intercept, A makes X
 * orthonormal, and z has the mean that brings eta nearest to c. Columns whose coefficients have
 * priors of their own stand beside those, as they are. */
#include <string.h>

#include "model/families/regression/regression.h"

typedef struct part {
    tk_expr *columns;
    const char *names;
    const tk_expr *coefficients, *product, *shift;
} part;

static const tk_expr *number(tk_regression *self, double value)
{
    return tk_build_number(&self->reader.builder, value);
}

static const tk_expr *unit_of(tk_regression *self, const tk_predictor_plan *plan)
{
    return plan->unit ? plan->unit : number(self, plan->coefficient_sd);
}

static const char *name_of(tk_regression *self, const tk_predictor_plan *plan, const char *name)
{
    return tk_formula_text(&self->reader, "%s%s", plan->prefix, name);
}

/* Sets the product and the shift from the coefficients. */
static void multiply(tk_regression *self, part *own, const tk_expr *x, const tk_expr *means)
{
    tk_builder *b = &self->reader.builder;
    own->product = means ? tk_build_pattern(b, "dot(_ - _, _)", x, means, own->coefficients)
                         : tk_build_pattern(b, "dot(_, _)", x, own->coefficients);
    own->shift = means ? tk_build_pattern(b, "dot(_, _)", means, own->coefficients) : NULL;
}

static void add_default_part(tk_regression *self, const tk_predictor_plan *plan, bool is_centred,
                             part *own)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const char *stem = plan->prefix;
    const tk_expr *x = tk_formula_define(r, stem, "X", own->columns, own->names);
    const tk_expr *means =
        tk_formula_define(r, stem, "means", tk_build_pattern(b, "column_means(_)", x), NULL);
    const tk_expr *z = tk_declare(self, stem, "z", tk_build_pattern(b, "size(_)", x), 0,
                                  tk_build_pattern(b, "normal(0, 1)"), NULL);
    const tk_expr *slopes = NULL;
    if (plan->matrix->has_intercept || plan->intercept != TK_OWN_INTERCEPT) {
        slopes = tk_build_pattern(b, "_ * (whiten(_ - _) * _)", unit_of(self, plan), x, means, z);
    } else {
        const tk_expr *a =
            tk_formula_define(r, stem, "A", tk_build_pattern(b, "whiten(_)", x), NULL);
        slopes = tk_build_pattern(b, "_ * (_ * _ + _ * (_ * _))", a, unit_of(self, plan), z,
                                  number(self, plan->centre), means, a);
    }
    own->coefficients = tk_formula_define(r, stem, "b", slopes, NULL);
    multiply(self, own, x, is_centred ? means : NULL);
    tk_describe_prior(
        self, tk_formula_text(r, "%scoefficients of the orthonormalised predictors ~ N(0, %.4g^2)",
                              strchr(stem, ':') ? "" : stem, plan->coefficient_sd));
}

/* `priors` has an entry for each of its columns, which is NULL where prior_sd applies. */
static void add_raw_part(tk_regression *self, const tk_predictor_plan *plan, bool is_centred,
                         const tk_named_prior *const *priors, part *own)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const size_t count = own->columns->count;
    const tk_expr *default_prior =
        tk_build_pattern(b, "normal(0, _)", number(self, self->prior_sd));
    const tk_expr *x = tk_formula_define(r, plan->prefix, self->prior_sd > 0 ? "X" : "W",
                                         own->columns, own->names);
    const char *letter = self->prior_sd > 0 ? "b" : "c";
    bool are_alike = !priors[0] || !priors[0]->is_fixed;
    for (size_t k = 1; k < count; k++)
        are_alike &= priors[k] == priors[0];
    tk_expr *each = tk_build_node(b, TK_EXPR_LIST, NULL);
    for (size_t k = 0; k < count && !are_alike; k++)
        tk_build_child(b, each, NULL,
                       tk_declare_number(self, plan->prefix,
                                         tk_formula_text(r, "%s%zu", letter, k + 1), priors[k],
                                         default_prior));
    own->coefficients =
        are_alike ? tk_declare(self, plan->prefix, letter, tk_build_pattern(b, "size(_)", x), 0,
                               priors[0] ? priors[0]->distribution : default_prior, NULL)
                  : tk_formula_define(r, plan->prefix, letter, each, NULL);
    multiply(self, own, x, is_centred ? tk_build_pattern(b, "column_means(_)", x) : NULL);
}

static const tk_expr *add_intercept(tk_regression *self, const tk_predictor_plan *plan,
                                    const tk_named_prior *given)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    if (given || self->prior_sd > 0)
        return tk_declare_number(self, plan->prefix, "intercept", given,
                                 tk_build_pattern(b, "normal(0, _)", number(self, self->prior_sd)));
    const tk_expr *z =
        tk_declare(self, plan->prefix, "z0", NULL, 0, tk_build_pattern(b, "normal(0, 1)"),
                   "The intercept at the predictors' means.");
    tk_describe_prior(self,
                      tk_formula_text(r, "%sintercept at the predictors' means ~ N(%.4g, %.4g^2)",
                                      strchr(plan->prefix, ':') ? "" : plan->prefix, plan->centre,
                                      plan->coefficient_sd));
    const tk_expr *scaled = tk_build_join(b, unit_of(self, plan), "*", z);
    return tk_formula_define(
        r, plan->prefix, "a",
        tk_build_join(b, plan->centre != 0 ? number(self, plan->centre) : NULL, "+", scaled), NULL);
}

/* Sorts the columns into the parts, and gives each coefficient as an element of its part's. */
static void add_slopes(tk_regression *self, const tk_predictor_plan *plan, bool is_centred,
                       part parts[2], const tk_expr **slopes)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const tk_model_matrix *matrix = plan->matrix;
    const tk_named_prior **priors = TK_NEW(b->arena, const tk_named_prior *, matrix->width);
    bool *is_raw = TK_NEW(b->arena, bool, matrix->width);
    for (size_t c = 0; c < matrix->width && !tk_formula_failed(r); c++) {
        const char *name = name_of(self, plan, matrix->columns[c].name);
        const char *term = name_of(
            self, plan, tk_term_label(r, plan->side, &plan->side->terms[matrix->columns[c].term]));
        const tk_named_prior *given = tk_prior_named(
            self, (const char *[]){
                      name, term,
                      strchr(plan->prefix, ':') ? "slopes" : name_of(self, plan, "slopes"), NULL});
        is_raw[c] = given || self->prior_sd > 0;
        part *own = &parts[is_raw[c]];
        if (is_raw[c])
            priors[own->columns->count] = given;
        own->names =
            tk_formula_text(r, "%.4000s%s%s", own->names, own->columns->count ? ", " : "", name);
        tk_build_child(b, own->columns, NULL, matrix->columns[c].value);
    }
    if (parts[0].columns->count > 0 && !tk_formula_failed(r))
        add_default_part(self, plan, is_centred, &parts[0]);
    if (parts[1].columns->count > 0 && !tk_formula_failed(r))
        add_raw_part(self, plan, is_centred, priors, &parts[1]);
    double places[2] = {0};
    for (size_t c = 0; c < matrix->width && !tk_formula_failed(r); c++)
        slopes[c] = tk_build_pattern(b, "_[_]", parts[is_raw[c]].coefficients,
                                     number(self, ++places[is_raw[c]]));
}

tk_linear_predictor tk_add_predictor(tk_regression *self, const tk_predictor_plan *plan)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const tk_model_matrix *matrix = plan->matrix;
    const bool has_own = matrix->has_intercept && plan->intercept == TK_OWN_INTERCEPT;
    const char *name = name_of(self, plan, r->has_r_names ? "(Intercept)" : "intercept");
    const tk_named_prior *given =
        has_own ? tk_prior_named(
                      self,
                      (const char *[]){name, strchr(plan->prefix, ':') ? "Intercept" : NULL, NULL})
                : NULL;
    const bool is_centred =
        has_own ? !given && self->prior_sd == 0 : plan->intercept == TK_CENTRED_ELSEWHERE;
    const tk_expr *intercept = has_own ? add_intercept(self, plan, given) : NULL;
    const tk_expr **slopes = TK_NEW(b->arena, const tk_expr *, matrix->width);
    part parts[2] = {{tk_build_node(b, TK_EXPR_LIST, NULL), .names = ""},
                     {tk_build_node(b, TK_EXPR_LIST, NULL), .names = ""}};
    add_slopes(self, plan, is_centred, parts, slopes);
    if (self->prior_sd > 0)
        tk_describe_prior(self, tk_formula_text(r, "coefficients ~ N(0, %g^2)", self->prior_sd));
    const tk_expr *shift = tk_build_join(b, parts[0].shift, "+", parts[1].shift);
    const bool comes_first = self->population.count == self->coefficients;
    if (intercept && shift)
        tk_report_as(self, &self->population,
                     (tk_reported){tk_formula_define(r, plan->prefix, "intercept",
                                                     tk_build_join(b, intercept, "-", shift), NULL),
                                   name, NULL});
    else if (intercept)
        tk_report_as(self, &self->population, (tk_reported){intercept, name, NULL});
    for (size_t c = 0; c < matrix->width && !tk_formula_failed(r); c++)
        tk_report_as(self, &self->population,
                     (tk_reported){slopes[c], name_of(self, plan, matrix->columns[c].name), NULL});
    self->coefficients = comes_first ? self->population.count : self->coefficients;
    const tk_expr *const summands[] = {intercept, parts[0].product, parts[1].product,
                                       matrix->offset, tk_add_group_effects(self, plan)};
    const tk_expr *sum = NULL;
    for (size_t k = 0; k < sizeof summands / sizeof(void *); k++)
        sum = tk_build_join(b, sum, "+", summands[k]);
    return (tk_linear_predictor){
        tk_formula_define(r, plan->prefix, "eta", sum ? sum : number(self, 0), ""), shift};
}
