#include "sample/rivals.h"

#include <math.h>

#include "simd/isa.h"

typedef struct survey {
    const tk_model *model;
    tk_metric metric;
    tk_pool *pool;
    double *starts;
    tk_maximum ends[TK_RIVAL_STARTS];
} survey;

static tokui_status climb(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    survey *self = context;
    const double *start = self->starts + index * tk_padded(self->model->dim);
    return tk_maximize(self->model, &(tk_maximum_search){{1, 1}, 1, &start, &self->metric},
                       self->pool, &self->ends[index], err);
}

static tokui_status climb_all(survey *self, const tk_axes *axes, tk_random random, tk_arena *arena,
                              tokui_error *err)
{
    const tk_model *model = self->model;
    void *work = model->type->work_new(model, arena);
    self->metric = tk_metric_new(model->dim, TK_METRIC_DENSE, arena);
    self->starts = TK_NEW(arena, double, TK_RIVAL_STARTS *tk_padded(model->dim));
    for (size_t s = 0; s < TK_RIVAL_STARTS; s++)
        self->ends[s].w = TK_NEW(arena, double, model->dim);
    if (arena->failed)
        return tk_no_memory(err);
    tk_axes_to_metric(axes, &self->metric);
    for (size_t s = 0; s < TK_RIVAL_STARTS; s++)
        model->type->draw_prior(model, work, &random, self->starts + s * tk_padded(model->dim));
    return tk_pool_for(self->pool, TK_RIVAL_STARTS, climb, self, err);
}

tokui_status tk_seek_rivals(const tk_model *model, const tk_maximum *mode, const tk_axes *axes,
                            double beta, const tk_random *random, tk_pool *pool, bool *is_alone,
                            tokui_error *err)
{
    tk_arena arena = {0};
    survey self = {.model = model, .pool = pool};
    const tokui_status status = climb_all(&self, axes, *random, &arena, err);
    /* A rival as wide as the prior makes up about log(n) / 2 nats a parameter. */
    const double too_low = mode->value - (30 + (double)model->dim * log((double)model->n)) / beta;
    size_t arrived = 0, rivals = 0;
    for (const tk_maximum *end = self.ends; status == TOKUI_OK && end < self.ends + TK_RIVAL_STARTS;
         end++)
        if (end->value > too_low)
            ++*(tk_axes_squared_distance(axes, mode->w, end->w) < 1 ? &arrived : &rivals);
    *is_alone = rivals == 0 && 2 * arrived > TK_RIVAL_STARTS;
    tk_arena_free(&arena);
    return status;
}
