#include "model/families/components/components.h"

#include <string.h>

#include "base/special.h"

static void add_part(tk_components *self, tk_part part)
{
    part.at = self->dim;
    part.kept_at = self->dim + self->part_count;
    self->dim += part.dim;
    self->parts[self->part_count++] = part;
}

static void add_parts_of(tk_components *self, tk_emission *emission)
{
    size_t first = emission->feature_at;
    emission->parts = self->parts + self->part_count;
    for (size_t f = 0; f < emission->form_count; first += emission->forms[f++].width) {
        const tk_part_form *form = &emission->forms[f];
        const size_t runs = form->is_shared ? self->k : 1;
        for (size_t j = 0; j < self->k; j += runs)
            add_part(self, (tk_part){form->type, form->prior, form->is_shared ? TK_SHARED : j,
                                     .dim = runs * form->class_dim + form->common_dim,
                                     .class_dim = form->class_dim, .first = first + j * self->width,
                                     .runs = runs, .width = form->width, .stride = self->width});
    }
}

tokui_status tk_components_lay_out(tk_components *self, tk_arena *arena, tokui_error *err)
{
    size_t forms = 0;
    self->width = 1;
    self->scratch_size = self->k;
    for (size_t e = 0; e < self->emission_count; e++) {
        tk_emission *emission = self->emissions[e];
        emission->feature_at = self->width;
        emission->cell_at = self->cell_count;
        self->cell_count += emission->cell_count;
        self->response_count += emission->response_count;
        self->name_count += emission->name_count;
        self->scratch_size = tk_max_size(self->scratch_size, emission->scratch_size);
        for (size_t f = 0; f < emission->form_count; f++, forms++) {
            const tk_part_form *form = &emission->forms[f];
            self->width += form->width;
            self->class_dim += form->class_dim + (form->is_shared ? 0 : form->common_dim);
            self->common_dim += form->is_shared ? form->common_dim : 0;
        }
    }
    self->size = self->k * self->width;
    TK_TRY(tk_check_dim(self->k * self->class_dim + self->common_dim, err));
    if (!(self->parts = TK_NEW(arena, tk_part, (forms + 1) * self->k + 1)) || arena->failed)
        return tk_no_memory(err);
    for (size_t e = 0; e < self->emission_count; e++)
        add_parts_of(self, self->emissions[e]);
    return TOKUI_OK;
}

void tk_components_add_label_part(tk_components *self, const tk_simplex *prior, size_t owner,
                                  size_t first)
{
    const bool is_new = first == self->size;
    add_part(self, (tk_part){&tk_dirichlet_part, prior, owner, .dim = self->k - 1,
                             .is_of_classes = true, .first = first, .runs = is_new ? 1 : self->k,
                             .width = is_new ? self->k : 1, .stride = self->width});
    self->size += is_new ? self->k : 0;
}

tk_natural tk_natural_new(const tk_components *self, tk_arena *arena)
{
    return (tk_natural){TK_NEW(arena, double, self->size),
                        TK_NEW(arena, double, self->dim + self->part_count),
                        TK_NEW(arena, double, self->scratch_size)};
}

double tk_components_expand(const tk_components *self, const double *w, const tk_natural *at)
{
    double log_prior = 0;
    for (size_t p = 0; p < self->part_count; p++)
        log_prior += self->parts[p].type->expand(&self->parts[p], w, at);
    return log_prior;
}

void tk_components_gradient(const tk_components *self, const double *w, const tk_natural *at,
                            const double *sums, double prior_power, double *gradient)
{
    for (size_t p = 0; p < self->part_count; p++)
        self->parts[p].type->gradient(&self->parts[p], w, at, sums, prior_power, gradient);
}

double tk_components_log_marginal(const tk_components *self, const double *sums, double *scratch)
{
    double sum = 0;
    for (size_t p = 0; p < self->part_count; p++)
        sum += self->parts[p].type->log_marginal(&self->parts[p], sums, scratch);
    return sum;
}

void tk_components_draw(const tk_components *self, const double *sums, double *scratch,
                        tk_random *random, double *w)
{
    for (size_t p = 0; p < self->part_count; p++)
        self->parts[p].type->draw(&self->parts[p], sums, scratch, random, w);
}

void tk_components_mean_theta(const tk_components *self, const double *sums, double *scratch,
                              double *theta)
{
    for (size_t p = 0; p < self->part_count; p++)
        self->parts[p].type->mean_theta(&self->parts[p], sums, scratch, theta);
}

static const tk_part *source_of(const tk_part *part, const size_t *order)
{
    return part->owner == TK_SHARED ? part : part - part->owner + order[part->owner];
}

void tk_components_permute(const tk_components *self, const double *from, const size_t *order,
                           double *w)
{
    for (const tk_part *part = self->parts; part < self->parts + self->part_count; part++) {
        const double *source = from + source_of(part, order)->at;
        if (part->is_of_classes) {
            tk_simplex_permute(part->prior, source, order, w + part->at);
            continue;
        }
        memcpy(w + part->at, source, part->dim * sizeof *w);
        for (size_t j = 0; part->owner == TK_SHARED && j < self->k; j++)
            memcpy(w + part->at + j * part->class_dim, source + order[j] * part->class_dim,
                   part->class_dim * sizeof *w);
    }
}

double tk_components_match_transitions(const tk_components *self, const double *theta,
                                       const size_t *order, const double *sums)
{
    double sum = 0;
    for (size_t p = self->part_count; self->parts[--p].first >= self->k * self->width;) {
        const tk_part *part = &self->parts[p];
        for (size_t j = 0; j < self->k; j++)
            sum += theta[source_of(part, order)->first + order[j]] * sums[part->first + j];
    }
    return sum;
}

void tk_components_match(const tk_components *self, const double *theta, const double *sums,
                         double *scores)
{
    for (size_t j = 0; j < self->k; j++)
        for (size_t l = 0; l < self->k; l++)
            scores[j * self->k + l] =
                tk_dot(sums + j * self->width, theta + l * self->width, self->width);
}
