/* A model graph's inputs, read from some rows of a table. */
#ifndef TK_LANGUAGE_DATA_H
#define TK_LANGUAGE_DATA_H

#include "model/language/graph/model_graph.h"
#include "model/language/graph/walk.h"

/* Reads the inputs among `nodes` whose entries in `inputs` are still NULL. */
tokui_status tk_inputs_read(const tk_model_graph *model, tk_ref_list nodes, const tk_frame *frame,
                            bool with_responses, tk_arena *arena, const double **inputs,
                            tokui_error *err);

/* Reads all that the responses need, and makes the model's checks. Without `with_responses`, their
 * entries stay NULL and the checks on them are left out. */
tokui_status tk_data_read(const tk_model_graph *model, const tk_frame *frame, bool with_responses,
                          tk_arena *arena, const double ***inputs, tokui_error *err);

#endif
