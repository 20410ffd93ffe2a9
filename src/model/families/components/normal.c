#include "model/families/components/normal.h"

#include <math.h>
#include <string.h>

#include "base/special.h"

/* A class is narrow in some direction where its variance is below a part of the classes' pooled
 * one. A narrow class makes a maximum spurious if it has few rows for each column of its regression
 * (McLachlan and Peel 2000, 3.10). So does any class that has shrunk far below its prior. */
static const double NARROW = 0.02, FEW_ROWS_A_COLUMN = 4, COLLAPSED = 1e6;

/* A class that expects no more rows than this is empty. */
static const double EMPTY_ROWS = 0.5;

static tokui_status read(const tk_emission *base, const tk_frame *frame, bool with_responses,
                         tk_arena *arena, tk_cells cells, tokui_error *err)
{
    const tk_normal *self = (const tk_normal *)base;
    const size_t n = frame->n, q = self->shape.q;
    double *x = NULL;
    TK_TRY(tk_design_read(&self->design, frame, arena, &x, err));
    for (size_t i = 0; i < n; i++)
        for (size_t a = 0; a < q; a++)
            cells.values[i * cells.stride + a] = a == 0 ? 1 : x[(a - 1) * n + i];
    tk_arena_release(arena, x);
    for (size_t c = 0; with_responses && c < self->shape.p; c++) {
        TK_TRY(tk_frame_incomplete(frame, base->columns[c], arena, &x, err));
        tk_scaling_apply(self->scalings[c], x, n);
        for (size_t i = 0; i < n; i++)
            cells.values[i * cells.stride + q + c] = x[i];
        tk_arena_release(arena, x);
    }
    return TOKUI_OK;
}

static double describe(const tk_emission *base, const double *cells, size_t stride,
                       double *features)
{
    const tk_normal *self = (const tk_normal *)base;
    const size_t q = self->shape.q, u = tk_normal_unit(self);
    double v[TK_MAX_STUDENT_PREDICTORS + TK_MAX_FULL_RESPONSES], log_jacobian = 0;
    memcpy(v, cells, q * sizeof *v);
    for (size_t first = 0; first < self->shape.p; first += u) {
        bool is_seen = false;
        for (size_t c = 0; c < u; c++) {
            const bool is_missing = isnan(cells[q + first + c]);
            v[q + c] = is_missing ? 0 : cells[q + first + c];
            log_jacobian -= is_missing ? 0 : self->log_sds[first + c];
            is_seen |= !is_missing;
        }
        for (size_t i = 0; i < q + u; i++)
            for (size_t j = 0; j <= i; j++, features += stride)
                *features = is_seen ? v[i] * v[j] : 0;
    }
    return log_jacobian;
}

static const tk_part *part_of(const tk_normal *self, size_t response, size_t label)
{
    return tk_emission_part(&self->base, self->base.form_count > 1 ? response : 0, label);
}

static const double *coefficients_of(const tk_normal *self, const double *w, size_t response,
                                     size_t label)
{
    const tk_part *part = part_of(self, response, label);
    return w + part->at + (part->owner == TK_SHARED ? label * part->class_dim : 0) +
           (self->base.form_count > 1 ? 0 : response * self->shape.q);
}

/* Of the regression that starts at response `first`, u x u. It takes two squares of scratch. */
static double *covariance_of(const tk_normal *self, const tk_natural *at, size_t first,
                             size_t label)
{
    const size_t u = tk_normal_unit(self);
    tk_wishart_factor(part_of(self, first, label), at, at->scratch + u * u);
    tk_cholesky_invert(at->scratch + u * u, u, at->scratch);
    return at->scratch;
}

static void outputs(const tk_emission *base, const double *w, const tk_natural *at, size_t label,
                    double *values)
{
    const tk_normal *self = (const tk_normal *)base;
    const size_t p = self->shape.p, q = self->shape.q, u = tk_normal_unit(self);
    for (size_t c = 0; c < p; c++) {
        const double *b = coefficients_of(self, w, c, label);
        double *slopes = values + p + c * (q - 1);
        for (size_t a = 1; a < q; a++)
            slopes[a - 1] = self->scalings[c].sd * b[a];
        values[c] = self->scalings[c].centre + self->scalings[c].sd * b[0] +
                    tk_design_unscale(&self->design, slopes, 1);
    }
    double *sd = values + p * q, *correlation = sd + p;
    for (size_t first = 0; first < p && self->shape.covariance != TK_KNOWN; first += u) {
        const double *covariance = covariance_of(self, at, first, label);
        for (size_t i = 0; i < u; i++) {
            const double own = sqrt(covariance[i * u + i]);
            sd[first + i] = self->scalings[first + i].sd * own;
            for (size_t j = 0; j < i; j++)
                *correlation++ = covariance[i * u + j] / (own * sqrt(covariance[j * u + j]));
        }
    }
}

static void respond(const tk_emission *base, const double *w, const tk_natural *at, size_t label,
                    const double *cells, tk_random *random, double *responses, double *means)
{
    const tk_normal *self = (const tk_normal *)base;
    const size_t u = tk_normal_unit(self);
    for (size_t c = 0; c < self->shape.p; c++)
        responses[c] = tk_random_normal(random);
    for (size_t first = 0; first < self->shape.p; first += u) {
        tk_wishart_factor(part_of(self, first, label), at, at->scratch);
        tk_solve_lower_transposed(at->scratch, u, responses + first);
    }
    for (size_t c = 0; c < self->shape.p; c++) {
        const tk_scaling scaling = self->scalings[c];
        means[c] = scaling.centre +
                   scaling.sd * tk_dot(coefficients_of(self, w, c, label), cells, self->shape.q);
        responses[c] = means[c] + scaling.sd * responses[c];
    }
}

/* Whether `covariance` exceeds `share` of `other` in every direction. It overwrites `covariance`.
 */
static bool exceeds(double *covariance, double share, const double *other, size_t u)
{
    tk_add_scaled(covariance, -share, other, u * u);
    return tk_cholesky(covariance, u);
}

static bool is_spurious(const tk_emission *base, const tk_natural *at, const double *sums)
{
    const tk_normal *self = (const tk_normal *)base;
    const size_t u = tk_normal_unit(self), count = self->shape.is_shared ? 1 : base->k;
    double *pooled = at->scratch + 2 * u * u;
    for (size_t form = 0; form < base->form_count && self->shape.covariance != TK_KNOWN; form++) {
        double total = 0;
        memset(pooled, 0, u * u * sizeof *pooled);
        for (size_t label = 0; label < count; label++) {
            const double rows = sums[part_of(self, form, label)->first];
            if (rows > EMPTY_ROWS || count == 1)
                tk_add_scaled(pooled, rows, covariance_of(self, at, form, label), u * u);
            total += rows;
        }
        for (size_t label = 0; label < count; label++) {
            const double rows = sums[part_of(self, form, label)->first];
            const bool is_small = rows < FEW_ROWS_A_COLUMN * (double)(self->shape.q + u);
            if (count > 1 && rows <= EMPTY_ROWS)
                continue;
            if (!exceeds(covariance_of(self, at, form, label), 1 / COLLAPSED,
                         self->priors[form].scatter, u) ||
                (count > 1 && is_small &&
                 !exceeds(covariance_of(self, at, form, label), NARROW / total, pooled, u)))
                return true;
        }
    }
    return false;
}

static void predict(const tk_emission *base, const double *state, const double *cells,
                    const size_t *among, size_t count, double *log_density)
{
    const tk_normal *self = (const tk_normal *)base;
    self->kernels->predict(&self->shape, state, cells, among, count, log_density);
}

static void update(const tk_emission *base, double *state, const double *cells, size_t label,
                   double sign)
{
    const tk_normal *self = (const tk_normal *)base;
    self->kernels->update(&self->shape, state, cells, label, sign);
}

static void name_outputs(tk_normal *self, tk_arena *arena)
{
    tk_emission *base = &self->base;
    const size_t p = self->shape.p, q = self->shape.q;
    for (size_t c = 0; c < p; c++)
        tk_emission_profile(base, q > 1 ? "intercept" : "mean", p > 1 ? base->columns[c] : NULL,
                            q > 1 ? NULL : base->columns[c], arena);
    for (size_t c = 0; c < p; c++)
        for (size_t a = 1; a < q; a++)
            tk_emission_profile(base, "slope",
                                tk_arena_printf(arena, "%s%s%s", p > 1 ? base->columns[c] : "",
                                                p > 1 ? ":" : "", self->design.names[a - 1]),
                                NULL, arena);
    for (size_t c = 0; c < p && self->shape.covariance != TK_KNOWN; c++)
        tk_emission_name(base, "sd", p > 1 ? base->columns[c] : NULL, arena);
    for (size_t i = 0; i < tk_normal_unit(self); i++)
        for (size_t j = 0; j < i; j++)
            tk_emission_name(base, "correlation",
                             tk_arena_printf(arena, "%s:%s", base->columns[j], base->columns[i]),
                             arena);
}

static void add_forms(tk_normal *self, tk_arena *arena)
{
    tk_emission *base = &self->base;
    const size_t q = self->shape.q, u = tk_normal_unit(self), each = tk_triangle(q + u);
    for (size_t form = 0; form < base->form_count; form++) {
        const tk_wishart_prior *prior = &self->priors[form];
        base->forms[form] = (tk_part_form){&tk_wishart_part,
                                           prior,
                                           prior->regressions * each,
                                           prior->regressions * u * q,
                                           prior->is_known ? 0 : tk_triangle(u),
                                           self->shape.is_shared};
    }
    for (size_t c = 0; c < self->shape.p; c++)
        tk_emission_coordinate(base, c / u * each + tk_triangle(q + c % u), arena);
    base->cell_count += q;
    base->scratch_size = tk_wishart_scratch(self->priors) + (q + u) * (q + u);
}

static tokui_status read_shape(tk_normal *self, const tk_spec *spec, tokui_error *err)
{
    tk_student *shape = &self->shape;
    size_t covariance = TK_FULL;
    TK_TRY(tk_spec_choice(spec, "covariance",
                          (const char *[]){"full", "diagonal", "spherical", NULL}, &covariance,
                          err));
    TK_TRY(tk_spec_flag(spec, "equal", &shape->is_shared, err));
    shape->k = self->base.k;
    shape->p = self->base.response_count;
    shape->q = 1 + self->design.width;
    shape->covariance = tk_spec_option(spec, "sd") ? TK_KNOWN
                        : shape->p == 1            ? TK_DIAGONAL
                                                   : (tk_covariance)covariance;
    if (shape->covariance == TK_KNOWN &&
        (tk_spec_option(spec, "shape") || tk_spec_option(spec, "scale") ||
         tk_spec_option(spec, "covariance") || tk_spec_option(spec, "equal")))
        return tk_fail(err, TOKUI_EINVAL,
                       "sd fixes the spread, so shape, scale, covariance and equal do not apply");
    if (shape->p >
        (shape->covariance == TK_FULL ? TK_MAX_FULL_RESPONSES : TK_MAX_STUDENT_RESPONSES))
        return tk_fail(err, TOKUI_EINVAL,
                       "%zu columns are past the limit: %d, or %d with covariance=diagonal",
                       shape->p, TK_MAX_FULL_RESPONSES, TK_MAX_STUDENT_RESPONSES);
    if (shape->q > TK_MAX_STUDENT_PREDICTORS)
        return tk_fail(err, TOKUI_EINVAL, "the predictors give %zu columns; the limit here is %d",
                       shape->q - 1, TK_MAX_STUDENT_PREDICTORS - 1);
    self->base.form_count =
        shape->covariance == TK_FULL || shape->covariance == TK_SPHERICAL ? 1 : shape->p;
    return TOKUI_OK;
}

static tokui_status make(const tk_emission_request *request, tk_emission **emission,
                         tokui_error *err)
{
    static const tk_emission_type TYPE = {
        read, describe, outputs, respond, is_spurious, {tk_normal_reset, predict, update}, true};
    tk_arena *arena = request->arena;
    tk_normal *self = tk_emission_start(request, &TYPE, sizeof *self);
    if (!self)
        return tk_no_memory(err);
    *emission = &self->base;
    self->kernels = tk_student_kernels_for(tk_isa_best());
    TK_TRY(tk_design_new(&request->columns, request->frame, TK_STANDARDISED, arena, &self->design,
                         err));
    TK_TRY(read_shape(self, request->spec, err));
    TK_TRY(tk_normal_choose_prior(self, request, err));
    tk_design_warn(&self->design, arena, &self->base.warnings);
    add_forms(self, arena);
    name_outputs(self, arena);
    tk_normal_lay_out_predictive(self);
    self->base.strongly_identifiable_up_to =
        self->shape.covariance == TK_KNOWN && self->shape.q == 1 ? SIZE_MAX : 0;
    return TOKUI_OK;
}

const tk_emission_kind tk_normal_emission = {
    (const char *const[]){"covariance", "equal", "sd", "mean", "kappa", "shape", "scale", NULL},
    make};
