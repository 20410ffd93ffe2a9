/* network(y ~ x, hidden=): one hidden layer of tanh units, with normal noise. Once scaled,
 *   y_r ~ N(d_r + sum_h a_rh tanh(c_h + w_h . x), s_r^2).
 * It is written as a text in the model language. A gradient is O(n hidden (inputs + outputs)). */
#include <math.h>

#include "model/families/parts/coefficients.h"
#include "model/families/scripted.h"

extern const tk_family tk_network_family;

enum { MAX_HIDDEN = 100, MAX_INPUTS = 100, MAX_OUTPUTS = 20 };

/* The default prior sd of a unit's bias and of its weighted input, which lets it saturate. */
static const double INPUT_SD = 2;

typedef struct settings {
    double prior_sd, noise_sd; /* 0 where they are not given */
} settings;

/* The parameters are runs of `hidden`: one for each input, the units' biases, one for each
 * response; then the responses' biases. */
static void unscale(const tk_scripted *self, double *values)
{
    const size_t units = self->hidden, inputs = self->design.width;
    double *outgoing = values + (inputs + self->bias) * units;
    double *offsets = outgoing + self->base.response_count * units;
    for (size_t h = 0; h < units; h++) {
        const double shift = tk_design_unscale(&self->design, values + h, units);
        if (self->bias)
            values[inputs * units + h] += shift;
    }
    for (size_t r = 0; r < self->base.response_count && !self->raw_weights; r++) {
        for (size_t h = 0; h < units; h++)
            outgoing[r * units + h] *= self->scalings[r].sd;
        if (self->bias)
            offsets[r] = self->scalings[r].centre + self->scalings[r].sd * offsets[r];
    }
}

static tk_coefficient learning_coefficient(const tk_model *model, size_t true_size)
{
    const tk_scripted *self = (const tk_scripted *)model;
    const tk_network_shape shape = {self->design.width, model->response_count, self->bias};
    return tk_known_plus_regular(tk_known_tanh_network(shape, self->hidden, true_size),
                                 self->noise_count);
}

static void declare_units(tk_scripted *self, char letter, size_t number, double sd,
                          const char *stem, const char *index, tk_text *text)
{
    if (self->hidden > 0)
        tk_text_printf(text, "param %c%zu[%zu] ~ normal(0, %.17g)\n", letter, number, self->hidden,
                       sd);
    for (size_t h = 0; h < self->hidden; h++)
        tk_name_output(&self->base, "%s[%s%s%zu]", stem, index ? index : "", index ? "," : "",
                       h + 1);
}

static void declare(tk_scripted *self, const settings *given, tk_text *text)
{
    const size_t inputs = self->design.width, responses = self->base.response_count;
    const double sd = given->prior_sd;
    for (size_t c = 0; c < inputs; c++)
        declare_units(self, 'w', c + 1, sd > 0 ? sd : INPUT_SD / sqrt((double)inputs),
                      "input_weight", self->design.names[c], text);
    if (self->bias)
        declare_units(self, 'c', 1, sd > 0 ? sd : INPUT_SD, "hidden_bias", NULL, text);
    for (size_t r = 0; r < responses; r++)
        declare_units(self, 'a', r + 1, sd > 0 ? sd : 1, "output_weight",
                      self->base.response_names[r], text);
    for (size_t r = 0; r < responses && self->bias; r++) {
        tk_text_printf(text, "param d%zu ~ normal(0, %.17g)\n", r + 1, sd > 0 ? sd : 1);
        tk_name_output(&self->base, "output_bias[%s]", self->base.response_names[r]);
    }
}

static void write_mean(const tk_scripted *self, size_t r, tk_text *mean)
{
    const tk_scaling scaling = self->raw_weights ? (tk_scaling){0, 1} : self->scalings[r];
    tk_text_printf(mean, "%.17g", scaling.centre);
    if (self->bias)
        tk_text_printf(mean, " + %.17g * d%zu", scaling.sd, r + 1);
    if (self->hidden == 0)
        return;
    tk_text_printf(mean, " + sum((%.17g * a%zu) * tanh(%s", scaling.sd, r + 1,
                   self->bias ? "c1 + " : "");
    for (size_t c = 1; c <= self->design.width; c++)
        tk_text_printf(mean, "%sw%zu * x%zu", c > 1 ? " + " : "", c, c);
    tk_text_printf(mean, "))");
}

static tokui_status write_text(tk_scripted *self, const settings *given, tk_text *text,
                               tokui_error *err)
{
    tk_model *base = &self->base;
    if (self->design.width > MAX_INPUTS)
        return tk_fail(err, TOKUI_EINVAL, "a network takes at most %d inputs, not %zu", MAX_INPUTS,
                       self->design.width);
    self->unscale = unscale;
    self->raw_weights = given->prior_sd > 0;
    self->type.theory.learning_coefficient = learning_coefficient;
    base->nesting = (tk_nesting){"hidden", 0, self->hidden};
    /* Even one unit can change its sign. */
    base->geometry = self->hidden > 0 ? TK_GEOMETRY_SYMMETRIC : TK_GEOMETRY_UNKNOWN;
    declare(self, given, text);
    const char *noise = "";
    for (size_t r = 0; r < base->response_count; r++) {
        tk_text mean = {0};
        write_mean(self, r, &mean);
        noise = tk_scripted_normal(self, r, tk_text_string(&mean), given->noise_sd, text);
        text->failed |= mean.failed;
        tk_text_free(&mean);
    }
    if (base->arena.failed)
        return tk_no_memory(err);
    base->prior =
        self->raw_weights
            ? tk_arena_printf(&base->arena, "weights ~ N(0, %g^2), %s", given->prior_sd, noise)
            : tk_arena_printf(&base->arena,
                              "on the scaled columns, input weights ~ N(0, 4 / %zu), %s"
                              "output weights ~ N(0, 1), %s",
                              self->design.width,
                              self->bias ? "hidden biases ~ N(0, 4), output biases and " : "",
                              noise);
    return TOKUI_OK;
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    settings given = {0};
    size_t hidden = 0;
    bool bias = true;
    TK_TRY(tk_spec_size(spec, "hidden", 0, MAX_HIDDEN, &hidden, err));
    TK_TRY(tk_spec_positive(spec, "prior_sd", &given.prior_sd, err));
    TK_TRY(tk_spec_positive(spec, "noise_sd", &given.noise_sd, err));
    TK_TRY(tk_spec_flag(spec, "bias", &bias, err));
    const tk_rescale usual = bias ? TK_STANDARDISED : TK_DIVIDED;
    const bool raw = given.prior_sd > 0;
    tk_scripted *self = NULL;
    tk_text text = {0};
    tokui_status status =
        tk_scripted_start(columns, frame, raw ? TK_AS_GIVEN : usual,
                          raw && given.noise_sd > 0 ? TK_AS_GIVEN : usual, &self, err);
    if (status == TOKUI_OK) {
        self->hidden = hidden;
        self->bias = bias;
        status = write_text(self, &given, &text, err);
    }
    return tk_scripted_finish(self, status, &text, frame, model, err);
}

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    return tk_formula_columns(
        spec, table, &(tk_formula_shape){&tk_network_family, MAX_OUTPUTS, 1, MAX_INPUTS, true},
        arena, columns, err);
}

static const tk_family_option OPTIONS[] = {
    {"hidden", "the number of units", 0},
    {"prior_sd", "N(0, prior_sd^2) on every weight, with the columns as they are given", 0},
    {"noise_sd", "a known standard deviation of the noise", TK_FIXES_SPREAD},
    {"bias", "false leaves the biases out", TK_SETS_FORM},
    {0}};

const tk_family tk_network_family = {.name = "network",
                                     .usage = "y ~ x",
                                     .example = "network(y ~ x, hidden=1:4)",
                                     .summary =
                                         "One hidden layer of tanh units, with normal noise.",
                                     .options = OPTIONS,
                                     .columns = columns_of,
                                     .build = build,
                                     .coefficients = &tk_network_coefficients};
