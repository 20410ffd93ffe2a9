/* A model graph's inputs, read from some rows of a table. */
#ifndef TK_LANGUAGE_DATA_H
#define TK_LANGUAGE_DATA_H

#include "model/language/graph/model_graph.h"
#include "model/language/graph/walk.h"

/* Reads the inputs among `nodes` whose entries in `inputs` are still NULL. A new level, where an
 * input takes them, stands in the place of a known one. */
tokui_status tk_inputs_read(const tk_model_graph *model, tk_ref_list nodes, const tk_frame *frame,
                            bool with_responses, tk_arena *arena, const double **inputs,
                            tokui_error *err);

/* The levels of an input that has them, with any new ones after the known. */
tokui_status tk_input_levels(const tk_input *input, const tk_frame *frame, tk_arena *arena,
                             tk_levels *levels, tokui_error *err);

/* Reads all that the responses need, and makes the model's checks. Without `with_responses`, it
 * reads only what is needed to draw them, and leaves out the checks on the rest. */
tokui_status tk_data_read(const tk_model_graph *model, const tk_frame *frame, bool with_responses,
                          tk_arena *arena, const double ***inputs, tokui_error *err);

/* Sets `values` to a run of n for each of the model's outputs, which depend on the data alone. */
tokui_status tk_data_outputs(const tk_model_graph *model, const tk_frame *frame, double *values,
                             tokui_error *err);

#endif
