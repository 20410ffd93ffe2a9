/* Models written in the language, behind the model interface. */
#ifndef TK_LANGUAGE_MODEL_H
#define TK_LANGUAGE_MODEL_H

#include "model/language/compile/compile.h"
#include "model/language/effects/effects.h"

/* Keeps no pointer into its arguments. */
tokui_status tk_language_model_new(const tk_model_text *text, const tk_frame *frame,
                                   tk_model **model, tokui_error *err);

/* Says of a model that was made here that it is regular. Unless `min_noise` is 0, output number
 * `noise` is the sd of normal noise, and the likelihood has no maximum where it is below that. */
void tk_language_model_declare_regular(tk_model *model, size_t noise, double min_noise);

/* The graph of a model that was made here, else NULL. */
const tk_model_graph *tk_language_model_graph(const tk_model *model);

/* How many of its parameters the non-centred form changes; 0 if it was not made here. */
size_t tk_language_model_hierarchical(const tk_model *model);

/* That form, where it differs. It borrows from the model, and cannot be rebound. */
tokui_status tk_language_model_non_centred(const tk_model *model, tk_model **twin,
                                           tokui_error *err);

/* Turns a point of the non-centred form into the same point of the model. */
void tk_language_model_centre(const tk_model *twin, void *work, double *w);

/* Its group effects; NULL if it has none, or was not made here. */
const tk_effects *tk_language_model_effects(const tk_model *model);

/* The columns that its graph reads, for a model that was made here. One that is not read is NULL.
 */
const double *const *tk_language_model_inputs(const tk_model *model);

#endif
