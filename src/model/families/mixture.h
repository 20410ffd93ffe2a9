/* The kinds of mixture behind the one family name. */
#ifndef TK_MODEL_FAMILIES_MIXTURE_H
#define TK_MODEL_FAMILIES_MIXTURE_H

#include "model/family.h"

tokui_status tk_normal_mixture_build(const tk_spec *spec, const tk_columns *columns,
                                     const tk_frame *frame, tk_model **model, tokui_error *err);

#endif
