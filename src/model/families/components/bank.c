#include "model/families/components/bank.h"

#include <string.h>

#include "base/special.h"

tk_bank tk_bank_new(const tk_component *component, size_t count, tk_arena *arena)
{
    const size_t features = count * component->feature_count;
    const size_t buffer = count * component->name_count + 2 * component->response_count;
    return (tk_bank){.component = component,
                     .count = count,
                     .theta = TK_NEW(arena, double, features),
                     .sums = TK_NEW(arena, double, features),
                     .scratch = TK_NEW(arena, double, count * component->scratch_size),
                     .buffer = TK_NEW(arena, double, buffer)};
}

static double *scratch_of(const tk_bank *bank, size_t j)
{
    return bank->scratch + j * bank->component->scratch_size;
}

static const double *sums_of(const tk_bank *bank, size_t j)
{
    return bank->sums + j * bank->component->feature_count;
}

void tk_bank_clear_sums(const tk_bank *bank)
{
    memset(bank->sums, 0, bank->count * bank->component->feature_count * sizeof *bank->sums);
}

double tk_bank_expand(const tk_bank *bank, const double *w, double log_prior)
{
    const tk_component *component = bank->component;
    for (size_t j = 0; j < bank->count; j++)
        log_prior += component->type->expand(component, w + j * component->dim, scratch_of(bank, j),
                                             bank->theta + j * component->feature_count);
    tk_bank_clear_sums(bank);
    return log_prior;
}

void tk_bank_gradient(const tk_bank *bank, const double *w, double prior_power, double *gradient)
{
    const tk_component *component = bank->component;
    for (size_t j = 0; j < bank->count; j++)
        component->type->gradient(component, w + j * component->dim, scratch_of(bank, j),
                                  sums_of(bank, j), prior_power, gradient + j * component->dim);
}

bool tk_bank_is_degenerate(const tk_bank *bank, const double *w)
{
    const tk_component *component = bank->component;
    for (size_t j = 0; j < bank->count && component->type->is_degenerate; j++)
        if (component->type->is_degenerate(component, w + j * component->dim, scratch_of(bank, j),
                                           sums_of(bank, j)))
            return true;
    return false;
}

double tk_bank_widen_prior(const tk_bank *bank, const double *w, double factor)
{
    const tk_component *component = bank->component;
    double sum = component->type->widen_prior ? 0 : NAN;
    for (size_t j = 0; j < bank->count && component->type->widen_prior; j++)
        sum +=
            component->type->widen_prior(component, w + j * component->dim, bank->scratch, factor);
    return sum;
}

/* The means are given the component too, which averages to the same. */
void tk_bank_respond(const tk_bank *bank, const double *w, size_t chosen,
                     const tk_observations *rows, size_t row, tk_random *random, double *responses,
                     double *means)
{
    const tk_component *component = bank->component;
    const size_t width = component->response_count, n = rows->features.n;
    double *drawn = bank->buffer, *mean = drawn + width;
    component->type->respond(component, w + chosen * component->dim, scratch_of(bank, chosen),
                             rows->trials ? rows->trials[row] : 0, random, drawn, mean);
    for (size_t r = 0; r < width; r++) {
        responses[r * n + row] = drawn[r];
        means[r * n + row] = mean[r];
    }
}

void tk_bank_draw(const tk_bank *bank, tk_random *random, double *w)
{
    const tk_component *component = bank->component;
    for (size_t j = 0; j < bank->count; j++)
        component->type->draw(component, sums_of(bank, j), bank->scratch, random,
                              w + j * component->dim);
}

/* The run of names from `first` that share its stem. */
static size_t stem_run(const tk_component *component, size_t first)
{
    size_t end = first + 1;
    while (end < component->name_count &&
           strcmp(component->names[end].stem, component->names[first].stem) == 0)
        end++;
    return end - first;
}

void tk_name_components(tk_model *model, const tk_component *component, size_t count)
{
    for (size_t first = 0, run = 0; first < component->name_count; first += run) {
        run = stem_run(component, first);
        for (size_t at = 0; at < count * run; at++) {
            const struct tk_component_name *name = &component->names[first + at % run];
            tk_name_output(model, "%s[%zu%s%s]", name->stem, at / run + 1, name->index ? "," : "",
                           name->index ? name->index : "");
        }
    }
}

void tk_bank_outputs(const tk_bank *bank, const double *w, size_t *place, double *values)
{
    const tk_component *component = bank->component;
    const size_t count = bank->count, width = component->name_count;
    for (size_t j = 0; j < count; j++)
        component->type->outputs(component, w + j * component->dim, bank->scratch,
                                 bank->buffer + j * width);
    for (size_t j = 0; j < count; j++)
        place[j] = tk_place_among(bank->buffer, width, count, j);
    for (size_t first = 0, run = 0; first < width; first += run) {
        run = stem_run(component, first);
        for (size_t j = 0; j < count; j++)
            memcpy(values + first * count + place[j] * run, bank->buffer + j * width + first,
                   run * sizeof *values);
    }
}
