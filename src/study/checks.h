/* What a study checks of its models and rows before any sampling. */
#ifndef TK_STUDY_CHECKS_H
#define TK_STUDY_CHECKS_H

#include "study/study.h"

/* Fails if the options do not suit the model. Gives its result the model's warnings. */
tokui_status tk_check_candidate(const tk_study *study, size_t index, tokui_error *err);

/* Sets `why_unranked`, with a warning, unless all the likelihoods are of the same events. */
void tk_check_comparable(const tk_study *study);

void tk_warn_of_dropped_rows(tokui_result *result, const tk_frame *frame, size_t dropped);

/* Also counts them in the result. */
void tk_warn_of_missing_responses(const tk_study *study);

#endif
