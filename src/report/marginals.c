#include "report/marginals.h"

#include <math.h>

#include "base/special.h"

size_t tk_count_effects(const tk_model_result *model)
{
    size_t count = 0;
    for (size_t p = 0; p < model->parameter_count; p++)
        count += model->parameters[p].role == TK_GROUP_EFFECT;
    return count;
}

static void add_marginal_columns(tk_grid *grid, double level)
{
    const char *const titles[] = {"",    "mean",
                                  "sd",  tk_arena_printf(grid->arena, "%g%%", 50 - 50 * level),
                                  "50%", tk_arena_printf(grid->arena, "%g%%", 50 + 50 * level)};
    for (size_t c = 0; c < sizeof titles / sizeof *titles; c++)
        tk_grid_column(grid, titles[c]);
}

static void fill_marginal(tk_grid *grid, size_t row, const char *name, const tk_marginal *marginal)
{
    const tk_estimate values[] = {marginal->mean, marginal->sd, marginal->lower, marginal->q50,
                                  marginal->upper};
    /* Without an sd, a quarter of the 90% interval is of about that size. */
    const double sd = isnan(marginal->sd.value) ? (marginal->q95.value - marginal->q05.value) / 4
                                                : marginal->sd.value;
    const int decimals = tk_decimals_for(sd > 0 ? sd : fabs(marginal->q50.value));
    grid->cells[0][row].value = name;
    for (size_t c = 0; c < sizeof values / sizeof *values; c++)
        grid->cells[1 + c][row] =
            tk_cell_of(grid->arena, values[c].value, c == 0 ? values[c].mcse : NAN, decimals);
}

tk_titled_grid tk_parameter_grid(const tokui_result *result, bool of_groups, size_t most,
                                 bool has_details, tk_arena *arena)
{
    const tk_model_result *model = result->models;
    const size_t effects = tk_count_effects(model);
    tk_titled_grid table = {
        of_groups         ? "Group effects"
        : model->is_prior ? "Prior (± is the Monte Carlo error)"
                          : "Posterior (± is the Monte Carlo error)",
        {.arena = arena,
         .rows = tk_min_size(of_groups ? effects : model->parameter_count - effects, most)}};
    if (table.grid.rows == 0)
        return table;
    add_marginal_columns(&table.grid, result->level);
    tk_cell *rhat = tk_grid_column(&table.grid, "R-hat");
    tk_cell *bulk = tk_grid_column(&table.grid, has_details ? "bulk ESS" : "ESS");
    tk_cell *tail = has_details ? tk_grid_column(&table.grid, "tail ESS") : NULL;
    for (size_t p = 0, row = 0; row < table.grid.rows && !arena->failed; p++) {
        const tk_marginal *parameter = &model->parameters[p];
        const tk_convergence *found = &parameter->convergence;
        if ((parameter->role == TK_GROUP_EFFECT) != of_groups)
            continue;
        fill_marginal(&table.grid, row, parameter->name, parameter);
        rhat[row] = tk_cell_of(arena, found->rhat, NAN, 3);
        bulk[row] = tk_cell_of(
            arena, tail ? found->ess_bulk : fmin(found->ess_bulk, found->ess_tail), NAN, 0);
        if (tail)
            tail[row] = tk_cell_of(arena, found->ess_tail, NAN, 0);
        row++;
    }
    return table;
}

tk_titled_grid tk_prediction_grid(const tokui_result *result, size_t most, tk_arena *arena)
{
    const tk_model_result *model = tk_predictor_of(result);
    tk_titled_grid table = {
        result->averaged
            ? tk_arena_printf(arena, "Predictions, averaged by %s (± is the Monte Carlo error)",
                              model->name)
            : "Predictions (± is the Monte Carlo error)",
        {.arena = arena, .rows = tk_min_size(model->prediction_count, most)}};
    bool observed = false;
    for (size_t p = 0; p < table.grid.rows; p++)
        observed |= !isnan(model->predictions[p].log_density.value);
    if (table.grid.rows == 0)
        return table;
    add_marginal_columns(&table.grid, result->level);
    tk_cell *density = observed ? tk_grid_column(&table.grid, "log density") : NULL;
    for (size_t p = 0; p < table.grid.rows && !arena->failed; p++) {
        const tk_prediction *row = &model->predictions[p];
        fill_marginal(&table.grid, p,
                      tk_arena_printf(arena, "%s, row %zu", row->response.name, row->row + 1),
                      &row->response);
        if (density)
            density[p] = tk_cell_of(arena, row->log_density.value, row->log_density.mcse, 3);
    }
    return table;
}
