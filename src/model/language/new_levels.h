/* Predictions for rows with levels that the fit has not seen, such as a new school.
 *
 * Such a row reads the parameters of some known level, at a copy of the point in which those have
 * been drawn again from their prior, given the rest. Averaged over the posterior that is the
 * predictive distribution of a new member of the population. Rows go in passes: one for each set of
 * columns in which they are new. */
#ifndef TK_LANGUAGE_NEW_LEVELS_H
#define TK_LANGUAGE_NEW_LEVELS_H

#include "model/language/simulation.h"
#include "model/model.h"

/* If the frame has new levels, replaces `*rebound`, a model on it, by one that owns it and offers
 * pointwise and draw_responses alone. Frees it on failure. */
tokui_status tk_allow_for_new_levels(const tk_simulation *simulation, const tk_frame *frame,
                                     tk_model **rebound, tokui_error *err);

#endif
