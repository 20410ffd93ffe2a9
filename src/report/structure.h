/* The tables and the JSON of a fit's classes or factors. They are empty for any other result. */
#ifndef TK_REPORT_STRUCTURE_H
#define TK_REPORT_STRUCTURE_H

#include "report/json_tree.h"
#include "report/tables.h"

/* Check the arena after each. The second stops after `most` rows. */
tk_titled_grid tk_class_grid(const tk_model_result *model, tk_arena *arena);
tk_titled_grid tk_profile_grid(const tk_model_result *model, size_t most, tk_arena *arena);

void tk_json_classes(tk_json *json, json_t *object, const tk_model_result *model);

/* Such as "class 2", "state 2" or "factor 2", for number 1. */
const char *tk_part_name(const tk_structure *structure, size_t number, tk_arena *arena);

/* Such as "Standardised loadings after varimax rotation". */
const char *tk_profile_title(const tk_structure *structure, tk_arena *arena);

static inline const tk_marginal *tk_profile_of(const tk_model_result *model, size_t profile,
                                               size_t part)
{
    const tk_profile_summary *own = &model->structure->profiles[profile];
    return &model->parameters[own->first + part * own->stride];
}

#endif
