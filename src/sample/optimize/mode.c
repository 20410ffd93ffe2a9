/* Finding a mode alternates climbing with fitting the curvature, until the climb under that
 * curvature gains little: some 50 gradients and 4 dim more. */
#include "sample/optimize/mode.h"

#include <string.h>

enum { MAX_ROUNDS = 5, MAX_PASSES = 4 };

/* In nats: for the first climb, which is not preconditioned, and for the later ones; and a gain
 * over which the curvature is taken not to change. */
static const double ROUGH_TOLERANCE = 0.3, FINE_TOLERANCE = 1e-3, SMALL_GAIN = 0.3;

/* The first differences are short, as a step of 1 can be hundreds of standard deviations. */
static const double FIRST_AXIS = 0.02;

/* Nanoseconds of a gradient. */
static const double EXPENSIVE = 2e5;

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
    tk_maximum top = {-INFINITY, .w = TK_NEW(arena, double, tk_padded(model->dim))};
    *mode = (tk_mode){.highest = top.w};
    return climb_roughly(tk_smooth_version(model), (tk_powers){1, 1}, pool, arena, &top, err);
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
    model = tk_smooth_version(model);
    const tk_metric identity = tk_metric_new(dim, TK_METRIC_DIAGONAL, arena);
    tk_maximum top = {-INFINITY, .w = TK_NEW(arena, double, tk_padded(dim))};
    if (!arena->failed && dim <= TK_MAX_MODE_DIM)
        mode->axes = tk_axes_of(&identity, arena);
    if (arena->failed)
        return tk_no_memory(err);
    if (start)
        memcpy(top.w, start, dim * sizeof *start);
    if (near && mode->axes.forward)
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
            tk_cost_of(model) > EXPENSIVE)
            break;
    }
    return TOKUI_OK;
}
