/* Failed allocations, injected. The linker routes allocations here in each test program that has
 * "allocation" in its name (see tests/CMakeLists.txt). */
#ifndef TESTS_STARVE_H
#define TESTS_STARVE_H

#include "tokui/tokui.h"

/* Runs on one thread, frees all that it made, and on success sets `report`, for tokui_text_free. */
typedef tokui_status (*scenario)(const void *input, char **report, tokui_error *err);

/* Each place that allocates fails once. The scenario must then give TOKUI_ENOMEM, or the same
 * report as ever; under the sanitizers it must also leak nothing. */
void fail_each_place(scenario run, const void *input);

/* The shortest run, on one thread. */
tokui_options brief(void);

/* Ends a scenario whose call gave `status`: renders the result as text and JSON, and frees it. */
tokui_status report_on(tokui_status status, tokui_result *result, char **report, tokui_error *err);

#endif
