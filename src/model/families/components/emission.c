#include "model/families/components/emission.h"

void *tk_emission_start(const tk_emission_request *request, const tk_emission_type *type,
                        size_t size)
{
    const size_t count = request->columns.responses;
    tk_arena *arena = request->arena;
    tk_emission *self = tk_arena_alloc(arena, 1, size);
    if (self)
        *self = (tk_emission){
            .type = type,
            .k = request->k,
            .response_count = count,
            .cell_count = count,
            .columns = tk_column_names(request->frame->table, request->columns.index, count, arena),
            .forms = TK_NEW(arena, tk_part_form, count)};
    return arena->failed ? NULL : self;
}

void tk_emission_name(tk_emission *self, const char *stem, const char *index, tk_arena *arena)
{
    (void)TK_PUSH(arena, self->names, self->name_count,
                  (struct tk_emission_name){stem, index, NULL, false});
}

void tk_emission_profile(tk_emission *self, const char *stem, const char *index, const char *column,
                         tk_arena *arena)
{
    (void)TK_PUSH(arena, self->names, self->name_count,
                  (struct tk_emission_name){stem, index, column, true});
}

void tk_emission_coordinate(tk_emission *self, size_t feature, tk_arena *arena)
{
    (void)TK_PUSH(arena, self->coordinates, self->coordinate_count, feature);
}
