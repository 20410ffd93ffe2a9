/* Stochastic-gradient Langevin dynamics (Welling and Teh 2011) under the metric w = A u:
 *   w += (e / 2) A (e A' g + xi + xi_before),   xi ~ N(0, I)
 *   g  = G(anchor) + G_b(w) - G_b(anchor)
 * G is the gradient of log(prior x likelihood^beta), and G_b the same from one random batch.
 *
 * Nothing corrects the steps, so two things keep their bias small: g is taken relative to a recent
 * anchor (Dubey et al. 2016), and successive noises are averaged, which is exact for a normal
 * target (Leimkuhler and Matthews 2013). A move is a run of steps at two gradients of a batch each,
 * and one gradient of all rows for the next anchor. */
#include "sample/moves/sgld.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/shuffle.h"
#include "base/special.h"
#include "sample/moves/move.h"

enum { MIN_STEPS = 20, MAX_STEPS = 200, MAX_BATCHES = 1000 };

/* A move has blown up if it lowers the log density by so much for each coordinate. */
static const double BLOW_UP = 1000;

tokui_status tk_batches_new(const tk_model *model, const tk_frame *frame, size_t size,
                            tk_random *random, tk_batches *batches, tokui_error *err)
{
    const size_t n = model->n, count = tk_min_size((n + size / 2) / size, MAX_BATCHES);
    batches->whole = model;
    if (count < 2 || model->is_series || !model->type->rebind)
        return TOKUI_OK;
    size_t *rows = TK_NEW(&batches->arena, size_t, n);
    batches->parts = TK_NEW(&batches->arena, tk_model *, count);
    if (batches->arena.failed)
        return tk_no_memory(err);
    batches->count = count;
    tk_shuffle(rows, n, random);
    for (size_t i = 0; i < n; i++)
        rows[i] = tk_frame_row(frame, rows[i]);
    for (size_t b = 0; b < count; b++) {
        const tk_frame part = {frame->table, rows + b * n / count,
                               (b + 1) * n / count - b * n / count};
        TK_TRY(model->type->rebind(model, &part, true, &batches->parts[b], err));
    }
    return TOKUI_OK;
}

void tk_batches_free(tk_batches *batches)
{
    for (size_t b = 0; b < batches->count; b++)
        tk_model_free(batches->parts[b]);
    tk_arena_free(&batches->arena);
}

typedef struct sgld_chain {
    const tk_batches *batches;
    void *whole_work, **works;
    double *anchor, *anchor_gradient, *gradient, *spare, *kick, *noise, *zero, *origin;
    bool anchored;
} sgld_chain;

static void *work_new(const tk_move *move, tk_arena *arena)
{
    const tk_batches *batches = move->batches;
    const tk_model *whole = batches->whole;
    sgld_chain *self = TK_NEW(arena, sgld_chain, 1);
    if (!self)
        return NULL;
    self->batches = batches;
    self->whole_work = whole->type->work_new(whole, arena);
    self->works = TK_NEW(arena, void *, batches->count);
    for (size_t b = 0; self->works && b < batches->count; b++)
        self->works[b] = whole->type->work_new(batches->parts[b], arena);
    double **vectors[] = {&self->anchor, &self->anchor_gradient, &self->gradient, &self->spare,
                          &self->kick,   &self->noise,           &self->zero,     &self->origin};
    for (size_t v = 0; v < sizeof vectors / sizeof *vectors; v++)
        *vectors[v] = TK_NEW(arena, double, tk_padded(whole->dim));
    return arena->failed ? NULL : self;
}

static bool estimate_gradient(sgld_chain *self, double beta, tk_random *random, const double *w)
{
    const tk_batches *batches = self->batches;
    const tk_model *whole = batches->whole;
    tk_density unused;
    if (batches->count == 0)
        return whole->type->evaluate(whole, self->whole_work, w, (tk_powers){1, beta}, &unused,
                                     self->gradient);
    const size_t b = tk_random_index(random, batches->count);
    const tk_model *part = batches->parts[b];
    const tk_powers powers = {1, beta * (double)batches->count};
    const bool fine =
        part->type->evaluate(part, self->works[b], w, powers, &unused, self->gradient) &&
        part->type->evaluate(part, self->works[b], self->anchor, powers, &unused, self->spare);
    for (size_t i = 0; i < whole->dim; i++)
        self->gradient[i] += self->anchor_gradient[i] - self->spare[i];
    return fine;
}

static bool set_anchor(sgld_chain *self, double beta, const double *w, tk_density *density)
{
    const tk_model *whole = self->batches->whole;
    memcpy(self->anchor, w, whole->dim * sizeof *w);
    return whole->type->evaluate(whole, self->whole_work, w, (tk_powers){1, beta}, density,
                                 self->anchor_gradient);
}

static tokui_status run_steps(const tk_move *move, const tk_move_context *context, tk_state *state,
                              tk_transition *transition, tokui_error *err)
{
    sgld_chain *self = context->move_work;
    tk_random *random = context->random;
    tk_density *density = &state->density;
    double *w = state->w;
    const size_t dim = self->batches->whole->dim;
    const size_t steps = tk_max_size(MIN_STEPS, tk_min_size(self->batches->count, MAX_STEPS));
    if (!self->anchored && !set_anchor(self, context->beta, w, density))
        return tk_model_failed(move->model, err);
    self->anchored = true;
    const double before = tk_tempered(*density, context->beta);
    memcpy(self->origin, w, dim * sizeof *w);
    for (size_t step = 0; step < steps; step++) {
        if (!estimate_gradient(self, context->beta, random, w))
            return tk_model_failed(move->model, err);
        for (size_t i = 0; i < dim; i++) {
            const double xi = tk_random_normal(random);
            self->kick[i] = self->noise[i] + xi;
            self->noise[i] = xi;
        }
        tk_metric_add(context->metric, true, self->gradient, context->step, self->kick, self->kick);
        tk_metric_add(context->metric, false, self->kick, context->step / 2, self->zero,
                      self->spare);
        tk_add_scaled(w, 1, self->spare, dim);
    }
    if (!set_anchor(self, context->beta, w, density))
        return tk_model_failed(move->model, err);
    const double after = tk_tempered(*density, context->beta);
    const bool is_taken_back = self->batches->survives_blow_up &&
                               !(isfinite(after) && before - after < BLOW_UP * (double)dim);
    if (is_taken_back) {
        memcpy(w, self->origin, dim * sizeof *w);
        if (!set_anchor(self, context->beta, w, density))
            return tk_model_failed(move->model, err);
    } else if (!isfinite(after))
        return tk_fail(err, TOKUI_ENUMERIC,
                       "the SGLD chain blew up or left the model's support; give a smaller --step, "
                       "a larger --batch, or use --sampler nuts");
    *transition = (tk_transition){.acceptance = !is_taken_back,
                                  .energy = -tk_tempered(*density, context->beta),
                                  .gradients = steps,
                                  .diverged = is_taken_back};
    return TOKUI_OK;
}

const tk_move_type tk_sgld_move = {work_new, run_steps, NULL};
