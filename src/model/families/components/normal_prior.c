/* The prior of normal classes, from the options and the data.
 *
 * A variance is InvGamma(shape, scale), and a covariance of p columns is inverse Wishart with
 * 2 shape + p - 1 degrees of freedom and the matrix 2 scale I. By default that matrix is a multiple
 * of an estimate of the covariance within clusters, so that no linear map of the columns changes
 * the model. The data's own covariance (Fraley and Raftery 2007) would be too wide between the
 * clusters or too narrow across them, and both lose clusters. Any other covariance takes a guess at
 * a class's variance from each column. With predictors, the residuals of one regression stand for
 * the data. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/families/components/normal.h"
#include "model/families/parts/data_checks.h"
#include "model/families/parts/prior_scales.h"
#include "model/families/parts/within.h"

/* For a full covariance: the default shape, which leaves the prior a mean; the prior's harmonic
 * mean over the estimate within clusters; and that estimate over the data's covariance, where the
 * rows are too few for another. */
static const double FULL_SHAPE = 1.5, FULL_SHARE = 0.8, GUESSED_WITHIN = 0.25;

/* The prior variance of a class's mean over the data's: for a full covariance, and for others. */
static const double FULL_MEANS = 9, MEAN_VARIANCES = 25;

/* Of a column's variance: a class that is narrower is lost to the rounding of its features. */
static const double MIN_VARIANCE = 1e-11;

typedef struct choice {
    tk_normal *self;
    const tk_emission_request *request;
    double sd, scale, mean; /* as given, or NaN */
    size_t n;
    double *residuals; /* by column, in the data's units; NaN where missing */
    double *observed;  /* room for one column */
    double *typical;   /* each column's guess at a class's variance, in the same units */
} choice;

static size_t observe(const choice *of, size_t c)
{
    return tk_keep_observed(memcpy(of->observed, of->residuals + c * of->n, of->n * sizeof(double)),
                            of->n);
}

/* The predictors are orthonormal, so each slope is a mean product. */
static void regress(const choice *of, const double *x, size_t observed, double *y)
{
    for (size_t a = 1; a < of->self->shape.q; a++, x += of->n) {
        double slope = 0;
        for (size_t i = 0; i < of->n; i++)
            slope += isnan(y[i]) ? 0 : x[i] * y[i] / (double)observed;
        tk_add_scaled(y, -slope, x, of->n);
    }
}

static tokui_status read_column(const choice *of, const double *x, size_t c, tokui_error *err)
{
    tk_emission *base = &of->self->base;
    tk_arena *arena = of->request->arena;
    tk_scaling *scaling = &of->self->scalings[c];
    const double given = isnan(of->sd) ? of->scale : of->sd * of->sd;
    double *y = NULL, *residuals = of->residuals + c * of->n;
    TK_TRY(tk_frame_incomplete(of->request->frame, base->columns[c], arena, &y, err));
    memcpy(residuals, y, of->n * sizeof *y);
    tk_arena_release(arena, y);
    const size_t count = observe(of, c);
    if (count == 0)
        return tk_fail(err, TOKUI_EDATA, "'%s' is missing in every row; leave it out",
                       base->columns[c]);
    *scaling = tk_scaling_of(of->observed, count);
    scaling->sd = fmax(scaling->sd, sqrt(given));
    TK_TRY(tk_scaling_check(
        *scaling, base->columns[c],
        base->response_count > 1 && count > 1 ? "; leave it out" : "; give scale= or sd=", err));
    const char *ties = isnan(of->sd) && base->k > 1 && base->warnings.count == 0
                           ? tk_ties_warning(of->observed, count, base->columns[c], arena)
                           : NULL;
    if (ties)
        tk_warn(arena, &base->warnings, "heavy_ties", "%s", ties);
    for (size_t i = 0; i < of->n; i++)
        residuals[i] -= scaling->centre;
    regress(of, x, count, residuals);
    of->typical[c] =
        isnan(given) ? tk_component_variance(of->observed, observe(of, c), arena) : given;
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

/* A sphere is one in the data's units, so the columns share their spread. */
static void pool_columns(const choice *of)
{
    const size_t p = of->self->shape.p;
    double squares = 0, typical = 0;
    for (size_t c = 0; c < p; c++) {
        squares += pow(of->self->scalings[c].sd, 2) / (double)p;
        typical += of->typical[c] / (double)p;
    }
    for (size_t c = 0; c < p; c++) {
        of->self->scalings[c].sd = sqrt(squares);
        of->typical[c] = typical;
    }
}

/* Of the scaled residuals, which it leaves in their place. A missing one counts as 0, and each
 * column keeps its variance. */
static void set_covariance(const choice *of, double *covariance)
{
    const size_t n = of->n, p = of->self->shape.p;
    double factors[TK_MAX_FULL_RESPONSES];
    for (size_t c = 0; c < p; c++) {
        factors[c] = 1 / sqrt((double)observe(of, c));
        tk_scaling_apply((tk_scaling){0, of->self->scalings[c].sd}, of->residuals + c * n, n);
        for (size_t other = 0; other <= c; other++) {
            double sum = 0;
            for (size_t i = 0; i < n; i++) {
                const double product = of->residuals[c * n + i] * of->residuals[other * n + i];
                sum += isnan(product) ? 0 : product;
            }
            covariance[c * p + other] = covariance[other * p + c] =
                sum * factors[c] * factors[other];
        }
    }
}

/* Sets the prior's matrix for so many degrees of freedom, and the default kappa unless the scale is
 * given. Where the data's covariance is singular, only its diagonal serves. */
static void set_full_scatter(const choice *of, double freedom, double *scatter, double *kappa)
{
    tk_emission *base = &of->self->base;
    tk_arena *arena = of->request->arena;
    const size_t p = of->self->shape.p;
    double total[TK_MAX_FULL_RESPONSES * TK_MAX_FULL_RESPONSES] = {0}, trace = 0;
    double *root = TK_NEW(arena, double, p *p);
    set_covariance(of, total);
    const char *collinear = tk_collinearity_warning(total, p, of->n, base->columns, arena);
    if (collinear)
        tk_warn(arena, &base->warnings, "collinear_responses", "%s", collinear);
    for (size_t c = 0; c < p && !isnan(of->scale); c++)
        scatter[c * p + c] = 2 * of->typical[c];
    if (!isnan(of->scale) || !root)
        return;
    const bool is_singular = collinear || of->n <= p + of->self->shape.q;
    if (is_singular || !tk_within_covariance(of->residuals, of->n, p, arena, scatter))
        for (size_t entry = 0; entry < p * p; entry++)
            scatter[entry] =
                entry / p == entry % p || !is_singular ? GUESSED_WITHIN * total[entry] : 0;
    base->within = tk_cholesky(memcpy(root, scatter, p * p * sizeof *root), p) ? root : NULL;
    for (size_t c = 0; c < p; c++) {
        tk_cholesky_solve(root, p, total + c * p);
        trace += total[c * p + c];
    }
    *kappa = (double)p / (FULL_MEANS * trace);
    for (size_t entry = 0; entry < p * p; entry++)
        scatter[entry] *= FULL_SHARE * freedom;
}

static void describe(const choice *of, double shape, tk_arena *arena)
{
    const tk_normal *self = of->self;
    const tk_student *form = &self->shape;
    const bool is_full = form->covariance == TK_FULL;
    tk_text text = {0};
    if (is_full && isnan(of->scale)) {
        tk_text_printf(&text,
                       "%s ~ InvWishart(%g, %g x an estimate of the covariance within clusters), ",
                       form->is_shared ? "one covariance" : "covariances", self->priors->freedom,
                       FULL_SHARE * self->priors->freedom);
    } else if (form->covariance != TK_KNOWN) {
        tk_text_printf(&text, "%s%svariances ~ InvGamma with shape %g and scale ",
                       is_full ? "inverse Wishart covariances with " : "",
                       form->is_shared ? "shared " : "", shape);
        for (size_t c = 0; c < (isnan(of->scale) ? self->base.form_count : 1); c++)
            tk_text_printf(&text, "%.4g, ", of->typical[c] * pow(self->scalings[c].sd, 2));
    }
    tk_text_printf(&text,
                   form->q > 1 ? "coefficients of the orthonormal predictors ~ N(" : "means ~ N(");
    if (isnan(of->mean))
        tk_text_printf(&text, form->q > 1 ? "the data's mean or 0, " : "the data's mean, ");
    else
        tk_text_printf(&text, form->q > 1 ? "%.6g or 0, " : "%.6g, ", of->mean);
    if (form->covariance == TK_KNOWN)
        tk_text_printf(&text, "%g^2 / %.4g)", of->sd, self->priors->kappa);
    else
        tk_text_printf(&text, "%svariance / %.4g)", is_full ? "co" : "", self->priors->kappa);
    of->self->base.prior = tk_arena_strdup(arena, tk_text_string(&text));
    arena->failed |= text.failed;
    tk_text_free(&text);
}

/* Turns the typical variances to the scaled columns', and sets the default kappa. */
static tokui_status scale_columns(const choice *of, double *means, double *kappa, tokui_error *err)
{
    tk_normal *self = of->self;
    for (size_t c = 0; c < self->shape.p; c++) {
        const tk_scaling scaling = self->scalings[c];
        self->log_sds[c] = log(scaling.sd);
        means[c] = isnan(of->mean) ? 0 : (of->mean - scaling.centre) / scaling.sd;
        of->typical[c] /= scaling.sd * scaling.sd;
        if (!(of->typical[c] >= MIN_VARIANCE) && self->base.k > 1) {
            if (!isnan(of->sd) || !isnan(of->scale))
                return tk_fail(
                    err, TOKUI_EDATA,
                    "'%s' spreads over 300,000 times as far as sd or scale lets a class, "
                    "which is past this family's precision; check it for errors, or "
                    "write a model file",
                    self->base.columns[c]);
            of->typical[c] = MIN_VARIANCE;
            tk_warn(of->request->arena, &self->base.warnings, "far_apart",
                    "'%s' has groups or outliers over 300,000 of their own spreads apart, so the "
                    "prior keeps every class wider than they are. Check it for errors, or "
                    "transform it.",
                    self->base.columns[c]);
        }
        *kappa = fmin(*kappa, of->typical[c] / MEAN_VARIANCES);
    }
    return TOKUI_OK;
}

static tokui_status set_priors(const choice *of, tokui_error *err)
{
    tk_normal *self = of->self;
    tk_arena *arena = of->request->arena;
    const size_t p = self->shape.p, u = tk_normal_unit(self), count = self->base.form_count;
    const bool is_full = self->shape.covariance == TK_FULL, is_known = !isnan(of->sd);
    double *means = TK_NEW(arena, double, p), *scatter = TK_NEW(arena, double, u *p);
    double *scratch = TK_NEW(arena, double, u *u), kappa = 1, shape = 1;
    if (arena->failed)
        return tk_no_memory(err);
    if (self->shape.covariance == TK_SPHERICAL)
        pool_columns(of);
    TK_TRY(scale_columns(of, means, &kappa, err));
    if (is_full && isnan(of->scale))
        shape = FULL_SHAPE;
    TK_TRY(tk_spec_positive(of->request->spec, "shape", &shape, err));
    if (is_full)
        set_full_scatter(of, 2 * shape + (double)p - 1, scatter, &kappa);
    TK_TRY(tk_spec_positive(of->request->spec, "kappa", &kappa, err));
    for (size_t form = 0; form < count; form++) {
        if (!is_full)
            scatter[form] = is_known ? of->typical[form] : 2 * of->typical[form];
        self->priors[form] = (tk_wishart_prior){.q = self->shape.q,
                                                .u = u,
                                                .regressions = p / u / count,
                                                .kappa = kappa,
                                                .freedom = 2 * shape + (double)u - 1,
                                                .means = means + form,
                                                .scatter = scatter + form,
                                                .is_known = is_known};
        tk_wishart_complete(&self->priors[form], scratch);
    }
    describe(of, shape, arena);
    return TOKUI_OK;
}

tokui_status tk_normal_choose_prior(tk_normal *self, const tk_emission_request *request,
                                    tokui_error *err)
{
    const size_t n = request->frame->n, p = self->shape.p;
    tk_arena *arena = request->arena;
    choice of = {self, request, NAN, NAN, NAN, .n = n};
    TK_TRY(tk_spec_positive(request->spec, "sd", &of.sd, err));
    TK_TRY(tk_spec_positive(request->spec, "scale", &of.scale, err));
    TK_TRY(tk_spec_number(request->spec, "mean", &of.mean, err));
    TK_TRY(tk_check_values(n, p, "responses", err));
    self->scalings = TK_NEW(arena, tk_scaling, p);
    self->log_sds = TK_NEW(arena, double, p);
    self->priors = TK_NEW(arena, tk_wishart_prior, p);
    if (!(of.residuals = TK_NEW(arena, double, (n + 1) * (p + 1))) || arena->failed)
        return tk_no_memory(err);
    of.observed = of.residuals + n * p;
    of.typical = of.observed + n;
    double *x = NULL;
    TK_TRY(tk_design_read(&self->design, request->frame, arena, &x, err));
    for (size_t c = 0; c < p; c++)
        TK_TRY(read_column(&of, x, c, err));
    TK_TRY(set_priors(&of, err));
    tk_arena_release(arena, x);
    tk_arena_release(arena, of.residuals);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}
