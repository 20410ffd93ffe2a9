/* Leave-one-out densities by fitting the model again without a row. */
#ifndef TK_STUDY_VALIDATION_LOO_REFITS_H
#define TK_STUDY_VALIDATION_LOO_REFITS_H

#include "study/assessment/assessment.h"

/* Sets the estimate of each chosen row that is NaN, unless that takes a free energy and the prior
 * is improper. Their sum has `shared_error` too, beside their own. */
tokui_status tk_refit_rows(tk_assessment *of, const bool *is_chosen, tk_estimate *estimates,
                           double *shared_error, tokui_error *err);

/* Of one refit, as tk_effort_of has it. */
double tk_refit_effort(tk_assessment *of);

#endif
