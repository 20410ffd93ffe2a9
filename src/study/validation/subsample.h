/* The predictive criteria of very many rows, from a random sample of them. */
#ifndef TK_STUDY_VALIDATION_SUBSAMPLE_H
#define TK_STUDY_VALIDATION_SUBSAMPLE_H

#include "study/assessment/assessment.h"

tokui_status tk_validate_subsample(tk_assessment *of, tokui_error *err);

#endif
