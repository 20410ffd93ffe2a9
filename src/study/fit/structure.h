/* The sizes and profiles of a fit's classes, or the loadings of its factors. */
#ifndef TK_STUDY_FIT_STRUCTURE_H
#define TK_STUDY_FIT_STRUCTURE_H

#include "study/fit/posterior.h"

/* Sets the result's structure, after its parameters, if the model has factors or several classes.
 */
tokui_status tk_summarise_structure(const tokui_posterior *posterior, bool has_figures,
                                    tk_pool *pool, tk_model_result *result, tokui_error *err);

#endif
