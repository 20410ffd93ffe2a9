/* Tables for other programs and for papers. */
#ifndef TK_REPORT_EXPORT_H
#define TK_REPORT_EXPORT_H

#include "report/document.h"

/* The document's tables, with what is needed to read them. LaTeX's use the package booktabs. */
void tk_write_markdown_tables(const tk_document *document, tk_text *text);
void tk_write_latex_tables(const tk_document *document, tk_text *text);

/* Every row of the predictions; or else of a fit's parameters; or else of the models. The columns
 * are the JSON's keys, with all their digits. */
void tk_write_csv(const tokui_result *result, tk_text *text);

#endif
