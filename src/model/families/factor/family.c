/* factor(., k=): the spec, the rows and the prior. */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/factor/factor.h"
#include "model/families/parts/coefficients.h"
#include "model/families/parts/data_checks.h"

extern const tk_family tk_factor_family;

enum { MAX_VARIABLES = 200 };

/* The default prior sd of a standardised loading: one factor explains about half of a column. */
static const double LOADING_SD = 0.7;

/* Of a column's variance, the part that those before it leave over: below which the model's
 * covariance may be collapsing. */
static const double COLLAPSING = 1e-4;

static void draw_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    (void)work;
    const tk_factors *self = (const tk_factors *)model;
    const size_t loadings = self->p * self->k;
    for (size_t i = 0; i < model->dim; i++)
        if (i >= loadings && i < loadings + self->p)
            w[i] = log(TK_UNIQUENESS_SCALE) - tk_random_log_gamma(random, 1);
        else
            w[i] = (i < loadings ? self->prior_sd : 1) * tk_random_normal(random);
}

static double widen_prior(const tk_model *model, void *work, const double *w, double times)
{
    (void)work;
    const tk_factors *self = (const tk_factors *)model;
    const size_t count = self->p * self->k;
    return tk_widen_normal(count, tk_dot(w, w, count) / pow(self->prior_sd, 2), times);
}

static void draw_responses(const tk_model *model, void *work, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const tk_factors *self = (const tk_factors *)model;
    const size_t p = self->p, k = self->k, n = model->n;
    double *sds = ((tk_factor_work *)work)->scratch, *x = sds + p;
    for (size_t i = 0; i < p; i++)
        sds[i] = exp(w[p * k + i] / 2);
    for (size_t r = 0; r < n; r++) {
        for (size_t i = 0; i < p; i++)
            x[i] = sds[i] * tk_random_normal(random);
        for (size_t h = 0; h < k; h++)
            tk_add_scaled(x, tk_random_normal(random), w + h * p, p);
        for (size_t i = 0; i < p; i++) {
            const tk_scaling scaling = self->scalings[i];
            means[i * n + r] = scaling.centre + scaling.sd * tk_factor_mean(self, w, i);
            responses[i * n + r] = means[i * n + r] + scaling.sd * x[i];
        }
    }
}

/* As p x p. */
static void set_covariance(const tk_factors *self, tk_factor_moments moments, double *covariance)
{
    for (size_t i = 0; i < self->p; i++)
        for (size_t j = 0; j < self->p; j++)
            *covariance++ = moments.second[i * self->stride + j] -
                            (self->has_means ? moments.first[i] * moments.first[j] : 0);
}

/* The least share of a column's variance that those before it leave over; 0 if there is none. */
static double least_pivot(double *matrix, size_t p)
{
    double least = tk_cholesky(matrix, p) ? INFINITY : 0;
    for (size_t i = 0; i < p && least > 0; i++)
        least = fmin(least, matrix[i * p + i] * matrix[i * p + i]);
    return least;
}

/* A vanishing uniqueness is a true maximum on the boundary (a Heywood case), unless the data's own
 * covariance is singular and the model's is following it. */
static bool is_degenerate(const tk_model *model, void *scratch, const double *w)
{
    const tk_factors *self = (const tk_factors *)model;
    const size_t p = self->p;
    tk_factor_work *work = scratch;
    double *matrix = work->covariance;
    if (!tk_factor_expand(self, w, work))
        return true;
    memset(matrix, 0, p * p * sizeof *matrix);
    for (size_t i = 0; i < p; i++) {
        for (size_t h = 0; h < self->k; h++)
            tk_add_scaled(matrix + i * p, w[h * p + i], w + h * p, p);
        matrix[i * p + i] += 1 / work->inverses[i];
    }
    if (least_pivot(matrix, p) > COLLAPSING)
        return false;
    tk_factor_integrate_rows(self, true, work);
    set_covariance(self, work->expected, matrix);
    return least_pivot(matrix, p) < (self->incomplete_count > 0 ? COLLAPSING : TK_MIN_UNIQUENESS);
}

static tk_coefficient learning_coefficient(const tk_model *model, size_t true_size)
{
    const tk_factors *self = (const tk_factors *)model;
    return tk_known_plus_regular(tk_known_factor(self->p, self->k, true_size),
                                 self->has_means ? self->p : 0);
}

/* With `is_first`, sets the column's scaling from its observed cells. */
static tokui_status read_column(tk_factors *self, const tk_frame *frame, size_t i, bool is_first,
                                tokui_error *err)
{
    const char *name = self->base.response_names[i];
    double *y = NULL, *x = self->x + i * tk_padded(frame->n);
    TK_TRY(tk_frame_incomplete(frame, name, &self->base.arena, &y, err));
    memcpy(x, y, frame->n * sizeof *y);
    const size_t observed = tk_keep_observed(y, frame->n);
    if (is_first && observed == 0)
        return tk_fail(err, TOKUI_EDATA, "'%s' is missing in every row; leave it out", name);
    if (is_first)
        TK_TRY(tk_rescaling_of(y, observed, self->has_means ? TK_STANDARDISED : TK_DIVIDED, name,
                               &self->scalings[i], err));
    tk_scaling_apply(self->scalings[i], x, frame->n);
    tk_arena_release(&self->base.arena, y);
    return TOKUI_OK;
}

static size_t missing_in(const tk_factors *self, size_t row)
{
    size_t count = 0;
    for (size_t i = 0; i < self->p; i++)
        count += isnan(self->x[i * tk_padded(self->base.n) + row]) != 0;
    return count;
}

/* Also puts 0 in the missing cells. Check the model's arena. */
static void list_incomplete_rows(tk_factors *self)
{
    tk_model *base = &self->base;
    const size_t p = self->p, n = base->n;
    self->incomplete_count = base->missing_cells = base->blank_rows = 0;
    for (size_t row = 0; row < n; row++) {
        const size_t count = missing_in(self, row);
        self->incomplete_count += count > 0;
        base->missing_cells += count;
        base->blank_rows += count == p;
    }
    tk_incomplete_row *next = self->incomplete =
        TK_NEW(&base->arena, tk_incomplete_row, self->incomplete_count);
    size_t *missing = TK_NEW(&base->arena, size_t, base->missing_cells);
    double *x = TK_NEW(&base->arena, double, self->incomplete_count *p);
    for (size_t row = 0; row < n && !base->arena.failed; row++) {
        if (missing_in(self, row) == 0)
            continue;
        *next++ = (tk_incomplete_row){row, missing_in(self, row), missing, x};
        for (size_t i = 0; i < p; i++) {
            double *cell = self->x + i * tk_padded(n) + row;
            if (isnan(*cell))
                *missing++ = i;
            *x++ = *cell = isnan(*cell) ? 0 : *cell;
        }
    }
}

static tokui_status bind(tk_factors *self, const tk_frame *frame, bool is_first, tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    const size_t p = self->p, n = frame->n, rows = tk_padded(n);
    TK_TRY(tk_check_values(n, p, "responses", err));
    self->x = TK_NEW(arena, double, 2 * p * rows);
    self->moments = tk_factor_moments_new(self, arena);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < p; i++)
        TK_TRY(read_column(self, frame, i, is_first, err));
    list_incomplete_rows(self);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < p; i++) {
        const double *x = self->x + i * rows;
        for (size_t row = 0; row < n; row++) {
            self->x[(p + i) * rows + row] = x[row] * x[row];
            self->moments.first[i] += x[row] / (double)n;
        }
        for (size_t j = 0; j <= i; j++)
            self->moments.second[i * self->stride + j] =
                self->moments.second[j * self->stride + i] =
                    tk_long_dot(x, self->x + j * rows, n) / (double)n;
    }
    self->base.cost = tk_factor_cost(self);
    return TOKUI_OK;
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    tk_factors *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->base, with_responses ? bind(self, frame, false, err) : TOKUI_OK,
                           rebound, err);
}

static const tk_model_type TYPE = {.work_new = tk_factor_work_new,
                                   .evaluate = tk_factor_evaluate,
                                   .pointwise = tk_factor_pointwise,
                                   .outputs = tk_factor_outputs,
                                   .draw_prior = draw_prior,
                                   .widen_prior = widen_prior,
                                   .draw_responses = draw_responses,
                                   .rebind = rebind,
                                   .latent = {.align = tk_factor_align,
                                              .of_rows = tk_factor_scores,
                                              .identify = tk_factor_identify},
                                   .theory = {learning_coefficient, NULL, is_degenerate}};

static void name_outputs(tk_factors *self)
{
    tk_model *base = &self->base;
    const size_t p = self->p, k = self->k;
    for (size_t at = 0; at < p * k; at++)
        tk_name_output(base, "loading[%s,%zu]", base->response_names[at / k], at % k + 1);
    for (size_t i = 0; i < p; i++)
        tk_name_output(base, "unique_sd[%s]", base->response_names[i]);
    for (size_t i = 0; i < p && self->has_means; i++)
        tk_name_output(base, "mean[%s]", base->response_names[i]);
    for (size_t i = 0; i < p && k > 0; i++)
        tk_add_profile(
            base, (tk_profile){NULL, base->response_names[i], NULL, base->output_count + i * k, 1});
    for (size_t at = 0; at < p * k; at++)
        tk_name_output(base, "standardised[%s,%zu]", base->response_names[at / k], at % k + 1);
    for (size_t h = 0; h < k && self->rotation == TK_PROMAX; h++)
        for (size_t l = 0; l < h; l++)
            tk_name_output(base, "correlation[%zu:%zu]", l + 1, h + 1);
    base->rotation = k > 1 ? (const char *[]){"varimax", "promax", NULL}[self->rotation] : NULL;
}

static void describe(tk_factors *self)
{
    tk_model *base = &self->base;
    const size_t p = self->p, k = self->k, means = self->has_means ? p : 0;
    double *covariance = TK_NEW(&base->arena, double, p *p);
    if (!(self->log_units = TK_NEW(&base->arena, double, p + 1)) || !covariance)
        return;
    base->dim = p * (k + 1) + means;
    base->nesting = (tk_nesting){"k", 0, k};
    base->factor_count = k;
    if (k > 0) {
        base->geometry = TK_GEOMETRY_SYMMETRIC;
        set_covariance(self, self->moments, covariance);
        tk_model_warn(
            base, "collinear_responses",
            tk_collinearity_warning(covariance, p, base->n, base->response_names, &base->arena));
    }
    self->log_prior_constant = (double)p * log(TK_UNIQUENESS_SCALE) -
                               (double)(p * k) * log(self->prior_sd) -
                               (double)(p * k + means) * TK_LOG_2PI / 2;
    for (size_t i = 0; i < p; i++) {
        self->log_units[i] = -TK_LOG_2PI / 2 - log(self->scalings[i].sd);
        self->log_units[p] += self->log_units[i];
    }
    base->prior = tk_arena_printf(
        &base->arena,
        "on the scaled columns, loadings ~ N(0, %g^2), uniquenesses ~ InvGamma(1, %g)%s",
        self->prior_sd, TK_UNIQUENESS_SCALE, self->has_means ? ", means ~ N(0, 1)" : "");
    name_outputs(self);
}

static tokui_status fill(tk_factors *self, const tk_spec *spec, const tk_columns *columns,
                         const tk_frame *frame, tokui_error *err)
{
    static const tk_rotation ROTATIONS[] = {TK_VARIMAX, TK_PROMAX, TK_PROMAX, TK_UNROTATED};
    size_t rotation = 0;
    self->p = columns->responses;
    self->stride = tk_padded(self->p);
    self->kernels = tk_elementwise_kernels_for(tk_isa_best());
    self->prior_sd = LOADING_SD;
    self->has_means = true;
    TK_TRY(tk_spec_size(spec, "k", 0, self->p, &self->k, err));
    TK_TRY(tk_spec_positive(spec, "loading_sd", &self->prior_sd, err));
    TK_TRY(tk_spec_flag(spec, "intercept", &self->has_means, err));
    TK_TRY(tk_spec_choice(spec, "rotation",
                          (const char *[]){"varimax", "promax", "oblique", "none", NULL}, &rotation,
                          err));
    self->rotation = ROTATIONS[rotation];
    self->scalings = TK_NEW(&self->base.arena, tk_scaling, self->p);
    TK_TRY(tk_model_start(&self->base, &TYPE, columns, frame, err));
    TK_TRY(bind(self, frame, true, err));
    describe(self);
    return TOKUI_OK;
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    tk_factors *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->base, fill(self, spec, columns, frame, err), model, err);
}

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    TK_TRY(tk_formula_columns(spec, table,
                              &(tk_formula_shape){&tk_factor_family, MAX_VARIABLES, 0, 0, false},
                              arena, columns, err));
    columns->has_weights = tk_spec_option(spec, "weights") != NULL;
    return tk_set_column_aside(spec, "weights", table, columns, err);
}

static const tk_family_option OPTIONS[] = {
    {"k", "the number of factors", 0},
    {"rotation", "varimax, promax or none", 0},
    {"loading_sd", "the prior sd of a standardised loading (0.7)", 0},
    {"intercept", "false fixes the means at 0", TK_SETS_FORM},
    {"weights", "a column that says how often each row occurs", TK_NAMES_COLUMN},
    {0}};

const tk_family tk_factor_family = {.name = "factor",
                                    .usage = ".",
                                    .example = "factor(., k=0:3)",
                                    .summary = "Factor analysis of normal columns.",
                                    .options = OPTIONS,
                                    .columns = columns_of,
                                    .build = build,
                                    .coefficients = &tk_factor_coefficients};
