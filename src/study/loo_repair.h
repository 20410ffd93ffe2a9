/* Leave-one-out by refits, for the rows where importance sampling fails. */
#ifndef TK_STUDY_LOO_REPAIR_H
#define TK_STUDY_LOO_REPAIR_H

#include "study/assessment.h"

/* Refits without each row that bounds the posterior's support, and with --refit each of high Pareto
 * k or that keeps a mode minor. Warns of those that it cannot repair. */
tokui_status tk_repair_leave_one_out(tk_assessment *of, tokui_error *err);

#endif
