/* What the files of this folder share. A spec becomes, in turn:
 *   request.c    formulas and options, from the table's header alone
 *   response.c   the response in the model language, and its scale
 *   predictor.c  each linear predictor, with its priors and its group effects (priors.c, groups.c)
 *   lines.c      the whole model, as the tree that a model file would give
 * A normal response under the default prior has closed forms, and takes closed.c in its place. */
#ifndef TK_REGRESSION_REGRESSION_H
#define TK_REGRESSION_REGRESSION_H

#include <float.h>
#include <math.h>

#include "model/families/conjugate.h"
#include "model/families/parts/design.h"
#include "model/families/regression/distributions.h"
#include "model/language/compile/compile.h"

/* An expression with the text that it stands in. It is NULL where it was not given. */
typedef struct tk_written {
    const tk_expr *expr;
    tk_source source;
} tk_written;

/* One entry of `priors`. */
typedef struct tk_named_prior {
    const char *name;
    const tk_expr *distribution; /* or a number, where it `is_fixed` */
    bool is_fixed, is_used;
} tk_named_prior;

typedef struct tk_reported_list {
    size_t count;
    tk_reported *items;
} tk_reported_list;

typedef struct tk_regression {
    tk_formula_reader reader;
    const tk_spec *spec;

    /* The request. */
    tk_response_form likelihood;
    tk_written response, trials, failures, se, event, left_censored, right_censored, upper, weights;
    tk_written signs;           /* brms's cens(): 1 where right-censored, and -1 where left */
    bool is_surv, is_left_surv; /* the event is Surv's, which may be 2 and 1 */
    tk_side mean, dispersion, zero;
    bool has_dispersion_formula;
    double prior_sd, group_sd, noise_scale, noise_sd; /* 0 where they are not given */
    size_t prior_count;
    tk_named_prior *priors;

    /* The response: its line, but for the distribution, and its levels if it has any. */
    tk_statement line;
    const tk_expr *trials_value;
    tk_levels levels;
    const char *level_words; /* what the user should know of them; or NULL */

    /* What the lines come to. */
    tk_reported_list population, effects;
    const char **parameter_names; /* that `priors` could have named */
    size_t parameter_name_count;
    const char *words; /* the prior */
    tk_warnings warnings;
    size_t coefficients; /* the first so many of the population */
    size_t noise;        /* the place of sigma among the reported quantities, from 1; or 0 */
    double response_sd;
    bool has_effects;
} tk_regression;

/* request.c */

/* `self` starts with its reader and its spec. A short form names its `family`; else that is NULL.
 */
tokui_status tk_regression_read(tk_regression *self, const char *family, tk_columns *columns);

/* NULL where it was not given. */
const tk_expr *tk_written_value(tk_regression *self, tk_written written);

/* priors.c */

void tk_read_priors(tk_regression *self);

/* The entry for the first of these names, which end with NULL, that has one; else NULL. The first
 * is the parameter's own. */
const tk_named_prior *tk_prior_named(tk_regression *self, const char *const *names);

/* Fails on an entry that no parameter took. */
void tk_check_priors_used(tk_regression *self);

/* Adds `param name[rows, columns] ~ distribution`, without the sizes that are NULL or 0. */
const tk_expr *tk_declare(tk_regression *self, const char *stem, const char *ending,
                          const tk_expr *rows, size_t columns, const tk_expr *distribution,
                          const char *comment);

/* One number under the user's entry, which may be NULL, or else under `otherwise`. */
const tk_expr *tk_declare_number(tk_regression *self, const char *stem, const char *ending,
                                 const tk_named_prior *given, const tk_expr *otherwise);

/* Adds a clause to the prior in words. */
void tk_describe_prior(tk_regression *self, const char *words);

/* A distribution as the prior's words give it, with four digits. */
const char *tk_distribution_words(tk_regression *self, const tk_expr *distribution);

void tk_report_as(tk_regression *self, tk_reported_list *list, tk_reported item);

/* response.c */

/* One row's Fisher information p (1 - p) about a logit, at a typical p. */
#define TK_LOGIT_INFORMATION 0.2

/* What default priors are scaled by. */
typedef struct tk_response_scale {
    double centre, coefficient_sd; /* of the coefficients, on the scale of the linear predictor */
    double group_scale;
    double information; /* of one row about the linear predictor, roughly */
    tk_scaling own;     /* of `values`, by tk_scaling_with_offset */
    double *values;     /* y or log(y), without any offset; NaN in rows that have none */
} tk_response_scale;

/* Under an identity link, from the scalings of y and of y - offset. The priors keep the width that
 * they have without the offset, or one that fits well would escape the Occam factor that its rivals
 * pay for the same intercept. They are wider only if the offset adds spread, which the coefficients
 * must be able to take away. An offset that leaves none but rounding error is refused, as a
 * constant response is. */
static inline tk_scaling tk_scaling_with_offset(tk_scaling response, tk_scaling less_offset)
{
    enum { ROUNDING_ULPS = 4 };
    const double size = hypot(response.centre, response.sd) + fabs(less_offset.centre);
    if (less_offset.sd <= ROUNDING_ULPS * DBL_EPSILON * size)
        less_offset.sd = 0;
    else if (less_offset.sd > 0)
        less_offset.sd = fmax(less_offset.sd, response.sd);
    return less_offset;
}

void tk_read_response(tk_regression *self);
/* Such as "y - offset", for the message that it is constant. */
const char *tk_scaled_name(tk_regression *self, const tk_expr *offset);
/* Over the fitted rows; 0 for NULL. */
double tk_mean_offset(tk_regression *self, const tk_expr *offset);
tk_response_scale tk_response_scale_of(tk_regression *self, const tk_expr *offset);

/* predictor.c and groups.c */

typedef enum tk_intercept_role {
    TK_OWN_INTERCEPT,
    TK_CENTRED_ELSEWHERE, /* another parameter stands for it, at the predictors' means */
    TK_RAW_ELSEWHERE      /* or at 0 */
} tk_intercept_role;

typedef struct tk_predictor_plan {
    const tk_side *side;
    const tk_model_matrix *matrix;
    const char *prefix; /* of the reported names, such as "zero_" */
    tk_intercept_role intercept;
    double centre, coefficient_sd, group_scale, information;
    const tk_expr *unit; /* in place of `coefficient_sd`; or NULL */
} tk_predictor_plan;

typedef struct tk_linear_predictor {
    const tk_expr *value;
    const tk_expr *shift; /* what centring took from it; or NULL */
} tk_linear_predictor;

tk_linear_predictor tk_add_predictor(tk_regression *self, const tk_predictor_plan *plan);

/* The sum of the group effects and the splines' curves; NULL if there are none. */
const tk_expr *tk_add_group_effects(tk_regression *self, const tk_predictor_plan *plan);

/* lines.c */

/* `closed` is the same model in closed form, whose prior the lines then take; or NULL. */
void tk_regression_lines(tk_regression *self, const tk_model_matrix *matrix,
                         const tk_conjugate *closed);

/* closed.c */

bool tk_has_closed_form(const tk_regression *self, const tk_model_matrix *matrix);
tokui_status tk_closed_regression(tk_regression *self, const tk_columns *columns,
                                  const tk_model_matrix *matrix, tk_model **model);

#endif
