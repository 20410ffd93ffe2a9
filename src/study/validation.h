/* Predictive accuracy without importance sampling: a test table, folds, and single refits. */
#ifndef TK_STUDY_VALIDATION_H
#define TK_STUDY_VALIDATION_H

#include "sample/run.h"
#include "study/study.h"

/* Does what the study's options ask of model number `index`, whose other criteria are in place.
 * `run` is NULL where its closed forms serve. */
tokui_status tk_validate(const tk_study *study, size_t index, const tk_run *run, tokui_error *err);

/* Fails early on a test table that the model cannot read. */
tokui_status tk_check_test_table(const tk_study *study, size_t index, tokui_error *err);

#endif
