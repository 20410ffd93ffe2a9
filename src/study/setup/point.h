/* From parameters as users see them to a model's own coordinates. */
#ifndef TK_STUDY_SETUP_POINT_H
#define TK_STUDY_SETUP_POINT_H

#include "model/model.h"

/* Finds a `w` whose outputs are as `given` says, as in "a=0, mean=[0, 3], B[1,2]=0.5". What that
 * leaves open is drawn from the prior, or from N(0, 1) where the prior is improper. `given` may be
 * NULL. */
tokui_status tk_point_at(const tk_model *model, const char *given, tk_random *random, double *w,
                         tokui_error *err);

/* The same for a model that is no truth. It also marks the coordinates of `w` on which the given
 * values depend. */
tokui_status tk_point_holding(const tk_model *model, const char *given, tk_random *random,
                              double *w, bool *is_held, tokui_error *err);

#endif
