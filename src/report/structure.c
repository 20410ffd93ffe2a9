#include "report/structure.h"

#include "base/special.h"

const char *tk_part_name(const tk_structure *structure, size_t number, tk_arena *arena)
{
    return tk_arena_printf(arena, "%s %zu",
                           !structure->classes    ? "factor"
                           : structure->is_series ? "state"
                                                  : "class",
                           number + 1);
}

const char *tk_profile_title(const tk_structure *structure, tk_arena *arena)
{
    if (structure->classes)
        return structure->is_series ? "Profiles of the states" : "Profiles of the classes";
    return structure->rotation ? tk_arena_printf(arena, "Standardised loadings after %s rotation",
                                                 structure->rotation)
                               : "Standardised loadings";
}

tk_titled_grid tk_class_grid(const tk_model_result *model, tk_arena *arena)
{
    const tk_structure *self = model->structure;
    if (!self || !self->classes)
        return (tk_titled_grid){0};
    const tk_cell entropy = tk_cell_of(arena, self->entropy.value, self->entropy.mcse, 3);
    tk_titled_grid table = {
        tk_arena_printf(arena,
                        "%s (entropy %s%s%s, where 1 is certain; ± is the Monte Carlo error)",
                        self->is_series ? "States" : "Classes", entropy.value ? entropy.value : "",
                        entropy.error ? " ± " : "", entropy.error ? entropy.error : ""),
        {.arena = arena, .rows = self->count}};
    tk_cell *names = tk_grid_column(&table.grid, ""), *rows = tk_grid_column(&table.grid, "rows");
    tk_cell *share = tk_grid_column(&table.grid, "share");
    tk_cell *certainty = tk_grid_column(&table.grid, "its rows' mean probability");
    for (size_t j = 0; j < self->count && !arena->failed; j++) {
        const tk_class_summary *own = &self->classes[j];
        names[j].value = tk_part_name(self, j, arena);
        rows[j] = tk_cell_of(arena, (double)own->rows, NAN, 0);
        share[j] = tk_cell_of(arena, own->share.value, own->share.mcse, 3);
        certainty[j] = tk_cell_of(arena, own->certainty.value, own->certainty.mcse, 3);
    }
    return table;
}

/* Enough for one or two digits of the least sd. */
static int decimals_for(const tk_model_result *model, size_t profile)
{
    double sd = INFINITY;
    for (size_t j = 0; j < model->structure->count; j++)
        sd = fmin(sd, tk_profile_of(model, profile, j)->sd.value);
    return !model->structure->classes ? 2 : isnormal(sd) ? (int)fmax(0, ceil(0.3 - log10(sd))) : 0;
}

tk_titled_grid tk_profile_grid(const tk_model_result *model, size_t most, tk_arena *arena)
{
    const tk_structure *self = model->structure;
    if (!self || self->count >= TK_GRID_COLUMNS)
        return (tk_titled_grid){0};
    const char *title = tk_profile_title(self, arena);
    tk_titled_grid table = {
        tk_arena_printf(arena, "%s (± is the posterior sd)", title ? title : ""),
        {.arena = arena, .rows = tk_min_size(self->profile_count, most)}};
    tk_cell *cells = tk_grid_column(&table.grid, "");
    for (size_t p = 0; cells && p < table.grid.rows; p++) {
        const tk_profile_summary *own = &self->profiles[p];
        cells[p].value = own->stem && own->index
                             ? tk_arena_printf(arena, "%s of %s", own->stem, own->index)
                         : own->stem ? own->stem
                                     : own->index;
    }
    for (size_t j = 0; j < self->count; j++) {
        cells = tk_grid_column(&table.grid, tk_part_name(self, j, arena));
        for (size_t p = 0; cells && p < table.grid.rows; p++) {
            const tk_marginal *own = tk_profile_of(model, p, j);
            cells[p] = tk_cell_of(arena, own->mean.value, own->sd.value, decimals_for(model, p));
        }
    }
    return table;
}

void tk_json_classes(tk_json *json, json_t *object, const tk_model_result *model)
{
    const tk_structure *self = model->structure;
    if (!self || !self->classes)
        return;
    tk_json_estimate(json, object, "entropy", self->entropy);
    json_t *list = tk_json_add(json, object, "classes", json_array());
    for (size_t j = 0; j < self->count; j++) {
        json_t *item = tk_json_add(json, list, NULL, json_object());
        tk_json_count(json, item, "class", j + 1);
        tk_json_count(json, item, "rows", self->classes[j].rows);
        tk_json_estimate(json, item, "share", self->classes[j].share);
        tk_json_estimate(json, item, "certainty", self->classes[j].certainty);
    }
}
