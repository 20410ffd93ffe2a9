/* Faults of a model that a run's own diagnostics cannot see. */
#ifndef TK_STUDY_SCRUTINY_H
#define TK_STUDY_SCRUTINY_H

#include "sample/run.h"
#include "study/result.h"

/* Warns of a posterior far out in the prior's tail, and of a likelihood that rounding makes rough.
 */
tokui_status tk_scrutinise(const tk_run *run, tk_model_result *result, tokui_error *err);

#endif
