/* Checking a run against the modes that it may have missed. */
#ifndef TK_ROUTE_MISSED_MODES_H
#define TK_ROUTE_MISSED_MODES_H

#include "route/reference.h"

/* Checks a finished inference against the modes found, and those reached from its draws and from
 * `point`, which may be NULL. On a conflict it samples again from a reference at those modes, and
 * sets `is_repaired`; failing that, it warns. A search that has not begun gets `starts` starts. */
tokui_status tk_check_modes(const tk_reference_request *request, size_t starts, const double *point,
                            tk_pool *pool, tk_inference *inference, bool *is_repaired,
                            tokui_error *err);

/* The same, with the maximum likelihood if that is wanted. */
tokui_status tk_check_and_maximise(const tk_reference_request *request, tk_pool *pool,
                                   tk_inference *inference, tokui_error *err);

#endif
