/* reduced_rank(y1 + y2 ~ ., rank=), the model of Aoyagi and Watanabe (2005). On the scaled columns,
 *   y_j ~ N((B A x + c)_j, 1 / s_j),   A ~ N(0, sd_a^2),   B, c ~ N(0, sd_b^2),
 * entry by entry. Unless it is known, the precision s_j is exponential, and its rate is the
 * residual variance of least squares. The rows enter through the Cholesky factor of their
 * cross-products, so a gradient is O(outputs (width^2 + rank width + outputs)) for any n. */
#include "model/families/reduced_rank.h"
#include "model/families/parts/coefficients.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/parts/prior_scales.h"

extern const tk_family tk_reduced_rank_family;

enum { MAX_SIDE = 200 };

/* A precision this far above that of least squares, in logs, is heading for a perfect fit. */
static const double MAX_LOG_PRECISION_RATIO = 12;

/* Of a raw input; see check_offsets. */
static const double MAX_CENTRE_IN_SDS = 1e5;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    return TK_NEW(arena, double, tk_reduced_rank_scratch((const tk_reduced_rank *)model));
}

static void coefficients(const tk_reduced_rank *self, const double *w, size_t j, double *row)
{
    const tk_rank_parts at = tk_rank_parts_of(self, w);
    memset(row, 0, self->inputs * sizeof *row);
    for (size_t h = 0; h < self->rank; h++)
        tk_add_scaled(row, at.b[j * self->rank + h], at.a + h * self->inputs, self->inputs);
    if (self->width > self->inputs)
        row[self->inputs] = at.c[j];
}

double tk_reduced_rank_misfit(const tk_reduced_rank *self, const double *w, size_t j,
                              double *scratch)
{
    const size_t width = self->width, side = width + self->outputs;
    const double *own = self->factor + (width + j) * side;
    double *rotated = memcpy(scratch + width, own, width * sizeof *own);
    coefficients(self, w, j, scratch);
    for (size_t i = 0; i < width; i++)
        tk_add_scaled(rotated, -scratch[i], self->factor + i * side, i + 1);
    return tk_dot(rotated, rotated, width) + tk_dot(own + width, own + width, j + 1);
}

static double log_precision_of(const tk_reduced_rank *self, const double *w, size_t j)
{
    return self->known_noise ? -log(self->noise[j]) : tk_rank_parts_of(self, w).log_precision[j];
}

/* Adds response j's part, given the gradient of its density in its coefficients. */
static void add_gradient(const tk_reduced_rank *self, const double *w, size_t j,
                         const double *score, double *gradient)
{
    const tk_rank_parts at = tk_rank_parts_of(self, w), to = tk_rank_parts_of(self, gradient);
    for (size_t h = 0; h < self->rank; h++) {
        to.b[j * self->rank + h] += tk_dot(score, at.a + h * self->inputs, self->inputs);
        tk_add_scaled(to.a + h * self->inputs, at.b[j * self->rank + h], score, self->inputs);
    }
    if (self->width > self->inputs)
        to.c[j] += score[self->inputs];
}

static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    const tk_rank_parts at = tk_rank_parts_of(self, w);
    const size_t in_a = (size_t)(at.b - w), weights = (size_t)(at.log_precision - w);
    const size_t width = self->width, side = width + self->outputs;
    const double n = (double)model->n, of_a = 1 / (self->sd_a * self->sd_a);
    const double of_b = 1 / (self->sd_b * self->sd_b);
    double *score = work, *rotated = score + width;
    *density = (tk_density){
        self->log_prior_constant -
            (of_a * tk_dot(w, w, in_a) + of_b * tk_dot(at.b, at.b, weights - in_a)) / 2,
        n * self->log_unit};
    for (size_t i = 0; gradient && i < weights; i++)
        gradient[i] = -powers.prior * (i < in_a ? of_a : of_b) * w[i];
    for (size_t j = 0; j < self->outputs; j++) {
        const double log_precision = log_precision_of(self, w, j);
        const double precision = self->known_noise ? 1 / self->noise[j] : exp(log_precision);
        const double misfit = precision * tk_reduced_rank_misfit(self, w, j, work);
        density->log_lik += (n * log_precision - misfit) / 2;
        density->log_prior += self->known_noise ? 0 : log_precision - self->noise[j] * precision;
        if (!gradient)
            continue;
        for (size_t i = 0; i < width; i++)
            score[i] =
                powers.likelihood * precision * tk_dot(self->factor + i * side, rotated, i + 1);
        add_gradient(self, w, j, score, gradient);
        if (!self->known_noise)
            gradient[weights + j] = powers.likelihood * (n - misfit) / 2 +
                                    powers.prior * (1 - self->noise[j] * precision);
    }
    return true;
}

/* Response j's scaled means for `count` rows from `first`. */
static void fitted(const tk_reduced_rank *self, const double *w, size_t j, size_t first,
                   size_t count, double *row, double *means)
{
    coefficients(self, w, j, row);
    for (size_t i = 0; i < count; i++)
        means[i] = self->width > self->inputs ? row[self->inputs] : 0;
    for (size_t m = 0; m < self->inputs; m++)
        tk_add_scaled(means, row[m], self->x + m * self->base.n + first, count);
}

static bool pointwise(const tk_model *model, void *work, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    enum { BLOCK = 128 };
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    double means[BLOCK];
    for (size_t i = 0; i < count; i++)
        log_lik[i] = self->log_unit;
    for (size_t j = 0; j < self->outputs; j++) {
        const double log_precision = log_precision_of(self, w, j), precision = exp(log_precision);
        for (size_t done = 0; done < count; done += BLOCK) {
            const size_t size = tk_min_size(BLOCK, count - done);
            const double *y = self->y + j * model->n + first + done;
            fitted(self, w, j, first + done, size, work, means);
            for (size_t i = 0; i < size; i++)
                log_lik[done + i] +=
                    (log_precision - precision * (y[i] - means[i]) * (y[i] - means[i])) / 2;
        }
    }
    return true;
}

/* BA rather than its factors, which the data do not identify. */
static void outputs(const tk_model *model, void *work, const double *w, double *values)
{
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    const size_t inputs = self->inputs, count = self->outputs;
    double *row = work, *after = values + inputs * count;
    for (size_t j = 0; j < count; j++) {
        const tk_scaling scaling = self->scalings[j];
        coefficients(self, w, j, row);
        const double shift = tk_design_unscale(&self->design, row, 1);
        for (size_t m = 0; m < inputs; m++)
            values[j * inputs + m] = scaling.sd * row[m];
        if (self->width > inputs)
            after[j] = scaling.centre + scaling.sd * (row[inputs] + shift);
        if (!self->known_noise)
            after[(self->width - inputs) * count + j] =
                scaling.sd * exp(-log_precision_of(self, w, j) / 2);
    }
}

static void draw_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    (void)work;
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    const tk_rank_parts at = tk_rank_parts_of(self, w);
    for (double *weight = w; weight < at.log_precision; weight++)
        *weight = (weight < at.b ? self->sd_a : self->sd_b) * tk_random_normal(random);
    for (size_t j = 0; j < self->outputs && !self->known_noise; j++)
        at.log_precision[j] = tk_random_log_gamma(random, 1) - log(self->noise[j]);
}

static void draw_responses(const tk_model *model, void *work, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    for (size_t j = 0; j < self->outputs; j++, means += model->n, responses += model->n) {
        const tk_scaling scaling = self->scalings[j];
        const double sd = scaling.sd * exp(-log_precision_of(self, w, j) / 2);
        fitted(self, w, j, 0, model->n, work, means);
        for (size_t i = 0; i < model->n; i++) {
            means[i] = scaling.centre + scaling.sd * means[i];
            responses[i] = means[i] + sd * tk_random_normal(random);
        }
    }
}

static bool is_degenerate(const tk_model *model, void *work, const double *w)
{
    (void)work;
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    for (size_t j = 0; j < self->outputs && !self->known_noise; j++)
        if ((self->rank > 0 && model->n <= self->width) ||
            log_precision_of(self, w, j) + log(self->noise[j]) > MAX_LOG_PRECISION_RATIO)
            return true;
    return false;
}

static tk_coefficient learning_coefficient(const tk_model *model, size_t true_size)
{
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    const size_t true_rank = tk_min_size(true_size, tk_min_size(self->inputs, self->outputs));
    return tk_known_plus_regular(
        tk_known_reduced_rank(self->inputs, self->outputs, self->rank, true_rank),
        model->dim - self->rank * (self->inputs + self->outputs));
}

static tokui_status summarise(tk_reduced_rank *self, tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    const size_t n = self->base.n, inputs = self->inputs, width = self->width;
    const size_t side = width + self->outputs;
    double *row = TK_NEW(arena, double, side + inputs * inputs), *square = row + side;
    self->factor = TK_NEW(arena, double, side *side);
    self->gram = TK_NEW(arena, double, side *width);
    self->axes = TK_NEW(arena, double, inputs *inputs);
    self->lengths = TK_NEW(arena, double, inputs);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++) {
        for (size_t c = 0; c < side; c++)
            row[c] = c < inputs ? self->x[c * n + i] : c < width ? 1 : self->y[(c - width) * n + i];
        tk_cholesky_update(self->factor, side, row);
    }
    for (size_t c = 0; c < side; c++)
        for (size_t m = 0; m < width; m++)
            self->gram[c * width + m] =
                tk_dot(self->factor + c * side, self->factor + m * side, m + 1);
    for (size_t m = 0; m < inputs; m++)
        memcpy(square + m * inputs, self->gram + m * width, inputs * sizeof *square);
    tk_symmetric_eigen(square, inputs, self->axes);
    for (size_t m = 0; m < inputs; m++)
        self->lengths[m] = fmax(0, square[m * inputs + m]);
    return TOKUI_OK;
}

/* `rescale` is NULL once the responses' scalings are set. */
static tokui_status bind(tk_reduced_rank *self, const tk_frame *frame, bool with_responses,
                         const tk_rescale *rescale, tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    TK_TRY(tk_design_read(&self->design, frame, arena, &self->x, err));
    if (!with_responses)
        return TOKUI_OK;
    TK_TRY(tk_read_responses(&self->base, frame, rescale, self->scalings, &self->y, err));
    return summarise(self, err);
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    tk_reduced_rank *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->base, bind(self, frame, with_responses, NULL, err), rebound, err);
}

/* Through B, which widens the product BA by the same factor. */
static double widen_prior(const tk_model *model, void *work, const double *w, double factor)
{
    (void)work;
    const tk_reduced_rank *self = (const tk_reduced_rank *)model;
    const tk_rank_parts at = tk_rank_parts_of(self, w);
    const size_t count = (size_t)(at.log_precision - at.b);
    return tk_widen_normal(count, tk_dot(at.b, at.b, count) / pow(self->sd_b, 2), factor);
}

static void adopt_pilot(tk_model *model)
{
    tk_reduced_rank *self = (tk_reduced_rank *)model;
    for (size_t j = 0; j < self->outputs; j++) {
        const double noise = model->pilot_variances[j] / pow(self->scalings[j].sd, 2);
        self->log_prior_constant += log(noise / self->noise[j]);
        self->noise[j] = noise;
    }
}

static const tk_model_type TYPE = {.widen_prior = widen_prior,
                                   .adopt_pilot = adopt_pilot,
                                   .work_new = work_new,
                                   .evaluate = evaluate,
                                   .pointwise = pointwise,
                                   .outputs = outputs,
                                   .draw_prior = draw_prior,
                                   .draw_responses = draw_responses,
                                   .rebind = rebind,
                                   .theory.is_degenerate = is_degenerate,
                                   .latent = {tk_reduced_rank_gibbs, .at_any_beta = true},
                                   .theory.learning_coefficient = learning_coefficient};

static void set_prior(tk_reduced_rank *self, double prior_sd, double noise_sd)
{
    tk_model *base = &self->base;
    const size_t in_a = self->rank * self->inputs, side = self->width + self->outputs;
    const size_t in_b = (self->rank + self->width - self->inputs) * self->outputs;
    self->sd_a = prior_sd > 0 ? prior_sd : 1 / sqrt((double)self->inputs);
    self->sd_b = prior_sd > 0 ? prior_sd : 1;
    self->log_prior_constant = -(double)in_a * (log(self->sd_a) + TK_LOG_2PI / 2) -
                               (double)in_b * (log(self->sd_b) + TK_LOG_2PI / 2);
    base->dim = in_a + in_b + (self->known_noise ? 0 : self->outputs);
    base->pilot_variances = self->known_noise ? NULL : TK_NEW(&base->arena, double, self->outputs);
    for (size_t j = 0; j < self->outputs; j++) {
        const double response_sd = self->scalings[j].sd;
        self->noise[j] = self->known_noise ? pow(noise_sd / response_sd, 2)
                                           : tk_residual_variance(self->factor, side, self->width,
                                                                  self->width + j, base->n);
        self->log_prior_constant += self->known_noise ? 0 : log(self->noise[j]);
        if (base->pilot_variances)
            base->pilot_variances[j] = self->noise[j] * response_sd * response_sd;
        self->log_unit -= TK_LOG_2PI / 2 + log(response_sd);
    }
    const char *noise = self->known_noise
                            ? tk_arena_printf(&base->arena, "noise sd %g", noise_sd)
                            : "each noise variance ~ InvGamma(1, its least-squares estimate)";
    if (noise)
        base->prior = tk_arena_printf(
            &base->arena, "%sA ~ N(0, %.4g^2), B%s ~ N(0, %g^2), %s",
            prior_sd > 0 ? "" : "on the orthonormalised inputs, ", self->sd_a,
            self->width > self->inputs ? " and the intercepts" : "", self->sd_b, noise);
}

static void name_outputs(tk_reduced_rank *self)
{
    tk_model *base = &self->base;
    for (size_t at = 0; at < self->outputs * self->inputs; at++)
        tk_name_output(base, "coefficient[%s,%s]", base->response_names[at / self->inputs],
                       self->design.names[at % self->inputs]);
    for (size_t j = 0; j < self->outputs && self->width > self->inputs; j++)
        tk_name_output(base, "intercept[%s]", base->response_names[j]);
    for (size_t j = 0; j < self->outputs && !self->known_noise; j++)
        tk_name_output(base, "sigma[%s]", base->response_names[j]);
}

/* Raw inputs enter the Gibbs step through their cross-products, which an offset swamps. */
static tokui_status check_offsets(const tk_reduced_rank *self, tokui_error *err)
{
    for (size_t m = 0; m < self->inputs; m++) {
        const tk_scaling found = tk_scaling_of(self->x + m * self->base.n, self->base.n);
        if (found.sd > 0 && fabs(found.centre) > MAX_CENTRE_IN_SDS * found.sd)
            return tk_fail(err, TOKUI_EDATA,
                           "'%s' lies over 100,000 of its own spreads from zero, which is past "
                           "this family's precision; centre it",
                           self->design.names[m]);
    }
    return TOKUI_OK;
}

static tokui_status fill(tk_reduced_rank *self, const tk_spec *spec, const tk_columns *columns,
                         const tk_frame *frame, tokui_error *err)
{
    tk_model *base = &self->base;
    double prior_sd = 0, noise_sd = 0;
    bool intercept = true;
    TK_TRY(tk_spec_size(spec, "rank", 0, MAX_SIDE, &self->rank, err));
    TK_TRY(tk_spec_positive(spec, "prior_sd", &prior_sd, err));
    TK_TRY(tk_spec_positive(spec, "noise_sd", &noise_sd, err));
    TK_TRY(tk_spec_flag(spec, "intercept", &intercept, err));
    const tk_rescale rescale = prior_sd > 0 ? TK_AS_GIVEN
                               : intercept  ? TK_STANDARDISED
                                            : TK_DIVIDED;
    self->scalings = TK_NEW(&base->arena, tk_scaling, columns->responses);
    self->noise = TK_NEW(&base->arena, double, columns->responses);
    TK_TRY(tk_model_start(base, &TYPE, columns, frame, err));
    TK_TRY(tk_design_new(columns, frame, rescale, &base->arena, &self->design, err));
    tk_design_warn(&self->design, &base->arena, &base->warnings);
    if (self->design.width > MAX_SIDE)
        return tk_fail(err, TOKUI_EINVAL, "%zu inputs are past the limit of %d", self->design.width,
                       MAX_SIDE);
    self->inputs = self->design.width;
    self->outputs = columns->responses;
    self->width = self->inputs + intercept;
    self->known_noise = noise_sd > 0;
    if (self->known_noise) /* then it has no false maxima (Baldi and Hornik 1989) */
        base->geometry = TK_GEOMETRY_UNIMODAL;
    base->nesting = (tk_nesting){"rank", 0, self->rank};
    TK_TRY(bind(self, frame, true, &rescale, err));
    TK_TRY(check_offsets(self, err));
    set_prior(self, prior_sd, noise_sd);
    name_outputs(self);
    return TOKUI_OK;
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    tk_reduced_rank *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->base, fill(self, spec, columns, frame, err), model, err);
}

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    return tk_formula_columns(
        spec, table, &(tk_formula_shape){&tk_reduced_rank_family, MAX_SIDE, 1, MAX_SIDE, true},
        arena, columns, err);
}

static const tk_family_option OPTIONS[] = {
    {"rank", "of that matrix", 0},
    {"prior_sd", "N(0, prior_sd^2) on every weight, with the columns as they are given", 0},
    {"noise_sd", "a known standard deviation of the noise", TK_FIXES_SPREAD},
    {"intercept", "false leaves it out", TK_SETS_FORM},
    {0}};

const tk_family tk_reduced_rank_family = {
    .name = "reduced_rank",
    .usage = "y1 + y2 ~ .",
    .example = "reduced_rank(y1 + y2 ~ ., rank=0:3)",
    .summary = "A regression of several responses whose matrix of slopes has a low rank.",
    .options = OPTIONS,
    .columns = columns_of,
    .build = build,
    .coefficients = &tk_reduced_rank_coefficients};
