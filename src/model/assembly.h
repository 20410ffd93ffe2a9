/* Putting a model together. */
#ifndef TK_MODEL_ASSEMBLY_H
#define TK_MODEL_ASSEMBLY_H

#include "model/model.h"

enum { TK_MAX_DIM = 100000 };

/* Refuses a model past that many parameters. Ask before naming them all. */
tokui_status tk_check_dim(size_t dim, tokui_error *err);

/* Adds a name to the model's outputs. Check the model's arena. */
void tk_name_output(tk_model *model, const char *format, ...) TK_PRINTF(2, 3);

/* Check the model's arena. */
void tk_add_profile(tk_model *model, tk_profile profile);

/* Adds a warning unless `message` is NULL. Check the model's arena. */
void tk_model_warn(tk_model *model, const char *code, const char *message);

/* Adds a row to the checksum of outcomes. 0 is an ordinary one. */
static inline void tk_note_outcome(tk_model *model, size_t row, double outcome)
{
    if (outcome > 0)
        model->outcome_key += (uint64_t)outcome * (row + 1) * (row + 1);
}

/* A copy of a model's struct, of `size` bytes, that borrows all it points to. NULL on failure. */
void *tk_model_borrow(const tk_model *model, size_t size, size_t n);

/* Hands over a model that has been filled in; frees it if that failed, or its arena did. */
tokui_status tk_model_finish(tk_model *made, tokui_status status, tk_model **model,
                             tokui_error *err);

/* Has a model freed with the arena; at once, with false, for lack of memory. */
bool tk_model_adopt(tk_arena *arena, tk_model *model);

/* The learning coefficient of a regular model. */
tk_coefficient tk_regular_coefficient(const tk_model *model, size_t true_size);

#endif
