/* The tables of a result, as cells that any report can lay out. Check the arena after each. */
#ifndef TK_REPORT_TABLES_H
#define TK_REPORT_TABLES_H

#include "report/grid.h"
#include "report/labels.h"

typedef struct tk_titled_grid {
    const char *title;
    tk_grid grid; /* with fewer than two columns if nothing applies */
} tk_titled_grid;

typedef enum tk_criteria_table {
    TK_PREDICTION_TABLE,
    TK_LOSS_TABLE,
    TK_EVIDENCE_TABLE,
    TK_CRITERIA_TABLES
} tk_criteria_table;

/* A table with a row for each model, and so far only their labels. */
tk_titled_grid tk_model_grid(const char *title, const tokui_result *result, const tk_labels *labels,
                             tk_arena *arena);

tk_titled_grid tk_criteria_grid(const tokui_result *result, const tk_labels *labels,
                                tk_criteria_table which, tk_arena *arena);

/* The one table of a brief report, in which ± is always the Monte Carlo error. */
tk_titled_grid tk_summary_grid(const tokui_result *result, const tk_labels *labels,
                               tk_arena *arena);

/* Enough for three digits of the spread. */
int tk_decimals_for(double sd);

/* The cell, with a mark if its number is doubtful. */
tk_cell tk_marked(tk_cell cell, const tk_model_result *model, tk_quantity quantity,
                  tk_arena *arena);

/* It has no columns unless several models are ranked by evidence, and a prior has a width. */
tk_titled_grid tk_sensitivity_grid(const tokui_result *result, const tk_labels *labels,
                                   tk_arena *arena);

#endif
