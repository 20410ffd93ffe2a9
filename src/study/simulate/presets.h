/* Experiments under a name. */
#ifndef TK_STUDY_SIMULATE_PRESETS_H
#define TK_STUDY_SIMULATE_PRESETS_H

#include "base/error.h"
#include "tokui/simulate.h"

/* Fills the experiment's empty fields from the preset that it names, if any. Sets
 * `*design` to a table for the caller to free, if the preset has one. */
tokui_status tk_apply_preset(tokui_experiment *experiment, tokui_table **design, tokui_error *err);

/* The text of a model file that the experiment's preset brings along; NULL for any other path. */
const char *tk_preset_file(const tokui_experiment *experiment, const char *path);

#endif
