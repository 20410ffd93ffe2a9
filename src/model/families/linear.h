/* linear(y ~ ...) under its default prior, which is conjugate. */
#ifndef TK_MODEL_FAMILIES_LINEAR_H
#define TK_MODEL_FAMILIES_LINEAR_H

#include "model/family.h"

tokui_status tk_conjugate_linear_build(const tk_columns *columns, const tk_frame *frame,
                                       tk_model **model, tokui_error *err);

#endif
