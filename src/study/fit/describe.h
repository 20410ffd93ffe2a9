/* All that `fit` says of a model beyond its criteria. */
#ifndef TK_STUDY_FIT_DESCRIBE_H
#define TK_STUDY_FIT_DESCRIBE_H

#include "study/fit/posterior.h"
#include "study/setup/settings.h"

/* The parameters, classes, figures and checks of the result's one model. Free the posterior after a
 * failure too. */
tokui_status tk_describe_fit(const tk_fitted *fitted, const tk_settings *settings, tk_pool *pool,
                             tokui_result *result, tokui_posterior **posterior, tokui_error *err);

#endif
