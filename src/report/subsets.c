#include "report/subsets.h"

#include <math.h>

#include "base/special.h"

void tk_json_subsets(tk_json *json, const tokui_result *result)
{
    const tk_subsets *found = result->subsets;
    if (!found)
        return;
    json_t *object = tk_json_add(json, json->root, "subsets", json_object());
    tk_json_text(json, object, "model", found->model);
    tk_json_text(json, object, "method",
                 found->is_exhaustive ? "all subsets" : "stochastic search");
    tk_json_count(json, object, found->is_exhaustive ? "count" : "draws", found->count);
    json_t *terms = tk_json_add(json, object, "inclusion", json_array());
    for (size_t t = 0; t < found->term_count; t++) {
        json_t *item = tk_json_add(json, terms, NULL, json_object());
        tk_json_text(json, item, "name", found->terms[t].term);
        tk_json_estimate(json, item, "probability", found->terms[t].probability);
    }
    json_t *coefficients = tk_json_add(json, object, "coefficients", json_array());
    for (size_t c = 0; c < found->coefficient_count; c++) {
        json_t *item = tk_json_add(json, coefficients, NULL, json_object());
        tk_json_text(json, item, "name", found->coefficients[c].name);
        tk_json_estimate(json, item, "mean", found->coefficients[c].mean);
        tk_json_estimate(json, item, "sd", found->coefficients[c].sd);
    }
}

void tk_note_subsets(const tokui_result *result, tk_text *text)
{
    const tk_subsets *found = result->subsets;
    if (!found)
        return;
    tk_text_printf(text,
                   found->is_exhaustive
                       ? "These are the best %zu of all %zu subsets of %s"
                       : "These are the best %zu met in %zu draws from the subsets of %s",
                   result->model_count, found->count, found->model);
    if (!isnan(found->listed.value))
        tk_text_printf(text, ", and have the probability %.2g together", found->listed.value);
    tk_text_printf(text, ". They were chosen on these rows, so their elpd is too high.\n");
}

tk_titled_grid tk_inclusion_grid(const tokui_result *result, size_t most, tk_arena *arena)
{
    const tk_subsets *found = result->subsets;
    tk_titled_grid table = {
        "Inclusion (the probability that a term is in the model; ± is the Monte Carlo error)",
        {.arena = arena, .rows = found ? tk_min_size(found->term_count, most) : 0}};
    tk_cell *names = found ? tk_grid_column(&table.grid, "") : NULL;
    tk_cell *probabilities = found ? tk_grid_column(&table.grid, "probability") : NULL;
    double *keys = found ? TK_NEW(arena, double, found->term_count) : NULL;
    if (!names || !probabilities || !keys)
        return table;
    for (size_t t = 0; t < found->term_count; t++)
        keys[t] = -found->terms[t].probability.value;
    for (size_t t = 0; t < found->term_count; t++) {
        const size_t row = tk_place_among(keys, 1, found->term_count, t);
        const tk_estimate *own = &found->terms[t].probability;
        if (row >= table.grid.rows)
            continue;
        names[row].value = found->terms[t].term;
        probabilities[row] = tk_cell_of(arena, own->value, own->mcse < 5e-4 ? NAN : own->mcse, 3);
    }
    return table;
}

tk_titled_grid tk_averaged_grid(const tokui_result *result, size_t most, tk_arena *arena)
{
    const tk_subsets *found = result->subsets;
    tk_titled_grid table = {
        "Coefficients averaged over the subsets (± is the Monte Carlo error)",
        {.arena = arena, .rows = found ? tk_min_size(found->coefficient_count, most) : 0}};
    tk_cell *names = found ? tk_grid_column(&table.grid, "") : NULL;
    tk_cell *means = found ? tk_grid_column(&table.grid, "mean") : NULL;
    tk_cell *sds = found ? tk_grid_column(&table.grid, "sd") : NULL;
    for (size_t c = 0; names && means && sds && c < table.grid.rows; c++) {
        const tk_averaged *own = &found->coefficients[c];
        const int decimals = tk_decimals_for(own->sd.value);
        names[c].value = own->name;
        means[c] = tk_cell_of(arena, own->mean.value, own->mean.mcse, decimals);
        sds[c] = tk_cell_of(arena, own->sd.value, NAN, decimals);
    }
    return table;
}
