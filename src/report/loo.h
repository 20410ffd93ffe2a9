/* The parts of a report that only `tokui loo` has. Check the arena after each table. */
#ifndef TK_REPORT_LOO_H
#define TK_REPORT_LOO_H

#include "report/json_tree.h"
#include "report/tables.h"

/* The observations or groups, and each model's draws; a paragraph a line. */
void tk_loo_heading(const tokui_result *result, const tk_labels *labels, tk_text *text);

/* WAIC on the scale of elpd, and the weights other than stacking's. */
tk_titled_grid tk_waic_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena);

tk_titled_grid tk_pareto_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena);

/* Those above the threshold; for a lone model, its highest few in any case. */
tk_titled_grid tk_worst_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena);

/* Adds `pareto_k_table` and `worst` to a model's object. */
void tk_json_reliability(tk_json *json, json_t *object, const tk_model_result *model, size_t n);

#endif
