/* A simulation's tables, and their place among its paragraphs. */
#include <math.h>

#include "report/simulation/simulation.h"

static const char *const CHOOSER_TITLES[TK_CHOOSERS] = {"G", "T",    "C",    "W",   "LOO",
                                                        "F", "WBIC", "sBIC", "BIC", "AIC"};

/* Columns that are no measure. */
enum { THEORY_ERROR = TK_MEASURE_COUNT, THEORY_ENERGY, THEORY_LAMBDA, CORRELATION };

typedef struct column {
    const char *title;
    size_t shows;
    int decimals;
} column;

static const struct {
    const char *title;
    column columns[7];
} TABLES[] = {
    {"Loss per observation, less the truth's (± is the standard error over the data sets)",
     {{"generalisation", TK_G_ERROR, 4},
      {"training", TK_T_ERROR, 4},
      {"cross-validation", TK_C_ERROR, 4},
      {"WAIC", TK_W_ERROR, 4},
      {"λ / n", THEORY_ERROR, 4}}},
    {"Evidence, less the truth's loss (nats; the theory holds up to a constant)",
     {{"free energy", TK_F_EXCESS, 2},
      {"WBIC", TK_WBIC_EXCESS, 2},
      {"sBIC", TK_SBIC_EXCESS, 2},
      {"BIC", TK_BIC_EXCESS, 2},
      {"theory", THEORY_ENERGY, 2}}},
    {"Learning coefficient λ and singular fluctuation ν",
     {{"λ in theory", THEORY_LAMBDA, 2},
      {"from G + C", TK_LAMBDA_OF_ERRORS, 2},
      {"at WBIC's β", TK_LAMBDA_OF_VARIANCE, 2},
      {"ν", TK_NU, 2},
      {"corr(G, C)", CORRELATION, 2}}},
    {"Renormalised posterior (the last two tend to 2ν)",
     {{"<t>", TK_MEAN_T, 2}, {"<√t ξ>", TK_MEAN_ROOT_T_XI, 2}, {"Fluc", TK_FLUCTUATION, 2}}},
    {"What the asymptotic expansions leave over, times n (it tends to 0)",
     {{"G", TK_G_RESIDUAL, 2},
      {"T", TK_T_RESIDUAL, 2},
      {"C", TK_C_RESIDUAL, 2},
      {"W", TK_W_RESIDUAL, 2},
      {"<t>", TK_MEAN_T_RESIDUAL, 2}}}};

/* Rows go by size and then candidate, so that rivals stand together. */
static tk_titled_grid start_table(const tokui_simulation *result, const tk_labels *labels,
                                  const char *title, tk_arena *arena)
{
    const size_t models = result->candidates->model_count;
    tk_titled_grid table = {title, {.arena = arena, .rows = models * result->size_count}};
    tk_cell *cells = tk_grid_column(&table.grid, "");
    for (size_t r = 0; cells && r < table.grid.rows; r++) {
        const size_t n = result->sizes[r / models];
        cells[r].value = models == 1 ? tk_arena_printf(arena, "n=%zu", n)
                         : result->size_count == 1
                             ? labels->of[r]
                             : tk_arena_printf(arena, "n=%zu, %s", n, labels->of[r % models]);
    }
    return table;
}

static tk_mean value_of(const tokui_simulation *result, size_t r, size_t shows)
{
    const size_t model = r % result->candidates->model_count,
                 size = r / result->candidates->model_count;
    const tk_theory *theory = &result->theory[model];
    const double n = (double)result->sizes[size];
    switch (shows) {
    case THEORY_ERROR:
        return (tk_mean){theory->lambda / n, NAN};
    case THEORY_ENERGY:
        return (tk_mean){tk_theory_free_energy(theory, n), NAN};
    case THEORY_LAMBDA:
        return (tk_mean){theory->lambda, NAN};
    case CORRELATION:
        return tk_row_of(result, model, size)->correlation;
    default:
        return tk_row_of(result, model, size)->of[shows];
    }
}

static void add_column(const tokui_simulation *result, const column *shown, tk_grid *grid)
{
    const bool is_theory = shown->shows >= THEORY_ERROR && shown->shows <= THEORY_LAMBDA;
    bool any = false;
    for (size_t r = 0; r < grid->rows; r++)
        any |= !isnan(value_of(result, r, shown->shows).value);
    tk_cell *cells = any ? tk_grid_column(grid, shown->title) : NULL;
    for (size_t r = 0; cells && r < grid->rows; r++) {
        const tk_mean mean = value_of(result, r, shown->shows);
        cells[r] = tk_cell_of(grid->arena, mean.value, mean.se, shown->decimals);
        if (is_theory && !isnan(mean.value) && cells[r].value &&
            !result->theory[r % result->candidates->model_count].exact)
            cells[r].value = tk_arena_printf(grid->arena, "≤ %s", cells[r].value);
    }
}

static tk_titled_grid picks_table(const tokui_simulation *result, const tk_labels *labels,
                                  tk_arena *arena)
{
    const size_t models = result->candidates->model_count;
    const char *title = tk_arena_printf(arena,
                                        "Picks, in %% of the data sets (± %.0f at most; G, which "
                                        "only a simulation knows, is the ideal)",
                                        ceil(50 / sqrt((double)result->repeats + 4)));
    tk_titled_grid table = start_table(result, labels, title, arena);
    for (size_t m = 0; m < TK_CHOOSERS; m++) {
        bool any = false;
        for (size_t size = 0; size < result->size_count; size++)
            any |= !isnan(tk_row_of(result, 0, size)->picked[m].value);
        tk_cell *cells = any ? tk_grid_column(&table.grid, CHOOSER_TITLES[m]) : NULL;
        for (size_t r = 0; cells && r < table.grid.rows; r++)
            cells[r] = tk_cell_of(
                arena, 100 * tk_row_of(result, r % models, r / models)->picked[m].value, NAN, 0);
    }
    return table;
}

void tk_document_simulation(const tokui_simulation *result, tk_document *document)
{
    tk_arena *arena = document->arena;
    const tk_labels labels = tk_labels_of(result->candidates, arena);
    tk_text text = {0};
    if (arena->failed)
        return;
    tk_simulation_heading(result, &labels, &text);
    tk_document_say(document, TK_HEADING, &text);
    for (size_t t = 0; t < sizeof TABLES / sizeof *TABLES; t++) {
        tk_titled_grid table = start_table(result, &labels, TABLES[t].title, arena);
        for (const column *shown = TABLES[t].columns; shown->title; shown++)
            add_column(result, shown, &table.grid);
        tk_document_table(document, table, 0);
    }
    if (result->candidates->model_count > 1)
        tk_document_table(document, picks_table(result, &labels, arena), 0);
    tk_simulation_verdict(result, &labels, &text);
    tk_document_say(document, TK_VERDICT, &text);
    tk_simulation_notes(result, &labels, &text);
    tk_document_say(document, TK_SMALL_PRINT, &text);
}

tokui_status tokui_simulation_text(const tokui_simulation *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_arena arena = {0};
    tk_document document = {.arena = &arena};
    tk_document_simulation(result, &document);
    return tk_document_finish(&document, text, err);
}
