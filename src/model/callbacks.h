/* A caller's functions as a model. Its `pointwise` slot may be NULL, and its frames have no table.
 */
#ifndef TK_MODEL_CALLBACKS_H
#define TK_MODEL_CALLBACKS_H

#include "model/model.h"
#include "tokui/model.h"

enum { TK_MAX_CALLBACK_DIM = 10000000 };

/* `name` is the caller's own, or NULL. */
tokui_status tk_callback_model(const tokui_model *given, tk_model **model, const char **name,
                               tokui_error *err);

#endif
