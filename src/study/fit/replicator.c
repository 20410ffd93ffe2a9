#include "study/fit/replicator.h"

#include <string.h>

#include "base/special.h"
#include "model/assembly.h"
#include "study/store/replicates.h"

tokui_status tk_replicator_start(tk_replicator *self, const tokui_posterior *posterior,
                                 const tokui_table *table, tokui_error *err)
{
    if (!posterior)
        return tk_fail(err, TOKUI_EINVAL, "replicates need a posterior");
    const tk_model *model = posterior->model;
    const tk_frame frame = table ? tk_frame_whole(table) : posterior->fitted->store->frame;
    tk_arena *arena = &self->arena;
    TK_TRY(tk_check_responses(model, err));
    if (frame.n == 0)
        return tk_fail(err, TOKUI_EDATA, "%s has no rows", frame.table->name);
    /* The rows of a new group share its effects, so new rows are one block. */
    self->posterior = posterior;
    self->n = frame.n;
    self->block_rows = table || model->is_series ? frame.n : TK_REPLICATE_ROWS;
    self->block_count = (frame.n - 1) / self->block_rows + 1;
    self->blocks = TK_NEW(arena, tk_model *, self->block_count);
    self->works = TK_NEW(arena, void *, self->block_count);
    self->drawn = TK_NEW(arena, double, 2 * self->block_rows * model->response_count);
    for (size_t b = 0; b < self->block_count && !arena->failed; b++) {
        const size_t first = b * self->block_rows;
        const tk_frame part =
            tk_frame_part(&frame, first, tk_min_size(self->block_rows, frame.n - first), arena);
        TK_TRY(arena->failed ? tk_no_memory(err)
                             : (table ? tk_move_to_new_rows : model->type->rebind)(
                                   model, &part, false, &self->blocks[b], err));
        if (tk_model_adopt(arena, self->blocks[b]))
            self->works[b] = self->blocks[b]->type->work_new(self->blocks[b], arena);
    }
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

void tk_replicate(const tk_replicator *self, size_t draw, double *values)
{
    const tokui_posterior *posterior = self->posterior;
    const size_t responses = posterior->model->response_count;
    for (size_t b = 0; b < self->block_count; b++) {
        const tk_model *block = self->blocks[b];
        tk_random random = tk_replicate_stream(posterior->fitted, b, draw);
        block->type->draw_responses(block, self->works[b], tk_draws_at(&posterior->sampled, draw),
                                    &random, self->drawn, self->drawn + block->n * responses);
        for (size_t r = 0; r < responses; r++)
            memcpy(values + r * self->n + b * self->block_rows, self->drawn + r * block->n,
                   block->n * sizeof *values);
    }
}

tokui_status tokui_posterior_replicates(const tokui_posterior *posterior, const tokui_table *table,
                                        double *values, tokui_error *err)
{
    tk_replicator self = {0};
    const tokui_status status = tk_replicator_start(&self, posterior, table, err);
    for (size_t s = 0; status == TOKUI_OK && s < tk_draws_count(&posterior->sampled); s++)
        tk_replicate(&self, s, values + s * self.n * posterior->model->response_count);
    tk_arena_free(&self.arena);
    return status;
}

const char *tokui_posterior_response(const tokui_posterior *posterior, size_t index)
{
    return index < posterior->model->response_count ? posterior->model->response_names[index]
                                                    : NULL;
}

tokui_status tokui_posterior_observed(const tokui_posterior *posterior, double *values,
                                      tokui_error *err)
{
    const tk_model *model = posterior->model;
    tk_arena arena = {0};
    tokui_status status = TOKUI_OK;
    for (size_t r = 0; r < model->response_count && status == TOKUI_OK; r++) {
        tk_observed observed = {0};
        if ((status = tk_observed_response(posterior->fitted, r, &arena, &observed, err)) ==
            TOKUI_OK)
            memcpy(values + r * model->n, observed.values, model->n * sizeof *values);
    }
    tk_arena_free(&arena);
    return status;
}
