/* The small print of a report. Each appends paragraphs, one a line. */
#ifndef TK_REPORT_NOTES_H
#define TK_REPORT_NOTES_H

#include "base/text.h"
#include "report/labels.h"

/* The data, the models, and the legend that numbered labels need. */
void tk_note_heading(const tokui_result *result, const tk_labels *labels, tk_text *text);

/* The same for other samplers' posteriors: their sizes, and the work on each. */
void tk_note_samples(const tokui_result *result, const tk_labels *labels, tk_text *text);

/* Each distinct prior once, with the models that have it. */
void tk_note_priors(const tokui_result *result, const tk_labels *labels, tk_text *text);

/* Each distinct reason for a missing value once; of all the tables, or of the brief ones. */
void tk_note_main_nulls(const tokui_result *result, const tk_labels *labels, tk_text *text);
void tk_note_nulls(const tokui_result *result, const tk_labels *labels, tk_text *text);

/* How leave-one-out was repaired or subsampled. */
void tk_note_repairs(const tokui_result *result, const tk_labels *labels, tk_text *text);

#endif
