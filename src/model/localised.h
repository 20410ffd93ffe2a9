/* A model with its prior replaced by a normal one around a point, for local learning coefficients.
 */
#ifndef TK_MODEL_LOCALISED_H
#define TK_MODEL_LOCALISED_H

#include "model/model.h"

/* The prior becomes N(centre, I / localization) on w, and chains start at the centre. On success
 * the new model takes the place of `*model`, and owns it. */
tokui_status tk_localise(tk_model **model, const double *centre, double localization,
                         tokui_error *err);

/* For a model that tk_localise made, while no thread uses it. */
void tk_set_localization(tk_model *model, double localization);

#endif
