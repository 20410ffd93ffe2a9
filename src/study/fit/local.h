/* The local learning coefficient (Lau, Furman, Wang, Murfet and Wei 2023): beta times the rise of
 * the mean loss above an optimum's, under a tempered posterior that a spring holds near it. */
#ifndef TK_STUDY_FIT_LOCAL_H
#define TK_STUDY_FIT_LOCAL_H

#include "study/assessment.h"

/* Localises the study's one model: at its `start` if it has one, else at the best maximum found. */
tokui_status tk_study_localise(tk_study *study, tokui_error *err);

/* From a run on the localised model. Where the sampler is not exact, a second run checks the step.
 */
tokui_status tk_assess_local(tk_assessment *of, tokui_error *err);

#endif
