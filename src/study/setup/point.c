/* The given outputs t are matched by least squares on r_i = (output_i(w) - t_i) / max(1, |t_i|),
 * with Levenberg and Marquardt's steps of least length,
 *   w <- w - J' (J J' + damping diag(J J'))^-1 r,
 * from up to STARTS random points. J is by forward differences, so a step takes dim evaluations
 * and O(given^2 dim). */
#include "study/setup/point.h"

#include <math.h>

#include "base/linalg.h"
#include "base/number.h"
#include "base/suggest.h"

enum { MAX_GIVEN = 1000, MAX_JACOBIAN = 10000000, STARTS = 20, STEPS = 300 };

static const double TOLERANCE = 1e-8, DIFFERENCE_STEP = 1e-7;
static const double FIRST_DAMPING = 1e-3, MIN_DAMPING = 1e-12, MAX_DAMPING = 1e12;

typedef struct problem {
    const tk_model *model;
    const char *role; /* what messages call it */
    bool *is_held;    /* by coordinate, to fill in; or NULL */
    void *work;
    size_t count;
    size_t *which;  /* the outputs that are given */
    double *wanted; /* one an output; NaN where it is free */
    double *outputs, *residuals, *other_residuals, *trial, *jacobian, *gram;
} problem;

/* Whether the output is `name`, or an element of it. Blanks in an index do not count. */
static bool is_named(const char *output, const char *name, size_t length)
{
    const char *end = name + length;
    for (; name < end; name++) {
        output += strspn(output, " ");
        if (*name != ' ' && *name != '`' && *name != *output++)
            return false;
    }
    return !*output || *output == '[';
}

static tokui_status no_such_name(const problem *self, const char *name, size_t length,
                                 tokui_error *err)
{
    const tk_model *model = self->model;
    char typed[TK_SUGGEST_MAX_LENGTH];
    snprintf(typed, sizeof typed, "%.*s", (int)length, name);
    tk_suggest suggest = {.typed = typed};
    for (size_t o = 0; o < model->output_count; o++)
        tk_suggest_offer(&suggest, model->output_names[o]);
    return tk_fail(err, TOKUI_EINVAL, "at: the %s has no parameter '%s'%s", self->role, typed,
                   tk_suggest_hint(&suggest));
}

/* Reads a number, a fraction, or a list in brackets that may nest, into `values`. */
static tokui_status read_values(const char **at, double *values, size_t room, size_t *count,
                                tokui_error *err)
{
    size_t depth = 0;
    do {
        for (*at += strspn(*at, " ,"); **at == '[' || **at == ' '; ++*at)
            depth += **at == '[';
        double value = NAN, divisor = 1;
        const char *last = *at + strlen(*at), *end = tk_parse_number(*at, last, &value);
        if (end && *end == '/')
            end = tk_parse_number(end + 1, last, &divisor);
        value /= divisor;
        if (!end || !isfinite(value))
            return tk_fail(err, TOKUI_EINVAL, "at: expected a number at \"%.20s\"", *at);
        if (*count < room)
            values[*count] = value;
        ++*count;
        for (*at = end; **at == ' ' || (**at == ']' && depth > 0); ++*at)
            depth -= **at == ']';
    } while (depth > 0);
    return TOKUI_OK;
}

static bool is_constant(const tk_model *model, size_t output)
{
    return model->is_constant && model->is_constant[output];
}

/* Values for an array may pass over its constant elements, such as a correlation's diagonal. */
static tokui_status read_assignment(problem *self, const char **at, tokui_error *err)
{
    const tk_model *model = self->model;
    const char *name = *at;
    size_t length = strcspn(name, "=["), given = 0, elements = 0, varying = 0;
    length += name[length] == '[' ? strcspn(name + length, "]") : 0; /* an index may hold a '=' */
    length += strcspn(name + length, "=");
    if (!name[length] || length == 0)
        return tk_fail(err, TOKUI_EINVAL, "at: expected name=value at \"%.20s\"", name);
    *at += length + 1;
    TK_TRY(read_values(at, self->outputs, model->output_count, &given, err));
    for (size_t o = 0; o < model->output_count; o++) {
        const bool is_meant = is_named(model->output_names[o], name, length);
        elements += is_meant;
        varying += is_meant && !is_constant(model, o);
    }
    const bool takes_all = given == elements || varying == 0;
    for (size_t o = 0, taken = 0; o < model->output_count; o++)
        if (is_named(model->output_names[o], name, length) && (takes_all || !is_constant(model, o)))
            self->wanted[o] = self->outputs[taken++ % given];
    if (elements == 0)
        return no_such_name(self, name, length, err);
    if (given > 1 && given != elements && given != varying)
        return tk_fail(err, TOKUI_EINVAL, "at: '%.*s' has %zu element%s, not %zu", (int)length,
                       name, elements, elements == 1 ? "" : "s", given);
    return TOKUI_OK;
}

/* Sets r, and returns |r|^2. */
static double squared_residuals(const problem *self, const double *w, double *residuals)
{
    self->model->type->outputs(self->model, self->work, w, self->outputs);
    for (size_t i = 0; i < self->count; i++) {
        const double wanted = self->wanted[self->which[i]];
        residuals[i] = (self->outputs[self->which[i]] - wanted) / fmax(1, fabs(wanted));
    }
    return tk_dot(residuals, residuals, self->count);
}

static void differentiate(const problem *self, double *w)
{
    const size_t dim = self->model->dim;
    for (size_t j = 0; j < dim; j++) {
        const double kept = w[j], step = DIFFERENCE_STEP * fmax(1, fabs(kept));
        w[j] += step;
        squared_residuals(self, w, self->other_residuals);
        w[j] = kept;
        for (size_t i = 0; i < self->count; i++)
            self->jacobian[i * dim + j] = (self->other_residuals[i] - self->residuals[i]) / step;
    }
}

/* The damped step of least length, which leaves alone what is not given. */
static double try_step(const problem *self, const double *w, double damping)
{
    const size_t dim = self->model->dim, count = self->count;
    for (size_t i = 0; i < count; i++) {
        double *row = self->gram + i * count;
        for (size_t k = 0; k < count; k++)
            row[k] = tk_dot(self->jacobian + i * dim, self->jacobian + k * dim, dim);
        row[i] += damping * row[i] + 1e-300;
    }
    if (!tk_cholesky(self->gram, count))
        return NAN;
    memcpy(self->other_residuals, self->residuals, count * sizeof *self->residuals);
    tk_cholesky_solve(self->gram, count, self->other_residuals);
    memcpy(self->trial, w, dim * sizeof *w);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < dim; j++)
            self->trial[j] -= self->jacobian[i * dim + j] * self->other_residuals[i];
    return squared_residuals(self, self->trial, self->other_residuals);
}

/* Returns the distance that is left. */
static double levenberg_marquardt(const problem *self, double *w)
{
    double left = squared_residuals(self, w, self->residuals), damping = FIRST_DAMPING;
    for (int step = 0; step < STEPS && left > 0; step++) {
        differentiate(self, w);
        while (damping < MAX_DAMPING && !(try_step(self, w, damping) < left))
            damping *= 10;
        if (damping >= MAX_DAMPING)
            break;
        memcpy(w, self->trial, self->model->dim * sizeof *w);
        left = squared_residuals(self, w, self->residuals);
        damping = fmax(damping / 10, MIN_DAMPING);
    }
    return sqrt(left);
}

static tokui_status refuse_unreachable(const problem *self, tokui_error *err)
{
    size_t worst = 0;
    for (size_t i = 0; i < self->count; i++)
        worst = fabs(self->residuals[i]) > fabs(self->residuals[worst]) ? i : worst;
    return tk_fail(err, TOKUI_EINVAL,
                   "at: the %s cannot have %s = %g along with the other values. Keep within the "
                   "priors' supports, make weights sum to 1, and list components in the order that "
                   "'tokui fit' shows them",
                   self->role, self->model->output_names[self->which[worst]],
                   self->wanted[self->which[worst]]);
}

static tokui_status mark_held(const problem *self, double *w)
{
    const size_t dim = self->model->dim;
    if (self->is_held)
        differentiate(self, w);
    for (size_t k = 0; self->is_held && k < self->count * dim; k++)
        self->is_held[k % dim] |= self->jacobian[k] != 0;
    return TOKUI_OK;
}

static tokui_status solve(problem *self, tk_arena *arena, tk_random *random, double *w,
                          tokui_error *err)
{
    const tk_model *model = self->model;
    if (self->count > MAX_GIVEN || self->count * model->dim > MAX_JACOBIAN)
        return tk_fail(err, TOKUI_EINVAL,
                       "at: it gives %zu values of a model of %zu parameters; the limits are %d "
                       "values, and %d for the product",
                       self->count, model->dim, MAX_GIVEN, MAX_JACOBIAN);
    self->jacobian = TK_NEW(arena, double, model->dim * self->count);
    self->gram = TK_NEW(arena, double, self->count * self->count);
    if (arena->failed)
        return tk_no_memory(err);
    for (int start = 0; start < STARTS; start++) {
        if (model->type->draw_prior && !model->improper && start % 2 == 0)
            model->type->draw_prior(model, self->work, random, w);
        else
            for (size_t j = 0; j < model->dim; j++)
                w[j] = tk_random_normal(random);
        if (levenberg_marquardt(self, w) < TOLERANCE)
            return mark_held(self, w);
    }
    return refuse_unreachable(self, err);
}

static tokui_status find(const tk_model *model, const char *at, tk_arena *arena, tk_random *random,
                         double *w, bool *is_held, tokui_error *err)
{
    const size_t outputs = model->output_count;
    problem self = {.model = model,
                    .role = is_held ? "model" : "truth",
                    .is_held = is_held,
                    .work = model->type->work_new(model, arena),
                    .which = TK_NEW(arena, size_t, outputs),
                    .wanted = TK_NEW(arena, double, outputs),
                    .outputs = TK_NEW(arena, double, outputs),
                    .residuals = TK_NEW(arena, double, outputs),
                    .other_residuals = TK_NEW(arena, double, outputs),
                    .trial = TK_NEW(arena, double, model->dim)};
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t o = 0; o < outputs; o++)
        self.wanted[o] = NAN;
    while (*(at += strspn(at, " ,;\n")))
        TK_TRY(read_assignment(&self, &at, err));
    for (size_t o = 0; o < outputs; o++)
        if (!isnan(self.wanted[o]))
            self.which[self.count++] = o;
    return solve(&self, arena, random, w, err);
}

tokui_status tk_point_holding(const tk_model *model, const char *given, tk_random *random,
                              double *w, bool *is_held, tokui_error *err)
{
    tk_arena arena = {0};
    const tokui_status status = find(model, given ? given : "", &arena, random, w, is_held, err);
    tk_arena_free(&arena);
    return status;
}

tokui_status tk_point_at(const tk_model *model, const char *given, tk_random *random, double *w,
                         tokui_error *err)
{
    return tk_point_holding(model, given, random, w, NULL, err);
}
