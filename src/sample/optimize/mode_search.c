/* Finding a mode alternates climbing with fitting the curvature, until the climb under that
 * curvature gains little: some 50 gradients and 4 dim more. The search for others is multistart, at
 * about 50 gradients a start. A climb that ends elsewhere has found another mode only if the
 * density dips on the straight line between the two. */
#include "sample/optimize/mode_search.h"

#include <string.h>

enum { MAX_ROUNDS = 5, MAX_PASSES = 4, LINE_POINTS = 8 };

/* In nats: for the first climb, which is not preconditioned, and for the later ones; and a gain
 * over which the curvature is taken not to change. */
static const double ROUGH_TOLERANCE = 0.3, FINE_TOLERANCE = 1e-3, SMALL_GAIN = 0.3;

/* The first differences are short, as a step of 1 can be hundreds of standard deviations. */
static const double FIRST_AXIS = 0.02;

/* In nats: the dip that parts two modes, and how much lower a mode of the same width may count. */
static const double DIP = 0.5, NEGLIGIBLE_DEPTH = 30;

/* Nanoseconds of a gradient. */
static const double DEAR = 2e5;

static const double START_RADIUS = 2;

static const tk_model *smooth_version(const tk_model *model)
{
    return model->proposal_surrogate ? model->proposal_surrogate : model;
}

static tokui_status climb_roughly(const tk_model *model, tk_powers powers, tk_pool *pool,
                                  tk_arena *arena, tk_maximum *top, tokui_error *err)
{
    const tk_metric identity = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, arena);
    const tk_maximum_search rough = {powers, 1, &(const double *){top->w}, &identity,
                                     ROUGH_TOLERANCE};
    return arena->failed ? tk_no_memory(err) : tk_maximize(model, &rough, pool, top, err);
}

tokui_status tk_mode_approach(const tk_model *model, tk_pool *pool, tk_arena *arena, tk_mode *mode,
                              tokui_error *err)
{
    tk_maximum top = {-INFINITY, TK_NEW(arena, double, tk_padded(model->dim))};
    *mode = (tk_mode){.highest = top.w};
    return climb_roughly(smooth_version(model), (tk_powers){1, 1}, pool, arena, &top, err);
}

tokui_status tk_mode_find(const tk_model *model, double beta, const tk_mode *near, tk_pool *pool,
                          tk_arena *arena, tk_mode *mode, tokui_error *err)
{
    const size_t dim = model->dim;
    const tk_powers powers = {1, beta};
    const double *start = near ? near->w : model->start;
    *mode = (tk_mode){0};
    if (dim == 0)
        return TOKUI_OK;
    model = smooth_version(model);
    const tk_metric identity = tk_metric_new(dim, TK_METRIC_DIAGONAL, arena);
    tk_maximum top = {-INFINITY, TK_NEW(arena, double, tk_padded(dim))};
    if (!arena->failed && dim <= TK_MAX_MODE_DIM)
        mode->axes = tk_axes_of(&identity, arena);
    if (arena->failed)
        return tk_no_memory(err);
    if (start)
        memcpy(top.w, start, dim * sizeof *start);
    if (near)
        memcpy(mode->axes.forward, near->axes.forward, dim * dim * sizeof *start);
    mode->highest = top.w;
    if (dim > TK_MAX_MODE_DIM)
        return climb_roughly(model, powers, pool, arena, &top, err);
    TK_TRY(tk_maximize_along(model, powers, &mode->axes, ROUGH_TOLERANCE, pool, &top, err));
    for (size_t j = 0; j < dim && !near; j++)
        mode->axes.forward[j * dim + j] = FIRST_AXIS;
    for (int round = 0; round < MAX_ROUNDS && isfinite(top.value); round++) {
        const double before = top.value;
        TK_TRY(tk_axes_fit(&mode->axes, model, powers, top.w, MAX_PASSES, pool, err));
        TK_TRY(tk_maximize_along(model, powers, &mode->axes, FINE_TOLERANCE, pool, &top, err));
        if (mode->axes.is_settled && top.value < before + SMALL_GAIN) {
            mode->w = top.w;
            mode->log_density = top.value;
            break;
        }
        /* Where the axes keep shrinking, the climb runs down a funnel that has no top. */
        if (round > 0 && !mode->axes.is_settled && top.value > before + SMALL_GAIN &&
            tk_cost_of(model) > DEAR)
            break;
    }
    return TOKUI_OK;
}

typedef enum ending { TOO_LOW, AT_THE_MODE, AT_ANOTHER } ending;

typedef struct search {
    const tk_model *model, *smooth;
    const tk_mode *mode;
    const tk_random *random;
    tk_metric metric;
    tk_pool *pool;
    double too_low;
    ending *endings;
} search;

static void choose_start(const search *self, size_t index, void *work, double *w)
{
    const tk_model *model = self->model;
    tk_random random = tk_random_for(self->random, TK_STREAM_MODE_SEARCH, index);
    if (index > 0 && model->type->draw_prior && !model->improper)
        model->type->draw_prior(model, work, &random, w);
    else
        for (size_t i = 0; i < model->dim; i++)
            w[i] = index == 0 ? -self->mode->w[i]
                              : START_RADIUS * (2 * tk_random_uniform(&random) - 1);
}

static tokui_status judge(const search *self, const tk_maximum *end, void *work, double *w,
                          ending *verdict, tokui_error *err)
{
    *verdict = end->value > self->mode->log_density + DIP ? AT_ANOTHER : AT_THE_MODE;
    for (int k = 1; k < LINE_POINTS; k++) {
        tk_density density;
        for (size_t i = 0; i < self->smooth->dim; i++)
            w[i] = end->w[i] + (self->mode->w[i] - end->w[i]) * k / LINE_POINTS;
        TK_TRY(tk_evaluate(self->smooth, work, w, &density, err));
        if (!(tk_tempered(density, 1) > end->value - DIP))
            *verdict = AT_ANOTHER;
    }
    return TOKUI_OK;
}

static tokui_status climb(const search *self, size_t index, tk_arena *arena, tokui_error *err)
{
    const tk_model *smooth = self->smooth;
    double *w = TK_NEW(arena, double, smooth->dim);
    tk_maximum end = {.w = TK_NEW(arena, double, smooth->dim)};
    void *work = self->model->type->work_new(self->model, arena);
    void *smooth_work = smooth->type->work_new(smooth, arena);
    if (arena->failed)
        return tk_no_memory(err);
    choose_start(self, index, work, w);
    const tk_maximum_search from = {{1, 1}, 1, &(const double *){w}, &self->metric, FINE_TOLERANCE};
    TK_TRY(tk_maximize(smooth, &from, self->pool, &end, err));
    if (!(end.value > self->too_low))
        return TOKUI_OK;
    TK_TRY(judge(self, &end, smooth_work, w, &self->endings[index], err));
    if (self->endings[index] != AT_ANOTHER)
        return TOKUI_OK;
    /* It may only have stalled, as the curvature there is not the mode's. */
    tk_mode own;
    TK_TRY(tk_mode_find(smooth, 1, &(tk_mode){end.w, .axes = self->mode->axes}, self->pool, arena,
                        &own, err));
    return own.w ? judge(self, &(tk_maximum){own.log_density, own.w}, smooth_work, w,
                         &self->endings[index], err)
                 : TOKUI_OK;
}

static tokui_status run_start(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_arena arena = {0};
    const tokui_status status = climb(context, index, &arena, err);
    tk_arena_free(&arena);
    return status;
}

tokui_status tk_mode_search(const tk_model *model, const tk_mode *mode, size_t starts, double beta,
                            const tk_random *random, tk_pool *pool, tk_modality *modality,
                            tokui_error *err)
{
    /* A mode as wide as the prior makes up about log(n) / 2 nats a parameter. */
    const double depth = NEGLIGIBLE_DEPTH + (double)model->dim * log((double)model->n);
    tk_arena arena = {0};
    search self = {.model = model,
                   .smooth = smooth_version(model),
                   .mode = mode,
                   .random = random,
                   .metric = tk_metric_new(model->dim, TK_METRIC_DENSE, &arena),
                   .pool = pool,
                   .too_low = mode->log_density - depth / beta,
                   .endings = TK_NEW(&arena, ending, starts)};
    tokui_status status = arena.failed ? tk_no_memory(err) : TOKUI_OK;
    if (status == TOKUI_OK) {
        tk_axes_to_metric(&mode->axes, &self.metric);
        status = tk_pool_for(pool, starts, run_start, &self, err);
    }
    size_t counts[AT_ANOTHER + 1] = {0};
    for (size_t s = 0; status == TOKUI_OK && s < starts; s++)
        counts[self.endings[s]]++;
    *modality = counts[AT_ANOTHER] > 0               ? TK_SEVERAL_MODES
                : counts[TOO_LOW] > (starts + 1) / 2 ? TK_PERHAPS_ONE
                                                     : TK_ONE_MODE;
    tk_arena_free(&arena);
    return status;
}
