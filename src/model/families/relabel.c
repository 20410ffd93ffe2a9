/* Relabelling draws, so that a class means the same in each (after Stephens 2000). With s the mean
 * of the relabelled draws' expected sums, a draw takes the labels that maximise theta . s. That is
 * the expected log-likelihood of the rows, classified as they are on average, so it minimises the
 * divergence of that classification from the draw's own. The two steps alternate on a sample of the
 * draws. A draw costs O(k^2 width + k^3), whatever the number of rows. */
#include <string.h>

#include "base/assignment.h"
#include "base/special.h"
#include "model/families/classes.h"

enum { SAMPLE = 64, ROUNDS = 5 };

typedef struct relabelling {
    const tk_classes *model;
    tk_classes_work *work;
    double *mean, *next; /* sums */
    double *scores, *spare;
} relabelling;

static void permute(const relabelling *self, const size_t *order, double *w)
{
    const tk_components *components = self->model->components;
    tk_components_permute(components, memcpy(self->spare, w, components->dim * sizeof *w), order,
                          w);
}

/* Of a chain's transitions, only those of a state to itself belong to one label. Returns whether
 * any label changed. */
static bool relabel(const relabelling *self, double *w)
{
    const tk_components *components = self->model->components;
    const size_t k = components->k, transitions = k * components->width;
    const double *theta = self->work->at.theta;
    size_t order[TK_MAX_COMPONENTS];
    bool has_changed = false;
    tk_components_expand(components, w, &self->work->at);
    tk_components_match(components, theta, self->mean, self->scores);
    for (size_t entry = 0; self->model->base.is_series && entry < k * k; entry++)
        self->scores[entry] += self->mean[transitions + entry / k * (k + 1)] *
                               theta[transitions + entry % k * (k + 1)];
    tk_best_assignment(self->scores, k, order);
    for (size_t j = 0; j < k; j++)
        has_changed |= order[j] != j;
    if (has_changed)
        permute(self, order, w);
    return has_changed;
}

static void add_sums(const relabelling *self, const double *w, double weight, double *total)
{
    const tk_classes *model = self->model;
    tk_components_expand(model->components, w, &self->work->at);
    if (isfinite(model->expect(model, self->work, self->work->at.theta, false, self->work->sums)))
        tk_add_scaled(total, weight, self->work->sums, model->components->size);
}

static void iterate_mean(const relabelling *self, double *w, size_t count)
{
    const size_t dim = self->model->base.dim, bytes = self->model->components->size * sizeof *w;
    const size_t sample = tk_min_size(count, SAMPLE);
    bool has_changed = true;
    add_sums(self, w + (count - 1) * dim, 1, self->mean);
    for (int round = 0; round < ROUNDS && has_changed; round++) {
        has_changed = false;
        memset(self->next, 0, bytes);
        for (size_t s = 0; s < sample; s++) {
            double *own = w + s * count / sample * dim;
            has_changed |= relabel(self, own);
            add_sums(self, own, 1 / (double)sample, self->next);
        }
        memcpy(self->mean, self->next, bytes);
    }
}

/* The classes ascend in their first output, such as the mean of the first response, as their
 * average rows give it. */
static void order_classes(const relabelling *self, size_t *order)
{
    const tk_components *components = self->model->components;
    const tk_emission *emission = components->emissions[0];
    const tk_natural *at = &self->work->at;
    tk_random random = tk_random_seed(0);
    double keys[TK_MAX_COMPONENTS] = {0};
    for (size_t s = 0; s < SAMPLE; s++) {
        tk_components_draw(components, self->mean, at->scratch, &random, self->spare);
        tk_components_expand(components, self->spare, at);
        for (size_t j = 0; j < components->k; j++) {
            emission->type->outputs(emission, self->spare, at, j, self->work->buffer);
            keys[j] += isfinite(*self->work->buffer) ? *self->work->buffer : 0;
        }
    }
    for (size_t j = 0; j < components->k; j++)
        order[tk_place_among(keys, 1, components->k, j)] = j;
}

tokui_status tk_classes_relabel(tk_model *model, double *w, size_t count, tokui_error *err)
{
    const tk_components *components = ((const tk_classes *)model)->components;
    tk_arena arena = {0};
    const relabelling self = {(const tk_classes *)model,
                              model->type->work_new(model, &arena),
                              TK_NEW(&arena, double, components->size),
                              TK_NEW(&arena, double, components->size),
                              TK_NEW(&arena, double, components->k * components->k),
                              TK_NEW(&arena, double, model->dim)};
    const bool failed = arena.failed;
    if (!failed && components->k > 1) {
        size_t order[TK_MAX_COMPONENTS];
        iterate_mean(&self, w, count);
        order_classes(&self, order);
        for (size_t s = 0; s < count; s++) {
            relabel(&self, w + s * model->dim);
            permute(&self, order, w + s * model->dim);
        }
    }
    tk_arena_free(&arena);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}
