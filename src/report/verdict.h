/* What a result means, in plain sentences. */
#ifndef TK_REPORT_VERDICT_H
#define TK_REPORT_VERDICT_H

#include "base/text.h"
#include "report/labels.h"

typedef enum tk_ranking_kind { TK_BY_PREDICTION, TK_BY_EVIDENCE } tk_ranking_kind;

/* Whether a model other than the best cannot be told apart from it. */
bool tk_is_tied(const tokui_result *result, const tk_model_result *model, tk_ranking_kind by);

/* Appends paragraphs, each on one line. */
void tk_verdict(const tokui_result *result, const tk_labels *labels, tk_text *text);

/* One of the three free energies. A prior that has no width gives the same for all. */
tk_estimate tk_energy_under(const tk_model_result *model, tk_quantity energy);

#endif
