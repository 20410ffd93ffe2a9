/* Leave-future-out cross-validation, one step ahead. */
#ifndef TK_STUDY_VALIDATION_FUTURE_H
#define TK_STUDY_VALIDATION_FUTURE_H

#include "study/assessment/assessment.h"

/* Sets elpd_future and its series, which is NaN in the rows that are only learnt from. */
tokui_status tk_validate_future(tk_assessment *of, tokui_error *err);

#endif
