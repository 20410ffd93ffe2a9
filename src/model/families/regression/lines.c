/* A whole regression as lines of the model language: the predictors of its mean, its dispersion and
 * its zeros, and its response. */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "model/families/parts/prior_scales.h"
#include "model/families/regression/regression.h"

/* Of the coefficients of orthonormal predictors: in the log of a dispersion, and the logit of
 * zeros. The first is also the scale of their group sds. */
static const double DISPERSION_SD = 1, ZERO_SD = 2.5;

/* sigma / s is log-logistic with this shape, for the least-squares residual sd s. At s its density
 * is then that of the closed form's inverse gamma, so a Bayes factor between the two is fair; but
 * its tail allows the far smaller sigma that group effects or outliers may leave. */
static const double NOISE_SHAPE = 3;

/* One row's Fisher information about the log of a normal's sd. */
static const double DISPERSION_INFORMATION = 2;

/* Refuses constant columns, and warns of collinear ones. Returns them made orthonormal; NULL under
 * prior_sd, and after an error. */
static const double *check_columns(tk_regression *self, const tk_model_matrix *matrix)
{
    tk_formula_reader *r = &self->reader;
    tk_design design;
    double *values = NULL;
    if (self->prior_sd > 0 || tk_formula_failed(r) ||
        !tk_formula_succeeds(r, tk_design_of(r, matrix,
                                             matrix->has_intercept ? TK_STANDARDISED : TK_DIVIDED,
                                             r->builder.arena, &design, &values)))
        return NULL;
    if (self->prior_count == 0)
        tk_design_warn(&design, r->builder.arena, &self->warnings);
    return values;
}

static double residual_sd(const tk_regression *self, const tk_model_matrix *matrix,
                          const double *columns, const tk_response_scale *scale)
{
    const size_t n = self->reader.frame->n, m = matrix->width + matrix->has_intercept;
    double *y = scale->values;
    if (n < m + TK_MIN_RESIDUAL_FREEDOM || self->likelihood.link != TK_IDENTITY)
        return scale->own.sd;
    for (size_t i = 0; i < n; i++)
        y[i] = isnan(y[i])
                   ? 0
                   : (y[i] - (matrix->has_intercept ? scale->own.centre : 0)) / scale->own.sd;
    for (const double *x = columns; x < columns + matrix->width * n; x += n)
        tk_add_scaled(y, -tk_dot(x, y, n) / (double)n, x, n);
    return scale->own.sd *
           fmax(sqrt(tk_dot(y, y, n) / (double)(n - m)), sqrt(TK_MIN_RESIDUAL_SHARE));
}

static void require_spread(tk_regression *self, const tk_model_matrix *matrix,
                           const tk_response_scale *scale)
{
    tk_formula_reader *r = &self->reader;
    if (!tk_formula_failed(r))
        tk_formula_succeeds(r, tk_scaling_check(scale->own, tk_scaled_name(self, matrix->offset),
                                                "; give prior_sd and noise_scale", r->err));
}

/* `columns` are the orthonormal predictors, or NULL. */
static const tk_expr *dispersion_prior(tk_regression *self, const tk_model_matrix *matrix,
                                       const double *columns, const tk_response_scale *scale)
{
    tk_builder *b = &self->reader.builder;
    if (self->likelihood.family->dispersion_prior)
        return tk_build_pattern(b, self->likelihood.family->dispersion_prior);
    if (self->noise_scale > 0)
        return tk_build_pattern(b, "half_normal(_)", tk_build_number(b, self->noise_scale));
    require_spread(self, matrix, scale);
    if (!columns || tk_formula_failed(&self->reader))
        return tk_build_pattern(b, "lognormal(_, 1.5)", tk_build_number(b, log(scale->own.sd) - 1));
    return tk_build_pattern(b, "loglogistic(_, _)",
                            tk_build_number(b, residual_sd(self, matrix, columns, scale)),
                            tk_build_number(b, NOISE_SHAPE));
}

/* The dispersion's own parameter is its value at the predictors' means, and so has the same prior
 * with a formula and without. Under the default prior, it is at the mean of any offset too. */
static const tk_expr *add_dispersion_formula(tk_regression *self, const tk_expr *typical,
                                             bool has_default_prior)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const char *prefix = tk_formula_text(r, "%s_", self->likelihood.family->dispersion);
    const size_t place = self->population.count;
    self->dispersion.has_intercept = true;
    const tk_model_matrix matrix = tk_model_matrix_of(r, &self->dispersion);
    check_columns(self, &matrix);
    tk_report_as(self, &self->population,
                 (tk_reported){typical, tk_formula_text(r, "%s(Intercept)", prefix), NULL});
    tk_linear_predictor made = tk_add_predictor(
        self, &(tk_predictor_plan){&self->dispersion, &matrix, prefix, TK_CENTRED_ELSEWHERE,
                                   .coefficient_sd = DISPERSION_SD, .group_scale = DISPERSION_SD,
                                   .information = DISPERSION_INFORMATION});
    if (matrix.offset && has_default_prior) {
        const tk_expr *mean = tk_build_number(b, tk_mean_offset(self, matrix.offset));
        made.value = tk_build_join(b, made.value, "-", mean);
        made.shift = tk_build_join(b, made.shift, "+", mean);
    }
    if (!tk_formula_failed(r))
        self->population.items[place].expr =
            tk_build_join(b, tk_build_pattern(b, "log(_)", typical), "-", made.shift);
    return tk_build_pattern(b, "_ * exp(_)", typical, made.value);
}

static const tk_expr *add_parameter(tk_regression *self, const char *const *names,
                                    const tk_named_prior *given, const tk_expr *default_prior)
{
    if (!given)
        tk_describe_prior(self, tk_formula_text(&self->reader, "%s ~ %s", *names,
                                                tk_distribution_words(self, default_prior)));
    return tk_declare_number(self, "", *names, given, default_prior);
}

static const tk_expr *add_dispersion(tk_regression *self, const tk_model_matrix *matrix,
                                     const double *columns, const tk_response_scale *scale)
{
    tk_formula_reader *r = &self->reader;
    const char *name = self->likelihood.family->dispersion;
    const bool is_count = self->likelihood.family->support == TK_COUNT;
    if (self->noise_sd > 0)
        tk_describe_prior(self, tk_formula_text(r, "noise sd %g", self->noise_sd));
    if (self->noise_sd > 0 || self->se.expr)
        return self->se.expr ? tk_written_value(self, self->se)
                             : tk_build_number(&r->builder, self->noise_sd);
    const char *const names[] = {name, is_count ? "theta" : NULL, "phi", NULL};
    const tk_named_prior *given = tk_prior_named(self, names);
    const tk_expr *value = add_parameter(
        self, names, given, given ? NULL : dispersion_prior(self, matrix, columns, scale));
    if (self->has_dispersion_formula)
        return add_dispersion_formula(self, value, !given && self->noise_scale == 0);
    if (!given || !given->is_fixed)
        tk_report_as(self, &self->population, (tk_reported){value, name, NULL});
    if (!self->likelihood.family->dispersion_prior && (!given || !given->is_fixed))
        self->noise = self->population.count;
    return value;
}

static const tk_expr *add_degrees_of_freedom(tk_regression *self)
{
    static const char *const NAMES[] = {"nu", NULL};
    const tk_named_prior *given = tk_prior_named(self, NAMES);
    /* Juarez and Steel (2010). */
    const tk_expr *nu =
        add_parameter(self, NAMES, given, tk_build_pattern(&self->reader.builder, "gamma(2, 0.1)"));
    if (!given || !given->is_fixed)
        tk_report_as(self, &self->population, (tk_reported){nu, *NAMES, NULL});
    return nu;
}

/* P(y <= k) = inv_logit(cutpoint k - eta), as in MASS's polr. Returns the cutpoints. */
static const tk_expr *add_ordinal(tk_regression *self, tk_predictor_plan plan, const tk_expr **eta)
{
    tk_formula_reader *r = &self->reader;
    tk_builder *b = &r->builder;
    const tk_named_prior *given =
        tk_prior_named(self, (const char *[]){"cutpoints", "Intercept", NULL});
    const bool is_raw = given || self->prior_sd > 0;
    const tk_expr *distribution =
        given
            ? given->distribution
            : tk_build_pattern(b, "normal(_, _)", tk_build_number(b, is_raw ? 0 : 0 - plan.centre),
                               tk_build_number(b, is_raw ? self->prior_sd : plan.coefficient_sd));
    if (!plan.matrix->has_intercept || (given && given->is_fixed))
        tk_formula_reject(r, "the cutpoints of an ordinal response are its intercepts, so they "
                             "cannot be left out or fixed");
    plan.intercept = is_raw ? TK_RAW_ELSEWHERE : TK_CENTRED_ELSEWHERE;
    const tk_linear_predictor made = tk_add_predictor(self, &plan);
    const tk_expr *cuts =
        tk_declare(self, "", "cutpoints", NULL, self->levels.count - 1, distribution, NULL);
    if (!given)
        tk_describe_prior(self, tk_formula_text(r, "ordered cutpoints%s ~ %s",
                                                is_raw ? "" : " at the predictors' means",
                                                tk_distribution_words(self, distribution)));
    for (size_t k = 1; k < self->levels.count && !tk_formula_failed(r); k++) {
        b->syntax.statements[b->syntax.count - 1].is_ordered = true;
        tk_report_as(
            self, &self->population,
            (tk_reported){
                tk_build_join(b, tk_build_pattern(b, "_[_]", cuts, tk_build_number(b, (double)k)),
                              "+", made.shift),
                tk_formula_text(r, "%s|%s", self->levels.names[k - 1], self->levels.names[k]),
                NULL});
    }
    *eta = made.value;
    return cuts;
}

/* A predictor for each level against the first, as in nnet's multinom. */
static const tk_expr *add_categories(tk_regression *self, tk_predictor_plan plan)
{
    tk_formula_reader *r = &self->reader;
    tk_expr *logits = tk_build_node(&r->builder, TK_EXPR_LIST, NULL);
    tk_build_child(&r->builder, logits, NULL, tk_build_number(&r->builder, 0));
    for (size_t k = 1; k < self->levels.count && !tk_formula_failed(r); k++) {
        plan.prefix = tk_formula_text(r, "%s:", self->levels.names[k]);
        tk_build_child(&r->builder, logits, NULL, tk_add_predictor(self, &plan).value);
    }
    return logits;
}

static const tk_expr *add_zeros(tk_regression *self, const tk_expr *distribution)
{
    const tk_model_matrix matrix = tk_model_matrix_of(&self->reader, &self->zero);
    check_columns(self, &matrix);
    const tk_linear_predictor made = tk_add_predictor(
        self, &(tk_predictor_plan){&self->zero, &matrix, "zero_",
                                   .centre = 0 - tk_mean_offset(self, matrix.offset),
                                   .coefficient_sd = ZERO_SD, .group_scale = DISPERSION_SD,
                                   .information = TK_LOGIT_INFORMATION});
    return tk_build_pattern(&self->reader.builder,
                            self->likelihood.zeros == TK_HURDLE ? "hurdle(inv_logit(_), _)"
                                                                : "zero_inflated(inv_logit(_), _)",
                            made.value, distribution);
}

static const tk_expr *response_distribution(tk_regression *self, const tk_expr *eta,
                                            const tk_expr *dispersion)
{
    tk_builder *b = &self->reader.builder;
    const tk_response_family *family = self->likelihood.family;
    const tk_link link = self->likelihood.link;
    const bool is_linked = family->linked.pattern && link == family->linked.link;
    const tk_distribution_pattern distribution = is_linked ? family->linked : family->distribution;
    if (link > TK_LOGIT && !is_linked)
        eta = tk_formula_define(&self->reader, "", "log_odds",
                                tk_build_pattern(b, tk_link_as_logit(link), eta, eta), NULL);
    const tk_expr *parts[4] = {0};
    for (size_t k = 0; distribution.holes[k]; k++) {
        const char hole = distribution.holes[k];
        parts[k] = hole == 'e'   ? eta
                   : hole == 'm' ? tk_build_pattern(b, tk_inverse_link(link), eta)
                   : hole == 'd' ? dispersion
                   : hole == 't' ? self->trials_value
                                 : add_degrees_of_freedom(self);
    }
    return tk_formula_failed(&self->reader)
               ? &b->spare
               : tk_build_pattern(b, distribution.pattern, parts[0], parts[1], parts[2], parts[3]);
}

/* The prior of conjugate.h, in which the coefficients' spread goes with sigma. */
static const tk_expr *add_conjugate_noise(tk_regression *self, const tk_conjugate *closed,
                                          tk_predictor_plan *plan)
{
    tk_builder *b = &self->reader.builder;
    const tk_expr *distribution =
        tk_build_pattern(b, "inv_gamma(1, _)", tk_build_number(b, closed->pilot_variance));
    const tk_expr *variance = tk_declare(self, "", "variance", NULL, 0, distribution,
                                         "The noise, about its least-squares estimate.");
    const tk_expr *sigma = tk_formula_define(&self->reader, "", "sigma",
                                             tk_build_pattern(b, "sqrt(_)", variance), NULL);
    plan->unit = tk_build_join(b, tk_build_number(b, 1 / sqrt(closed->tau)), "*", sigma);
    return sigma;
}

void tk_regression_lines(tk_regression *self, const tk_model_matrix *matrix,
                         const tk_conjugate *closed)
{
    tk_formula_reader *r = &self->reader;
    const tk_response_family *family = self->likelihood.family;
    const tk_response_scale scale = tk_response_scale_of(self, matrix->offset);
    const double *columns = check_columns(self, matrix);
    tk_predictor_plan plan = {&self->mean,
                              matrix,
                              "",
                              TK_OWN_INTERCEPT,
                              scale.centre,
                              scale.coefficient_sd,
                              scale.group_scale,
                              scale.information,
                              NULL};
    if (self->likelihood.link == TK_IDENTITY &&
        (self->prior_sd == 0 || (self->group_sd == 0 && self->mean.bar_count > 0)))
        require_spread(self, matrix, &scale);
    if (tk_formula_failed(r))
        return;
    const tk_expr *eta = NULL,
                  *dispersion = closed ? add_conjugate_noise(self, closed, &plan) : NULL;
    if (family->support == TK_RANKS)
        dispersion = add_ordinal(self, plan, &eta);
    else
        eta = family->support == TK_CATEGORIES ? add_categories(self, plan)
                                               : tk_add_predictor(self, &plan).value;
    if (family->dispersion && !closed)
        dispersion = add_dispersion(self, matrix, columns, &scale);
    self->response_sd = scale.own.sd;
    const tk_expr *distribution = response_distribution(self, eta, dispersion);
    self->line.right =
        self->likelihood.zeros == TK_NO_EXTRA_ZEROS ? distribution : add_zeros(self, distribution);
    tk_build_statement(&r->builder, self->line);
    tk_check_priors_used(self);
    for (const tk_named_prior *given = self->priors;
         given && given < self->priors + self->prior_count; given++)
        if (given->is_used)
            tk_describe_prior(self, tk_formula_text(r, "%s %c %s", given->name,
                                                    given->is_fixed ? '=' : '~',
                                                    tk_formula_label(r, given->distribution)));
    if (self->level_words)
        tk_describe_prior(self, self->level_words);
}
