/* From a spec to the columns and the emissions of a model with hidden classes. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_CHOICE_H
#define TK_MODEL_FAMILIES_COMPONENTS_CHOICE_H

#include "model/families/components/components.h"

/* The columns of the formula, and those that trials, sequence and weights name. */
tokui_status tk_choose_columns(const tk_spec *spec, const tokui_table *table, const char *example,
                               tk_arena *arena, tk_columns *columns, tokui_error *err);

/* Makes the emissions that the spec asks for, or with `is_categorical` only items. Their options
 * are allowed, and `others`, which end with NULL. */
tokui_status tk_choose_emissions(const tk_emission_request *request, bool is_categorical,
                                 const char *const *others, tk_components *components,
                                 tokui_error *err);

#endif
