#include "report/loo.h"

#include <math.h>

#include "result/reliability.h"

enum { ALWAYS_LISTED = 3, MAX_LISTED = 5 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void write_draws(const tk_model_result *model, tk_text *text)
{
    if (model->chains > 1)
        tk_text_printf(text, "%zu chains of ", model->chains);
    tk_text_printf(text, "%zu draws\n", model->draws);
}

void tk_loo_heading(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    const tk_model_result *first = result->models;
    bool alike = true;
    for (size_t m = 1; m < result->model_count; m++)
        alike &=
            result->models[m].chains == first->chains && result->models[m].draws == first->draws;
    if (result->model_count == 1 || labels->shared)
        tk_text_printf(text, "%s: ", labels->shared ? labels->shared : first->name);
    if (result->grouped_observations)
        tk_text_printf(text, "%zu observations, left out in %zu group%s",
                       result->grouped_observations, result->n, plural(result->n));
    else
        tk_text_printf(text, "%zu observation%s", result->n, plural(result->n));
    tk_text_printf(text, alike ? ", " : "\n");
    if (alike)
        write_draws(first, text);
    for (size_t m = 0; m < result->model_count && result->model_count > 1; m++) {
        if (labels->numbered)
            tk_text_printf(text, "%s is %s\n", labels->of[m], result->models[m].name);
        if (!alike) {
            tk_text_printf(text, "%s: ", labels->of[m]);
            write_draws(&result->models[m], text);
        }
    }
}

static void add_quantity(tk_grid *grid, const tokui_result *result, const char *title,
                         tk_quantity quantity, int decimals)
{
    tk_cell *cells = tk_grid_column(grid, title);
    for (size_t m = 0; cells && m < result->model_count; m++) {
        const tk_model_result *model = &result->models[m];
        const double se = quantity == TK_ELPD_WAIC ? model->entries[quantity].estimate.se : NAN;
        cells[m] =
            tk_marked(tk_cell_of(grid->arena, tk_result_value(model, quantity), se, decimals),
                      model, quantity, grid->arena);
    }
}

tk_titled_grid tk_waic_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena)
{
    const bool several = result->model_count > 1;
    tk_titled_grid table =
        tk_model_grid(several ? "WAIC, and other weights" : "WAIC", result, labels, arena);
    if (!result->best_prediction)
        return table;
    add_quantity(&table.grid, result, "elpd_waic", TK_ELPD_WAIC, 1);
    add_quantity(&table.grid, result, "p_waic", TK_P_WAIC, 1);
    if (several) {
        add_quantity(&table.grid, result, "pseudo-BMA", TK_PSEUDO_BMA_WEIGHT, 2);
        add_quantity(&table.grid, result, "pseudo-BMA+", TK_PSEUDO_BMA_PLUS_WEIGHT, 2);
    }
    return table;
}

tk_titled_grid tk_pareto_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena)
{
    static const char *const TITLES[TK_K_CLASSES] = {"good", "bad", "very bad", "no fit"};
    tk_titled_grid table = tk_model_grid(
        "Counts by Pareto k (good up to the threshold, very bad above 1)", result, labels, arena);
    if (!result->best_prediction)
        return table;
    add_quantity(&table.grid, result, "threshold", TK_K_THRESHOLD, 2);
    tk_cell *counts[TK_K_CLASSES];
    for (size_t c = 0; c < TK_K_CLASSES; c++)
        counts[c] = tk_grid_column(&table.grid, TITLES[c]);
    tk_cell *least = tk_grid_column(&table.grid, "least ESS of the good");
    for (size_t m = 0; m < result->model_count && !arena->failed; m++) {
        tk_reliability r;
        const bool known = tk_reliability_of(&result->models[m], result->n, &r);
        for (size_t c = 0; c < TK_K_CLASSES; c++)
            counts[c][m] = tk_cell_of(arena, known ? (double)r.counts[c] : NAN, NAN, 0);
        least[m] = tk_cell_of(arena, r.least_n_eff, NAN, 0);
    }
    return table;
}

static size_t count_listed(const tokui_result *result, const tk_model_result *model,
                           tk_reliability *r)
{
    tk_reliability_of(model, result->n, r);
    size_t listed = r->counts[TK_K_BAD] + r->counts[TK_K_VERY_BAD];
    listed = result->model_count == 1 && listed < ALWAYS_LISTED ? ALWAYS_LISTED : listed;
    listed = listed < MAX_LISTED ? listed : MAX_LISTED;
    return listed < r->worst_count ? listed : r->worst_count;
}

static const struct {
    const char *title;
    tk_series series;
    int decimals;
} WORST_COLUMNS[] = {{"Pareto k", TK_POINTWISE_PARETO_K, 2},
                     {"elpd_loo", TK_POINTWISE_ELPD_LOO, 2},
                     {"p_loo", TK_POINTWISE_P_LOO, 2},
                     {"ESS", TK_POINTWISE_N_EFF, 0}};
enum { WORST_COLUMN_COUNT = sizeof WORST_COLUMNS / sizeof *WORST_COLUMNS };

static void fill_worst(tk_grid *grid, size_t row, const char *owner, const tk_model_result *model,
                       size_t i)
{
    const char *before = owner ? owner : "", *between = owner ? ": " : "";
    grid->cells[0][row].value =
        model->labels ? tk_arena_printf(grid->arena, "%s%s%s", before, between, model->labels[i])
                      : tk_arena_printf(grid->arena, "%s%sobservation %zu", before, between, i + 1);
    for (size_t c = 0; c < WORST_COLUMN_COUNT; c++)
        grid->cells[1 + c][row] =
            tk_cell_of(grid->arena, model->pointwise[WORST_COLUMNS[c].series][i], NAN,
                       WORST_COLUMNS[c].decimals);
}

tk_titled_grid tk_worst_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena)
{
    tk_titled_grid table = {"Highest Pareto k", {.arena = arena}};
    tk_reliability r;
    for (size_t m = 0; m < result->model_count; m++)
        table.grid.rows += count_listed(result, &result->models[m], &r);
    if (table.grid.rows == 0)
        return table;
    tk_grid_column(&table.grid, "");
    for (size_t c = 0; c < WORST_COLUMN_COUNT; c++)
        tk_grid_column(&table.grid, WORST_COLUMNS[c].title);
    for (size_t m = 0, row = 0; m < result->model_count && !arena->failed; m++) {
        const size_t listed = count_listed(result, &result->models[m], &r);
        for (size_t w = 0; w < listed; w++)
            fill_worst(&table.grid, row++, result->model_count > 1 ? labels->of[m] : NULL,
                       &result->models[m], r.worst[w]);
    }
    return table;
}

void tk_json_reliability(tk_json *json, json_t *object, const tk_model_result *model, size_t n)
{
    static const char *const KEYS[TK_K_CLASSES] = {"good", "bad", "very_bad", "no_fit"};
    tk_reliability r;
    if (!tk_reliability_of(model, n, &r))
        return;
    json_t *table = tk_json_add(json, object, "pareto_k_table", json_object());
    for (size_t c = 0; c < TK_K_CLASSES; c++)
        tk_json_count(json, table, KEYS[c], r.counts[c]);
    tk_json_number(json, table, "least_n_eff", r.least_n_eff);
    json_t *list = tk_json_add(json, object, "worst", json_array());
    for (size_t w = 0; w < r.worst_count; w++) {
        json_t *item = tk_json_add(json, list, NULL, json_object());
        tk_json_count(json, item, "observation", r.worst[w] + 1);
        tk_json_text(json, item, "label", model->labels ? model->labels[r.worst[w]] : NULL);
        for (size_t c = 0; c < WORST_COLUMN_COUNT; c++)
            tk_json_number(json, item, tk_series_keys[WORST_COLUMNS[c].series],
                           model->pointwise[WORST_COLUMNS[c].series][r.worst[w]]);
    }
}
