#include "model/families/components/component.h"

#include <math.h>
#include <string.h>

enum { MAX_OPTIONS = 24, MAX_RESPONSES = 1000 };

tokui_status tk_component_start(const tk_component_request *request, const char *const *own,
                                const tk_component_type *type, size_t size, void **component,
                                tokui_error *err)
{
    const char *allowed[MAX_OPTIONS] = {0};
    size_t count = 0;
    for (const char *const *name = request->others; *name; name++)
        allowed[count++] = *name;
    while (*own)
        allowed[count++] = *own++;
    TK_TRY(tk_spec_allow(request->spec, allowed, err));
    const tk_columns *columns = request->columns;
    tk_component *self = *component = tk_arena_alloc(request->arena, 1, size);
    const char **names =
        tk_column_names(request->frame->table, columns->index, columns->count, request->arena);
    if (request->arena->failed)
        return tk_no_memory(err);
    *self = (tk_component){.type = type, .response_count = columns->responses, .columns = names};
    return TOKUI_OK;
}

void tk_component_name(tk_component *self, const char *stem, const char *index, tk_arena *arena)
{
    struct tk_component_name *names =
        tk_arena_grow(arena, self->names, self->name_count, sizeof *names);
    if (!names)
        return;
    self->names = names;
    names[self->name_count++] = (struct tk_component_name){stem, index};
}

tokui_status tk_component_choose(const tk_spec *spec, tk_component_maker *maker, tokui_error *err)
{
    static const tk_component_maker MAKERS[] = {tk_normal_component, tk_poisson_component,
                                                tk_binomial_component, tk_normal_component};
    size_t chosen = 0;
    TK_TRY(tk_spec_choice(spec, "family",
                          (const char *[]){"normal", "poisson", "binomial", "gaussian", NULL},
                          &chosen, err));
    *maker = MAKERS[chosen];
    return TOKUI_OK;
}

tokui_status tk_component_columns(const tk_spec *spec, const tokui_table *table,
                                  const char *example, tk_arena *arena, tk_columns *columns,
                                  tokui_error *err)
{
    TK_TRY(tk_formula_columns(spec, table, &(tk_formula_shape){MAX_RESPONSES, 0, 0, example}, arena,
                              columns, err));
    const tk_option *trials = tk_spec_option(spec, "trials");
    size_t column = 0, kept = 0;
    if (!trials || !isnan(trials->number))
        return TOKUI_OK;
    TK_TRY(tk_table_find(table, trials->text, &column, err));
    for (size_t r = 0; r < columns->responses; r++)
        if (columns->index[r] != column)
            columns->index[kept++] = columns->index[r];
    if (kept == 0)
        return tk_fail(err, TOKUI_EINVAL, "the trials cannot be the response too");
    columns->index[kept] = column;
    *columns = (tk_columns){kept, kept + 1, columns->index};
    return TOKUI_OK;
}

tokui_status tk_observe(const tk_component *component, const tk_frame *frame, bool with_responses,
                        tk_arena *arena, tk_observations *rows, tokui_error *err)
{
    const size_t stride = tk_padded(frame->n), count = component->feature_count;
    *rows = (tk_observations){.features = {frame->n, count}};
    if (with_responses) {
        TK_TRY(tk_check_values(frame->n, count, "statistics", err));
        rows->values = TK_NEW(arena, double, count *stride);
        rows->base = TK_NEW(arena, double, stride);
        if (arena->failed)
            return tk_no_memory(err);
        for (size_t i = 0; i < frame->n; i++)
            rows->values[i] = 1;
        rows->features.values = rows->features.weight = rows->values;
    }
    return component->type->read(component, frame, arena, rows, err);
}
