/* The objective is F or -elpd_loo, as a function of x, the option's value or its log. Its minimum
 * is bracketed, and narrowed by golden sections for as long as the Monte Carlo error allows. A grid
 * of seven values around it is then compared in full. Where the objective is noisy, the answer is
 * the minimum t of a polynomial p that is fitted to the grid with the weights W = 1 / mcse^2. By
 * the delta method,
 *   var t = g' (X' W X)^-1 g / p''(t)^2,   g = the gradient of p'(t) in the coefficients.
 * Each value costs one run of the model. */
#include "study/compare/optimize.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/text.h"
#include "model/spec.h"
#include "result/result.h"

enum { HALF_GRID = 3, GRID = 2 * HALF_GRID + 1, MAX_STEPS = 24 };

/* Of the bracket's growth, and of a golden section. */
static const double GROWTH = 1.6, GOLDEN_SECTION = 0.382;
/* In x on the log scale: the longest step of the bracket, and the widest spacing of the grid. */
static const double MAX_LOG_STEP = 3, MAX_LOG_SPACING = 0.7;
/* In first steps: how far to widen a bracket over an objective that stays flat. */
static const double EXACT_REACH = 20, NOISY_REACH = 4;
/* In nats: a difference that is only rounding; the bracket's rise at which the sections stop; the
 * least rise that gives a curvature; and the error that is enough while searching. */
static const double ROUNDING = 1e-7, EXACT_RISE = 1e-11, NOISY_RISE = 3, MIN_CURVED_RISE = 0.5;
static const double SEARCH_PRECISION = 0.2;

/* One candidate's criterion as a function of x, which is the option's value or its log. */
typedef struct curve {
    const char *others;  /* the spec without the option */
    const char *opening; /* the spec up to the option's value */
    bool logarithmic, exact, bracketed;
    double centre, spacing;
} curve;

typedef struct point {
    double x;
    tk_estimate objective;
} point;

typedef struct search {
    tk_arena arena;
    const tokui_table *table;
    tokui_options options;
    const char *name;
    bool by_prediction;
    size_t count;
    curve *curves;
} search;

static double value_at(const curve *own, double x)
{
    return own->logarithmic ? exp(x) : x;
}

static const char *spec_at(search *self, const curve *own, double x, int digits)
{
    return tk_arena_printf(&self->arena, "%s%.*g)", own->opening,
                           own->logarithmic ? digits : 2 * digits, value_at(own, x));
}

static tk_estimate objective_of(const search *self, const tk_model_result *model)
{
    tk_estimate objective =
        model->entries[self->by_prediction ? TK_ELPD_LOO : TK_FREE_ENERGY].estimate;
    objective.value *= self->by_prediction ? -1 : 1;
    return objective;
}

static tokui_status evaluate(search *self, const curve *own, double x, point *found,
                             tokui_error *err)
{
    const char *spec = spec_at(self, own, x, 12);
    tokui_options quick = self->options;
    tokui_result *result = NULL;
    quick.precision = fmax(quick.precision, SEARCH_PRECISION);
    quick.test = NULL;
    quick.kfold = 0;
    quick.group = NULL;
    quick.predict = NULL;
    quick.future = 0;
    quick.check = "none";
    quick.keep = 0;
    if (!self->by_prediction) {
        quick.subsample = 0;
        quick.refit = false;
    }
    quick.criteria = self->by_prediction ? "prediction" : "evidence";
    const tokui_status tried =
        spec ? tokui_compare(self->table, &spec, 1, &quick, &result, err) : tk_no_memory(err);
    if (tried == TOKUI_EINVAL)
        tk_error_prefix(err, "--optimize varies %s continuously (sweep a size with a range)",
                        self->name);
    TK_TRY(tried);
    *found = (point){x, objective_of(self, result->models)};
    const char *reason =
        result->models->entries[self->by_prediction ? TK_ELPD_LOO : TK_FREE_ENERGY].reason;
    const tokui_status status =
        reason ? tk_fail(err, TOKUI_EINVAL, "%s: there is nothing to minimise: %s%s", own->others,
                         reason, self->by_prediction ? "" : " (or add --by cv)")
               : TOKUI_OK;
    tokui_result_free(result);
    return status;
}

/* Whether `a` is above `b` by more than their errors, and by enough to matter. */
static bool is_above(const point *a, const point *b)
{
    return a->objective.value - b->objective.value >
           ROUNDING + 2 * hypot(a->objective.mcse, b->objective.mcse);
}

/* Widens the three points until both outer ones are clearly above the middle, which moves downhill.
 */
static tokui_status bracket(search *self, curve *own, point three[3], tokui_error *err)
{
    const double first = own->logarithmic ? 1 : fmax(1, fabs(own->centre) / 4);
    for (int p = 0; p < 3; p++)
        TK_TRY(evaluate(self, own, own->centre + first * (p - 1), &three[p], err));
    own->exact = three[1].objective.mcse == 0;
    const double reach = first * (own->exact ? EXACT_REACH : NOISY_REACH);
    for (int step = 0; step < MAX_STEPS; step++) {
        const bool open[2] = {!is_above(three, three + 1), !is_above(three + 2, three + 1)};
        if ((own->bracketed = !open[0] && !open[1]))
            break;
        const int side =
            open[0] && (!open[1] || three[0].objective.value < three[2].objective.value) ? 0 : 2;
        const double stride = GROWTH * (three[side].x - three[1].x);
        if (is_above(three + 1, three + side)) {
            three[2 - side] = three[1];
            three[1] = three[side];
        } else if (fabs(stride) > reach) {
            break;
        }
        const double most = own->logarithmic ? MAX_LOG_STEP : INFINITY;
        TK_TRY(evaluate(self, own, three[side].x + fmax(-most, fmin(most, stride)), &three[side],
                        err));
    }
    return TOKUI_OK;
}

static double curvature_of(const point three[3])
{
    const double left =
        (three[1].objective.value - three[0].objective.value) / (three[1].x - three[0].x);
    const double right =
        (three[2].objective.value - three[1].objective.value) / (three[2].x - three[1].x);
    return 2 * (right - left) / (three[2].x - three[0].x);
}

/* Golden sections, for as long as the objective's values can be told apart. */
static tokui_status golden_section(search *self, curve *own, tokui_error *err)
{
    point three[3], tried;
    TK_TRY(bracket(self, own, three, err));
    double curvature = curvature_of(three);
    for (int step = 0; own->bracketed && step < 3 * MAX_STEPS; step++) {
        const double rise =
            fmax(three[0].objective.value, three[2].objective.value) - three[1].objective.value;
        if (rise > MIN_CURVED_RISE)
            curvature = curvature_of(three);
        if (rise < (own->exact ? EXACT_RISE : NOISY_RISE))
            break;
        const int side = three[1].x - three[0].x > three[2].x - three[1].x ? 0 : 2;
        TK_TRY(evaluate(self, own, three[1].x + GOLDEN_SECTION * (three[side].x - three[1].x),
                        &tried, err));
        if (tried.objective.value < three[1].objective.value) {
            three[2 - side] = three[1];
            three[1] = tried;
        } else {
            three[side] = tried;
        }
    }
    own->centre = three[1].x;
    /* The grid's ends are about two nats up. */
    own->spacing = fmin(curvature > 0 ? 2 / sqrt(curvature) / HALF_GRID : INFINITY,
                        own->logarithmic ? MAX_LOG_SPACING : fmax(1, fabs(own->centre)));
    return TOKUI_OK;
}

/* The minimum, in units of the spacing, of the polynomial of so many terms that fits the grid's
 * values by weighted least squares. Sets the fit's chi-squared. */
static tk_estimate polynomial_minimum(const search *self, const tk_model_result *models,
                                      size_t terms, double *chi_square)
{
    enum { NEWTON_STEPS = 30 };
    double normal[GRID * GRID] = {0}, c[GRID] = {0}, gradient[GRID] = {0}, t = 0,
                         second_derivative = 0;
    const double middle = objective_of(self, &models[HALF_GRID]).value;
    *chi_square = 0;
    for (int g = 0; g < GRID; g++) {
        const tk_estimate objective = objective_of(self, &models[g]);
        const double at = g - HALF_GRID, weight = 1 / (objective.mcse * objective.mcse);
        *chi_square += weight * pow(objective.value - middle, 2);
        for (size_t i = 0; i < terms; i++) {
            c[i] += weight * pow(at, (double)i) * (objective.value - middle);
            for (size_t j = 0; j < terms; j++)
                normal[i * terms + j] += weight * pow(at, (double)(i + j));
        }
    }
    if (!tk_cholesky(normal, terms))
        return (tk_estimate){NAN, NAN, NAN};
    memcpy(gradient, c, sizeof c);
    tk_cholesky_solve(normal, terms, c);
    *chi_square -= tk_dot(gradient, c, terms);
    gradient[0] = 0;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        second_derivative = 0;
        for (size_t i = 1; i < terms; i++) {
            gradient[i] = (double)i * pow(t, (double)i - 1);
            second_derivative += i > 1 ? (double)i * gradient[i - 1] * c[i] : 0;
        }
        t -= tk_dot(gradient, c, terms) / second_derivative;
    }
    tk_solve_lower(normal, terms, gradient);
    return (tk_estimate){second_derivative > 0 && fabs(t) <= HALF_GRID ? t : NAN,
                         sqrt(tk_dot(gradient, gradient, terms)) / second_derivative, NAN};
}

/* A cubic, or the first higher polynomial that fits within the values' errors. How far the last
 * term moved the minimum then counts as an error too. */
static tk_estimate fitted_minimum(const search *self, const tk_model_result *models)
{
    enum { CUBIC = 4, MAX_REDUCED_CHI_SQUARE = 4 };
    double chi_square = 0;
    tk_estimate found = polynomial_minimum(self, models, CUBIC, &chi_square);
    for (size_t terms = CUBIC;
         terms < GRID && chi_square > MAX_REDUCED_CHI_SQUARE * (double)(GRID - terms);) {
        const double before = found.value;
        found = polynomial_minimum(self, models, ++terms, &chi_square);
        found.mcse = hypot(found.mcse, isnan(before) ? 0 : found.value - before);
    }
    return found;
}

static void record_optimum(const search *self, size_t index, tokui_result *result)
{
    const curve *own = &self->curves[index];
    const tk_estimate shift =
        own->exact ? (tk_estimate){0, 0, NAN} : fitted_minimum(self, result->models + index * GRID);
    const double value =
        own->bracketed ? value_at(own, own->centre + own->spacing * shift.value) : NAN;
    result->optima[result->optimum_count++] =
        (tk_optimum){.model = tk_arena_strdup(&result->arena, own->others),
                     .option = tk_arena_strdup(&result->arena, self->name),
                     .criterion = self->by_prediction ? "cv_loss" : "free_energy",
                     .value = {value,
                               shift.mcse * own->spacing *
                                   (own->logarithmic ? value
                                    : isnan(value)   ? NAN
                                                     : 1),
                               NAN}};
    if (isnan(value))
        TK_WARN(result, "no_minimum",
                "%s has no clear best %s: the criterion is flat, or still falling, near %.3g. Any "
                "value there serves; a smaller --precision may separate them.",
                own->others, self->name, value_at(own, own->centre));
}

/* Candidates that differ in the option alone share a curve, which starts from the first. */
static tokui_status add_curve(search *self, const tk_spec *spec, tokui_error *err)
{
    if (spec->source)
        return tk_fail(
            err, TOKUI_EINVAL,
            "optimize varies an option, and a model's own text takes none; save it as a file");
    const tk_option *given = tk_spec_option(spec, self->name);
    const char *others = tk_spec_text_without(spec, self->name, &self->arena);
    if (!others)
        return tk_no_memory(err);
    for (size_t c = 0; c < self->count; c++)
        if (strcmp(self->curves[c].others, others) == 0)
            return TOKUI_OK;
    const bool bare = strcmp(others, spec->head) == 0;
    const double start = given && !isnan(given->number) ? given->number : 1;
    curve *own = &self->curves[self->count++];
    *own =
        (curve){.others = others,
                .opening = tk_arena_printf(&self->arena, "%.*s%s%s=", (int)strlen(others) - !bare,
                                           others, bare ? "(" : ", ", self->name),
                .logarithmic = start > 0 && strcmp(self->name, "mean") != 0};
    own->centre = own->logarithmic ? log(start) : start;
    return own->opening ? TOKUI_OK : tk_no_memory(err);
}

static tokui_status optimize(search *self, const char *const *specs, size_t count,
                             tokui_result **result, tokui_error *err)
{
    tk_spec_list list = {0};
    for (size_t s = 0; s < count; s++)
        TK_TRY(specs && specs[s] ? tk_spec_expand(specs[s], &self->arena, &list, err)
                                 : tk_fail(err, TOKUI_EINVAL, "model %zu is NULL", s + 1));
    self->curves = TK_NEW(&self->arena, curve, list.count);
    const char **grid = TK_NEW(&self->arena, const char *, list.count *GRID);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t m = 0; m < list.count; m++)
        TK_TRY(add_curve(self, &list.specs[m], err));
    for (size_t c = 0; c < self->count; c++) {
        curve *own = &self->curves[c];
        TK_TRY(golden_section(self, own, err));
        for (int g = 0; g < GRID; g++)
            grid[c * GRID + (size_t)g] =
                spec_at(self, own, own->centre + own->spacing * (g - HALF_GRID),
                        own->spacing < 0.05 ? 6 : 4);
    }
    TK_TRY(self->arena.failed
               ? tk_no_memory(err)
               : tokui_compare(self->table, grid, self->count * GRID, &self->options, result, err));
    (*result)->optima = TK_NEW(&(*result)->arena, tk_optimum, self->count);
    for (size_t c = 0; (*result)->optima && c < self->count; c++)
        record_optimum(self, c, *result);
    return tk_result_check(*result, err);
}

tokui_status tk_optimize(const tokui_table *table, const char *const *specs, size_t count,
                         const tokui_options *options, tokui_result **result, tokui_error *err)
{
    const char *by = options->by ? options->by : "evidence";
    search self = {.table = table,
                   .options = *options,
                   .name = options->optimize,
                   .by_prediction = strcmp(by, "cv") == 0};
    self.options.size = sizeof self.options;
    self.options.optimize = self.options.by = NULL;
    if (!result || (!self.by_prediction && strcmp(by, "evidence") != 0))
        return tk_fail(err, TOKUI_EINVAL,
                       "--by takes evidence or cv, and the result a place to go");
    if (options->criteria &&
        !strstr(options->criteria, self.by_prediction ? "prediction" : "evidence"))
        return tk_fail(err, TOKUI_EINVAL, "--by %s needs %s among the criteria", by,
                       self.by_prediction ? "prediction" : "evidence");
    if (options->subsets)
        return tk_fail(err, TOKUI_EINVAL,
                       "optimize and subsets are two searches; make one at a time");
    if (options->time_limit > 0)
        return tk_fail(err, TOKUI_EINVAL,
                       "a search cannot keep to a time limit; raise --precision");
    self.options.partial_results = 0;
    tokui_result *made = NULL;
    const tokui_status status = optimize(&self, specs, count, &made, err);
    if (status == TOKUI_OK)
        *result = made;
    else
        tokui_result_free(made);
    tk_arena_free(&self.arena);
    return status;
}
