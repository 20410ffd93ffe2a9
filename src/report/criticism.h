/* The checks of fit, in words, tables and JSON. Check the arena after each table. */
#ifndef TK_REPORT_CRITICISM_H
#define TK_REPORT_CRITICISM_H

#include "report/json_tree.h"
#include "report/tables.h"

extern const char *const tk_aspect_keys[TK_ASPECTS];

/* NULL where the model was not checked. */
static inline const tk_criticism *tk_checks_of(const tk_model_result *model)
{
    return model->criticism && !model->criticism->reason ? model->criticism : NULL;
}

bool tk_has_misfit(const tk_model_result *model);

/* A paragraph on whether it fits, if it was checked. `label` is NULL for a model on its own. */
void tk_say_fit(const tk_model_result *model, const char *label, tk_text *text);

tk_titled_grid tk_checks_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena);
tk_titled_grid tk_accuracy_grid(const tokui_result *result, const tk_labels *labels,
                                tk_arena *arena);

void tk_json_criticism(tk_json *json, json_t *object, const tk_model_result *model);

#endif
