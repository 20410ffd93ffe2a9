/* A simulation's tables, and their place among its paragraphs. */
#include <math.h>

#include "report/simulation/simulation.h"

static const char *const CRITERION_TITLES[TK_SELECTION_CRITERIA] = {
    "G", "T", "C", "W", "LOO", "F", "WBIC", "sBIC", "BIC", "AIC"};

/* Columns that are no measure. Those up to THEORY_LAMBDA are bounds where lambda is one. */
enum {
    THEORY_ERROR = TK_MEASURE_COUNT,
    THEORY_ENERGY,
    THEORY_LAMBDA,
    THEORY_NU,
    CORRELATION,
    CV_BIAS,
    WAIC_BIAS,
    T_BELOW
};

typedef struct column {
    const char *title;
    size_t shows;
    int decimals;
} column;

/* When a table is shown. One of losses is against the truth, the best parameter, or both. */
typedef enum occasion { ALWAYS, OF_LOSSES, IF_FIXED, IF_ALONE } occasion;

typedef struct listing {
    occasion when;
    const char *title, *remark;
    column columns[7];
} listing;

static const listing TABLES[] = {
    {OF_LOSSES,
     "Loss per observation",
     " (± is the standard error over the data sets)",
     {{"generalisation", TK_G_ERROR, 4},
      {"training", TK_T_ERROR, 4},
      {"cross-validation", TK_C_ERROR, 4},
      {"WAIC", TK_W_ERROR, 4},
      {"λ / n", THEORY_ERROR, 4}}},
    {IF_FIXED,
     "By how much the criteria exceed G",
     ", times n",
     {{"cross-validation", CV_BIAS, 2}, {"WAIC", WAIC_BIAS, 2}}},
    {OF_LOSSES,
     "Evidence",
     " (nats; the theory holds up to a constant)",
     {{"free energy", TK_F_EXCESS, 2},
      {"WBIC", TK_WBIC_EXCESS, 2},
      {"sBIC", TK_SBIC_EXCESS, 2},
      {"BIC", TK_BIC_EXCESS, 2},
      {"theory", THEORY_ENERGY, 2}}},
    {ALWAYS,
     "Learning coefficient λ and singular fluctuation ν",
     "",
     {{"λ in theory", THEORY_LAMBDA, 2},
      {"from G + C", TK_LAMBDA_OF_ERRORS, 2},
      {"at WBIC's β", TK_LAMBDA_OF_VARIANCE, 2},
      {"ν", TK_NU, 2},
      {"tr(IJ⁻¹)/2", THEORY_NU, 2},
      {"corr(G, C)", CORRELATION, 2}}},
    {ALWAYS,
     "Renormalised posterior",
     " (<√t ξ> and β Fluc tend to 2ν)",
     {{"<t>", TK_MEAN_T, 2}, {"<√t ξ>", TK_MEAN_ROOT_T_XI, 2}, {"Fluc", TK_FLUCTUATION, 2}}},
    {IF_ALONE,
     "The law of t = nK",
     ": % of the draws below each quantile of its limit",
     {{"10%", T_BELOW, 1}, {"50%", T_BELOW + 1, 1}, {"90%", T_BELOW + 2, 1}}},
    {ALWAYS,
     "What the asymptotic expansions leave over",
     ", times n (it tends to 0)",
     {{"G", TK_G_RESIDUAL, 2},
      {"T", TK_T_RESIDUAL, 2},
      {"C", TK_C_RESIDUAL, 2},
      {"W", TK_W_RESIDUAL, 2},
      {"<t>", TK_MEAN_T_RESIDUAL, 2}}}};

/* Rows go by size and then candidate, so that the candidates of one n stand together. */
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

static const tk_row *row_at(const tokui_simulation *result, size_t r)
{
    const size_t models = result->candidates->model_count;
    return tk_row_of(result, r % models, r / models);
}

static tk_mean times(double factor, tk_mean mean)
{
    return (tk_mean){factor * mean.value, factor * mean.se};
}

/* Against the truth, the theory is shown only for a model that contains it. */
static tk_mean value_of(const tokui_simulation *result, size_t r, size_t shows, bool against_best)
{
    const size_t size = r / result->candidates->model_count;
    const tk_row *row = row_at(result, r);
    const double n = (double)result->sizes[size];
    const bool is_apart = !tk_has_theory(row, against_best);
    switch (shows) {
    case THEORY_ERROR:
        return (tk_mean){is_apart ? NAN : tk_theory_g_cumulant(result, row, 1) / n, NAN};
    case THEORY_ENERGY:
        return (tk_mean){is_apart ? NAN : tk_theory_free_energy(&row->theory, n), NAN};
    case THEORY_LAMBDA:
        return (tk_mean){row->theory.lambda, NAN};
    case THEORY_NU:
        return row->theory.nu;
    case CORRELATION:
        return row->correlation;
    case CV_BIAS:
        return times(n, row->cv_bias);
    case WAIC_BIAS:
        return times(n, row->waic_bias);
    default:
        return shows >= T_BELOW ? times(100, row->law.below[shows - T_BELOW])
               : shows < TK_LOSSES && against_best && tk_shares_baseline(result)
                   ? row->against_best[shows]
                   : row->of[shows];
    }
}

static void add_column(const tokui_simulation *result, const column *shown, bool against_best,
                       tk_grid *grid)
{
    const bool is_theory = shown->shows >= THEORY_ERROR && shown->shows <= THEORY_LAMBDA;
    bool any = false;
    for (size_t r = 0; r < grid->rows; r++)
        any |= !isnan(value_of(result, r, shown->shows, against_best).value);
    const bool is_tempered = shown->shows == THEORY_ERROR && result->beta != 1;
    tk_cell *cells = any ? tk_grid_column(grid, is_tempered ? "theory" : shown->title) : NULL;
    for (size_t r = 0; cells && r < grid->rows; r++) {
        const tk_mean mean = value_of(result, r, shown->shows, against_best);
        cells[r] = tk_cell_of(grid->arena, mean.value, mean.se, shown->decimals);
        if (is_theory && !isnan(mean.value) && cells[r].value && !row_at(result, r)->theory.exact)
            cells[r].value = tk_arena_printf(grid->arena, "≤ %s", cells[r].value);
    }
}

/* Where several models have been shown against the truth, `against_best` leaves out those for
 * which that is the same. */
static void add_table(const tokui_simulation *result, const tk_labels *labels, const listing *shown,
                      bool against_best, tk_document *document)
{
    const bool of_losses = shown->when == OF_LOSSES;
    const bool is_second = of_losses && against_best && tk_shares_baseline(result);
    const char *title = tk_arena_printf(
        document->arena, "%s%s%s%s", shown->title, of_losses ? ", less " : "",
        of_losses ? tk_baseline_words(result, against_best) : "", is_second ? "" : shown->remark);
    tk_titled_grid table = start_table(result, labels, title, document->arena);
    for (const column *own = shown->columns; own->title; own++)
        add_column(result, own, against_best, &table.grid);
    size_t kept = 0;
    for (size_t r = 0; r < table.grid.rows; r++) {
        if (is_second && row_at(result, r)->containment != TK_MISSES_TRUTH)
            continue;
        for (size_t c = 0; c < table.grid.columns; c++)
            table.grid.cells[c][kept] = table.grid.cells[c][r];
        kept++;
    }
    table.grid.rows = kept;
    if (kept > 0)
        tk_document_table(document, table, 0);
}

/* Of a lone candidate, at the largest n. */
static tk_titled_grid cumulants_table(const tokui_simulation *result, tk_arena *arena)
{
    static const char *const TITLES[][2] = {{"n G(α)", "theory"}, {"n T(α)", "theory"}};
    const size_t size = result->size_count - 1;
    const tk_row *row = tk_row_of(result, 0, size);
    tk_titled_grid table = {
        tk_arena_printf(arena, "Cumulant functions at n = %zu", result->sizes[size]),
        {.arena = arena, .rows = TK_ALPHAS}};
    tk_cell *cells = tk_grid_column(&table.grid, "");
    for (size_t a = 0; cells && a < TK_ALPHAS; a++)
        cells[a].value = tk_arena_printf(arena, "α=%g", tk_alphas[a]);
    for (int of_t = 0; of_t < 2 && !isnan(row->g_cumulants[TK_ALPHA_ONE].value); of_t++)
        for (int of_theory = 0; of_theory <= row->theory.exact; of_theory++) {
            cells = tk_grid_column(&table.grid, TITLES[of_t][of_theory]);
            for (size_t a = 0; cells && a < TK_ALPHAS; a++) {
                const double theory =
                    (of_t ? tk_theory_t_cumulant : tk_theory_g_cumulant)(result, row, tk_alphas[a]);
                const tk_mean mean = of_theory
                                         ? (tk_mean){theory, NAN}
                                         : times((double)result->sizes[size],
                                                 (of_t ? row->t_cumulants : row->g_cumulants)[a]);
                cells[a] = tk_cell_of(arena, mean.value + 0.0, mean.se, 2);
            }
        }
    return table;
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
    for (size_t m = 0; m < TK_SELECTION_CRITERIA; m++) {
        bool any = false;
        for (size_t size = 0; size < result->size_count; size++)
            any |= !isnan(tk_row_of(result, 0, size)->picked[m].value);
        tk_cell *cells = any ? tk_grid_column(&table.grid, CRITERION_TITLES[m]) : NULL;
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
    const bool several = tk_shares_baseline(result);
    for (const listing *shown = TABLES; shown < TABLES + sizeof TABLES / sizeof *TABLES; shown++) {
        if (shown->when == OF_LOSSES && several)
            add_table(result, &labels, shown, false, document);
        if (shown->when == IF_FIXED ? result->has_fixed_inputs
                                    : shown->when != IF_ALONE || !several)
            add_table(result, &labels, shown, true, document);
    }
    tk_document_table(
        document, several ? picks_table(result, &labels, arena) : cumulants_table(result, arena),
        0);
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
