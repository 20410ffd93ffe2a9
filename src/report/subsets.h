/* A search over subsets, in reports. Check the arena after each table. */
#ifndef TK_REPORT_SUBSETS_H
#define TK_REPORT_SUBSETS_H

#include "report/json_tree.h"
#include "report/tables.h"

/* These add nothing for a result without a search. */
void tk_json_subsets(tk_json *json, const tokui_result *result);
void tk_note_subsets(const tokui_result *result, tk_text *text);
tk_titled_grid tk_inclusion_grid(const tokui_result *result, size_t most, tk_arena *arena);
tk_titled_grid tk_averaged_grid(const tokui_result *result, size_t most, tk_arena *arena);

#endif
