#include "model/language/effects/rows.h"

#include "model/language/engine/algebra.h"
#include "model/language/engine/derive.h"
#include "model/language/engine/lower.h"

/* Among the roots that are lowered. The design's row roots are the last. */
enum { LOG_PRIOR, LOG_LIK, OFFSET, MAX_ROOTS = OFFSET + TK_MAX_EFFECT_TERMS + 2 };

bool tk_effect_term_rows(const tk_effects *effects, size_t term, const double *const *inputs,
                         size_t n, tk_arena *scratch, uint32_t *effect_of_row)
{
    const tk_effect_term *own = &effects->terms[term];
    tk_walk walk = {.graph = &effects->model->graph, .arena = scratch};
    double *levels = TK_NEW(scratch, double, n);
    if (!levels || !tk_evaluate_rows(&walk, own->position, inputs, n, levels))
        return false;
    /* Places outside the list occur only in rows whose result a guard replaces. */
    for (size_t i = 0; i < n; i++) {
        const bool is_inside = levels[i] >= 1 && levels[i] <= (double)own->levels;
        effect_of_row[i] = own->effect_of_level[is_inside ? (size_t)levels[i] - 1 : 0];
    }
    tk_arena_release(scratch, levels);
    return true;
}

static const double **reorder(const tk_model_graph *model, const double *const *inputs, size_t n,
                              const size_t *order, tk_arena *arena)
{
    const double **sorted = TK_NEW(arena, const double *, model->input_count);
    for (size_t k = 0; sorted && k < model->input_count; k++) {
        double *column = inputs[k] ? TK_NEW(arena, double, n + TK_MAX_LANES) : NULL;
        for (size_t i = 0; column && i < n; i++)
            column[i] = inputs[k][order[i]];
        sorted[k] = column;
    }
    return sorted;
}

/* With room for one root more. */
static tk_ref_list gradient_of(tk_graph *graph, tk_ref root, size_t dim, tk_arena *scratch)
{
    const tk_ref_list gradient = {dim, TK_NEW(scratch, tk_ref, dim + 1)};
    if (gradient.refs)
        tk_derive(graph, root, scratch, gradient.refs, NULL);
    return gradient;
}

static bool build(const tk_effects *effects, tk_graph *graph, tk_ref_list lowered,
                  tk_program_data *data, tk_arena *arena, tk_effect_rows *rows)
{
    tk_arena *scratch = data->walk.arena;
    const size_t dim = effects->population_dim;
    tk_ref design = TK_ZERO, both[] = {lowered.refs[LOG_LIK], TK_ZERO};
    for (size_t k = 0; k <= effects->term_count; k++) {
        const tk_ref adjoint = tk_leaf(graph, TK_OP_VARIABLE, k);
        design = tk_plus(graph, design,
                         tk_row_sum(graph, tk_times(graph, adjoint, lowered.refs[OFFSET + k])));
    }
    const tk_ref weighted =
        tk_binary(graph, TK_OP_WEIGH, tk_leaf(graph, TK_OP_VARIABLE, 1), both[0]);
    tk_ref_list roots[TK_ROW_PROGRAMS] = {
        [TK_ROWS_DESIGN_GRADIENT] = gradient_of(graph, design, dim, scratch),
        [TK_ROWS_DENSITY_GRADIENT] = gradient_of(graph, tk_row_sum(graph, weighted), dim, scratch),
        [TK_ROWS_PRIOR] = gradient_of(graph, lowered.refs[LOG_PRIOR], dim, scratch)};
    tk_ref *unused = TK_NEW(scratch, tk_ref, dim);
    if (scratch->failed)
        return false;
    roots[TK_ROWS_PRIOR].refs[roots[TK_ROWS_PRIOR].count++] = lowered.refs[LOG_PRIOR];
    tk_derive(graph, tk_row_sum(graph, both[0]), scratch, unused, &both[1]);
    for (size_t i = 0; i < dim; i++)
        rows->density_has_theta |= roots[TK_ROWS_DENSITY_GRADIENT].refs[i] != TK_ZERO;

    const tk_ref_list row_roots[TK_ROW_PROGRAMS] = {
        [TK_ROWS_DESIGN] = {lowered.count - OFFSET, lowered.refs + OFFSET},
        [TK_ROWS_DENSITY] = {1, both},
        [TK_ROWS_DERIVATIVE] = {1, both + 1},
        [TK_ROWS_BOTH] = {2, both}};
    data->columns = TK_NEW(scratch, const double *, graph->count);
    data->indices = TK_NEW(scratch, const uint32_t *, graph->count);
    bool built = !scratch->failed;
    for (size_t p = 0; p < TK_ROW_PROGRAMS && built; p++)
        built = tk_program_build(data, roots[p], row_roots[p], arena, &rows->programs[p]);
    return built;
}

tokui_status tk_effect_rows_make(const tk_effects *effects, const double *const *inputs, size_t n,
                                 const size_t *order, const size_t *terms, tk_arena *arena,
                                 tk_effect_rows *rows, tokui_error *err)
{
    tk_ref refs[MAX_ROOTS] = {effects->log_prior, effects->log_lik, effects->offset};
    tk_ref_list lowered = {OFFSET + 1, refs};
    for (size_t t = 0; t < effects->term_count; t++)
        refs[lowered.count++] = effects->terms[terms[t]].coefficient;
    if (effects->precision != TK_ZERO)
        refs[lowered.count++] = effects->precision;
    tk_arena scratch = {0};
    tk_graph graph;
    tk_program_data data = {.n = n,
                            .dim = effects->population_dim,
                            .inputs = reorder(effects->model, inputs, n, order, arena),
                            .kernels = tk_step_kernels_for(tk_isa_best()),
                            .walk = {.graph = &graph, .arena = &scratch}};
    bool built = tk_graph_init(&graph, &scratch) && !arena->failed;
    if (built)
        tk_lower(&effects->model->graph, lowered, effects->places, &graph, &scratch);
    built = built && build(effects, &graph, lowered, &data, arena, rows);
    const tokui_status status =
        built ? tk_graph_status(&graph, effects->model->name, err) : tk_no_memory(err);
    tk_arena_free(&scratch);
    return status;
}
