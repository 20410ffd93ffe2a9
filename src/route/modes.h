/* Guarding a run against modes that it has missed. */
#ifndef TK_ROUTE_MODES_H
#define TK_ROUTE_MODES_H

#include "route/reference.h"

/* How many starts a search of this model gets, unless it finds several modes. */
size_t tk_starts_for(const tk_model *model);

/* Begins the request's survey with `known`, which may be NULL or lack its `w`, and climbs from
 * `starts` more points; from further ones while there seem to be modes left to find. */
tokui_status tk_search_for_modes(const tk_reference_request *request, const tk_mode *known,
                                 size_t starts, tk_pool *pool, tokui_error *err);

/* Holds a finished inference against the survey's modes and those above its draws and above
 * `point`, which may be NULL. On a conflict it samples again from a reference at those modes, and
 * sets `is_repaired`; failing that, it warns. A survey that has not begun gets `starts` starts. */
tokui_status tk_check_modes(const tk_reference_request *request, size_t starts, const double *point,
                            tk_pool *pool, tk_inference *inference, bool *is_repaired,
                            tokui_error *err);

/* The same, with the maximum likelihood if that is wanted. */
tokui_status tk_check_and_maximise(const tk_reference_request *request, tk_pool *pool,
                                   tk_inference *inference, tokui_error *err);

#endif
