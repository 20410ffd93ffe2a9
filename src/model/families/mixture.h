/* The kinds of mixture behind the families mixture and latent_class. */
#ifndef TK_MODEL_FAMILIES_MIXTURE_H
#define TK_MODEL_FAMILIES_MIXTURE_H

#include "model/families/components/component.h"

/* Sweeps of the labels and the parameters in one Gibbs move. */
enum { TK_MIXTURE_SWEEPS = 4 };

/* Normal components in one dimension, on kernels of their own. */
tokui_status tk_normal_mixture_build(const tk_spec *spec, const tk_columns *columns,
                                     const tk_frame *frame, tk_model **model, tokui_error *err);

tokui_status tk_general_mixture_build(tk_component_maker maker, const tk_spec *spec,
                                      const tk_columns *columns, const tk_frame *frame,
                                      tk_model **model, tokui_error *err);

#endif
