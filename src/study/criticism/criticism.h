/* Checking a fitted model against its own data. */
#ifndef TK_STUDY_CRITICISM_CRITICISM_H
#define TK_STUDY_CRITICISM_CRITICISM_H

#include "study/setup/settings.h"
#include "study/store/fitted.h"

/* The fewest that can give a p-value of 0.005 on either side. */
enum { TK_QUICK_DRAWS = 400 };

/* Sets the model's criticism, unless the settings ask for none or it has no elpd_loo. A stop leaves
 * it with a reason. */
tokui_status tk_criticise(const tk_fitted *fitted, const tk_settings *settings, tk_pool *pool,
                          tk_model_result *result, tokui_error *err);

#endif
