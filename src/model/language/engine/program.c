/* Laying a program out: slots for scalars, an order for them, and buffers for rows. */
#include "model/language/engine/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/special.h"
#include "model/language/engine/algebra.h"
#include "model/language/engine/select.h"
#include "model/language/engine/squares.h"
#include "model/language/engine/sum.h"

/* A block's buffers and columns should fit in this many doubles, but short blocks waste calls. */
enum { CACHE_DOUBLES = 3584, MIN_BLOCK_ROWS = 128 };

/* A scalar's depth has this added if it needs a sum over the rows. */
static const uint32_t AFTER_ROWS = 1u << 30;

typedef struct builder {
    tk_program_data *data;
    const tk_graph *g;
    tk_arena *arena, scratch;
    tk_program *program;
    tk_selection chosen;
    uint32_t *slot; /* one a node: a scalar's slot, a gather's table, or a buffer's number */
    uint32_t *depth, *last_use;
    size_t slot_count;
    uint32_t *free_buffers;
    size_t free_count, buffer_count, column_count;
} builder;

static const double *column_of(builder *b, tk_ref ref)
{
    tk_program_data *data = b->data;
    if (b->g->nodes[ref].op == TK_OP_INPUT)
        return data->inputs[b->g->nodes[ref].index];
    if (!data->columns[ref]) {
        double *values = TK_NEW(b->arena, double, data->n + TK_MAX_LANES);
        if (values && tk_evaluate_rows(&data->walk, ref, data->inputs, data->n, values))
            data->columns[ref] = values;
        b->scratch.failed |= !data->columns[ref];
    }
    return data->columns[ref];
}

/* Places outside the list occur only in rows whose result a guard replaces. */
static const uint32_t *index_of(builder *b, tk_ref position, size_t count)
{
    const double *places = column_of(b, position);
    const size_t n = b->data->n;
    bool in_range = places != NULL;
    for (size_t i = 0; i < n && in_range; i++)
        in_range = places[i] >= 1 && places[i] <= (double)count;
    if (in_range && b->data->indices[position])
        return b->data->indices[position];
    uint32_t *index = TK_NEW(b->arena, uint32_t, n + TK_MAX_LANES);
    for (size_t i = 0; i < n && places && index; i++)
        index[i] = places[i] >= 1 && places[i] <= (double)count ? (uint32_t)places[i] - 1 : 0;
    if (in_range)
        b->data->indices[position] = index;
    return index;
}

static double column_sum(builder *b, tk_ref ref)
{
    double *values = TK_NEW(&b->scratch, double, b->data->n);
    tk_compensated_sum total = {0};
    if (!values || !tk_evaluate_rows(&b->data->walk, ref, b->data->inputs, b->data->n, values))
        b->scratch.failed = true;
    for (size_t i = 0; values && i < b->data->n; i++)
        tk_compensated_add(&total, values[i]);
    tk_arena_release(&b->scratch, values);
    return tk_compensated_total(total);
}

static double fixed_value(builder *b, const tk_node *node)
{
    tk_program_data *data = b->data;
    if (node->op != TK_OP_MOMENT)
        return node->op == TK_OP_CONSTANT ? node->value : column_sum(b, node->operand[0]);
    const double **moments = &data->columns[node->operand[0]];
    if (!*moments)
        *moments = tk_column_moments(&data->walk, node->operand[0], data->inputs, data->n);
    b->scratch.failed |= !*moments;
    return *moments ? (*moments)[node->index] : 0;
}

static void place_leaves(builder *b)
{
    tk_program *p = b->program;
    b->chosen.is_wanted[TK_ZERO] = b->chosen.is_wanted[TK_ONE] = true;
    for (tk_ref ref = 0; ref < b->g->count; ref++) {
        const tk_node *node = &b->g->nodes[ref];
        if (node->op == TK_OP_ARGUMENT || node->op == TK_OP_COORDINATE)
            b->slot[ref] = node->index + (node->op == TK_OP_COORDINATE ? TK_PROGRAM_ARGUMENTS : 0);
        b->column_count += b->chosen.is_wanted[ref] && node->varies == TK_BY_ROW;
        if (!b->chosen.is_wanted[ref] || node->varies ||
            (node->op != TK_OP_CONSTANT && node->op != TK_OP_ROW_SUM && node->op != TK_OP_MOMENT))
            continue;
        if (!TK_PUSH(b->arena, p->constants, p->constant_count, fixed_value(b, node)))
            return;
        b->slot[ref] = (uint32_t)b->slot_count++;
    }
}

static bool is_sum(const tk_node *node)
{
    return node->op == TK_OP_ROW_SUM || node->op == TK_OP_SCATTER;
}

static void place_sums(builder *b)
{
    const size_t first = b->slot_count;
    for (tk_ref ref = 0; ref < b->g->count; ref++) {
        const tk_node *node = &b->g->nodes[ref];
        if (!b->chosen.is_wanted[ref] || !node->varies || !(is_sum(node) || node->op == TK_OP_BIN))
            continue;
        b->depth[ref] = AFTER_ROWS;
        if (node->op == TK_OP_BIN) {
            b->slot[ref] = b->slot[node->operand[0]] + node->index;
        } else {
            b->slot[ref] = (uint32_t)b->slot_count;
            b->slot_count += node->op == TK_OP_SCATTER ? node->index : 1;
        }
    }
    b->program->sum_count = b->slot_count - first;
}

/* Scalars run by depth, so that neighbours do not wait for one another, and then by operation. */
typedef struct ranked {
    uint32_t depth;
    tk_scalar_choice choice;
} ranked;

static int compare_ranked(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    if (a->choice.op != b->choice.op)
        return a->choice.op < b->choice.op ? -1 : 1;
    return a->choice.out < b->choice.out ? -1 : 1;
}

static ranked *rank_scalars(builder *b)
{
    const size_t count = b->chosen.scalar_count;
    ranked *order = TK_NEW(&b->scratch, ranked, count);
    for (size_t i = count; order && i-- > 0;) {
        const tk_scalar_choice *choice = &b->chosen.scalars[i];
        uint32_t depth = 0;
        for (unsigned k = 0; k < 3; k++)
            depth = b->depth[choice->operand[k]] > depth ? b->depth[choice->operand[k]] : depth;
        order[i] = (ranked){b->depth[choice->out] = depth + 1, *choice};
    }
    if (order)
        qsort(order, count, sizeof *order, compare_ranked);
    return order;
}

static uint32_t append(builder *b, tk_tape *tape, tk_op op, const tk_ref *operand)
{
    const size_t at = b->slot_count - tape->first_slot;
    uint32_t(*operands)[3] = tk_arena_grow(b->arena, tape->operands, at, sizeof *operands);
    tk_batch *batches = tk_arena_grow(b->arena, tape->batches, tape->batch_count, sizeof *batches);
    tape->operands = operands ? operands : tape->operands;
    tape->batches = batches ? batches : tape->batches;
    if (!operands || !batches)
        return 0;
    if (tape->batch_count == 0 || batches[tape->batch_count - 1].op != op)
        batches[tape->batch_count++] = (tk_batch){.op = op};
    batches[tape->batch_count - 1].count++;
    for (unsigned k = 0; k < 3; k++)
        operands[at][k] = b->slot[operand[k]];
    return (uint32_t)b->slot_count++;
}

/* A gather reads consecutive slots, so items that lie apart are copied. */
static uint32_t place_table(builder *b, tk_ref_list items)
{
    bool is_consecutive = true;
    for (size_t k = 1; k < items.count; k++)
        is_consecutive &= b->slot[items.refs[k]] == b->slot[items.refs[0]] + k;
    if (is_consecutive)
        return b->slot[items.refs[0]];
    const size_t first = b->slot_count;
    for (size_t k = 0; k < items.count; k++)
        append(b, &b->program->before, TK_OP_ADD, (tk_ref[]){items.refs[k], TK_ONE, TK_ZERO});
    return (uint32_t)first;
}

static void place_scalars(builder *b, const ranked *order, uint32_t *tables)
{
    tk_program *p = b->program;
    size_t i = 0;
    p->before.first_slot = b->slot_count;
    for (; i < b->chosen.scalar_count && order[i].depth < AFTER_ROWS; i++)
        b->slot[order[i].choice.out] =
            append(b, &p->before, order[i].choice.op, order[i].choice.operand);
    for (size_t r = 0; r < b->chosen.row_count; r++) {
        const tk_node *node = &b->g->nodes[b->chosen.rows[r].out];
        if (node->op == TK_OP_GATHER)
            tables[r] = place_table(b, b->g->lists[node->index]);
    }
    p->after.first_slot = b->slot_count;
    for (; i < b->chosen.scalar_count; i++)
        b->slot[order[i].choice.out] =
            append(b, &p->after, order[i].choice.op, order[i].choice.operand);
}

/* Buffers go by number, from 1, until the block's length is known. */
static uint32_t take_buffer(builder *b)
{
    return b->free_count > 0 ? b->free_buffers[--b->free_count] : (uint32_t)++b->buffer_count;
}

static void add_step(builder *b, tk_step step)
{
    (void)TK_PUSH(b->arena, b->program->steps, b->program->step_count, step);
}

static void apply_to_rows(const tk_step *step, double *memory, size_t first, size_t count)
{
    const double *x[3];
    for (size_t k = 0; k < 3; k++)
        x[k] = tk_step_rows(step, k < step->terms ? k : 0, memory, first);
    for (size_t i = 0; i < count; i++)
        memory[step->out + i] = tk_op_apply((tk_op)step->tag, x[0][i], x[1][i], x[2][i]);
}

/* A scalar where rows are needed is spread over a buffer first. */
static tk_step_operand place_operand(builder *b, tk_ref ref)
{
    if (tk_varies(b->g, ref) == TK_BY_ROW)
        return (tk_step_operand){.column = column_of(b, ref)};
    if (tk_grade(b->g, ref) == TK_GRADE_ROW)
        return (tk_step_operand){.at = b->slot[ref]};
    const uint32_t buffer = take_buffer(b);
    add_step(b, (tk_step){b->data->kernels->linear, buffer, .offset = b->slot[ref]});
    return (tk_step_operand){.at = buffer};
}

static void place_row(builder *b, size_t r, uint32_t table)
{
    const tk_row_choice *choice = &b->chosen.rows[r];
    const tk_node *node = &b->g->nodes[choice->out];
    tk_step step = {.run = choice->kernel ? choice->kernel : apply_to_rows,
                    .terms = choice->terms,
                    .offset = node->op == TK_OP_GATHER ? table : b->slot[choice->offset],
                    .tag = node->op};
    for (size_t k = 0; k < choice->terms; k++) {
        step.x[k] = place_operand(b, choice->x[k]);
        step.factor[k] = b->slot[choice->factor[k]];
    }
    for (size_t k = 0; k < choice->terms; k++)
        if (step.x[k].at &&
            (tk_grade(b->g, choice->x[k]) < TK_GRADE_ROW || b->last_use[choice->x[k]] == r + 1)) {
            b->free_buffers[b->free_count++] = (uint32_t)step.x[k].at;
            b->last_use[choice->x[k]] = 0;
        }
    if (node->op == TK_OP_GATHER)
        step.index = index_of(b, node->operand[0], b->g->lists[node->index].count);
    if (node->op == TK_OP_SCATTER)
        step.index = index_of(b, node->operand[1], node->index);
    step.out = is_sum(node) ? b->slot[choice->out] : take_buffer(b);
    if (node->varies & TK_BY_ROW)
        b->slot[choice->out] = (uint32_t)step.out;
    if (r < b->program->row_root_count)
        b->program->row_roots[r] = step.out;
    add_step(b, step);
}

/* Each keeps its buffer throughout. */
static void place_variables(builder *b)
{
    tk_program *p = b->program;
    for (tk_ref ref = 0; ref < b->g->count; ref++)
        if (b->g->nodes[ref].op == TK_OP_VARIABLE)
            p->variable_count = tk_max_size(p->variable_count, b->g->nodes[ref].index + 1);
    p->variables = TK_NEW(b->arena, size_t, p->variable_count);
    for (tk_ref ref = 0; p->variables && ref < b->g->count; ref++)
        if (b->g->nodes[ref].op == TK_OP_VARIABLE && b->chosen.is_wanted[ref]) {
            p->variables[b->g->nodes[ref].index] = b->slot[ref] = take_buffer(b);
            b->last_use[ref] = 0;
        }
}

static void place_buffers(builder *b)
{
    tk_program *p = b->program;
    const size_t fits = CACHE_DOUBLES / (b->buffer_count + b->column_count + 1);
    const size_t most = tk_min_size(tk_max_size(fits, MIN_BLOCK_ROWS), TK_STEP_MAX_ROWS);
    const size_t blocks = tk_max_size((p->n + most - 1) / most, 1);
    p->block = tk_padded((p->n + blocks - 1) / blocks);
    /* An odd number of cache lines apart, so that buffers do not compete for the same sets. */
    const size_t stride = p->block | TK_MAX_LANES, base = tk_padded(b->slot_count);
    for (size_t s = 0; s < p->step_count; s++) {
        tk_step *step = &p->steps[s];
        if (step->tag != TK_OP_ROW_SUM && step->tag != TK_OP_SCATTER)
            step->out = base + (step->out - 1) * stride;
        for (size_t k = 0; k < step->terms; k++)
            step->x[k].at = step->x[k].column ? 0 : base + (step->x[k].at - 1) * stride;
    }
    for (size_t k = 0; p->variables && k < p->variable_count; k++)
        p->variables[k] = p->variables[k] ? base + (p->variables[k] - 1) * stride : 0;
    for (size_t j = 0; j < p->row_root_count; j++)
        p->row_roots[j] = base + (p->row_roots[j] - 1) * stride;
    p->memory_size = base + b->buffer_count * stride;
}

static void lay_out(builder *b, tk_ref_list roots)
{
    const size_t rows = b->chosen.row_count;
    uint32_t *tables = TK_NEW(&b->scratch, uint32_t, rows);
    b->free_buffers = TK_NEW(&b->scratch, uint32_t, rows + TK_STEP_TERMS);
    place_leaves(b);
    place_sums(b);
    const ranked *order = rank_scalars(b);
    if (b->scratch.failed || b->arena->failed)
        return;
    place_scalars(b, order, tables);
    for (size_t r = rows; r-- > 0;)
        for (size_t k = 0; k < b->chosen.rows[r].terms; k++)
            b->last_use[b->chosen.rows[r].x[k]] = (uint32_t)r + 1;
    place_variables(b);
    for (size_t r = rows; r-- > 0;)
        place_row(b, r, tables[r]);
    place_buffers(b);
    for (size_t i = 0; i < roots.count; i++)
        b->program->root_slots[i] = b->slot[roots.refs[i]];
}

bool tk_program_build(tk_program_data *data, tk_ref_list roots, tk_ref_list row_roots,
                      tk_arena *arena, tk_program *program)
{
    const tk_graph *g = data->walk.graph;
    *program = (tk_program){data->n, data->dim, .root_slots = TK_NEW(arena, uint32_t, roots.count),
                            .row_root_count = row_roots.count,
                            .row_roots = TK_NEW(arena, size_t, row_roots.count)};
    builder b = {data, g, arena, .program = program,
                 .slot_count = TK_PROGRAM_ARGUMENTS + data->dim};
    b.slot = TK_NEW(&b.scratch, uint32_t, g->count);
    b.depth = TK_NEW(&b.scratch, uint32_t, g->count);
    b.last_use = TK_NEW(&b.scratch, uint32_t, g->count);
    b.chosen = tk_select(g, roots, row_roots, data->kernels, &b.scratch);
    if (!b.scratch.failed && !arena->failed)
        lay_out(&b, roots);
    const bool failed = b.scratch.failed || arena->failed;
    tk_arena_free(&b.scratch);
    return !failed;
}
