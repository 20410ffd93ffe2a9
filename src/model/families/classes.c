#include "model/families/classes.h"

#include <string.h>

#include "model/families/components/choice.h"

/* Rough nanoseconds of a gradient: for each part and parameter, and for each row and class. */
static const double PART_COST = 60, PARAMETER_COST = 10, ROW_COST = 2, FEATURE_COST = 0.2;

const tk_classes *tk_classes_of(const tk_model *model)
{
    return model->type->evaluate == tk_classes_evaluate ? (const tk_classes *)model : NULL;
}

tokui_status tk_classes_start(tk_classes *self, const tk_emission_request *request,
                              bool is_categorical, const tk_family *family,
                              tk_components **components, tokui_error *err)
{
    if (!(self->components = *components = TK_NEW(&self->base.arena, tk_components, 1)))
        return tk_no_memory(err);
    self->base.n = request->frame->n;
    self->base.class_count = request->k;
    self->base.geometry = request->k > 1 ? TK_GEOMETRY_SYMMETRIC : TK_GEOMETRY_UNKNOWN;
    return tk_choose_emissions(request, is_categorical, family, *components, err);
}

/* The run of names from `first` that share its stem. */
static size_t stem_run(const tk_emission *emission, size_t first)
{
    size_t end = first + 1;
    while (end < emission->name_count &&
           strcmp(emission->names[end].stem, emission->names[first].stem) == 0)
        end++;
    return end - first;
}

/* By stem, then by class. */
static void name_outputs(tk_model *model, const tk_emission *emission)
{
    for (size_t first = 0, run = 0; first < emission->name_count; first += run) {
        run = stem_run(emission, first);
        for (size_t at = 0; at < emission->k * run; at++) {
            const struct tk_emission_name *name = &emission->names[first + at % run];
            if (at < run && name->is_profile)
                tk_add_profile(model, (tk_profile){name->stem, name->index, name->column,
                                                   model->output_count, run});
            tk_name_output(model, "%s[%zu%s%s]", name->stem, at / run + 1, name->index ? "," : "",
                           name->index ? name->index : "");
        }
    }
}

void tk_classes_describe(tk_classes *self, const char *label_prior)
{
    tk_model *base = &self->base;
    const tk_components *components = self->components;
    base->dim = components->dim;
    base->prior = label_prior;
    base->response_names = TK_NEW(&base->arena, const char *, components->response_count);
    for (size_t e = 0; e < components->emission_count && !base->arena.failed; e++) {
        const tk_emission *emission = components->emissions[e];
        memcpy(base->response_names + base->response_count, emission->columns,
               emission->response_count * sizeof *emission->columns);
        base->response_count += emission->response_count;
        base->discrete_responses += emission->type->is_continuous ? 0 : emission->response_count;
        base->prior = tk_arena_printf(&base->arena, "%s, %s", base->prior, emission->prior);
        tk_warnings_copy(&base->arena, &base->warnings, &emission->warnings);
        name_outputs(base, emission);
    }
}

tokui_status tk_classes_bind(tk_classes *self, const tk_frame *frame, bool with_responses,
                             tokui_error *err)
{
    const tk_components *components = self->components;
    TK_TRY(tk_observe(components, frame, with_responses, &self->base.arena, &self->rows, err));
    self->base.missing_cells = self->rows.missing_cells;
    self->base.blank_rows = self->rows.blank_rows;
    self->base.cost = tk_classes_cost(self, frame->n);
    return TOKUI_OK;
}

double tk_classes_cost(const tk_classes *self, size_t rows)
{
    const tk_components *components = self->components;
    return PART_COST * (double)components->part_count + PARAMETER_COST * (double)components->dim +
           (double)(rows * components->k) * (ROW_COST + FEATURE_COST * (double)components->width);
}

tk_classes_work tk_classes_work_new(const tk_classes *self, tk_arena *arena)
{
    const tk_components *components = self->components;
    return (tk_classes_work){
        tk_natural_new(components, arena), TK_NEW(arena, double, components->size),
        TK_NEW(arena, double, components->name_count + 2 * components->response_count)};
}

void tk_classes_outputs(const tk_classes *self, const tk_classes_work *work, const double *w,
                        double *values)
{
    const size_t k = self->components->k;
    for (size_t e = 0; e < self->components->emission_count; e++) {
        const tk_emission *emission = self->components->emissions[e];
        for (size_t j = 0; j < k; j++) {
            emission->type->outputs(emission, w, &work->at, j, work->buffer);
            for (size_t first = 0, run = 0; first < emission->name_count; first += run) {
                run = stem_run(emission, first);
                memcpy(values + first * k + j * run, work->buffer + first, run * sizeof *values);
            }
        }
        values += k * emission->name_count;
    }
}

/* The means are given the class too, which averages to the same. */
void tk_classes_respond(const tk_classes *self, const tk_classes_work *work, const double *w,
                        size_t label, size_t row, tk_random *random, double *responses,
                        double *means)
{
    const tk_components *components = self->components;
    const double *cells = self->rows.cells + row * components->cell_count;
    double *drawn = work->buffer, *mean = drawn + components->response_count;
    for (size_t e = 0, r = 0; e < components->emission_count; e++) {
        const tk_emission *emission = components->emissions[e];
        emission->type->respond(emission, w, &work->at, label, cells + emission->cell_at, random,
                                drawn, mean);
        for (size_t c = 0; c < emission->response_count; c++, r++) {
            responses[r * self->base.n] = drawn[c];
            means[r * self->base.n] = mean[c];
        }
    }
}

bool tk_classes_evaluate(const tk_model *model, void *scratch, const double *w, tk_powers powers,
                         tk_density *density, double *gradient)
{
    const tk_classes *self = (const tk_classes *)model;
    const tk_classes_work *work = scratch;
    density->log_prior = tk_components_expand(self->components, w, &work->at);
    density->log_lik =
        self->expect(self, scratch, work->at.theta, true, gradient ? work->sums : NULL);
    if (!gradient)
        return true;
    for (size_t f = 0; f < self->components->size; f++)
        work->sums[f] *= powers.likelihood;
    tk_components_gradient(self->components, w, &work->at, work->sums, powers.prior, gradient);
    return true;
}

void tk_classes_draw_prior(const tk_model *model, void *scratch, tk_random *random, double *w)
{
    const tk_components *components = ((const tk_classes *)model)->components;
    const tk_classes_work *work = scratch;
    memset(work->sums, 0, components->size * sizeof *work->sums);
    tk_components_draw(components, work->sums, work->at.scratch, random, w);
}

double tk_classes_widen_prior(const tk_model *model, void *scratch, const double *w, double factor)
{
    const tk_components *components = ((const tk_classes *)model)->components;
    const tk_classes_work *work = scratch;
    double sum = components->parts->type->widen_prior ? 0 : NAN;
    /* The parts that have a width come first, and the distribution of the labels has none. */
    for (const tk_part *part = components->parts; part->type->widen_prior; part++) {
        part->type->expand(part, w, &work->at);
        sum += part->type->widen_prior(part, w, &work->at, factor);
    }
    return sum;
}

bool tk_classes_is_spurious(const tk_model *model, void *scratch, const double *w)
{
    const tk_classes *self = (const tk_classes *)model;
    const tk_classes_work *work = scratch;
    const tk_emission *first = self->components->emissions[0];
    if (!first->type->is_spurious)
        return false;
    tk_components_expand(self->components, w, &work->at);
    self->expect(self, scratch, work->at.theta, false, work->sums);
    return first->type->is_spurious(first, &work->at, work->sums);
}
