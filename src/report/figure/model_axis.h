/* The candidates in a figure: their labels, and their places along an axis. */
#ifndef TK_REPORT_FIGURE_MODEL_AXIS_H
#define TK_REPORT_FIGURE_MODEL_AXIS_H

#include "report/figure/figure.h"
#include "report/labels.h"

/* The labels without the words that all of them have, such as a formula: figures have less room
 * than tables. Check the arena. */
tk_labels tk_brief_labels(const tokui_result *result, tk_arena *arena);

/* By the value of the one option that they differ in, such as k; failing that by their labels, in
 * order. It has one place a model. Check the arena. */
tk_axis_spec tk_model_axis(const tk_labels *labels, size_t count, tk_arena *arena);

#endif
