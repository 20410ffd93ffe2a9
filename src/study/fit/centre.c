#include "study/fit/centre.h"

#include <math.h>

#include "sample/optimize/maximize.h"
#include "study/setup/point.h"

enum { STARTS = 16 };

/* Every second start lies nearer to the origin. */
static const double NEAR_SD = 0.3;

/* A model whose gradient is 0 in some coordinates, so that a maximisation leaves those alone. */
typedef struct restriction {
    tk_model base;
    const tk_model *whole;
    const bool *is_held;
} restriction;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const tk_model *whole = ((const restriction *)model)->whole;
    return whole->type->work_new(whole, arena);
}

static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const restriction *self = (const restriction *)model;
    const bool is_fine =
        self->whole->type->evaluate(self->whole, work, w, powers, density, gradient);
    for (size_t i = 0; gradient && i < model->dim; i++)
        gradient[i] = self->is_held[i] ? 0 : gradient[i];
    return is_fine;
}

/* The posterior's mode first: where the likelihood has a ridge, the prior picks a modest point.
 * `w` has the held coordinates, and gets the optimum. */
static tokui_status find_optimum(tk_study *study, const tk_model *model, const bool *is_held,
                                 double *w, tokui_error *err)
{
    double *points = TK_NEW(&study->arena, double, (STARTS + 1) * model->dim);
    const tk_metric metric = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, &study->arena);
    if (study->arena.failed)
        return tk_no_memory(err);
    const double *starts[STARTS];
    tk_random random = tk_random_seed(study->settings.options.seed);
    for (size_t s = 0; s < STARTS; s++) {
        for (size_t i = 0; i < model->dim; i++)
            points[s * model->dim + i] =
                is_held[i] ? w[i] : (s % 2 ? NEAR_SD : 1) * tk_random_normal(&random);
        starts[s] = points + s * model->dim;
    }
    tk_maximum mode = {.w = points + STARTS * model->dim}, top = {.w = w};
    TK_TRY(tk_maximize(model, &(tk_maximum_search){{1, 1}, STARTS, starts, &metric, 0}, study->pool,
                       &mode, err));
    starts[0] = mode.w;
    if (!isnan(mode.value))
        TK_TRY(tk_maximize(model, &(tk_maximum_search){{0, 1}, 1, starts, &metric, 0}, study->pool,
                           &top, err));
    if (isnan(mode.value) || isnan(top.value))
        return tk_fail(err, TOKUI_ENUMERIC,
                       "no maximum of the likelihood was found to localise at");
    return TOKUI_OK;
}

tokui_status tk_find_centre(tk_study *study, const double **centre, tokui_error *err)
{
    static const tk_model_type RESTRICTED = {.work_new = work_new, .evaluate = evaluate};
    const tk_model *model = study->models[0];
    const char *at = study->settings.options.at;
    double *w = TK_NEW(&study->arena, double, model->dim);
    bool *is_held = TK_NEW(&study->arena, bool, model->dim);
    if (study->arena.failed)
        return tk_no_memory(err);
    *centre = model->start && !at ? model->start : w;
    if (!at)
        return model->start ? TOKUI_OK : find_optimum(study, model, is_held, w, err);
    tk_random random = tk_random_seed(study->settings.options.seed);
    TK_TRY(tk_point_holding(model, at, &random, w, is_held, err));
    const restriction rest = {
        {.type = &RESTRICTED, .n = model->n, .dim = model->dim}, model, is_held};
    for (size_t i = 0; i < model->dim; i++)
        if (!is_held[i])
            return find_optimum(study, &rest.base, is_held, w, err);
    return TOKUI_OK;
}
