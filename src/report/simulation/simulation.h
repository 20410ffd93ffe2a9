/* What the reports of a simulation share. */
#ifndef TK_REPORT_SIMULATION_H
#define TK_REPORT_SIMULATION_H

#include "report/document.h"
#include "study/simulate/simulation.h"

void tk_document_simulation(const tokui_simulation *result, tk_document *document);

/* Append paragraphs, each on one line. */
void tk_simulation_heading(const tokui_simulation *result, const tk_labels *labels, tk_text *text);
void tk_simulation_verdict(const tokui_simulation *result, const tk_labels *labels, tk_text *text);
void tk_simulation_notes(const tokui_simulation *result, const tk_labels *labels, tk_text *text);

#endif
