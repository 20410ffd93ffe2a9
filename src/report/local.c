#include "report/local.h"

#include <math.h>

const char *const tk_variation_keys[TK_VARIATIONS] = {NULL, "step", "localization", "beta"};

static void add_setting(tk_json *json, json_t *object, const tk_local_setting *setting)
{
    tk_json_number(json, object, "beta", setting->beta);
    tk_json_number(json, object, "localization", setting->localization);
    tk_json_number(json, object, "step", setting->step);
}

void tk_json_local(tk_json *json, json_t *object, const tk_local *local)
{
    tk_json_text(json, object, "sampler", local->sampler);
    add_setting(json, object, &local->runs->setting);
    tk_json_count(json, object, "batch", local->batch);
    tk_json_count(json, object, "chains", local->chains);
    tk_json_count(json, object, "gradients", local->gradients);
    tk_json_number(json, object, "loss", local->loss);
    tk_json_number(json, object, "unchecked_lambda", local->runs->lambda.value);
    tk_json_number(json, object, "drop", local->drop);
    tk_json_number(json, object, "noise_allowance", local->allowance);
    tk_json_number(json, object, "step_bias", local->step_bias);
    tk_json_number(json, object, "distance", local->distance);
    json_t *list = tk_json_add(json, object, "dependence", json_array());
    for (tk_variation v = TK_SMALLER_STEP; v < TK_VARIATIONS; v++) {
        if (!local->runs[v].was_made)
            continue;
        json_t *item = tk_json_add(json, list, NULL, json_object());
        tk_json_text(json, item, "varied", tk_variation_keys[v]);
        add_setting(json, item, &local->runs[v].setting);
        tk_json_estimate(json, item, "local_lambda", local->runs[v].lambda);
    }
    tk_json_number(json, object, "trace_spacing", local->iterations_a_point);
    list = tk_json_add(json, object, "trace", json_array());
    for (size_t c = 0; c < local->chains; c++)
        tk_json_numbers(json, list, NULL, local->trace + c * local->points, local->points);
}

tk_cell tk_local_cell(tk_estimate lambda, const tk_local *local, tk_arena *arena)
{
    enum { MAX_DECIMALS = 4 };
    const int decimals = tk_decimals_for(10 * local->runs->lambda.mcse);
    return tk_cell_of(arena, lambda.value, lambda.mcse,
                      decimals < MAX_DECIMALS ? decimals : MAX_DECIMALS);
}

tk_titled_grid tk_dependence_grid(const tk_local *local, tk_arena *arena)
{
    static const char *const NAMES[] = {"as used", "step / 4", "localization x 4", "beta / 4"};
    tk_titled_grid table = {"How the local learning coefficient depends on its settings",
                            {.arena = arena}};
    for (tk_variation v = 0; local && v < TK_VARIATIONS; v++)
        table.grid.rows += local->runs[v].was_made;
    if (table.grid.rows < 2)
        return table;
    const bool has_step = !isnan(local->runs->setting.step);
    tk_cell *names = tk_grid_column(&table.grid, "run");
    tk_cell *betas = tk_grid_column(&table.grid, "beta");
    tk_cell *localizations = tk_grid_column(&table.grid, "localization");
    tk_cell *steps = has_step ? tk_grid_column(&table.grid, "step") : NULL;
    tk_cell *lambdas = tk_grid_column(&table.grid, "local lambda");
    size_t row = 0;
    for (tk_variation v = 0; v < TK_VARIATIONS && !arena->failed; v++) {
        const tk_local_run *run = &local->runs[v];
        if (!run->was_made)
            continue;
        names[row].value = NAMES[v];
        betas[row].value = tk_arena_printf(arena, "%.4g", run->setting.beta);
        localizations[row].value = tk_arena_printf(arena, "%.4g", run->setting.localization);
        if (steps)
            steps[row].value = tk_arena_printf(arena, "%.3g", run->setting.step);
        lambdas[row++] = tk_local_cell(run->lambda, local, arena);
    }
    return table;
}
