/* The prior of Lau et al. (2023) for a local learning coefficient, with gamma the `localization`:
 *   log p(w) = dim log(gamma / (2 pi)) / 2 - gamma |w - centre|^2 / 2.
 * Points outside the model's own prior stay impossible. It adds O(dim) to a gradient. */
#include "model/localised.h"

#include <math.h>

#include "base/special.h"
#include "model/assembly.h"

typedef struct localised {
    tk_model base; /* whose `start` is the centre */
    tk_model_type type;
    tk_model *inner;
    double localization;
} localised;

static const tk_model *inner_of(const tk_model *model)
{
    return ((const localised *)model)->inner;
}

static void *work_new(const tk_model *model, tk_arena *arena)
{
    return inner_of(model)->type->work_new(inner_of(model), arena);
}

static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const localised *self = (const localised *)model;
    if (!self->inner->type->evaluate(self->inner, work, w, (tk_powers){0, powers.likelihood},
                                     density, gradient))
        return false;
    if (!(density->log_prior > -INFINITY))
        return true;
    density->log_prior = (double)model->dim * (log(self->localization) - TK_LOG_2PI) / 2;
    for (size_t i = 0; i < model->dim; i++) {
        const double away = w[i] - model->start[i];
        density->log_prior -= self->localization * away * away / 2;
        if (gradient)
            gradient[i] -= powers.prior * self->localization * away;
    }
    return true;
}

static bool pointwise(const tk_model *model, void *work, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    return inner_of(model)->type->pointwise(inner_of(model), work, w, first, count, log_lik);
}

static void outputs(const tk_model *model, void *work, const double *w, double *values)
{
    inner_of(model)->type->outputs(inner_of(model), work, w, values);
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    localised *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    self->inner = NULL;
    return tk_model_finish(
        &self->base,
        inner_of(model)->type->rebind(inner_of(model), frame, with_responses, &self->inner, err),
        rebound, err);
}

static void free_inner(tk_model *model)
{
    tk_model_free(((localised *)model)->inner);
}

tokui_status tk_localise(tk_model **model, const double *centre, double localization,
                         tokui_error *err)
{
    tk_model *inner = *model;
    localised *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_model *base = &self->base;
    const tk_arena own = base->arena;
    *base = *inner;
    base->arena = own;
    self->type = (tk_model_type){.work_new = work_new,
                                 .evaluate = evaluate,
                                 .pointwise = inner->type->pointwise ? pointwise : NULL,
                                 .outputs = outputs,
                                 .rebind = inner->type->rebind ? rebind : NULL,
                                 .free_parts = free_inner};
    self->localization = localization;
    base->type = &self->type;
    base->proposal_surrogate = base->approximation = NULL;
    base->class_count = base->factor_count = 0;
    base->improper = "the run is local";
    base->start = tk_arena_copy(&base->arena, centre, inner->dim, sizeof *centre);
    base->prior = tk_arena_printf(
        &base->arena, "N(the optimum, 1 / %g) on each unconstrained parameter", localization);
    TK_TRY(tk_model_finish(base, TOKUI_OK, model, err));
    self->inner = inner;
    return TOKUI_OK;
}

void tk_set_localization(tk_model *model, double localization)
{
    ((localised *)model)->localization = localization;
}
