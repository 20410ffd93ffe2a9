/* A result as one self-contained HTML page, and its figures as SVG. */
#ifndef TOKUI_REPORT_H
#define TOKUI_REPORT_H

#include "tokui/simulate.h"

typedef struct tokui_report tokui_report;

/** `command` is shown as the way to reproduce the result, and may be NULL. The predictive
 *  distribution, traces and densities are drawn only if the call had `figures` in its options.
 *  The report does not depend on the result afterwards. */
TOKUI_API tokui_status tokui_result_report(const tokui_result *result, const char *command,
                                           tokui_report **report, tokui_error *err);
TOKUI_API tokui_status tokui_simulation_report(const tokui_simulation *result, const char *command,
                                               tokui_report **report, tokui_error *err);

/** The page. It lives as long as the report, as do the figures. */
TOKUI_API const char *tokui_report_html(const tokui_report *report);

/** Figure number `index`, or NULL past the last. Unless `name` is NULL, sets it to a word such as
 *  "criteria" that can name a file. */
TOKUI_API const char *tokui_report_figure(const tokui_report *report, size_t index,
                                          const char **name);

TOKUI_API void tokui_report_free(tokui_report *report);

#endif
