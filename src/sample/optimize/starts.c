/* A mode far out in the prior's tail is reached from a widened prior, or by climbing the likelihood
 * alone. A narrow one is hit by putting a location on a row's own value, or by scanning one
 * coordinate finely. A screened start is the highest of some hundred points, at one evaluation
 * each. */
#include "sample/optimize/starts.h"

#include <string.h>

#include "base/special.h"

typedef enum kind { PRIOR, LIKELIHOOD, BEST_ROW, SCAN, ROW, WIDENED, BEST_PRIOR } kind;

static const kind KINDS[TK_START_KINDS] = {PRIOR, LIKELIHOOD, BEST_ROW,   WIDENED,
                                           SCAN,  ROW,        BEST_PRIOR, ROW};

enum { QUANTILES = 128, PRIOR_DENSITIES = 64, SCREENED = 192, MAX_SHRINKINGS = 24 };

/* A prime above any number of rows, so that its multiples visit them all in turn. */
static const uint64_t ROW_STRIDE = 2654435761;

/* Nanoseconds of an evaluation, past which the prior's densities are not worth having. */
static const double EXPENSIVE = 1e5;

static const double BOX_RADIUS = 2, MAX_WIDENING = 100, SHRINKING = 4;
static const double NORMAL_QUARTILES_APART = 1.349, LIKELIHOOD_TOLERANCE = 0.01;

static void draw_from_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    if (model->type->draw_prior && !model->improper)
        model->type->draw_prior(model, work, random, w);
    else
        for (size_t i = 0; i < model->dim; i++)
            w[i] = (model->start ? model->start[i] : 0) +
                   BOX_RADIUS * (2 * tk_random_uniform(random) - 1);
}

tk_starts tk_starts_new(const tk_model *model, const tk_random *random, tk_arena *arena)
{
    const size_t dim = model->dim;
    const tk_model *smooth = tk_smooth_version(model);
    tk_starts self = {model, *random, TK_NEW(arena, double, dim *QUANTILES),
                      TK_NEW(arena, double, dim),
                      model->type->draw_prior && !model->improper ? -INFINITY : INFINITY};
    tk_arena scratch = {0};
    double *w = TK_NEW(&scratch, double, tk_padded(dim));
    void *work = model->type->work_new(model, &scratch);
    void *smooth_work = smooth->type->work_new(smooth, &scratch);
    tk_random own = tk_random_child(random, UINT64_MAX);
    arena->failed |= scratch.failed;
    for (size_t s = 0; s < QUANTILES && !arena->failed; s++) {
        tk_density density;
        draw_from_prior(model, work, &own, w);
        if (s < PRIOR_DENSITIES && tk_cost_of(smooth) < EXPENSIVE &&
            tk_evaluate(smooth, smooth_work, w, &density, NULL) == TOKUI_OK)
            self.highest_prior = fmax(self.highest_prior, density.log_prior);
        for (size_t i = 0; i < dim; i++)
            self.quantiles[i * QUANTILES + s] = w[i];
    }
    for (size_t i = 0; i < dim && !arena->failed; i++) {
        double *run = self.quantiles + i * QUANTILES;
        tk_sort_numbers(run, QUANTILES);
        const double sd = (run[3 * QUANTILES / 4] - run[QUANTILES / 4]) / NORMAL_QUARTILES_APART;
        self.sd[i] = sd > 0 && isfinite(sd) ? sd : 1;
    }
    self.highest_prior = self.highest_prior > -INFINITY ? self.highest_prior : INFINITY;
    tk_arena_free(&scratch);
    return self;
}

static double quantile_of(const tk_starts *self, size_t coordinate, double p)
{
    const double place = p * (QUANTILES - 1), part = place - floor(place);
    const double *below = self->quantiles + coordinate * QUANTILES + (size_t)place;
    return (1 - part) * below[0] + part * below[1];
}

typedef struct screening {
    const tk_starts *starts;
    void *work, *smooth_work;
    tk_random random;
    double *base, *tried;
    size_t round;
} screening;

static size_t row_number(const tk_model *model, uint64_t turn)
{
    return (size_t)(turn % model->n * ROW_STRIDE % model->n);
}

static tokui_status screen(screening *self, kind of, double *w, tk_pool *pool, tokui_error *err)
{
    const tk_model *model = self->starts->model;
    const size_t bytes = model->dim * sizeof *w;
    const size_t coordinate = tk_random_index(&self->random, model->dim);
    const size_t first_row = self->round * SCREENED;
    const size_t count = of == BEST_ROW ? tk_min_size(model->n, SCREENED) : SCREENED;
    double highest = -INFINITY;
    for (size_t k = 0; k < count; k++) {
        tk_density density;
        tk_random same = self->random;
        memcpy(self->tried, self->base, bytes);
        if (of == BEST_ROW)
            model->type->move_to_row(model, self->work, row_number(model, first_row + k), &same,
                                     self->tried);
        else if (of == SCAN)
            self->tried[coordinate] =
                quantile_of(self->starts, coordinate,
                            ((double)k + tk_random_uniform(&self->random)) / SCREENED);
        else
            draw_from_prior(model, self->work, &self->random, self->tried);
        TK_TRY(
            tk_evaluate(tk_smooth_version(model), self->smooth_work, self->tried, &density, err));
        TK_TRY(tk_pool_step(pool, err));
        if (tk_tempered(density, 1) > highest) {
            highest = tk_tempered(density, 1);
            memcpy(w, self->tried, bytes);
        }
    }
    return TOKUI_OK;
}

static tokui_status climb_likelihood(const tk_starts *starts, tk_pool *pool, tk_arena *scratch,
                                     double *w, tokui_error *err)
{
    tk_axes axes;
    TK_TRY(tk_local_axes(starts, 1, w, scratch, &axes, err));
    return tk_maximize_along(tk_smooth_version(starts->model), (tk_powers){0, 1}, &axes,
                             LIKELIHOOD_TOLERANCE, pool, &(tk_maximum){-INFINITY, .w = w}, err);
}

tokui_status tk_start_at(const tk_starts *starts, size_t index, const double *known, tk_pool *pool,
                         tk_arena *scratch, double *w, tokui_error *err)
{
    const tk_model *model = starts->model, *smooth = tk_smooth_version(model);
    const size_t dim = model->dim, round = index / TK_START_KINDS;
    screening self = {starts,
                      model->type->work_new(model, scratch),
                      smooth->type->work_new(smooth, scratch),
                      tk_random_child(&starts->random, index),
                      TK_NEW(scratch, double, tk_padded(dim)),
                      TK_NEW(scratch, double, tk_padded(dim)),
                      round};
    if (scratch->failed)
        return tk_no_memory(err);
    kind of = KINDS[index % TK_START_KINDS];
    if (!model->type->move_to_row && (of == ROW || of == BEST_ROW))
        of = PRIOR;
    draw_from_prior(model, self.work, &self.random, w);
    if (known && round % 2 == 0 && (of == ROW || of == BEST_ROW || of == SCAN))
        memcpy(w, known, dim * sizeof *w);
    memcpy(self.base, w, dim * sizeof *w);
    const double widening = pow(MAX_WIDENING, tk_random_uniform(&self.random));
    switch (of) {
    case PRIOR: /* The first is a mode's mirror image, for parameters whose sign is free. */
        for (size_t i = 0; known && index == 0 && i < dim; i++)
            w[i] = -known[i];
        return TOKUI_OK;
    case WIDENED:
        for (size_t i = 0; i < dim; i++)
            if (dim == 1 || tk_random_uniform(&self.random) < 0.5)
                w[i] += (widening - 1) * (w[i] - quantile_of(starts, i, 0.5));
        return TOKUI_OK;
    case ROW:
        model->type->move_to_row(model, self.work,
                                 row_number(model, 2 * round + ((index + 1) % TK_START_KINDS == 0)),
                                 &self.random, w);
        return TOKUI_OK;
    case LIKELIHOOD:
        return climb_likelihood(starts, pool, scratch, w, err);
    default:
        return screen(&self, of, w, pool, err);
    }
}

tokui_status tk_local_axes(const tk_starts *starts, double beta, const double *w, tk_arena *arena,
                           tk_axes *axes, tokui_error *err)
{
    const tk_model *model = tk_smooth_version(starts->model);
    const size_t dim = model->dim;
    void *work = model->type->work_new(model, arena);
    double *moved = TK_NEW(arena, double, tk_padded(dim));
    *axes = (tk_axes){dim, TK_NEW(arena, double, dim *dim), false};
    if (arena->failed)
        return tk_no_memory(err);
    tk_density middle, up, down;
    TK_TRY(tk_evaluate(model, work, memcpy(moved, w, dim * sizeof *w), &middle, err));
    for (size_t j = 0; j < dim; j++) {
        double length = starts->sd[j];
        for (int k = 0; k < MAX_SHRINKINGS && isfinite(tk_tempered(middle, 1)); k++) {
            moved[j] = w[j] + length;
            TK_TRY(tk_evaluate(model, work, moved, &up, err));
            moved[j] = w[j] - length;
            TK_TRY(tk_evaluate(model, work, moved, &down, err));
            const double rise = tk_tempered(up, beta) - tk_tempered(middle, beta),
                         fall = tk_tempered(middle, beta) - tk_tempered(down, beta);
            /* At an edge of the support, the derivative on the other side sets the length. */
            const double bend = !isfinite(rise) ? fall : !isfinite(fall) ? rise : rise - fall;
            if (fabs(bend) < SHRINKING / 2)
                break;
            length /= SHRINKING;
        }
        moved[j] = w[j];
        axes->forward[j * dim + j] = length;
    }
    return TOKUI_OK;
}

double tk_start_evaluations(const tk_model *model)
{
    static const double SCREENED_KINDS = 3, OF_A_CLIMB = 60, PER_DIM = 16;
    return SCREENED_KINDS * SCREENED / TK_START_KINDS + OF_A_CLIMB + PER_DIM * (double)model->dim;
}
