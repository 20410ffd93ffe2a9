#include "model/callbacks.h"

#include <math.h>
#include <string.h>

#include "base/options.h"
#include "model/assembly.h"

/* Guesses in nanoseconds, as a route chosen by the clock would differ from run to run. */
static const double CALL_COST = 1000, TERM_COST = 10;

typedef struct callbacks {
    tk_model base;
    tk_model_type type; /* with the slots that this caller can serve */
    tokui_model given;
    size_t *rows;
    bool is_subset;
} callbacks;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    return TK_NEW(arena, double, model->dim);
}

static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const callbacks *self = (const callbacks *)model;
    const tokui_model *given = &self->given;
    double *lik_gradient = gradient && powers.likelihood != 0 ? work : NULL;
    *density = (tk_density){NAN, NAN};
    if (given->log_prior(given->user, w, &density->log_prior, gradient) != 0)
        return false;
    if (!(density->log_prior > -INFINITY))
        return true;
    if ((self->is_subset ? given->log_lik_of(given->user, w, self->rows, model->n,
                                             &density->log_lik, lik_gradient)
                         : given->log_lik(given->user, w, &density->log_lik, lik_gradient)) != 0)
        return false;
    for (size_t i = 0; gradient && i < model->dim; i++)
        gradient[i] =
            powers.prior * gradient[i] + (lik_gradient ? powers.likelihood * lik_gradient[i] : 0);
    return true;
}

static bool pointwise(const tk_model *model, void *work, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    (void)work;
    const callbacks *self = (const callbacks *)model;
    return self->given.pointwise(self->given.user, w, self->rows + first, count, log_lik) == 0;
}

static void outputs(const tk_model *model, void *work, const double *w, double *values)
{
    (void)work;
    const tokui_model *given = &((const callbacks *)model)->given;
    if (!given->outputs)
        memcpy(values, w, model->dim * sizeof *w);
    else if (given->outputs(given->user, w, values) != 0)
        for (size_t p = 0; p < model->output_count; p++)
            values[p] = NAN;
}

static void draw_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    (void)work;
    const tokui_model *given = &((const callbacks *)model)->given;
    if (given->draw_prior(given->user, tk_random_bits(random), w) != 0)
        w[0] = NAN;
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    (void)with_responses;
    callbacks *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    self->is_subset = true;
    self->rows = TK_NEW(&self->base.arena, size_t, frame->n);
    for (size_t i = 0; self->rows && i < frame->n; i++)
        self->rows[i] = tk_frame_row(frame, i);
    return tk_model_finish(&self->base, TOKUI_OK, rebound, err);
}

static tokui_status fill(callbacks *self, const tokui_model *from, tokui_error *err)
{
    const tokui_model *given = &self->given;
    tk_model *base = &self->base;
    TK_TRY(tk_options_copy(&self->given, sizeof self->given, from, err));
    if (!given->log_prior || !given->log_lik || given->dim == 0 || given->n == 0)
        return tk_fail(err, TOKUI_EINVAL, "a model needs dim, n, log_prior and log_lik");
    if (given->dim > TK_MAX_CALLBACK_DIM || given->n > TK_MAX_ROWS)
        return tk_fail(err, TOKUI_EINVAL, "a model may have %d parameters and %d observations",
                       TK_MAX_CALLBACK_DIM, TK_MAX_ROWS);
    self->type = (tk_model_type){.work_new = work_new,
                                 .evaluate = evaluate,
                                 .pointwise = given->pointwise ? pointwise : NULL,
                                 .outputs = outputs,
                                 .draw_prior = given->draw_prior ? draw_prior : NULL,
                                 .rebind = given->log_lik_of ? rebind : NULL};
    base->type = &self->type;
    base->n = given->n;
    base->dim = given->dim;
    base->cost = CALL_COST + TERM_COST * (double)(given->n + given->dim);
    base->improper = given->improper ? "its prior is improper" : NULL;
    base->is_unnormalised = given->unnormalised && !given->improper;
    if (given->start)
        base->start = tk_arena_copy(&base->arena, given->start, given->dim, sizeof(double));
    self->rows = TK_NEW(&base->arena, size_t, given->n);
    for (size_t i = 0; self->rows && i < given->n; i++)
        self->rows[i] = i;
    for (size_t i = 0; i < (given->outputs ? given->output_count : given->dim); i++)
        if (given->parameter_names && given->parameter_names[i])
            tk_name_output(base, "%s", given->parameter_names[i]);
        else
            tk_name_output(base, "w[%zu]", i + 1);
    return TOKUI_OK;
}

tokui_status tk_callback_model(const tokui_model *given, tk_model **model, const char **name,
                               tokui_error *err)
{
    callbacks *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    const tokui_status status = fill(self, given, err);
    *name = self->given.name;
    return tk_model_finish(&self->base, status, model, err);
}
