#include "report/tables.h"

#include <math.h>

#include "base/special.h"
#include "report/verdict.h"
#include "result/doubts.h"

typedef struct column {
    const char *title;
    tk_quantity quantity;
    int decimals;
    enum { BARE, WITH_MCSE, WITH_SE, ONLY_MCSE } shows;
} column;

static const struct {
    const char *title;
    column columns[10];
} TABLES[TK_CRITERIA_TABLES] = {
    {"Prediction (higher elpd is better; ± is the sampling error, mcse the Monte Carlo error)",
     {{"elpd_loo", TK_ELPD_LOO, 1, WITH_SE},
      {"mcse", TK_ELPD_LOO, 2, ONLY_MCSE},
      {"elpd_kfold", TK_ELPD_KFOLD, 1, WITH_SE},
      {"elpd_group", TK_ELPD_GROUP, 1, WITH_SE},
      {"difference", TK_ELPD_DIFF, 1, WITH_SE},
      {"p_loo", TK_P_LOO, 1, BARE},
      {"Pareto k", TK_MAX_PARETO_K, 2, BARE},
      {"stacking", TK_STACKING_WEIGHT, 2, BARE}}},
    {"Loss per observation (lower is better; ± is the Monte Carlo error)",
     {{"training", TK_TRAINING_LOSS, 4, WITH_MCSE},
      {"cross-validation", TK_CV_LOSS, 4, WITH_MCSE},
      {"WAIC", TK_WAIC_LOSS, 4, WITH_MCSE},
      {"test", TK_TEST_LOSS, 4, WITH_MCSE},
      {"nu", TK_NU_HAT, 2, WITH_MCSE}}},
    {"Evidence (nats; lower is better; ± is the Monte Carlo error)",
     {{"free energy", TK_FREE_ENERGY, 2, WITH_MCSE},
      {"probability", TK_PROBABILITY, 2, WITH_MCSE},
      {"WBIC", TK_WBIC, 2, WITH_MCSE},
      {"lambda", TK_LAMBDA_HAT, 2, WITH_MCSE},
      {"local lambda", TK_LOCAL_LAMBDA, 2, WITH_MCSE},
      {"sBIC", TK_SBIC, 1, BARE},
      {"BIC", TK_BIC, 1, BARE},
      {"AIC", TK_AIC, 1, BARE}}}};

static bool is_worth_showing(const tokui_result *result, const column *shown)
{
    const tk_quantity q = shown->quantity;
    if (result->model_count == 1 &&
        (q == TK_ELPD_DIFF || q == TK_STACKING_WEIGHT || q == TK_PROBABILITY))
        return false;
    bool any = false;
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_entry *entry = &result->models[m].entries[q];
        any |= entry->applies && !entry->reason &&
               (shown->shows != ONLY_MCSE || entry->estimate.mcse > 0);
    }
    return any;
}

tk_cell tk_marked(tk_cell cell, const tk_model_result *model, tk_quantity quantity, tk_arena *arena)
{
    if (cell.value && tk_is_doubtful(model, quantity))
        cell.value = tk_arena_printf(arena, "? %s", cell.value);
    return cell;
}

static tk_cell cell_of(const tk_model_result *model, const column *shown, tk_arena *arena)
{
    const tk_estimate *estimate = &model->entries[shown->quantity].estimate;
    const double value = tk_result_value(model, shown->quantity);
    const double error = shown->shows == WITH_MCSE ? estimate->mcse
                         : shown->shows == WITH_SE ? estimate->se
                                                   : NAN;
    /* A probability that shows as 0.00 needs no error beside it. */
    const bool negligible = shown->quantity == TK_PROBABILITY && error < 0.005;
    const tk_cell cell =
        tk_cell_of(arena, shown->shows == ONLY_MCSE && !isnan(value) ? estimate->mcse : value,
                   negligible ? NAN : error, shown->decimals);
    return shown->shows == ONLY_MCSE ? cell : tk_marked(cell, model, shown->quantity, arena);
}

tk_titled_grid tk_criteria_grid(const tokui_result *result, const tk_labels *labels,
                                tk_criteria_table which, tk_arena *arena)
{
    tk_titled_grid table = {TABLES[which].title, {.arena = arena, .rows = result->model_count}};
    tk_cell *cells = tk_grid_column(&table.grid, "");
    for (size_t m = 0; cells && m < result->model_count; m++)
        cells[m].value = result->model_count > 1 ? labels->of[m] : "";
    for (const column *shown = TABLES[which].columns; shown->title; shown++) {
        cells = is_worth_showing(result, shown) ? tk_grid_column(&table.grid, shown->title) : NULL;
        for (size_t m = 0; cells && m < result->model_count; m++)
            cells[m] = cell_of(&result->models[m], shown, arena);
    }
    return table;
}

tk_titled_grid tk_sensitivity_grid(const tokui_result *result, const tk_labels *labels,
                                   tk_arena *arena)
{
    static const column COLUMNS[] = {{"half as wide", TK_NARROWER_ENERGY, 2, WITH_MCSE},
                                     {"as given", TK_FREE_ENERGY, 2, WITH_MCSE},
                                     {"twice as wide", TK_WIDER_ENERGY, 2, WITH_MCSE}};
    const tk_model_result *best = result->best_evidence;
    tk_titled_grid table = {"Log Bayes factors against the best, under priors of other widths",
                            {.arena = arena, .rows = result->model_count}};
    if (!best || result->model_count < 2 ||
        !(is_worth_showing(result, &COLUMNS[0]) || is_worth_showing(result, &COLUMNS[2])))
        return table;
    tk_cell *cells = tk_grid_column(&table.grid, "");
    for (size_t m = 0; cells && m < result->model_count; m++)
        cells[m].value = labels->of[m];
    for (size_t c = 0; c < sizeof COLUMNS / sizeof *COLUMNS; c++) {
        const tk_estimate base = tk_energy_under(best, COLUMNS[c].quantity);
        cells = tk_grid_column(&table.grid, COLUMNS[c].title);
        for (size_t m = 0; cells && m < result->model_count; m++) {
            const tk_estimate own = tk_energy_under(&result->models[m], COLUMNS[c].quantity);
            cells[m] = tk_cell_of(arena, base.value - own.value,
                                  &result->models[m] == best ? 0 : hypot(base.mcse, own.mcse), 2);
        }
    }
    return table;
}

int tk_decimals_for(double spread)
{
    return spread > 0 && isfinite(spread) ? (int)fmax(0, 2 - floor(log10(spread))) : 0;
}

static int decimals_for(const tk_marginal *marginal)
{
    return tk_decimals_for(marginal->sd.value > 0 ? marginal->sd.value : fabs(marginal->q50.value));
}

static void add_marginal_columns(tk_grid *grid, const char *title)
{
    const char *const titles[] = {title, "mean", "sd", "5%", "50%", "95%"};
    for (size_t c = 0; c < sizeof titles / sizeof *titles; c++)
        tk_grid_column(grid, titles[c]);
}

static void fill_marginal(tk_grid *grid, size_t row, const char *name, const tk_marginal *marginal)
{
    const tk_estimate values[] = {marginal->mean, marginal->sd, marginal->q05, marginal->q50,
                                  marginal->q95};
    grid->cells[0][row].value = name;
    for (size_t c = 0; c < sizeof values / sizeof *values; c++)
        grid->cells[1 + c][row] = tk_cell_of(grid->arena, values[c].value,
                                             c == 0 ? values[c].mcse : NAN, decimals_for(marginal));
}

tk_titled_grid tk_parameter_grid(const tk_model_result *model, size_t most, tk_arena *arena)
{
    tk_titled_grid table = {"Posterior (± is the Monte Carlo error)",
                            {.arena = arena, .rows = tk_min_size(model->parameter_count, most)}};
    if (table.grid.rows == 0)
        return table;
    add_marginal_columns(&table.grid, "");
    tk_cell *rhat = tk_grid_column(&table.grid, "R-hat");
    tk_cell *bulk = tk_grid_column(&table.grid, "bulk ESS");
    tk_cell *tail = tk_grid_column(&table.grid, "tail ESS");
    for (size_t p = 0; p < table.grid.rows && !arena->failed; p++) {
        const tk_marginal *parameter = &model->parameters[p];
        fill_marginal(&table.grid, p, parameter->name, parameter);
        rhat[p] = tk_cell_of(arena, parameter->convergence.rhat, NAN, 3);
        bulk[p] = tk_cell_of(arena, parameter->convergence.ess_bulk, NAN, 0);
        tail[p] = tk_cell_of(arena, parameter->convergence.ess_tail, NAN, 0);
    }
    return table;
}

tk_titled_grid tk_prediction_grid(const tk_model_result *model, size_t most, tk_arena *arena)
{
    tk_titled_grid table = {"Predictive distribution of new rows (± is the Monte Carlo error)",
                            {.arena = arena, .rows = tk_min_size(model->prediction_count, most)}};
    bool observed = false;
    for (size_t p = 0; p < table.grid.rows; p++)
        observed |= !isnan(model->predictions[p].log_density.value);
    if (table.grid.rows == 0)
        return table;
    add_marginal_columns(&table.grid, "");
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
