/* Group effects and the curved parts of splines.
 *
 * A bar with the columns Z adds Z u[g], where each group's u ~ N(0, F F') is written F z:
 *   F = diag(tau) L,   tau ~ half-normal,   L L' ~ LKJ(1).
 * Under the default prior that holds for Z made orthonormal, so the unit of a slope's variable does
 * not matter, nor beside a correlated intercept its origin. What is reported is for Z as given.
 *
 * A spline adds its curve's columns with independent N(0, tau^2) coefficients, so tau is the size
 * of its departure from a line. Its prior has a heavy tail, as a sharp feature needs a large one.
 * Each coefficient is tau z / r with z ~ N(0, r^2), where r is about the ratio of its prior sd to
 * its posterior's. So z has much the same posterior for any tau, whether the data say much of it or
 * little (Papaspiliopoulos, Roberts and Skold 2007). */
#include <string.h>

#include "model/families/regression/regression.h"

enum { MAX_CORRELATED = 24 };

typedef struct block {
    const tk_predictor_plan *plan;
    const char *group, *stem;
    const tk_expr *levels;
    size_t width;
    const tk_expr *values[MAX_CORRELATED];
    const char **labels;
    const tk_named_prior *priors[MAX_CORRELATED];
    bool is_raw;
} block;

static const char *sd_name(tk_regression *self, const block *own, size_t k)
{
    return tk_formula_text(&self->reader, "%ssd_%s|%s", own->plan->prefix, own->labels[k],
                           own->group);
}

static void read_columns(tk_regression *self, const tk_bar *bar, block *own)
{
    tk_formula_reader *r = &self->reader;
    const bool had_r_names = r->has_r_names;
    r->has_r_names = true;
    const tk_model_matrix matrix = tk_model_matrix_of(r, &bar->effects);
    r->has_r_names = had_r_names;
    own->labels = TK_NEW(r->builder.arena, const char *, MAX_CORRELATED);
    if (matrix.width + matrix.has_intercept > MAX_CORRELATED)
        tk_formula_reject(r,
                          "'%s' has more than %d correlated effects, the limit; for the levels of "
                          "a factor f within it, write (1 | %s:f)",
                          own->group, MAX_CORRELATED, own->group);
    for (size_t c = 0; c < matrix.width; c++)
        if (matrix.columns[c].curve)
            tk_formula_reject(r, "a spline is the same for all groups; write s(x) + (x | %s)",
                              own->group);
    for (size_t k = 0; k < matrix.width + matrix.has_intercept && !tk_formula_failed(r); k++) {
        const tk_matrix_column *column =
            k < matrix.has_intercept ? NULL : &matrix.columns[k - matrix.has_intercept];
        own->values[own->width] = column ? column->value : tk_build_number(&r->builder, 1);
        own->labels[own->width++] = column ? column->name : "(Intercept)";
        own->priors[k] = tk_prior_named(
            self, (const char *[]){sd_name(self, own, k),
                                   tk_formula_text(r, "%ssd_%s", own->plan->prefix, own->group),
                                   tk_formula_text(r, "sd%s", own->group), "sd", NULL});
        own->is_raw |= own->priors[k] != NULL;
    }
}

static void read_grouping(tk_regression *self, const tk_bar *bar, block *own)
{
    tk_formula_reader *r = &self->reader;
    tk_expr *call = tk_build_node(&r->builder, TK_EXPR_CALL, "interaction");
    own->group = "";
    for (size_t c = 0; c < bar->count; c++) {
        own->group = tk_formula_text(r, "%s%s%s", own->group, c ? ":" : "", bar->columns[c]);
        tk_build_child(&r->builder, call, NULL, tk_build_name(&r->builder, bar->columns[c]));
    }
    own->stem = tk_formula_text(r, "%s%s", own->plan->prefix, own->group);
    own->levels = bar->count > 1 ? tk_formula_define(r, own->stem, "", call, NULL)
                                 : tk_build_name(&r->builder, own->group);
}

/* Where the block is not made orthonormal as a whole, a default prior is divided by the column's
 * root mean square. */
static const tk_expr *add_sd(tk_regression *self, const block *own, size_t k, bool is_scaled)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const double scale = self->group_sd > 0 ? self->group_sd : own->plan->group_scale;
    const tk_expr *size = tk_build_number(b, scale);
    if (is_scaled && self->group_sd == 0 && own->values[k]->kind != TK_EXPR_NUMBER)
        size = tk_build_pattern(b, "_ / sqrt(mean(_^2))", size, own->values[k]);
    if (!own->priors[k])
        tk_describe_prior(
            self, tk_formula_text(
                      r, "%sgroup sds ~ half_normal(%.4g)%s",
                      self->group_sd > 0 || strchr(own->plan->prefix, ':') ? "" : own->plan->prefix,
                      scale, self->group_sd > 0 ? "" : ", a slope's on its standardised variable"));
    return tk_declare_number(self, own->stem,
                             own->width > 1 ? tk_formula_text(r, "sd%zu", k + 1) : "sd",
                             own->priors[k], tk_build_pattern(b, "half_normal(_)", size));
}

static const tk_expr *add_single(tk_regression *self, const block *own)
{
    tk_builder *b = &self->reader.builder;
    const tk_expr *z = tk_declare(
        self, own->stem, "z", own->levels, 0, tk_build_pattern(b, "normal(0, 1)"),
        tk_formula_text(&self->reader, "%s for each level of %s.", own->labels[0], own->group));
    const tk_expr *sd = add_sd(self, own, 0, true);
    tk_report_as(self, &self->population, (tk_reported){sd, sd_name(self, own, 0), NULL});
    tk_report_as(self, &self->effects,
                 (tk_reported){tk_build_join(b, sd, "*", z), own->stem, own->labels});
    const tk_expr *effect = tk_build_pattern(b, "_ * _[_]", sd, z, own->levels);
    return own->values[0]->kind == TK_EXPR_NUMBER ? effect
                                                  : tk_build_join(b, effect, "*", own->values[0]);
}

static void report_covariance(tk_regression *self, const block *own, const tk_expr *factor)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const tk_expr *sds[MAX_CORRELATED], *rows[MAX_CORRELATED];
    for (size_t k = 0; k < own->width; k++) {
        rows[k] = tk_build_pattern(b, "_[_]", factor, tk_build_number(b, (double)k + 1));
        sds[k] = tk_build_pattern(b, "sqrt(dot_self(_))", rows[k]);
        tk_report_as(self, &self->population, (tk_reported){sds[k], sd_name(self, own, k), NULL});
    }
    for (size_t j = 0; j < own->width; j++)
        for (size_t k = j + 1; k < own->width; k++)
            tk_report_as(self, &self->population,
                         (tk_reported){tk_build_pattern(b, "dot(_, _) / max(_ * _, 1e-300)",
                                                        rows[j], rows[k], sds[j], sds[k]),
                                       tk_formula_text(r, "%scor_%s.%s|%s", own->plan->prefix,
                                                       own->labels[k], own->labels[j], own->group),
                                       NULL});
}

static const tk_expr *add_correlated(tk_regression *self, const block *own)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    tk_expr *columns = tk_build_node(b, TK_EXPR_LIST, NULL),
            *sds = tk_build_node(b, TK_EXPR_LIST, NULL);
    for (size_t k = 0; k < own->width; k++)
        tk_build_child(b, columns, NULL, own->values[k]);
    const tk_expr *x = tk_formula_define(
        r, own->stem, "Z", columns,
        tk_formula_text(r, "Correlated effects for each level of %s.", own->group));
    for (size_t k = 0; k < own->width; k++)
        tk_build_child(b, sds, NULL, add_sd(self, own, k, own->is_raw));
    const tk_named_prior *given = tk_prior_named(
        self, (const char *[]){tk_formula_text(r, "%scor_%s", own->plan->prefix, own->group), "cor",
                               NULL});
    if (given && !tk_is_call_of(given->distribution, "lkj_corr_cholesky"))
        tk_formula_reject(r, "correlations take a prior such as lkj(2); for none write (x || %s)",
                          own->group);
    if (!given)
        tk_describe_prior(self, "correlations ~ LKJ(1)");
    const tk_expr *lower =
        tk_declare(self, own->stem, "L", tk_build_number(b, (double)own->width), own->width,
                   given ? given->distribution : tk_build_pattern(b, "lkj_corr_cholesky(1)"), NULL);
    const tk_expr *z = tk_declare(self, own->stem, "z", own->levels, own->width,
                                  tk_build_pattern(b, "normal(0, 1)"), NULL);
    const tk_expr *factor = tk_build_pattern(b, "diag_pre_multiply(_, _)", sds, lower);
    factor = tk_formula_define(
        r, own->stem, "F", own->is_raw ? factor : tk_build_pattern(b, "whiten(_) * _", x, factor),
        NULL);
    const tk_expr *effects = tk_formula_define(
        r, own->stem, "u", tk_build_pattern(b, "_ * transpose(_)", z, factor), NULL);
    report_covariance(self, own, factor);
    tk_report_as(self, &self->effects, (tk_reported){effects, own->stem, own->labels});
    return tk_build_pattern(b, "dot(_, _[_])", x, effects, own->levels);
}

static const tk_expr *add_curve(tk_regression *self, const tk_predictor_plan *plan,
                                const tk_matrix_column *line)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const char *stem = tk_formula_text(r, "%s%s", plan->prefix, line->name);
    const char *name = tk_formula_text(r, "%ssd_%s", plan->prefix, line->name);
    const tk_named_prior *given = tk_prior_named(self, (const char *[]){name, "sd", NULL});
    const tk_expr *distribution =
        self->group_sd > 0
            ? tk_build_pattern(b, "half_normal(_)", tk_build_number(b, self->group_sd))
            : tk_build_pattern(b, "half_student_t(3, _)", tk_build_number(b, plan->group_scale));
    if (!given)
        tk_describe_prior(
            self, tk_formula_text(r, "%s ~ %s", name, tk_distribution_words(self, distribution)));
    const tk_expr *sd = tk_declare_number(self, stem, "sd", given, distribution);
    const tk_expr *information = tk_build_number(b, plan->information * (double)r->frame->n);
    const tk_expr *ratio = tk_formula_define(
        r, stem, "r",
        tk_build_pattern(b, "sqrt(1 + _ * column_means(_^2) * _^2)", information, line->curve, sd),
        "The curve's coefficients are normal(0, sd), written so that they are easy to sample.");
    const tk_expr *z = tk_declare(self, stem, "z", tk_build_pattern(b, "size(_)", line->curve), 0,
                                  tk_build_pattern(b, "normal(0, _)", ratio), NULL);
    const tk_expr *weights =
        tk_formula_define(r, stem, "c", tk_build_pattern(b, "_ * _ / _", sd, z, ratio), NULL);
    tk_report_as(self, &self->population, (tk_reported){sd, name, NULL});
    tk_report_as(self, &self->effects,
                 (tk_reported){weights, tk_formula_text(r, "%s.curve", stem), NULL});
    return tk_build_pattern(b, "dot(_, _)", line->curve, weights);
}

const tk_expr *tk_add_group_effects(tk_regression *self, const tk_predictor_plan *plan)
{
    tk_formula_reader *r = &self->reader;
    const tk_expr *sum = NULL;
    for (size_t c = 0; c < plan->matrix->width && !tk_formula_failed(r); c++)
        if (plan->matrix->columns[c].curve)
            sum = tk_build_join(&r->builder, sum, "+",
                                add_curve(self, plan, &plan->matrix->columns[c]));
    for (size_t k = 0; k < plan->side->bar_count && !tk_formula_failed(r); k++) {
        block own = {plan, .is_raw = self->group_sd > 0};
        read_grouping(self, &plan->side->bars[k], &own);
        read_columns(self, &plan->side->bars[k], &own);
        if (own.width > 0 && !tk_formula_failed(r))
            sum =
                tk_build_join(&r->builder, sum, "+",
                              own.width == 1 ? add_single(self, &own) : add_correlated(self, &own));
    }
    self->has_effects |= sum != NULL;
    return sum;
}
