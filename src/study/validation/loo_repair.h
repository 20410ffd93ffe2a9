/* Leave-one-out for the rows where importance sampling fails. */
#ifndef TK_STUDY_LOO_REPAIR_H
#define TK_STUDY_LOO_REPAIR_H

#include "study/assessment/assessment.h"

/* Repairs the rows of high Pareto k, and those that bound the posterior's support or keep a mode
 * minor. Warns of those that it cannot. */
tokui_status tk_repair_leave_one_out(tk_assessment *of, tokui_error *err);

#endif
