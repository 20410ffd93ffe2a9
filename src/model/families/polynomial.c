/* polynomial(y ~ x, degree=): conjugate regression on polynomials that are orthonormal on the
 * data, or with prior=watanabe on raw powers. The basis takes O(n degree^2). */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/conjugate.h"

extern const tk_family tk_polynomial_family;

enum { MAX_DEGREE = 50, PILOT_DEGREE = 12, ROWS_A_PILOT_DEGREE = 3, SIDE = MAX_DEGREE + 1 };

/* A polynomial with a smaller root mean square is the rounding error of the earlier ones. */
static const double MIN_NORM = 1e-9;

/* The default strength of prior=watanabe. */
static const double WATANABE_TAU = 0.001;

/* With u the scaled predictor, p_0 = 1 and p_j is u p_(j-1) less step[j][i] p_i for each i < j,
 * over step[j][j] (Arnoldi's process; Brubeck, Nakatsukasa and Trefethen 2021). */
typedef struct basis {
    const char *predictor;
    tk_scaling scaling;
    double step[SIDE][SIDE];
} basis;

static tokui_status read_response(tk_conjugate *self, const tk_frame *frame, tokui_error *err)
{
    return tk_frame_named(frame, self->base.response_names[0], &self->base.arena, &self->y, err);
}

static tokui_status read_rows(tk_conjugate *self, const tk_frame *frame, bool with_responses,
                              tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    const basis *terms = self->basis;
    double *u = NULL;
    TK_TRY(tk_frame_named(frame, terms->predictor, arena, &u, err));
    tk_scaling_apply(terms->scaling, u, frame->n);
    if (!(self->design = TK_NEW(arena, double, frame->n * self->m)))
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++) {
        double *p = self->design + i * self->m;
        p[0] = 1;
        for (size_t j = 1; j < self->m; j++)
            p[j] = (u[i] * p[j - 1] - tk_dot(terms->step[j], p, j)) / terms->step[j][j];
    }
    return with_responses && !self->y ? read_response(self, frame, err) : TOKUI_OK;
}

/* Takes from x its part along p, which has mean square 1, and returns that part's size. */
static double project_out(double *x, const double *p, size_t n)
{
    const double along = tk_dot(x, p, n) / (double)n;
    for (size_t i = 0; i < n; i++)
        x[i] -= along * p[i];
    return along;
}

/* Fills `values` with up to `count` polynomials, a run of n each. Returns how many the distinct
 * values of u can tell apart. */
static size_t orthonormalise(basis *terms, const double *u, size_t n, size_t count, double *values)
{
    for (size_t i = 0; i < n; i++)
        values[i] = 1;
    for (size_t j = 1; j < count; j++) {
        double *p = values + j * n;
        for (size_t i = 0; i < n; i++)
            p[i] = u[i] * values[(j - 1) * n + i];
        for (int pass = 0; pass < 2; pass++)
            for (size_t earlier = 0; earlier < j; earlier++)
                terms->step[j][earlier] += project_out(p, values + earlier * n, n);
        const double norm = terms->step[j][j] = sqrt(tk_dot(p, p, n) / (double)n);
        if (!(norm > MIN_NORM))
            return j;
        for (size_t i = 0; i < n; i++)
            p[i] /= norm;
    }
    return count;
}

/* The recurrence again, on the polynomials' coefficients in the raw predictor. */
static double *raw_coefficients(const basis *terms, size_t m, tk_arena *arena)
{
    double *raw = TK_NEW(arena, double, m *m);
    if (!raw)
        return NULL;
    raw[0] = 1;
    for (size_t j = 1; j < m; j++)
        for (size_t power = 0; power <= j; power++) {
            double *row = raw + power * m;
            const double shifted = power > 0 ? raw[(power - 1) * m + j - 1] : 0;
            const double times_u =
                (shifted - terms->scaling.centre * row[j - 1]) / terms->scaling.sd;
            row[j] = (times_u - tk_dot(terms->step[j], row, j)) / terms->step[j][j];
        }
    return raw;
}

/* The pilot fit does not depend on the degree, so all candidates share one prior. */
static tokui_status default_prior(tk_conjugate *self, basis *terms, const tk_frame *frame,
                                  tk_arena *scratch, tokui_error *err)
{
    const size_t n = frame->n, pilot = tk_min_size(PILOT_DEGREE, n / ROWS_A_PILOT_DEGREE) + 1;
    const size_t count = tk_max_size(self->m, pilot);
    double *u = NULL, *values = TK_NEW(scratch, double, count *n);
    double *residuals = tk_arena_copy(scratch, self->y, n, sizeof *residuals);
    if (scratch->failed)
        return tk_no_memory(err);
    self->scaling = tk_scaling_of(self->y, n);
    TK_TRY(tk_scaling_check(self->scaling, self->base.response_names[0], "", err));
    TK_TRY(tk_frame_named(frame, terms->predictor, scratch, &u, err));
    terms->scaling = tk_scaling_of(u, n);
    if (terms->scaling.sd == 0)
        terms->scaling.sd = 1;
    tk_scaling_apply(terms->scaling, u, n);
    const size_t found = orthonormalise(terms, u, n, count, values);
    if (found < self->m)
        return tk_fail(err, TOKUI_EDATA,
                       "'%s' has only %zu distinct value%s, so the degree can be at most %zu",
                       terms->predictor, found, found == 1 ? "" : "s", found - 1);
    const size_t used = tk_min_size(pilot, found);
    tk_scaling_apply(self->scaling, residuals, n);
    for (size_t j = 0; j < used; j++)
        project_out(residuals, values + j * n, n);
    tk_conjugate_default_prior(self, tk_dot(residuals, residuals, n) / (double)(n - used),
                               "orthonormal polynomials");
    self->to_raw = raw_coefficients(terms, self->m, &self->base.arena);
    return TOKUI_OK;
}

static tokui_status watanabe_prior(tk_conjugate *self, basis *terms, const tk_spec *spec,
                                   tokui_error *err)
{
    double tau = WATANABE_TAU, r = 1;
    TK_TRY(tk_spec_positive(spec, "tau", &tau, err));
    TK_TRY(tk_spec_positive(spec, "r", &r, err));
    self->scaling = terms->scaling = (tk_scaling){0, 1};
    for (size_t j = 0; j < self->m; j++)
        terms->step[j][j] = 1;
    self->shape = 1 - (double)self->m / 2;
    self->rate = tau * r / 2;
    self->tau = tau;
    self->base.improper = "prior=watanabe is improper, so it has no free energy; leave the option "
                          "out for a proper prior";
    self->base.prior =
        tk_arena_printf(&self->base.arena,
                        "improper, exp(-%g s (%g + |a|^2) / 2) for noise precision s "
                        "and coefficients a of raw powers",
                        tau, r);
    return TOKUI_OK;
}

static tokui_status fill(tk_conjugate *self, const tk_spec *spec, const tk_columns *columns,
                         const tk_frame *frame, tk_arena *scratch, tokui_error *err)
{
    size_t degree = 0, watanabe = 0;
    TK_TRY(tk_spec_size(spec, "degree", 0, MAX_DEGREE, &degree, err));
    TK_TRY(tk_spec_choice(spec, "prior", (const char *[]){"default", "watanabe", NULL}, &watanabe,
                          err));
    if (!watanabe && (tk_spec_option(spec, "tau") || tk_spec_option(spec, "r")))
        return tk_fail(err, TOKUI_EINVAL, "tau and r belong to prior=watanabe");
    tk_arena *arena = &self->base.arena;
    basis *terms = TK_NEW(arena, basis, 1);
    const char *predictor = tk_arena_strdup(arena, frame->table->columns[columns->index[1]].name);
    if (arena->failed)
        return tk_no_memory(err);
    terms->predictor = predictor;
    self->m = degree + 1;
    TK_TRY(tk_check_values(frame->n, tk_max_size(degree, watanabe ? 0 : PILOT_DEGREE) + 1, "powers",
                           err));
    self->base.nesting = (tk_nesting){"degree", 0, degree};
    self->basis = terms;
    self->read = read_rows;
    TK_TRY(read_response(self, frame, err));
    TK_TRY(watanabe ? watanabe_prior(self, terms, spec, err)
                    : default_prior(self, terms, frame, scratch, err));
    tk_name_output(&self->base, "intercept");
    for (size_t power = 1; power <= degree; power++)
        tk_name_output(&self->base, power == 1 ? "%s" : "%s^%zu", predictor, power);
    return tk_conjugate_complete(self, frame, err);
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    tk_conjugate *self = NULL;
    tk_arena scratch = {0};
    tokui_status status = tk_conjugate_start(columns, frame, &self, err);
    if (status == TOKUI_OK)
        status = fill(self, spec, columns, frame, &scratch, err);
    tk_arena_free(&scratch);
    return self ? tk_model_finish(&self->base, status, model, err) : status;
}

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    return tk_formula_columns(spec, table,
                              &(tk_formula_shape){&tk_polynomial_family, 1, 1, 1, false}, arena,
                              columns, err);
}

static const tk_family_option OPTIONS[] = {
    {"degree", "from 0 to 50", 0},
    {"prior", "default, or watanabe: an improper prior on raw powers", 0},
    {"tau", "that prior's strength (0.001)", 0},
    {"r", "that prior's offset (1)", 0},
    {0}};

const tk_family tk_polynomial_family = {
    .name = "polynomial",
    .usage = "y ~ x",
    .example = "polynomial(dist ~ speed, degree=0:5)",
    .summary = "A polynomial with normal noise. Every criterion is exact.",
    .options = OPTIONS,
    .columns = columns_of,
    .build = build};
