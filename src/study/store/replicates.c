#include "study/store/replicates.h"

#include <string.h>

#include "base/number.h"
#include "model/families/parts/columns.h"
#include "model/language/model.h"

tokui_status tk_check_responses(const tk_model *model, tokui_error *err)
{
    return model->type->rebind && model->type->draw_responses
               ? TOKUI_OK
               : tk_fail(err, TOKUI_EINVAL, "this model cannot draw new responses");
}

tk_frame tk_frame_part(const tk_frame *frame, size_t first, size_t count, tk_arena *arena)
{
    size_t *rows = TK_NEW(arena, size_t, count);
    for (size_t i = 0; rows && i < count; i++)
        rows[i] = tk_frame_row(frame, first + i);
    return (tk_frame){frame->table, rows, count};
}

static bool are_numbers(const tk_levels *levels)
{
    bool all = true;
    for (size_t k = 0; k < levels->count; k++) {
        const char *end = levels->names[k] + strlen(levels->names[k]);
        all &= tk_parse_number(levels->names[k], end, &(double){0}) == end;
    }
    return all;
}

/* An item in words is drawn as its place among the sorted levels, and one in numbers as itself. */
static tokui_status read_item(const tk_frame *frame, const char *name, size_t column,
                              tk_arena *arena, tk_observed *observed, tokui_error *err)
{
    tk_frame present;
    tk_levels levels;
    double *values = NULL;
    TK_TRY(tk_frame_observed(frame, column, arena, &present, err));
    TK_TRY(tk_sorted_levels(&present, column, arena, &levels, err));
    TK_TRY(tk_frame_incomplete_codes(frame, name, &levels, arena, &values, err));
    const bool are_own = are_numbers(&levels);
    for (size_t i = 0; i < frame->n; i++) {
        const char *level = are_own && !isnan(values[i]) ? levels.names[(size_t)values[i]] : NULL;
        values[i] += 1;
        if (level)
            tk_parse_number(level, level + strlen(level), &values[i]);
    }
    *observed = (tk_observed){values, true};
    return TOKUI_OK;
}

tokui_status tk_observed_response(const tk_fitted *fitted, size_t index, tk_arena *arena,
                                  tk_observed *observed, tokui_error *err)
{
    const tk_model *model = fitted->model;
    const tk_model_graph *graph = tk_language_model_graph(model);
    if (graph) {
        const tk_response *response = &graph->responses[index];
        *observed = (tk_observed){tk_language_model_inputs(model)[response->input],
                                  graph->inputs[response->input].kind == TK_INPUT_LEVELS};
        return TOKUI_OK;
    }
    const tk_frame *frame = &fitted->store->frame;
    const char *name = model->response_names[index];
    size_t column = 0;
    double *values = NULL;
    TK_TRY(tk_table_find(frame->table, name, &column, err));
    if (model->class_count > 0 && tk_table_holds_words(frame->table, column))
        return read_item(frame, name, column, arena, observed, err);
    TK_TRY(tk_frame_incomplete(frame, name, arena, &values, err));
    *observed = (tk_observed){values, false};
    return TOKUI_OK;
}
