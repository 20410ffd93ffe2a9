/* A result of tokui_rlct as LaTeX, SVG and JSON. */
#ifndef TK_REPORT_RLCT_FORMATS_H
#define TK_REPORT_RLCT_FORMATS_H

#include "report/rlct/outline.h"

/* Appends a sentence as LaTeX. */
void tk_write_latex(const char *sentence, tk_text *text);

void tk_write_latex_document(const tk_rlct_outline *outline, tk_text *text);
void tk_write_polygon(const tokui_rlct_result *result, tk_arena *arena, tk_text *text);
tokui_status tk_rlct_json(const tokui_rlct_result *result, tk_arena *arena, char **text,
                          tokui_error *err);

#endif
