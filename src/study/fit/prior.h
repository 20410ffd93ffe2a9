/* Independent draws from the prior, in place of a fit. */
#ifndef TK_STUDY_FIT_PRIOR_H
#define TK_STUDY_FIT_PRIOR_H

#include "study/assessment/assessment.h"

/* Sets the assessment's draws, at beta = 0. */
tokui_status tk_sample_prior(tk_assessment *of, tokui_error *err);

#endif
