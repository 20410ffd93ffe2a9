/* Responses drawn from a model, and the observed ones in the same coding. */
#ifndef TK_STUDY_STORE_REPLICATES_H
#define TK_STUDY_STORE_REPLICATES_H

#include "study/store/fitted.h"

/* The fitted rows are drawn in blocks, each with a stream for each draw. So the replicates are the
 * same whether they are made a draw at a time or a block at a time. A series is one block. */
enum { TK_REPLICATE_ROWS = 256 };

static inline tk_random tk_replicate_stream(const tk_fitted *fitted, size_t block, size_t draw)
{
    const tk_random of_block = tk_random_for(&fitted->random, TK_STREAM_REPLICATES, block);
    return tk_random_child(&of_block, draw);
}

tokui_status tk_check_responses(const tk_model *model, tokui_error *err);

/* The model on new rows, which in a series come after its own. */
static inline tokui_status tk_move_to_new_rows(const tk_model *model, const tk_frame *frame,
                                               bool with_responses, tk_model **rebound,
                                               tokui_error *err)
{
    return (model->type->extend ? model->type->extend
                                : model->type->rebind)(model, frame, with_responses, rebound, err);
}

/* `count` rows of a frame, from `first`. Check the arena. */
tk_frame tk_frame_part(const tk_frame *frame, size_t first, size_t count, tk_arena *arena);

typedef struct tk_observed {
    const double *values; /* one a fitted row; NaN where it is missing */
    bool is_category;     /* the values only number its levels */
} tk_observed;

/* Of response number `index`. The values live in the arena or the model. */
tokui_status tk_observed_response(const tk_fitted *fitted, size_t index, tk_arena *arena,
                                  tk_observed *observed, tokui_error *err);

#endif
