#include "model/families/scripted.h"

#include <math.h>
#include <stdio.h>

#include "model/language/model.h"

/* Of the response's sd: a smaller noise sd is a perfect fit. */
static const double MIN_NOISE = 1e-10;

typedef struct work {
    void *inner;
    double *values;
} work;

static const tk_model *inner_of(const tk_model *model)
{
    return ((const tk_scripted *)model)->inner;
}

static void *work_new(const tk_model *model, tk_arena *arena)
{
    work *at = TK_NEW(arena, work, 1);
    if (at)
        *at = (work){inner_of(model)->type->work_new(inner_of(model), arena),
                     TK_NEW(arena, double, model->output_count)};
    return arena->failed ? NULL : at;
}

static bool evaluate(const tk_model *model, void *at, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const tk_model *inner = inner_of(model);
    return inner->type->evaluate(inner, ((work *)at)->inner, w, powers, density, gradient);
}

static bool pointwise(const tk_model *model, void *at, const double *w, size_t first, size_t count,
                      double *log_lik)
{
    const tk_model *inner = inner_of(model);
    return inner->type->pointwise(inner, ((work *)at)->inner, w, first, count, log_lik);
}

static void outputs(const tk_model *model, void *at, const double *w, double *values)
{
    const tk_scripted *self = (const tk_scripted *)model;
    self->inner->type->outputs(self->inner, ((work *)at)->inner, w, values);
    self->unscale(self, values);
    for (size_t r = 0; r < self->noise_count; r++)
        values[model->output_count - self->noise_count + r] *= self->scalings[r].sd;
}

static void draw_prior(const tk_model *model, void *at, tk_random *random, double *w)
{
    inner_of(model)->type->draw_prior(inner_of(model), ((work *)at)->inner, random, w);
}

static double widen_prior(const tk_model *model, void *at, const double *w, double factor)
{
    return inner_of(model)->type->widen_prior(inner_of(model), ((work *)at)->inner, w, factor);
}

static void draw_responses(const tk_model *model, void *at, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const tk_model *inner = inner_of(model);
    inner->type->draw_responses(inner, ((work *)at)->inner, w, random, responses, means);
}

/* With as many weights as rows the fit can be perfect, and the noise then shrinks for ever. */
static bool is_degenerate(const tk_model *model, void *scratch, const double *w)
{
    const tk_scripted *self = (const tk_scripted *)model;
    work *at = scratch;
    self->inner->type->outputs(self->inner, at->inner, w, at->values);
    for (size_t r = 0; r < self->noise_count; r++)
        if (model->dim > model->n * model->response_count ||
            at->values[model->output_count - 1 - r] < MIN_NOISE)
            return true;
    return false;
}

static tokui_status fill_table(const tk_scripted *self, const tk_frame *frame, bool with_responses,
                               tk_arena *scratch, tokui_table **table, tokui_error *err)
{
    char name[32];
    double *values = NULL;
    TK_TRY(tokui_table_new(frame->table->name, frame->n, table, err));
    TK_TRY(tk_design_read(&self->design, frame, scratch, &values, err));
    for (size_t c = 0; c < self->design.width; c++) {
        snprintf(name, sizeof name, "x%zu", c + 1);
        TK_TRY(tokui_table_add_numbers(*table, name, values + c * frame->n, err));
    }
    for (size_t r = 0; with_responses && r < self->base.response_count; r++) {
        snprintf(name, sizeof name, "y%zu", r + 1);
        TK_TRY(tk_frame_named(frame, self->base.response_names[r], scratch, &values, err));
        TK_TRY(tokui_table_add_numbers(*table, name, values, err));
    }
    return TOKUI_OK;
}

static void free_inner(tk_model *model)
{
    tk_model_free(((tk_scripted *)model)->inner);
}

/* Rebinds `compiled`, or without one compiles `text`. */
static tokui_status bind(tk_scripted *self, const char *text, const tk_model *compiled,
                         const tk_frame *frame, bool with_responses, tokui_error *err)
{
    tk_arena scratch = {0};
    tokui_table *table = NULL;
    self->inner = NULL;
    tokui_status status = fill_table(self, frame, with_responses, &scratch, &table, err);
    if (status == TOKUI_OK) {
        const tk_frame own = tk_frame_whole(table);
        status = !compiled
                     ? tk_language_model_new(&(tk_model_text){.source = {"the family", text}}, &own,
                                             &self->inner, err)
                     : compiled->type->rebind(compiled, &own, with_responses, &self->inner, err);
    }
    self->base.cost = self->inner ? self->inner->cost : 0;
    tokui_table_free(table);
    tk_arena_free(&scratch);
    return status;
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    tk_scripted *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(
        &self->base, bind(self, NULL, inner_of(model), frame, with_responses, err), rebound, err);
}

tokui_status tk_scripted_start(const tk_columns *columns, const tk_frame *frame,
                               tk_rescale predictors, tk_rescale responses, tk_scripted **made,
                               tokui_error *err)
{
    tk_scripted *self = *made = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_model *base = &self->base;
    self->type = (tk_model_type){.work_new = work_new,
                                 .evaluate = evaluate,
                                 .pointwise = pointwise,
                                 .outputs = outputs,
                                 .draw_prior = draw_prior,
                                 .widen_prior = widen_prior,
                                 .draw_responses = draw_responses,
                                 .rebind = rebind,
                                 .theory.is_degenerate = is_degenerate,
                                 .free_parts = free_inner};
    self->scalings = TK_NEW(&base->arena, tk_scaling, columns->responses);
    TK_TRY(tk_model_start(base, &self->type, columns, frame, err));
    for (size_t r = 0; r < columns->responses; r++) {
        double *y = NULL;
        if (responses != TK_AS_GIVEN)
            TK_TRY(tk_frame_named(frame, base->response_names[r], &base->arena, &y, err));
        TK_TRY(tk_rescaling_of(y, frame->n, responses, base->response_names[r], &self->scalings[r],
                               err));
        tk_arena_release(&base->arena, y);
    }
    return tk_design_new(columns, frame, predictors, &base->arena, &self->design, err);
}

tokui_status tk_scripted_finish(tk_scripted *self, tokui_status status, tk_text *text,
                                const tk_frame *frame, tk_model **model, tokui_error *err)
{
    if (status == TOKUI_OK)
        status = text->failed || self->base.arena.failed
                     ? tk_no_memory(err)
                     : bind(self, text->data, NULL, frame, true, err);
    tk_text_free(text);
    if (status == TOKUI_OK) {
        self->base.dim = self->inner->dim;
        self->base.discrete_responses = self->inner->discrete_responses;
        tk_design_warn(&self->design, &self->base.arena, &self->base.warnings);
    }
    return self ? tk_model_finish(&self->base, status, model, err) : status;
}

const char *tk_scripted_normal(tk_scripted *self, size_t index, const char *mean, double noise_sd,
                               tk_text *text)
{
    const tk_scaling scaling = self->scalings[index];
    const size_t r = index + 1;
    if (noise_sd > 0) {
        tk_text_printf(text, "y%zu ~ normal(%s, %.17g)\n", r, mean, noise_sd);
        return tk_arena_printf(&self->base.arena, "noise sd %g", noise_sd);
    }
    self->noise_count++;
    tk_name_output(&self->base, self->base.response_count > 1 ? "sigma[%s]" : "sigma",
                   self->base.response_names[index]);
    tk_text_printf(text, "param s%zu ~ lognormal(-1, 1.5)\ny%zu ~ normal(%s, %.17g * s%zu)\n", r, r,
                   mean, scaling.sd, r);
    return "log(noise sd / the response's sd) ~ N(-1, 1.5^2)";
}
