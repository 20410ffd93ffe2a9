#include "model/language/graph/data.h"

#include <math.h>
#include <string.h>

#include "model/language/graph/draw.h"
#include "simd/isa.h"

static tokui_status read_input(const tk_input *input, const tk_frame *frame, tk_arena *arena,
                               double **values, tokui_error *err)
{
    size_t column = 0;
    if (input->kind != TK_INPUT_SUPPLIED)
        TK_TRY(tk_table_find(frame->table, input->name, &column, err));
    if (input->kind == TK_INPUT_NUMBERS)
        return tk_frame_numbers(frame, column, arena, values, err);
    tk_levels levels = {0};
    if (input->kind != TK_INPUT_SUPPLIED)
        TK_TRY(tk_frame_levels(frame, column, input->levels, arena, &levels, err));
    double *out = *values = TK_NEW(arena, double, tk_padded(frame->n));
    if (!out)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        if (!levels.codes)
            out[i] = input->supplied[tk_frame_row(frame, i)];
        else if (input->kind == TK_INPUT_LEVELS)
            out[i] = (double)levels.codes[i] + 1;
        else
            out[i] = strcmp(levels.names[levels.codes[i]], input->text) == 0;
    return TOKUI_OK;
}

tokui_status tk_inputs_read(const tk_model_graph *model, tk_ref_list nodes, const tk_frame *frame,
                            bool with_responses, tk_arena *arena, const double **inputs,
                            tokui_error *err)
{
    for (size_t at = 0; at < nodes.count; at++) {
        const tk_node *node = &model->graph.nodes[nodes.refs[at]];
        double *values = NULL;
        if (node->op != TK_OP_INPUT || inputs[node->index] ||
            (model->inputs[node->index].response && !with_responses))
            continue;
        TK_TRY(read_input(&model->inputs[node->index], frame, arena, &values, err));
        inputs[node->index] = values;
    }
    return TOKUI_OK;
}

typedef struct reader {
    const tk_model_graph *model;
    const tk_frame *frame;
    const double **inputs;
    tk_walk walk;
    double *column; /* scratch */
} reader;

/* The first input under a node that was read, or that was not; NULL if there is none. */
static const tk_input *find_input(reader *r, tk_ref root, bool was_read)
{
    const tk_ref_list nodes = tk_walk_from(&r->walk, &root, 1);
    for (size_t at = 0; at < nodes.count; at++) {
        const tk_node *node = &r->model->graph.nodes[nodes.refs[at]];
        if (node->op == TK_OP_INPUT && (r->inputs[node->index] != NULL) == was_read)
            return &r->model->inputs[node->index];
    }
    return NULL;
}

static tokui_status refuse_row(reader *r, const tk_check *check, size_t i, tokui_error *err)
{
    if (!tk_evaluate_rows(&r->walk, check->subject, r->inputs, i + 1, r->column))
        return tk_no_memory(err);
    const tk_input *input = find_input(r, check->subject, true);
    input = input ? input : find_input(r, check->holds, true);
    const double value = r->column[i];
    size_t column = 0;
    tk_error_set(err, TOKUI_EDATA, "%s, not %.15g (%s, line %zu)", check->demand,
                 isnan(value) ? NAN : value, r->model->name, check->line);
    if (input && tk_table_find(r->frame->table, input->name, &column, NULL) == TOKUI_OK)
        tk_table_blame(r->frame->table, tk_frame_row(r->frame, i), column, err);
    else
        tk_error_prefix(err, "%s, row %zu", r->frame->table->name, tk_frame_row(r->frame, i) + 1);
    return TOKUI_EDATA;
}

static tokui_status make_check(reader *r, const tk_check *check, tokui_error *err)
{
    if (find_input(r, check->holds, false))
        return TOKUI_OK;
    if (!tk_evaluate_rows(&r->walk, check->holds, r->inputs, r->frame->n, r->column))
        return tk_no_memory(err);
    for (size_t i = 0; i < r->frame->n; i++)
        if (r->column[i] != 1)
            return refuse_row(r, check, i, err);
    return TOKUI_OK;
}

/* What depends on the data alone is worked out for every row, and much of it is kept. */
static tokui_status check_size(const tk_model_graph *model, tk_ref_list nodes,
                               const tk_frame *frame, tokui_error *err)
{
    const double limit = 2e9;
    size_t count = 0;
    for (size_t at = 0; at < nodes.count; at++)
        count += tk_varies(&model->graph, nodes.refs[at]) == TK_BY_ROW;
    if ((double)count * (double)frame->n <= limit)
        return TOKUI_OK;
    return tk_fail(
        err, TOKUI_EDATA,
        "%s derives %zu values from each of the %zu rows of %s; the limit is %.0f in all",
        model->name, count, frame->n, frame->table->name, limit);
}

static tokui_status read_and_check(reader *r, bool with_responses, tk_arena *arena,
                                   tokui_error *err)
{
    const tk_model_graph *model = r->model;
    tk_ref_list roots = {0};
    r->column = TK_NEW(r->walk.arena, double, r->frame->n);
    if (!r->column || !r->inputs)
        return tk_no_memory(err);
    for (size_t i = 0; i < model->check_count; i++)
        tk_add_root(&roots, model->checks[i].holds, r->walk.arena);
    for (size_t i = 0; i < model->response_count; i++) {
        tk_add_root(&roots, model->responses[i].log_density, r->walk.arena);
        tk_add_law_roots(&roots, &model->responses[i].law, r->walk.arena);
    }
    const tk_ref_list nodes = tk_walk_from(&r->walk, roots.refs, roots.count);
    TK_TRY(check_size(model, nodes, r->frame, err));
    TK_TRY(tk_inputs_read(model, nodes, r->frame, with_responses, arena, r->inputs, err));
    for (size_t i = 0; i < model->check_count; i++)
        TK_TRY(make_check(r, &model->checks[i], err));
    return r->walk.arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_data_read(const tk_model_graph *model, const tk_frame *frame, bool with_responses,
                          tk_arena *arena, const double ***inputs, tokui_error *err)
{
    tk_arena scratch = {0};
    *inputs = TK_NEW(arena, const double *, model->input_count);
    reader r = {model, frame, *inputs, .walk = {.graph = &model->graph, .arena = &scratch}};
    const tokui_status status = read_and_check(&r, with_responses, arena, err);
    tk_arena_free(&scratch);
    return status;
}
