/* One list of fields serves both directions, so the two cannot drift apart. */
#include "study/compare/transfer.h"

#include <string.h>

typedef struct channel {
    tk_text *out; /* NULL when reading */
    const char *in;
    size_t left;
    tk_arena *arena;
    bool is_short;
} channel;

static void move(channel *self, void *value, size_t size)
{
    if (self->out) {
        tk_text_append(self->out, value, size);
    } else if (!(self->is_short |= size > self->left)) {
        memcpy(value, self->in, size);
        self->in += size;
        self->left -= size;
    }
}
#define MOVE(self, field) move(self, &(field), sizeof(field))

/* Returns the array, which may be NULL: as it was when writing, and a new one when reading. */
static void *move_array(channel *self, const void *items, size_t size)
{
    size = items || !self->out ? size : 0;
    MOVE(self, size);
    self->is_short |= !self->out && size > self->left;
    void *array = self->out                 ? (void *)items
                  : size && !self->is_short ? tk_arena_alloc(self->arena, size, 1)
                                            : NULL;
    if (array)
        move(self, array, size);
    return array;
}

static void move_text(channel *self, const char **text)
{
    *text = move_array(self, *text, *text ? strlen(*text) + 1 : 0);
}

static void move_model(channel *self, tk_model_result *model, size_t n)
{
    move_text(self, &model->method);
    move_text(self, &model->error);
    MOVE(self, model->failure);
    MOVE(self, model->is_exact);
    MOVE(self, model->integrated_effects);
    MOVE(self, model->chains);
    MOVE(self, model->draws);
    for (tk_entry *entry = model->entries; entry < model->entries + TK_QUANTITY_COUNT; entry++) {
        MOVE(self, entry->applies);
        MOVE(self, entry->estimate);
        move_text(self, &entry->reason);
        move_text(self, &entry->mcse_reason);
    }
    for (size_t s = 0; s < TK_SERIES_COUNT; s++)
        model->pointwise[s] = move_array(self, model->pointwise[s], n * sizeof(double));
    model->loo_shifts = move_array(self, model->loo_shifts, n * sizeof *model->loo_shifts);
    tk_sampling_summary *sampling = &model->sampling;
    MOVE(self, *sampling);
    sampling->rungs =
        move_array(self, sampling->rungs, sampling->rung_count * sizeof *sampling->rungs);
    model->sketch = move_array(self, model->sketch, sizeof *model->sketch);
    size_t count = model->warnings.count;
    MOVE(self, count);
    if (!self->out)
        model->warnings = (tk_warnings){0};
    for (size_t w = 0; w < count && !self->is_short; w++) {
        tk_warning warning = self->out ? model->warnings.items[w] : (tk_warning){0};
        move_text(self, &warning.code);
        move_text(self, &warning.message);
        if (!self->out && warning.code && warning.message)
            TK_WARN(model, warning.code, "%s", warning.message);
    }
}

void tk_pack_model(tk_model_result *model, size_t n, tk_text *bytes)
{
    channel self = {.out = bytes};
    MOVE(&self, n);
    move_model(&self, model, n);
    bytes->failed |= model->arena.failed;
}

tokui_status tk_unpack_model(const char *bytes, size_t length, size_t n, tk_model_result *model,
                             tokui_error *err)
{
    channel self = {.in = bytes, .left = length, .arena = &model->arena};
    size_t theirs = 0;
    MOVE(&self, theirs);
    if (theirs == n)
        move_model(&self, model, n);
    if (model->arena.failed)
        return tk_no_memory(err);
    if (self.is_short || self.left > 0)
        return tk_fail(err, TOKUI_EINVAL, "the ranks were given different data or programs");
    return TOKUI_OK;
}
