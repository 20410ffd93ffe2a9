/* The part of a long comparison that a report shows. */
#ifndef TK_REPORT_LEADERS_H
#define TK_REPORT_LEADERS_H

#include "result/result.h"

/* The result itself; or where it has many models, a view of the best of them in order, which
 * borrows from it. That order is by evidence, or without any by prediction, and both winners are
 * among them. Check the arena. */
const tokui_result *tk_leaders_of(const tokui_result *result, tk_arena *arena);

#endif
