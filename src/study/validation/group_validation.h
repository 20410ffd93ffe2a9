/* --group where the groups have effects of their own, which spares most refits. */
#ifndef TK_STUDY_GROUP_VALIDATION_H
#define TK_STUDY_GROUP_VALIDATION_H

#include "study/assessment/assessment.h"

/* Sets elpd_kfold and elpd_group. Leaves them as they are where it cannot integrate the effects. */
tokui_status tk_validate_groups(tk_assessment *assessment, tokui_error *err);

#endif
