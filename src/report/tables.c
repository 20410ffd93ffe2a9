#include "report/tables.h"

#include <math.h>

#include "report/verdict.h"
#include "result/doubtful.h"

typedef struct column {
    const char *title;
    tk_quantity quantity;
    int decimals;
    enum { BARE, WITH_MCSE, WITH_SE, ONLY_MCSE, ONLY_SE } shows;
} column;

static const struct {
    const char *title;
    column columns[11];
} TABLES[TK_CRITERIA_TABLES] = {
    {"Prediction (higher elpd is better; ± is the sampling error, mcse the Monte Carlo error)",
     {{"elpd_loo", TK_ELPD_LOO, 1, WITH_SE},
      {"mcse", TK_ELPD_LOO, 2, ONLY_MCSE},
      {"elpd_kfold", TK_ELPD_KFOLD, 1, WITH_SE},
      {"elpd_group", TK_ELPD_GROUP, 1, WITH_SE},
      {"elpd_future", TK_ELPD_FUTURE, 1, WITH_SE},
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
    if (shown->shows >= ONLY_MCSE)
        return tk_cell_of(arena,
                          isnan(value)              ? NAN
                          : shown->shows == ONLY_SE ? estimate->se
                                                    : estimate->mcse,
                          NAN, shown->decimals);
    return tk_marked(tk_cell_of(arena, value, negligible ? NAN : error, shown->decimals), model,
                     shown->quantity, arena);
}

tk_titled_grid tk_model_grid(const char *title, const tokui_result *result, const tk_labels *labels,
                             tk_arena *arena)
{
    tk_titled_grid table = {title, {.arena = arena, .rows = result->model_count}};
    tk_cell *cells = tk_grid_column(&table.grid, "");
    for (size_t m = 0; cells && m < result->model_count; m++)
        cells[m].value = result->model_count > 1 ? labels->of[m] : "";
    return table;
}

/* Those of the columns, up to one without a title, that some model has. */
static void add_columns(tk_grid *grid, const tokui_result *result, const column *columns)
{
    for (const column *shown = columns; shown->title; shown++) {
        tk_cell *cells =
            is_worth_showing(result, shown) ? tk_grid_column(grid, shown->title) : NULL;
        for (size_t m = 0; cells && m < result->model_count; m++)
            cells[m] = cell_of(&result->models[m], shown, grid->arena);
    }
}

tk_titled_grid tk_criteria_grid(const tokui_result *result, const tk_labels *labels,
                                tk_criteria_table which, tk_arena *arena)
{
    tk_titled_grid table = tk_model_grid(TABLES[which].title, result, labels, arena);
    add_columns(&table.grid, result, TABLES[which].columns);
    return table;
}

static const char *summary_title(const tokui_result *result, bool has_evidence, tk_arena *arena)
{
    const tk_model_result *best = result->best_prediction;
    if (result->command == TK_PREDICT)
        return "Weights (± is the Monte Carlo error)";
    if (result->command == TK_EVIDENCE)
        return "Evidence (a lower free energy is better; ± is the Monte Carlo error)";
    if (!best || result->model_count == 1)
        return best ? "Criteria (± is the Monte Carlo error, se the sampling error)"
                    : "Criteria (± is the Monte Carlo error)";
    return tk_arena_printf(arena, "Higher %s %s better (± Monte Carlo error; se sampling error)",
                           tk_quantity_keys[tk_ranking_elpd(best)],
                           has_evidence ? "and lower free energy F are" : "is");
}

tk_titled_grid tk_summary_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena)
{
    static const column EVIDENCE[] = {{"F", TK_FREE_ENERGY, 2, WITH_MCSE},
                                      {"probability", TK_PROBABILITY, 2, WITH_MCSE},
                                      {"WBIC", TK_WBIC, 1, WITH_MCSE},
                                      {"lambda", TK_LAMBDA_HAT, 2, WITH_MCSE},
                                      {"local lambda", TK_LOCAL_LAMBDA, 2, WITH_MCSE},
                                      {0}};
    static const column DIFFERENCE[] = {
        {"elpd diff", TK_ELPD_DIFF, 1, WITH_MCSE}, {"se", TK_ELPD_DIFF, 1, ONLY_SE}, {0}};
    static const column DIAGNOSTICS[] = {{"p_loo", TK_P_LOO, 1, BARE},
                                         {"Pareto k", TK_MAX_PARETO_K, 2, BARE},
                                         {"stacking", TK_STACKING_WEIGHT, 2, WITH_MCSE},
                                         {0}};
    const tk_quantity elpd =
        tk_ranking_elpd(result->best_prediction ? result->best_prediction : result->models);
    const bool has_evidence =
        is_worth_showing(result, &EVIDENCE[0]) || is_worth_showing(result, &EVIDENCE[2]);
    const bool is_alone = result->model_count == 1 || !result->best_prediction;
    tk_titled_grid table =
        tk_model_grid(summary_title(result, has_evidence, arena), result, labels, arena);
    if (is_alone || !has_evidence)
        add_columns(&table.grid, result,
                    (column[]){{tk_quantity_keys[elpd], elpd, 1, WITH_MCSE},
                               {is_alone ? "se" : NULL, elpd, 1, ONLY_SE},
                               {0}});
    add_columns(&table.grid, result, DIFFERENCE);
    add_columns(&table.grid, result, (column[]){{"test loss", TK_TEST_LOSS, 4, WITH_MCSE}, {0}});
    if (result->model_count == 1 || !has_evidence)
        add_columns(&table.grid, result, DIAGNOSTICS + (elpd == TK_ELPD_LOO ? 0 : 2));
    add_columns(&table.grid, result,
                (column[]){{is_alone ? "free energy" : "F", TK_FREE_ENERGY, 2, WITH_MCSE}, {0}});
    add_columns(&table.grid, result, EVIDENCE + 1);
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
    table = tk_model_grid(table.title, result, labels, arena);
    for (size_t c = 0; c < sizeof COLUMNS / sizeof *COLUMNS; c++) {
        const tk_estimate base = tk_energy_under(best, COLUMNS[c].quantity);
        tk_cell *cells = tk_grid_column(&table.grid, COLUMNS[c].title);
        for (size_t m = 0; cells && m < result->model_count; m++) {
            const tk_estimate own = tk_energy_under(&result->models[m], COLUMNS[c].quantity);
            cells[m] = tk_cell_of(arena, base.value - own.value,
                                  &result->models[m] == best ? 0 : hypot(base.mcse, own.mcse), 2);
        }
    }
    return table;
}

int tk_decimals_for(double sd)
{
    return sd > 0 && isfinite(sd) ? (int)fmax(0, 2 - floor(log10(sd))) : 0;
}
