/* A misspelt word in a column of text makes a level of its own, and so another model. */
#ifndef TK_STUDY_SETUP_SPELLING_H
#define TK_STUDY_SETUP_SPELLING_H

#include "result/result.h"
#include "study/setup/candidates.h"

/* Warns of levels, in the candidates' columns, that differ in case alone or stand in a single row.
 */
tokui_status tk_check_spelling(const tk_candidates *candidates, tokui_result *result,
                               tokui_error *err);

#endif
