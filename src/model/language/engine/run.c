/* Running a program. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/language/engine/algebra.h"
#include "model/language/engine/program.h"

double *tk_program_memory(const tk_program *program, tk_arena *arena)
{
    double *memory = TK_NEW(arena, double, program->memory_size);
    if (memory) {
        memory[TK_ROW_COUNT] = (double)program->n;
        memcpy(memory + TK_PROGRAM_ARGUMENTS + program->dim, program->constants,
               program->constant_count * sizeof *memory);
    }
    return memory;
}

/* Typical nanoseconds for a multiply-add and for any other operation, on one number. */
static const double SCALAR_COST[] = {0.8, 10}, ROW_COST[] = {0.3, 1.2};

static bool is_plain(tk_op op)
{
    return op == TK_OP_ADD || op == TK_OP_MULTIPLY || op == TK_OP_SQUARE || op == TK_OP_ROW_SUM;
}

double tk_program_cost(const tk_program *program)
{
    const tk_tape *tapes[] = {&program->before, &program->after};
    double cost = SCALAR_COST[1] + (double)program->dim;
    for (size_t t = 0; t < 2; t++)
        for (const tk_batch *b = tapes[t]->batches;
             b && b < tapes[t]->batches + tapes[t]->batch_count; b++)
            cost += (double)b->count * SCALAR_COST[!is_plain(b->op)];
    for (size_t s = 0; s < program->step_count; s++)
        cost += (double)program->n * ROW_COST[!is_plain((tk_op)program->steps[s].tag)];
    return cost;
}

static void run_tape(const tk_tape *tape, double *memory)
{
    double *out = memory + tape->first_slot;
    uint32_t(*x)[3] = tape->operands;
    for (size_t b = 0; b < tape->batch_count; b++) {
        const size_t count = tape->batches[b].count;
        const tk_op op = tape->batches[b].op;
        if (op == TK_OP_ADD)
            for (size_t i = 0; i < count; i++)
                out[i] = memory[x[i][0]] * memory[x[i][1]] + memory[x[i][2]];
        else if (op == TK_OP_EXP)
            for (size_t i = 0; i < count; i++)
                out[i] = exp(memory[x[i][0]]);
        else
            for (size_t i = 0; i < count; i++)
                out[i] = tk_op_apply(op, memory[x[i][0]], memory[x[i][1]], memory[x[i][2]]);
        out += count;
        x += count;
    }
}

static void run_block(const tk_program *program, double *memory, const tk_row_range *rows,
                      size_t done)
{
    const size_t count = tk_min_size(program->block, rows->count - done);
    for (size_t k = 0; rows->variables && k < program->variable_count; k++)
        if (program->variables[k])
            memcpy(memory + program->variables[k], rows->variables[k] + done,
                   count * sizeof *memory);
    for (size_t s = 0; s < program->step_count; s++)
        program->steps[s].run(&program->steps[s], memory, rows->first + done, count);
    for (size_t j = 0; rows->row_roots && j < program->row_root_count; j++)
        memcpy(rows->row_roots[j] + done, memory + program->row_roots[j], count * sizeof *memory);
}

void tk_program_run_rows(const tk_program *program, double *memory, const double *w,
                         const tk_row_range *rows)
{
    memset(memory + program->before.first_slot - program->sum_count, 0,
           program->sum_count * sizeof *memory);
    if (program->dim > 0)
        memcpy(memory + TK_PROGRAM_ARGUMENTS, w, program->dim * sizeof *w);
    run_tape(&program->before, memory);
    for (size_t done = 0; done < rows->count && program->step_count > 0; done += program->block)
        run_block(program, memory, rows, done);
    run_tape(&program->after, memory);
}

void tk_program_run(const tk_program *program, double *memory, const double *w, tk_powers powers)
{
    memory[TK_PRIOR_POWER] = powers.prior;
    memory[TK_LIKELIHOOD_POWER] = powers.likelihood;
    tk_program_run_rows(program, memory, w, &(tk_row_range){.count = program->n});
}
