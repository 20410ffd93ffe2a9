/* linear, logistic and poisson: the regular regressions. */
#include <math.h>

#include "model/families/linear.h"
#include "model/families/scripted.h"

typedef enum kind { LINEAR, LOGISTIC, POISSON } kind;

static const char *const EXAMPLES[] = {"linear(y ~ a + b)", "logistic(y ~ .)", "poisson(y ~ a)"};

/* Weakly informative on standardised predictors (Gelman, Jakulin, Pittau and Su 2008). */
static const double DEFAULT_SD = 2.5;

static tokui_status read_binary(const tk_scripted *self, const tk_frame *frame, size_t index,
                                tk_arena *arena, double **values, tokui_error *err)
{
    const char *name = self->base.response_names[index];
    double *ones = *values = TK_NEW(arena, double, frame->n);
    if (!ones)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        ones[i] = 1;
    if (self->outcomes.count == 0)
        return tk_frame_counts(frame, name, ones, arena, values, err);
    size_t *codes = NULL;
    TK_TRY(tk_frame_codes(frame, name, &self->outcomes, arena, &codes, err));
    for (size_t i = 0; i < frame->n; i++)
        ones[i] = (double)codes[i];
    return TOKUI_OK;
}

static tokui_status read_counts(const tk_scripted *self, const tk_frame *frame, size_t index,
                                tk_arena *arena, double **values, tokui_error *err)
{
    return tk_frame_counts(frame, self->base.response_names[index], NULL, arena, values, err);
}

static void unscale(const tk_scripted *self, double *values)
{
    const tk_scaling response = self->raw_weights ? (tk_scaling){0, 1} : self->scalings[0];
    values[0] += tk_design_unscale(&self->design, values + 1, 1);
    for (size_t c = 0; c <= self->design.width; c++)
        values[c] *= response.spread;
    values[0] += response.centre;
}

/* Chooses how the response is read. A count's default intercept is centred on its log mean. */
static tokui_status prepare_response(tk_scripted *self, kind family, size_t column,
                                     const tk_frame *frame, tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    if (family == POISSON) {
        double *y = NULL;
        self->read = read_counts;
        TK_TRY(read_counts(self, frame, 0, arena, &y, err));
        self->scalings[0].centre =
            log(fmax(tk_scaling_of(y, frame->n).centre, 0.5 / (double)frame->n));
    }
    if (family != LOGISTIC)
        return TOKUI_OK;
    self->read = read_binary;
    if (tk_table_holds_labels(frame->table, column))
        TK_TRY(tk_sorted_levels(frame, column, arena, &self->outcomes, err));
    if (self->outcomes.count != 0 && self->outcomes.count != 2)
        return tk_fail(err, TOKUI_EDATA,
                       "'%s' has %zu distinct values; a logistic response has two",
                       self->base.response_names[0], self->outcomes.count);
    return TOKUI_OK;
}

static void write_text(tk_scripted *self, kind family, double prior_sd, double noise_sd,
                       tk_text *text)
{
    tk_model *base = &self->base;
    const tk_scaling response = self->raw_weights ? (tk_scaling){0, 1} : self->scalings[0];
    const double sd = self->raw_weights ? prior_sd : family == LINEAR ? 1 : DEFAULT_SD;
    tk_text mean = {0};
    tk_text_printf(text, "param b[%zu] ~ normal(0, %.17g)\n", self->design.width + 1, sd);
    tk_text_printf(&mean, "%.17g + [1", response.centre);
    tk_name_output(base, "intercept");
    for (size_t c = 0; c < self->design.width; c++) {
        tk_text_printf(&mean, ", x%zu", c + 1);
        tk_name_output(base, "%s", self->design.names[c]);
    }
    tk_text_printf(&mean, "] * (%.17g * b)", response.spread);
    const char *more = "";
    if (family == LINEAR)
        more = tk_scripted_normal(self, 0, tk_text_string(&mean), noise_sd, text);
    else
        tk_text_printf(text, "y1 ~ %s(%s)\n", family == POISSON ? "poisson_log" : "bernoulli_logit",
                       tk_text_string(&mean));
    if (self->outcomes.count == 2)
        more = tk_arena_printf(&base->arena, "for the odds of '%s'", self->outcomes.names[1]);
    if (family == POISSON && !self->raw_weights)
        more = tk_arena_printf(&base->arena, "around a log rate of %.4g", response.centre);
    if (more)
        base->prior = tk_arena_printf(&base->arena, "coefficients%s ~ N(0, %g^2)%s%s",
                                      self->raw_weights ? "" : " of the orthonormalised predictors",
                                      sd, *more ? ", " : "", more);
    text->failed |= mean.failed;
    tk_text_free(&mean);
}

static tokui_status build(kind family, const tk_spec *spec, const tk_columns *columns,
                          const tk_frame *frame, tk_model **model, tokui_error *err)
{
    double prior_sd = 0, noise_sd = 0;
    TK_TRY(tk_spec_allow(
        spec, (const char *[]){"prior_sd", family == LINEAR ? "noise_sd" : NULL, NULL}, err));
    TK_TRY(tk_spec_positive(spec, "prior_sd", &prior_sd, err));
    TK_TRY(tk_spec_positive(spec, "noise_sd", &noise_sd, err));
    if (family == LINEAR && spec->option_count == 0)
        return tk_conjugate_linear_build(columns, frame, model, err);
    const bool scaled = family == LINEAR && (prior_sd == 0 || noise_sd == 0);
    tk_scripted *self = NULL;
    tk_text text = {0};
    tokui_status status =
        tk_scripted_start(columns, frame, prior_sd > 0 ? TK_AS_GIVEN : TK_STANDARDISED,
                          scaled ? TK_STANDARDISED : TK_AS_GIVEN, &self, err);
    if (status == TOKUI_OK)
        status = prepare_response(self, family, columns->index[0], frame, err);
    if (status == TOKUI_OK) {
        self->unscale = unscale;
        self->raw_weights = prior_sd > 0;
        self->type.theory.learning_coefficient = tk_regular_coefficient;
        if (family != LINEAR || noise_sd > 0)
            self->base.geometry = TK_GEOMETRY_LOG_CONCAVE;
        write_text(self, family, prior_sd, noise_sd, &text);
    }
    return tk_scripted_finish(self, status, &text, frame, model, err);
}

#define REGRESSION(name, KIND)                                                                     \
    static tokui_status name##_columns(const tk_spec *spec, const tokui_table *table,              \
                                       tk_arena *arena, tk_columns *columns, tokui_error *err)     \
    {                                                                                              \
        const tk_formula_shape shape = {1, 0, TK_MAX_DESIGN_WIDTH, EXAMPLES[KIND]};                \
        return tk_formula_columns(spec, table, &shape, arena, columns, err);                       \
    }                                                                                              \
    static tokui_status name##_build(const tk_spec *spec, const tk_columns *columns,               \
                                     const tk_frame *frame, tk_model **model, tokui_error *err)    \
    {                                                                                              \
        return build(KIND, spec, columns, frame, model, err);                                      \
    }                                                                                              \
    const tk_family tk_##name##_family = {#name, name##_columns, name##_build}

REGRESSION(linear, LINEAR);
REGRESSION(logistic, LOGISTIC);
REGRESSION(poisson, POISSON);
