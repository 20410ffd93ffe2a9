/* How a result was made, as a paper would say it. */
#ifndef TK_REPORT_METHODS_H
#define TK_REPORT_METHODS_H

#include "base/text.h"
#include "result/result.h"

/* Appends a paragraph on one line, an empty line, and then its references, one a line. */
void tk_write_methods(const tokui_result *result, tk_text *text);

#endif
