#include "model/language/new_levels.h"

#include <string.h>

#include "base/special.h"
#include "model/assembly.h"
#include "model/language/graph/data.h"
#include "simd/isa.h"

/* Columns with new levels; and the draws of their parameters that a density is averaged over. */
enum { MAX_COLUMNS = 8, DRAWS = 4 };

typedef struct extended {
    tk_model base;
    tk_model_type type;
    tk_model *known;
    const tk_simulation *simulation;
    size_t count;
    const tk_levels *levels[MAX_COLUMNS];
    uint8_t *is_new; /* by row, a bit for each of those */
} extended;

typedef struct workspace {
    void *of_known;
    tk_simulation_work simulation;
    double *w, *values;
} workspace;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const extended *self = (const extended *)model;
    workspace *work = TK_NEW(arena, workspace, 1);
    if (work)
        *work =
            (workspace){self->known->type->work_new(self->known, arena),
                        tk_simulation_work_make(self->simulation, arena),
                        TK_NEW(arena, double, tk_padded(model->dim)),
                        TK_NEW(arena, double, DRAWS *tk_padded(model->n) * model->response_count)};
    return arena->failed ? NULL : work;
}

static const double *draw_levels(const extended *self, workspace *work, const double *w,
                                 unsigned pass, tk_random *random)
{
    const tk_levels *levels[MAX_COLUMNS];
    size_t count = 0;
    for (size_t k = 0; k < self->count; k++)
        if (pass & 1u << k)
            levels[count++] = self->levels[k];
    memcpy(work->w, w, self->base.dim * sizeof *w);
    tk_simulate_levels(self->simulation, &work->simulation, levels, count, random, work->w);
    return work->w;
}

static bool pointwise(const tk_model *model, void *scratch, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    const extended *self = (const extended *)model;
    const tk_model *known = self->known;
    workspace *work = scratch;
    const tk_random root = tk_random_seed(0);
    tk_random random = tk_random_at(&root, w, model->dim);
    known->type->pointwise(known, work->of_known, w, first, count, log_lik);
    for (unsigned pass = 1; pass < 1u << self->count; pass++) {
        if (!memchr(self->is_new + first, (int)pass, count))
            continue;
        for (size_t d = 0; d < DRAWS; d++)
            known->type->pointwise(known, work->of_known, draw_levels(self, work, w, pass, &random),
                                   first, count, work->values + d * tk_padded(count));
        for (size_t i = 0; i < count; i++) {
            double own[DRAWS];
            for (size_t d = 0; d < DRAWS; d++)
                own[d] = work->values[d * tk_padded(count) + i];
            if (self->is_new[first + i] == pass)
                log_lik[i] = tk_log_sum_exp(own, DRAWS) - log(DRAWS);
        }
    }
    return true;
}

static void lower_to_tail_indices(const tk_model *model, void *scratch, const double *w,
                                  double *indices)
{
    const tk_model *known = ((const extended *)model)->known;
    known->type->lower_to_tail_indices(known, ((workspace *)scratch)->of_known, w, indices);
}

static void draw_responses(const tk_model *model, void *scratch, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const extended *self = (const extended *)model;
    const tk_model *known = self->known;
    workspace *work = scratch;
    const size_t size = model->n * model->response_count;
    for (unsigned pass = 0; pass < 1u << self->count; pass++) {
        if (!memchr(self->is_new, (int)pass, model->n))
            continue;
        known->type->draw_responses(known, work->of_known,
                                    pass ? draw_levels(self, work, w, pass, random) : w, random,
                                    work->values, work->values + size);
        for (size_t j = 0; j < size; j++)
            if (self->is_new[j % model->n] == pass) {
                responses[j] = work->values[j];
                means[j] = work->values[size + j];
            }
    }
}

static void free_known(tk_model *model)
{
    tk_model_free(((extended *)model)->known);
}

static tokui_status mark_new(extended *self, const tk_input *input, const tk_frame *frame,
                             tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    const size_t seen = input->levels->count;
    tk_levels found;
    TK_TRY(tk_input_levels(input, frame, arena, &found, err));
    if (found.count == seen)
        return TOKUI_OK;
    if (self->count == MAX_COLUMNS)
        return tk_fail(err, TOKUI_EDATA, "%s has new levels in more than %d columns, the limit",
                       frame->table->name, MAX_COLUMNS);
    for (size_t i = 0; i < frame->n; i++)
        if (found.codes[i] >= seen)
            self->is_new[i] |= (uint8_t)(1u << self->count);
    self->levels[self->count++] = input->levels;
    TK_WARN(
        &self->base, "new_levels",
        "'%.60s'%s in '%s' of %s is not a level that the model was fitted to, so its parameters "
        "are drawn from their prior, as for a new group. If it is a known one, spell it alike.",
        found.names[seen], found.count > seen + 1 ? ", among others," : "", input->name,
        frame->table->name);
    return TOKUI_OK;
}

tokui_status tk_allow_for_new_levels(const tk_simulation *simulation, const tk_frame *frame,
                                     tk_model **rebound, tokui_error *err)
{
    const tk_model_graph *graph = simulation->model;
    tk_model *known = *rebound;
    extended *self = tk_arena_owner(sizeof *self);
    tokui_status status = TOKUI_OK;
    if (!self || !(self->is_new = TK_NEW(&self->base.arena, uint8_t, frame->n)))
        status = tk_no_memory(err);
    for (size_t i = 0; i < graph->input_count && status == TOKUI_OK; i++)
        if (graph->inputs[i].takes_new_levels)
            status = mark_new(self, &graph->inputs[i], frame, err);
    if (status != TOKUI_OK || self->count == 0) {
        tk_model_free(self ? &self->base : NULL);
        tk_model_free(status == TOKUI_OK ? NULL : known);
        *rebound = status == TOKUI_OK ? known : NULL;
        return status;
    }
    const tk_model own = self->base;
    self->base = *known;
    self->base.arena = own.arena;
    self->base.warnings = own.warnings;
    self->type =
        (tk_model_type){.work_new = work_new,
                        .pointwise = pointwise,
                        .draw_responses = known->type->draw_responses ? draw_responses : NULL,
                        .lower_to_tail_indices = lower_to_tail_indices,
                        .free_parts = free_known};
    self->base.type = &self->type;
    self->known = known;
    self->simulation = simulation;
    *rebound = NULL;
    return tk_model_finish(&self->base, TOKUI_OK, rebound, err);
}
