#include "model/language/graph/data.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "model/language/graph/draw.h"
#include "simd/isa.h"

static const double MAX_DERIVED_VALUES = 2e9;

static tokui_status read_numbers(const tk_frame *frame, size_t column, tk_arena *arena,
                                 double **values, tokui_error *err)
{
    const tokui_status status = tk_frame_numbers(frame, column, arena, values, err);
    if (status == TOKUI_EDATA && err && tk_table_holds_labels(frame->table, column)) {
        const tokui_error cause = *err;
        tk_error_set(err, status,
                     "%s; a column of categories enters as an index, a[group], or as "
                     "(group == \"a\")",
                     cause.message);
    }
    return status;
}

tokui_status tk_input_levels(const tk_input *input, const tk_frame *frame, tk_arena *arena,
                             tk_levels *levels, tokui_error *err)
{
    return tk_frame_groups(frame, &(tk_grouping){input->name, input->part_count, input->parts},
                           input->levels, input->takes_new_levels, arena, levels, err);
}

static tokui_status read_complete(const tk_input *input, const tk_frame *frame, tk_arena *arena,
                                  double **values, tokui_error *err)
{
    size_t column = 0;
    if (input->kind == TK_INPUT_NUMBERS) {
        TK_TRY(tk_table_find(frame->table, input->name, &column, err));
        return read_numbers(frame, column, arena, values, err);
    }
    tk_levels levels = {0};
    TK_TRY(tk_input_levels(input, frame, arena, &levels, err));
    double *out = *values = TK_NEW(arena, double, tk_padded(frame->n));
    if (!out)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        if (input->kind == TK_INPUT_LEVELS)
            out[i] = (double)(levels.codes[i] % input->levels->count) + 1;
        else
            out[i] = strcmp(levels.names[levels.codes[i]], input->text) == 0;
    tk_arena_release(arena, levels.codes);
    return TOKUI_OK;
}

static bool is_absent(const tk_input *input, const tokui_table *table, size_t row, size_t column)
{
    const char *cell = tk_table_cell(table, row, column);
    double value = cell ? 0 : table->columns[column].numbers[row];
    if (cell && input->may_be_infinite)
        tk_parse_number(cell, cell + strlen(cell), &value);
    return tk_table_is_missing(table, row, column) || (input->may_be_infinite && isinf(value));
}

static tokui_status read_input(const tk_input *input, const tk_frame *frame, tk_arena *arena,
                               double **values, tokui_error *err)
{
    if (!input->may_be_missing)
        return read_complete(input, frame, arena, values, err);
    size_t column = 0, *rows = TK_NEW(arena, size_t, frame->n);
    double *out = *values = TK_NEW(arena, double, tk_padded(frame->n)), *present = NULL;
    if (!rows || !out)
        return tk_no_memory(err);
    TK_TRY(tk_table_find(frame->table, input->name, &column, err));
    tk_frame observed = {frame->table, rows, 0};
    for (size_t i = 0; i < frame->n; i++)
        if (is_absent(input, frame->table, tk_frame_row(frame, i), column))
            out[i] = NAN;
        else
            rows[observed.n++] = tk_frame_row(frame, i);
    TK_TRY(read_complete(input, &observed, arena, &present, err));
    for (size_t i = 0, next = 0; i < frame->n; i++)
        out[i] = isnan(out[i]) ? NAN : present[next++];
    tk_arena_release(arena, present);
    tk_arena_release(arena, rows);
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
} reader;

/* The first input under a node, or NULL. */
static const tk_input *find_input(reader *r, tk_ref root)
{
    const tk_ref_list nodes = tk_walk_from(&r->walk, &root, 1);
    for (size_t at = 0; at < nodes.count; at++) {
        const tk_node *node = &r->model->graph.nodes[nodes.refs[at]];
        if (node->op == TK_OP_INPUT)
            return &r->model->inputs[node->index];
    }
    return NULL;
}

static tokui_status refuse_row(reader *r, const tk_check *check, size_t i, tokui_error *err)
{
    tk_evaluate_nodes(&r->model->graph, tk_walk_from(&r->walk, &check->subject, 1),
                      &(tk_leaves){.inputs = r->inputs, .row = i}, r->walk.values);
    const double value = r->walk.values[check->subject];
    const tk_input *input = find_input(r, check->subject);
    input = input ? input : find_input(r, check->holds);
    size_t column = 0;
    tk_error_set(err, TOKUI_EDATA, check->line ? "%s, not %.15g (%s, line %zu)" : "%s, not %.15g",
                 check->demand, isnan(value) ? NAN : value, r->model->name, check->line);
    if (input && tk_table_find(r->frame->table, input->name, &column, NULL) == TOKUI_OK)
        tk_table_blame(r->frame->table, tk_frame_row(r->frame, i), column, err);
    else
        tk_error_prefix(err, "%s, row %zu", r->frame->table->name, tk_frame_row(r->frame, i) + 1);
    return TOKUI_EDATA;
}

/* Marks the nodes that depend on a missing cell of the row whose values are at hand. */
static void mark_missing(const reader *r, tk_ref_list nodes, bool *is_missing)
{
    for (const tk_ref *ref = nodes.refs; ref < nodes.refs + nodes.count; ref++) {
        const tk_node *node = &r->model->graph.nodes[*ref];
        is_missing[*ref] = node->op == TK_OP_INPUT && isnan(r->walk.values[*ref]);
        for (unsigned k = 0; k < tk_op_arity(node->op); k++)
            is_missing[*ref] |= is_missing[node->operand[k]];
    }
}

static bool fails(const reader *r, tk_ref_list nodes, const tk_check *check, bool *is_missing)
{
    if (r->walk.values[check->holds] == 1)
        return false;
    mark_missing(r, nodes, is_missing);
    return !is_missing[check->subject];
}

/* All in one pass over the rows, as they share most of their nodes. The earliest check that fails
 * is reported, at its first row. Those on a missing cell or an unread input are left out. */
static tokui_status make_checks(reader *r, tk_ref_list conditions, tokui_error *err)
{
    const tk_graph *graph = &r->model->graph;
    const tk_check *checks = r->model->checks;
    bool *is_unread = TK_NEW(r->walk.arena, bool, graph->count);
    bool *is_missing = TK_NEW(r->walk.arena, bool, graph->count);
    if (r->walk.arena->failed)
        return tk_no_memory(err);
    tk_ref_list nodes = tk_walk_from(&r->walk, conditions.refs, conditions.count);
    size_t kept = 0, failed = conditions.count, failed_row = 0;
    for (size_t at = 0; at < nodes.count; at++) {
        const tk_ref ref = nodes.refs[at];
        const tk_node *node = &graph->nodes[ref];
        is_unread[ref] = node->op == TK_OP_INPUT && !r->inputs[node->index];
        for (unsigned k = 0; k < tk_op_arity(node->op); k++)
            is_unread[ref] |= is_unread[node->operand[k]];
        if (node->op == TK_OP_CONSTANT)
            r->walk.values[ref] = node->value;
        else if (!is_unread[ref])
            nodes.refs[kept++] = ref;
    }
    nodes.count = kept;
    for (tk_leaves leaves = {.inputs = r->inputs}; leaves.row < r->frame->n; leaves.row++) {
        tk_evaluate_nodes(graph, nodes, &leaves, r->walk.values);
        for (size_t k = 0; k < failed; k++)
            if (!is_unread[checks[k].holds] && fails(r, nodes, &checks[k], is_missing)) {
                failed = k;
                failed_row = leaves.row;
            }
    }
    return failed < conditions.count ? refuse_row(r, &checks[failed], failed_row, err) : TOKUI_OK;
}

/* What depends on the data alone is worked out for every row, and much of it is kept. */
static tokui_status check_size(const tk_model_graph *model, tk_ref_list nodes,
                               const tk_frame *frame, tokui_error *err)
{
    size_t count = 0;
    for (size_t at = 0; at < nodes.count; at++)
        count += tk_varies(&model->graph, nodes.refs[at]) == TK_BY_ROW;
    if ((double)count * (double)frame->n <= MAX_DERIVED_VALUES)
        return TOKUI_OK;
    return tk_fail(
        err, TOKUI_EDATA,
        "%s: it derives %zu values from each of the %zu rows of %s; the limit is %.0f in all",
        model->name, count, frame->n, frame->table->name, MAX_DERIVED_VALUES);
}

static tokui_status read_and_check(reader *r, bool with_responses, tk_arena *arena,
                                   tokui_error *err)
{
    const tk_model_graph *model = r->model;
    tk_ref_list roots = {0};
    if (!r->inputs)
        return tk_no_memory(err);
    for (size_t i = 0; i < model->check_count; i++)
        tk_add_root(&roots, model->checks[i].holds, r->walk.arena);
    for (size_t i = 0; i < model->response_count; i++) {
        if (with_responses)
            tk_add_root(&roots, model->responses[i].log_density, r->walk.arena);
        tk_add_dist_roots(&roots, &model->responses[i].dist, r->walk.arena);
    }
    for (size_t i = 0; model->response_count == 0 && i < model->output_count; i++)
        tk_add_root(&roots, model->outputs[i].ref, r->walk.arena);
    if (r->walk.arena->failed)
        return tk_no_memory(err);
    const size_t skipped = with_responses ? 0 : model->check_count;
    const tk_ref_list nodes = tk_walk_from(&r->walk, roots.refs + skipped, roots.count - skipped);
    TK_TRY(check_size(model, nodes, r->frame, err));
    TK_TRY(tk_inputs_read(model, nodes, r->frame, with_responses, arena, r->inputs, err));
    return make_checks(r, (tk_ref_list){model->check_count, roots.refs}, err);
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

tokui_status tk_data_outputs(const tk_model_graph *model, const tk_frame *frame, double *values,
                             tokui_error *err)
{
    tk_arena scratch = {0};
    tk_walk walk = {.graph = &model->graph, .arena = &scratch};
    const double **inputs = NULL;
    tokui_status status = tk_data_read(model, frame, true, &scratch, &inputs, err);
    for (size_t i = 0; i < model->output_count && status == TOKUI_OK; i++)
        if (!tk_evaluate_rows(&walk, model->outputs[i].ref, inputs, frame->n,
                              values + i * frame->n))
            status = tk_no_memory(err);
    tk_arena_free(&scratch);
    return status;
}
