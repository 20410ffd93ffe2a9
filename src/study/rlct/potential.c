/* log_lik = -n K. K is |f| for a polynomial f; for an ideal, the sum of its generators' squares;
 * and for a regression, that of their changes from the truth, averaged over a fixed set of inputs.
 * The first `linear_count` generators count by their absolute values. A gradient is one reverse
 * pass over the formulas for each of those inputs. */
#include "study/rlct/potential.h"

#include <math.h>
#include <string.h>

/* The offset from the point is radius * sign(s) |s|^power, for s = tanh(w) with a density
 * proportional to |s|^shape. The power takes the place of an unbounded prior. A coordinate that
 * may not be negative has no sign. */
typedef struct axis {
    int variable;
    double radius, power, shape;
    bool is_one_sided;
} axis;

/* The cube keeps clear of the ends of a model's prior, where other zeros may be. */
static const double MAX_ROOM = 0.5;

typedef struct potential {
    tk_model base;
    const tk_problem *problem;
    double n, radius;
    axis *axes;
    size_t design_count; /* a regression's K is a mean over these inputs, from -2 to 2 */
    double *design;      /* each as all the variables, at the point */
    double *truth;       /* the roots at each */
} potential;

typedef struct scratch {
    double *variables, *values, *weights, *gradient;
} scratch;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const tk_formulas *formulas = &((const potential *)model)->problem->formulas;
    const size_t variables = (size_t)formulas->variable_count, nodes = (size_t)formulas->count;
    const scratch work = {TK_NEW(arena, double, variables), TK_NEW(arena, double, nodes),
                          TK_NEW(arena, double, nodes), TK_NEW(arena, double, variables)};
    return arena->failed ? NULL : tk_arena_copy(arena, &work, 1, sizeof work);
}

static double offset(const potential *self, size_t i, double w)
{
    const double s = tanh(w), power = self->axes[i].power;
    const double size = self->axes[i].radius * (power == 1 ? fabs(s) : pow(fabs(s), power));
    return self->axes[i].is_one_sided ? size : copysign(size, s);
}

/* One design point's share of K. With `differentiate`, its gradient is added to the work's. */
static double share_of_k(const potential *self, scratch *work, const double *w, size_t row,
                         bool differentiate)
{
    const tk_problem *problem = self->problem;
    const size_t count = (size_t)problem->formulas.variable_count;
    memcpy(work->variables, self->design + row * count, count * sizeof(double));
    for (size_t i = 0; i < self->base.dim; i++)
        work->variables[self->axes[i].variable] += offset(self, i, w[i]);
    tk_formulas_evaluate(&problem->formulas, work->variables, work->values);
    double k = 0;
    for (int r = 0; r < problem->root_count; r++) {
        const bool squared = problem->kind != TK_PROBLEM_POLYNOMIAL && r >= problem->linear_count;
        const double change = work->values[problem->roots[r]] -
                              self->truth[row * (size_t)problem->root_count + (size_t)r];
        k += squared ? change * change : fabs(change);
        if (differentiate)
            work->weights[problem->roots[r]] += squared ? 2 * change : copysign(1, change);
    }
    if (differentiate)
        tk_formulas_differentiate(&problem->formulas, work->values, work->weights, work->gradient);
    return k;
}

static bool evaluate(const tk_model *model, void *memory, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const potential *self = (const potential *)model;
    scratch *work = memory;
    const double scale = -self->n / (double)self->design_count;
    *density = (tk_density){0};
    memset(work->gradient, 0, (size_t)self->problem->formulas.variable_count * sizeof(double));
    for (size_t row = 0; row < self->design_count; row++)
        density->log_lik += scale * share_of_k(self, work, w, row, gradient != NULL);
    for (size_t i = 0; i < model->dim; i++) {
        const axis *own = &self->axes[i];
        const double s = tanh(w[i]), derivative = 1 - s * s;
        density->log_prior += log((own->shape + 1) / 2 * derivative) +
                              (own->shape > 0 ? own->shape * log(fabs(s)) : 0);
        if (!gradient)
            continue;
        const double stretch = (own->is_one_sided && s < 0 ? -own->radius : own->radius) *
                               derivative *
                               (own->power == 1 ? 1 : own->power * pow(fabs(s), own->power - 1));
        gradient[i] = powers.prior * ((own->shape > 0 ? own->shape * derivative / s : 0) - 2 * s) +
                      powers.likelihood * scale * work->gradient[own->variable] * stretch;
    }
    return true;
}

static bool pointwise(const tk_model *model, void *work, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    tk_density density;
    (void)first, (void)count;
    evaluate(model, work, w, (tk_powers){1, 1}, &density, NULL);
    *log_lik = density.log_lik;
    return true;
}

static void outputs(const tk_model *model, void *work, const double *w, double *values)
{
    (void)work;
    for (size_t i = 0; i < model->dim; i++)
        values[i] = offset((const potential *)model, i, w[i]);
}

static void draw_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    (void)work;
    for (size_t i = 0; i < model->dim; i++) {
        const double size =
            pow(tk_random_uniform(random), 1 / (((const potential *)model)->axes[i].shape + 1));
        w[i] = atanh(fmin(size, 1 - 1e-15)) * (tk_random_bits(random) % 2 ? 1 : -1);
    }
}

static void lay_out_axes(potential *self, const double *point)
{
    for (int v = 0; v < self->problem->formulas.variable_count; v++) {
        const tk_coordinate *coordinate = &self->problem->coordinates[v];
        const double h = point[v] == 0 ? tk_fraction_value(coordinate->prior) : 0;
        if (coordinate->is_input)
            continue;
        self->base.output_names[self->base.dim] = self->problem->formulas.names[v];
        self->axes[self->base.dim++] =
            (axis){v, fmin(self->radius, MAX_ROOM * coordinate->room), h < 0 ? 1 / (h + 1) : 1,
                   fmax(h, 0), coordinate->range != TK_RANGE_REAL};
    }
    self->base.output_count = self->base.dim;
}

static void lay_out_design(potential *self, const double *point, double *values)
{
    const tk_problem *problem = self->problem;
    const size_t count = (size_t)problem->formulas.variable_count,
                 roots = (size_t)problem->root_count;
    tk_random random = tk_random_seed(0);
    for (size_t row = 0; row < self->design_count; row++) {
        double *variables = self->design + row * count;
        for (size_t v = 0; v < count; v++)
            variables[v] =
                problem->coordinates[v].is_input ? 4 * tk_random_uniform(&random) - 2 : point[v];
        tk_formulas_evaluate(&problem->formulas, variables, values);
        for (size_t r = 0; r < roots && problem->kind == TK_PROBLEM_REGRESSION; r++)
            self->truth[row * roots + r] = values[problem->roots[r]];
    }
}

tokui_status tk_potential_new(const tk_problem *problem, double n, double radius, tk_model **model,
                              tokui_error *err)
{
    static const tk_model_type type = {work_new, evaluate, pointwise, outputs,
                                       .draw_prior = draw_prior};
    const size_t count = (size_t)problem->formulas.variable_count;
    potential *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_arena *arena = &self->base.arena;
    /* Generic inputs, twice as many as the parameters, tell apart all that the whole range does. */
    self->design_count = problem->kind == TK_PROBLEM_REGRESSION ? 2 * count + 2 : 1;
    self->design = TK_NEW(arena, double, self->design_count *count);
    self->truth = TK_NEW(arena, double, self->design_count *(size_t)problem->root_count);
    self->axes = TK_NEW(arena, axis, count);
    self->base.output_names = TK_NEW(arena, const char *, count);
    double *values = TK_NEW(arena, double, (size_t)problem->formulas.count),
           *point = TK_NEW(arena, double, count);
    if (arena->failed) {
        tk_arena_free(arena);
        return tk_no_memory(err);
    }
    self->base.type = &type;
    self->base.n = 1;
    self->problem = problem;
    self->n = n;
    self->radius = radius;
    tk_problem_point(problem, values, point);
    lay_out_axes(self, point);
    lay_out_design(self, point, values);
    *model = &self->base;
    return TOKUI_OK;
}
