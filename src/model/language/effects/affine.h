/* Expanding the linear predictor into its offset and its terms. */
#ifndef TK_MODEL_LANGUAGE_EFFECTS_AFFINE_H
#define TK_MODEL_LANGUAGE_EFFECTS_AFFINE_H

#include "model/language/effects/effects.h"
#include "model/language/effects/predictor.h"

/* Sets the offset, the terms and the padded count of `effects`, whose numbering and priors are in
 * place. Their tables live in the predictor's arena. False if the terms are too many, or it fails.
 */
bool tk_affine_expand(tk_predictor *predictor, tk_effects *effects);

#endif
