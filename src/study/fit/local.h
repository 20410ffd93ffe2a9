/* fit --local: the local learning coefficient of a model, by the samplers of its posterior. */
#ifndef TK_STUDY_FIT_LOCAL_H
#define TK_STUDY_FIT_LOCAL_H

#include "study/assessment/assessment.h"

/* Replaces the prior of the study's one model with a normal one around its centre. */
tokui_status tk_study_localise(tk_study *study, tokui_error *err);

/* From a run on the localised model, and shorter ones at other settings. */
tokui_status tk_assess_local(tk_assessment *of, tokui_error *err);

#endif
