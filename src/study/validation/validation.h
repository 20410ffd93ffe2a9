/* Predictive accuracy without importance sampling: a test table, folds, and single refits. */
#ifndef TK_STUDY_VALIDATION_H
#define TK_STUDY_VALIDATION_H

#include "study/assessment/assessment.h"

/* Does what the study's options ask of a model whose other criteria are in place. */
tokui_status tk_validate(tk_assessment *of, tokui_error *err);

/* Fails early on a test table that the model cannot read. */
tokui_status tk_check_test_table(const tk_study *study, size_t index, tokui_error *err);

#endif
