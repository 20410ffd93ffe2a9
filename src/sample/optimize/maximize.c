/* L-BFGS (Liu and Nocedal 1989), by libLBFGS, on u where w = origin + A u for the search's metric
 * A. An iteration costs about one gradient. A model with a surrogate is first climbed on that. */
#include "sample/optimize/maximize.h"

#include <lbfgs.h>
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

enum { MAX_ITERATIONS = 1000, RESTARTS = 4, MEMORY = 12, PATIENCE = 20 };

/* A gain in nats that is not worth more iterations. */
static const double NEGLIGIBLE = 1e-7;

/* A climb ends at a gradient this short. libLBFGS's own test is set too fine to come first. */
static const double FLAT_GRADIENT = 1e-6, LIBRARY_EPSILON = 1e-12;

/* The objective where the density is zero, which makes a line search step back. */
static const double OUTSIDE_SUPPORT = 1e300;

/* In nats: climbs that end at one maximum, and the least and the most that is put between two. */
static const double SAME_LOG_DENSITY = 1e-3, MIN_GAP = 1, MAX_GAP = 5;

/* With a tolerance, fewer iterations must show a gain, and a line search gives up sooner. */
enum { BRIEF_PATIENCE = 4, BRIEF_TRIALS = 12, BRIEF_ITERATIONS = 60 };

/* An optimum with a gradient this long, this far above its start and dim / 2 more, is no maximum.
 */
static const double STEEP = 0.1, FAR_ABOVE = 5;

typedef struct optimum {
    double value, *w;
    double first_value, gradient_norm; /* at the start, and at the best point */
    bool degenerate;
} optimum;

typedef struct multistart {
    const tk_model *model;
    const tk_maximum_search *search;
    tk_pool *pool;
    optimum *optima;
} multistart;

/* L-BFGS works on u, where w = origin + A u. */
typedef struct lbfgs_run {
    const multistart *shared;
    const tk_model *model;
    void *work;
    double *origin, *u, *w, *gradient, *zero;
    optimum *best;
    double checkpoint; /* the best value PATIENCE iterations ago */
    bool failed, is_stopped;
} lbfgs_run;

static double objective(void *context, const double *u, double *gradient, int count, double step)
{
    (void)step;
    lbfgs_run *self = context;
    const tk_powers powers = self->shared->search->powers;
    const size_t bytes = (size_t)count * sizeof *u;
    tk_density density;
    self->is_stopped |= tk_pool_step(self->shared->pool, NULL) != TOKUI_OK;
    tk_metric_add(self->shared->search->metric, false, memcpy(self->u, u, bytes), 1, self->origin,
                  self->w);
    self->failed |= !self->model->type->evaluate(self->model, self->work, self->w, powers, &density,
                                                 self->gradient);
    const double value = (powers.prior == 0 ? 0 : powers.prior * density.log_prior) +
                         powers.likelihood * density.log_lik;
    tk_metric_add(self->shared->search->metric, true, self->gradient, -1, self->zero, self->u);
    memcpy(gradient, self->u, bytes);
    bool finite = isfinite(value) && !self->failed;
    for (int i = 0; i < count; i++)
        finite &= isfinite(gradient[i]);
    if (!finite) {
        memset(gradient, 0, bytes);
        return OUTSIDE_SUPPORT;
    }
    if (value > self->best->value) {
        if (self->best->value == -INFINITY)
            self->best->first_value = value;
        self->best->value = value;
        self->best->gradient_norm = sqrt(tk_dot(gradient, gradient, (size_t)count));
        memcpy(self->best->w, self->w, bytes);
    }
    return -value;
}

static int should_stop(void *context, const double *u, const double *gradient, double value,
                       double norm, double gradient_norm, double step, int count, int iteration,
                       int trials)
{
    (void)u, (void)gradient, (void)value, (void)norm, (void)step, (void)count, (void)trials;
    lbfgs_run *self = context;
    const double tolerance = self->shared->search->tolerance;
    bool stalled = gradient_norm < fmax(FLAT_GRADIENT, sqrt(tolerance));
    if (iteration % (tolerance > 0 ? BRIEF_PATIENCE : PATIENCE) == 0) {
        stalled |= self->best->value < self->checkpoint + fmax(NEGLIGIBLE, tolerance);
        self->checkpoint = self->best->value;
    }
    return stalled || self->failed || self->is_stopped;
}

/* A line search that meets a wall or a sharp bend gives up, so start again from the best point. */
static tokui_status ascend(lbfgs_run *self, const tk_model *model, double *u, tokui_error *err)
{
    const size_t dim = model->dim;
    lbfgs_parameter_t settings;
    lbfgs_parameter_init(&settings);
    settings.m = MEMORY;
    settings.epsilon = LIBRARY_EPSILON;
    settings.max_iterations = MAX_ITERATIONS;
    settings.linesearch = LBFGS_LINESEARCH_BACKTRACKING_WOLFE;
    const double tolerance = self->shared->search->tolerance;
    if (tolerance > 0) {
        settings.max_linesearch = BRIEF_TRIALS;
        settings.max_iterations = (int)tk_min_size(BRIEF_ITERATIONS + 2 * dim, MAX_ITERATIONS);
    }
    self->model = model;
    self->best->value = -INFINITY;
    for (int attempt = 0; attempt < RESTARTS; attempt++) {
        const double before = self->checkpoint = self->best->value;
        memcpy(self->origin, self->best->w, dim * sizeof *u);
        memset(u, 0, dim * sizeof *u);
        const int outcome = lbfgs((int)dim, u, NULL, objective, should_stop, self, &settings);
        if (outcome == LBFGSERR_OUTOFMEMORY)
            return tk_no_memory(err);
        if (self->failed)
            return tk_model_failed(model, err);
        if (outcome >= 0 || (tolerance > 0 && outcome == LBFGSERR_MAXIMUMITERATION) ||
            !(self->best->value > before + fmax(NEGLIGIBLE, tolerance)))
            break;
    }
    return tk_pool_poll(self->shared->pool, err);
}

/* Where the model cannot say: far above its start, and still climbing steeply. */
static bool is_degenerate(const tk_model *model, void *work, const optimum *found)
{
    if (model->type->theory.is_degenerate)
        return model->type->theory.is_degenerate(model, work, found->w);
    return found->gradient_norm > STEEP &&
           found->value - found->first_value > (double)model->dim / 2 + FAR_ABOVE;
}

static tokui_status climb(const multistart *shared, size_t start, tk_arena *arena, tokui_error *err)
{
    const tk_model *model = shared->model;
    const size_t size = tk_padded(model->dim);
    double *block = TK_NEW(arena, double, 6 * size);
    void *work = model->type->work_new(model, arena);
    const tk_model *surrogate = model->proposal_surrogate;
    void *rough = surrogate ? surrogate->type->work_new(surrogate, arena) : NULL;
    if (arena->failed)
        return tk_no_memory(err);
    lbfgs_run self = {.shared = shared,
                      .work = rough,
                      .origin = block,
                      .u = block + size,
                      .w = block + 2 * size,
                      .gradient = block + 3 * size,
                      .zero = block + 4 * size,
                      .best = &shared->optima[start]};
    memcpy(self.best->w, shared->search->starts[start], model->dim * sizeof *block);
    if (surrogate)
        TK_TRY(ascend(&self, surrogate, block + 5 * size, err));
    self.work = work;
    TK_TRY(ascend(&self, model, block + 5 * size, err));
    self.best->degenerate =
        shared->search->powers.prior == 0 && is_degenerate(model, work, self.best);
    return TOKUI_OK;
}

static tokui_status run_start(void *context, size_t start, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_arena arena = {0};
    const tokui_status status = climb(context, start, &arena, err);
    tk_arena_free(&arena);
    return status;
}

/* Where the climbs end at different values, other starts might miss the highest, or find one as
 * much higher again. Either has a chance of about 1 / (1 + the climbs that reached it)^2. */
static double error_of(const optimum *optima, size_t count, double highest)
{
    double second = -INFINITY, hits = 0;
    for (const optimum *found = optima; found < optima + count; found++)
        if (!found->degenerate && found->value > highest - SAME_LOG_DENSITY)
            hits++;
        else if (!found->degenerate)
            second = fmax(second, found->value);
    return isfinite(second) ? fmin(fmax(highest - second, MIN_GAP), MAX_GAP) * sqrt(2) / (1 + hits)
                            : 0;
}

tokui_status tk_maximize(const tk_model *model, const tk_maximum_search *search, tk_pool *pool,
                         tk_maximum *maximum, tokui_error *err)
{
    tk_arena arena = {0};
    multistart shared = {model, search, pool, TK_NEW(&arena, optimum, search->count)};
    for (size_t s = 0; shared.optima && s < search->count; s++)
        shared.optima[s].w = TK_NEW(&arena, double, model->dim);
    const tokui_status status = arena.failed
                                    ? tk_no_memory(err)
                                    : tk_pool_for(pool, search->count, run_start, &shared, err);
    maximum->value = NAN;
    for (size_t s = 0; status == TOKUI_OK && s < search->count; s++) {
        const optimum *found = &shared.optima[s];
        if (found->degenerate || !isfinite(found->value) || found->value <= maximum->value)
            continue;
        maximum->value = found->value;
        if (maximum->w)
            memcpy(maximum->w, found->w, model->dim * sizeof *maximum->w);
    }
    if (status == TOKUI_OK)
        maximum->error = error_of(shared.optima, search->count, maximum->value);
    tk_arena_free(&arena);
    return status;
}

tokui_status tk_maximize_along(const tk_model *model, tk_powers powers, const tk_axes *axes,
                               double tolerance, tk_pool *pool, tk_maximum *maximum,
                               tokui_error *err)
{
    tk_arena arena = {0};
    tk_metric metric = tk_metric_new(model->dim, TK_METRIC_DENSE, &arena);
    tk_maximum higher = {NAN, .w = TK_NEW(&arena, double, model->dim)};
    const double *start = maximum->w;
    tokui_status status = arena.failed ? tk_no_memory(err) : TOKUI_OK;
    if (status == TOKUI_OK) {
        tk_axes_to_metric(axes, &metric);
        status = tk_maximize(model, &(tk_maximum_search){powers, 1, &start, &metric, tolerance},
                             pool, &higher, err);
    }
    if (status == TOKUI_OK && higher.value > maximum->value) {
        maximum->value = higher.value;
        memcpy(maximum->w, higher.w, model->dim * sizeof *higher.w);
    }
    tk_arena_free(&arena);
    return status;
}
